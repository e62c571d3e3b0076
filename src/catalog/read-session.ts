// The one way in which a command gets at a session. It always redacts, and always says what is damaged.
import type { Diagnostic } from '../base/diagnostics.js';
import type { Known } from '../redact/known.js';
import type { LaneSummary } from '../session/lane-summary.js';
import type { RecordSink } from '../session/sink.js';
import { Summariser } from '../session/summariser.js';
import type { SessionSummary } from '../session/summary.js';
import { assess } from './damage.js';
import { readRawLanes, type LaneChoice } from './raw.js';
import type { SessionSource } from './reader.js';
import { redactorFor } from './readers.js';
import { skimLanes, withExcerpts } from './rows/summary-text.js';

export interface SessionRead<Sink> {
  /** By agent ID. A lane that could not be read is absent. */
  sinks: Map<string, Sink>;
  /** Of the lanes that were read. */
  summary: SessionSummary;
  /** Why lanes are absent, and where the others are damaged. */
  diagnostics: Diagnostic[];
}

/** Gives each lane's records to a sink of its own. `known` comes from `Catalog.known`. */
export const readSession = <Sink extends RecordSink>(
  source: SessionSource,
  known: Known,
  open: (agentId: string) => Sink,
  choice: LaneChoice = {},
): SessionRead<Sink> => readAssessed(source, open, { ...choice, redactor: redactorFor(source, known) });

/** Only the summaries of some lanes, which is much quicker. It is for looking ahead, so it reports no damage. */
export const skimSession = (source: SessionSource, known: Known, only?: readonly string[]): LaneSummary[] =>
  skimLanes(source, known, only).summaries.map(withExcerpts);

/** For `blame`, which compares a session's text with a repository's. None of that text may be shown or kept. */
export const readUnredactedSession = <Sink extends RecordSink>(
  source: SessionSource,
  open: (agentId: string) => Sink,
): SessionRead<Sink> => readAssessed(source, open, {});

function readAssessed<Sink extends RecordSink>(
  source: SessionSource,
  open: (agentId: string) => Sink,
  options: Parameters<typeof readRawLanes>[1],
): SessionRead<Sink> {
  const { lanes, diagnostics } = readRawLanes(source, options, (agentId) => {
    const [sink, summariser] = [open(agentId), new Summariser(agentId)];
    const add: RecordSink['add'] = (record) => {
      sink.add(record);
      summariser.add(record);
    };
    return { sink, summariser, add };
  });
  const { summary, damage } = assess(
    source,
    lanes.map(({ sink, fileFacts }) => ({ ...sink.summariser.end(), ...fileFacts })),
  );
  const sinks = new Map(lanes.map(({ agentId, sink }) => [agentId, sink.sink]));
  return { sinks, summary, diagnostics: [...diagnostics, ...damage] };
}
