// A bundle that `export` wrote.
import { join } from 'node:path';
import { blobPath, hexOf, originalOf, type StoredFile, type StoredStream } from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { AGENT_LANE } from '../../asr/model.js';
import { readStream } from '../../asr/stream.js';
import { InputFile } from '../../base/input-file.js';
import { LIMITS } from '../../base/limits.js';
import { journalPath } from '../../kimi/home/container.js';
import { isArchivedFile } from '../../kimi/home/file-listing.js';
import { STATE_FILE } from '../../kimi/home/state-file.js';
import { KIMI_GRAMMAR } from '../../kimi/redaction/redactor.js';
import { inFile, inJournalLine, inJson, inText } from '../marked-text.js';
import type { Reader, SessionFile, SessionSource } from '../reader.js';
import { openStored } from './lanes.js';
import { listBundles } from './list.js';
import type { StoredCopy } from './stored-copy.js';

export const reader: Reader<StoredCopy> = {
  grammar: KIMI_GRAMMAR,
  list: listBundles,
  lanes: openStored,
  files: filesOfStored,
  nameOf: ({ id, origin }, path) => `${origin} (${id}/${path})`,
};

function filesOfStored({ dir, place: { container, options } }: SessionSource<StoredCopy>): SessionFile[] {
  const store = new Store(dir);
  const ofStream = (stream: StoredStream, superseded: boolean): SessionFile => ({
    path: journalPath(stream.agentId),
    file: join(dir, stream.path),
    agentId: stream.agentId,
    superseded,
    *marked(redactor) {
      for (const { type, native, kimi, local } of readStream(store.locate(stream.path), options.profile)) {
        const [blob, state] = [native?.stored, type === AGENT_LANE ? kimi?.lane?.state : undefined];
        const earlier = local?.redacted;
        if (state)
          for (const text of inJson(Buffer.from(JSON.stringify(state)), redactor, earlier))
            yield { ...text, path: STATE_FILE };
        else if (blob && blob.size > LIMITS.lineBytes)
          yield* inText(() => store.blobChunks(blob.blob), redactor, earlier);
        else if (native)
          yield* inJournalLine(blob ? store.readBlob(blob.blob) : (native.bytes as Buffer), redactor, earlier);
      }
      // The catalog has checked the current ones.
      if (superseded) store.requireWhole(stream);
    },
  });
  const ofFile = (stored: StoredFile, superseded: boolean): SessionFile => {
    const { path, blob, redacted } = stored;
    const check = (): void => store.requireIntact(blobPath(blob), hexOf(blob));
    return {
      path: path === container.state?.path ? STATE_FILE : path,
      file: join(dir, blobPath(blob)),
      superseded,
      madeFrom: originalOf(stored).sha256,
      check,
      *marked(redactor) {
        using file = new InputFile(store.locate(blobPath(blob)));
        yield* inFile(path, file, redactor, redacted);
        check();
      },
    };
  };
  // A verbatim bundle has logs and raw journals too.
  const counts = ({ path }: StoredFile): boolean => isArchivedFile(path);
  return [
    ...container.streams.map((stream) => ofStream(stream, false)),
    ...container.superseded.map((stream) => ofStream(stream, true)),
    ...container.files.filter(counts).map((file) => ofFile(file, false)),
    ...container.supersededFiles.filter(counts).map((file) => ofFile(file, true)),
  ];
}
