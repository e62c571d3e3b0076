// What a command says of the files that it wrote or removed.
import { plural } from '../../base/diagnostics.js';
import type { ForgetReport } from '../../ops/forget.js';
import type { TablesReport } from '../parquet.js';
import { oneLine, shortPath, type Printout } from './printout.js';

export const forgetText = ({ forgotten, streams, blobs }: ForgetReport): Printout => ({
  messages: [
    `Forgot ${oneLine(forgotten.join(', '))}: removed ${plural(streams, 'journal')} and ${plural(blobs, 'other file')}.`,
  ],
});

export const tablesText = ({ files }: TablesReport): Printout => ({
  messages: files.map(({ path, rows }) => `${plural(rows, 'row').padStart(14)}  ${shortPath(path)}`),
});

export const savedText = (path: string, secrets: number): Printout => ({
  messages: [
    `Wrote ${shortPath(path)}`,
    secrets > 0 ? `Hid ${plural(secrets, 'secret')}.` : 'Found no secret to hide.',
  ],
});
