// Files in a bundle's own folders that no manifest names and no run of ours left. They may be the only copy.
import { mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BUNDLE_MANIFEST } from '../asr/model.js';
import { diagnostic, plural, type Diagnostic } from '../base/diagnostics.js';
import { makeDir } from '../base/output-file.js';
import { entryAt, fileNameOf, listDir, walk } from '../base/paths.js';
import { MANIFEST_COPIES } from './manifest-file.js';
import { filesNamedBy, type Manifest } from './manifest.js';
import { STAGING } from './staging.js';

const ASIDE = 'unlisted-';
const STREAM_FOLDERS = ['sessions', 'superseded'];
export const OWNED_FOLDERS = [...STREAM_FOLDERS, 'blobs', MANIFEST_COPIES];
const OWNED_FILE =
  /^(?:(?:sessions|superseded)\/[^/]+\/[^/]+\.jsonl(?:\.gz)?|(?:blobs\/sha256|\.manifests)\/[0-9a-f]{64}(?:\.json)?)$/;

/** Whether a path is of a kind that we write. Whatever else a person puts in a bundle is never touched. */
export const isOwnedFile = (path: string): boolean => OWNED_FILE.test(path);

export const ownedFilesIn = (root: string): string[] =>
  OWNED_FOLDERS.filter((name) => entryAt(join(root, name)))
    .flatMap((name) => Array.from(walk(root, name), ({ path }) => path))
    .filter(isOwnedFile);

/** The streams in the folders of some sessions. */
export function streamFilesIn(root: string, isWanted: (id: string) => boolean): string[] {
  return STREAM_FOLDERS.filter((top) => entryAt(join(root, top)))
    .flatMap((top) => listDir(join(root, top)).flatMap((entry) => (entry.isDirectory() ? `${top}/${entry.name}` : [])))
    .filter((folder) => isWanted(sessionOfStream(folder) ?? ''))
    .flatMap((folder) => Array.from(walk(root, folder), ({ path }) => path))
    .filter(isOwnedFile);
}

/** The ID of the session in whose folder a stream lies. */
export function sessionOfStream(path: string): string | undefined {
  const [top = '', folder = ''] = path.split('/');
  if (!STREAM_FOLDERS.includes(top)) return undefined;
  const id = folder.replace(/(?:%[0-9A-F]{2})+/g, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
  return fileNameOf(id) === folder ? id : undefined;
}

export function setAside(root: string, strays: readonly string[]): Diagnostic {
  const aside = mkdtempSync(join(root, ASIDE));
  for (const path of strays) {
    makeDir(dirname(join(aside, path)));
    renameSync(join(root, path), join(aside, path));
  }
  const message = `now holds ${plural(strays.length, 'file')} that ${BUNDLE_MANIFEST} did not list. Was it replaced, or were two bundles copied together? These files are not redacted again`;
  return diagnostic('set-aside', aside, message);
}

export const asideFolders = (root: string): string[] =>
  listDir(root)
    .filter((entry) => entry.isDirectory() && entry.name.startsWith(ASIDE))
    .map(({ name }) => join(root, name));

export function removeFromAside(root: string, id: string): void {
  for (const aside of asideFolders(root))
    for (const top of STREAM_FOLDERS) rmSync(join(aside, top, fileNameOf(id)), { recursive: true, force: true });
}

/** Every file in a bundle's folder that is no part of the bundle, whoever put it there. */
export function unlistedFiles(root: string, manifest: Manifest): string[] {
  const named = new Set([BUNDLE_MANIFEST, ...filesNamedBy(manifest)]);
  return listDir(root)
    .filter(({ name }) => !['.git', STAGING, MANIFEST_COPIES].includes(name))
    .flatMap((entry) => (entry.isDirectory() ? [...walk(root, entry.name)] : [{ path: entry.name, entry }]))
    .flatMap(({ path, entry }) => (entry.isFile() && !named.has(path) ? path : []));
}
