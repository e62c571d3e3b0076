// The period that is running now, beside what had been spent when a limit was hit before. The plan's own figures are
// known only to Kimi's service, so nothing here says how much is left.
import { sum } from '../../base/collections.js';
import type { Resets } from './resets.js';
import type { Moment } from './timeline.js';
import { scheduleFrom, WEEK_MS, WINDOW_MS, windowSchedule, type Schedule } from './windows.js';

export interface CurrentPeriod {
  start: string;
  end: string;
  minutesLeft: number;
  /** Input and output, of all sessions. */
  tokens: number;
  /** Some of its spending is known not to be recorded. */
  incomplete: boolean;
  /** It is null while the period is too young to tell. */
  tokensPerHour: number | null;
}

export interface Quota {
  /** What resets: the five-hour window or the week. */
  period: 'window' | 'week';
  /** No reset was given, so the bounds come from the requests. */
  isGuess: boolean;
  /** It is null if the bounds are a guess, and no request has opened a window. */
  current: CurrentPeriod | null;
  /** The first limit hit of each period that had one, with the tokens spent in that period until then. Oldest first. */
  earlierHits: { at: string; tokens: number }[];
}

const [MINUTE, HOUR] = [60_000, 3_600_000];
const YOUNGEST_FOR_PACE = 10 * MINUTE;
const instant = (millis: number): string => new Date(millis).toISOString();

/** `moments` are in the order of time. */
export function quotaOf(period: Quota['period'], moments: readonly Moment[], resets: Resets): Quota {
  const [reset, length] = [resets[period], period === 'week' ? WEEK_MS : WINDOW_MS];
  const times = moments.map(({ at }) => at);
  const schedule = reset === undefined ? windowSchedule(times, reset) : scheduleFrom(reset, length);
  const [current, earlierHits] = [currentPeriod(moments, schedule, length), spentAtHits(moments, schedule)];
  return { period, isGuess: reset === undefined, current, earlierHits };
}

function currentPeriod(
  moments: readonly Moment[],
  schedule: Schedule,
  length: number,
  now = Date.now(),
): CurrentPeriod | null {
  const start = schedule(now);
  if (start === undefined) return null;
  const within = moments.filter(({ at }) => at >= start && at < start + length);
  const tokens = sum(within, (moment) => moment.tokens);
  return {
    start: instant(start),
    end: instant(start + length),
    minutesLeft: Math.ceil((start + length - now) / MINUTE),
    tokens,
    incomplete: within.some(({ isIncomplete }) => isIncomplete),
    tokensPerHour: now - start < YOUNGEST_FOR_PACE ? null : Math.round((tokens * HOUR) / (now - start)),
  };
}

function spentAtHits(moments: readonly Moment[], schedule: Schedule): Quota['earlierHits'] {
  const hits = new Map<number, Quota['earlierHits'][number]>();
  for (const [index, { at, isHit }] of moments.entries()) {
    const start = isHit ? schedule(at) : undefined;
    if (start === undefined || hits.has(start)) continue;
    let tokens = 0;
    for (let before = index; (moments[before]?.at ?? -1) >= start; before--) tokens += moments[before]?.tokens ?? 0;
    hits.set(start, { at: instant(at), tokens });
  }
  return [...hits.values()];
}
