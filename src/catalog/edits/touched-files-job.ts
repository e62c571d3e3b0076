// A worker's job: the files that one session touched, and the commits that it made.
import type { Diagnostic } from '../../base/diagnostics.js';
import type { Known } from '../../redact/known.js';
import type { SessionSource } from '../reader.js';
import { loadReaders } from '../readers.js';
import { readActivity, type ActivityRead } from './read-activity.js';

await loadReaders();

/** Enough to tell whether a session bears on a file, and all that it says of commits. It is redacted. */
export type TouchedFiles = Pick<ActivityRead, 'cwd' | 'paths' | 'changed' | 'moves' | 'claims' | 'mayHoldCopies'>;

export interface TouchedFilesTask {
  source: SessionSource;
  known: Known;
}

export default function findTouchedFiles({ source, known }: TouchedFilesTask): {
  touched: TouchedFiles;
  diagnostics: Diagnostic[];
} {
  const { cwd, paths, changed, moves, claims, mayHoldCopies, diagnostics } = readActivity(source, known, {
    wants: () => false,
  });
  return { touched: { cwd, paths, changed, moves, claims, mayHoldCopies }, diagnostics };
}
