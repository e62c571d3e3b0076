import { isUtf8 } from 'node:buffer';
import type { Redaction } from '../asr/model.js';
import { total } from '../base/collections.js';
import { sha256 } from '../base/input-file.js';
import { unlessEmpty } from '../base/json.js';
import { KiB, MiB } from '../base/limits.js';
import type { Cleaner } from './cleaner.js';
import { ClueSearch, cluesOf } from './clues.js';
import { Finder } from './finder.js';
import type { Grammar } from './grammar.js';
import { redactJson } from './json.js';
import { markersIn, type KnownSecrets } from './known.js';
import { markerFor } from './marker.js';
import { compileRule, ruleIdsOf } from './rule.js';
import { builtInHits, CLUES, newTally, settle, type Tally } from './text.js';

const MARKER_WORD = 'REDACTED:';
/** An escape of a printable ASCII character could hide a clue. Agents write none. */
const ESCAPE_CLUES = cluesOf('\\/', ...[2, 3, 4, 5, 6, 7].map((digit) => `\\u00${digit}`));
let clueSearch: ClueSearch | undefined;

/** No for bytes that hold neither a rule's clue, nor a needless escape, nor a marker. */
const mayHoldClue = (bytes: Buffer): boolean =>
  (clueSearch ??= new ClueSearch([...CLUES, ...ESCAPE_CLUES, ...cluesOf(MARKER_WORD)])).mayBeIn(bytes);

const WINDOW_BYTES = 2 * MiB;
/** Longer than any secret with its context. */
const OVERLAP = 64 * KiB;
const CONTEXT = 256;

export const digestOfOriginal = (hex: string): string => hex.slice(0, 16);

export const isEmpty = ({ secrets, signatures }: Tally): boolean => signatures === 0 && total(secrets) === 0;

export const redactionOf = (tally: Tally, originalSha256: string): Redaction => ({
  secrets: { ...tally.secrets },
  signatures: tally.signatures,
  original: digestOfOriginal(originalSha256),
  ...(unlessEmpty(tally.kinds) && { kinds: { ...tally.kinds } }),
});

export class Redactor {
  readonly ruleIds: string[];
  /** The markers that `clean` has come across in what it was given. */
  readonly met = new Set<string>();
  readonly #patterns: readonly string[];
  readonly #finder: Finder;

  /** The built-in rules, and the person's own regular expressions. */
  constructor(
    private readonly grammar: Grammar,
    patterns: readonly string[] = [],
    known: KnownSecrets = { values: [], markers: [] },
  ) {
    this.#patterns = patterns;
    this.#finder = new Finder(patterns.map(compileRule), known);
    this.ruleIds = ruleIdsOf(patterns);
  }

  /** By marker, the secrets that it has replaced and that are distinctive enough to be replaced where they stand bare. */
  get found(): ReadonlyMap<string, string> {
    return this.#finder.found;
  }

  /** Every marker that it has written, of a distinctive secret or not. */
  get markers(): ReadonlySet<string> {
    return this.#finder.markers;
  }

  /** A redactor with the same rules, which has found nothing yet, and also replaces these secrets. */
  knowing(known: KnownSecrets): Redactor {
    return new Redactor(this.grammar, this.#patterns, known);
  }

  /** For a journal line or a small JSON file. */
  readonly clean: Cleaner = (bytes, decoded) => {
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
    return isEmpty(tally) ? undefined : { bytes: Buffer.from(text), redaction: redactionOf(tally, sha256(bytes)) };
  };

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
    return settle(text, builtInHits(text).concat(this.#finder.personalHits(text))).map(({ start, end, identity }) => ({
      start,
      end,
      marker: markerFor(identity ?? text.slice(start, end)),
    }));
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
      const hits = settle(text, builtInHits(text).concat(personal)).filter(({ start }) => start >= from);
      let cut = last ? text.length : whole.toString(encoding, 0, characterStart(whole, whole.length - OVERLAP)).length;
      cut = Math.max(cut, hits.findLast(({ start }) => start < cut)?.end ?? 0);
      const shifted = hits
        .filter(({ start }) => start < cut)
        .map((hit) => ({ ...hit, start: hit.start - from, end: hit.end - from }));
      const out = Buffer.from(this.#finder.replace(text.slice(from, cut), shifted, tally), encoding);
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
