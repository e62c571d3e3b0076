// Why a count of tokens is known to be too low.
import { sum } from '../base/collections.js';
import type { LaneSummary } from './lane-summary.js';
import type { SessionSummary } from './summary.js';
import { noTokens, type Tokens } from './tokens.js';

export interface Shortfalls {
  requestsWithoutUsage: number;
  lanesWithUnrecordedSteps: number;
  gaps: number;
  uninterpretedLanes: number;
  missingLanes: number;
  repairedLanes: number;
  damagedStreams: number;
  /** Stated totals that do not say whether they hold the session's subagents. */
  unscopedTotals: number;
}

/** `counted` holds the requests of these sessions that the count is about. */
export function shortfallsOf(sessions: readonly SessionSummary[], counted: Tokens): Shortfalls {
  const inLanes = (count: (lane: LaneSummary) => number | boolean): number =>
    sum(sessions, ({ lanes }) => sum(lanes, (lane) => Number(count(lane))));
  const absent = ({ absentAgents = [], totalCoversSubagents }: LaneSummary): number =>
    totalCoversSubagents === 'yes' ? 0 : absentAgents.length;
  const isUnscoped = ({ lanes }: SessionSummary): boolean =>
    lanes.some(
      (lane) => lane.totalCoversSubagents === 'unknown' && lanes.some(({ parentId }) => parentId === lane.agentId),
    );
  return {
    requestsWithoutUsage: counted.requestsWithoutUsage,
    lanesWithUnrecordedSteps: inLanes(({ unrecordedSteps }) => unrecordedSteps),
    gaps: inLanes(({ gaps }) => gaps.length),
    uninterpretedLanes: inLanes(({ newerProtocol }) => newerProtocol) + sum(sessions, ({ unreadable }) => unreadable),
    missingLanes: sum(sessions, ({ missing }) => missing.length) + inLanes(absent),
    repairedLanes: sum(sessions, ({ repaired }) => repaired.length),
    damagedStreams: sum(sessions, ({ damagedStreams }) => damagedStreams),
    unscopedTotals: sessions.filter(isUnscoped).length,
  };
}

export const isIncomplete = (shortfalls: Shortfalls): boolean => Object.values(shortfalls).some(Boolean);

/** Whether something is missing from a session, whichever of its requests are counted. */
export const isDamaged = (session: SessionSummary): boolean => isIncomplete(shortfallsOf([session], noTokens()));
