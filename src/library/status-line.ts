// What the command needs for Kimi's footer. It is loaded without the rest of the library, which takes too long.
import { statusLine as readStatusLine } from '../ops/status-line/status-line.js';
import { readSettings as readSettingsFile } from '../query/settings.js';
import { STATUS_LINE } from './options.js';
import { libraryFunction } from './wrapper.js';

export { UsageError } from '../base/diagnostics.js';
export { safeJson } from '../base/printable.js';
export { oneLine } from '../render/terminal/printout.js';
export { statusLineWriter } from '../render/terminal/status-line.js';

export const readSettings = libraryFunction({ name: 'readSettings' }, readSettingsFile);

export const statusLine = libraryFunction({ name: 'statusLine', options: STATUS_LINE }, readStatusLine);
