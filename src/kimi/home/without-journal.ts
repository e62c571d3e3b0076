import { diagnostic, plural, type Diagnostic } from '../../base/diagnostics.js';
import { backupPath, type Container } from './container.js';
import { isArchivedFile, sideFilesIn } from './file-listing.js';
import { findState } from './state-file.js';

/** Of a container with no journal, a bundle can hold only the state. This names what else it has. */
export function leftOutOf({ dir, lanes, backups, conflictCopies }: Container): Diagnostic[] {
  if (lanes.length > 0) return [];
  const [version] = [...backups.map(backupPath), ...conflictCopies];
  if (version !== undefined) {
    const message = `has no journal, so it cannot be exported; copy ${version} to wire.jsonl beside it`;
    return [diagnostic('unreadable', dir, message)];
  }
  const { length } = sideFilesIn(dir, isArchivedFile, () => true, []).filter((path) => path !== findState(dir));
  return length > 0
    ? [diagnostic('journal-missing', dir, `has no journal, so no archive holds its ${plural(length, 'other file')}`)]
    : [];
}
