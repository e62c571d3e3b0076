// Copied history: a session fork's prefix, and the opening of an agent-level fork.
import { asName, type JsonObject } from '../../base/json.js';
import { agentEntry } from '../state.js';
import type { Slot } from './slot.js';
import type { Handler, LaneState } from './state.js';

export const forked: Handler = (_record, slot, lane) => {
  lane.steps.close();
  slot.notes.event = { kind: 'forked' };
  if (lane.found.forkLine === 0 && asName(lane.context.state?.forkedFrom) === undefined) {
    const message =
      'has a fork marker, but state.json names no source; the lines before it get no link, and count as inherited';
    lane.problems.push({ code: 'fork-source-unknown', line: slot.line, message });
  }
  lane.found.forkLine = slot.line;
};

export function markCopy(type: string, slot: Slot, lane: LaneState): void {
  const { known, context } = lane;
  if (slot.line < known.forkLine) {
    const source = asName(context.state?.forkedFrom);
    if (source === undefined) slot.shared = { ...slot.shared, inherited: true };
    else slot.copiedFrom = { session: lane.refTo(context.agentId, source) };
  } else if (slot.line < known.openingEnd && type === 'context.append_message') {
    const source = agentEntry(context.state, context.agentId).forkedFrom;
    if (source !== undefined) slot.copiedFrom = { session: lane.refTo(source) };
  }
}

/** An agent-level fork has no marker. Its copy ends before the last reminder that announces it, ahead of its first turn. */
export function noteOpening(origin: JsonObject | undefined, slot: Slot, lane: LaneState): void {
  if (!lane.inOpening || agentEntry(lane.context.state, lane.context.agentId).forkedFrom === undefined) return;
  const announces = origin?.kind === 'injection' && (origin.variant === 'btw' || origin.variant === 'fork_context');
  if (announces) lane.found.openingEnd = slot.line;
  else if (!lane.openingMarked) lane.found.openingEnd = slot.line + 1;
  lane.openingMarked ||= announces;
}
