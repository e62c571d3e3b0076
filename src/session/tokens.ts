import type { Usage } from '../asr/model.js';
import { hasUsage, type ModelRequest } from './request.js';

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

export function addRequest(tokens: Tokens, request: ModelRequest): void {
  tokens.inputTokens += request.inputTokens ?? 0;
  tokens.cacheReadTokens += request.cacheReadTokens ?? 0;
  tokens.cacheWriteTokens += request.cacheWriteTokens ?? 0;
  tokens.outputTokens += request.outputTokens ?? 0;
  if (request.isTotal) return;
  tokens.requests++;
  if (!hasUsage(request)) tokens.requestsWithoutUsage++;
}

export function addTokens(tokens: Tokens, more: Tokens): Tokens {
  for (const name of Object.keys(noTokens()) as (keyof Tokens)[]) tokens[name] += more[name];
  return tokens;
}

export const sizeOf = ({ inputTokens = 0, outputTokens = 0 }: Usage): number => inputTokens + outputTokens;

/** Whether the counts rest on anything: a request with usage, or a session's total. */
export const hasRecordedUsage = (tokens: Tokens): boolean =>
  tokens.requests > tokens.requestsWithoutUsage || sizeOf(tokens) > 0;

/** There were requests, but none has usage: the counts are unknown, not zero. */
export const isUsageUnknown = (tokens: Tokens): boolean => tokens.requests > 0 && !hasRecordedUsage(tokens);
