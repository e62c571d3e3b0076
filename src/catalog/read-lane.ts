// One lane's records for a program, with nothing written.
import type { Attempt } from '../archive/one-version.js';
import type { AsrRecord } from '../asr/model.js';
import { MAIN } from '../asr/reference.js';
import { UsageError } from '../base/diagnostics.js';
import { checkAborted } from '../base/pool.js';
import { Catalog } from './catalog.js';
import { readerOf } from './readers.js';
import { redactorFor, rulesFor } from './secrets-scan.js';

export interface LaneOptions {
  /** An ID or unique prefix, where the source holds several sessions. */
  session?: string;
  /** By default the agent of the `wire.jsonl` or stream that was named, else `main`. */
  agent?: string;
  installation?: string;
  /** Leave secrets and signatures in. */
  verbatim?: boolean;
  redact?: readonly string[];
  /** Stops the reading, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

const RECORDS_BETWEEN_CHECKS = 1000;

/** One lane's records in the model, one at a time. Of a journal, they are those that `export` would write. */
export async function* readLane(path: string, options: LaneOptions = {}): AsyncGenerator<AsrRecord, void> {
  const { session, redact, installation, signal } = options;
  const attempt: Attempt = { changing: new Set(), opened: [] };
  try {
    const sessions = session === undefined ? [] : [session];
    using catalog = await Catalog.open({ from: [path], sessions, redact, signal, cache: false }, attempt);
    if (session === undefined && catalog.ids.length > 1)
      throw new UsageError(`${path} holds several sessions; name one with \`session\``);
    const source = catalog.get(session ?? (catalog.ids[0] as string));
    if (readerOf(source).conditionOf(source).damagedStreams > 0)
      throw new UsageError(`session ${source.id} is damaged in ${path}`, catalog.diagnostics);

    const agentId = options.agent ?? source.lanes.find((lane) => lane.path === catalog.roots[0])?.agentId ?? MAIN;
    const redactor = options.verbatim ? undefined : redactorFor(source, rulesFor(source, redact));
    const lanes = readerOf(source).open(source, { redactor, installation, standalone: true }, []);
    const lane = lanes.find((each) => each.agentId === agentId);
    if (!lane) throw new UsageError(`session ${source.id} has no agent ${JSON.stringify(agentId)}`);
    let count = 0;
    for (const record of lane.records()) {
      if (++count % RECORDS_BETWEEN_CHECKS === 0) await checkAborted(signal);
      signal?.throwIfAborted();
      yield record;
    }
    // Records that were handed out cannot be taken back, as an answer can.
    if (attempt.opened.some((bundle) => bundle.wasOvertaken()))
      throw new UsageError(`${path} changed while it was read; try again`);
  } finally {
    for (const bundle of attempt.opened) bundle[Symbol.dispose]();
  }
}
