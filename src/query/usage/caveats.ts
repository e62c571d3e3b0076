// What a reader of the totals should know.
import { plural } from '../../base/diagnostics.js';
import { requestsOf, type ModelRequest } from '../../session/request.js';
import { isIncomplete, shortfallsOf, type Shortfalls } from '../../session/shortfalls.js';
import type { SessionSummary } from '../../session/summary.js';
import type { Tokens } from '../../session/tokens.js';
import type { Moment } from './timeline.js';

const SHORTFALLS: Record<keyof Shortfalls, { noun: string; rest: string }> = {
  requestsWithoutUsage: { noun: 'request', rest: 'without recorded usage' },
  lanesWithUnrecordedSteps: { noun: 'agent', rest: 'with steps whose usage is not recorded' },
  gaps: { noun: 'damaged line', rest: 'in the journals' },
  uninterpretedLanes: { noun: 'journal', rest: 'that could not be interpreted' },
  missingLanes: { noun: 'agent', rest: 'with no journal' },
  repairedLanes: { noun: 'journal', rest: "that Kimi's repair cut short" },
  damagedStreams: { noun: 'damaged file', rest: 'in an archive' },
  unscopedTotals: { noun: 'session total', rest: 'that may or may not hold its subagents, which are left out' },
};

const say = (amount: number, noun: string, rest: string): string[] =>
  amount > 0 ? [`${plural(amount, noun)} ${rest}`] : [];

const isOverCached = ({ inputTokens = Infinity, cacheReadTokens = 0, cacheWriteTokens = 0 }: ModelRequest): boolean =>
  cacheReadTokens + cacheWriteTokens > inputTokens;

/** `found` holds the IDs of all sessions, selected or not, and `errors` counts those met in reading. */
export function caveatsOf(
  sessions: SessionSummary[],
  totals: Tokens,
  found: ReadonlySet<string>,
  errors: number,
): { notes: string[]; incomplete: boolean; mayHoldUnmarkedCopies: boolean } {
  const lanes = sessions.flatMap((session) => session.lanes);
  const shortfalls = shortfallsOf(sessions, totals);
  const missing = isIncomplete(shortfalls)
    ? Object.entries(SHORTFALLS).flatMap(([name, { noun, rest }]) =>
        say(shortfalls[name as keyof Shortfalls], noun, rest),
      )
    : say(errors, 'error', 'in reading the sources');
  const unmarked = lanes.filter(({ unmarkedCopies }) => unmarkedCopies);
  const ofOthers = unmarked.filter(({ agentName }) => agentName !== undefined).length;
  const orphans = lanes.filter(
    ({ forkOf, unmarkedCopies }) => forkOf !== undefined && !unmarkedCopies && !found.has(forkOf),
  );
  const notes = [
    ...(missing.length > 0 ? [`The total is incomplete: ${missing.join('; ')}.`] : []),
    ...say(
      unmarked.length - ofOthers,
      'session',
      'forked without a marker, or copied by hand: the total may hold unmarked copies, counted twice.',
    ),
    ...say(ofOthers, 'stream', 'whose producer cannot detect copied history: if there is any, it is counted twice.'),
    ...say(orphans.length, 'fork', 'whose source is not here: what it inherited is in no total.'),
    ...say(
      lanes.filter(({ uncommittedBytes }) => uncommittedBytes).length,
      'journal',
      'with an unfinished last line, which is not counted.',
    ),
    ...say(
      lanes.filter((lane) => lane.agentName !== undefined && requestsOf(lane).some(isOverCached)).length,
      'stream',
      'with more cached tokens than input in a request, which ASR forbids: the input may be too low.',
    ),
    ...say(
      sessions.filter(({ appJob }) => appJob).length,
      'job',
      "of the Kimi Work app's own, counted here and left out of `list`.",
    ),
  ];
  return { notes, incomplete: missing.length > 0, mayHoldUnmarkedCopies: unmarked.length > 0 };
}

const PROVIDERS_NAMED = 3;

/** `moments` are those that nobody has narrowed down to one subscription's. */
export function windowCaveats(isGuess: boolean, moments: readonly Moment[]): string[] {
  const providers = [...new Set(moments.flatMap(({ provider }) => provider ?? []))].sort();
  const named = `${providers.slice(0, PROVIDERS_NAMED).join(', ')}${providers.length > PROVIDERS_NAMED ? ', …' : ''}`;
  return [
    ...(isGuess ? ["The windows' bounds are a guess; give --reset-at the reset in Kimi's /usage."] : []),
    ...(providers.length > 1 ? [`Providers are counted together (${named}); --model selects one.`] : []),
  ];
}
