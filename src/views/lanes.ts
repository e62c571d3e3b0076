// A session's lanes as records of the ASR model, redacted, wherever the session comes from.
import type { AsrRecord } from '../asr/model.js';
import { readStream } from '../asr/stream.js';
import { fromError, type Diagnostic } from '../base/diagnostics.js';
import { inside } from '../base/paths.js';
import type { Redactor } from '../bundle/secrets/redactor.js';
import { mainFirst, relabel } from '../kimi/container.js';
import { convertLane, streamLane, type Sink } from '../kimi/lane.js';
import { ContainerReader } from '../kimi/reader.js';
import type { SessionSource, StoredCopy } from './shelf.js';

export interface LaneOptions {
  redactor: Redactor;
  /** The lanes to read; all by default. A child read without its parent lacks its starting call. */
  only?: readonly string[];
  /** See `LaneInput.skim`. The caller then redacts the text that it keeps. */
  skim?: boolean;
  /** Give each sink every record once and for good, at the price of reading the lane twice. */
  once?: boolean;
}

export interface LanesRead<S> {
  /** By agent ID. A lane that could not be read is absent. */
  sinks: Map<string, S>;
  /** Why lanes are absent. Damage within a lane is in its records. */
  diagnostics: Diagnostic[];
}

export function readLanes<S extends Sink>(
  source: SessionSource,
  options: LaneOptions,
  open: (agentId: string) => S,
): LanesRead<S> {
  const { live, stored } = source;
  const read: LanesRead<S> = { sinks: new Map(), diagnostics: [] };
  const attempt = (agentId: string, path: string, fill: () => S): void => {
    try {
      if (!options.only || options.only.includes(agentId)) read.sinks.set(agentId, fill());
    } catch (error) {
      // A sink's own failure to write is not the lane's fault.
      if ((error as NodeJS.ErrnoException).syscall === 'write') throw error;
      read.diagnostics.push(fromError('unreadable', path, error));
    }
  };
  if (!live) {
    for (const { agentId, path } of mainFirst(stored.container.streams)) {
      attempt(agentId, stored.root, () => pour(storedRecords(stored, path, options.redactor), open(agentId)));
    }
    return read;
  }

  const reader = new ContainerReader(live, {
    clean: options.redactor.clean,
    files: options.skim ? NO_FILES : undefined,
  });
  for (const agentId of reader.agentIds) {
    attempt(agentId, reader.pathOf(agentId), () => {
      using file = reader.open(agentId);
      const input = { ...reader.input(agentId, file), skim: options.skim };
      if (options.once)
        return pour(
          streamLane(input, (outcome) => reader.finish(agentId, outcome)),
          open(agentId),
        );
      const { sink, outcome } = convertLane(input, () => open(agentId));
      reader.finish(agentId, outcome);
      return sink;
    });
  }
  if (reader.state.problem?.code === 'unreadable') read.diagnostics.push(reader.state.problem);
  return { ...read, diagnostics: relabel(live, read.diagnostics) };
}

const NO_FILES = {
  list: (): string[] => [],
  read(): never {
    throw new Error('media are not read');
  },
};

function pour<S extends Sink>(records: Iterable<AsrRecord>, sink: S): S {
  for (const record of records) sink.add(record);
  return sink;
}

function storedRecords(
  { root, options, container }: StoredCopy,
  path: string,
  redactor: Redactor,
): Iterable<AsrRecord> {
  const clean = redactor.ruleIds.some((rule) => !container.rules.includes(rule));
  return readStream(inside(root, path), options.profile, clean ? (line) => redactor.clean(line)?.bytes : undefined);
}
