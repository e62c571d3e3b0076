// All that one redactor looks for, and what it has found.
import { hitsUnderColours } from './escapes.js';
import { FingerprintSearch, KNOWN_KIND } from './fingerprint.js';
import type { Known } from './known.js';
import { MarkerSearch } from './marker-search.js';
import { DIGEST_KIND, HIDDEN_DIGEST, MARKER, MARKER_START, narrowed, WIDE_MARKER, widened } from './marker.js';
import { markerFor, publicMarker } from './marking.js';
import { compileRule, type Hit } from './rule.js';
import { builtInHits, CUSTOM_KIND, customHits, settle, type Tally } from './text.js';

const MOST_REMEMBERED = 10_000;
/** Text that was UTF-16 and has been read as bytes, in which a NUL follows each ASCII character. */
export const WIDE_TEXT = /\0(?:[^\0]\0){3}/;

/** A secret that has been replaced. */
export interface Found {
  /** As the text spelled it. */
  value: string;
  kind: string;
  /** Such as percent-encoded, or the further lines of a private key. */
  otherSpellings?: Set<string>;
}

type Search = FingerprintSearch | MarkerSearch;

/** The searches take a while to set up, and a run's many sessions share them. */
const searches = new WeakMap<readonly string[], Search>();

function searchFor(
  sought: readonly string[],
  Kind: typeof FingerprintSearch | typeof MarkerSearch,
): Search | undefined {
  if (sought.length > 0 && !searches.has(sought)) searches.set(sought, new Kind(sought));
  return searches.get(sought);
}

export class Finder {
  /** By marker. */
  readonly found = new Map<string, Found>();
  /** How many times it has hidden something that could be guessed. */
  guessable = 0;
  readonly #custom: RegExp[];
  #searches: Search[];
  #added: string[] = [];
  readonly #hasSwaps: boolean;
  /** A digest is slow, and secrets repeat. */
  readonly #made = new Map<string, { marker: string; isGuessable: boolean }>();

  constructor(private readonly known: Known) {
    this.#custom = known.patterns.map(compileRule);
    this.#searches = this.#searchesWith([]);
    this.#hasSwaps = Object.keys(known.swaps).length > 0;
  }

  /** Whether it has more than the built-in rules. The rest could match anything, so it applies to people's text only. */
  get isPersonal(): boolean {
    return this.#custom.length > 0 || this.#searches.length > 0 || this.#hasSwaps;
  }

  /** From now on it also replaces the values that have these fingerprints. */
  add(fingerprints: readonly string[]): void {
    if (fingerprints.length === 0) return;
    this.#added = [...this.#added, ...fingerprints];
    this.#searches = this.#searchesWith(this.#added);
  }

  /** No for JSON in which nothing but a built-in rule could change anything. */
  mayHitIn(json: string): boolean {
    return this.#custom.length > 0 || this.knownHits(json).length > 0 || this.#swapped(json) !== json;
  }

  personalHits(text: string): Hit[] {
    return customHits(text, this.#custom).concat(this.knownHits(text));
  }

  /** A person's rule may spell non-ASCII text, so in bytes that are not all UTF-8 it is matched on what is. */
  personalHitsInLatin1(text: string): Hit[] {
    const decoded = this.#custom.length > 0 ? Buffer.from(text, 'latin1').toString() : '';
    const secrets = new Set(customHits(decoded, this.#custom).map(({ start, end }) => decoded.slice(start, end)));
    const spelled = [...secrets].map((secret) => Buffer.from(secret).toString('hex').replace(/../g, '\\x$&'));
    const patterns = spelled.map((source) => new RegExp(source, 'g'));
    return customHits(text, patterns).concat(this.knownHits(text));
  }

  knownHits(text: string): Hit[] {
    if (this.#searches.length === 0) return [];
    return hitsUnderColours(text, (plain) => this.#searches.flatMap((search) => search.hits(plain)));
  }

  redact(text: string, hits: Hit[], tally: Tally): string {
    return this.replace(text, this.settle(text, hits), tally);
  }

  /** The hits to replace, in order: those given, and those that the text has as UTF-16, less the exempt ones. */
  settle(text: string, hits: Hit[]): Hit[] {
    const all = WIDE_TEXT.test(text) ? hits.concat(this.#wideHits(text)) : hits;
    if (all.length === 0) return all;
    const { exempt } = this.known;
    const counts = (hit: Hit): boolean => exempt.length === 0 || !exempt.includes(this.markerOf(text, hit));
    return settle(text, all.filter(counts)).filter(counts);
  }

  /** `file` is the encoding in which the text was read, where it is a file's and its width must stay. */
  replace(text: string, settled: readonly Hit[], tally: Tally, file?: 'utf8' | 'latin1'): string {
    let [result, from] = ['', 0];
    for (const hit of settled) {
      const spelled = text.slice(hit.start, hit.end);
      const { marker, isGuessable } = this.#describe(hit.identity ?? spelled);
      const kind = marker === HIDDEN_DIGEST ? DIGEST_KIND : hit.kind;
      result += text.slice(from, hit.start) + (file && WIDE_TEXT.test(spelled) ? widened(marker) : marker);
      from = hit.end;
      tally.secrets[kind] = (tally.secrets[kind] ?? 0) + 1;
      if (marker === HIDDEN_DIGEST) continue;
      if (kind !== CUSTOM_KIND && kind !== KNOWN_KIND) tally.kinds[marker] ??= kind;
      if (isGuessable && publicMarker(spelled) !== marker) this.guessable++;
      this.#note(marker, narrowed(spelled), kind, hit.identity);
    }
    return this.#swapped(from === 0 ? text : result + text.slice(from), file);
  }

  markerOf(text: string, { start, end, identity }: Hit): string {
    return this.#describe(identity ?? text.slice(start, end)).marker;
  }

  #searchesWith(added: readonly string[]): Search[] {
    const { fingerprints, markers } = this.known;
    const all = [fingerprints, added].map((each) => searchFor(each, FingerprintSearch));
    return [...all, searchFor(markers, MarkerSearch)].filter((search) => search !== undefined);
  }

  /** A built-in rule's find says the most. */
  #note(marker: string, spelled: string, kind: string, identity: string | undefined): void {
    const earlier = this.found.get(marker);
    const isFirstByRule = [KNOWN_KIND, CUSTOM_KIND].includes(earlier?.kind ?? '') && kind !== KNOWN_KIND;
    // A private key's identity has lost its lines, which are looked for one by one.
    const value = identity === undefined || identity === marker || kind === 'private-key' ? spelled : identity;
    // A slice would keep its whole line in memory.
    if (!earlier || (isFirstByRule && kind !== earlier.kind))
      this.found.set(marker, {
        value: structuredClone(value),
        kind,
        otherSpellings: earlier && new Set([earlier.value, ...(earlier.otherSpellings ?? [])]),
      });
    else if (value !== earlier.value && !earlier.otherSpellings?.has(value))
      (earlier.otherSpellings ??= new Set()).add(structuredClone(value));
  }

  /** A fingerprint's hit has its marker for its identity. */
  #describe(identity: string): { marker: string; isGuessable: boolean } {
    let made = this.#made.get(identity);
    if (made) return made;
    const marker = identity.match(MARKER)?.[0] === identity ? identity : markerFor(identity);
    made = { marker, isGuessable: marker !== publicMarker(identity) };
    if (this.#made.size >= MOST_REMEMBERED) this.#made.clear();
    this.#made.set(structuredClone(identity), made);
    return made;
  }

  #wideHits(text: string): Hit[] {
    const narrow = narrowed(text);
    const hits = settle(narrow, builtInHits(narrow).concat(this.personalHits(narrow)));
    if (hits.length === 0) return hits;
    const places = new Uint32Array(narrow.length);
    for (let at = 0, count = 0; at < text.length; at++) if (text[at] !== '\0') places[count++] = at;
    return hits.map(({ start, end, kind, identity = narrow.slice(start, end) }) => ({
      start: places[start] as number,
      end: (places[end - 1] as number) + 1,
      kind,
      identity,
    }));
  }

  #swapped(text: string, file?: 'utf8' | 'latin1'): string {
    if (!this.#hasSwaps || !(file ?? text.includes(MARKER_START))) return text;
    const swap = (marker: string): string => {
      const other = this.known.swaps[marker] ?? marker;
      if (other !== marker && other.startsWith(MARKER_START)) this.guessable++;
      return file === 'latin1' ? Buffer.from(other).toString('latin1') : other;
    };
    return text.replace(MARKER, swap).replace(WIDE_MARKER, (marker) => widened(swap(narrowed(marker))));
  }
}
