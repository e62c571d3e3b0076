// A container's side files, as blobs.
import { createHash } from 'node:crypto';
import type { StoredFile } from '../../archive/manifest.js';
import { isKeyed } from '../../archive/source-digest.js';
import { sha256, type InputFile } from '../../base/input-file.js';
import { mediaTypeOf } from '../../kimi/map/media.js';
import { isUntouched, isWholeJson, redactedPath } from '../../kimi/redaction/files.js';
import { isMediaFile, mimeTypeOf } from '../../kimi/side-files.js';
import { mergeRedactions } from '../../redact/cleaner.js';
import { markersIn } from '../../redact/marker.js';
import { redactionOf } from '../../redact/redactor.js';
import { newTally } from '../../redact/text.js';
import { noteAfterSwaps } from './secrets.js';
import type { Target } from './stream-sink.js';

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

  const [hash, tally, before] = [createHash('sha256'), newTally(), redactor.guessable];
  const whole = isWholeJson(path, file) ? file.read(0, file.size) : undefined;
  const cleaned = whole && redactor.clean(whole);
  const chunks = whole ? [cleaned?.bytes ?? whole] : redactor.stream(hashing(file.chunks(), hash), tally);
  const ref = store.putBlob(chunks, mimeType);
  const original = earlier?.original ?? { size: file.size, sha256: whole ? sha256(whole) : hash.digest('hex') };
  // Kimi's journal has the digest of each file that it copied, and that would test a guess at what was taken out.
  if (redactor.guessable > before && !isKeyed(original.sha256)) redactor.hideDigests([original.sha256]);
  const note = earlier?.redacted && noteAfterSwaps(earlier.redacted, markersIn(file.chunks()), redactor.known);
  const redacted = mergeRedactions(note, cleaned?.redaction ?? redactionOf(tally));
  return { path, ...ref, redacted, original: redacted && original };
}

function* hashing(chunks: Iterable<Buffer>, hash: { update(chunk: Buffer): unknown }): Generator<Buffer> {
  for (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
}
