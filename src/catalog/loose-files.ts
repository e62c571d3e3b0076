// Files that belong to no session, and in which a secret can outlive all that do.
import { join } from 'node:path';
import { openLines } from '../base/gzip.js';
import { withoutBom } from '../base/input-file.js';
import { entryAt, walk } from '../base/paths.js';
import { PROMPT_HISTORY, REPLACED } from '../kimi/home/home-files.js';
import type { Redactor } from '../redact/redactor.js';
import { inFile, inJournal, inJournalLine, type MarkedText } from './marked-text.js';

/** The regular files below some folders of `root`. */
export const filesBelow = (root: string, folders: readonly string[]): string[] =>
  folders
    .filter((folder) => entryAt(join(root, folder))?.isDirectory())
    .flatMap((folder) => [...walk(root, folder)].flatMap(({ path, entry }) => (entry.isFile() ? path : [])));

export const looseFilesOfHome = (home: string): string[] =>
  filesBelow(home, [PROMPT_HISTORY, REPLACED]).map((path) => join(home, path));

export function* inLooseFile(path: string, redactor: Redactor): Generator<MarkedText> {
  using file = openLines(path);
  if (!/\.jsonl\b[^/\\]*$/.test(path)) yield* inFile(path, file, redactor);
  else {
    yield* inJournal(redactor, file);
    yield* inJournalLine(withoutBom(file.read(file.committedSize(), file.size)), redactor);
  }
}
