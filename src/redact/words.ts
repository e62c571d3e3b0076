// Which secrets are unlike ordinary words, so that they can be replaced wherever they stand.
import { MARKER, MARKER_START } from './marker.js';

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

/** Such as `development-secret` or `newPassword`, which code and prose use too. */
const isNameOfSecret = (word: string): boolean =>
  /^[A-Za-z_.-]+$/.test(word) && /secret|passw(?:or)?d|token|(?:api|access).?key|example|change.?me/i.test(word);

export const isDistinctive = (value: string): boolean =>
  value.length <= LONGEST_KNOWN &&
  !value.includes(MARKER_START) &&
  value.split(/\s+/).some((word) => couldBeSecret(word) && !isNameOfSecret(word));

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
