import { compare, sum, upsert } from '../base/collections.js';
import { countSeverity, plural, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { GROUPINGS, type Grouping } from './choices.js';
import { loadEstimates, type Prices } from './prices.js';
import { projectNames } from './projects.js';
import { addRequest, COMPACTION, FAILED, hasUsage, isInherited, noTokens, type RequestSummary, type Tokens } from './request.js';
import type { SessionSummary } from './session.js';
import { loadSummaries, type SummaryOptions } from './summaries.js';
import { grouperFor, UNKNOWN, type RowLabel } from './usage-groups.js';

export interface UsageOptions extends SummaryOptions {
  /** `day` by default. */
  by?: Grouping;
  prices?: Prices;
}

export interface Figures extends Tokens {
  /** Cache reads as a share of the input, from 0 to 1; null with no input. */
  cacheShare: number | null;
  /** Attempts that failed or were cut off before any usage was reported. */
  retries: number;
  /** Requests after an agent's first that read less than half of their input from the cache. */
  cacheMisses: number;
  /** An estimate in US dollars; null unless every request with usage has a price. */
  cost: number | null;
  /** The estimate for those requests that have a price. */
  pricedCost: number | null;
  unpricedRequests: number;
  /** Copied history. It is in none of the other figures. */
  inherited: Tokens;
}

export type UsageRow = RowLabel & Figures;

export interface UsageReport {
  by: Grouping;
  rows: UsageRow[];
  totals: Figures & {
    /** Some spending is known not to be in the counts. Even without, they are what Kimi recorded: a lower bound. */
    incomplete: boolean;
    mayHoldUnmarkedCopies: boolean;
    unpricedModels: string[];
  };
  /** The caveats, in words. */
  notes: string[];
  diagnostics: Diagnostic[];
}

const noFigures = (): Figures => ({
  ...noTokens(),
  cacheShare: null,
  retries: 0,
  cacheMisses: 0,
  cost: null,
  pricedCost: null,
  unpricedRequests: 0,
  inherited: noTokens(),
});

/** With `since` or `until`, only the requests of that period count. */
export async function usageReport(options: UsageOptions = {}): Promise<UsageReport> {
  const { by = 'day' } = options;
  if (!GROUPINGS.includes(by))
    throw new UsageError(`cannot group by ${JSON.stringify(by)}; use ${GROUPINGS.join(', ')}`);
  const { sessions, allIds, selection, diagnostics } = await loadSummaries(options);
  const models = sessions.flatMap(({ lanes }) => lanes.flatMap((lane) => lane.models));
  const estimateFor = await loadEstimates(models, options);
  const projectOf = projectNames(sessions);
  const rows = new Map<string, UsageRow>();
  const totals = noFigures();
  const unpriced = new Set<string>();

  for (const session of sessions) {
    for (const lane of session.lanes) {
      const grouper = grouperFor(by, { session, project: projectOf(session), lane }, selection.clock);
      const estimates = lane.models.map(estimateFor);
      let warm = false;
      for (const request of lane.requests) {
        const known = hasUsage(request);
        const missed =
          warm && known && (request[4] & COMPACTION) === 0 && request[6] !== null && request[6] * 2 < (request[5] ?? 0);
        warm ||= known;
        if (!selection.covers(request[1] ?? undefined)) continue;
        const cost = known && !isInherited(request) ? estimates[request[3]]?.(request) : undefined;
        if (known && cost === undefined && !isInherited(request))
          unpriced.add(lane.models[request[3]]?.requested ?? UNKNOWN);
        count(totals, request, cost, missed);
        // A copied turn or request has its row in the session that made it.
        if (isInherited(request) && (by === 'turn' || by === 'request')) continue;
        const key = grouper.key(request);
        const row = upsert(rows, key, (): UsageRow => ({ key, ...grouper.label?.(request), ...noFigures() }));
        count(row, request, cost, missed);
        if (row.subagents && row.agentId !== lane.agentId && !row.subagents.includes(lane.agentId))
          row.subagents.push(lane.agentId);
      }
    }
  }
  const { notes, ...flags } = caveats(sessions, totals, new Set(allIds), countSeverity(diagnostics, 'error'));
  return {
    by,
    rows: [...rows.values()].map(finish).sort(orderFor(by)),
    totals: { ...finish(totals), ...flags, unpricedModels: [...unpriced].sort() },
    notes,
    diagnostics,
  };
}

function count(figures: Figures, request: RequestSummary, cost: number | undefined, missed: boolean): void {
  if (isInherited(request)) {
    addRequest(figures.inherited, request);
    return;
  }
  addRequest(figures, request);
  if (request[4] & FAILED) figures.retries++;
  if (missed) figures.cacheMisses++;
  if (cost !== undefined) figures.pricedCost = (figures.pricedCost ?? 0) + cost;
  else if (hasUsage(request)) figures.unpricedRequests++;
}

function finish<F extends Figures>(figures: F): F {
  const { inputTokens, cacheReadTokens, pricedCost, unpricedRequests } = figures;
  figures.cacheShare = inputTokens > 0 ? Math.round((cacheReadTokens / inputTokens) * 1e4) / 1e4 : null;
  figures.pricedCost = pricedCost === null ? null : Math.round(pricedCost * 1e9) / 1e9;
  figures.cost = unpricedRequests > 0 ? null : figures.pricedCost;
  return figures;
}

function orderFor(by: Grouping): (a: UsageRow, b: UsageRow) => number {
  if (by === 'day' || by === 'month') return (a, b) => compare(a.key, b.key);
  if (by === 'turn' || by === 'request') return (a, b) => compare(a.at ?? '', b.at ?? '');
  return (a, b) => b.inputTokens + b.outputTokens - (a.inputTokens + a.outputTokens) || compare(a.key, b.key);
}

function caveats(
  sessions: SessionSummary[],
  totals: Figures,
  found: ReadonlySet<string>,
  errors: number,
): { notes: string[]; incomplete: boolean; mayHoldUnmarkedCopies: boolean } {
  const lanes = sessions.flatMap((session) => session.lanes);
  const having = (flag: 'unrecordedSteps' | 'newerProtocol' | 'unmarkedCopies'): number =>
    lanes.filter((lane) => lane[flag]).length;
  const say = (amount: number, noun: string, rest: string): string[] =>
    amount > 0 ? [`${plural(amount, noun)} ${rest}`] : [];
  const missing = [
    ...say(totals.requestsWithoutUsage, 'request', 'without recorded usage'),
    ...say(having('unrecordedSteps'), 'agent', 'with steps whose usage is not recorded'),
    ...say(
      sum(lanes, ({ gaps }) => gaps.length),
      'damaged line',
      'in the journals',
    ),
    ...say(
      having('newerProtocol') + sum(sessions, ({ unreadable }) => unreadable),
      'journal',
      'that could not be interpreted',
    ),
    ...say(
      sum(sessions, (session) => session.missing.length),
      'agent',
      'with no journal',
    ),
    ...say(
      sum(sessions, ({ repaired }) => repaired.length),
      'journal',
      "that Kimi's repair cut short",
    ),
    ...say(
      sum(sessions, ({ damagedStreams }) => damagedStreams),
      'damaged stream',
      'in a bundle',
    ),
  ];
  if (missing.length === 0) missing.push(...say(errors, 'error', 'in reading the sources'));
  const orphans = lanes.filter(
    ({ forkOf, unmarkedCopies }) => forkOf !== undefined && !unmarkedCopies && !found.has(forkOf),
  ).length;
  const notes = [
    ...(missing.length > 0 ? [`The total is incomplete: ${missing.join('; ')}.`] : []),
    ...say(
      having('unmarkedCopies'),
      'session',
      'forked without a marker, or copied by hand: the total may hold unmarked copies, counted twice.',
    ),
    ...say(orphans, 'fork', 'whose source is not here: what was inherited from it is in no total, only shown apart.'),
  ];
  return { notes, incomplete: missing.length > 0, mayHoldUnmarkedCopies: having('unmarkedCopies') > 0 };
}
