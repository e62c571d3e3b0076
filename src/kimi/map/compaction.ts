import { asObject, asString } from '../../base/json.js';
import { contentOf } from './content.js';
import type { Handler } from './state.js';

/** No gap follows, because the earlier lines are still there; no extent is claimed, because Kimi records none. */
export const applyCompaction: Handler = (record, slot, lane) => {
  // An old form holds a whole message.
  const summary = asString(record.contextSummary) ?? asObject(record.summary)?.content ?? record.summary;
  slot.project({
    type: 'message',
    role: 'user',
    author: 'harness',
    origin: 'compaction',
    content: contentOf(summary, slot, lane),
  });
  lane.losses.add('compaction_extent');
  lane.undoable = [];
};

export const compactionBegin: Handler = (_record, _slot, lane) => {
  lane.stepMemory.compacting = true;
};

export const compactionEnd: Handler = (_record, _slot, lane) => {
  lane.stepMemory.compacting = false;
};
