// The files of a container other than its journals and state.
import { join } from 'node:path';
import { FileError } from '../base/diagnostics.js';
import { readWhole } from '../base/input-file.js';
import { LIMITS } from '../base/limits.js';
import { entryAt, inside, walk } from '../base/paths.js';

/**
 * Media, attached files, spilled output, plans, tasks, scheduled prompts and the copies of edited files:
 * history, unlike logs and caches.
 */
export const isHistoryFile = (path: string): boolean =>
  (isMediaFile(path) || /^agents\/[^/]+\/(?:tool-results|tasks|plans?|cron)\//.test(path)) &&
  !path.endsWith('/.DS_Store');

/** Files that Kimi stores as it was given them. They can hold any bytes. */
export const isMediaFile = (path: string): boolean =>
  /^(?:media|media-originals|attachments|agents\/[^/]+\/(?:blobs|file-history))\//.test(path);

/** A container's files, by their `/`-separated paths within it. */
export interface FileSet {
  list(folder: string): string[];
  read(path: string): Buffer;
}

export const filesOnDisk = (dir: string): FileSet => ({
  list: (folder) =>
    entryAt(join(dir, folder))?.isDirectory()
      ? [...walk(dir, folder)].flatMap(({ path, entry }) => (entry.isFile() ? path : []))
      : [],
  read: (path) => readWhole(inside(dir, path), LIMITS.mediaBytes),
});

export const listedIn = (files: FileSet, folder: string): string[] => unlessUnreadable(() => files.list(folder)) ?? [];
export const readFrom = (files: FileSet, path: string): Buffer | undefined => unlessUnreadable(() => files.read(path));

/** To the mapper, a file that cannot be read is a declared loss and not a failure. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    // The system's errors are plain ones too. A `TypeError` and the like would be a fault of ours.
    if (error instanceof FileError || (error instanceof Error && error.name === 'Error')) return undefined;
    throw error;
  }
}

const MIME_TYPES = new Map(
  Object.entries({
    png: 'image/png',
    jpg: 'image/jpeg',
    jpeg: 'image/jpeg',
    gif: 'image/gif',
    webp: 'image/webp',
    mp3: 'audio/mpeg',
    wav: 'audio/wav',
    mp4: 'video/mp4',
    mov: 'video/quicktime',
    webm: 'video/webm',
    json: 'application/json',
    jsonl: 'application/jsonl',
    md: 'text/markdown',
    txt: 'text/plain',
    log: 'text/plain',
  }),
);

export const mimeTypeOf = (path: string): string =>
  MIME_TYPES.get(path.slice(path.lastIndexOf('.') + 1).toLowerCase()) ?? 'application/octet-stream';

/**
 * Files that Kimi replaces as it works, as opposed to those that it only adds to or never touches again.
 * The copies of an edited file are among them: their numbers start again once the earlier ones are pruned.
 */
export const isOverwritten = (path: string): boolean =>
  /^agents\/[^/]+\/file-history\//.test(path) ||
  (!isMediaFile(path) && !/^agents\/[^/]+\/(?:wire\.jsonl|(?:tool-results|plan)\/.*|tasks\/.*\.log)$/.test(path));
