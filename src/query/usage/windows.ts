// The five-hour windows by which a subscription counts.
import { groupBy } from '../../base/collections.js';
import { requestsOf } from '../../session/request.js';
import type { SessionSummary } from '../../session/summary.js';

export const WINDOW_MS = 5 * 3_600_000;

/** The start of the window that holds an instant, among the requests of one program. */
export type WindowFinder = (agentName: string, at: number) => number | undefined;

/** A window opens with the first request after the last one ended. */
export function windowsOf(sessions: readonly SessionSummary[]): WindowFinder {
  const starts = new Map<string, number[]>();
  for (const [agentName, own] of groupBy(sessions, (session) => session.agentName)) {
    const events = own
      .flatMap(({ lanes }) => lanes)
      .flatMap((lane) => [...requestsOf(lane), ...(lane.limitHits ?? [])]);
    const opened: number[] = [];
    for (const at of Float64Array.from(events.flatMap((event) => event.at ?? [])).sort())
      if (at >= (opened.at(-1) ?? -Infinity) + WINDOW_MS) opened.push(at);
    starts.set(agentName, opened);
  }
  return (agentName, at) => starts.get(agentName)?.findLast((start) => start <= at);
}
