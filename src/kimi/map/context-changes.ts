// Maps the records that take something out of the model's context: a compaction, an undo and a clearing.
// None of them deletes a line. Notes say what each of them reaches, so that views can mark it.
import { asCount, asName, asObject, asString } from '../../base/json.js';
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
  slot.notes.compaction = {
    summary: record.summary === summary ? undefined : asName(record.summary),
    ...lane.compactionAsked,
    messages: asCount(record.compactedCount ?? record.count),
    tokensBefore: asCount(record.tokensBefore),
    tokensAfter: asCount(record.tokensAfter),
    keptInputs: record.legacyTail === true ? undefined : asCount(record.keptUserMessageCount),
    keptOldest: asCount(record.keptHeadUserMessageCount),
  };
  lane.compactionAsked = undefined;
  lane.losses.add('compaction_extent');
  lane.undoable = [];
};

export const compactionBegin: Handler = (record, _slot, lane) => {
  lane.compactionAsked = { trigger: asName(record.source), instruction: asName(record.instruction) };
  lane.stepMemory.compacting = true;
};

export const compactionEnd: Handler = (record, _slot, lane) => {
  if (record.type === 'full_compaction.cancel') lane.compactionAsked = undefined;
  lane.stepMemory.compacting = false;
};

/** 2.1 writes three records for one undo; this is the one that every release has. */
export const contextUndo: Handler = (record, slot, lane) => {
  const count = asCount(record.count);
  slot.notes.event = { kind: 'undo', count, from: count ? lane.undoable.splice(-count)[0] : undefined };
};

export const contextClear: Handler = (_record, slot, lane) => {
  slot.notes.event = { kind: 'context-cleared' };
  lane.undoable = [];
};
