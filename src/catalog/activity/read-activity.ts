// What one session did to files, read from its lanes.
import { isUtf8 } from 'node:buffer';
import type { SeenFile } from '../../asr/model.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { redactPlain } from '../../redact/plain-text.js';
import type { Redactor } from '../../redact/redactor.js';
import type { Activity } from '../../session/edits/activity.js';
import { activityOf } from '../../session/edits/authors.js';
import { Collector, type CollectorOptions } from '../../session/edits/collector.js';
import type { ProjectFolders } from '../../session/project-move.js';
import { assess } from '../damage.js';
import { readLanes, withFileFacts } from '../lanes.js';
import type { SessionSource } from '../reader.js';
import { readerOf } from '../readers.js';

export interface ActivityOptions extends Omit<CollectorOptions, 'readCopy'> {
  /** Without one, all text is as it is stored, and none of it may be shown or kept. */
  redactor?: Redactor;
}

export interface ActivityRead extends Activity {
  /** Every path that it changed or saw. */
  paths: string[];
  changed: [path: string, at: number][];
  moves: [from: string, to: string][];
  /** It is a fork, or a copied folder, so that some of its events may be another session's. */
  mayHoldCopies: boolean;
  /** Lanes that could not be read. */
  diagnostics: Diagnostic[];
  damage: Diagnostic[];
}

export function readActivity(source: SessionSource, { redactor, ...options }: ActivityOptions): ActivityRead {
  const readCopy = (file: SeenFile): string | undefined => {
    const bytes = readerOf(source).readCopy?.(source, file);
    if (!bytes || !isUtf8(bytes)) return undefined;
    return redactor ? redactPlain(bytes.toString(), redactor) : bytes.toString();
  };
  const folders: ProjectFolders = {};
  const { sinks, diagnostics } = readLanes(
    source,
    { redactor },
    (agentId) => new Collector(agentId, { ...options, readCopy }, folders),
  );
  const lanes = Array.from(sinks.values(), ({ summariser }) => withFileFacts(source, summariser.end()));
  const { summary, damage } = assess(source, lanes);
  return {
    ...activityOf(summary, sinks),
    paths: [...new Set([...sinks.values()].flatMap(({ paths }) => [...paths]))],
    changed: [...sinks.values()].flatMap(({ changed }) => [...changed]),
    moves: [...sinks.values()].flatMap(({ moves }) => moves),
    mayHoldCopies: lanes.some(({ forkOf, unmarkedCopies }) => forkOf !== undefined || unmarkedCopies),
    diagnostics,
    damage,
  };
}
