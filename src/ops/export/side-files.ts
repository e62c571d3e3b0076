// A container's side files, as blobs.
import { createHash } from 'node:crypto';
import type { StoredFile } from '../../archive/manifest.js';
import type { Redaction } from '../../asr/model.js';
import type { Extent, InputFile } from '../../base/input-file.js';
import { mediaTypeOf } from '../../kimi/map/media.js';
import { isUntouched, isWholeJson, redactedPath } from '../../kimi/redaction/files.js';
import { isMediaFile, mimeTypeOf } from '../../kimi/side-files.js';
import { mergeRedactions } from '../../redact/cleaner.js';
import { isEmpty, redactionOf } from '../../redact/redactor.js';
import { newTally } from '../../redact/text.js';
import { hashing, type Target } from './stream-sink.js';

/** `earlier` is given when `file` is that entry's blob, which is being cleaned again. */
export function storeFile(
  { store, redactor }: Target,
  realPath: string,
  file: InputFile,
  earlier?: StoredFile,
): StoredFile {
  const path = redactedPath(realPath, redactor);
  const shown = isMediaFile(path) ? mediaTypeOf(file.read(0, Math.min(file.size, 64))) : undefined;
  const mimeType = shown ?? mimeTypeOf(realPath);
  if (!redactor || isUntouched(path, file)) return { ...earlier, path, ...store.putBlob(file.chunks(), mimeType) };

  const hash = createHash('sha256');
  const entry = (chunks: Iterable<Buffer>, redaction: (original: Extent) => Redaction | undefined): StoredFile => {
    const ref = store.putBlob(chunks, mimeType);
    const original = { size: file.size, sha256: hash.digest('hex') };
    const redacted = mergeRedactions(earlier?.redacted, redaction(original));
    return { path, ...ref, redacted, original: redacted && (earlier?.original ?? original) };
  };
  if (isWholeJson(path, file)) {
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
