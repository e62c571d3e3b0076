import { diagnostic, plural, type Diagnostic } from '../../base/diagnostics.js';

/** For the bytes after a journal's last line end. */
export const tailNotice = (journal: string, bytes: number): Diagnostic =>
  diagnostic(
    'uncommitted-tail',
    journal,
    `ends in ${plural(bytes, 'byte')} without a line feed, which Kimi has not committed; they are not read`,
  );
