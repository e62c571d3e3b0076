// The files of a container other than its journals and state.
import { join } from 'node:path';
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
  list: (folder) => (entryAt(join(dir, folder))?.isDirectory() ? [...walk(dir, folder)].map(({ path }) => path) : []),
  read: (path) => readWhole(inside(dir, path), LIMITS.mediaBytes),
});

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

export interface Media {
  mimeType: string;
  /** Base64. Absent when the bytes are gone. */
  data?: string;
}

/** What a media URL holds, if it is inline or names a file of the container. Nothing is fetched. */
export function resolveMedia(url: string, agentId: string, files: FileSet | undefined): Media | undefined {
  const inline = /^data:([^;,]+)[^,]*;base64,/.exec(url);
  if (inline) {
    const data = url.slice(inline[0].length);
    const sound = data.length % 4 === 0 && !/[^A-Za-z0-9+/]/.test(data.replace(/==?$/, ''));
    return { mimeType: inline[1] as string, data: sound ? data : undefined };
  }
  const [, mimeType, hash] = /^blobref:([^;]+);(.*)$/.exec(url) ?? [];
  if (mimeType)
    return { mimeType, data: attempt(() => files?.read(`agents/${agentId}/blobs/${hash}`).toString('base64')) };

  const [, fileId] = /^kimi-file:\/\/([^?/]+)/.exec(url) ?? [];
  const path =
    fileId && attempt(() => files?.list('media').find((name) => name.replace(/\.\w+$/, '') === `media/${fileId}`));
  return path ? { mimeType: mimeTypeOf(path), data: attempt(() => files?.read(path).toString('base64')) } : undefined;
}

/** Media that cannot be read are a declared loss, not a failure. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/**
 * Files that Kimi replaces as it works, as opposed to those that it only adds to or never touches again.
 * The copies of an edited file are among them: their numbers start again once the earlier ones are pruned.
 */
export const isOverwritten = (path: string): boolean =>
  /^agents\/[^/]+\/file-history\//.test(path) ||
  (!isMediaFile(path) && !/^agents\/[^/]+\/(?:wire\.jsonl|(?:tool-results|plan)\/.*|tasks\/.*\.log)$/.test(path));
