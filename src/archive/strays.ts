// Files in a bundle's own folders that no manifest names and no run of ours left. They may be the only copy.
import { mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BUNDLE_MANIFEST } from '../asr/model.js';
import { diagnostic, plural, type Diagnostic } from '../base/diagnostics.js';
import { makeDir } from '../base/output-file.js';
import { entryAt, listDir, walk } from '../base/paths.js';
import { remove, rename } from '../base/system.js';
import { filesNamedBy, folderOf, type ContainerName, type Manifest } from './manifest.js';
import { PART_PATH, PARTS, WHOLE_COPIES } from './parts.js';
import { STAGING } from './staging.js';

const ASIDE = 'unlisted-';
const STREAM_FOLDERS = ['sessions', 'superseded'];
export const OWNED_FOLDERS = [...STREAM_FOLDERS, 'blobs', PARTS, WHOLE_COPIES];
const STREAM_OR_BLOB = /^(?:(?:sessions|superseded)\/[^/]+\/[^/]+\.jsonl(?:\.gz)?|blobs\/sha256\/[0-9a-f]{64})$/;

/** Whether a path is of a kind that we write. Whatever else a person puts in a bundle is never touched. */
export const isOwnedFile = (path: string): boolean => STREAM_OR_BLOB.test(path) || PART_PATH.test(path);

export const ownedFilesIn = (root: string): string[] =>
  OWNED_FOLDERS.filter((name) => entryAt(join(root, name)))
    .flatMap((name) => Array.from(walk(root, name), ({ path }) => path))
    .filter(isOwnedFile);

/** The streams in the folders of some containers. */
export const streamFilesOf = (root: string, containers: readonly ContainerName[]): string[] =>
  containers
    .flatMap((container) => STREAM_FOLDERS.map((top) => `${top}/${folderOf(container)}`))
    .filter((folder) => entryAt(join(root, folder))?.isDirectory())
    .flatMap((folder) => Array.from(walk(root, folder), ({ path }) => path))
    .filter(isOwnedFile);

/** The container in whose folder a stream lies. */
export function containerOfStream(path: string): ContainerName | undefined {
  const [top = '', folder = ''] = path.split('/');
  const decode = (run: string): string => Buffer.from(run.replaceAll('%', ''), 'hex').toString();
  const [id = '', installation] = folder.split('@').map((name) => name.replace(/(?:%[0-9A-F]{2})+/g, decode));
  return STREAM_FOLDERS.includes(top) && folderOf({ id, installation }) === folder ? { id, installation } : undefined;
}

export function setAside(root: string, strays: readonly string[]): Diagnostic {
  const aside = mkdtempSync(join(root, ASIDE));
  for (const path of strays) {
    makeDir(dirname(join(aside, path)));
    rename(join(root, path), join(aside, path), join(root, path));
  }
  const message = `now holds ${plural(strays.length, 'file')} that ${BUNDLE_MANIFEST} did not list. Was it replaced, or were two archives copied together? These files are not redacted again`;
  return diagnostic('set-aside', aside, message);
}

export const asideFolders = (root: string): string[] =>
  listDir(root)
    .filter((entry) => entry.isDirectory() && entry.name.startsWith(ASIDE))
    .map(({ name }) => join(root, name));

/** Layouts 1 and 2 name a folder by the ID alone. */
export function removeFromAside(root: string, container: ContainerName): void {
  for (const aside of asideFolders(root))
    for (const top of STREAM_FOLDERS)
      for (const folder of [folderOf(container), folderOf({ id: container.id })])
        remove(join(aside, top, folder), { recursive: true, force: true });
}

/** Every file in a bundle's folder that is no part of the bundle, whoever put it there. */
export function unlistedFiles(root: string, manifest: Manifest): string[] {
  const named = new Set([BUNDLE_MANIFEST, ...filesNamedBy(manifest)]);
  return listDir(root)
    .filter(({ name }) => !['.git', STAGING, PARTS, WHOLE_COPIES].includes(name))
    .flatMap((entry) => (entry.isDirectory() ? [...walk(root, entry.name)] : [{ path: entry.name, entry }]))
    .flatMap(({ path, entry }) => (entry.isFile() && !named.has(path) ? path : []));
}
