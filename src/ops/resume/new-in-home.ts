// Saves a hand-off as a new session in the home that Kimi uses.
import { dirname, join } from 'node:path';
import { newSessionId, stateOf, writer } from '../../agents/kimi.js';
import { linesOf, type HandOff } from '../../agents/writer.js';
import { MAIN } from '../../asr/reference.js';
import { causeOf, isFileFault, UsageError } from '../../base/diagnostics.js';
import { makeDir } from '../../base/output-file.js';
import { realPath } from '../../base/paths.js';
import { remove } from '../../base/system.js';
import { journalPath } from '../../kimi/home/container.js';
import { addIndexRow, defaultHome } from '../../kimi/home/home-files.js';
import { asKimiSpells, folderFor, inHome, markChanged, stateText } from '../../kimi/home/placement.js';
import { STATE_FILE } from '../../kimi/home/state-file.js';
import { makeStaging, Replacer, stageFile } from '../replacer.js';
import { commandFor } from './kimi-command.js';
import type { NewSession } from './request.js';

export function saveInHome(handOff: HandOff): NewSession {
  const [home, id] = [realPath(defaultHome()), newSessionId(handOff)];
  const folder = folderFor(handOff.cwd, id);
  const spelled = asKimiSpells(home, folder);
  const state = stateOf(handOff, dirname(join(spelled, journalPath(MAIN))));
  let staging: string | undefined;
  try {
    makeDir(home);
    staging = makeStaging(home);
    // The state comes last, so that Kimi lists no session that is only half there.
    new Replacer(home).place(folder, [
      stageFile(staging, journalPath(MAIN), linesOf(writer, handOff)),
      stageFile(staging, STATE_FILE, [stateText(state)]),
    ]);
    addIndexRow(home, id, spelled, handOff.cwd);
    markChanged(home, id);
    const { cwd: _real, ...command } = commandFor({ home, dir: inHome(home, folder) }, id, handOff.cwd);
    return { id, ...command, diagnostics: [] };
  } catch (error) {
    throw isFileFault(error) ? new UsageError(`cannot write to ${home}: ${causeOf(error)}`) : error;
  } finally {
    if (staging !== undefined) remove(staging, { recursive: true, force: true });
  }
}
