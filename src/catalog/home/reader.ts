// Kimi's own files: a home, a session's folder or a zip.
import { join } from 'node:path';
import { stampOf } from '../../base/cache.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { InputFile, readWhole, sha256 } from '../../base/input-file.js';
import { LIMITS } from '../../base/limits.js';
import { inside } from '../../base/paths.js';
import { repairedLanes } from '../../kimi/home/backup.js';
import { backupPath, journalPath, outerCwd, relabel, type Container } from '../../kimi/home/container.js';
import { mayHoldOutput, sideFilesIn } from '../../kimi/home/file-listing.js';
import { STATE_FILE, statePaths } from '../../kimi/home/state-file.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { isHistoryFile, isOutputFile } from '../../kimi/side-files.js';
import { inputsOf } from '../inventory.js';
import type { Reader } from '../reader.js';
import { openJournals } from './lanes.js';
import { listContainers } from './list.js';
import { partsOfContainer } from './passages.js';

export const homeReader: Reader<Container> = {
  list(sessions, { sources, options, diagnostics }) {
    if (options.superseded !== undefined) return;
    for (const [id, listing] of listContainers(sources.containers, diagnostics)) sessions.set(id, listing);
  },
  open: ({ place }, options, diagnostics) => openJournals(place, options, diagnostics),
  conditionOf: ({ place }) => ({ superseded: 0, repaired: repairedLanes(place), damagedStreams: 0 }),
  uncommittedBytes: ({ place }, agentId) =>
    unlessFileFault(() => {
      using journal = new InputFile(join(place.dir, journalPath(agentId)));
      return journal.size - journal.committedSize();
    }),
  savedOutputs: ({ place: { dir } }) =>
    sideFilesIn(dir, isOutputFile, mayHoldOutput, []).map((path) => ({ path, file: join(dir, path) })),
  readCopy({ place }, { copy = '', sha256: digest }) {
    const bytes = isHistoryFile(copy)
      ? unlessFileFault(() => readWhole(inside(place.dir, copy), LIMITS.mediaBytes))
      : undefined;
    return bytes && sha256(bytes) === digest ? bytes : undefined;
  },
  nameOf: ({ place }, file, agentId) => join(place.zip ?? place.dir, nativePath(file, agentId)),
  relabel: ({ place }, diagnostics) => relabel(place, diagnostics),
  contextStamp({ place }) {
    // A zip is unpacked anew each time.
    const stamp = place.zip ? undefined : stampOf(statePaths(place.dir));
    // The cache must not hold a folder's name, which a rule may cover.
    return stamp && sha256(`${stamp}${outerCwd(place) ?? ''}`).slice(0, 32);
  },
  redactor: kimiRedactor,
  isRedacted: () => false,
  filesOf: ({ place }) => inputsOf(place, false).map((path) => join(place.dir, path)),
  partsOf: ({ place }, diagnostics) => partsOfContainer(place, diagnostics),
};

export const nativePath = (file: 'lane' | 'backup' | 'state', agentId: string): string =>
  file === 'state' ? STATE_FILE : file === 'lane' ? journalPath(agentId) : backupPath(agentId);
