// The folder that a bundle lies in, which may also be a Git repository or be kept in step by a sync tool.
import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BUNDLE_MANIFEST } from '../asr/model.js';
import { errorCode, UsageError } from '../base/diagnostics.js';
import { Flusher } from '../base/flusher.js';
import { readWhole } from '../base/input-file.js';
import { entryAt, inside, listDir } from '../base/paths.js';
import { remove, removeEmptyFolder } from '../base/system.js';
import { CLAIM } from './lock.js';
import { isBundle } from './parts.js';
import { STAGING } from './staging.js';

const ATTRIBUTES = '.gitattributes';
/** Git would otherwise change line ends on Windows, and write conflict markers into a stream. */
const LEAVE_THE_BYTES = '* -text -merge';

/** What Git, Syncthing, Dropbox, Resilio, Nextcloud, Google Drive and the systems put into a folder that is otherwise empty. */
const NOBODYS_DATA =
  /^(?:\.git(?:attributes|ignore|keep)?|\.st(?:folder|ignore|versions)|\.dropbox(?:\.\w+)?|\.sync|\.(?:_?sync_\w+\.db.*|\w+sync\.log)|\.tmp\.drive\w+|lost\+found|\.Trashes|\.fseventsd|\.Spotlight-V100|System Volume Information|\$RECYCLE\.BIN)$/;

/** Throws `UsageError` unless a bundle can begin at this path. */
export function requireEmpty(root: string): void {
  const stats = entryAt(root);
  if (stats?.isDirectory() === false) throw new UsageError(`${root} is not a folder`);
  if (!stats && /\.(?:zip|tar|t?gz|7z)$/i.test(root))
    throw new UsageError(
      `an archive is a folder, and ${root} is named like a file; choose a folder, and --compress to save space`,
    );
  const foreign = (stats ? listDir(root) : []).find(
    ({ name }) => !CLAIM.test(name) && name !== STAGING && !NOBODYS_DATA.test(name),
  );
  // Another export may just have made it a bundle.
  if (foreign && !isBundle(root))
    throw new UsageError(
      `${root} is not empty and is not an archive (it holds ${JSON.stringify(foreign.name)}); choose a new or empty folder`,
    );
}

/** The person's own lines stay. */
export function protectFromGit(root: string): void {
  const path = join(root, ATTRIBUTES);
  const stats = entryAt(path);
  if (stats?.isFile() === false) return;
  const text = stats ? readWhole(path).toString() : '';
  if (!text.includes(LEAVE_THE_BYTES))
    appendFileSync(path, `${/[^\n]$/.test(text) ? '\n' : ''}${LEAVE_THE_BYTES}\n`, { mode: 0o600 });
}

/** Removes a file, and the folders above it that this leaves empty. */
export function removeWithFolders(root: string, path: string): void {
  remove(inside(root, path), { force: true });
  for (let folder = dirname(path); folder !== '.' && removeIfEmpty(join(root, folder));) folder = dirname(folder);
}

/** Returns whether the folder is gone. A link to a folder stays. */
export function removeIfEmpty(folder: string): boolean {
  if (entryAt(folder)?.isDirectory() === false) return false;
  try {
    removeEmptyFolder(folder);
    return true;
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST', 'ENOENT'].includes(errorCode(error) ?? '')) throw error;
    return errorCode(error) === 'ENOENT';
  }
}

/** The folders whose entries lead to some files, up to the one that holds the bundle. */
export function foldersAbove(root: string, paths: Iterable<string>): string[] {
  const folders = new Set<string>();
  for (const path of paths) for (let at = dirname(path); at !== '.'; at = dirname(at)) folders.add(at);
  return [...folders, '.'].map((folder) => join(root, folder));
}

/** Forces some files of a bundle to the disk, with its manifest. Nothing can be waiting on a disk that is read-only. */
export async function flushBundle(root: string, paths: readonly string[]): Promise<void> {
  await using flusher = new Flusher();
  try {
    await flusher.files([BUNDLE_MANIFEST, ...paths].map((path) => join(root, path)));
    await flusher.folders(foldersAbove(root, paths));
  } catch (error) {
    if (!['EROFS', 'EACCES', 'EPERM', 'EINVAL', 'ENOTSUP'].includes(errorCode(error) ?? '')) throw error;
  }
}
