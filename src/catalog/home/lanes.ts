// A container's journals as records.
import { causeOf, isFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import type { InputFile } from '../../base/input-file.js';
import type { Container } from '../../kimi/home/container.js';
import { ContainerReader } from '../../kimi/home/reader.js';
import { convertLane, streamLane, surveyLane, type LaneInput } from '../../kimi/lines/lane.js';
import { convertFrom, lastStepIn, type Checkpoint, type SavingSink } from '../../kimi/lines/resume.js';
import type { FileSet } from '../../kimi/side-files.js';
import { agentEntry } from '../../kimi/state.js';
import type { RecordSink } from '../../session/sink.js';
import type { KeptLane } from '../lane-checkpoints.js';
import type { OpenLane, OpenOptions, Resumption } from '../reader.js';

const NO_FILES: FileSet = { has: () => false, startingWith: () => [], read: () => undefined };

export function openJournals(container: Container, options: OpenOptions, diagnostics: Diagnostic[]): OpenLane[] {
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
    fill(open, resumption) {
      // A zip is unpacked to a new place each time, where no checkpoint would be found again.
      const kept = container.zip ? undefined : resumption?.checkpoints.of(agentId);
      if (resumption && kept) return resume(inputOf(agentId, kept.file), kept, open, resumption);
      using file = reader.open(agentId);
      const { sink, outcome } = convertLane(inputOf(agentId, file), open);
      // A summary has no use for the call that started a child, whose checkpoint then holds whichever lanes are read.
      if (!skim) reader.finish(agentId, outcome);
      return sink;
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

function resume<Sink extends RecordSink, Saved>(
  input: LaneInput,
  lane: KeptLane,
  open: () => Sink,
  resumption: Resumption<Saved, Sink>,
): Sink {
  const saving = (sink: Sink): SavingSink<Saved> & { inner: Sink } => ({
    inner: sink,
    add: (record) => sink.add(record),
    save: () => resumption.save(sink),
  });
  const from = lane.kept.mapping as Checkpoint<Saved> | undefined;
  const { sink, next, resumed } = convertFrom(input, {
    from,
    saveFrom: lastStepIn(lane.file, from?.position),
    open: () => saving(open()),
    reopen(saved: Saved) {
      const reopened = resumption.reopen(saved);
      return reopened && saving(reopened);
    },
  });
  lane.resumed = resumed;
  // The old checkpoint's data were changed by going on from them.
  lane.kept.mapping = next;
  return sink.inner;
}
