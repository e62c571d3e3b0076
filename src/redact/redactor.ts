import { isUtf8 } from 'node:buffer';
import type { Redaction } from '../asr/model.js';
import { total } from '../base/collections.js';
import { unlessEmpty } from '../base/json.js';
import { KiB, MiB } from '../base/limits.js';
import { mergeRedactions, type Cleaner } from './cleaner.js';
import { ClueSearch, cluesOf } from './clues.js';
import { Finder, WIDE_TEXT, type Found } from './finder.js';
import { fingerprintsOf } from './fingerprint.js';
import type { Grammar } from './grammar.js';
import { redactJson } from './json.js';
import { ruleIdsOf, versionOf, type Known } from './known.js';
import { HIDDEN_DIGEST, markersIn, narrowed, withBorders } from './marker.js';
import { markerFor } from './marking.js';
import { builtInHits, CLUES, newTally, type Tally } from './text.js';

const MARKER_WORD = 'REDACTED:';
/** An escape of a printable ASCII character could hide a clue, and so could the NULs of UTF-16. */
const ESCAPE_CLUES = cluesOf('\\/', '\\u0000', ...[2, 3, 4, 5, 6, 7].map((digit) => `\\u00${digit}`));
let clueSearch: ClueSearch | undefined;

/** No for bytes that hold neither a rule's clue, nor a needless escape, nor a marker. */
const mayHoldClue = (bytes: Buffer): boolean =>
  (clueSearch ??= new ClueSearch([...CLUES, ...ESCAPE_CLUES, ...cluesOf(MARKER_WORD)])).mayBeIn(bytes);

const WINDOW_BYTES = 2 * MiB;
/** Longer than any secret with its context. */
const OVERLAP = 64 * KiB;
const CONTEXT = 256;
/** A value that is longer than this is a token, which a rule finds by itself. */
const REACH = 8 * KiB;

export const isEmpty = ({ secrets, signatures }: Tally): boolean => signatures === 0 && total(secrets) === 0;

export const redactionOf = (tally: Tally): Redaction | undefined =>
  isEmpty(tally)
    ? undefined
    : {
        secrets: { ...tally.secrets },
        signatures: tally.signatures,
        ...(unlessEmpty(tally.kinds) && { kinds: { ...tally.kinds } }),
      };

export class Redactor {
  /** The markers that `clean` has come across in what it was given. */
  readonly met = new Set<string>();
  readonly #finder: Finder;

  constructor(
    readonly grammar: Grammar,
    readonly known: Known,
  ) {
    this.#finder = new Finder(known);
  }

  get ruleIds(): string[] {
    return ruleIdsOf(this.known.patterns);
  }

  /** Changes with all that decides what it does. */
  get version(): string {
    return [...this.ruleIds, versionOf(this.known)].join();
  }

  /** Whether it could change text that has passed its rules. */
  get knowsValues(): boolean {
    const { fingerprints, markers, swaps, exempt } = this.known;
    return fingerprints.length + markers.length + exempt.length + Object.keys(swaps).length > 0;
  }

  /** The secrets that it has replaced, by their markers. */
  get found(): ReadonlyMap<string, Found> {
    return this.#finder.found;
  }

  /** How many times it has hidden something that could be guessed. A digest of such text would test guesses. */
  get guessable(): number {
    return this.#finder.guessable;
  }

  /** From now on it also hides these SHA-256 digests, which are those of files that hold something guessable. */
  hideDigests(digests: readonly string[]): void {
    this.#finder.add(digests.flatMap((digest) => fingerprintsOf(digest, HIDDEN_DIGEST)));
  }

  /** From now on it also replaces these values wherever they stand. */
  hideValues(values: Iterable<string>): void {
    this.#finder.add([...values].flatMap((value) => fingerprintsOf(value, markerFor(value))));
  }

  /** No for bytes in which `clean` would neither find a secret nor meet a marker. */
  mayFindIn(bytes: Buffer): boolean {
    return this.#finder.isPersonal || mayHoldClue(bytes) || bytes.includes(0);
  }

  /** For a journal line or a small JSON file. */
  readonly clean: Cleaner = (bytes, decoded) => {
    if (decoded !== undefined || !bytes.includes(0)) return this.#cleanJson(bytes, decoded);
    // No JSON has a NUL, but a line that was saved as UTF-16 has many, and must keep its width.
    const tally = newTally();
    const asText = WIDE_TEXT.test(bytes.toString('latin1')) ? Buffer.concat([...this.stream([bytes], tally)]) : bytes;
    const asJson = this.#cleanJson(asText);
    if (asText.equals(bytes)) return asJson;
    return { bytes: asJson?.bytes ?? asText, redaction: mergeRedactions(redactionOf(tally), asJson?.redaction) };
  };

  #cleanJson(bytes: Buffer, decoded?: string): ReturnType<Cleaner> {
    const hasClue = mayHoldClue(bytes);
    // Without a clue only a signature is left to find, and for that the quickest decoding will do.
    if (!hasClue && !this.#finder.isPersonal && !this.grammar.mayHoldSignature(decoded ?? bytes.toString('latin1')))
      return undefined;

    const json = decoded ?? bytes.toString();
    // The same search from the bracket on would be much slower.
    if (hasClue && json.includes(MARKER_WORD)) for (const marker of markersIn([bytes])) this.met.add(marker);
    if (!hasClue && !this.#finder.mayHitIn(json) && !this.grammar.mayHoldSignature(json)) return undefined;
    const tally = newTally();
    const text = redactJson(json, this.grammar, this.#finder, tally);
    return text === json ? undefined : { bytes: Buffer.from(text), redaction: redactionOf(tally) };
  }

  /** Whether raw bytes hold a known value, or a marker that is to go. It may say yes in vain, but never no. */
  mayChange(chunks: Iterable<Buffer>): boolean {
    if (!this.knowsValues) return false;
    const { swaps, exempt } = this.known;
    const hasHit = (text: string): boolean => this.#finder.knownHits(text).length > 0;
    for (const bytes of withBorders(chunks, REACH)) {
      const text = bytes.toString();
      if (hasHit(text) || (text.includes('\ufffd') && hasHit(bytes.toString('latin1')))) return true;
      if (/\0|\\u0000/.test(text) && hasHit(narrowed(text).replace(/\\+u0000/g, ''))) return true;
      if ([...markersIn([bytes])].some((marker) => Object.hasOwn(swaps, marker) || exempt.includes(marker)))
        return true;
    }
    return false;
  }

  /** Any JSON value, with its strings redacted as they would be in a line. */
  value<T>(value: T): T {
    const cleaned = value === undefined ? undefined : this.clean(Buffer.from(JSON.stringify(value)));
    return cleaned ? (JSON.parse(cleaned.bytes.toString()) as T) : value;
  }

  /** A message's text, as it would be redacted in its line. */
  text(text: string): string {
    return this.value(this.grammar.messageWith(text)).text;
  }

  /** Where the secrets of a plain text stand, in order, each with the marker that it would get. */
  secretsIn(text: string): { start: number; end: number; marker: string }[] {
    const finder = this.#finder;
    const hits = finder.settle(text, builtInHits(text).concat(finder.personalHits(text)));
    return hits.map((hit) => ({ start: hit.start, end: hit.end, marker: finder.markerOf(text, hit) }));
  }

  /** For plain text of any size. What holds no secret keeps its bytes, valid UTF-8 or not. */
  *stream(chunks: Iterable<Buffer>, tally: Tally): Generator<Buffer> {
    let held = Buffer.alloc(0);
    let done = 0;
    const window = (last: boolean): Buffer => {
      const whole = last ? held : held.subarray(0, characterStart(held, held.length - 1));
      // Latin-1 maps any bytes to text and back.
      const encoding = isUtf8(whole) ? 'utf8' : 'latin1';
      const text = whole.toString(encoding);
      const from = whole.toString(encoding, 0, done).length;
      const personal = encoding === 'utf8' ? this.#finder.personalHits(text) : this.#finder.personalHitsInLatin1(text);
      const hits = this.#finder.settle(text, builtInHits(text).concat(personal)).filter(({ start }) => start >= from);
      let cut = last ? text.length : whole.toString(encoding, 0, characterStart(whole, whole.length - OVERLAP)).length;
      cut = Math.max(cut, hits.findLast(({ start }) => start < cut)?.end ?? 0);
      const shifted = hits
        .filter(({ start }) => start < cut)
        .map((hit) => ({ ...hit, start: hit.start - from, end: hit.end - from }));
      const out = Buffer.from(this.#finder.replace(text.slice(from, cut), shifted, tally, encoding), encoding);
      // What was just written stays in view, because a name may precede its value.
      const end = Buffer.byteLength(text.slice(0, cut), encoding);
      const keep = characterStart(held, Math.max(0, end - CONTEXT));
      [held, done] = [held.subarray(keep), end - keep];
      return out;
    };
    let waiting: Buffer[] = [];
    let size = 0;
    const take = (): void => {
      [held, waiting, size] = [Buffer.concat([held, ...waiting]), [], 0];
    };
    for (const chunk of chunks) {
      // A chunk is valid only until the next.
      waiting.push(Buffer.from(chunk));
      size += chunk.length;
      if (held.length + size < WINDOW_BYTES) continue;
      take();
      yield window(false);
    }
    take();
    yield window(true);
  }
}

function characterStart(bytes: Buffer, at: number): number {
  for (let steps = 0; steps < 3 && at > 0 && ((bytes[at] ?? 0) & 0xc0) === 0x80; steps++) at--;
  return at;
}
