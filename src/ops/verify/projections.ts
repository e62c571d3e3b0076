// Maps a stream's native lines again, to see that its records say what those lines say.
import { isDeepStrictEqual } from 'node:util';
import type { BundleOptions, StoredContainer, StoredStream } from '../../archive/manifest.js';
import type { Store } from '../../archive/store.js';
import type { AsrRecord, BlobRef, ContentPart } from '../../asr/model.js';
import { nativeOf, readStream, STREAM_LINE_BYTES, writeRecord } from '../../asr/stream.js';
import { FileError } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { sha256 } from '../../base/input-file.js';
import { asObject, tryParse } from '../../base/json.js';
import { STREAM_BUILD, VERSION } from '../../base/version.js';
import { basisOf, nativeLines, storedContext } from '../../catalog/stored-lane.js';
import { streamLane } from '../../kimi/lines/lane.js';

export class WrongProjection extends FileError {
  constructor(path: string, line?: number) {
    super(
      path,
      `${line === undefined ? 'a record is missing, so it' : 'this record'} is not what the journal's lines give`,
      line,
    );
  }
}

/** Throws `WrongProjection` for the first record that differs. */
export function checkProjections(
  store: Store,
  container: StoredContainer,
  stream: StoredStream,
  options: BundleOptions,
): void {
  const path = store.locate(stream.path);
  const derived = streamLane({
    context: storedContext(store, container, stream, options),
    lines: () => nativeLines(store, stream, options.profile),
  });
  const isRepeatable =
    container.writtenBy === VERSION && container.build === STREAM_BUILD && stream.basis === basisOf(container);
  (isRepeatable ? compareAll : compareEssentials)(path, derived, options);
}

function compareAll(path: string, derived: Iterable<AsrRecord>, { profile }: BundleOptions): void {
  using file = openLines(path);
  const written = file.lines({ limit: STREAM_LINE_BYTES });
  for (const record of derived) {
    const { done, value: line } = written.next() as IteratorResult<{ number: number; bytes: Buffer }, undefined>;
    if (done) throw new WrongProjection(path);
    const pieces: Uint8Array[] = [];
    const out = { write: (data: string | Uint8Array): void => void pieces.push(Buffer.from(data)) };
    // The line came from this very blob, so there is nothing to compare it with.
    writeRecord(out, record, profile, () => blobNamedIn(line.bytes));
    const expected = Buffer.concat(pieces).subarray(0, -1);
    if (
      !expected.equals(line.bytes) &&
      !isDeepStrictEqual(tryParse(expected.toString()), tryParse(line.bytes.toString()))
    )
      throw new WrongProjection(path, line.number);
  }
  const extra = written.next();
  if (!extra.done) throw new WrongProjection(path, extra.value.number);
}

const blobNamedIn = (line: Buffer): BlobRef =>
  nativeOf(asObject(tryParse(line.toString())) ?? {}) as unknown as BlobRef;

/** For a stream that another release wrote, or that was made beside other side files than the bundle has now. */
function compareEssentials(path: string, derived: Iterable<AsrRecord>, { profile }: BundleOptions): void {
  const expected = new Map<string, string>();
  for (const record of derived) {
    const essentials = essentialsOf(record);
    if (essentials !== undefined) expected.set(record.id, essentials);
  }
  let line = 0;
  for (const record of readStream(path, profile)) {
    line++;
    if (essentialsOf(record) !== expected.get(record.id)) throw new WrongProjection(path, line);
    expected.delete(record.id);
  }
  if (expected.size > 0) throw new WrongProjection(path);
}

const wordsOf = (content: readonly ContentPart[] = []): string =>
  content.map((part) => ('text' in part ? part.text : '')).join('');

/** A digest of what every release makes of a line alike: the counts, and what was said and done. */
function essentialsOf(record: AsrRecord): string | undefined {
  const digest = (...facts: unknown[]): string =>
    sha256(JSON.stringify([record.type, record.ts, ...facts])).slice(0, 16);
  switch (record.type) {
    case 'inference': {
      const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = record.usage ?? {};
      return digest(record.model?.requested, inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens);
    }
    case 'message':
      return digest(record.role, wordsOf(record.content));
    case 'tool_call':
      return digest(record.name, record.input, record.inputText);
    case 'tool_result':
      return record.content && digest(record.status, wordsOf(record.content));
    default:
      return undefined;
  }
}
