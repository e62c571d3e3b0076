// A record as a line of a stream. The native line is copied in and out as bytes, never re-serialised.
import { FileError } from '../base/diagnostics.js';
import { openLines } from '../base/gzip.js';
import { asObject, isObject, tryParse, type JsonObject } from '../base/json.js';
import { objectStart, trimEnd } from '../base/json-scan.js';
import { LIMITS, MiB } from '../base/limits.js';
import { getMeta, type Profile } from './meta.js';
import { KIMI, type AsrRecord, type BlobRef, type Native } from './model.js';
import { fromAsrJson, spell } from './profile.js';
import { CLOSING, OPENING, PLACEHOLDER, writeHead, type Output } from './record-head.js';

/** This is just under the longest string that V8 can hold. */
export const STREAM_LINE_BYTES = 511 * MiB;
/** This leaves room for a native line of the greatest depth inside a record. */
export const STREAM_DEPTH = 2 * LIMITS.depth;

const LINE_END: Record<Profile, Buffer> = {
  registry: Buffer.from(`${CLOSING.registry}\n`),
  '0.1': Buffer.from(`${CLOSING['0.1']}\n`),
};

export function writeRecord(
  out: Output,
  record: AsrRecord,
  profile: Profile,
  store: (native: Native) => BlobRef,
): void {
  const { native } = record;
  if (native?.record && native.bytes) {
    writeHead(out, record, profile);
    out.write(native.bytes);
    out.write(LINE_END[profile]);
  } else out.write(`${JSON.stringify(spell(record, profile, native && { ...store(native) }))}\n`);
}

/** Takes secrets out of a record's JSON, or returns nothing. It is not applied to the native line. */
type Clean = (json: Buffer) => Buffer | undefined;

/** The records of one of our streams. An inline native line comes as `native.bytes`, unparsed. */
export function* readStream(path: string, profile: Profile, clean?: Clean): Generator<AsrRecord> {
  using file = openLines(path);
  for (const { number, bytes } of file.lines({ limit: STREAM_LINE_BYTES })) {
    const record = parseRecord(bytes, profile, clean);
    if (!record) throw new FileError(path, 'is not an ASR record; `kimi-asr validate` tells more', number);
    yield record;
  }
}

function parseRecord(line: Buffer, profile: Profile, clean: Clean | undefined): AsrRecord | undefined {
  const parse = (bytes: Buffer): JsonObject | undefined => {
    const json = tryParse(bytes.toString());
    if (!isObject(json) || typeof json.type !== 'string' || typeof json.id !== 'string') return undefined;
    const cleaned = clean?.(bytes);
    const { type, id, ts, inferenceId } = json;
    return cleaned ? { ...asObject(tryParse(cleaned.toString())), type, id, ts, inferenceId } : json;
  };
  const end = line.length - CLOSING[profile].length;
  const object = objectStart(line, trimEnd(line, end));
  const start = object < 0 ? -1 : trimEnd(line, object);
  if (start > 0 && line.toString('latin1', start - OPENING.length, start) === OPENING) {
    const json = parse(Buffer.concat([line.subarray(0, start), Buffer.from(String(PLACEHOLDER)), line.subarray(end)]));
    if (json && nativeOf(json)?.record === PLACEHOLDER) {
      return Object.assign(fromAsrJson(json), { native: { bytes: line.subarray(start, end) } });
    }
  }
  const json = parse(line);
  const record = json && fromAsrJson(json);
  // Another tool has reformatted the stream: the line's value is still there, though not its bytes.
  if (record?.native?.record) record.native = { bytes: Buffer.from(JSON.stringify(record.native.record)) };
  return record;
}

/** The `native` object of a spelled record. */
export const nativeOf = (json: JsonObject): JsonObject | undefined =>
  asObject(json.native ?? getMeta(json._meta, KIMI).native);
