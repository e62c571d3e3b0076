// What is amiss with a session.
import { isKimi } from '../asr/reference.js';
import { diagnostic, plural, type Diagnostic } from '../base/diagnostics.js';
import { repairWarning } from '../kimi/home/backup.js';
import { backupPath, journalPath } from '../kimi/home/container.js';
import { STATE_FILE } from '../kimi/home/state-file.js';
import { tailNotice } from '../kimi/home/tail-notice.js';
import { isAppJob } from '../kimi/state.js';
import type { LaneSummary } from '../session/lane-summary.js';
import { summaryOf, type SessionSummary } from '../session/summary.js';
import type { SessionSource } from './reader.js';
import { readerOf } from './readers.js';

/** The summary of the lanes that were read, and messages that say where the session is damaged. */
export function assess(source: SessionSource, lanes: LaneSummary[]): { summary: SessionSummary; damage: Diagnostic[] } {
  const { condition } = source;
  const appJob = isKimi(source.agentName) && isAppJob(source.nativeId);
  const summary = summaryOf({ ...source, appJob }, lanes, condition);
  const warnings = condition.repaired.map((agentId) =>
    repairWarning(
      source.backups?.[agentId] ?? readerOf(source).nameOf(source, backupPath(agentId)),
      condition.superseded > 0,
    ),
  );
  return { summary, damage: [...warnings, ...damageOf(source, summary)] };
}

/** Views show what is left, so these are warnings. Only a stream that breaks the format's rules is an error. */
function damageOf(source: SessionSource, { lanes, missing }: SessionSummary): Diagnostic[] {
  const nameOf = (path: string): string => readerOf(source).nameOf(source, path);
  const found = missing.map((agentId) => diagnostic('journal-missing', nameOf(journalPath(agentId)), 'is missing'));
  for (const { agentId, gaps: all, faults = [], lostRecords, newerProtocol, uncommittedBytes } of lanes) {
    const lane = (): string => nameOf(journalPath(agentId));
    for (const { line, cause } of faults) found.push(diagnostic('gap', lane(), `${cause}; the line is skipped`, line));
    const gaps = all.filter((gap) => !faults.some(({ line }) => line === gap));
    const message = gapMessage(isKimi(source.agentName) && !lostRecords, gaps.length - 1);
    if (gaps.length > 0) found.push(diagnostic('damage', lane(), message, gaps[0]));
    if (uncommittedBytes) found.push(tailNotice(lane(), uncommittedBytes));
    if (newerProtocol)
      found.push(
        diagnostic('newer-protocol', lane(), 'demands a newer protocol, and is not interpreted; update kimi-asr'),
      );
  }
  if (lanes.some(({ hasState }) => !hasState))
    found.push(
      diagnostic('damage', nameOf(STATE_FILE), 'is missing or not valid JSON, so the title and links are unknown'),
    );
  return found;
}

const gapMessage = (areBadLines: boolean, others: number): string =>
  areBadLines
    ? `this line cannot be read${others > 0 ? `, nor can ${plural(others, 'other')}` : ''}`
    : `history is missing here${others > 0 ? `, and in ${plural(others, 'other place')}` : ''}`;
