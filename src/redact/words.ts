// Which secrets are unlike ordinary words and names, so that they can be replaced wherever they stand.
import { MARKER, MARKER_START } from './marker.js';
import { looksGenerated, looksRandom, piecesOf } from './rule.js';

export const SHORTEST_KNOWN = 8;
const LONGEST_KNOWN = 32_768;

/** Whatever holds such a word is one too, which lets `mayHoldSecret` judge a text by its words. */
function couldBeSecret(word: string): boolean {
  if (word.length < SHORTEST_KNOWN) return false;
  if (word.length >= 16) return true;
  // A question mark may only end a sentence.
  if (/\p{L}/u.test(word) && /[\d!#$%&*+=@^~]|\?./.test(word)) return true;
  return word.length >= 10 && /[a-z].*[A-Z]|\d{10}/.test(word);
}

/** The words of which people make the names of databases, users, hosts and stand-in passwords. */
const NAMING_WORD =
  /^(?:dev(?:elopment)?|test(?:ing)?|prod(?:uction)?|stag(?:e|ing)|local(?:host)?|example|sample|dummy|demo|default|fake|change(?:me|it)?|db|database|postgres(?:ql)?|mysql|mongo(?:db)?|redis|user(?:name)?|admin|root|(?:my)?app|api|web|server|service|client|config|secret|pass(?:word|wd)?|token|key)$/i;

/** An address, a path, a date, a version or a run of the keyboard's digits. */
const OTHER_THING =
  /^(?:\w+:\/\/.*|[\w.+-]+@[a-z\d-]+(?:\.[a-z]{2,})+|(?:[.~]*|[A-Z]:)(?:[/\\][\w.-]+){2,}|[a-z\d.-]+:\d{2,5}|\d{4}-\d\d-\d\d[\dTZ:.+-]*|v?\d+(?:\.\d+){2,}\S*|0?1234567890?)$/;

/** Whether it is a token, or looks chosen as a password. A name such as `shop_development` is neither. */
function looksChosen(word: string): boolean {
  if (looksRandom(word) && looksGenerated(word)) return true;
  if (OTHER_THING.test(word)) return false;
  if (looksGenerated(word) || /[^\w.:/-]/.test(word)) return true;
  const pieces = piecesOf(word);
  const [hasNamingWord, isJoined] = [pieces.some((piece) => NAMING_WORD.test(piece)), /[_.:/-]/.test(word)];
  const hasBothCases = /[a-z]/.test(word) && /[A-Z]/.test(word);
  if (/\d/.test(word)) {
    // A name ends in a small number, as `postgres16` does, or has it between its words, as `us-east-1` has.
    if (hasBothCases || /\d[A-Za-z]+\d/.test(word)) return true;
    if (isJoined) return !hasNamingWord && /\d\d|\d[a-z]{2}|[a-z]{3}\d/i.test(word);
    return !hasNamingWord || /\d{3}|\d[a-z]/i.test(word);
  }
  if (hasNamingWord || /secret|password|example/i.test(word)) return false;
  // Only a passphrase is left: one long run of letters, or more words than a name has.
  return pieces.length === 1 || pieces.length >= (hasBothCases ? (isJoined ? 2 : 3) : 4);
}

/** A false hit that passes this is replaced in all of a person's sessions. */
export const isDistinctive = (value: string): boolean =>
  value.length <= LONGEST_KNOWN &&
  !value.includes(MARKER_START) &&
  value.split(/\s+/).some((word) => couldBeSecret(word) && looksChosen(word));

/** No for a text that cannot hold a distinctive value. */
export const mayHoldSecret = (text: string): boolean => text.replace(MARKER, ' ').split(/\s+/).some(couldBeSecret);

export interface Span {
  start: number;
  end: number;
}

export const WORDS = new RegExp(String.raw`\S{${SHORTEST_KNOWN},}`, 'g');
/** Quotes, escapes and CJK text, which stand around a password with no space between. */
const PARTS = new RegExp(String.raw`(?<!\\(?=[nrt]))[^"'\x60\\\u2000-\uffff]{${SHORTEST_KNOWN},}`, 'g');
const SIGNS = /[=:,;@/()[\]{}<>|&?*#]{8,}|[=:,;@/()[\]{}<>|&?*#]|^-[a-z]|[.!](?=\W{0,4}$)/g;
const MOST_SIGNS = 6;
/** Anything longer is encoded data or a program, and each of its many readings would cost a digest. */
const LONGEST_PART = 4096;

/** Where in a word a secret could lie: `(pw=plum7-Harbour).` has several readings, but never very many. */
export function readingsOf(word: string): Span[] {
  const spans: Span[] = [{ start: 0, end: word.length }];
  for (const { 0: part, index } of word.matchAll(PARTS)) {
    if (part.length > LONGEST_PART) continue;
    const signs = [...part.matchAll(SIGNS)];
    const starts = [0, ...signs.map((sign) => sign.index + sign[0].length)];
    const ends = [...signs.map((sign) => sign.index), part.length];
    const reach = signs.length <= MOST_SIGNS ? ends.length : 2;
    for (const [at, start] of starts.entries()) {
      const near = ends.slice(at, at + reach);
      for (const end of at < 2 ? new Set([...near, ...ends.slice(-2)]) : near)
        if (end - start >= SHORTEST_KNOWN) spans.push({ start: index + start, end: index + end });
    }
  }
  return spans;
}
