// All that one redactor looks for, and what it has found.
import { KNOWN_KIND, KnownMarkers, KnownValues, type KnownSecrets } from './known.js';
import { markerFor } from './marker.js';
import type { Hit } from './rule.js';
import { CUSTOM_KIND, customHits, settle, type Tally } from './text.js';
import { isDistinctive } from './words.js';

const MOST_REMEMBERED = 10_000;

export class Finder {
  readonly found = new Map<string, string>();
  readonly markers = new Set<string>();
  readonly #byValue?: KnownValues;
  readonly #byMarker?: KnownMarkers;
  /** A digest is slow, and secrets repeat. */
  readonly #made = new Map<string, string>();

  constructor(
    private readonly custom: readonly RegExp[],
    { values, markers }: KnownSecrets,
  ) {
    if (values.length > 0) this.#byValue = new KnownValues(values);
    if (markers.length > 0) this.#byMarker = new KnownMarkers(markers);
  }

  /** Whether it has more than the built-in rules. The rest could match anything, so it applies to people's text only. */
  get isPersonal(): boolean {
    return this.custom.length > 0 || this.#byValue !== undefined || this.#byMarker !== undefined;
  }

  /** No for JSON in which `personalHits` would find nothing. */
  mayHitIn(json: string): boolean {
    return this.custom.length > 0 || this.#byMarker !== undefined || (this.#byValue?.hits(json).length ?? 0) > 0;
  }

  personalHits(text: string): Hit[] {
    return customHits(text, this.custom).concat(this.#knownHits(text));
  }

  /** A person's rule may spell non-ASCII text, so in bytes that are not all UTF-8 it is matched on what is. */
  personalHitsInLatin1(text: string): Hit[] {
    const decoded = this.custom.length > 0 ? Buffer.from(text, 'latin1').toString() : '';
    const secrets = new Set(customHits(decoded, this.custom).map(({ start, end }) => decoded.slice(start, end)));
    const spelled = [...secrets].map((secret) => Buffer.from(secret).toString('hex').replace(/../g, '\\x$&'));
    const patterns = spelled.map((source) => new RegExp(source, 'g'));
    return customHits(text, patterns).concat(this.#knownHits(text));
  }

  redact(text: string, hits: Hit[], tally: Tally): string {
    return hits.length > 0 ? this.replace(text, settle(text, hits), tally) : text;
  }

  replace(text: string, settled: readonly Hit[], tally: Tally): string {
    let [result, from] = ['', 0];
    for (const { start, end, kind, identity } of settled) {
      const marker = this.#markerFor(identity ?? text.slice(start, end));
      result += text.slice(from, start) + marker;
      tally.secrets[kind] = (tally.secrets[kind] ?? 0) + 1;
      if (kind !== CUSTOM_KIND && kind !== KNOWN_KIND) tally.kinds[marker] ??= kind;
      from = end;
    }
    return from === 0 ? text : result + text.slice(from);
  }

  #knownHits(text: string): Hit[] {
    return (this.#byValue?.hits(text) ?? []).concat(this.#byMarker?.hits(text) ?? []);
  }

  #markerFor(secret: string): string {
    let marker = this.#made.get(secret);
    if (marker !== undefined) return marker;
    // A slice would keep its whole line in memory.
    const value = structuredClone(secret);
    marker = markerFor(value);
    if (this.#made.size >= MOST_REMEMBERED) this.#made.clear();
    this.#made.set(value, marker);
    this.markers.add(marker);
    if (isDistinctive(value)) this.found.set(marker, value);
    return marker;
  }
}
