// From the bytes of a line to a native record, or to the reason why it is none.
import { isUtf8 } from 'node:buffer';
import type { Redaction } from '../../asr/model.js';
import type { RawLine } from '../../base/input-file.js';
import type { JsonObject } from '../../base/json.js';
import { objectStart, parseObject, trimEnd, valueOf, type Parsed } from '../../base/json-scan.js';
import { LIMITS, MiB } from '../../base/limits.js';
import { mergeRedactions, type Cleaner } from '../../redact/cleaner.js';
import type { JournalLine } from '../map/context.js';
import { isKnownType, isOnlyKept } from '../map/handlers.js';
import { LineScanner } from './line-scanner.js';

export interface SourceLine extends RawLine {
  /** What an earlier export took out, when the line comes from a bundle. */
  redacted?: Redaction;
}

let scanner: LineScanner | undefined;

/** With `brief`, for readers that use a native line's bytes only, a line that maps to nothing is just its type and time. */
export function readLine(line: SourceLine, clean?: Cleaner, brief = false): JournalLine | undefined {
  const { number, overflow } = line;
  if (overflow) {
    const problem = `longer than the limit of ${LIMITS.lineBytes / MiB} MiB`;
    return { number, size: 0, native: { overflow }, redacted: line.redacted, records: [], problem };
  }
  const original = valueOf(line);
  if (!original) return undefined;

  const plain = (scanner ??= new LineScanner()).isPlain(original) ? scanner : undefined;
  const type = brief ? plain?.type : undefined;
  const stub = isOnlyKept(type) ? { type, time: plain?.time } : undefined;
  const text = stub ? undefined : original.toString(plain?.encoding);
  const cleaned = clean?.(original, text);
  const bytes = cleaned?.bytes ?? original;
  const size = bytes.length;
  const redacted = mergeRedactions(line.redacted, cleaned?.redaction);
  let parsed: Parsed<JsonObject>;
  if (plain && !cleaned) parsed = { value: stub ?? (JSON.parse(text as string) as JsonObject), exact: true };
  // Cleaning rewrites the text, which must not make a damaged line look sound.
  else parsed = cleaned && isUtf8(original) ? parseObject(bytes) : parseObject(original, text);

  const { value, exact, problem } = parsed;
  if (problem !== undefined)
    return { number, size, native: { bytes }, redacted, records: salvage(bytes).map(({ record }) => record), problem };
  const record = exact && size <= LIMITS.inlineBytes ? value : undefined;
  return { number, size, native: { bytes, record }, redacted, records: [value] };
}

interface Salvaged {
  record: JsonObject;
  start: number;
  end: number;
}

/** Whole records at the end of a damaged line, where Kimi appended after a torn write. */
export function salvage(bytes: Buffer): Salvaged[] {
  const records: Salvaged[] = [];
  for (let end = trimEnd(bytes); ;) {
    const start = objectStart(bytes, end);
    if (start < 0 || (start === 0 && records.length === 0)) break;
    const { value } = parseObject(bytes.subarray(start, end));
    // A tear can fall just after a nested object, such as a content part, which also has a `type`.
    if (typeof value?.type !== 'string' || !(isKnownType(value.type) || typeof value.time === 'number')) break;
    records.push({ record: value, start, end });
    end = trimEnd(bytes, start);
  }
  return records.reverse();
}
