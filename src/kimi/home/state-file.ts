// A container's state.json.
import { join } from 'node:path';
import type { Redaction } from '../../asr/model.js';
import { diagnostic, errorCode, fromError, type Diagnostic } from '../../base/diagnostics.js';
import { readWhole, withoutBom } from '../../base/input-file.js';
import { asObject, type JsonObject } from '../../base/json.js';
import { parseObject } from '../../base/json-scan.js';
import { LIMITS } from '../../base/limits.js';
import { entryAt } from '../../base/paths.js';
import type { Cleaner } from '../../redact/cleaner.js';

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

/** The state for one lane's snapshot tail. A large one keeps only that lane, or a swarm would repeat it quadratically. */
export function stateForLane({ value, bytes }: StateFile, agentId: string): JsonObject | undefined {
  const agents = asObject(value?.agents);
  if (!agents || (bytes?.length ?? 0) <= LIMITS.stateBytes) return value;
  return { ...value, agents: Object.hasOwn(agents, agentId) ? { [agentId]: agents[agentId] } : {} };
}
