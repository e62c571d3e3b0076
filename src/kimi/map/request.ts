import { asString } from '../../base/json.js';
import { instructions, offerTools } from './settings.js';
import type { Handler } from './state.js';

export const llmRequest: Handler = (record, slot, lane) => {
  lane.steps.request(record, slot);
  // A snapshot is written once, so the return to an earlier tool table shows only here.
  const hash = asString(record.toolsHash);
  if (record.kind !== 'compaction' && hash !== undefined && hash !== lane.toolsHash) {
    if (lane.toolTables.has(hash)) slot.derive(offerTools(hash, lane));
    else lane.losses.add('tools');
  }
  if (typeof record.systemPrompt === 'string') slot.derive(instructions(record.systemPrompt));
};

export const usageRecord: Handler = (record, slot, lane) => {
  lane.steps.report(record, slot);
  // The reply has only now come in, so what the file history said until here was about a subagent's edits.
  if (lane.baselines.size > 0) lane.baselines.clear();
};
