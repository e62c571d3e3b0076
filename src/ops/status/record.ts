// How the last exports into an archive went. It lies beside the private key, since the archive's disk may be away.
import { dirname, join, resolve } from 'node:path';
import { isBundle } from '../../archive/parts.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { readWhole, sha256 } from '../../base/input-file.js';
import { asObject, tryParse } from '../../base/json.js';
import { makeDir, replaceFile } from '../../base/output-file.js';
import { listDir } from '../../base/paths.js';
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

const recordsFolder = (): string => join(userFolder('state'), 'exports');

/** The path is taken as it is written, since a link to a disk that is away leads nowhere. */
const recordFile = (archive: string): string => join(recordsFolder(), `${sha256(resolve(archive)).slice(0, 16)}.json`);

function readRecord(file: string): ExportRecord | undefined {
  const bytes = unlessFileFault(() => readWhole(file));
  return bytes && asObject(tryParse(bytes.toString()));
}

export const readExportRecord = (archive: string): ExportRecord | undefined => readRecord(recordFile(archive));

export function writeExportRecord(archive: string, record: ExportRecord): void {
  // An export is not undone by this, and it has said already that the folder cannot be written.
  unlessFileFault(() => {
    makeDir(dirname(recordFile(archive)));
    replaceFile(recordFile(archive), JSON.stringify(record));
  });
}

/** Whether there has been an archive, and no bundle is in this folder. */
export async function isAway(archive: string): Promise<boolean> {
  if (isBundle(archive)) return false;
  if (readExportRecord(archive)?.succeededAt !== undefined) return true;
  // The settings may name a place that the archive was moved to, and that no export has seen yet.
  const records = unlessFileFault(() => listDir(recordsFolder())) ?? [];
  if (records.every(({ name }) => readRecord(join(recordsFolder(), name))?.succeededAt === undefined)) return false;
  const { readSettings } = await import('../../query/settings.js');
  return (await readSettings()).archive === resolve(archive);
}

export const awayMessage = (archive: string): string =>
  `the archive ${archive} is not there; connect its disk, or set its new place as \`archive\` in the settings. To begin a new one there, run kimi-asr export -o ${shellWord(archive)}`;
