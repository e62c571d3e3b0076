// Moves a session, within its home, to the place that its project has now. No line of a journal is changed.
import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { removeIfEmpty } from '../archive/folder.js';
import { FileError, unlessFileFault } from '../base/diagnostics.js';
import { makeDirInHome } from '../base/owner.js';
import { pathMapper, type PathMap, type PathMapper } from '../base/path-map.js';
import { entryAt, inside, realPath } from '../base/paths.js';
import { rename } from '../base/system.js';
import { containerAt, journalPath } from '../kimi/home/container.js';
import { addIndexRow } from '../kimi/home/home-files.js';
import { asKimiSpells, folderFor, inHome, markChanged, placedState, stateText } from '../kimi/home/placement.js';
import { readState } from '../kimi/home/state-file.js';
import { kimiRedactor } from '../kimi/redaction/redactor.js';
import { bindJournal, staleBinding, type StaleBinding } from '../kimi/repair/binding.js';
import type { RedactOptions } from '../redact/known.js';
import { redactPlain } from '../redact/plain-text.js';
import { knownBeforehand } from '../redact/remembered.js';
import { Replacer } from './replacer.js';

/** Kimi compares a project with the folder that it runs in, which is a real path. */
export function projectMapper(map: PathMap | undefined): PathMapper {
  const mapper = pathMapper(map);
  return (recorded) => {
    const here = mapper(recorded);
    return here && realPath(here);
  };
}

/** A session is placed by its real folder, and what is said of that goes through this. */
export function pathHider(options: RedactOptions): (text: string) => string {
  const redactor = kimiRedactor(knownBeforehand(options));
  return (text) => redactPlain(text, redactor);
}

export const PARTLY_REDACTED = "is partly redacted; put the project's real folder into the command";

export const isFolderHere = (path: string): boolean => unlessFileFault(() => statSync(path).isDirectory()) ?? false;

export interface Moved {
  /** The session's new folder is given relative to the home. */
  folder: string;
  /** The folder that keeps the earlier files, if any had to change. */
  keptIn: string | null;
}

/** `folder` is relative to the home. A move that was cut short is completed by making it again. */
export function moveSession(home: string, folder: string, cwd: string, replacer = new Replacer(home)): Moved {
  const id = basename(folder);
  const moved: Moved = { folder: folderFor(cwd, id), keptIn: null };
  const [from, to] = [inHome(home, folder), inHome(home, moved.folder)];
  if (to !== from && entryAt(to)) throw new FileError(to, 'already exists, so the session was not moved there');
  // A line that Kimi writes before this moves with its journal. A later one begins a part that readers join.
  if (to !== from) {
    makeDirInHome(dirname(to));
    rename(from, to, from);
    removeIfEmpty(dirname(from));
  }
  rebind(to);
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

/** The journals that name another project than the one that their session is filed under. */
export function staleBindings(dir: string): (StaleBinding & { path: string })[] {
  return (containerAt(dir, [])?.lanes ?? []).flatMap(({ agentId }) => {
    const path = journalPath(agentId);
    const stale = staleBinding(join(dir, path), basename(dirname(dir)));
    return stale ? { ...stale, path } : [];
  });
}

/** Has the journals name the project that their session is filed under. */
export function rebind(dir: string): void {
  for (const { agentId } of containerAt(dir, [])?.lanes ?? [])
    bindJournal(inside(dir, journalPath(agentId)), basename(dirname(dir)));
}
