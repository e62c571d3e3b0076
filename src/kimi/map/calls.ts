// Joins within a lane: a result to its call, and a call to the agents it started.
import type { ToolCall } from '../../asr/model.js';
import type { JsonObject } from '../../base/json.js';
import type { Hindsight, Spawn } from './context.js';
import type { Baseline } from './file-changes.js';
import type { Step } from './step.js';

/** A call that waits for its result. */
export interface OpenCall {
  id: string;
  name?: string;
  args: JsonObject;
  path?: string;
  cwd?: string;
  baseline?: Baseline;
  step?: Step;
  /** Kimi runs identical calls of one step once, and answers each. */
  twin: boolean;
  /** The record, for a spawn to add to. */
  record?: ToolCall;
  children?: Set<string>;
}

export class Calls {
  readonly #called = new Set<string>();
  readonly #answered = new Set<string>();
  readonly #decided = new Set<string>();
  readonly #open = new Map<string, OpenCall>();
  /** Each child's first run, with its call if that is known. */
  readonly #firstRuns = new Map<string, Spawn | undefined>();

  constructor(
    private readonly known: Hindsight,
    private readonly found: Hindsight,
  ) {}

  add(call: OpenCall): void {
    if (this.#called.has(call.id)) this.found.ambiguousCalls.add(call.id);
    else if (this.#answered.has(call.id))
      this.found.lateCalls.set(call.id, { ...call, step: undefined, record: undefined });
    else this.#open.set(call.id, call);
    this.#called.add(call.id);
  }

  /** The one call with this ID in the whole lane, while it has no result. */
  unique(id: string): OpenCall | undefined {
    return this.known.ambiguousCalls.has(id) ? undefined : (this.#open.get(id) ?? this.known.lateCalls.get(id));
  }

  /** Counts a result, and returns its call if they join. */
  answer(id: string): OpenCall | undefined {
    if (this.#answered.has(id)) this.found.ambiguousCalls.add(id);
    this.#answered.add(id);
    const call = this.unique(id);
    this.#open.delete(id);
    return call;
  }

  unanswered(): Iterable<OpenCall> {
    return this.#open.values();
  }

  decide(id: string): void {
    this.#decided.add(id);
  }

  someUndecided(): boolean {
    for (const id of this.#called) if (!this.#decided.has(id)) return true;
    return false;
  }

  isUniqueCall(id: string): boolean {
    return this.#called.has(id) && !this.known.ambiguousCalls.has(id);
  }

  noteRun(agentId: string, spawn: Spawn | undefined): void {
    if (!this.#firstRuns.has(agentId)) this.#firstRuns.set(agentId, spawn);
  }

  spawns(): Map<string, Spawn> {
    return new Map([...this.#firstRuns].flatMap(([agentId, spawn]) => (spawn ? [[agentId, spawn] as const] : [])));
  }
}
