// The staging folder: new files wait in it, and it says what a run that was cut short had begun.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../base/diagnostics.js';
import { readWhole } from '../base/input-file.js';
import { asList, asObject, asString, tryParse, type Json } from '../base/json.js';
import { replaceFile } from '../base/output-file.js';

/** While it exists, a run is under way or was cut short. */
export const STAGING = '.staging';
const REMOVABLE = `${STAGING}/removable`;
const COMMIT = `${STAGING}/commit`;

/** A stream waits under its digest, so that the part which names it can find it there. */
export const stagedPath = (sha256: string): string => `${STAGING}/${sha256}.tmp`;

/** What the last commit set out to do to the manifest's parts. */
export interface CommitNote {
  /** The digest of the bundle.json that it began from. */
  base?: string;
  added: string[];
  replaced: string[];
}

function readNote(root: string, path: string): string {
  try {
    return readWhole(join(root, path)).toString();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return '';
    throw error;
  }
}

/** Call it before a file is put among the bundle's, or let go of. Only so is a leftover told from an only copy. */
export function noteRemovable(root: string, paths: readonly string[]): void {
  if (paths.length > 0) appendFileSync(join(root, REMOVABLE), `\n${paths.join('\n')}\n`, { mode: 0o600 });
}

/** The files that may go, unless the manifest names them. */
export const readRemovable = (root: string): string[] => readNote(root, REMOVABLE).split('\n').filter(Boolean);

export function noteCommit(root: string, note: CommitNote): void {
  replaceFile(join(root, COMMIT), JSON.stringify(note));
}

export function readCommitNote(root: string): CommitNote {
  const { base, added, replaced } = asObject(tryParse(readNote(root, COMMIT))) ?? {};
  const paths = (list: Json | undefined): string[] => asList(list).filter((item) => typeof item === 'string');
  return { base: asString(base), added: paths(added), replaced: paths(replaced) };
}
