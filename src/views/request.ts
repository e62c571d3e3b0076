// A request in a lane's summary.
export const COPY = 1;
export const FAILED = 2;
export const COMPACTION = 4;

/** A tuple, because a home has millions. Null is unknown. `turn` and `model` are indexes into the lane's lists. */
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
];

export interface Tokens {
  /** Includes cache reads and writes. */
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
  requests: number;
  /** Failed, cancelled or unreported. Whatever they cost is not in the counts. */
  requestsWithoutUsage: number;
}

export const noTokens = (): Tokens => ({
  inputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  outputTokens: 0,
  requests: 0,
  requestsWithoutUsage: 0,
});

export const isInherited = (request: RequestSummary): boolean => (request[4] & COPY) !== 0;
export const hasUsage = (request: RequestSummary): boolean => request[5] !== null && request[8] !== null;

export function addRequest(tokens: Tokens, request: RequestSummary): void {
  tokens.inputTokens += request[5] ?? 0;
  tokens.cacheReadTokens += request[6] ?? 0;
  tokens.cacheWriteTokens += request[7] ?? 0;
  tokens.outputTokens += request[8] ?? 0;
  tokens.requests++;
  if (!hasUsage(request)) tokens.requestsWithoutUsage++;
}
