import type { ExportOptions } from '../ops/export/options.js';
import { EXPORT } from './options.js';
import { libraryFunction } from './wrapper.js';

// What only the command needs of the archive.

/** Is the background process of `export --hook --detach`. */
export const workOffQueue = libraryFunction(
  { name: 'workOffQueue', options: EXPORT, at: 1 },
  async (queue: string, options: ExportOptions): Promise<void> =>
    (await import('../ops/hook/background.js')).workOffQueue(queue, options),
);

/** Whether the last export into an archive failed. */
export const isFailing = async (archive: string): Promise<boolean> =>
  (await import('../ops/status/record.js')).readExportRecord(archive)?.failure !== undefined;
