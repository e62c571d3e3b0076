// One lane's records for a program, with nothing written.
import { basename, dirname } from 'node:path';
import type { AsrRecord } from '../asr/model.js';
import { causeOf, UsageError } from '../base/diagnostics.js';
import { Redactor } from '../bundle/secrets/redactor.js';
import { JOURNAL, MAIN } from '../kimi/container.js';
import { streamLane, surveyLane } from '../kimi/lane.js';
import { ContainerReader } from '../kimi/reader.js';
import { selectContainers } from '../kimi/select.js';
import { Selection } from '../kimi/selection.js';
import { Sources } from '../kimi/sources.js';
import { agentEntry } from '../kimi/state.js';
import { redactorFor } from './secrets-scan.js';

export interface LaneOptions {
  /** An ID or unique prefix, where the source holds several sessions. */
  session?: string;
  /** By default the agent of the `wire.jsonl` that was named, else `main`. */
  agent?: string;
  installation?: string;
  /** Leave secrets and signatures in. */
  verbatim?: boolean;
  redact?: readonly string[];
}

/** The records that `export` would write for one lane, in the model and in constant memory. */
export async function* readLane(source: string, options: LaneOptions = {}): AsyncGenerator<AsrRecord, void> {
  using sources = await Sources.find([source]);
  const selection = new Selection({ sessions: options.session === undefined ? [] : [options.session] });
  const [container, another] = selectContainers(sources.containers, selection, []);
  if (!container) throw sources.nothingFound();
  if (another) throw new UsageError(`${source} holds several sessions; name one with \`session\``);

  const clean = options.verbatim
    ? undefined
    : redactorFor({ id: container.id, live: container }, new Redactor(options.redact)).clean;
  const reader = new ContainerReader(container, { installation: options.installation, clean });
  const agentId =
    options.agent ?? (basename(source) === JOURNAL ? basename(dirname(sources.roots[0] ?? source)) : MAIN);
  if (!reader.agentIds.includes(agentId))
    throw new UsageError(`session ${container.id} has no agent ${JSON.stringify(agentId)}`);

  const { parentId } = agentEntry(reader.state.value, agentId);
  if (parentId !== undefined && reader.agentIds.includes(parentId)) {
    try {
      using parent = reader.open(parentId);
      reader.finish(parentId, surveyLane(reader.input(parentId, parent)));
    } catch (error) {
      throw new UsageError(`${reader.pathOf(parentId)}: ${causeOf(error)}`);
    }
  }
  using file = reader.open(agentId);
  yield* streamLane(reader.input(agentId, file));
}
