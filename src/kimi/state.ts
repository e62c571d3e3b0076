// The fields of state.json, in the shapes of both engines.
import { asName, asObject, type JsonObject } from '../base/json.js';
import { asAbsolutePath } from '../base/recorded-path.js';
import { toMillis } from '../base/time.js';

export function stateCwd(state: JsonObject | undefined): string | undefined {
  const { cwd, workspacePath } = asObject(state?.custom) ?? {};
  return [state?.cwd, state?.workDir, cwd, workspacePath].map(asAbsolutePath).find(Boolean);
}

/** Kimi Work, the desktop app, keeps sessions for jobs of its own, such as writing a title. */
export const isAppJob = (sessionId: string): boolean => /^(?:ctitle|sklsum|dvlt)-/.test(sessionId);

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
  /** What a member of a swarm was given to work on. */
  item?: string;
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
    item: asName(labels?.swarmItem ?? entry?.swarmItem),
    forkedFrom: asName(entry?.forkedFrom),
  };
}

export const listedAgents = (state: JsonObject | undefined): string[] => Object.keys(asObject(state?.agents) ?? {});
