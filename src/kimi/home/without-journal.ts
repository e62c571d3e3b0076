import { diagnostic, plural, type Diagnostic } from '../../base/diagnostics.js';
import { isHistoryFile } from '../side-files.js';
import { backupPath, type Container } from './container.js';
import { mayHoldHistory, sideFilesIn } from './file-listing.js';

/** Of a container with no journal, a bundle can hold only the state. This names what else it has. */
export function leftOutOf({ dir, lanes, backups: [backup] }: Container): Diagnostic[] {
  if (lanes.length > 0) return [];
  if (backup !== undefined) {
    const message = `has no journal, so it cannot be exported; copy ${backupPath(backup)} to wire.jsonl beside it`;
    return [diagnostic('unreadable', dir, message)];
  }
  const { length } = sideFilesIn(dir, isHistoryFile, mayHoldHistory, []);
  return length > 0
    ? [diagnostic('journal-missing', dir, `has no journal, so no bundle holds its ${plural(length, 'other file')}`)]
    : [];
}
