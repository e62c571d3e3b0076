// The mapper: lines in, records out, and no I/O.
import type { AsrRecord } from '../../asr/model.js';
import { plural } from '../../base/diagnostics.js';
import { asObject, asString, type JsonObject } from '../../base/json.js';
import { MiB } from '../../base/limits.js';
import { toMillis } from '../../base/time.js';
import { annotate } from './annotate.js';
import type { JournalLine, LaneContext, LaneOutcome, LaterFacts } from './context.js';
import { markCopy } from './fork.js';
import { handlerFor } from './handlers.js';
import { copyOfMemory, type SavedMemory } from './memory.js';
import { Slot } from './slot.js';
import { LaneState } from './state.js';
import { declareRedaction, tail } from './tail.js';
import { declareUnfinished } from './tool.js';

/** The header waits for the settings that open a lane, but no longer than this. */
const HEADER_LINES = 64;
/** Past this, steps that have ended are let go early: a turn's whole mirror follows its last step. */
const HELD_BYTES = 16 * MiB;
const GAPS_REPORTED = 100;

export interface Resumption {
  /** What was known before the first of the lines. Without it, they are the lane's first. */
  memory?: SavedMemory;
  /** It is asked before each line. If that line begins a step, and so settles all before it, `save` is called. */
  wantsSaving(): boolean;
  /** Every record of the earlier lines has been handed out by then, and no other. */
  save(memory: SavedMemory): void;
}

/** Hands out the records a few at a time, as soon as they are final. */
export function* mapLane(
  lines: Iterable<JournalLine>,
  context: LaneContext,
  known: LaterFacts,
  resumption?: Resumption,
): Generator<AsrRecord[], LaneOutcome> {
  const mapper = new Mapper(new LaneState(context, known, resumption?.memory));
  for (const line of lines) {
    if (resumption?.wantsSaving() && mapper.settleBefore(line)) {
      yield mapper.ready.splice(0);
      resumption.save(copyOfMemory(mapper.lane));
    }
    mapper.take(line);
    if (mapper.ready.length > 0) yield mapper.ready.splice(0);
  }
  const outcome = mapper.end();
  yield mapper.ready;
  // Only now, because whoever took those records may have added a loss.
  const last = [...tail(mapper.lane)];
  for (const record of last) annotate(record, []);
  yield last;
  return outcome;
}

class Mapper {
  /** Records that nothing can change any more. */
  readonly ready: AsrRecord[] = [];
  #held: Slot[] = [];
  #heldBytes = 0;
  #lines = 0;

  constructor(readonly lane: LaneState) {}

  get #headerWaits(): boolean {
    return this.lane.inOpening && this.#lines <= HEADER_LINES;
  }

  /** If the line begins a step, does ahead of it what it would do first: close the open steps, and let go of all that is held. */
  settleBefore({ records: [record], problem, size }: JournalLine): boolean {
    const { lane } = this;
    const begins = record?.type === 'context.append_loop_event' && asObject(record.event)?.type === 'step.begin';
    const isPlain = problem === undefined && this.#heldBytes + size <= HELD_BYTES;
    if (!begins || !isPlain || lane.isTooNew || lane.steps.awaitsCompaction) return false;
    lane.inOpening = false;
    lane.steps.close('interrupted');
    this.#release();
    return true;
  }

  take({ number, size, native, redacted, records, problem }: JournalLine): void {
    const record = problem === undefined ? records[0] : undefined;
    const slot = new Slot(`L${number}`, number, timeOf(record), native);
    slot.notes.line = number;
    if (redacted) slot.notes.redacted = redacted;
    declareRedaction(redacted, this.lane.losses);
    this.#lines++;
    this.#heldBytes += size;

    if (record) this.#map(record, slot);
    else {
      this.#gap(slot, problem ?? '', records.length);
      for (const [index, salvaged] of records.entries()) {
        const place = new Slot(`L${number}s${index + 1}`, number, timeOf(salvaged), undefined);
        place.shared = { salvaged: true };
        this.#map(salvaged, place);
      }
    }
  }

  end(): LaneOutcome {
    const { steps, problems, calls, found, unknownTypes } = this.lane;
    steps.close();
    this.#release();
    declareUnfinished(this.lane);
    if (this.lane.gaps > GAPS_REPORTED) {
      problems.push({
        code: 'gap',
        message: `has ${plural(this.lane.gaps - GAPS_REPORTED, 'more damaged line')}, each kept in a gap`,
      });
    }
    for (const [type, { line, count }] of unknownTypes) {
      problems.push({
        code: 'unknown-type',
        line,
        message: `${plural(count, 'line')} of the unknown type ${JSON.stringify(type)} kept as vendor data`,
      });
    }
    const counts = Object.fromEntries([...unknownTypes].map(([type, { count }]) => [type, count]));
    return { laterFacts: found, spawns: calls.spawns(), unknownTypes: counts, problems };
  }

  #map(record: JsonObject, slot: Slot): void {
    const { lane } = this;
    const type = asString(record.type) ?? '';
    const handler = lane.isTooNew ? undefined : handlerFor(type);
    if (this.#heldBytes > HELD_BYTES && lane.steps.allEnded) lane.steps.close();
    const idle = lane.steps.idle;
    const closings = lane.steps.closings;

    markCopy(type, slot, lane);
    if (handler) handler(record, slot, lane);
    else if (!lane.isTooNew) lane.countUnknown(type, slot.line);

    // All that precedes this line is final if no step was open, or if this line closed them.
    if ((idle || lane.steps.closings > closings) && !this.#headerWaits) this.#release();
    this.#held.push(slot);
  }

  #gap(slot: Slot, problem: string, salvaged: number): void {
    const rescue = salvaged > 0 ? `; ${plural(salvaged, 'record')} at its end salvaged` : '';
    slot.project({ type: 'gap', reason: 'unparseable', count: 1, detail: `Line ${slot.line} is ${problem}${rescue}.` });
    markCopy('', slot, this.lane);
    if (this.lane.steps.idle && !this.#headerWaits) this.#release();
    this.#held.push(slot);
    this.lane.steps.noteGap();
    if (++this.lane.gaps <= GAPS_REPORTED) {
      this.lane.problems.push({
        code: 'gap',
        line: slot.line,
        message: `this line is ${problem}; it is kept whole in a gap${rescue}`,
      });
    }
  }

  #release(): void {
    const start = this.ready.length;
    if (this.lane.header) this.ready.push(this.lane.header);
    this.lane.header = undefined;
    for (const slot of this.#held) slot.finish(this.ready);
    for (let at = start; at < this.ready.length; at++) annotate(this.ready[at] as AsrRecord, this.lane.modelContext);
    this.#held = [];
    this.#heldBytes = 0;
  }
}

const timeOf = (record: JsonObject | undefined): number | undefined =>
  typeof record?.time === 'number' ? toMillis(record.time) : undefined;
