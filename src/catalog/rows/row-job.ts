// A worker's job: read what has changed of one session, for its secrets and for its summary.
import { relative } from 'node:path';
import { stampOf } from '../../base/cache.js';
import { unlessFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { containerAt, type Container } from '../../kimi/home/container.js';
import { STATE_FILE } from '../../kimi/home/state-file.js';
import type { Known } from '../../redact/known.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { isWorthCheckpoint } from '../checkpoint.js';
import type { SessionSource } from '../reader.js';
import { loadReaders, readerOf } from '../readers.js';
import { forEachFile, joinScans, scanFile, type Scan } from '../secrets-scan.js';
import { skimLanes } from './summary-text.js';

await loadReaders();

/** What was worked out of each file of a session, with the stamp that the file had before it was read. */
export interface Details {
  /** By the file's path below the session's `dir`. */
  scans: Record<string, { stamp?: string; scan: Scan }>;
  lanes: { stamp?: string; size: number; summary: LaneSummary }[];
  /** The stamp of the row that was made of these summaries. */
  of?: string;
}

export interface RowTask {
  source: SessionSource;
  rules: Known;
  scans: boolean;
  summarises: boolean;
  /** Absent if no checkpoint is to be read or written. */
  earlier?: Details;
}

export interface RowResult {
  details: Details;
  /** The files and folders below the session's `dir` that it all rests on, and their stamp. */
  watched: string[];
  stamp?: string;
  scan?: Scan;
  /** For a folder of Kimi's that has just these journals, and nothing to report. The search for sessions then skips it. */
  lanes?: Container['lanes'];
  /** Why files could not be scanned, and why lanes could not be summarised. */
  unscanned: Diagnostic[];
  unread: Diagnostic[];
}

export default function readRow(task: RowTask): RowResult {
  const { source, rules, earlier } = task;
  const [unscanned, unread, paths]: [Diagnostic[], Diagnostic[], string[]] = [[], [], []];
  const files = readerOf(source).files(source, unscanned, paths);
  paths.push(...new Set(files.map(({ file }) => file)));
  const stampNow = stampOf(paths, { context: source.context });
  const { isAsFound, lanes } = lookAgain(source);
  const stamp = isAsFound ? stampNow : undefined;
  const goesOn = (agentId: string | undefined): boolean => {
    const size = source.lanes.find((lane) => lane.agentId === agentId)?.size ?? 0;
    const hasGrown = earlier !== undefined && earlier.lanes.length + Object.keys(earlier.scans).length > 0;
    return earlier !== undefined && isWorthCheckpoint(size, hasGrown);
  };

  const details: Details = { scans: task.scans ? {} : (earlier?.scans ?? {}), lanes: earlier?.lanes ?? [] };
  forEachFile(
    source,
    unscanned,
    (file) => {
      const [key, own] = [relative(source.dir, file.file), stampOf([file.file])];
      const kept = own === undefined ? undefined : earlier?.scans[key];
      const scan = kept && kept.stamp === own ? kept.scan : scanFile(source, file, rules, goesOn(file.agentId));
      details.scans[key] = { stamp: own, scan };
    },
    task.scans ? files : [],
  );
  const states = files.filter(({ path }) => path === STATE_FILE).map(({ file }) => file);
  if (task.summarises) details.lanes = summarise(task, stampOf(states, { context: source.context }), goesOn, unread);

  const scan = task.scans ? joinScans(Object.values(details.scans).map((each) => each.scan)) : undefined;
  return { details, watched: paths.map((path) => relative(source.dir, path)), stamp, scan, lanes, unscanned, unread };
}

/** A journal may have come since the session was found, and a row that lacks it must not pass for up to date. */
function lookAgain({ format, place, zip }: SessionSource): { isAsFound: boolean; lanes?: Container['lanes'] } {
  if (format !== 'home' || zip !== undefined) return { isAsFound: true };
  const [found, said] = [place as Container, [] as Diagnostic[]];
  const now = unlessFileFault(() => containerAt(found.dir, said, true));
  const journalsOf = ({ lanes, backups, conflictCopies }: Container): string =>
    JSON.stringify([lanes.map(({ agentId }) => agentId), backups, conflictCopies]);
  if (!now || journalsOf(now) !== journalsOf(found)) return { isAsFound: false };
  return {
    isAsFound: true,
    lanes: said.length + now.backups.length + now.conflictCopies.length === 0 ? now.lanes : undefined,
  };
}

/** `context` is a stamp of all that a lane's summary depends on besides its own file. */
function summarise(
  { source, rules, earlier }: RowTask,
  context: string | undefined,
  goesOn: (agentId: string) => boolean,
  diagnostics: Diagnostic[],
): Details['lanes'] {
  const lanes = source.lanes.map(({ agentId, path, size }) => {
    const stamp = context && stampOf([path], { context });
    const kept = earlier?.lanes.find((lane) => lane.summary.agentId === agentId && stamp && lane.stamp === stamp);
    return { agentId, stamp, size, summary: kept?.summary };
  });
  const only = lanes.flatMap(({ agentId, summary }) => (summary ? [] : agentId));
  const read = only.length > 0 ? skimLanes(source, rules, only, goesOn) : undefined;
  diagnostics.push(...(read?.diagnostics ?? []));
  return lanes.flatMap(({ agentId, stamp, size, summary: kept }) => {
    const summary = kept ?? read?.summaries.find((each) => each.agentId === agentId);
    return summary ? { stamp: diagnostics.length > 0 ? undefined : stamp, size, summary } : [];
  });
}
