// The staging folder: new files wait in it, and it says what a run that was cut short had begun.
import { appendFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { errorCode } from '../base/diagnostics.js';
import { readWhole } from '../base/input-file.js';
import { asList, asObject, tryParse } from '../base/json.js';
import { replaceFile, type OutputFile } from '../base/output-file.js';

/** While it exists, a run is under way or was cut short. */
export const STAGING = '.staging';
const ADDED = `${STAGING}/added`;

export const stagedPath = (file: OutputFile): string => `${STAGING}/${basename(file.path)}`;

/** What a manifest leaves to be done once it is written. */
export interface Cleanup {
  /** Files that earlier manifests named, their copies included. */
  obsolete: string[];
  /** The sessions that are being forgotten. */
  forgetting: string[];
}

function readNote(root: string, path: string): string {
  try {
    return readWhole(join(root, path)).toString();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return '';
    throw error;
  }
}

/** Call it before a new file is put among the bundle's. Only so is a leftover told from the only copy of something. */
export function noteAdded(root: string, paths: readonly string[]): void {
  if (paths.length > 0) appendFileSync(join(root, ADDED), `\n${paths.join('\n')}\n`, { mode: 0o600 });
}

export const addedFiles = (root: string): string[] => readNote(root, ADDED).split('\n').filter(Boolean);

const cleanupPath = (manifestDigest: string): string => `${STAGING}/after-${manifestDigest}`;

/** The note is filed under the manifest's digest, so it can never be applied to another. */
export function noteCleanup(root: string, manifestDigest: string, cleanup: Cleanup): void {
  replaceFile(join(root, cleanupPath(manifestDigest)), JSON.stringify(cleanup));
}

export function pendingCleanup(root: string, manifestDigests: readonly string[]): Cleanup {
  const notes = manifestDigests.map((digest) => asObject(tryParse(readNote(root, cleanupPath(digest)))));
  const all = (field: keyof Cleanup): string[] =>
    notes.flatMap((note) => asList(note?.[field])).filter((item) => typeof item === 'string');
  return { obsolete: all('obsolete'), forgetting: all('forgetting') };
}
