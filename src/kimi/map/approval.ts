import { asName, asObject } from '../../base/json.js';
import type { Handler } from './state.js';

const DECISIONS = new Map([
  ['approved', 'approved'],
  ['rejected', 'denied'],
  ['cancelled', 'cancelled'],
]);

export const approvalRequest: Handler = (record, slot) => {
  if (record.kind !== 'approval') return;
  const { action, toolName } = asObject(record.request) ?? {};
  slot.notes.event = { kind: 'approval-asked', callId: asName(record.toolCallId), message: asName(action ?? toolName) };
};

export const approvalResult: Handler = (record, slot, lane) => {
  const result = asObject(record.result);
  const native = asName(result?.decision);
  if (!result || native === undefined) return;
  const callId = asName(record.toolCallId);
  if (callId !== undefined) lane.calls.decide(callId);
  const answered = native !== 'cancelled';
  slot.project({
    type: 'approval',
    callId,
    // ASR-017: a vendor's own value starts with `_`.
    decision: DECISIONS.get(native) ?? `_${native}`,
    // A host can answer by itself, so a record alone proves no person. Only a person picks from a dialog.
    by: answered && asName(result.selectedLabel) !== undefined ? 'user' : undefined,
    scope: answered && result.scope === 'session' ? 'session' : undefined,
    subject: callId === undefined ? asName(record.action) : undefined,
  });
};
