// The files of a container other than its journals and state.
import { unlessFileFault } from '../base/diagnostics.js';

/** Kimi's logs, its note of what it has announced, and files that it is about to rename. All else is archived. */
export const isLogOrCache = (path: string): boolean => /^(?:logs|notify)\/|\.tmp\.\d+\.[0-9a-f]+$/.test(path);

/** The agent whose journal this is: the present one, Kimi's backup, or a conflict copy that a sync tool made. */
export const agentOfJournal = (path: string): string | undefined =>
  isLogOrCache(path) ? undefined : /^agents\/([^/]+)\/wire[^/]*\.jsonl[^/]*$/.exec(path)?.[1];

/** The files that a journal can name: media, attached files, spilled output, plans, tasks, scheduled prompts and copies. */
export const isHistoryFile = (path: string): boolean =>
  (isMediaFile(path) || /^agents\/[^/]+\/(?:tool-results|tasks|plans?|cron)\//.test(path)) && !isLogOrCache(path);

/** Files that Kimi stores as it was given them. They can hold any bytes. */
export const isMediaFile = (path: string): boolean =>
  /^(?:media|media-originals|attachments|agents\/[^/]+\/(?:blobs|file-history))\//.test(path);

/** Where Kimi puts an output that is too long for the model. */
export const isOutputFile = (path: string): boolean => /^agents\/[^/]+\/(?:tool-results\/|tasks\/.*\.log$)/.test(path);

/** A container's files, by their `/`-separated paths within it. One that cannot be read is as good as absent. */
export interface FileSet {
  has(path: string): boolean;
  startingWith(prefix: string): string[];
  read(path: string): Buffer | undefined;
}

/** Nothing is listed until a line names a file, and then only once. */
export function fileSetOf(list: () => string[], read: (path: string) => Buffer): FileSet {
  let listed: Set<string> | undefined;
  const paths = (): Set<string> => (listed ??= new Set(unlessFileFault(list)));
  return {
    has: (path) => paths().has(path),
    startingWith: (prefix) => [...paths()].filter((path) => path.startsWith(prefix)).sort(),
    // To the mapper, a file that cannot be read is a declared loss and not a failure.
    read: (path) => (paths().has(path) ? unlessFileFault(() => read(path)) : undefined),
  };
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

/** A reader that only counts needs none. */
export const NO_FILES: FileSet = { has: () => false, startingWith: () => [], read: () => undefined };
