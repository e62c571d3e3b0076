// Secrets in JSON text, sound or torn. Each string is decoded and matched by itself, and
// only a string that changes is written again: the rest of the line keeps its bytes.
import { tryParse } from '../../base/json.js';
import { nextQuote } from '../../base/json-scan.js';
import { isFormatWord, isMediaUrl, isSignatureKey } from '../../kimi/vocabulary.js';
import { memberHit } from './assignments.js';
import { builtInHits, customHits, replaceHits, settle, type Tally } from './text.js';

export function redactJson(text: string, custom: readonly RegExp[], tally: Tally): string {
  // In sound JSON the odd pieces are the strings. After a tear either kind may be, so both are looked at.
  const pieces = splitAtQuotes(text);
  let sound = true;
  for (let at = 0; at < pieces.length; at++) {
    const piece = pieces[at] as string;
    if (at % 2 === 0 && isSyntax(piece)) continue;
    if (at % 2 === 0) sound = false;
    const key = /^\s*:\s*$/.test(pieces[at - 1] ?? '') ? pieces[at - 2] : undefined;
    if (key !== undefined && isSignatureKey(key, () => siblingsOf(pieces, at))) {
      at = removeMember(pieces, at);
      tally.signatures++;
      continue;
    }
    const decoded = decode(piece);
    const redacted = redactString(decoded, key, custom, tally);
    if (redacted !== decoded) pieces[at] = JSON.stringify(redacted).slice(1, -1);
  }
  const result = pieces.join('"');
  // What is not JSON at all may quote a value in its own way.
  return sound
    ? result
    : replaceHits(result, settle(result, [...builtInHits(result), ...customHits(result, custom)]), tally);
}

function redactString(text: string, key: string | undefined, custom: readonly RegExp[], tally: Tally): string {
  if (isFormatWord(text) || isMediaUrl(text)) return text;
  // Tool arguments are often JSON inside a string, with a second layer of escapes.
  if (/^\s*[{[]/.test(text) && text.includes('"') && tryParse(text) !== undefined) {
    const inner = redactJson(text, custom, tally);
    return replaceHits(inner, settle(inner, customHits(inner, custom)), tally);
  }
  const member = key === undefined ? undefined : memberHit(key, text);
  const hits = [...builtInHits(text), ...(member ? [member] : []), ...customHits(text, custom)];
  return hits.length > 0 ? replaceHits(text, settle(text, hits), tally) : text;
}

function splitAtQuotes(text: string): string[] {
  const pieces: string[] = [];
  for (let from = 0, quote; from <= text.length; from = quote + 1) {
    quote = nextQuote(text, from);
    pieces.push(text.slice(from, quote));
  }
  return pieces;
}

const isSyntax = (piece: string): boolean => !/[^\s\d.,:{}[\]eE+-]/.test(piece.replace(/true|false|null/g, ''));

/** A torn string can end inside an escape, so each is decoded by itself if the whole will not parse. */
function decode(piece: string): string {
  if (!piece.includes('\\')) return piece;
  return (tryParse(`"${piece}"`) ??
    piece.replace(/\\(?:u[\dA-Fa-f]{4}|["\\/bfnrt])/g, (escape) => JSON.parse(`"${escape}"`) as string)) as string;
}

/** The strings of the flat object around a value. */
function siblingsOf(pieces: readonly string[], at: number): string[] {
  const edge = (index: number): boolean => /[{}]/.test(pieces[index] ?? '{');
  let [first, last] = [at - 1, at + 1];
  while (!edge(first)) first -= 2;
  while (!edge(last)) last += 2;
  return pieces.slice(Math.max(first, 0), last);
}

/** Takes out the member whose value is at `at`, with one of its commas. Returns where its predecessor now is. */
function removeMember(pieces: string[], at: number): number {
  const [before = '', after = ''] = [pieces[at - 3], pieces[at + 1]];
  const joined = /,\s*$/.test(before) ? before.replace(/,\s*$/, '') + after : before + after.replace(/^\s*,/, '');
  const from = Math.max(at - 3, 0);
  pieces.splice(from, at + 2 - from, joined);
  return from;
}
