// A container's journals as records.
import { causeOf, isFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import type { InputFile } from '../../base/input-file.js';
import type { Container } from '../../kimi/home/container.js';
import { ContainerReader } from '../../kimi/home/reader.js';
import { convertLane, streamLane, surveyLane, type LaneInput } from '../../kimi/lines/lane.js';
import { convertFrom, lastStepIn, type Checkpoint, type SavingSink } from '../../kimi/lines/resume.js';
import { NO_FILES } from '../../kimi/side-files.js';
import { agentEntry } from '../../kimi/state.js';
import type { RecordSink } from '../../session/sink.js';
import { CheckpointFile } from '../checkpoint.js';
import type { LaneReading, OpenLane, Saving } from '../reader.js';

export function openJournals(container: Container, options: LaneReading, diagnostics: Diagnostic[]): OpenLane[] {
  const { redactor, skim, standalone, installation } = options;
  const reader = new ContainerReader(container, {
    clean: redactor?.clean,
    files: skim ? NO_FILES : undefined,
    installation,
  });
  if (reader.state.problem?.code === 'unreadable') diagnostics.push(reader.state.problem);
  const inputOf = (agentId: string, file: InputFile): LaneInput => ({ ...reader.input(agentId, file), skim });

  return reader.agentIds.map((agentId) => ({
    agentId,
    path: reader.pathOf(agentId),
    *records() {
      if (standalone) surveyParent(reader, agentId);
      using file = reader.open(agentId);
      yield* streamLane(inputOf(agentId, file), (outcome) => reader.finish(agentId, outcome));
    },
    fill(open, saving) {
      using file = reader.open(agentId);
      const input = inputOf(agentId, file);
      if (saving) return goOn(input, file, open, saving, [container.id, redactor?.version]);
      const { sink, outcome } = convertLane(input, open);
      // A summary has no use for the call that started a child, whose checkpoint then holds whichever lanes are read.
      if (!skim) reader.finish(agentId, outcome);
      return sink;
    },
    uncommittedBytes() {
      using file = reader.open(agentId);
      return file.size - file.committedSize();
    },
  }));
}

/** A parent's lane says which call started a child. */
function surveyParent(reader: ContainerReader, agentId: string): void {
  const { parentId } = agentEntry(reader.state.value, agentId);
  if (parentId === undefined || !reader.agentIds.includes(parentId)) return;
  try {
    using parent = reader.open(parentId);
    reader.finish(parentId, surveyLane(reader.input(parentId, parent)));
  } catch (error) {
    if (!isFileFault(error)) throw error;
    throw new UsageError(`${reader.pathOf(parentId)}: ${causeOf(error)}`);
  }
}

/** Reads a lane from its checkpoint on, and leaves the next. */
function goOn<Sink extends RecordSink, Saved>(
  input: LaneInput,
  journal: InputFile,
  open: () => Sink,
  saving: Saving<Saved, Sink>,
  [sessionId, rules]: [string, string | undefined],
): Sink {
  const checkpoint = new CheckpointFile<Checkpoint<Saved>>(sessionId, journal, 'summary', rules);
  const savable = (inner: Sink): SavingSink<Saved> & { inner: Sink } => ({
    inner,
    add: (record) => inner.add(record),
    save: () => saving.save(inner),
  });
  const from = checkpoint.load();
  const { sink, next } = convertFrom(input, {
    from,
    saveFrom: lastStepIn(journal, from?.position),
    open: () => savable(open()),
    reopen: (saved: Saved) => savable(saving.reopen(saved)),
  });
  if (next) checkpoint.save(next.position.offset, next);
  return sink.inner;
}
