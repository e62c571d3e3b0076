// A session's lanes as records of the ASR model, redacted, wherever the session comes from.
import type { StoredStream } from '../archive/manifest.js';
import { Store } from '../archive/store.js';
import type { AsrRecord } from '../asr/model.js';
import { readStream } from '../asr/stream.js';
import { fromError, type Diagnostic } from '../base/diagnostics.js';
import { inside } from '../base/paths.js';
import { nativeLines, storedContext } from '../catalog/stored-lane.js';
import { mainFirst, relabel } from '../kimi/home/container.js';
import { ContainerReader } from '../kimi/home/reader.js';
import { convertLane, streamLane, type LaneInput, type Sink } from '../kimi/lines/lane.js';
import type { FileSet } from '../kimi/side-files.js';
import type { Redactor } from '../redact/redactor.js';
import { needsCleaning, redactorFor } from './secrets-scan.js';
import type { SessionSource, StoredCopy } from './shelf.js';

export interface LaneOptions {
  redactor: Redactor;
  /** The redactor already knows the secrets of this session. */
  known?: boolean;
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
  const redactor = options.skim ? undefined : options.known ? options.redactor : redactorFor(source, options.redactor);
  if (!live) {
    const again = redactor && needsCleaning(stored, redactor) ? redactor : undefined;
    for (const stream of mainFirst(stored.container.streams)) {
      const { agentId, path } = stream;
      attempt(agentId, stored.root, () => {
        if (!again) return pour(readStream(inside(stored.root, path), stored.options.profile), open(agentId));
        const input = cleanedLane(stored, stream, again);
        return options.once ? pour(streamLane(input), open(agentId)) : convertLane(input, () => open(agentId)).sink;
      });
    }
    return read;
  }

  const reader = new ContainerReader(live, {
    clean: redactor?.clean,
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

const NO_FILES: FileSet = { has: () => false, startingWith: () => [], read: () => undefined };

function pour<S extends Sink>(records: Iterable<AsrRecord>, sink: S): S {
  for (const record of records) sink.add(record);
  return sink;
}

/** A stream is redacted in its native lines and mapped again, so that it reads just as its journal would. */
function cleanedLane({ root, options, container }: StoredCopy, stream: StoredStream, redactor: Redactor): LaneInput {
  const store = new Store(root);
  const context = storedContext(store, container, stream, options);
  const { cwd, state, spawn } = context;
  return {
    context: { ...context, ...redactor.value({ cwd }), state: redactor.value(state), spawn: redactor.value(spawn) },
    lines: () => nativeLines(store, stream, options.profile),
    clean: redactor.clean,
  };
}
