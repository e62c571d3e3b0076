// When Kimi meets a bad line, it drops that line and all after it, and saves the journal as it was in `wire.jsonl.bak`.
import { join } from 'node:path';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { agentOfJournal } from '../side-files.js';
import { backupPath, type Container } from './container.js';
import { journalHolds } from './copies.js';

/** The lanes whose backup has whole lines that the journal lacks. A repair may also have cut a torn end and no more. */
export const repairedLanes = (container: Container): string[] =>
  container.backups.filter((agentId) => !journalHolds(container, agentId, join(container.dir, backupPath(agentId))));

export const repairWarning = (backup: string, isArchived: boolean): Diagnostic =>
  diagnostic(
    'journal-repaired',
    backup,
    `holds lines that Kimi's repair cut from the journal, and that are in no total; ${isArchived ? 'the archive keeps' : 'export keeps'} them as an earlier version that --superseded 1 reads`,
  );

/** The conflict copies that have whole lines which their journal lacks. */
export const divergedCopies = (container: Container): { agentId: string; path: string }[] =>
  container.conflictCopies
    .map((path) => ({ agentId: agentOfJournal(path) ?? '', path }))
    .filter(({ agentId, path }) => !journalHolds(container, agentId, join(container.dir, path)));
