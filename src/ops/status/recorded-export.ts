// An export into the archive of the settings, which leaves a record for `status` and never begins that archive anew.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { causeOf, UsageError } from '../../base/diagnostics.js';
import { realPath } from '../../base/paths.js';
import { textHider } from '../../catalog/safe-messages.js';
import { knownBeforehand } from '../../redact/remembered.js';
import { exportBundle } from '../export/export.js';
import type { ExportOptions } from '../export/options.js';
import { NothingToExport, type ExportReport } from '../export/report.js';
import { awayMessage, isAway, readExportRecord, writeExportRecord, type ExportRecord } from './record.js';

export interface RecordedOptions extends ExportOptions {
  /** That of the settings. */
  archive?: string;
  /** The call named no output, so it is the archive of the settings. */
  isDefaultOutput?: boolean;
  /** Nobody would notice an archive that begins on the wrong disk. */
  isUnattended?: boolean;
  /** Record it even if it does not go into the archive of the settings. */
  isRecorded?: boolean;
}

/** With any other error, such as a damaged line, the archive still has all that there is. */
const FAILURES: readonly string[] = [
  'unwritable',
  'unreadable',
  'bundle-damaged',
  'redaction-rule-missing',
  'newer-release',
];

export async function exportAndRecord(options: RecordedOptions): Promise<ExportReport> {
  const { archive, output, isDefaultOutput, isUnattended, isRecorded } = options;
  const isOfSettings = archive !== undefined && realPath(archive) === realPath(output);
  if (!isOfSettings && !isRecorded) return exportBundle(options);
  const recorded = isOfSettings ? archive : output;
  const record = (change: ExportRecord): void =>
    writeExportRecord(recorded, { ...readExportRecord(recorded), ...change });
  const failure = (code: string, message: string): ExportRecord['failure'] => ({
    at: Date.now(),
    code,
    message: textHider(knownBeforehand(options))(message),
  });
  if (isDefaultOutput && ((await isAway(recorded)) || (isUnattended && !existsSync(dirname(resolve(output)))))) {
    record({ failure: failure('archive-away', awayMessage(recorded)) });
    throw new UsageError(awayMessage(recorded));
  }
  const began = Date.now();
  try {
    const report = await exportBundle(options);
    const error = report.diagnostics.find(({ code }) => FAILURES.includes(code));
    const { sessions, project, since, until } = report.selection;
    const isOfAll = sessions.length === 0 && (project ?? since ?? until) === null;
    if (error) record({ failure: failure(error.code, `${error.file}: ${error.message}`) });
    // An export of some sessions says nothing of the one that failed.
    else record({ succeededAt: Date.now(), ...(isOfAll && { caughtUpAt: began, failure: undefined }) });
    return report;
  } catch (error) {
    // Whoever made a wrong call by hand has just been told, and the archive is none the worse for it.
    if (isUnattended && !(error instanceof NothingToExport))
      record({ failure: failure('export-failed', causeOf(error)) });
    throw error;
  }
}
