import { isUtf8 } from 'node:buffer';
import type { Redaction } from '../../asr/model.js';
import { total } from '../../base/collections.js';
import { sha256 } from '../../base/input-file.js';
import { KiB, MiB } from '../../base/limits.js';
import type { Cleaner } from '../../kimi/journal.js';
import { mayHoldSignature } from '../../kimi/vocabulary.js';
import { redactJson } from './json.js';
import { compileRule } from './rule.js';
import { builtInHits, customHits, HINTS, newTally, replaceHits, RULES_VERSION, settle, type Tally } from './text.js';

/** An escape of a printable ASCII character, which could hide a hint. Kimi itself writes none. */
const NEEDLESS_ESCAPE = /\\(?:u00[2-7]|\/)/;

const HINT_OR_ESCAPE = new RegExp(`${HINTS.source}|${NEEDLESS_ESCAPE.source}`);

const worthDecoding = (raw: string): boolean => HINT_OR_ESCAPE.test(raw) || mayHoldSignature(raw);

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
});

export class Redactor {
  /** Names each rule without giving it away: a person's pattern may be the secret itself. */
  readonly ruleIds: string[];
  readonly #custom: RegExp[];

  /** The built-in rules, and the person's own regular expressions. */
  constructor(patterns: readonly string[] = []) {
    this.#custom = patterns.map(compileRule);
    const custom = new Set(patterns.map((pattern) => `custom:${sha256(`kimi-asr rule\n${pattern}`).slice(0, 16)}`));
    this.ruleIds = [`built-in:${RULES_VERSION}`, ...[...custom].sort()];
  }

  /** For a journal line or a small JSON file. */
  readonly clean: Cleaner = (bytes, json = bytes.toString()) => {
    if (this.#custom.length === 0 && !worthDecoding(json)) return undefined;
    const tally = newTally();
    const text = redactJson(json, this.#custom, tally);
    return isEmpty(tally) ? undefined : { bytes: Buffer.from(text), redaction: redactionOf(tally, sha256(bytes)) };
  };

  /** Any JSON value, with its strings redacted as they would be in a line. */
  value<T>(value: T): T {
    const cleaned = value === undefined ? undefined : this.clean(Buffer.from(JSON.stringify(value)));
    return cleaned ? (JSON.parse(cleaned.bytes.toString()) as T) : value;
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
      const hits = settle(text, [...builtInHits(text), ...this.#hitsIn(text, encoding)]).filter(
        ({ start }) => start >= from,
      );
      let cut = last ? text.length : whole.toString(encoding, 0, characterStart(whole, whole.length - OVERLAP)).length;
      cut = Math.max(cut, hits.findLast(({ start }) => start < cut)?.end ?? 0);
      const shifted = hits
        .filter(({ start }) => start < cut)
        .map((hit) => ({ ...hit, start: hit.start - from, end: hit.end - from }));
      const out = Buffer.from(replaceHits(text.slice(from, cut), shifted, tally), encoding);
      // What was just written stays in view, because a name may precede its value.
      const end = Buffer.byteLength(text.slice(0, cut), encoding);
      const keep = characterStart(held, Math.max(0, end - CONTEXT));
      [held, done] = [held.subarray(keep), end - keep];
      return out;
    };
    for (const chunk of chunks) {
      held = Buffer.concat([held, chunk]);
      if (held.length >= WINDOW_BYTES) yield window(false);
    }
    yield window(true);
  }

  /** A person's rule may spell non-ASCII text, so in bytes that are not all UTF-8 it is matched on what is. */
  #hitsIn(text: string, encoding: 'utf8' | 'latin1'): ReturnType<typeof customHits> {
    if (encoding === 'utf8' || this.#custom.length === 0) return customHits(text, this.#custom);
    const decoded = Buffer.from(text, 'latin1').toString();
    const secrets = new Set(customHits(decoded, this.#custom).map(({ start, end }) => decoded.slice(start, end)));
    const spelled = [...secrets].map((secret) => Buffer.from(secret).toString('hex').replace(/../g, '\\x$&'));
    return customHits(
      text,
      spelled.map((source) => new RegExp(source, 'g')),
    );
  }
}

function characterStart(bytes: Buffer, at: number): number {
  for (let steps = 0; steps < 3 && at > 0 && ((bytes[at] ?? 0) & 0xc0) === 0x80; steps++) at--;
  return at;
}
