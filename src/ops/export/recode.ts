// `--compress` and `--no-compress` for the streams that a bundle already has. Their text stays as it is.
import { streamsOf, type StoredContainer, type StoredStream } from '../../archive/manifest.js';
import { StreamFile } from '../../archive/stream-file.js';
import { fromError, type Diagnostic } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import type { Target } from './stream-sink.js';

export const isPackedAsAsked = ({ compressed }: StoredStream, compress: boolean | undefined): boolean =>
  Boolean(compressed) === Boolean(compress);

export const needsRecoding = (container: StoredContainer, compress: boolean | undefined): boolean =>
  !streamsOf(container).every((stream) => isPackedAsAsked(stream, compress));

export function recode(
  container: StoredContainer,
  { store, compress }: Target,
  diagnostics: Diagnostic[],
): StoredContainer {
  const recoded = (stream: StoredStream): StoredStream => {
    if (isPackedAsAsked(stream, compress)) return stream;
    // A new digest must not vouch for damage.
    const damage = store.damageTo(stream.path, stream.sha256);
    if (damage) {
      diagnostics.push(fromError('bundle-damaged', store.root, damage));
      return stream;
    }
    using text = openLines(store.locate(stream.path));
    using file = new StreamFile(store, compress);
    for (const chunk of text.chunks()) file.write(chunk);
    return { ...stream, ...file.finish() };
  };
  return { ...container, streams: container.streams.map(recoded), superseded: container.superseded.map(recoded) };
}
