import type { Handler } from './state.js';

/** What `doctor` writes in the place of a record that is gone. */
export const LOST_RECORD = 'kimi_asr.lost_record';

/** A hole of zeros may have held many records, so the gap has no count. */
export const lostRecord: Handler = (_record, slot, lane) => {
  slot.project({ type: 'gap', reason: 'not_retained', detail: `Line ${slot.line} stands for what a crash tore.` });
  lane.steps.noteGap();
};
