// The figures of a row of `usage`.
import { hasUsage, type ModelRequest } from '../../session/request.js';
import { addRequest, noTokens, type Tokens } from '../../session/tokens.js';

export interface Figures extends Tokens {
  /** Cache reads as a share of the input, from 0 to 1; null with no input. */
  cacheShare: number | null;
  /** Attempts that failed or were cut off before any usage was reported. */
  retries: number;
  /** Requests that failed for a rate or quota limit. */
  limitHits: number;
  /** Requests after an agent's first that read less than half of their input from the cache. */
  cacheMisses: number;
  /** In US dollars: as the producer reported it, else an estimate; null unless every request with usage has a price. */
  cost: number | null;
  /** The estimate for those requests that have a price. */
  pricedCost: number | null;
  unpricedRequests: number;
  /** What producers reported, by currency. Absent if none did; Kimi Code never does. */
  reportedCost?: Record<string, number>;
  /** Copied history. It is in none of the other figures. */
  inherited: Tokens;
}

export const noFigures = (): Figures => ({
  ...noTokens(),
  cacheShare: null,
  retries: 0,
  cacheMisses: 0,
  cost: null,
  pricedCost: null,
  unpricedRequests: 0,
  inherited: noTokens(),
  limitHits: 0,
});

/** `dollars` is the request's cost, if it is known, and `missed` tells a cache miss. */
export function countRequest(
  figures: Figures,
  request: ModelRequest,
  dollars: number | undefined,
  missed: boolean,
): void {
  if (request.inherited) {
    addRequest(figures.inherited, request);
    return;
  }
  addRequest(figures, request);
  if (request.failed) figures.retries++;
  if (missed) figures.cacheMisses++;
  if (dollars !== undefined) figures.pricedCost = (figures.pricedCost ?? 0) + dollars;
  else if (hasUsage(request)) figures.unpricedRequests++;
  if (!request.cost) return;
  const { amount, currency } = request.cost;
  (figures.reportedCost ??= {})[currency] = rounded((figures.reportedCost[currency] ?? 0) + amount);
}

const rounded = (amount: number): number => Math.round(amount * 1e9) / 1e9;

export function finishFigures<F extends Figures>(figures: F): F {
  const { inputTokens, cacheReadTokens, pricedCost, unpricedRequests } = figures;
  figures.cacheShare = inputTokens > 0 ? Math.round((cacheReadTokens / inputTokens) * 1e4) / 1e4 : null;
  figures.pricedCost = pricedCost === null ? null : rounded(pricedCost);
  figures.cost = unpricedRequests > 0 ? null : figures.pricedCost;
  return figures;
}
