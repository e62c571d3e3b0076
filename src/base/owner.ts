// What root writes into a person's home must stay that person's, or Kimi could no longer open it.
import { chmodSync, lchownSync, statSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { unlessFileFault } from './diagnostics.js';
import { makeDir, OutputFile } from './output-file.js';
import { entryAt, leadsToFolder } from './paths.js';

/** Others than root may give a file only to a group of their own, and some file systems have no owners. */
const giveTo = (path: string, { uid, gid }: Stats): void => unlessFileFault(() => lchownSync(path, uid, gid));

/** Gives something new the owner of the folder that it lies in, or is meant for. */
export function inheritOwner(path: string, folder = dirname(path)): void {
  if (process.getuid?.() === 0) giveTo(path, statSync(folder));
}

export function copyOwnerAndMode(original: Stats, path: string): void {
  giveTo(path, original);
  unlessFileFault(() => chmodSync(path, original.mode & 0o777));
}

export function makeDirInHome(path: string): void {
  if (leadsToFolder(path)) return;
  if (!entryAt(dirname(path))) makeDirInHome(dirname(path));
  makeDir(path);
  inheritOwner(path);
}

/** Replaces a file that is someone else's. It returns once the new one is on the disk. */
export function replaceKeepingMode(path: string, data: string | Uint8Array): void {
  const stats = entryAt(path);
  using file = new OutputFile(dirname(path));
  file.write(data);
  if (stats) copyOwnerAndMode(stats, file.path);
  else inheritOwner(file.path);
  file.moveTo(path, { durable: true });
}
