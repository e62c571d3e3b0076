// Secrets that were found in one place, and are looked for in all others.
import { KiB } from '../base/limits.js';
import { Automaton } from './automaton.js';
import { beforeUnescaping, unescaped } from './escapes.js';
import { MARKER, MARKER_LENGTH, MARKER_START, markerFor } from './marker.js';
import type { Hit } from './rule.js';
import { isDistinctive, readingsOf, SHORTEST_KNOWN, WORDS, type Span } from './words.js';

export interface KnownSecrets {
  values: readonly string[];
  /** Whole markers, of secrets whose value is no longer at hand. */
  markers: readonly string[];
}

export const KNOWN_KIND = 'known-value';

/** JSON in a string in JSON, and so on. */
const MOST_LAYERS = 6;

const isAscii = (text: string): boolean => !/[\x80-\uffff]/.test(text);

/** Finds values under any layers of JSON escapes. */
export class KnownValues {
  readonly #bySpelling = new Map<string, string>();
  readonly #automaton: Automaton;
  /** The escapes that could spell a part of some value. */
  readonly #escapes: RegExp;

  constructor(values: readonly string[]) {
    for (const value of values.filter(({ length }) => length >= SHORTEST_KNOWN)) {
      // A file that is not all UTF-8 is read as Latin-1.
      this.#bySpelling.set(Buffer.from(value).toString('latin1'), value).set(value, value);
    }
    this.#automaton = new Automaton([...this.#bySpelling.keys()]);
    const all = values.join('');
    const unit = isAscii(all) ? '00[2-7]' : '';
    this.#escapes = /["\\\p{Cc}]/u.test(all)
      ? /\\/
      : new RegExp(String.raw`\\u${unit}${all.includes('/') ? String.raw`|\\/` : ''}`);
  }

  hits(text: string, layers = MOST_LAYERS): Hit[] {
    const hits = this.#automaton
      .find(text)
      .map(({ start, end, found }): Hit => ({ start, end, kind: KNOWN_KIND, identity: this.#bySpelling.get(found) }));
    const plain = layers > 0 && this.#escapes.test(text) ? unescaped(text) : text;
    return plain.length === text.length ? hits : hits.concat(beforeUnescaping(text, this.hits(plain, layers - 1)));
  }
}

const MOST_REMEMBERED = 100_000;

/** Finds the words that have one of some markers. */
export class KnownMarkers {
  readonly #markers: ReadonlySet<string>;
  /** A digest is slow, and words repeat. */
  readonly #judged = new Map<string, Span[]>();

  constructor(markers: readonly string[]) {
    this.#markers = new Set(markers);
  }

  hits(text: string): Hit[] {
    const hits: Hit[] = [];
    for (const { 0: word, index } of text.matchAll(WORDS))
      for (const { start, end } of this.#secretsIn(word))
        hits.push({ start: index + start, end: index + end, kind: KNOWN_KIND });
    return hits;
  }

  #secretsIn(word: string): Span[] {
    let spans = this.#judged.get(word);
    if (spans) return spans;
    spans = readingsOf(word).filter(({ start, end }) => {
      const value = word.slice(start, end);
      return isDistinctive(value) && this.#markers.has(markerFor(value));
    });
    if (this.#judged.size >= MOST_REMEMBERED) this.#judged.clear();
    if (word.length < KiB) this.#judged.set(word, spans);
    return spans;
  }
}

/** Each chunk, and then the bytes on both sides of its border with those before it. */
function* withBorders(chunks: Iterable<Buffer>, reach: number): Generator<Buffer> {
  let before = Buffer.alloc(0);
  for (const chunk of chunks) {
    const border = before.length > 0 ? Buffer.concat([before, chunk.subarray(0, reach)]) : undefined;
    before = Buffer.concat([chunk.length < reach ? before : Buffer.alloc(0), chunk.subarray(-reach)]).subarray(-reach);
    yield chunk;
    if (border) yield border;
  }
}

/** A value's start is enough to go by, and fits into the reach under all its escapes. */
const HEAD = 64;
const REACH = 16 * KiB;

/** Whether raw bytes hold one of the values. It may say yes in vain, but never no. */
export function mayHoldKnown(chunks: Iterable<Buffer>, values: readonly string[]): boolean {
  if (values.length === 0) return false;
  const known = new KnownValues(values.map((value) => value.slice(0, HEAD).replace(/\p{Cs}$/u, '')));
  const encodings: BufferEncoding[] = values.every(isAscii) ? ['latin1'] : ['latin1', 'utf8'];
  for (const bytes of withBorders(chunks, REACH))
    if (encodings.some((encoding) => known.hits(bytes.toString(encoding)).length > 0)) return true;
  return false;
}

export function markersIn(chunks: Iterable<Buffer>): Set<string> {
  const markers = new Set<string>();
  for (const bytes of withBorders(chunks, MARKER_LENGTH)) {
    // A search that starts with a rare character is quick, and `[` is not one.
    const word = MARKER_START.slice(1);
    for (let at = bytes.indexOf(word, 1); at > 0; at = bytes.indexOf(word, at + 1)) {
      const marker = bytes.toString('latin1', at - 1, at - 1 + MARKER_LENGTH).match(MARKER)?.[0];
      if (marker) markers.add(marker);
    }
  }
  return markers;
}
