import { asName } from '../../base/json.js';
import type { Handler } from './state.js';

export const planRevision: Handler = (record, slot, lane) => {
  const key = asName(record.key);
  const path = key === undefined ? asName(record.path) : `agents/${lane.context.agentId}/${key}`;
  if (path === undefined || !lane.named.lacks(path)) return;
  lane.losses.add('plans');
  slot.notes.event = { kind: 'plan-missing', path };
};
