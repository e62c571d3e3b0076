import type { LaneSummary, ModelName } from '../../session/lane-summary.js';
import { hasUsage, missesCache, requestsOf, type ModelRequest } from '../../session/request.js';
import type { Estimate } from './estimates.js';

/** Each request with its cost in dollars, if that is known, and whether it missed the cache. */
export function pricedRequests(
  lane: Pick<LaneSummary, 'models' | 'requests'>,
  estimateFor: (model: ModelName) => Estimate,
): { request: ModelRequest; cost?: number; missed: boolean }[] {
  const estimates = lane.models.map(estimateFor);
  const requests = requestsOf(lane);
  const hasOwnUsage = requests.some((request) => !request.isTotal && !request.inherited && hasUsage(request));
  let warm = false;
  return requests.map((request) => {
    const known = hasUsage(request);
    const missed = warm && missesCache(request);
    warm ||= known;
    // A stated total is not added to the estimates for the requests that it covers.
    const reported =
      request.cost?.currency === 'USD' && !(request.isTotal && hasOwnUsage) ? request.cost.amount : undefined;
    const cost = request.inherited
      ? undefined
      : (reported ?? (known ? estimates[request.model]?.(request) : undefined));
    return { request, cost, missed };
  });
}
