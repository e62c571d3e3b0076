// How the last exports into an archive went. It lies beside the private key, since the archive's disk may be away.
import { dirname, join, resolve } from 'node:path';
import { isBundle } from '../../archive/parts.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { readWhole, sha256 } from '../../base/input-file.js';
import { asObject, tryParse } from '../../base/json.js';
import { makeDir, replaceFile } from '../../base/output-file.js';
import { shellWord } from '../../base/shell-words.js';
import { userFolder } from '../../base/user-folder.js';

/** Times are in milliseconds. */
export interface ExportRecord {
  succeededAt?: number;
  /** When an export of every session last succeeded. */
  caughtUpAt?: number;
  /** Of the last export, if it failed. */
  failure?: { at: number; code: string; message: string };
}

/** The path is taken as it is written, since a link to a disk that is away leads nowhere. */
const recordFile = (archive: string): string =>
  join(userFolder('state'), 'exports', `${sha256(resolve(archive)).slice(0, 16)}.json`);

export function readExportRecord(archive: string): ExportRecord | undefined {
  const bytes = unlessFileFault(() => readWhole(recordFile(archive)));
  return bytes && asObject(tryParse(bytes.toString()));
}

export function writeExportRecord(archive: string, record: ExportRecord): void {
  // An export is not undone by this, and it has said already that the folder cannot be written.
  unlessFileFault(() => {
    makeDir(dirname(recordFile(archive)));
    replaceFile(recordFile(archive), JSON.stringify(record));
  });
}

/** Whether exports have gone into this folder, and the bundle is no longer there. */
export const isAway = (archive: string): boolean =>
  !isBundle(archive) && readExportRecord(archive)?.succeededAt !== undefined;

export const awayMessage = (archive: string): string =>
  `the archive ${archive} is not there; connect its disk, or set its new place as \`archive\` in the settings. To begin a new one there, run kimi-asr export -o ${shellWord(archive)}`;
