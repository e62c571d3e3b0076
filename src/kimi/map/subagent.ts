// The parent's side of a subagent. Its records stay vendor records, and add the link to the call and how the run ended.
import { asName, asObject, type JsonObject } from '../../base/json.js';
import { taskOutcomeOf } from './output.js';
import type { Slot } from './slot.js';
import type { Handler, LaneState } from './state.js';

export const subagentSpawned: Handler = (record, slot, lane) => {
  link(record, asName(record.subagentId), asName(record.subagentName), slot, lane);
};

export const subagentEnded: Handler = (record, slot) => {
  const [agentId, outcome] = [asName(record.subagentId), taskOutcomeOf((record.type as string).split('.')[1])];
  if (agentId !== undefined && outcome) slot.notes.endings = [{ agentId, outcome }];
};

export const taskStarted: Handler = (record, slot, lane) => {
  const info = asObject(record.info);
  if (info?.kind === 'agent') link(info, asName(info.agentId), asName(info.subagentType), slot, lane);
};

function link(
  run: JsonObject,
  agentId: string | undefined,
  role: string | undefined,
  slot: Slot,
  lane: LaneState,
): void {
  if (agentId === undefined) return;
  slot.notes.agents = [agentId];
  const callId = asName(run.parentToolCallId) ?? '';
  if (callId !== '') slot.notes.callId = callId;
  const call = lane.calls.unique(callId) ?? lane.steps.callerOf(callId)?.calls.find(({ id }) => id === callId);
  const unique = lane.calls.isUniqueCall(callId);
  // Before 2.1 only background runs are recorded, so the first one that we see may be a resumption.
  const resumes =
    call &&
    (asName(call.args.resume) !== undefined || Object.hasOwn(asObject(call.args.resume_agent_ids) ?? {}, agentId));
  lane.calls.noteRun(agentId, unique && !resumes ? { callId, role } : undefined);

  // A call whose step has closed is already written; the child's side of the link is enough.
  if (!unique || !call?.record || call.step !== lane.steps.current) return;
  const alone = (call.children ??= new Set()).add(agentId).size === 1;
  call.record.subagent = {
    session: alone ? lane.refTo(agentId) : undefined,
    role: alone || call.record.subagent?.role === role ? role : undefined,
    description: asName(call.args.description),
  };
}
