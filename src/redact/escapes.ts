// JSON's escapes and a terminal's colour codes, either of which may stand in the middle of a secret or its name.
import { ANY_COLOUR_CODE as COLOUR } from '../base/colour-codes.js';
import { cluesOf } from './clues.js';
import type { Hit } from './rule.js';

const ESCAPE = /\\(?:u[\dA-Fa-f]{4}|["\\/bfnrt])/g;
const SHORT_ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

export const unescaped = (text: string): string =>
  text.replace(ESCAPE, (escape) =>
    escape.length > 2
      ? String.fromCharCode(parseInt(escape.slice(2), 16))
      : (SHORT_ESCAPES[escape.charAt(1)] ?? escape.charAt(1)),
  );

/** Moves hits from a text without its escapes back to the text. */
export function beforeUnescaping(text: string, hits: Hit[]): Hit[] {
  if (hits.length === 0) return hits;
  const places = new Uint32Array(text.length + 1);
  let [count, from] = [0, 0];
  for (const { 0: escape, index } of text.matchAll(ESCAPE)) {
    while (from <= index) places[count++] = from++;
    from = index + escape.length;
  }
  while (from <= text.length) places[count++] = from++;
  return hits.map(({ start, end, kind, identity }) => ({
    start: places[start] as number,
    end: places[end] as number,
    kind,
    identity,
  }));
}

export const COLOUR_CLUES = cluesOf('\x1b[', 'u001b[');

/** Finds hits as if the text had no colour codes. */
export function hitsUnderColours(text: string, find: (text: string) => Hit[]): Hit[] {
  const plain = text.includes('\x1b') || text.includes('\\u001') ? text.replace(COLOUR, '') : text;
  if (plain.length === text.length) return find(text);
  // A code may also be all that parts a token from the word before it.
  const whole = find(text).filter(({ start, end }) => text.slice(start, end).search(COLOUR) < 0);
  const hits = find(plain);
  if (hits.length === 0) return whole;
  const places = new Uint32Array(plain.length);
  let [count, from] = [0, 0];
  for (const { 0: code, index } of text.matchAll(COLOUR)) {
    while (from < index) places[count++] = from++;
    from += code.length;
  }
  while (from < text.length) places[count++] = from++;
  return hits
    .map(({ start, end, kind, identity = plain.slice(start, end) }): Hit => ({
      start: places[start] as number,
      end: (places[end - 1] as number) + 1,
      kind,
      identity,
    }))
    .concat(whole);
}
