import { isKimi } from '../../asr/reference.js';
import { compare } from '../../base/collections.js';
import { countSeverity, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { withCatalog, type Catalog, type SummaryOptions } from '../../catalog/catalog.js';
import type { Selection } from '../../catalog/selection.js';
import { nameOfModel, type ModelName } from '../../session/lane-summary.js';
import { hasUsage } from '../../session/request.js';
import { cwdOf, type SessionSummary } from '../../session/summary.js';
import { checkLimit, GROUPINGS, USAGE_ORDERS, type Grouping, type UsageOrder } from '../choices.js';
import { projectNames } from '../projects.js';
import { caveatsOf, windowCaveats } from './caveats.js';
import { loadEstimates, type Estimate } from './estimates.js';
import { countRequest, finishFigures, noFigures, type Figures } from './figures.js';
import { UNKNOWN, type Counted, type Place } from './groups.js';
import { limitOf, type Limit } from './limits.js';
import { chooseModels } from './model-choice.js';
import { pricedRequests } from './priced.js';
import { checkPrices, type Prices } from './prices.js';
import { quotaOf, type Quota } from './quota.js';
import { parseResets, type ResetOptions, type Resets } from './resets.js';
import { UsageRows, type UsageRow } from './rows.js';
import { timelineOf } from './timeline.js';
import { scheduleFrom, WEEK_MS, windowsOf } from './windows.js';

export interface UsageOptions extends SummaryOptions, ResetOptions {
  /** `day` by default. With several, there is a row for each combination. */
  by?: Grouping | readonly Grouping[];
  /** Largest first. By default, rows that have a time go by that, and the others by tokens. */
  sort?: UsageOrder;
  /** Only so many rows: the first, or the latest where they go by time. 0 is all. The totals are of all. */
  limit?: number;
  prices?: Prices;
  /** Only the requests to these models, aliases or providers. Only they then open windows. */
  models?: readonly string[];
}

export type { UsageRow };

export interface UsageReport {
  /** The first of `groupings`. */
  by: Grouping;
  groupings: Grouping[];
  rows: UsageRow[];
  /** How many rows `limit` left out. */
  moreRows: number;
  totals: Figures & {
    /** Some spending is known not to be in the counts. Even without, they are what Kimi recorded: a lower bound. */
    incomplete: boolean;
    mayHoldUnmarkedCopies: boolean;
    unpricedModels: string[];
  };
  /** Each of `limitHits`, oldest first. */
  limits: Limit[];
  /** Where Kimi's sessions go by `window`, or by `week` with a weekly reset. It is of all sessions, selected or not. */
  quota?: Quota;
  /** The caveats, in words. */
  notes: string[];
  diagnostics: Diagnostic[];
}

export function checkOptions({ by = 'day', sort, limit = 0, prices }: UsageOptions): [Grouping, ...Grouping[]] {
  const [first = 'day', ...others] = new Set([by].flat());
  for (const grouping of [first, ...others])
    if (!GROUPINGS.includes(grouping))
      throw new UsageError(`cannot group by ${JSON.stringify(grouping)}; use ${GROUPINGS.join(', ')}`);
  if (sort !== undefined && !USAGE_ORDERS.includes(sort))
    throw new UsageError(`cannot sort by ${JSON.stringify(sort)}; use ${USAGE_ORDERS.join(', ')}`);
  checkLimit(limit);
  if (prices !== undefined) checkPrices(prices, 'prices');
  return [first, ...others];
}

/** All that a report is made from. */
export interface Spending {
  options: UsageOptions;
  sessions: SessionSummary[];
  /** A quota is the account's, so requests outside the selection count against it too. */
  everySession: SessionSummary[];
  allIds: ReadonlySet<string>;
  selection: Selection;
  resets: Resets;
  estimateFor: (model: ModelName) => Estimate;
  diagnostics: Diagnostic[];
}

/** The rows of these show a title, a prompt or a folder. */
const WITH_TEXT: Grouping[] = ['project', 'session', 'agent', 'turn'];

const UNFILTERED = { sessions: undefined, project: undefined, since: undefined, until: undefined };

/** With `since` or `until`, only the requests of that period count. */
export async function usageReport(options: UsageOptions = {}): Promise<UsageReport> {
  const groupings = checkOptions(options);
  return tabulate(await withCatalog(options, (catalog) => readSpending(catalog, options, groupings)), groupings);
}

function quotaPeriodOf(groupings: readonly Grouping[], { week }: Resets): Quota['period'] | undefined {
  if (groupings.includes('window')) return 'window';
  return groupings.includes('week') && week !== undefined ? 'week' : undefined;
}

/** Reads what it takes to tabulate by any of these groupings. */
export async function readSpending(catalog: Catalog, options: UsageOptions, groupings: Grouping[]): Promise<Spending> {
  const { selection, diagnostics } = catalog;
  const resets = parseResets(options, selection.clock);
  // A limit that was hit is shown with its prompt.
  const showsText = (all: SessionSummary[]): boolean => all.some(({ lanes }) => lanes.some((lane) => lane.limitHits));
  const sessions = await catalog.summaries(groupings.some((by) => WITH_TEXT.includes(by)) || showsText);
  const everySession =
    selection.isFiltered && quotaPeriodOf(groupings, resets)
      ? await withCatalog({ ...options, ...UNFILTERED }, (whole) => whole.summaries(() => false))
      : sessions;
  const models = sessions.flatMap(({ lanes }) => lanes.flatMap((lane) => lane.models));
  const estimateFor = await loadEstimates(models, options);
  return { options, sessions, everySession, allIds: new Set(catalog.ids), selection, resets, estimateFor, diagnostics };
}

export function tabulate(spending: Spending, groupings: [Grouping, ...Grouping[]]): UsageReport {
  const { options, sessions, everySession, selection, resets, diagnostics } = spending;
  const choice = chooseModels(options.models);
  const projectOf = projectNames(sessions.map(cwdOf));
  const table = new UsageRows(groupings, {
    clock: selection.clock,
    windowAt: groupings.includes('window') ? windowsOf(everySession, choice, resets.window) : undefined,
    weekAt: resets.week === undefined ? undefined : scheduleFrom(resets.week, WEEK_MS),
  });
  // A copied turn or request has its row in the session that made it.
  const hasCopies = !groupings.includes('turn') && !groupings.includes('request');
  const totals = noFigures();
  const unpriced = new Set<string>();
  const limits: Limit[] = [];

  function countLane(place: Place): void {
    const { lane } = place;
    const [rowOf, chosen] = [table.finderFor(place), choice(lane)];
    const counts = ({ at, model }: Counted): boolean => selection.covers(at) && chosen[model] !== false;
    for (const { request, cost, missed } of pricedRequests(lane, spending.estimateFor)) {
      if (!counts(request)) continue;
      if (hasUsage(request) && cost === undefined && !request.inherited)
        unpriced.add(nameOfModel(lane.models[request.model]) ?? UNKNOWN);
      countRequest(totals, request, cost, missed);
      if (request.inherited && !hasCopies) continue;
      const row = rowOf(request);
      countRequest(row, request, cost, missed);
      if (row.subagents && row.agentId !== lane.agentId && !row.subagents.includes(lane.agentId))
        row.subagents.push(lane.agentId);
    }
    for (const hit of lane.limitHits?.filter(counts) ?? []) {
      totals.limitHits++;
      rowOf(hit).limitHits++;
      limits.push(limitOf(hit, place));
    }
  }
  for (const session of sessions) {
    const installation = session.installation ?? options.homeInstallation ?? 'default';
    for (const lane of session.lanes) countLane({ session, project: projectOf(cwdOf(session)), installation, lane });
  }
  const { notes, ...flags } = caveatsOf(sessions, totals, spending.allIds, countSeverity(diagnostics, 'error'));
  const period = quotaPeriodOf(groupings, resets);
  const ofKimi = period ? everySession.filter(({ agentName }) => isKimi(agentName)) : [];
  const moments = timelineOf(ofKimi, choice);
  const quota = period && ofKimi.length > 0 ? quotaOf(period, moments, resets) : undefined;
  if (period) notes.push(...windowCaveats(quota?.isGuess ?? true, options.models?.length ? [] : moments));
  return {
    by: groupings[0],
    groupings,
    ...table.finish(options.sort, options.limit ?? 0),
    totals: { ...finishFigures(totals), ...flags, unpricedModels: [...unpriced].sort() },
    limits: limits.sort((a, b) => compare(a.at ?? '', b.at ?? '')),
    quota,
    notes,
    diagnostics,
  };
}
