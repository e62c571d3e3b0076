import { compare, upsert } from '../../base/collections.js';
import { countSeverity, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { loadSummaries, type SummaryOptions } from '../../catalog/summaries/summaries.js';
import { nameOfModel } from '../../session/lane-summary.js';
import { hasUsage, requestsOf } from '../../session/request.js';
import { GROUPINGS, type Grouping } from '../choices.js';
import { projectNames } from '../projects.js';
import { caveatsOf } from './caveats.js';
import { loadEstimates } from './estimates.js';
import { countRequest, finishFigures, noFigures, type Figures } from './figures.js';
import { grouperFor, UNKNOWN, type RowLabel } from './groups.js';
import { checkPrices, type Prices } from './prices.js';

export interface UsageOptions extends SummaryOptions {
  /** `day` by default. */
  by?: Grouping;
  prices?: Prices;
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

/** With `since` or `until`, only the requests of that period count. */
export async function usageReport(options: UsageOptions = {}): Promise<UsageReport> {
  const { by = 'day' } = options;
  if (!GROUPINGS.includes(by))
    throw new UsageError(`cannot group by ${JSON.stringify(by)}; use ${GROUPINGS.join(', ')}`);
  if (options.prices !== undefined) checkPrices(options.prices, 'prices');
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
      const requests = requestsOf(lane);
      const hasOwnUsage = requests.some((request) => !request.isTotal && !request.inherited && hasUsage(request));
      let warm = false;
      for (const request of requests) {
        const { inherited, inputTokens = 0, cacheReadTokens = Infinity } = request;
        const known = hasUsage(request);
        const missed = warm && known && !request.compaction && !request.isTotal && cacheReadTokens * 2 < inputTokens;
        warm ||= known;
        if (!selection.covers(request.at)) continue;
        // A stated total is not added to the estimates for the requests that it covers.
        const reported =
          request.cost?.currency === 'USD' && !(request.isTotal && hasOwnUsage) ? request.cost.amount : undefined;
        const cost = inherited ? undefined : (reported ?? (known ? estimates[request.model]?.(request) : undefined));
        if (known && cost === undefined && !inherited) unpriced.add(nameOfModel(lane.models[request.model]) ?? UNKNOWN);
        countRequest(totals, request, cost, missed);
        // A copied turn or request has its row in the session that made it.
        if (inherited && (by === 'turn' || by === 'request')) continue;
        const key = grouper.key(request);
        const row = upsert(rows, key, (): UsageRow => ({ key, ...grouper.label?.(request), ...noFigures() }));
        countRequest(row, request, cost, missed);
        if (row.subagents && row.agentId !== lane.agentId && !row.subagents.includes(lane.agentId))
          row.subagents.push(lane.agentId);
      }
    }
  }
  const { notes, ...flags } = caveatsOf(sessions, totals, new Set(allIds), countSeverity(diagnostics, 'error'));
  return {
    by,
    rows: [...rows.values()].map(finishFigures).sort(orderFor(by)),
    totals: { ...finishFigures(totals), ...flags, unpricedModels: [...unpriced].sort() },
    notes,
    diagnostics,
  };
}

function orderFor(by: Grouping): (a: UsageRow, b: UsageRow) => number {
  if (by === 'day' || by === 'month') return (a, b) => compare(a.key, b.key);
  if (by === 'turn' || by === 'request') return (a, b) => compare(a.at ?? '', b.at ?? '');
  return (a, b) => b.inputTokens + b.outputTokens - (a.inputTokens + a.outputTokens) || compare(a.key, b.key);
}
