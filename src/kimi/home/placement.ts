// What ties a session to its place: the project's folder, and the paths that its state keeps of its own agents.
import { closeSync, openSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { asObject, isObject, type JsonObject } from '../../base/json.js';
import { inheritOwner, makeDirInHome } from '../../base/owner.js';
import { entryAt, inside, realPath } from '../../base/paths.js';
import { workDirKeyOf } from './container.js';
import { defaultHome } from './home-files.js';

/** Where Kimi looks for a project's session, relative to the home. */
export const folderFor = (cwd: string, id: string): string => `sessions/${workDirKeyOf(cwd)}/${id}`;

/** A path in a home. Like Kimi and our readers, it follows a link in the place of `sessions` or of a project's folder. */
export const inHome = (home: string, path: string): string => inside(home, path, /^sessions(?:\/wd_[^/]*)?$/);

export const isDefaultHome = (home: string): boolean => home === realPath(defaultHome());

/** A session's folder as Kimi spells it, which compares such paths as text and so does not see through a link. */
export const asKimiSpells = (home: string, folder: string): string =>
  join(isDefaultHome(home) ? resolve(defaultHome()) : home, folder);

/** The first engine was Kimi's default before 0.33. */
export const isOfFirstEngine = (state: JsonObject): boolean => state.version === undefined;

/** The first engine reads and writes a journal wherever `homedir` says. The second one does not look at it. */
export function hasWrongHomedirs(state: JsonObject, dir: string): boolean {
  const isWrong = ([id, entry]: [string, unknown]): boolean => {
    const homedir = asObject(entry)?.homedir;
    return typeof homedir === 'string' && realPath(homedir) !== realPath(join(dir, 'agents', id));
  };
  return isOfFirstEngine(state) && Object.entries(asObject(state.agents) ?? {}).some(isWrong);
}

/** The state of a session in `dir`, and with `cwd`, of the project there. Only fields that it already has change. */
export function placedState(state: JsonObject, dir: string, cwd?: string): JsonObject {
  const withPaths = (value: JsonObject, names: string[], path: string | undefined): JsonObject => {
    const present = path === undefined ? [] : names.filter((name) => typeof value[name] === 'string');
    return { ...value, ...Object.fromEntries(present.map((name) => [name, path as string])) };
  };
  const placed = withPaths(state, ['cwd', 'workDir'], cwd);
  if (isObject(state.custom)) placed.custom = withPaths(state.custom, ['cwd', 'workspacePath'], cwd);
  if (isObject(state.agents))
    placed.agents = Object.fromEntries(
      Object.entries(state.agents).map(([id, entry]) => [
        id,
        isObject(entry) ? withPaths(entry, ['homedir'], join(dir, 'agents', id)) : entry,
      ]),
    );
  return placed;
}

/** As its engine writes it. */
export const stateText = (state: JsonObject): string => JSON.stringify(state, null, isOfFirstEngine(state) ? 2 : 0);

/** Kimi 2.1 lists sessions from a cache, and reads a known one again only if it finds such a mark. */
export function markChanged(home: string, id: string): void {
  const marks = inHome(home, 'sessions/.index-dirty');
  if (!entryAt(marks) && !entryAt(join(home, 'sessions/.index-cache'))) return;
  makeDirInHome(marks);
  const mark = inHome(home, `sessions/.index-dirty/${id}.${Date.now()}`);
  closeSync(openSync(mark, 'a', 0o600));
  inheritOwner(mark);
}
