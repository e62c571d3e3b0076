// A state.json that Kimi cannot use, and a new one from what is left of it and from the journals.
import { join } from 'node:path';
import { MAIN } from '../../asr/reference.js';
import { FileError, unlessFileFault } from '../../base/diagnostics.js';
import { withoutBom } from '../../base/input-file.js';
import { asNumber, asObject, asString, type JsonObject } from '../../base/json.js';
import { leadingMembers } from '../../base/json-scan.js';
import { entryAt } from '../../base/paths.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import { credibleTime } from '../../base/time.js';
import { JOURNAL, journalPath, type Container } from '../home/container.js';
import { hasWrongHomedirs, isOfFirstEngine, placedState, stateText } from '../home/placement.js';
import { readState, STATE_FILE } from '../home/state-file.js';
import { causeOfEdit, leftAlone } from './edited.js';
import { problem, unfixable, type Problem, type Repair } from './problem.js';
import { isWhole, piecesOfFile } from './whole-records.js';

const NOT_OPENED = 'Kimi cannot open the session, and from 0.33 does not list it';
/** Only the second engine writes this protocol. */
const SECOND_PROTOCOL = '1.5';

/** A session's state, or as much of it as can still be read. */
export interface FoundState {
  path: string;
  value: JsonObject;
  isFirstEngine: boolean;
  damage?: Problem;
}

export function salvageState({ dir }: Container): FoundState {
  const { path, bytes, value: whole, problem: fault } = readState(dir);
  if (fault?.code === 'unreadable') throw new FileError(fault.file, fault.message);
  const value = whole ?? (bytes ? leadingMembers(withoutBom(bytes)) : {});
  const isFirstEngine = isOfFirstEngine(value) && readProtocol(dir) !== SECOND_PROTOCOL;
  const broken = (cause: string, effect = NOT_OPENED): FoundState => {
    const damage = problem(bytes ? 'state-broken' : 'state-missing', join(dir, path), `${cause}; ${effect}`);
    return { path: STATE_FILE, value, isFirstEngine, damage };
  };
  if (!bytes) return broken('is missing');
  const edit = whole ? undefined : causeOfEdit(bytes);
  if (edit !== undefined)
    return { path, value, isFirstEngine, damage: unfixable(problem('file-edited', join(dir, path), leftAlone(edit))) };
  if (!whole) return broken(bytes.length === 0 ? 'is empty' : 'is not a whole JSON object');
  const refused = 'Kimi before 0.33 cannot open the session';
  if (isFirstEngine && withoutBom(bytes) !== bytes) return broken('begins with a byte order mark', refused);
  if (isFirstEngine && !asObject(value.agents)?.[MAIN] && entryAt(join(dir, journalPath(MAIN))))
    return broken('does not name the main agent', refused);
  return { path, value, isFirstEngine };
}

function readProtocol(dir: string): string | undefined {
  const journal = join(dir, journalPath(MAIN));
  const [first] = entryAt(journal) ? piecesOfFile(journal) : [];
  return asString(first?.record?.protocol_version);
}

/** `spelled` is the session's folder as Kimi names it. */
export function examineState(container: Container, state: FoundState, spelled: string, cwd?: string): Repair {
  const { path, value, damage } = state;
  const writing = (found: Problem, mended: () => JsonObject): Repair => ({
    problems: [found],
    write: { path, content: () => [stateText(placedState(mended(), spelled))] },
  });
  if (damage && !damage.fixable) return { problems: [damage] };
  if (damage) return writing(damage, () => rebuilt(container, state, cwd));
  if (!hasWrongHomedirs(value, container.dir)) return { problems: [] };
  const message =
    'names the folder that the session was copied from; Kimi before 0.33 reads and writes the journals there, not here';
  const longer = longerElsewhere(container, value);
  const more =
    longer === undefined ? '' : `; ${longer} is longer than the journal here, and its later turns stay there`;
  return writing(problem('state-stale', join(container.dir, path), message + more), () => value);
}

/** A journal in the old place that has grown since the copy, perhaps by turns that were meant for this one. */
function longerElsewhere({ lanes }: Container, state: JsonObject): string | undefined {
  for (const { agentId, size } of lanes) {
    const homedir = asAbsolutePath(asObject(asObject(state.agents)?.[agentId])?.homedir);
    const other = homedir && join(homedir, JOURNAL);
    if (other && (unlessFileFault(() => entryAt(other))?.size ?? 0) > size) return other;
  }
  return undefined;
}

/** A field that nothing shows, such as a lost title, stays out. */
function rebuilt({ id, dir, lanes }: Container, { value, isFirstEngine }: FoundState, cwd?: string): JsonObject {
  const { first, last, parents } = survey(dir, lanes);
  const time = (millis?: number): string | number | undefined =>
    isFirstEngine && millis !== undefined ? new Date(millis).toISOString() : millis;
  const entryOf = (agentId: string): JsonObject => {
    const parentAgentId = parents.get(agentId);
    if (agentId === MAIN) return { homedir: '', type: 'main', parentAgentId: isFirstEngine ? null : undefined };
    return { homedir: '', type: 'sub', parentAgentId };
  };
  const agents = Object.fromEntries(lanes.map(({ agentId }) => [agentId, entryOf(agentId)]));
  return {
    ...(isFirstEngine ? { workDir: cwd } : { id, version: 2, cwd }),
    createdAt: time(first),
    updatedAt: time(last),
    custom: {},
    ...value,
    agents: { ...agents, ...asObject(value.agents) },
  };
}

function survey(
  dir: string,
  lanes: Container['lanes'],
): { first?: number; last?: number; parents: Map<string, string> } {
  const found: ReturnType<typeof survey> = { parents: new Map() };
  for (const { agentId } of lanes)
    for (const piece of piecesOfFile(join(dir, journalPath(agentId)))) {
      if (!isWhole(piece)) continue;
      const time = credibleTime(asNumber(piece.record.time ?? piece.record.created_at));
      if (time !== undefined) {
        found.first = Math.min(found.first ?? time, time);
        found.last = Math.max(found.last ?? time, time);
      }
      for (const child of childrenIn(piece.record))
        if (child !== agentId && !found.parents.has(child)) found.parents.set(child, agentId);
    }
  return found;
}

/** Kimi 2.1 records a subagent's start. Before it, only the opening of the call's result names the subagent. */
function childrenIn(record: JsonObject): string[] {
  if (record.type === 'subagent.spawned') return [asString(record.subagentId) ?? ''];
  const output = asString(asObject(asObject(record.event)?.result)?.output) ?? '';
  if (!/^(?:agent_id:|task_id:|<agent_swarm_result)/.test(output)) return [];
  return Array.from(output.matchAll(/^(?:agent_id: |<subagent[^>\n]* agent_id=")([\w-]+)/gm), ([, id = '']) => id);
}
