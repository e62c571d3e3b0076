// One lane, from lines to records.
import type { AsrRecord } from '../../asr/model.js';
import type { LineOptions } from '../../base/input-file.js';
import type { Cleaner } from '../../redact/cleaner.js';
import {
  isSettled,
  noLaterFacts,
  type JournalLine,
  type LaneContext,
  type LaneOutcome,
  type LaterFacts,
} from '../map/context.js';
import { mapLane } from '../map/index.js';
import { readLine, type SourceLine } from './journal.js';
import { skimLines } from './skim.js';

export interface LaneInput {
  context: LaneContext;
  /** The same lines each time it is called. */
  lines: (options?: LineOptions) => Iterable<SourceLine>;
  clean?: Cleaner;
  /** For readers that count: most replies, tool calls and vendor records are left out, nothing is cleaned, and no native line is to be used. */
  skim?: boolean;
}

/**
 * Takes a lane's records, of whose native lines it may use only the bytes.
 * It is disposed of and begun again when the lane needs a second pass.
 */
export interface Sink extends Partial<Disposable> {
  add(record: AsrRecord): void;
}

export const journalLines = (input: LaneInput, brief = true): Iterable<JournalLine> =>
  input.skim ? skimLines(input.lines) : readLines(input, brief);

function* readLines({ lines, clean }: LaneInput, brief: boolean): Generator<JournalLine> {
  for (const raw of lines()) {
    const line = readLine(raw, clean, brief);
    if (line) yield line;
  }
}

/** Maps a lane into a sink, which the caller then owns. */
export function convertLane<S extends Sink>(input: LaneInput, open: () => S): { sink: S; outcome: LaneOutcome } {
  return inPasses(open, (sink, known) => ({
    outcome: drain(mapLane(journalLines(input), input.context, known), sink),
  }));
}

/**
 * Most lanes take one pass. A fork's boundary and a repeated call ID change earlier records, so those lanes take
 * another, with a new sink and knowing the later facts. A pass that is `resumed` goes before both, because what it
 * knows is from a shorter journal, and only a guess.
 */
export function inPasses<S extends Sink, Result extends { outcome: LaneOutcome }>(
  open: () => S,
  pass: (sink: S, known: LaterFacts) => Result,
  resumed?: { sink: S; known: LaterFacts },
): Result & { sink: S; isSettled: boolean } {
  let { sink, known } = resumed ?? { sink: open(), known: noLaterFacts() };
  for (let passesLeft = resumed ? 3 : 2; ; sink = open()) {
    let isFinal = false;
    try {
      const result = pass(sink, known);
      const settled = isSettled(known, result.outcome.laterFacts);
      isFinal = settled || --passesLeft === 0;
      if (isFinal) return { ...result, sink, isSettled: settled };
      known = result.outcome.laterFacts;
    } finally {
      if (!isFinal) sink[Symbol.dispose]?.();
    }
  }
}

/** A lane's records, one by one. A record cannot be taken back once it is handed out, so this always looks ahead first. */
export function* streamLane(input: LaneInput, onEnd?: (outcome: LaneOutcome) => void): Generator<AsrRecord, void> {
  const { laterFacts } = drain(mapLane(journalLines(input), withoutMedia(input).context, noLaterFacts()), NOWHERE);
  function* batches(): Generator<AsrRecord[]> {
    const outcome = yield* mapLane(journalLines(input, false), input.context, laterFacts);
    onEnd?.(outcome);
  }
  for (const records of batches()) yield* records;
}

const NOWHERE: Sink = { add: () => undefined };
const withoutMedia = (input: LaneInput): LaneInput => ({ ...input, context: { ...input.context, files: undefined } });

/** What mapping the lane finds out, without its records. */
export const surveyLane = (input: LaneInput): LaneOutcome => convertLane(withoutMedia(input), () => NOWHERE).outcome;

export function drain(batches: Generator<AsrRecord[], LaneOutcome>, sink: Sink): LaneOutcome {
  for (;;) {
    const next = batches.next();
    if (next.done) return next.value;
    for (const record of next.value) sink.add(record);
  }
}
