// Explains one session, on any thread.
import type { Diagnostic } from '../../base/diagnostics.js';
import { readSession } from '../../catalog/read-session.js';
import type { SessionSource } from '../../catalog/reader.js';
import { loadReaders } from '../../catalog/readers.js';
import type { Known } from '../../redact/known.js';
import { ContextEvents } from '../../session/explain/events.js';
import { explainSession, type Explanation } from '../../session/explain/explanation.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import type { ModelRequest } from '../../session/request.js';
import { ownerOf, type SessionSummary } from '../../session/summary.js';
import { chooseModels } from '../usage/model-choice.js';

await loadReaders();

/** Which of a session's requests count. */
export interface Scope {
  since?: number;
  until?: number;
  models?: readonly string[];
  agentId?: string;
  /** The record that opened a turn of that agent's. The subagents that it ran count too. */
  turn?: string;
}

export interface ExplainTask {
  source: SessionSource;
  known: Known;
  scope: Scope;
}

export interface Explained extends Explanation {
  summary: SessionSummary;
  diagnostics: Diagnostic[];
}

export default function explainOne({ source, known, scope }: ExplainTask): Explained {
  const { since = -Infinity, until = Infinity, agentId, turn } = scope;
  const { sinks, summary, diagnostics } = readSession(source, known, () => new ContextEvents());
  const chosen = new Map(summary.lanes.map((lane) => [lane, chooseModels(scope.models)(lane)]));
  const isInScope = (lane: LaneSummary, request: ModelRequest): boolean => {
    const running = lane.turns[request.turn];
    if (turn === undefined || !running) return turn === undefined && lane.agentId === (agentId ?? lane.agentId);
    const owners = [{ lane, turn: running }, ownerOf(summary, lane, running)];
    return owners.some((owner) => owner.lane.agentId === agentId && owner.turn.recordId === turn);
  };
  const isWanted = (lane: LaneSummary, request: ModelRequest): boolean =>
    (request.at === undefined || (request.at >= since && request.at <= until)) &&
    chosen.get(lane)?.[request.model] !== false &&
    isInScope(lane, request);
  return { ...explainSession(summary, (id) => sinks.get(id), isWanted), summary, diagnostics };
}
