// A session's lanes as records of the ASR model, wherever the session comes from.
import type { AsrRecord } from '../asr/model.js';
import { errorCode, fromError, isFileFault, isWriteFailure, type Diagnostic } from '../base/diagnostics.js';
import type { LaneSummary } from '../session/lane-summary.js';
import type { RecordSink } from '../session/sink.js';
import { Summariser } from '../session/summariser.js';
import type { OpenOptions, Resumption, SessionSource } from './reader.js';
import { readerOf } from './readers.js';

export interface ReadLanesOptions<Saved, Sink> extends Pick<OpenOptions, 'redactor' | 'skim'> {
  /** The lanes to read; all by default. A child read without its parent lacks its starting call. */
  only?: readonly string[];
  /** Give each sink every record once and for good, at the price of reading the lane twice. */
  once?: boolean;
  resumption?: Resumption<Saved, Sink>;
}

export interface LanesRead<Sink> {
  /** By agent ID. A lane that could not be read is absent. */
  sinks: Map<string, Sink>;
  /** Why lanes are absent. Damage within a lane is in its records. */
  diagnostics: Diagnostic[];
}

/** The redactor must know the secrets of the session: see `redactorFor`. */
export function readLanes<Sink extends RecordSink, Saved>(
  source: SessionSource,
  options: ReadLanesOptions<Saved, Sink>,
  open: (agentId: string) => Sink,
): LanesRead<Sink> {
  const reader = readerOf(source);
  const sinks = new Map<string, Sink>();
  const [ofLanes, ofSession]: [Diagnostic[], Diagnostic[]] = [[], []];
  for (const lane of reader.open(source, options, ofSession)) {
    const { agentId } = lane;
    if (options.only && !options.only.includes(agentId)) continue;
    try {
      const quick = options.once ? undefined : lane.fill?.(() => open(agentId), options.resumption);
      sinks.set(agentId, quick ?? addAll(lane.records(), open(agentId)));
    } catch (error) {
      if (!isFaultOfLane(error)) throw error;
      ofLanes.push(fromError('unreadable', lane.path, error));
    }
  }
  const diagnostics = [...ofLanes, ...ofSession];
  return { sinks, diagnostics: reader.relabel?.(source, diagnostics) ?? diagnostics };
}

/** Summaries for their turns' outcomes and links only: their text is not redacted. */
export function skimLanes(source: SessionSource, only?: readonly string[]): LaneSummary[] {
  const { sinks } = readLanes(source, { skim: true, only }, (agentId) => new Summariser(agentId));
  return Array.from(sinks.values(), (summariser) => summariser.end());
}

/** A lane's summary, with what its file shows and its records do not. */
export function withFileFacts(source: SessionSource, summary: LaneSummary): LaneSummary {
  const uncommittedBytes = readerOf(source).uncommittedBytes?.(source, summary.agentId);
  return uncommittedBytes ? { ...summary, uncommittedBytes } : summary;
}

/** A file that cannot be read, or text too long or too deep for the engine. A sink's failure to write is neither. */
const isFaultOfLane = (error: unknown): boolean =>
  (isFileFault(error) && !isWriteFailure(error)) ||
  error instanceof RangeError ||
  errorCode(error) === 'ERR_STRING_TOO_LONG';

function addAll<Sink extends RecordSink>(records: Iterable<AsrRecord>, sink: Sink): Sink {
  for (const record of records) sink.add(record);
  return sink;
}
