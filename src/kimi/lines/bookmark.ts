// A bookmark is a checkpoint for a reader that only counts requests. It holds no text and no IDs, so it stays small
// however long the lane is. Calls, undos and compactions after it are not tied to what came before.
import type { Loss } from '../../asr/model.js';
import type { Position } from '../../base/input-file.js';
import { noLaterFacts, type LaterFacts } from '../map/context.js';
import { mapLane } from '../map/index.js';
import { LaneMemory } from '../map/memory.js';
import { drain, journalLines, type LaneInput, type Sink } from './lane.js';
import type { Checkpoint } from './resume.js';

export interface Bookmark {
  position: Position;
  copies: Pick<LaterFacts, 'forkLine' | 'openingEnd'>;
  losses: Loss[];
  modelAlias?: string;
  isCompacting: boolean;
}

export const bookmarkOf = ({ position, known, memory }: Checkpoint<unknown>): Bookmark => ({
  position,
  copies: { forkLine: known.forkLine, openingEnd: known.openingEnd },
  losses: [...memory.losses],
  modelAlias: memory.modelAlias,
  isCompacting: memory.stepMemory.compacting,
});

/** Maps the lines from the bookmark on. Returns false if they make copies of earlier ones, which must be counted anew. */
export function countFrom(bookmark: Bookmark, input: LaneInput, sink: Sink): boolean {
  const { position, copies, losses, modelAlias, isCompacting } = bookmark;
  const memory = Object.assign(new LaneMemory(), { losses: new Set(losses), modelAlias, inOpening: false });
  memory.stepMemory.compacting = isCompacting;
  const lines = journalLines({ ...input, lines: (options) => input.lines({ ...options, from: position }) });
  const resumption = { memory, wantsSaving: () => false, save: () => undefined };
  const { laterFacts } = drain(mapLane(lines, input.context, { ...noLaterFacts(), ...copies }, resumption), sink);
  return laterFacts.forkLine <= copies.forkLine;
}
