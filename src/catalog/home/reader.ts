// Kimi's own files: a home, a session's folder or a zip.
import { join } from 'node:path';
import { InputFile } from '../../base/input-file.js';
import { journalPath, type Container } from '../../kimi/home/container.js';
import { findState, STATE_FILE } from '../../kimi/home/state-file.js';
import { KIMI_GRAMMAR } from '../../kimi/redaction/redactor.js';
import { agentOfJournal } from '../../kimi/side-files.js';
import { inputsOf } from '../inventory.js';
import { looseFilesOfHome } from '../loose-files.js';
import { inFile, inJournal } from '../marked-text.js';
import type { Reader, SessionFile } from '../reader.js';
import { openJournals } from './lanes.js';
import { listContainers, sourcesOf } from './list.js';

export const homeReader: Reader<Container> = {
  grammar: KIMI_GRAMMAR,
  list({ sessions, copies, looseFiles }, { sources, options, diagnostics }) {
    const all = sourcesOf(sources.containers);
    for (const source of all) copies.push(source);
    for (const home of sources.homes) looseFiles.push(() => looseFilesOfHome(home));
    if (options.superseded !== undefined) return;
    for (const [id, listing] of listContainers(all, diagnostics)) sessions.set(id, listing);
  },
  lanes: ({ place }, options, diagnostics) => openJournals(place, options, diagnostics),
  files({ place }, diagnostics, folders) {
    const state = findState(place.dir);
    return inputsOf(place, false, diagnostics, folders).map((path) =>
      nativeFile(path === state ? STATE_FILE : path, join(place.dir, path)),
    );
  },
  nameOf: ({ zip, dir }, path) => join(zip ?? dir, path),
};

/** A file as Kimi wrote it. `path` says what kind of file it is. */
export function nativeFile(path: string, file: string): SessionFile {
  const agentId = agentOfJournal(path);
  const superseded = agentId !== undefined && path !== journalPath(agentId);
  return {
    path: agentId === undefined ? path : journalPath(agentId),
    file,
    agentId,
    superseded,
    *marked(redactor) {
      using input = new InputFile(file);
      yield* agentId === undefined ? inFile(path, input, redactor) : inJournal(redactor, input);
    },
    markedFrom: agentId === undefined || superseded ? undefined : inJournal,
  };
}
