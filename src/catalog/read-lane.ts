// One lane's records for a program, with nothing written.
import type { Attempt } from '../archive/one-version.js';
import type { AsrRecord } from '../asr/model.js';
import { MAIN } from '../asr/reference.js';
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import { checkAborted } from '../base/pool.js';
import type { RedactOptions } from '../redact/known.js';
import { Summariser } from '../session/summariser.js';
import { Catalog } from './catalog.js';
import { assess } from './damage.js';
import { readerOf, redactorFor } from './readers.js';

export interface LaneOptions extends RedactOptions {
  /** An ID or unique prefix, where the source holds several sessions. */
  session?: string;
  /** By default the agent of the `wire.jsonl` or stream that was named, else `main`. */
  agent?: string;
  installation?: string;
  /** Leave secrets and signatures in. */
  verbatim?: boolean;
  /** Is told after the last record what is damaged or missing. Without it, each warning and error is a process warning. */
  onDiagnostic?: (diagnostic: Diagnostic) => void;
  /** Stops the reading, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

const RECORDS_BETWEEN_CHECKS = 1000;

/** One lane's records in the model, one at a time. Of a journal, they are those that `export` would write. */
export async function* readLane(
  path: string,
  options: LaneOptions = {},
): AsyncGenerator<AsrRecord, { diagnostics: Diagnostic[] }> {
  const { session, redact, notSecret, installation, signal } = options;
  const attempt: Attempt = { changing: new Set(), opened: [] };
  try {
    const sessions = session === undefined ? [] : [session];
    using catalog = await Catalog.open({ from: [path], sessions, redact, notSecret, signal, cache: false }, attempt);
    const { diagnostics, ids, sources } = catalog;
    if (session === undefined && ids.length > 1)
      throw new UsageError(`${path} holds several sessions; name one with \`session\``);
    const source = catalog.get(session ?? (ids[0] as string));
    if (source.condition.damagedStreams > 0)
      throw new UsageError(`session ${source.id} is damaged in ${path}`, diagnostics);

    const agentId = options.agent ?? source.lanes.find((lane) => lane.path === sources.roots[0])?.agentId ?? MAIN;
    const redactor = options.verbatim ? undefined : redactorFor(source, await catalog.known());
    const lanes = readerOf(source).lanes(source, { redactor, installation, standalone: true }, diagnostics);
    const lane = lanes.find((each) => each.agentId === agentId);
    if (!lane) throw new UsageError(`session ${source.id} has no agent ${JSON.stringify(agentId)}`);
    const summariser = new Summariser(agentId);
    let count = 0;
    for (const record of lane.records()) {
      if (++count % RECORDS_BETWEEN_CHECKS === 0) await checkAborted(signal);
      signal?.throwIfAborted();
      summariser.add(record);
      yield record;
    }
    // Records that were handed out cannot be taken back, as an answer can.
    if (attempt.opened.some((bundle) => bundle.wasOvertaken()))
      throw new UsageError(`${path} changed while it was read; try again`);
    const { damage } = assess(source, [{ ...summariser.end(), uncommittedBytes: lane.uncommittedBytes?.() }]);
    return { diagnostics: [...diagnostics, ...damage] };
  } finally {
    for (const bundle of attempt.opened) bundle[Symbol.dispose]();
  }
}
