// A bundle that `export` wrote.
import { join } from 'node:path';
import { blobPath, hexOf, pathsOf } from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { LIMITS } from '../../base/limits.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { isOutputFile } from '../../kimi/side-files.js';
import { digestOfOriginal } from '../../redact/redactor.js';
import { nativePath } from '../home/reader.js';
import type { Reader } from '../reader.js';
import { openStored } from './lanes.js';
import { listBundles } from './list.js';
import { partsOfStored } from './passages.js';
import { hasPassed, type StoredCopy } from './stored-copy.js';

export const reader: Reader<StoredCopy> = {
  list: listBundles,
  open: ({ place }, options, diagnostics) => openStored(place, options, diagnostics),
  conditionOf: ({ place: { container, damagedStreams } }) => ({
    superseded: container.superseded.length,
    repaired: [...new Set(container.superseded.flatMap(({ agentId, backup }) => (backup ? agentId : [])))],
    damagedStreams,
  }),
  uncommittedBytes: ({ place }, agentId) =>
    place.container.streams.find((stream) => stream.agentId === agentId)?.uncommittedBytes,
  savedOutputs: ({ place: { root, container } }) =>
    container.files
      .filter(({ path }) => isOutputFile(path))
      .map(({ path, blob }) => ({
        path,
        file: join(root, blobPath(blob)),
        check: () => new Store(root).requireIntact(blobPath(blob), hexOf(blob)),
      })),
  readCopy({ place: { root, container } }, { sha256 = '' }) {
    // By its digest, since a bundle also keeps the copies whose names Kimi gave to later ones.
    const file = container.files.find(({ blob, redacted }) =>
      redacted ? redacted.original === digestOfOriginal(sha256) : hexOf(blob) === sha256,
    );
    return file && unlessFileFault(() => new Store(root).readBlob(file.blob, LIMITS.mediaBytes));
  },
  nameOf: ({ id, place }, file, agentId) => `${place.bundle} (${id}/${nativePath(file, agentId)})`,
  contextStamp: () => '',
  redactor: kimiRedactor,
  isRedacted: ({ place }, rules) => hasPassed(place, rules),
  filesOf: ({ place }) => pathsOf(place.container).map((path) => join(place.root, path)),
  partsOf: ({ place }) => partsOfStored(place),
};
