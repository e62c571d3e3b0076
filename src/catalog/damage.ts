// What is amiss with a session.
import { isKimi, MAIN } from '../asr/reference.js';
import { diagnostic, plural, type Diagnostic } from '../base/diagnostics.js';
import { repairWarning } from '../kimi/home/backup.js';
import type { LaneSummary } from '../session/lane-summary.js';
import { summaryOf, type SessionSummary } from '../session/summary.js';
import type { SessionSource } from './reader.js';
import { readerOf } from './readers.js';

/** The summary of the lanes that were read, and messages that say where the session is damaged. */
export function assess(source: SessionSource, lanes: LaneSummary[]): { summary: SessionSummary; damage: Diagnostic[] } {
  const summary = summaryOf(source, lanes, readerOf(source).conditionOf(source));
  return { summary, damage: damageOf(source, summary) };
}

/** Views show what is left, so these are warnings. Only a stream that breaks the format's rules is an error. */
function damageOf(source: SessionSource, { lanes, missing, repaired, superseded }: SessionSummary): Diagnostic[] {
  const nameOf = (file: 'lane' | 'backup' | 'state', agentId = MAIN): string =>
    readerOf(source).nameOf(source, file, agentId);
  const found = missing.map((agentId) => diagnostic('journal-missing', nameOf('lane', agentId), 'is missing'));
  for (const agentId of repaired) found.push(repairWarning(nameOf('backup', agentId), superseded > 0));
  for (const { agentId, gaps: all, faults = [], newerProtocol } of lanes) {
    const lane = (): string => nameOf('lane', agentId);
    for (const { line, cause } of faults) found.push(diagnostic('gap', lane(), `${cause}; the line is skipped`, line));
    const gaps = all.filter((gap) => !faults.some(({ line }) => line === gap));
    if (gaps.length > 0) found.push(diagnostic('damage', lane(), gapMessage(source, gaps.length - 1), gaps[0]));
    if (newerProtocol)
      found.push(
        diagnostic('newer-protocol', lane(), 'demands a newer protocol, and is not interpreted; update kimi-asr'),
      );
  }
  if (lanes.some(({ hasState }) => !hasState))
    found.push(
      diagnostic('damage', nameOf('state'), 'is missing or not valid JSON, so the title and links are unknown'),
    );
  return found;
}

const gapMessage = ({ agentName }: SessionSource, others: number): string =>
  isKimi(agentName)
    ? `this line cannot be read${others > 0 ? `, nor can ${plural(others, 'other')}` : ''}`
    : `history is missing here${others > 0 ? `, and in ${plural(others, 'other place')}` : ''}`;
