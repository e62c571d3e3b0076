// One lane, from lines to records.
import type { AsrRecord } from '../../asr/model.js';
import type { LineOptions } from '../../base/input-file.js';
import type { Cleaner } from '../../redact/cleaner.js';
import { isSettled, noLaterFacts, type JournalLine, type LaneContext, type LaneOutcome } from '../map/context.js';
import { mapLane } from '../map/index.js';
import { readLine, type SourceLine } from './journal.js';
import { skimLines } from './skim.js';

export interface LaneInput {
  context: LaneContext;
  /** The same lines each time it is called. */
  lines: (options?: LineOptions) => Iterable<SourceLine>;
  clean?: Cleaner;
  /** For readers that count: most replies, tool calls and vendor lines are left out, and nothing is cleaned. */
  skim?: boolean;
}

/**
 * Takes a lane's records, of whose native lines it may use only the bytes.
 * It is disposed of and begun again when the lane needs a second pass.
 */
export interface Sink extends Partial<Disposable> {
  add(record: AsrRecord): void;
}

export const journalLines = (input: LaneInput, skipMirror = true): Iterable<JournalLine> =>
  input.skim ? skimLines(input.lines) : readLines(input, skipMirror);

function* readLines({ lines, clean }: LaneInput, skipMirror: boolean): Generator<JournalLine> {
  for (const raw of lines()) {
    const line = readLine(raw, clean, skipMirror);
    if (line) yield line;
  }
}

/**
 * Maps a lane into a sink, which the caller then owns. Most lanes take one pass. A fork's boundary and a
 * repeated call ID change earlier records, so those lanes take another, knowing the later facts.
 */
export function convertLane<S extends Sink>(input: LaneInput, open: () => S): { sink: S; outcome: LaneOutcome } {
  for (let known = noLaterFacts(), passes = 1; ; passes++) {
    const sink = open();
    let settled = false;
    try {
      const outcome = drain(mapLane(journalLines(input), input.context, known), sink);
      settled = passes === 2 || isSettled(known, outcome.laterFacts);
      if (settled) return { sink, outcome };
      known = outcome.laterFacts;
    } finally {
      if (!settled) sink[Symbol.dispose]?.();
    }
  }
}

/** A lane's records, one by one. A record cannot be taken back once it is handed out, so this always looks ahead first. */
export function* streamLane(input: LaneInput, onEnd?: (outcome: LaneOutcome) => void): Generator<AsrRecord, void> {
  const { laterFacts } = drain(mapLane(journalLines(input), withoutMedia(input).context, noLaterFacts()), NOWHERE);
  const outcome = yield* mapLane(journalLines(input, false), input.context, laterFacts);
  onEnd?.(outcome);
}

const NOWHERE: Sink = { add: () => undefined };
const withoutMedia = (input: LaneInput): LaneInput => ({ ...input, context: { ...input.context, files: undefined } });

/** What mapping the lane finds out, without its records. */
export const surveyLane = (input: LaneInput): LaneOutcome => convertLane(withoutMedia(input), () => NOWHERE).outcome;

export function drain(records: Generator<AsrRecord, LaneOutcome>, sink: Sink): LaneOutcome {
  for (;;) {
    const next = records.next();
    if (next.done) return next.value;
    sink.add(next.value);
  }
}
