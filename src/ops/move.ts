// Moves a session, within its home, to the place that its project has now. No journal is changed.
import { readdirSync, renameSync, rmdirSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { FileError, unlessFileFault } from '../base/diagnostics.js';
import { makeDir } from '../base/output-file.js';
import { pathMapper, type PathMap, type PathMapper } from '../base/path-map.js';
import { entryAt, inside, realPath } from '../base/paths.js';
import { addIndexRow } from '../kimi/home/home-files.js';
import { asKimiSpells, folderFor, markChanged, placedState, stateText } from '../kimi/home/placement.js';
import { readState } from '../kimi/home/state-file.js';
import { Replacer } from './replacer.js';

/** Kimi compares a project with the folder that it runs in, which is a real path. */
export function projectMapper(map: PathMap | undefined): PathMapper {
  const mapper = pathMapper(map);
  return (recorded) => {
    const here = mapper(recorded);
    return here && realPath(here);
  };
}

export const isFolderHere = (path: string): boolean => unlessFileFault(() => statSync(path).isDirectory()) ?? false;

export interface Moved {
  /** Relative to the home. */
  folder: string;
  /** The folder that keeps the earlier state, if the state had to change. */
  keptIn: string | null;
}

/** `folder` is relative to the home. A move that was cut short is completed by making it again. */
export function moveSession(home: string, folder: string, cwd: string, replacer = new Replacer(home)): Moved {
  const id = basename(folder);
  const moved: Moved = { folder: folderFor(cwd, id), keptIn: null };
  const [from, to] = [inside(home, folder), inside(home, moved.folder)];
  if (to !== from) {
    if (entryAt(to)) throw new FileError(to, 'already exists, so the session was not moved there');
    makeDir(dirname(to));
    renameSync(from, to);
    if (readdirSync(dirname(from)).length === 0) rmdirSync(dirname(from));
  }
  const dir = asKimiSpells(home, moved.folder);
  const { path, value } = readState(to);
  if (value) {
    const placed = stateText(placedState(value, dir, cwd));
    if (placed !== stateText(value)) moved.keptIn = replacer.write(moved.folder, path, [placed]);
  }
  addIndexRow(home, id, dir, cwd);
  markChanged(home, id);
  return moved;
}
