// What the status line has no time to work out. A background process leaves it in the cache, for each open session.
import { MAIN } from '../../asr/reference.js';
import { Cache } from '../../base/cache.js';
import type { MarkedLane } from '../../catalog/follow/live-session.js';
import { nameOfModel, type ModelName } from '../../session/lane-summary.js';
import { requestsOf, type ModelRequest } from '../../session/request.js';
import { isDamaged } from '../../session/shortfalls.js';
import type { SessionSummary } from '../../session/summary.js';
import type { Settings } from '../settings.js';
import type { Estimate } from '../usage/estimates.js';
import { countRequest, type Figures } from '../usage/figures.js';
import { providerOf } from '../usage/model-choice.js';
import { pricedRequests } from '../usage/priced.js';
import type { Price } from '../usage/prices.js';
import type { Moment } from '../usage/timeline.js';

export interface Snapshot {
  lanes: MarkedLane[];
  /** The session's figures before the cuts in its lanes. */
  earlier: Figures;
  /** `usage` knows of damage to the session, or of a part of it that lies elsewhere. */
  isDamaged: boolean;
  /** It is absent until the other sessions have been read. */
  window?: {
    madeAt: number;
    /** That of the session, or before its first request, the one that was used last. */
    provider?: string;
    /** The start of the window that was open then, or else `madeAt`. Earlier requests no longer matter. */
    from: number;
    /** The requests to that provider since then, summed up: those of other sessions, and this one's before the cuts. */
    moments: Moment[];
  };
  /** The price library is slow to load. A name whose price is not flat has null here. */
  listPrices: [name: string, price: Price | null][];
  /** The dollars of the requests after the cuts, by `costKey`. */
  costs: Record<string, number | undefined>;
}

export type StatusLineSettings = Omit<Settings, 'file' | 'diagnostics'>;

/** It holds one snapshot, under the session's ID. */
export function snapshotCache(sessionId: string, settings: StatusLineSettings): Cache<Snapshot> {
  const { sources, archive, prices, resetAt } = settings;
  return new Cache('facts', ['snapshot', sessionId, process.env.KIMI_CODE_HOME], [sources, archive, prices, resetAt]);
}

export const costKey = (model: ModelName, request: ModelRequest): string =>
  [nameOfModel(model), request.at, request.inputTokens, request.cacheReadTokens, request.outputTokens].join();

export function addSession(
  figures: Figures,
  session: SessionSummary | undefined,
  estimateFor: (model: ModelName) => Estimate,
): Figures {
  for (const lane of session?.lanes ?? [])
    for (const { request, cost, missed } of pricedRequests(lane, estimateFor))
      countRequest(figures, request, cost, missed);
  return figures;
}

/** A step that has only just begun is unrecorded too, and that is no damage. */
export const hasDamage = (session: SessionSummary): boolean =>
  isDamaged({ ...session, lanes: session.lanes.map((lane) => ({ ...lane, unrecordedSteps: false })) });

/** The provider that the main agent asked last. */
export function providerOfSession(session: SessionSummary | undefined): string | undefined {
  const lane = session?.lanes.find(({ agentId }) => agentId === MAIN);
  const providers = lane?.models.map(providerOf) ?? [];
  const last = lane && requestsOf(lane).findLast(({ model }) => providers[model] !== undefined);
  return last && providers[last.model];
}
