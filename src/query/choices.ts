// Apart from the views themselves, so that naming a choice loads none of them.
import { UsageError } from '../base/diagnostics.js';

export const GROUPINGS = [
  'day',
  'month',
  'project',
  'session',
  'agent',
  'model',
  'turn',
  'request',
  'agent-name',
  'hour',
  'week',
  'window',
  'installation',
] as const;
export type Grouping = (typeof GROUPINGS)[number];

export const LIST_ORDERS = ['activity', 'started', 'tokens', 'prompts', 'size', 'title', 'project'] as const;
export type ListOrder = (typeof LIST_ORDERS)[number];

export const USAGE_ORDERS = ['tokens', 'cost', 'requests'] as const;
export type UsageOrder = (typeof USAGE_ORDERS)[number];

export const HIT_ORDERS = ['best', 'newest'] as const;
export type HitOrder = (typeof HIT_ORDERS)[number];

export const HIT_KINDS = [
  'prompt',
  'reply',
  'thinking',
  'tool-input',
  'tool-output',
  'summary',
  'injected',
  'error',
  'undelivered',
  'title',
] as const;
export type HitKind = (typeof HIT_KINDS)[number];

/** The programs in which a session can go on. */
export const AGENTS = ['kimi', 'claude-code', 'codex', 'opencode'] as const;
export type Agent = (typeof AGENTS)[number];

export function checkLimit(limit: number): void {
  if (!Number.isInteger(limit) || limit < 0) throw new UsageError('--limit must be a whole number from 0');
}
