// A container's side files, as blobs.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { StoredFile } from '../../archive/manifest.js';
import type { Redaction } from '../../asr/model.js';
import type { Extent, InputFile } from '../../base/input-file.js';
import { KiB, MiB } from '../../base/limits.js';
import { mediaTypeOf } from '../../kimi/map/media.js';
import { isMediaFile, mimeTypeOf } from '../../kimi/side-files.js';
import { mergeRedactions } from '../../redact/cleaner.js';
import { isEmpty, redactionOf } from '../../redact/redactor.js';
import { newTally } from '../../redact/text.js';
import { hashing, type Target } from './stream-sink.js';

const WHOLE_JSON_BYTES = 32 * MiB;

/** `earlier` is given when `file` is that entry's blob, which is being cleaned again. */
export function storeFile(
  { store, redactor }: Target,
  path: string,
  file: InputFile,
  earlier?: StoredFile,
): StoredFile {
  const shown = isMediaFile(path) ? mediaTypeOf(file.read(0, Math.min(file.size, 64))) : undefined;
  const mimeType = shown ?? mimeTypeOf(path);
  if (!redactor || (isMediaFile(path) && isBinary(file)))
    return { ...earlier, path, ...store.putBlob(file.chunks(), mimeType) };

  const hash = createHash('sha256');
  const entry = (chunks: Iterable<Buffer>, redaction: (original: Extent) => Redaction | undefined): StoredFile => {
    const ref = store.putBlob(chunks, mimeType);
    const original = { size: file.size, sha256: hash.digest('hex') };
    const redacted = mergeRedactions(earlier?.redacted, redaction(original));
    return { path, ...ref, redacted, original: redacted && (earlier?.original ?? original) };
  };
  if (mimeType === 'application/json' && file.size <= WHOLE_JSON_BYTES) {
    const bytes = file.read(0, file.size);
    hash.update(bytes);
    const cleaned = redactor.clean(bytes);
    return entry([cleaned?.bytes ?? bytes], () => cleaned?.redaction);
  }
  const tally = newTally();
  return entry(redactor.stream(hashing(file.chunks(), hash), tally), ({ sha256 }) =>
    isEmpty(tally) ? undefined : redactionOf(tally, sha256),
  );
}

/** An attachment can be text too, and is then redacted like any other. */
function isBinary(file: InputFile): boolean {
  const head = file.read(0, Math.min(file.size, 8 * KiB));
  return head.includes(0) || !isUtf8(head.subarray(0, head.findLastIndex((byte) => byte < 0x80) + 1));
}
