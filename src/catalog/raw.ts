// A session's lanes as its reader gives them, redacted only if asked and not assessed. The linter keeps this to a few files.
import type { AsrRecord } from '../asr/model.js';
import { errorCode, fromError, isFileFault, isWriteFailure, type Diagnostic } from '../base/diagnostics.js';
import { relabel } from '../kimi/home/container.js';
import type { LaneSummary } from '../session/lane-summary.js';
import type { RecordSink } from '../session/sink.js';
import type { LaneReading, Saving, SessionSource } from './reader.js';
import { readerOf } from './readers.js';

export interface LaneChoice {
  /** The lanes to read; all by default. A child read without its parent lacks its starting call. */
  only?: readonly string[];
  /** Give each sink every record once and for good, at the price of reading the lane twice. */
  once?: boolean;
}

export interface RawLane<Sink> {
  agentId: string;
  sink: Sink;
  /** What its file shows and its records do not. */
  fileFacts: Pick<LaneSummary, 'uncommittedBytes'>;
}

/** A lane that cannot be read is left out, and `diagnostics` says why. Damage within a lane is in its records. */
export function readRawLanes<Sink extends RecordSink, Saved>(
  source: SessionSource,
  options: LaneChoice & LaneReading,
  open: (agentId: string) => Sink,
  savingOf?: (agentId: string) => Saving<Saved, Sink> | undefined,
): { lanes: RawLane<Sink>[]; diagnostics: Diagnostic[] } {
  const lanes: RawLane<Sink>[] = [];
  const [ofLanes, ofSession]: [Diagnostic[], Diagnostic[]] = [[], []];
  for (const lane of readerOf(source).lanes(source, options, ofSession)) {
    const { agentId } = lane;
    if (options.only && !options.only.includes(agentId)) continue;
    try {
      const quick = options.once ? undefined : lane.fill?.(() => open(agentId), savingOf?.(agentId));
      const sink = quick ?? addAll(lane.records(), open(agentId));
      const uncommittedBytes = lane.uncommittedBytes?.();
      lanes.push({ agentId, sink, fileFacts: uncommittedBytes ? { uncommittedBytes } : {} });
    } catch (error) {
      if (!isFaultOfLane(error)) throw error;
      ofLanes.push(fromError('unreadable', lane.path, error));
    }
  }
  return { lanes, diagnostics: relabel(source, [...ofLanes, ...ofSession]) };
}

/** A file that cannot be read, or text too long or too deep for the engine. A sink's failure to write is neither. */
export const isFaultOfLane = (error: unknown): boolean =>
  (isFileFault(error) && !isWriteFailure(error)) ||
  error instanceof RangeError ||
  errorCode(error) === 'ERR_STRING_TOO_LONG';

function addAll<Sink extends RecordSink>(records: Iterable<AsrRecord>, sink: Sink): Sink {
  for (const record of records) sink.add(record);
  return sink;
}
