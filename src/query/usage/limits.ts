// When a rate or quota limit was hit, and what was running.
import { toTimestamp } from '../../base/time.js';
import { nameOfModel } from '../../session/lane-summary.js';
import type { LimitHit } from '../../session/limits.js';
import { ownerOf, titleOf } from '../../session/summary.js';
import type { Place } from './groups.js';

export interface Limit {
  /** The failure, as a reference that `show` accepts. */
  ref: string;
  at: string | null;
  sessionId: string;
  agentId: string;
  title: string | null;
  project: string | null;
  /** The turn that was running; for a subagent, the one that started it. */
  turn: string | null;
  prompt: string | null;
  model: string | null;
  /** The start of the provider's error. */
  message: string;
}

export function limitOf({ recordId, at, turn, model, message }: LimitHit, { session, project, lane }: Place): Limit {
  const running = lane.turns[turn];
  const owner = running && ownerOf(session, lane, running);
  return {
    ref: `${session.id}/${lane.agentId}#${recordId}`,
    at: toTimestamp(at) ?? null,
    sessionId: session.id,
    agentId: lane.agentId,
    title: titleOf(session) ?? null,
    project: project ?? null,
    turn: owner ? `${session.id}/${owner.lane.agentId}#${owner.turn.recordId}` : null,
    prompt: owner?.turn.prompt ?? null,
    model: nameOfModel(lane.models[model]) ?? null,
    message,
  };
}
