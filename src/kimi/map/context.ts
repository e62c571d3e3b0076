// What the mapper is given besides the lines, and what it gives back besides the records.
import type { BlobRef, Loss, Native, Redaction } from '../../asr/model.js';
import type { Counts } from '../../base/collections.js';
import type { DiagnosticCode } from '../../base/diagnostics.js';
import type { JsonObject } from '../../base/json.js';
import type { FileSet } from '../side-files.js';
import type { OpenCall } from './pending.js';

export interface JournalLine {
  number: number;
  /** The line has this many bytes. */
  size: number;
  /** Where it is absent, the line gets no vendor record just to ride on. */
  native?: Native;
  redacted?: Redaction;
  /** The line's record, or those salvaged from it when there is a `problem`. */
  records: JsonObject[];
  problem?: string;
}

export interface LaneContext {
  containerId: string;
  installation?: string;
  agentId: string;
  state?: JsonObject;
  stateRedacted?: Redaction;
  /** The blob of the whole state.json, where `state` is not all of it. */
  stateFile?: BlobRef;
  cwd?: string;
  /** The parent's call that started this agent. */
  spawn?: Spawn;
  /** Media are read from these files. Without them, only inline media are resolved. */
  files?: FileSet;
  /** Losses found outside the mapper. It is read last, so whoever takes the records may add to it. */
  losses: Set<Loss>;
}

export interface Spawn {
  callId: string;
  role?: string;
}

/** What later lines tell about earlier ones. */
export interface LaterFacts {
  /** IDs with more than one call or result. */
  ambiguousCalls: Set<string>;
  /** Calls that come after their result. */
  lateCalls: Map<string, OpenCall>;
  /** The line of the last `forked` marker, or 0. */
  forkLine: number;
  /** The line before which an agent-level fork's messages are inherited, or 0. */
  openingEnd: number;
}

export const noLaterFacts = (): LaterFacts => ({
  ambiguousCalls: new Set(),
  lateCalls: new Map(),
  forkLine: 0,
  openingEnd: 0,
});

type Keyed = ReadonlySet<string> | ReadonlyMap<string, unknown>;
const haveSameKeys = (one: Keyed, other: Keyed): boolean =>
  one.size === other.size && [...one.keys()].every((key) => other.has(key));

/** Whether a pass that knew only `known` was right. */
export const isSettled = (known: LaterFacts, found: LaterFacts): boolean =>
  haveSameKeys(known.ambiguousCalls, found.ambiguousCalls) &&
  haveSameKeys(known.lateCalls, found.lateCalls) &&
  known.forkLine === found.forkLine &&
  known.openingEnd === found.openingEnd;

export interface Problem {
  code: DiagnosticCode;
  message: string;
  line?: number;
}

export interface LaneOutcome {
  laterFacts: LaterFacts;
  /** Maps each child to the call that started it. */
  spawns: Map<string, Spawn>;
  unknownTypes: Counts;
  problems: Problem[];
}
