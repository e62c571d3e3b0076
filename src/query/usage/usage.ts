import { compare } from '../../base/collections.js';
import { countSeverity, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { withCatalog, type SummaryOptions } from '../../catalog/catalog.js';
import { nameOfModel, type LaneSummary, type ModelName } from '../../session/lane-summary.js';
import { hasUsage, requestsOf, type ModelRequest } from '../../session/request.js';
import { cwdOf, type SessionSummary } from '../../session/summary.js';
import { checkLimit, GROUPINGS, USAGE_ORDERS, type Grouping, type UsageOrder } from '../choices.js';
import { projectNames } from '../projects.js';
import { caveatsOf } from './caveats.js';
import { loadEstimates, type Estimate } from './estimates.js';
import { countRequest, finishFigures, noFigures, type Figures } from './figures.js';
import { UNKNOWN, type Place } from './groups.js';
import { limitOf, type Limit } from './limits.js';
import { checkPrices, type Prices } from './prices.js';
import { UsageRows, type UsageRow } from './rows.js';
import { windowsOf } from './windows.js';

export interface UsageOptions extends SummaryOptions {
  /** `day` by default. With several, there is a row for each combination. */
  by?: Grouping | readonly Grouping[];
  /** Largest first. By default, rows that have a time go by that, and the others by tokens. */
  sort?: UsageOrder;
  /** Only so many rows: the first, or the latest where they go by time. 0 is all. The totals are of all. */
  limit?: number;
  prices?: Prices;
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
  /** The caveats, in words. */
  notes: string[];
  diagnostics: Diagnostic[];
}

function checkOptions({ by = 'day', sort, limit = 0, prices }: UsageOptions): [Grouping, ...Grouping[]] {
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

/** With `since` or `until`, only the requests of that period count. */
export async function usageReport(options: UsageOptions = {}): Promise<UsageReport> {
  const groupings = checkOptions(options);
  // A limit that was hit is shown with its prompt.
  const showsText = (all: SessionSummary[]): boolean => all.some(({ lanes }) => lanes.some((lane) => lane.limitHits));
  const { sessions, allIds, selection, diagnostics } = await withCatalog(options, async (catalog) => ({
    sessions: await catalog.summaries(groupings.some((by) => WITH_TEXT.includes(by)) || showsText),
    allIds: catalog.ids,
    selection: catalog.selection,
    diagnostics: catalog.diagnostics,
  }));
  const models = sessions.flatMap(({ lanes }) => lanes.flatMap((lane) => lane.models));
  const estimateFor = await loadEstimates(models, options);
  const projectOf = projectNames(sessions.map(cwdOf));
  // A quota is the account's, so requests outside the selection open windows too.
  const everySession = async (): Promise<SessionSummary[]> =>
    selection.isFiltered
      ? withCatalog({ ...options, ...UNFILTERED }, (catalog) => catalog.summaries(() => false))
      : sessions;
  const windowAt = groupings.includes('window') ? windowsOf(await everySession()) : undefined;
  const table = new UsageRows(groupings, { clock: selection.clock, windowAt });
  // A copied turn or request has its row in the session that made it.
  const hasCopies = !groupings.includes('turn') && !groupings.includes('request');
  const totals = noFigures();
  const unpriced = new Set<string>();
  const limits: Limit[] = [];

  function countLane(place: Place): void {
    const { lane } = place;
    const rowOf = table.finderFor(place);
    for (const { request, cost, missed } of pricedRequests(lane, estimateFor)) {
      if (!selection.covers(request.at)) continue;
      if (hasUsage(request) && cost === undefined && !request.inherited)
        unpriced.add(nameOfModel(lane.models[request.model]) ?? UNKNOWN);
      countRequest(totals, request, cost, missed);
      if (request.inherited && !hasCopies) continue;
      const row = rowOf(request);
      countRequest(row, request, cost, missed);
      if (row.subagents && row.agentId !== lane.agentId && !row.subagents.includes(lane.agentId))
        row.subagents.push(lane.agentId);
    }
    for (const hit of lane.limitHits?.filter(({ at }) => selection.covers(at)) ?? []) {
      totals.limitHits++;
      rowOf(hit).limitHits++;
      limits.push(limitOf(hit, place));
    }
  }
  for (const session of sessions) {
    const installation = session.installation ?? options.homeInstallation ?? 'default';
    for (const lane of session.lanes) countLane({ session, project: projectOf(cwdOf(session)), installation, lane });
  }
  const { notes, ...flags } = caveatsOf(sessions, totals, new Set(allIds), countSeverity(diagnostics, 'error'));
  return {
    by: groupings[0],
    groupings,
    ...table.finish(options.sort, options.limit ?? 0),
    totals: { ...finishFigures(totals), ...flags, unpricedModels: [...unpriced].sort() },
    limits: limits.sort((a, b) => compare(a.at ?? '', b.at ?? '')),
    notes,
    diagnostics,
  };
}

/** The rows of these show a title, a prompt or a folder. */
const WITH_TEXT: Grouping[] = ['project', 'session', 'agent', 'turn'];

const UNFILTERED = { sessions: undefined, project: undefined, since: undefined, until: undefined };

/** Each request with its cost in dollars, if that is known, and whether it missed the cache. */
function pricedRequests(
  lane: LaneSummary,
  estimateFor: (model: ModelName) => Estimate,
): { request: ModelRequest; cost?: number; missed: boolean }[] {
  const estimates = lane.models.map(estimateFor);
  const requests = requestsOf(lane);
  const hasOwnUsage = requests.some((request) => !request.isTotal && !request.inherited && hasUsage(request));
  let warm = false;
  return requests.map((request) => {
    const { inherited, inputTokens = 0, cacheReadTokens = Infinity } = request;
    const known = hasUsage(request);
    const missed = warm && known && !request.compaction && !request.isTotal && cacheReadTokens * 2 < inputTokens;
    warm ||= known;
    // A stated total is not added to the estimates for the requests that it covers.
    const reported =
      request.cost?.currency === 'USD' && !(request.isTotal && hasOwnUsage) ? request.cost.amount : undefined;
    const cost = inherited ? undefined : (reported ?? (known ? estimates[request.model]?.(request) : undefined));
    return { request, cost, missed };
  });
}
