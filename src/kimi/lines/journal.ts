// From the bytes of a line to a native record, or to the reason why it is none.
import { isUtf8 } from 'node:buffer';
import type { Redaction } from '../../asr/model.js';
import type { NativeWithOutput } from '../../asr/record-head.js';
import type { RawLine } from '../../base/input-file.js';
import { asObject, type JsonObject } from '../../base/json.js';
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

/** With `brief`, for readers that use a native line's bytes only, a line that maps to nothing is just its type and time. */
export function readLine(line: SourceLine, clean?: Cleaner, brief = false): JournalLine | undefined {
  const { number, overflow } = line;
  if (overflow) {
    const problem = `longer than the limit of ${LIMITS.lineBytes / MiB} MiB`;
    return { number, size: 0, native: { overflow }, redacted: line.redacted, records: [], problem };
  }
  const original = valueOf(line);
  if (!original) return undefined;

  const plain = readPlain(original, brief);
  const cleaned = clean?.(original, plain?.text);
  const bytes = cleaned?.bytes ?? original;
  const size = bytes.length;
  const redacted = mergeRedactions(line.redacted, cleaned?.redaction);
  if (plain && !cleaned) {
    const native: NativeWithOutput = { bytes, record: plain.record, output: plain.output };
    return { number, size, native, redacted, records: [plain.record] };
  }

  // Cleaning rewrites the text, which must not make a damaged line look sound.
  const { value, exact, problem } = parseObject(cleaned && isUtf8(original) ? bytes : original);
  if (problem !== undefined)
    return { number, size, native: { bytes }, redacted, records: salvage(bytes).map(({ record }) => record), problem };
  const record = exact && size <= LIMITS.inlineBytes ? value : undefined;
  return { number, size, native: { bytes, record }, redacted, records: [value] };
}

interface Plain {
  record: JsonObject;
  /** The line, if it had to be decoded. */
  text?: string;
  output?: NativeWithOutput['output'];
}

let scanner: LineScanner | undefined;

/** Nearly every line is plain, and then needs none of the slow checks. */
function readPlain(bytes: Buffer, brief: boolean): Plain | undefined {
  scanner ??= new LineScanner();
  if (bytes.length > LIMITS.inlineBytes || !scanner.isPlain(bytes)) return undefined;
  const type = brief ? scanner.type : undefined;
  if (isOnlyKept(type)) return { record: { type, time: scanner.time } };
  const text = bytes.toString(scanner.encoding);
  const record = JSON.parse(text) as JsonObject;
  const json = brief ? scanner.outputIn(bytes) : undefined;
  return { record, text, output: json && { json, text: asObject(asObject(record.event)?.result)?.output as string } };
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
