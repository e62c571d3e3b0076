// One lane's records for a program, with nothing written.
import { basename, dirname } from 'node:path';
import type { AsrRecord } from '../asr/model.js';
import { causeOf, UsageError } from '../base/diagnostics.js';
import { selectContainers } from '../catalog/select-containers.js';
import { Selection } from '../catalog/selection.js';
import { JOURNAL } from '../kimi/home/container.js';
import { ContainerReader } from '../kimi/home/reader.js';
import { Sources } from '../kimi/home/sources.js';
import { streamLane, surveyLane } from '../kimi/lines/lane.js';
import { kimiRedactor } from '../kimi/redaction/redactor.js';
import { agentEntry, MAIN } from '../kimi/state.js';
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
    : redactorFor({ id: container.id, live: container }, kimiRedactor(options.redact)).clean;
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
