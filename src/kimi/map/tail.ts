// The records that end a stream: what was never delivered, its losses, and its snapshot of the state.
import { AGENT_LANE, type AsrRecord, type Loss, type Redaction } from '../../asr/model.js';
import { total } from '../../base/collections.js';
import { unlessEmpty } from '../../base/json.js';
import { toTimestamp } from '../../base/time.js';
import { stateUpdatedAt } from '../state.js';
import { undelivered } from './delivery.js';
import type { LaneState } from './state.js';

export function declareRedaction(redaction: Redaction | undefined, losses: Set<Loss>): void {
  if (redaction && total(redaction.secrets) > 0) losses.add('secrets');
  if (redaction?.signatures) losses.add('provider_state');
}

export function* tail(lane: LaneState): Generator<AsrRecord> {
  const { context, losses, calls, stepMemory } = lane;
  yield* undelivered(lane);
  declareRedaction(context.stateRedacted, losses);
  // Kimi records nothing for a call that a mode or rule let through.
  if (calls.someUndecided()) losses.add('approvals');
  const missing = [...new Set([...losses, ...context.losses])].sort();
  if (stepMemory.hasUsageRecords)
    yield { type: 'session_info', id: 'losses', missing, local: { hasUsageRecords: true } };
  else if (missing.length > 0) yield { type: 'session_info', id: 'losses', missing };

  const { containerId, agentId, state, stateFile, stateRedacted } = context;
  const local = unlessEmpty({ updatedAt: toTimestamp(stateUpdatedAt(state)), stateFile, redacted: stateRedacted });
  yield { type: AGENT_LANE, id: 'agent-lane', kimi: { lane: { sessionId: containerId, agentId, state } }, local };
}
