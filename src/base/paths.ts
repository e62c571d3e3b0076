import { lstatSync, readdirSync, realpathSync, statSync, type Dirent, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { sortedBy, sum, upsert } from './collections.js';
import { errorCode, FileError, isFileFault, unlessFileFault } from './diagnostics.js';
import { sha256 } from './input-file.js';
import { IS_MAC, IS_WINDOWS, isSystemFile } from './system.js';

/** The entry itself, not what it links to; nothing if it is not there. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** A system's own files are left out, so that nothing takes them for data. */
export const listDir = (path: string): Dirent[] =>
  sortedBy(
    readdirSync(path, { withFileTypes: true }).filter((entry) => !(entry.isFile() && isSystemFile(entry.name))),
    (entry) => entry.name,
  );

/** Everything but folders below `root`, as `/`-separated paths in a fixed order. Links are listed, not followed. */
export function* walk(root: string, below = ''): Generator<{ path: string; entry: Dirent }> {
  for (const entry of listDir(join(root, below))) {
    const path = below ? `${below}/${entry.name}` : entry.name;
    if (entry.isDirectory()) yield* walk(root, path);
    else yield { path, entry };
  }
}

/** Whether it is a folder, or a link to one. */
export const leadsToFolder = (path: string): boolean => unlessFileFault(() => statSync(path).isDirectory()) === true;

const FORBIDDEN = IS_WINDOWS ? /[\0/\\:]/ : /[\0/]/;

export const isPlainName = (name: string): boolean =>
  name !== '' && name !== '.' && name !== '..' && !FORBIDDEN.test(name);

/**
 * Joins an untrusted `/`-separated path to `root`, refusing one that leaves it by name or through a link. `mayBeLink`
 * matches the paths at which a link to a folder is followed.
 */
export function inside(root: string, path: string, mayBeLink?: RegExp): string {
  const names = path.split('/');
  if (!names.every(isPlainName))
    throw new FileError(root, `the path ${JSON.stringify(path)} leads outside this folder`);
  let at = root;
  const isFollowed = (depth: number): boolean =>
    mayBeLink?.test(names.slice(0, depth).join('/')) === true && leadsToFolder(at);
  for (const [depth, name] of names.entries()) {
    if (at !== root && entryAt(at)?.isSymbolicLink() && !isFollowed(depth))
      throw new FileError(at, 'is a symbolic link, which is not followed');
    at = join(at, name);
  }
  return at;
}

/** The real path of something that may not exist yet. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  try {
    return realpathSync.native(absolute);
  } catch (error) {
    if (!isFileFault(error)) throw error;
    return dirname(absolute) === absolute ? absolute : join(realPath(dirname(absolute)), basename(absolute));
  }
}

export function contains(outer: string, inner: string): boolean {
  const way = relative(outer, inner);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

export const percentEncode = (text: string): string =>
  Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');

/** An ID as a file name that is safe and distinct on every file system, case-blind ones included. */
export function fileNameOf(id: string, longest = 160): string {
  const name = id.replace(/[^a-z0-9_-]+|^(?=(?:con|prn|aux|nul|com\d|lpt\d)$)./g, percentEncode);
  return name.length <= longest ? name : `${name.slice(0, longest - 40)}~${sha256(id).slice(0, 32)}`;
}

/**
 * Gives each of some `/`-separated paths a spelling that this system can hold beside the others. Windows forbids some
 * characters, and neither it nor macOS tells names apart by their case. Of two such names, the first stays as it is.
 */
export function spellingsHere(paths: readonly string[]): (path: string) => string {
  const spellings = new Map<string, string>();
  const taken = new Set<string>();
  const spell = (path: string): string =>
    upsert(spellings, path, () => {
      const cut = path.lastIndexOf('/') + 1;
      const folder = cut > 0 ? `${spell(path.slice(0, cut - 1))}/` : '';
      const allowed = IS_WINDOWS
        ? path.slice(cut).replace(/[<>:"|?*\\\p{Cc}]|(?<=[^.])[. ]$/gu, percentEncode)
        : path.slice(cut);
      const keyOf = (name: string): string => (folder + name).normalize().toLowerCase();
      const name = taken.has(keyOf(allowed)) ? `${allowed}~${sha256(path).slice(0, 8)}` : allowed;
      if (IS_WINDOWS || IS_MAC) taken.add(keyOf(name));
      return folder + name;
    });
  // Kimi's own names are in lower case, which comes last.
  for (const path of paths.toSorted().reverse()) spell(path);
  return spell;
}

/** The size of all the files in a folder. What has gone meanwhile, or cannot be seen, adds nothing. */
export const bytesBelow = (dir: string): number =>
  unlessFileFault(() => sum(walk(dir), ({ path }) => entryAt(join(dir, path))?.size ?? 0)) ?? 0;

/** A folder and all those above it, the nearest first. */
export const foldersUp = (dir: string): string[] => [dir, ...(dirname(dir) === dir ? [] : foldersUp(dirname(dir)))];
