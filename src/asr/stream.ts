// A record as a line of a stream. The native line is copied in and out as bytes, never re-serialised.
import { FileError } from '../base/diagnostics.js';
import { openLines } from '../base/gzip.js';
import { asObject, isObject, tryParse, type JsonObject } from '../base/json.js';
import { objectStart, trimEnd } from '../base/json-scan.js';
import { MiB } from '../base/limits.js';
import { getMeta, type Profile } from './meta.js';
import { KIMI, LOCAL, VENDOR_RECORD, type AsrRecord, type BlobRef, type Native } from './model.js';
import { fromAsrJson, spell } from './profile.js';

/** Just under the longest string that V8 can hold. */
export const STREAM_LINE_BYTES = 511 * MiB;

const OPENING = '"native":{"record":';
const PLACEHOLDER = 0;
const CLOSING: Record<Profile, string> = { registry: '}}', '0.1': '}}}}' };

export function writeRecord(
  out: { write(data: string | Uint8Array): void },
  record: AsrRecord,
  profile: Profile,
  store: (native: Native) => BlobRef,
): void {
  const { native } = record;
  if (native?.record && native.bytes) {
    out.write(isBareVendorRecord(record) ? vendorHead(record, profile) : head(record, profile));
    out.write(native.bytes);
    out.write(`${CLOSING[profile]}\n`);
  } else out.write(`${JSON.stringify(spell(record, profile, native && { ...store(native) }))}\n`);
}

/** A record's text up to its native line. */
const head = (record: AsrRecord, profile: Profile): string =>
  JSON.stringify(spell(record, profile, { record: PLACEHOLDER })).slice(0, -1 - CLOSING[profile].length);

const BARE_FIELDS = new Set(['type', 'id', 'ts', 'native', 'local', 'turnId', 'inferenceId']);

/** One that says only where its line stands. Most records do. */
function isBareVendorRecord(record: AsrRecord): boolean {
  if (record.type !== VENDOR_RECORD || record.local?.line === undefined) return false;
  for (const name in record) if (!BARE_FIELDS.has(name)) return false;
  for (const name in record.local) if (name !== 'line') return false;
  return true;
}

const NEEDS_NO_ESCAPE = /^[\w.:-]*$/;
const member = (name: string, value: string | undefined): string =>
  value === undefined
    ? ''
    : NEEDS_NO_ESCAPE.test(value)
      ? `,"${name}":"${value}"`
      : `,"${name}":${JSON.stringify(value)}`;

/** The same as `head`, in a fraction of the time. */
function vendorHead({ id, ts, turnId, inferenceId, local }: AsrRecord, profile: Profile): string {
  const place = member('id', id) + member('ts', ts) + member('turnId', turnId) + member('inferenceId', inferenceId);
  const meta =
    profile === 'registry' ? `"${LOCAL}/line":${local?.line}},` : `"${LOCAL}":{"line":${local?.line}},"${KIMI}":{`;
  return `{"type":"${VENDOR_RECORD}"${place},"_meta":{${meta}${OPENING}`;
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
