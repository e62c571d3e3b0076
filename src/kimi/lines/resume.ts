// Maps a lane from a checkpoint: the place just before a step, with all that the mapper and the sink knew there.
import { sha256, type InputFile, type LineOptions, type Position } from '../../base/input-file.js';
import type { LaneContext, LaneOutcome, LaterFacts } from '../map/context.js';
import { header } from '../map/header.js';
import { mapLane } from '../map/index.js';
import type { SavedMemory } from '../map/memory.js';
import type { FileSet } from '../side-files.js';
import { agentEntry } from '../state.js';
import type { SourceLine } from './journal.js';
import { drain, inPasses, journalLines, type LaneInput, type Sink } from './lane.js';

/** It holds only while the journal's bytes before `position` are the same, which whoever keeps it must see to. */
export interface Checkpoint<Saved> {
  position: Position;
  /** A digest of what the earlier records took from the state. */
  context: string;
  /** What they asked of the side files, and the answers. */
  files: Map<string, string>;
  known: LaterFacts;
  memory: SavedMemory;
  sink: Saved;
}

export interface SavingSink<Saved> extends Sink {
  /** What it takes to make a sink that stands where this one does now. */
  save(): Saved;
}

export interface Resumable<Saved, S> {
  from?: Checkpoint<Saved>;
  /** The next checkpoint is the first that can be had from this offset on. */
  saveFrom?: number;
  open(): S;
  /** Nothing if what was saved no longer serves. */
  reopen(saved: Saved): S | undefined;
}

export interface Converted<Saved, S> {
  sink: S;
  outcome: LaneOutcome;
  /** Whether the lines before the checkpoint were passed over. */
  resumed: boolean;
  next?: Checkpoint<Saved>;
}

/** Where the journal's last step may begin. */
export const lastStepIn = (journal: InputFile, from?: Position): number | undefined =>
  journal.lastLineWith('"step.begin"', from?.offset);

/** Maps a lane into a sink, which the caller then owns. Only the first pass can go on from the checkpoint. */
export function convertFrom<Saved, S extends SavingSink<Saved>>(
  input: LaneInput,
  plan: Resumable<Saved, S>,
): Converted<Saved, S> {
  const { from, saveFrom } = plan;
  const reopened = from && stillHolds(from, input.context) ? plan.reopen(from.sink) : undefined;
  const { sink, outcome, next, isSettled } = inPasses(
    () => plan.open(),
    (target, known) => pass(input, target, known, target === reopened ? from : undefined, saveFrom),
    from && reopened && { sink: reopened, known: from.known },
  );
  return { sink, outcome, resumed: sink === reopened, next: isSettled ? next : undefined };
}

function pass<Saved>(
  input: LaneInput,
  sink: SavingSink<Saved>,
  known: LaterFacts,
  from: Checkpoint<Saved> | undefined,
  saveFrom = Infinity,
): { outcome: LaneOutcome; next?: Checkpoint<Saved> } {
  if (!from && saveFrom === Infinity)
    return { outcome: drain(mapLane(journalLines(input), input.context, known), sink) };
  const asked = new Map(from?.files);
  const { files } = input.context;
  const context = { ...input.context, files: files && noting(files, asked) };
  const position: Position = { number: 0, offset: -1 };
  function* lines(options?: LineOptions): Generator<SourceLine> {
    for (const line of input.lines({ ...options, from: from?.position })) {
      position.number = line.number;
      position.offset = line.offset ?? -1;
      yield line;
    }
  }
  let next: Checkpoint<Saved> | undefined;
  const records = mapLane(journalLines({ ...input, lines }), context, known, {
    memory: from?.memory,
    wantsSaving: () => !next && position.offset >= saveFrom,
    save(memory) {
      const digest = contextDigest(context, known);
      next = { position: { ...position }, context: digest, files: new Map(asked), known, memory, sink: sink.save() };
    },
  });
  const outcome = drain(records, sink);
  return { outcome, next };
}

function contextDigest(context: LaneContext, known: LaterFacts): string {
  const { state, agentId } = context;
  return sha256(JSON.stringify([header(context, known), state?.forkedFrom, agentEntry(state, agentId)]));
}

const ANSWERS: Record<keyof FileSet, (answer: never) => string> = {
  has: (answer: boolean) => String(answer),
  startingWith: (answer: string[]) => answer.join('\n'),
  read: (answer: Buffer | undefined) => (answer ? sha256(answer) : ''),
};

/** The same files, which note each question and its answer. */
function noting(files: FileSet, asked: Map<string, string>): FileSet {
  const note = <T>(method: keyof FileSet, path: string, answer: T): T => {
    asked.set(`${method} ${path}`, ANSWERS[method](answer as never));
    return answer;
  };
  return {
    has: (path) => note('has', path, files.has(path)),
    startingWith: (prefix) => note('startingWith', prefix, files.startingWith(prefix)),
    read: (path) => note('read', path, files.read(path)),
  };
}

function stillHolds({ context: digest, files: asked, known }: Checkpoint<unknown>, context: LaneContext): boolean {
  const isSameAnswer = ([question, answer]: [string, string]): boolean => {
    const method = question.slice(0, question.indexOf(' ')) as keyof FileSet;
    return ANSWERS[method](context.files?.[method](question.slice(method.length + 1)) as never) === answer;
  };
  return digest === contextDigest(context, known) && [...asked].every(isSameAnswer);
}
