// A worker's job: the files that one session touched, and the commits that it made.
import type { Diagnostic } from '../../base/diagnostics.js';
import type { Known } from '../../redact/known.js';
import type { SessionSource } from '../reader.js';
import { loadReaders } from '../readers.js';
import { readActivity, type ActivityRead } from './read-activity.js';

await loadReaders();

/** Enough to tell whether a session bears on a file, and all that it says of commits. It is redacted. */
export type TouchedFiles = Omit<ActivityRead, 'events' | 'turns' | 'diagnostics'>;

export interface TouchedFilesTask {
  source: SessionSource;
  known: Known;
}

export default function findTouchedFiles({ source, known }: TouchedFilesTask): {
  touched: TouchedFiles;
  diagnostics: Diagnostic[];
} {
  const {
    events: _events,
    turns: _turns,
    diagnostics,
    ...touched
  } = readActivity(source, known, { wants: () => false });
  return { touched, diagnostics };
}
