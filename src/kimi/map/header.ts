// The records that frame a stream: its header, its losses and its snapshot tail.
import { AGENT_LANE, FORMAT_VERSION, KIMI, NATIVE_FORMAT } from '../../asr/model.js';
import type { AsrRecord, Loss, Redaction, Session } from '../../asr/model.js';
import { namespaceOf, sessionRef } from '../../asr/reference.js';
import { total } from '../../base/collections.js';
import { asName, unlessEmpty } from '../../base/json.js';
import { toMillis, toTimestamp } from '../../base/time.js';
import { PRODUCER, VERSION } from '../../base/version.js';
import { MAIN } from '../container.js';
import { agentEntry, stateTitle, stateUpdatedAt } from '../state.js';
import type { Hindsight, LaneContext } from './context.js';
import type { LaneState } from './state.js';

export function header(context: LaneContext, known: Hindsight): Session {
  const { containerId, installation, agentId, state, spawn } = context;
  const isMain = agentId === MAIN;
  const { parentId, role } = agentEntry(state, agentId);
  const source = asName(state?.forkedFrom);
  const missing: Loss[] = ['request_projection'];
  let parent: Session['parent'];

  if (isMain && source !== undefined) {
    if (known.forkLine > 0) parent = { session: sessionRef(namespaceOf(source, installation), MAIN), kind: 'fork' };
    else missing.push('copies');
  } else if (parentId !== undefined) {
    const session = sessionRef(namespaceOf(containerId, installation), parentId);
    parent = { session, kind: 'subagent', role: role ?? spawn?.role, callId: spawn?.callId };
    if (!spawn) missing.push('subagents');
  }
  return {
    type: 'session',
    id: 'session',
    formatVersion: FORMAT_VERSION,
    agent: { name: KIMI },
    sessionId: agentId,
    namespace: namespaceOf(containerId, installation),
    producer: { name: PRODUCER, version: VERSION, method: 'converter', source: NATIVE_FORMAT },
    startedAt: isMain ? toTimestamp(toMillis(state?.createdAt)) : undefined,
    title: isMain ? stateTitle(state) : undefined,
    cwd: context.cwd,
    parent,
    missing,
    local: isMain && source !== undefined ? { forkOf: source } : undefined,
  };
}

export function declareRedaction(redaction: Redaction | undefined, losses: Set<Loss>): void {
  if (redaction && total(redaction.secrets) > 0) losses.add('secrets');
  if (redaction?.signatures) losses.add('provider_state');
}

export function* tail({ context, losses, calls, steps }: LaneState): Generator<AsrRecord> {
  declareRedaction(context.stateRedacted, losses);
  // Kimi records nothing for a call that a mode or rule let through.
  if (calls.someUndecided()) losses.add('approvals');
  const missing = [...new Set([...losses, ...context.losses])].sort();
  if (steps.hasUsageRecords) yield { type: 'session_info', id: 'losses', missing, local: { hasUsageRecords: true } };
  else if (missing.length > 0) yield { type: 'session_info', id: 'losses', missing };

  const { containerId, agentId, state, stateFile, stateRedacted } = context;
  const local = unlessEmpty({ updatedAt: toTimestamp(stateUpdatedAt(state)), stateFile, redacted: stateRedacted });
  yield { type: AGENT_LANE, id: 'agent-lane', kimi: { lane: { sessionId: containerId, agentId, state } }, local };
}
