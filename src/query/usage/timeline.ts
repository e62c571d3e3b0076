// All requests and limit hits in the order of time, whichever session made them. A quota is the account's.
import type { LaneSummary } from '../../session/lane-summary.js';
import { hasUsage, requestsOf } from '../../session/request.js';
import { isDamaged } from '../../session/shortfalls.js';
import type { SessionSummary } from '../../session/summary.js';
import { sizeOf } from '../../session/tokens.js';
import { providerOf, type ModelChoice } from './model-choice.js';

export interface Moment {
  at: number;
  provider?: string;
  tokens: number;
  /** Its tokens are not recorded, or its session is damaged. */
  isIncomplete: boolean;
  isHit: boolean;
}

function momentsOf(
  lane: Pick<LaneSummary, 'models' | 'requests' | 'limitHits'>,
  hasDamage: boolean,
  chosen: readonly boolean[],
  withCopies: boolean,
): Moment[] {
  const providers = lane.models.map(providerOf);
  const moments: Moment[] = [];
  const add = (
    { at, model }: { at?: number; model: number },
    tokens: number,
    isKnown: boolean,
    isHit = false,
  ): void => {
    if (at === undefined || chosen[model] === false) return;
    const provider = providers[model] ?? (isHit ? providers.findLast(Boolean) : undefined);
    moments.push({ at, provider, tokens, isIncomplete: hasDamage || !isKnown, isHit });
  };
  for (const request of requestsOf(lane))
    if (withCopies || !request.inherited) add(request, sizeOf(request), hasUsage(request));
  for (const hit of lane.limitHits ?? []) add(hit, 0, true, true);
  return moments;
}

export function timelineOf(
  sessions: readonly SessionSummary[],
  choice: ModelChoice,
  { withCopies = false } = {},
): Moment[] {
  return sessions
    .flatMap((session) => {
      const hasDamage = isDamaged(session);
      return session.lanes.flatMap((lane) => momentsOf(lane, hasDamage, choice(lane), withCopies));
    })
    .sort((a, b) => a.at - b.at);
}
