// state.json, in the shapes of both engines.
import { join } from 'node:path';
import type { Redaction } from '../asr/model.js';
import { diagnostic, errorCode, fromError, type Diagnostic } from '../base/diagnostics.js';
import { readWhole, withoutBom } from '../base/input-file.js';
import { asName, asObject, type JsonObject } from '../base/json.js';
import { parseObject } from '../base/json-scan.js';
import { LIMITS } from '../base/limits.js';
import { entryAt } from '../base/paths.js';
import { asAbsolutePath } from '../base/recorded-path.js';
import { toMillis } from '../base/time.js';
import type { Cleaner } from './journal.js';

export const STATE_FILE = 'state.json';
const LEGACY_STATE_FILE = 'session-meta/state.json';

export interface StateFile {
  /** Relative to the container. */
  path: string;
  /** As on disk. Absent if the file is missing or unreadable. */
  bytes?: Buffer;
  value?: JsonObject;
  /** Whether `value` holds all of the file and is small enough to repeat in every stream. */
  fitsInline: boolean;
  redacted?: Redaction;
  problem?: Diagnostic;
}

/** The files that a container's state can come from. */
export const statePaths = (dir: string): string[] => [join(dir, STATE_FILE), join(dir, LEGACY_STATE_FILE)];

export function findState(dir: string): string | undefined {
  if (entryAt(join(dir, STATE_FILE))) return STATE_FILE;
  const hasLegacy = entryAt(join(dir, 'session-meta'))?.isDirectory() && entryAt(join(dir, LEGACY_STATE_FILE));
  return hasLegacy ? LEGACY_STATE_FILE : undefined;
}

const WITHOUT_STATE = 'the journals are read without its title and links';

export function readState(dir: string, clean?: Cleaner): StateFile {
  let path = STATE_FILE;
  try {
    path = findState(dir) ?? path;
    return parseState(dir, path, readWhole(join(dir, path)), clean);
  } catch (error) {
    const problem =
      errorCode(error) === 'ENOENT'
        ? diagnostic('state-missing', join(dir, path), `is missing; ${WITHOUT_STATE}`)
        : fromError('unreadable', join(dir, path), error);
    return { path, fitsInline: true, problem };
  }
}

export function parseState(dir: string, path: string, bytes: Buffer, clean?: Cleaner): StateFile {
  const cleaned = clean?.(withoutBom(bytes));
  const { value, exact, problem } = parseObject(cleaned?.bytes ?? withoutBom(bytes));
  if (problem === undefined)
    return { path, bytes, value, fitsInline: exact && bytes.length <= LIMITS.stateBytes, redacted: cleaned?.redaction };
  const message = `is ${bytes.length > 0 ? problem : 'empty'}; ${WITHOUT_STATE}`;
  return { path, bytes, fitsInline: false, problem: diagnostic('state-broken', join(dir, path), message) };
}

export const stateCwd = (state: JsonObject | undefined): string | undefined =>
  asAbsolutePath(state?.cwd) ?? asAbsolutePath(state?.workDir) ?? asAbsolutePath(asObject(state?.custom)?.cwd);

export function stateTitle(state: JsonObject | undefined): string | undefined {
  const title = asName(state?.customTitle) ?? asName(state?.title);
  return title === 'New Session' && state?.isCustomTitle !== true ? undefined : title;
}

/** A new fork keeps its source's `updatedAt`, which then precedes its `createdAt`. */
export function stateUpdatedAt(state: JsonObject | undefined): number | undefined {
  const times = [toMillis(state?.createdAt), toMillis(state?.updatedAt)].filter((time) => time !== undefined);
  return times.length > 0 ? Math.max(...times) : undefined;
}

export interface AgentEntry {
  parentId?: string;
  role?: string;
  /** The agent whose context this lane opens with. */
  forkedFrom?: string;
}

export function agentEntry(state: JsonObject | undefined, agentId: string): AgentEntry {
  const entry = asObject(asObject(state?.agents)?.[agentId]);
  const labels = asObject(entry?.labels);
  // The second engine writes `main` at the top level for every subagent, and the true parent in `labels`.
  const parentId = asName(labels?.parentAgentId) ?? asName(entry?.parentAgentId);
  return {
    parentId: parentId === agentId ? undefined : parentId,
    role: asName(labels?.profileName),
    forkedFrom: asName(entry?.forkedFrom),
  };
}

export const listedAgents = (state: JsonObject | undefined): string[] => Object.keys(asObject(state?.agents) ?? {});

/** The state for one lane's snapshot tail. A large one keeps only that lane, or a swarm would repeat it quadratically. */
export function stateForLane({ value, bytes }: StateFile, agentId: string): JsonObject | undefined {
  const agents = asObject(value?.agents);
  if (!agents || (bytes?.length ?? 0) <= LIMITS.stateBytes) return value;
  return { ...value, agents: Object.hasOwn(agents, agentId) ? { [agentId]: agents[agentId] } : {} };
}
