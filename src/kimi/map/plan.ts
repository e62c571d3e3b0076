import { asName } from '../../base/json.js';
import type { Handler } from './state.js';

export const planRevision: Handler = (record, _slot, lane) => {
  const key = asName(record.key);
  lane.named.expect(key === undefined ? asName(record.path) : `agents/${lane.context.agentId}/${key}`, 'plans');
};
