// Moves a session, within its home, to the place that its project has now. No line of a journal is changed.
import { readdirSync, renameSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { FileError, unlessFileFault } from '../base/diagnostics.js';
import { InputFile } from '../base/input-file.js';
import { makeDir, makeWorkDir } from '../base/output-file.js';
import { pathMapper, type PathMap, type PathMapper } from '../base/path-map.js';
import { entryAt, inside, realPath } from '../base/paths.js';
import { containerAt, journalPath } from '../kimi/home/container.js';
import { addIndexRow } from '../kimi/home/home-files.js';
import { asKimiSpells, folderFor, markChanged, placedState, stateText } from '../kimi/home/placement.js';
import { readState } from '../kimi/home/state-file.js';
import { kimiRedactor } from '../kimi/redaction/redactor.js';
import { staleBinding, type StaleBinding } from '../kimi/repair/binding.js';
import type { RedactOptions } from '../redact/known.js';
import { redactPlain } from '../redact/plain-text.js';
import { knownBeforehand } from '../redact/remembered.js';
import { CHANGED, Replacer, stageFile } from './replacer.js';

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
  const [from, to] = [inside(home, folder), inside(home, moved.folder)];
  if (to !== from && entryAt(to)) throw new FileError(to, 'already exists, so the session was not moved there');
  moved.keptIn = rebind(home, folder, replacer, moved.folder);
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

/** The journals that name another project than `workDirKey`, by default the one that their session is filed under. */
export function staleBindings(dir: string, workDirKey = basename(dirname(dir))): (StaleBinding & { path: string })[] {
  return (containerAt(dir, [])?.lanes ?? []).flatMap(({ agentId }) => {
    const path = journalPath(agentId);
    const stale = staleBinding(join(dir, path), workDirKey);
    return stale ? { ...stale, path } : [];
  });
}

/**
 * Has the journals name the project of `target`, and puts the session there. All are staged first, so that a session
 * that Kimi writes to meanwhile stays as it is. Returns the folder that keeps the earlier journals, if any had to grow.
 */
export function rebind(home: string, folder: string, replacer: Replacer, target = folder): string | null {
  const [from, to] = [inside(home, folder), inside(home, target)];
  const sizes = (): string => JSON.stringify(containerAt(from, [])?.lanes);
  const [before, staging] = [sizes(), makeWorkDir('.kimi-asr-move-', home)];
  try {
    const staged = staleBindings(from, basename(dirname(to))).map(({ path, addition }) =>
      stageFile(staging, path, extended(inside(from, path), addition)),
    );
    if (sizes() !== before) throw new FileError(from, CHANGED);
    if (to !== from) {
      makeDir(dirname(to));
      renameSync(from, to);
      if (readdirSync(dirname(from)).length === 0) rmdirSync(dirname(from));
    }
    return replacer.place(target, staged);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function* extended(path: string, addition: string): Generator<Buffer | string> {
  using journal = new InputFile(path);
  yield* journal.chunks();
  yield addition;
}
