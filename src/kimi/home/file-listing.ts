// Finds a container's side files on the disk.
import { join } from 'node:path';
import { errorCode, fromError, type Diagnostic } from '../../base/diagnostics.js';
import { readWhole } from '../../base/input-file.js';
import { LIMITS } from '../../base/limits.js';
import { inside, listDir } from '../../base/paths.js';
import { agentOfJournal, fileSetOf, isHistoryFile, isLogOrCache, type FileSet } from '../side-files.js';
import { notFollowed } from './container.js';

export const filesOnDisk = (dir: string): FileSet =>
  fileSetOf(
    () => sideFilesIn(dir, isHistoryFile, mayHoldHistory, []),
    (path) => readWhole(inside(dir, path), LIMITS.mediaBytes),
  );

const mayHoldHistory = (folder: string): boolean => /^agents(?:\/[^/]+)?$/.test(folder) || isHistoryFile(`${folder}/`);

/** The files that a redacted bundle keeps as they are, which the state is among. Versions of journals become streams. */
export const isArchivedFile = (path: string): boolean => !isLogOrCache(path) && agentOfJournal(path) === undefined;

/** The regular files that are `wanted`, in the folders that are worth a look. Links are reported, and not followed. */
export function sideFilesIn(
  dir: string,
  wanted: (path: string) => boolean,
  isWorthALook: (folder: string) => boolean,
  diagnostics: Diagnostic[],
): string[] {
  const visit = (folder: string): string[] => {
    try {
      return listDir(join(dir, folder)).flatMap((entry) => {
        const path = folder ? `${folder}/${entry.name}` : entry.name;
        if (entry.isDirectory()) return isWorthALook(path) ? visit(path) : [];
        if (entry.isFile()) return wanted(path) ? [path] : [];
        if (wanted(path) || isHistoryFile(`${path}/`)) diagnostics.push(notFollowed(join(dir, path)));
        return [];
      });
    } catch (error) {
      // Kimi may delete a folder at any moment.
      if (errorCode(error) !== 'ENOENT') diagnostics.push(fromError('unreadable', join(dir, folder), error));
      return [];
    }
  };
  return visit('');
}
