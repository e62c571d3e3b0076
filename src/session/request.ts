// A request to a model, and the compact form in which a lane's summary keeps it.
import type { Cost, Usage } from '../asr/model.js';

export interface ModelRequest extends Usage {
  recordId: string;
  at?: number;
  /** Indexes into the lane's lists. */
  turn: number;
  model: number;
  inherited: boolean;
  failed: boolean;
  compaction: boolean;
  /** Not one request, but the total that a stream states in place of figures for each. */
  isTotal: boolean;
  /** As the producer reported it. */
  cost?: Cost;
}

/** A tuple, because a home has millions. Null is unknown. Only this file knows the places. */
export type RequestSummary = [
  recordId: string,
  at: number | null,
  turn: number,
  model: number,
  flags: number,
  input: number | null,
  cacheRead: number | null,
  cacheWrite: number | null,
  output: number | null,
  cost?: Cost,
];

const [INHERITED, FAILED, COMPACTION, TOTAL] = [1, 2, 4, 8];

export function packRequest(request: ModelRequest): RequestSummary {
  const { inherited, failed, compaction, isTotal, cost } = request;
  const packed: RequestSummary = [
    request.recordId,
    request.at ?? null,
    request.turn,
    request.model,
    (inherited ? INHERITED : 0) | (failed ? FAILED : 0) | (compaction ? COMPACTION : 0) | (isTotal ? TOTAL : 0),
    request.inputTokens ?? null,
    request.cacheReadTokens ?? null,
    request.cacheWriteTokens ?? null,
    request.outputTokens ?? null,
  ];
  if (cost) packed.push({ amount: cost.amount, currency: cost.currency });
  return packed;
}

// By index, because taking an array apart by a pattern is slow until the code is hot.
export const unpackRequest = (packed: RequestSummary): ModelRequest => ({
  recordId: packed[0],
  at: packed[1] ?? undefined,
  turn: packed[2],
  model: packed[3],
  inherited: (packed[4] & INHERITED) !== 0,
  failed: (packed[4] & FAILED) !== 0,
  compaction: (packed[4] & COMPACTION) !== 0,
  isTotal: (packed[4] & TOTAL) !== 0,
  inputTokens: packed[5] ?? undefined,
  cacheReadTokens: packed[6] ?? undefined,
  cacheWriteTokens: packed[7] ?? undefined,
  outputTokens: packed[8] ?? undefined,
  cost: packed[9],
});

export const requestsOf = (lane: { requests: RequestSummary[] }): ModelRequest[] => lane.requests.map(unpackRequest);

export const hasUsage = (usage: Usage | undefined): boolean =>
  usage?.inputTokens !== undefined && usage.outputTokens !== undefined;

/** Whether a request read less than half of its input from the cache. An agent's first has none to read. */
export const missesCache = (request: ModelRequest): boolean =>
  hasUsage(request) &&
  !request.compaction &&
  !request.isTotal &&
  (request.cacheReadTokens ?? Infinity) * 2 < (request.inputTokens ?? 0);
