// Undo stays native and deletes nothing. A note says where it reaches back to, so that views can mark it.
import { asCount } from '../../base/json.js';
import type { Handler } from './state.js';

/** 2.1 writes three records for one undo; this is the one that every release has. */
export const contextUndo: Handler = (record, slot, lane) => {
  const count = asCount(record.count);
  slot.notes.event = { kind: 'undo', count, from: count ? lane.undoable.splice(-count)[0] : undefined };
};

export const contextClear: Handler = (_record, slot, lane) => {
  slot.notes.event = { kind: 'context-cleared' };
  lane.undoable = [];
};
