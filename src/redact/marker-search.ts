// Finds a value of which only the marker is left, as in a bundle from elsewhere. It finds whole words only, and slowly.
import { KiB } from '../base/limits.js';
import { KNOWN_KIND } from './fingerprint.js';
import { possibleMarkers } from './marking.js';
import type { Hit } from './rule.js';
import { isDistinctive, readingsOf, WORDS, type Span } from './words.js';

const MOST_REMEMBERED = 100_000;

export class MarkerSearch {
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
      return isDistinctive(value) && possibleMarkers(value).some((marker) => this.#markers.has(marker));
    });
    if (this.#judged.size >= MOST_REMEMBERED) this.#judged.clear();
    // A slice would keep its whole line in memory.
    if (word.length < KiB) this.#judged.set(structuredClone(word), spans);
    return spans;
  }
}
