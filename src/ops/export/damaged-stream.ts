// A stream that fails its digest cannot be mapped again, and may still hold the only copy of its lines.
import type { StoredFile, StoredStream } from '../../archive/manifest.js';
import { StreamFile } from '../../archive/stream-file.js';
import { nativeOf, STREAM_LINE_BYTES } from '../../asr/stream.js';
import { FileError } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { sha256 } from '../../base/input-file.js';
import { asObject, tryParse } from '../../base/json.js';
import { entryAt } from '../../base/paths.js';
import type { Redactor } from '../../redact/redactor.js';
import type { Target } from './stream-sink.js';

/** The lines up to the first place that cannot be unpacked. */
function* linesLeft(path: string): Generator<Buffer> {
  using file = openLines(path);
  try {
    for (const { bytes } of file.lines({ limit: STREAM_LINE_BYTES })) yield bytes;
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
  }
}

/** A digest for the native line of each record that can still be read. */
function* readableLines(path: string): Generator<string> {
  for (const bytes of linesLeft(path)) {
    const native = nativeOf(asObject(tryParse(bytes.toString())) ?? {});
    if (native) yield sha256(JSON.stringify(native));
  }
}

/** Layouts 1 and 2 note the digest of each redacted line's original, which would test a guess. */
function cleanLine(bytes: Buffer, redactor: Redactor | undefined): Buffer {
  if (!redactor) return bytes;
  const text = (redactor.clean(bytes)?.bytes ?? bytes).toString('latin1');
  return Buffer.from(text.replace(/(?<="signatures":\d+),"original":"[0-9a-f]{16}"/g, ''), 'latin1');
}

function* cleanedLines(path: string, redactor: Redactor | undefined): Generator<Buffer> {
  using file = openLines(path);
  const clean = (bytes: Buffer): Buffer => cleanLine(bytes, redactor);
  for (const { bytes, overflow } of file.lines({ limit: STREAM_LINE_BYTES })) {
    yield* overflow?.() ?? [clean(bytes)];
    yield Buffer.from('\n');
  }
  yield clean(file.read(file.committedSize(), file.size));
}

/** The file of `old` as a blob, if it is not what the manifest says, and has lines that its successor has not. */
export function rescueLines(old: StoredStream, successor: StoredStream, target: Target): StoredFile | undefined {
  const { store, redactor } = target;
  const path = store.locate(old.path);
  const stats = entryAt(path);
  // A file of the right size is the right stream, at worst with a changed byte.
  if (!stats?.isFile() || stats.size === old.size) return undefined;
  const kept = new Set(readableLines(store.locate(successor.path)));
  if ([...readableLines(path)].every((line) => kept.has(line))) return undefined;
  const lines = Array.from(linesLeft(path), (bytes) => [cleanLine(bytes, redactor), Buffer.from('\n')]);
  return { path: `rescued/${old.agentId}.jsonl`, ...store.putBlob(lines.flat(), 'application/jsonl') };
}

/** Takes secrets out of a damaged stream. It keeps its old digest, so that nothing vouches for the damage. */
export function scrubStream(stream: StoredStream, { store, redactor }: Target): StoredStream {
  const path = store.locate(stream.path);
  if (!redactor || !entryAt(path)?.isFile()) return stream;
  using file = new StreamFile(store, stream.compressed);
  try {
    for (const chunk of cleanedLines(path, redactor)) file.write(chunk);
  } catch (error) {
    // Gzip that cannot be unpacked cannot be cleaned, and may not be cut short either.
    if (error instanceof FileError) return stream;
    throw error;
  }
  return { ...stream, path: file.finish().path, basis: undefined };
}
