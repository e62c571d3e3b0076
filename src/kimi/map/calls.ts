// Joins within a lane: a result to its call, and a call to the agents it started.
import type { LaterFacts, Spawn } from './context.js';
import type { OpenCall } from './pending.js';

export interface CallMemory {
  called: Set<string>;
  answered: Set<string>;
  decided: Set<string>;
  open: Map<string, OpenCall>;
  /** Each child's first run, with its call if that is known. */
  firstRuns: Map<string, Spawn | undefined>;
}

export const noCalls = (): CallMemory => ({
  called: new Set(),
  answered: new Set(),
  decided: new Set(),
  open: new Map(),
  firstRuns: new Map(),
});

export class Calls {
  constructor(
    private readonly memory: CallMemory,
    private readonly known: LaterFacts,
    private readonly found: LaterFacts,
  ) {}

  add(call: OpenCall): void {
    if (this.memory.called.has(call.id)) this.found.ambiguousCalls.add(call.id);
    else if (this.memory.answered.has(call.id))
      this.found.lateCalls.set(call.id, { ...call, step: undefined, record: undefined });
    else this.memory.open.set(call.id, call);
    this.memory.called.add(call.id);
  }

  /** The one call with this ID in the whole lane, while it has no result. */
  unique(id: string): OpenCall | undefined {
    return this.known.ambiguousCalls.has(id) ? undefined : (this.memory.open.get(id) ?? this.known.lateCalls.get(id));
  }

  /** Counts a result, and returns its call if they join. */
  answer(id: string): OpenCall | undefined {
    if (this.memory.answered.has(id)) this.found.ambiguousCalls.add(id);
    this.memory.answered.add(id);
    const call = this.unique(id);
    this.memory.open.delete(id);
    return call;
  }

  unanswered(): Iterable<OpenCall> {
    return this.memory.open.values();
  }

  decide(id: string): void {
    this.memory.decided.add(id);
  }

  someUndecided(): boolean {
    for (const id of this.memory.called) if (!this.memory.decided.has(id)) return true;
    return false;
  }

  isUniqueCall(id: string): boolean {
    return this.memory.called.has(id) && !this.known.ambiguousCalls.has(id);
  }

  noteRun(agentId: string, spawn: Spawn | undefined): void {
    if (!this.memory.firstRuns.has(agentId)) this.memory.firstRuns.set(agentId, spawn);
  }

  spawns(): Map<string, Spawn> {
    return new Map(
      [...this.memory.firstRuns].flatMap(([agentId, spawn]) => (spawn ? [[agentId, spawn] as const] : [])),
    );
  }
}
