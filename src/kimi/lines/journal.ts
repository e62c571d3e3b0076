// From the bytes of a line to a native record, or to the reason why it is none.
import { isUtf8 } from 'node:buffer';
import type { Redaction } from '../../asr/model.js';
import type { RawLine } from '../../base/input-file.js';
import type { JsonObject } from '../../base/json.js';
import { objectStart, parseObject, trimEnd, valueOf } from '../../base/json-scan.js';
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
    return { number, native: { overflow }, redacted: line.redacted, records: [], problem };
  }
  const original = valueOf(line);
  if (!original) return undefined;

  const plain = (scanner ??= new LineScanner()).isPlain(original) ? scanner : undefined;
  const type = brief ? plain?.type : undefined;
  const stub = isOnlyKept(type) ? { type, time: plain?.time } : undefined;
  const text = stub ? undefined : original.toString(plain?.encoding);
  const cleaned = clean?.(original, text);
  if (plain && !cleaned) return plainLine(line, original, stub ?? (JSON.parse(text as string) as JsonObject));

  const bytes = cleaned?.bytes ?? original;
  const redacted = mergeRedactions(line.redacted, cleaned?.redaction);
  // Cleaning rewrites the text, which must not make a damaged line look sound.
  const { value, exact, problem } = cleaned && isUtf8(original) ? parseObject(bytes) : parseObject(original, text);
  if (problem !== undefined)
    return { number, native: { bytes }, redacted, records: salvage(bytes).map(({ record }) => record), problem };
  const record = exact && bytes.length <= LIMITS.inlineBytes ? value : undefined;
  return { number, native: { bytes, record }, redacted, records: [value] };
}

/** A line that the scanner found plain. */
export function plainLine({ number, redacted }: SourceLine, bytes: Buffer, record: JsonObject): JournalLine {
  const native = { bytes, record: bytes.length <= LIMITS.inlineBytes ? record : undefined };
  return { number, native, redacted, records: [record] };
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
