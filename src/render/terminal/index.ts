// The command's wording. It is in the library so that the command needs nothing else, and may change in any release.
export { causeOf } from '../../base/diagnostics.js';
export { safeJson } from '../../base/printable.js';
export { painter } from '../../base/style.js';
export { saveDocument } from '../save.js';
export { blameText, logText } from './blame.js';
export * from './carry-on.js';
export { diagnosticLines, errorLine } from './diagnostics.js';
export { exportText } from './export.js';
export { listText } from './list.js';
export type { Printout, Screen } from './printout.js';
export { progressLine } from './progress.js';
export { restoreText } from './restore.js';
export { searchText } from './search.js';
export { secretsText } from './secrets.js';
export { usageText } from './usage.js';
export { validationText } from './validate.js';
export { verifyText } from './verify.js';
export { forgetText, savedText, tablesText } from './written.js';
