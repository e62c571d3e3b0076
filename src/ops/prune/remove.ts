// Takes a session out of a Kimi home, in steps of which any may be the last.
//
// The folder is first moved to where Kimi does not look, so that nothing more can be written to it. If it is still as it
// was when it was proven, it is marked as done with. Its rows then leave the index, and last it is deleted. The next run
// puts back what was only moved, and finishes what was marked.
import { appendFileSync, linkSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { removeIfEmpty } from '../../archive/folder.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { extentOf, fileStartsWith, InputFile, readWhole, sha256, withoutBom } from '../../base/input-file.js';
import { asObject, asString, tryParse } from '../../base/json.js';
import { makeDir } from '../../base/output-file.js';
import { replaceKeepingMode } from '../../base/owner.js';
import { entryAt, listDir, realPath, walk } from '../../base/paths.js';
import { remove, rename } from '../../base/system.js';
import { beginsWith, standsFor, valuesAt } from '../../catalog/same-lines.js';
import { INDEX_FILE } from '../../kimi/home/home-files.js';
import { markChanged } from '../../kimi/home/placement.js';
import { makeStaging, type Replacer } from '../replacer.js';

/** Both lie in the project's folder, which may be on another disk than the home. */
const [MOVED, DONE_WITH] = ['.kimi-asr-prune-moved', '.kimi-asr-prune-done'];

/** Changes whenever any file of the folder does, but not when the folder is moved. */
export const stampOfFolder = (dir: string): string =>
  sha256(
    Array.from(walk(dir), ({ path }) => {
      const { ino, size, mtimeMs, ctimeMs } = entryAt(join(dir, path)) ?? {};
      return [path, ino, size, mtimeMs, ctimeMs].join();
    }).join('\n'),
  );

function moveTo(dir: string, target: string): string {
  makeDir(dirname(target));
  rename(dir, target, dir);
  return target;
}

/** Returns false, and leaves the session in its place, if it no longer has that stamp. */
export function takeOut(dir: string, stamp: string, replacer: Replacer): boolean {
  const [project, id] = [dirname(dir), basename(dir)];
  if (stampOfFolder(dir) !== stamp) return false;
  const moved = moveTo(dir, join(project, MOVED, id));
  // Kimi makes the folder anew for its next line.
  const isUnchanged = stampOfFolder(moved) === stamp && !entryAt(dir);
  if (isUnchanged) moveTo(moved, join(project, DONE_WITH, id));
  else putBack(moved, dir, replacer);
  removeIfEmpty(join(project, MOVED));
  return isUnchanged;
}

/**
 * Meanwhile Kimi may have gone on in the session's place, or the session may have been restored there. Of two files that
 * cannot be joined, the later one stays, and `replacer` keeps the other.
 */
function putBack(moved: string, dir: string, replacer: Replacer): void {
  for (const { path, entry } of entryAt(dir) ? [...walk(dir)] : []) {
    const [later, earlier] = [join(dir, path), join(moved, path)];
    const stats = entryAt(earlier);
    if (stats?.isFile() && entry.isFile() && takeIn(earlier, later)) remove(later);
    else {
      const isWithinLater = stats?.isFile() && entry.isFile() && fileStartsWith(later, extentOf(earlier));
      if (stats && !isWithinLater)
        replacer.keepAs(earlier, `sessions/${basename(dirname(dir))}/${basename(dir)}`, path);
      moveTo(later, earlier);
    }
  }
  const removeFolders = (folder: string): void => {
    for (const { name } of listDir(folder)) removeFolders(join(folder, name));
    removeIfEmpty(folder);
  };
  if (entryAt(dir)) removeFolders(dir);
  rename(moved, dir);
}

/** Returns whether `earlier` now has all that `later` has. Only lines that go on from its end are added to it. */
function takeIn(earlier: string, later: string): boolean {
  if (fileStartsWith(earlier, extentOf(later))) return true;
  if (!/\.(?:jsonl|log)$/.test(later)) return false;
  const [[first], [next]] = [valuesAt(earlier), valuesAt(later)];
  const hasHeader = next && asObject(tryParse(next.bytes.toString()))?.type === 'metadata';
  using file = new InputFile(later);
  // A restored file begins anew, and has markers where the moved one has the real text.
  if (hasHeader || (first && next && standsFor(next, first)))
    return (
      file.committedSize() === file.size &&
      beginsWith(valuesAt(earlier), valuesAt(later), (own, restored) => standsFor(restored, own))
    );
  const added = readWhole(later);
  // A run that was cut short may have added them already.
  if (!endsWith(earlier, added)) appendFileSync(earlier, added);
  return true;
}

function endsWith(path: string, bytes: Buffer): boolean {
  using file = new InputFile(path);
  return file.size >= bytes.length && file.read(file.size - bytes.length, file.size).equals(bytes);
}

const projectsOf = (home: string): string[] =>
  (unlessFileFault(() => listDir(join(home, 'sessions'))) ?? []).map(({ name }) => join(home, 'sessions', name));
const foldersIn = (dir: string): string[] =>
  entryAt(dir)?.isDirectory() ? listDir(dir).map(({ name }) => join(dir, name)) : [];

/** Puts back each session that a run which was cut short had only moved. */
export function putBackMoved(home: string, replacer: Replacer): void {
  for (const project of projectsOf(home)) {
    for (const moved of foldersIn(join(project, MOVED))) putBack(moved, join(project, basename(moved)), replacer);
    if (entryAt(join(project, MOVED))) removeIfEmpty(join(project, MOVED));
  }
}

/** Deletes each session that has been taken out, by this run or an earlier one, with its rows of the index. */
export function deleteTakenOut(home: string): void {
  const folders = projectsOf(home)
    .map((project) => join(project, DONE_WITH))
    .filter((folder) => entryAt(folder));
  const sessions = projectsOf(home).flatMap((project) => (folders.length > 0 ? foldersIn(project) : []));
  const present = new Set(sessions.map((dir) => basename(dir)));
  // A session may have been restored since.
  const ids = new Set(
    folders
      .flatMap(foldersIn)
      .map((dir) => basename(dir))
      .filter((id) => !present.has(id)),
  );
  removeIndexRows(home, ids);
  for (const id of ids) markChanged(home, id);
  for (const folder of folders) remove(folder, { recursive: true });
}

/** A row that Kimi appends meanwhile goes to the old file, which has a second name until the row is copied from there. */
function removeIndexRows(home: string, ids: ReadonlySet<string>): void {
  const path = realPath(join(home, INDEX_FILE));
  if (ids.size === 0 || !entryAt(path)) return;
  const old = join(makeStaging(dirname(path)), INDEX_FILE);
  try {
    // FAT has no second names.
    unlessFileFault(() => linkSync(path, old));
    const text = readFileSync(path, 'latin1');
    const isDoomed = (line: string): boolean =>
      ids.has(asString(asObject(tryParse(withoutBom(Buffer.from(line, 'latin1')).toString()))?.sessionId) ?? '');
    const kept = text
      .split(/(?<=\n)/)
      .filter((line) => !isDoomed(line))
      .join('');
    if (kept === text) return;
    replaceKeepingMode(path, Buffer.from(kept, 'latin1'));
    if ((entryAt(old)?.size ?? 0) > text.length) appendFileSync(path, readFileSync(old).subarray(text.length));
  } finally {
    remove(dirname(old), { recursive: true, force: true });
  }
}
