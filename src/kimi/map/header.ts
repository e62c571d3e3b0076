// The first record of a stream.
import { FORMAT_VERSION, KIMI, NATIVE_FORMAT, type Loss, type Session } from '../../asr/model.js';
import { MAIN, namespaceOf, sessionRef } from '../../asr/reference.js';
import { asName } from '../../base/json.js';
import { toMillis, toTimestamp } from '../../base/time.js';
import { PRODUCER, VERSION } from '../../base/version.js';
import { agentEntry, stateTitle } from '../state.js';
import type { LaneContext, LaterFacts } from './context.js';

export function header(context: LaneContext, known: LaterFacts): Session {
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
