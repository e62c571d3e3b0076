// Where a bundle's copy of a session may have secrets.
import { join } from 'node:path';
import { blobPath, hexOf, type StoredFile, type StoredStream } from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { AGENT_LANE } from '../../asr/model.js';
import { readStream } from '../../asr/stream.js';
import { InputFile } from '../../base/input-file.js';
import { LIMITS } from '../../base/limits.js';
import { journalPath } from '../../kimi/home/container.js';
import { STATE_FILE } from '../../kimi/home/state-file.js';
import { isHistoryFile } from '../../kimi/side-files.js';
import { inFile, inJournalLine } from '../home/passages.js';
import { inJson, inText, type Part, type Passage } from '../passage.js';
import type { StoredCopy } from './stored-copy.js';

export function partsOfStored({ root, container, options }: StoredCopy): Part[] {
  const store = new Store(root);
  const ofStream = (stream: StoredStream, superseded: boolean): Part => ({
    file: join(root, stream.path),
    *read(redactor): Generator<Passage> {
      const origin = { path: journalPath(stream.agentId), agentId: stream.agentId, superseded };
      for (const { type, native, kimi, local } of readStream(store.locate(stream.path), options.profile)) {
        const [blob, state] = [native?.stored, type === AGENT_LANE ? kimi?.lane?.state : undefined];
        if (state) yield { path: STATE_FILE, ...inJson(Buffer.from(JSON.stringify(state)), redactor, local?.redacted) };
        else if (blob && blob.size > LIMITS.lineBytes)
          yield { ...origin, ...inText(store.blobChunks(blob.blob), redactor, local?.redacted) };
        else if (native) {
          const bytes = blob ? store.readBlob(blob.blob) : (native.bytes as Buffer);
          yield { ...origin, ...inJournalLine(bytes, redactor, local?.redacted) };
        }
      }
      // The catalog has checked the current ones.
      if (superseded) store.requireWhole(stream);
    },
  });
  const ofFile = ({ path, blob, redacted }: StoredFile, superseded: boolean): Part => ({
    file: join(root, blobPath(blob)),
    *read(redactor): Generator<Passage> {
      using file = new InputFile(store.locate(blobPath(blob)));
      const name = path === container.state?.path ? STATE_FILE : path;
      yield { path: name, superseded, ...inFile(path, file, redactor, redacted) };
      store.requireIntact(blobPath(blob), hexOf(blob));
    },
  });
  // A verbatim bundle has logs and raw journals too.
  const counts = ({ path }: StoredFile): boolean => isHistoryFile(path) || path === container.state?.path;
  return [
    ...container.streams.map((stream) => ofStream(stream, false)),
    ...container.superseded.map((stream) => ofStream(stream, true)),
    ...container.files.filter(counts).map((file) => ofFile(file, false)),
    ...container.supersededFiles.filter(counts).map((file) => ofFile(file, true)),
  ];
}
