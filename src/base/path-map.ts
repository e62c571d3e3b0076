// From a path as a journal records it to that path here: a project that moved, another machine, or Windows.
import { join, resolve } from 'node:path';
import { UsageError } from './diagnostics.js';
import { isAbsolutePath, isAtOrBelow, pathKey } from './recorded-path.js';

/** From a folder as a journal records it to that folder here. */
export type PathMap = Record<string, string>;

/** Where a recorded path is here, or nothing if no entry of the map covers it. */
export type PathMapper = (recorded: string) => string | undefined;

const namesOf = (key: string): string[] => key.split('/').filter(Boolean);

/** The deepest folder that holds a path decides. Throws `UsageError` if a recorded folder is not absolute. */
export function pathMapper(map: PathMap = {}): PathMapper {
  const entries = Object.entries(map).map(([recorded, here]) => {
    if (!isAbsolutePath(recorded))
      throw new UsageError(`--map ${recorded}=${here}: the recorded folder must be an absolute path`);
    return { names: namesOf(pathKey(recorded)), here: resolve(here) };
  });
  // Of two spellings of one folder the later wins, as a flag does over the settings.
  entries.reverse().sort((a, b) => b.names.length - a.names.length);

  return (recorded) => {
    if (entries.length === 0 || !isAbsolutePath(recorded)) return undefined;
    const keyed = namesOf(pathKey(recorded));
    const entry = entries.find(({ names }) => names.every((name, index) => name === keyed[index]));
    return entry && join(entry.here, ...lastNames(recorded, keyed.length - entry.names.length));
  };
}

/** A recorded path from a recorded folder, with `/` separators. Nothing unless it is known to lie below that. */
export function pathWithin(recorded: string, folder: string | undefined): string | undefined {
  const names = namesOf(pathKey(recorded));
  if (!isAbsolutePath(recorded))
    return /^(?:\.\.?$|~|\w:)/.test(names[0] ?? '.') ? undefined : lastNames(recorded, names.length).join('/');
  if (folder === undefined || !isAtOrBelow(recorded, folder)) return undefined;
  return lastNames(recorded, names.length - namesOf(pathKey(folder)).length).join('/') || undefined;
}

/** As they are spelled: a key has lost their case. */
function lastNames(recorded: string, count: number): string[] {
  const names: string[] = [];
  for (const name of recorded.split(recorded.startsWith('/') ? '/' : /[\\/]/)) {
    if (name === '..') names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return names.slice(names.length - count);
}
