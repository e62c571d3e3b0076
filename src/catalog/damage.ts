// What is amiss with a session.
import { isKimi, MAIN } from '../asr/reference.js';
import { sum, uniqueBy } from '../base/collections.js';
import { diagnostic, plural, type Diagnostic } from '../base/diagnostics.js';
import { repairWarning } from '../kimi/home/backup.js';
import { tailNotice } from '../kimi/home/tail-notice.js';
import { isAppJob } from '../kimi/state.js';
import type { LaneSummary } from '../session/lane-summary.js';
import { summaryOf, type SessionSummary } from '../session/summary.js';
import { withRemnants, type SessionSource } from './reader.js';
import { readerOf } from './readers.js';

/** The summary of the lanes that were read, and messages that say where the session is damaged. */
export function assess(source: SessionSource, lanes: LaneSummary[]): { summary: SessionSummary; damage: Diagnostic[] } {
  const copies = withRemnants(source).map((copy) => ({ copy, ...readerOf(copy).conditionOf(copy) }));
  const superseded = Math.max(...copies.map((condition) => condition.superseded));
  const repairs = uniqueBy(
    copies.flatMap(({ copy, repaired }) => repaired.map((agentId) => ({ copy, agentId }))),
    ({ agentId }) => agentId,
  );
  const summary = summaryOf({ ...source, appJob: isKimi(source.agentName) && isAppJob(source.nativeId) }, lanes, {
    superseded,
    repaired: repairs.map(({ agentId }) => agentId),
    damagedStreams: sum(copies, ({ damagedStreams }) => damagedStreams),
  });
  const warnings = repairs.map(({ copy, agentId }) =>
    repairWarning(readerOf(copy).nameOf(copy, 'backup', agentId), superseded > 0),
  );
  return { summary, damage: [...warnings, ...damageOf(source, summary)] };
}

/** Views show what is left, so these are warnings. Only a stream that breaks the format's rules is an error. */
function damageOf(source: SessionSource, { lanes, missing }: SessionSummary): Diagnostic[] {
  const nameOf = (file: 'lane' | 'state', agentId = MAIN): string => readerOf(source).nameOf(source, file, agentId);
  const found = missing.map((agentId) => diagnostic('journal-missing', nameOf('lane', agentId), 'is missing'));
  for (const { agentId, gaps: all, faults = [], newerProtocol, uncommittedBytes } of lanes) {
    const lane = (): string => nameOf('lane', agentId);
    for (const { line, cause } of faults) found.push(diagnostic('gap', lane(), `${cause}; the line is skipped`, line));
    const gaps = all.filter((gap) => !faults.some(({ line }) => line === gap));
    if (gaps.length > 0) found.push(diagnostic('damage', lane(), gapMessage(source, gaps.length - 1), gaps[0]));
    if (uncommittedBytes) found.push(tailNotice(lane(), uncommittedBytes));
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
