// JSON's escapes, in text that need not be JSON.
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
