// What one session did to files, read from its lanes.
import { isUtf8 } from 'node:buffer';
import type { SeenFile } from '../../asr/model.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import type { Known } from '../../redact/known.js';
import { redactPlain } from '../../redact/plain-text.js';
import type { Activity } from '../../session/edits/activity.js';
import { activityOf } from '../../session/edits/authors.js';
import { Collector, type CollectorOptions } from '../../session/edits/collector.js';
import type { ProjectFolders } from '../../session/project-move.js';
import { readSession, readUnredactedSession, type SessionRead } from '../read-session.js';
import type { SessionSource } from '../reader.js';
import { redactorFor } from '../readers.js';
import { fileCopyReader } from '../session-files.js';

type ActivityOptions = Omit<CollectorOptions, 'readCopy' | 'redact'>;

export interface ActivityRead extends Activity {
  /** Every path that it changed or saw. */
  paths: string[];
  changed: [path: string, at: number, isWritten: boolean][];
  moves: [from: string, to: string][];
  /** It is a fork, or a copied folder, so that some of its events may be another session's. */
  mayHoldCopies: boolean;
  /** Why lanes could not be read, and where the others are damaged. */
  diagnostics: Diagnostic[];
}

export function readActivity(source: SessionSource, known: Known, options: ActivityOptions): ActivityRead {
  const redactor = redactorFor(source, known);
  const open = collectors(source, options, (text) => redactPlain(text, redactor));
  return activityIn(readSession(source, known, open));
}

/** All its text is as it is stored, and none of it may be shown or kept. */
export const readUnredactedActivity = (source: SessionSource, options: ActivityOptions): ActivityRead =>
  activityIn(readUnredactedSession(source, collectors(source, options, String)));

function collectors(
  source: SessionSource,
  options: ActivityOptions,
  redact: (text: string) => string,
): (agentId: string) => Collector {
  const bytesOf = fileCopyReader(source);
  const readCopy = (file: SeenFile): string | undefined => {
    const bytes = bytesOf(file);
    return bytes && isUtf8(bytes) ? redact(bytes.toString()) : undefined;
  };
  const folders: ProjectFolders = {};
  return (agentId) => new Collector(agentId, { ...options, readCopy, redact }, folders);
}

const activityIn = ({ sinks, summary, diagnostics }: SessionRead<Collector>): ActivityRead => ({
  ...activityOf(summary, sinks),
  paths: [...new Set([...sinks.values()].flatMap(({ paths }) => [...paths]))],
  changed: [...sinks.values()].flatMap(({ changed, written }) =>
    Array.from(changed, ([path, at]): ActivityRead['changed'][number] => [path, at, written.has(path)]),
  ),
  moves: [...sinks.values()].flatMap(({ moves }) => moves),
  mayHoldCopies: summary.lanes.some(({ forkOf, unmarkedCopies }) => forkOf !== undefined || unmarkedCopies),
  diagnostics,
});
