// The five-hour windows by which a subscription counts.
import { isKimi } from '../../asr/reference.js';
import { groupBy } from '../../base/collections.js';
import type { SessionSummary } from '../../session/summary.js';
import type { ModelChoice } from './model-choice.js';
import { timelineOf } from './timeline.js';

export const WINDOW_MS = 5 * 3_600_000;
export const WEEK_MS = 7 * 86_400_000;

/** Gives the start of the period that holds an instant, or nothing if no period is open then. */
export type Schedule = (at: number) => number | undefined;

/** The start of the window that holds an instant, among the requests of one program. */
export type WindowFinder = (agentName: string, at: number) => number | undefined;

/** Periods follow one another without a pause, before the reset as after it. */
export const scheduleFrom =
  (reset: number, length: number): Schedule =>
  (at) =>
    reset + Math.floor((at - reset) / length) * length;

/** With no reset to count from, a window is guessed to open with the first request after the last one ended. */
export function windowSchedule(times: readonly number[], reset: number | undefined): Schedule {
  if (reset !== undefined) return scheduleFrom(reset, WINDOW_MS);
  const starts: number[] = [];
  for (const at of Float64Array.from(times).sort()) if (at >= (starts.at(-1) ?? -Infinity) + WINDOW_MS) starts.push(at);
  return (at) => {
    const start = starts.findLast((each) => each <= at);
    return start !== undefined && at < start + WINDOW_MS ? start : undefined;
  };
}

/** The reset is that of Kimi's subscription, so another program's windows stay a guess. */
export function windowsOf(sessions: readonly SessionSummary[], choice: ModelChoice, reset?: number): WindowFinder {
  const schedules = new Map<string, Schedule>();
  for (const [agentName, own] of groupBy(sessions, (session) => session.agentName)) {
    const times = timelineOf(own, choice, { withCopies: true }).map(({ at }) => at);
    schedules.set(agentName, windowSchedule(times, isKimi(agentName) ? reset : undefined));
  }
  return (agentName, at) => schedules.get(agentName)?.(at);
}
