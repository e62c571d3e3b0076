import { CARRIED_OVER } from '../../asr/model.js';
import type { Handler } from './state.js';

/** A hole of zeros may have held many records, so the gap has no count. */
export const lostRecord: Handler = (record, slot, lane) => {
  const lost =
    record[CARRIED_OVER] === true ? 'was missing from the session that this one was made from' : 'a crash tore';
  slot.project({ type: 'gap', reason: 'not_retained', detail: `Line ${slot.line} stands for what ${lost}.` });
  lane.steps.noteGap();
};
