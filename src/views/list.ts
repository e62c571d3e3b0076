import { compare, groupBy, sum } from '../base/collections.js';
import type { Diagnostic } from '../base/diagnostics.js';
import { toTimestamp } from '../base/time.js';
import { MAIN } from '../kimi/container.js';
import { projectNames, titleOf } from './projects.js';
import { addRequest, isInherited, noTokens, type Tokens } from './request.js';
import { loadSummaries, type SessionSummary, type SummaryOptions } from './summaries.js';

export interface ListedSession {
  id: string;
  /** Kimi's title, else the first prompt. */
  title: string | null;
  project: string | null;
  startedAt: string | null;
  lastActivity: string | null;
  /** What the person typed in this session; inherited prompts are not counted. */
  prompts: number;
  subagents: number;
  /** The session's own work, subagents included. */
  tokens: Tokens;
  /** The history that it copied from its source. */
  inherited: Tokens;
  forkedFrom: string | null;
  /** The listed sessions that were forked from this one. */
  forks: string[];
  damaged: boolean;
  damage: { gaps: number; state: boolean; unreadableLanes: number; newerProtocol: boolean };
}

export interface SessionList {
  /** Newest first. */
  sessions: ListedSession[];
  diagnostics: Diagnostic[];
}

export async function listSessions(options: SummaryOptions = {}): Promise<SessionList> {
  const { sessions, diagnostics } = await loadSummaries(options);
  const projectOf = projectNames(sessions);
  const forks = groupBy(sessions, ({ lanes }) => lanes[0]?.forkOf);
  const listed = sessions.map((session) =>
    listing(
      session,
      projectOf(session),
      forks.get(session.id)?.map(({ id }) => id),
    ),
  );
  return {
    sessions: listed.sort((a, b) => compare(b.lastActivity ?? '', a.lastActivity ?? '') || compare(a.id, b.id)),
    diagnostics,
  };
}

export function listing(session: SessionSummary, project: string | undefined, forks: string[] = []): ListedSession {
  const { id, lanes, unreadable } = session;
  const [tokens, inherited] = [noTokens(), noTokens()];
  for (const { requests } of lanes)
    for (const request of requests) addRequest(isInherited(request) ? inherited : tokens, request);
  const last = lanes.reduce((latest, { lastActivity = -1 }) => Math.max(latest, lastActivity), -1);
  const damage = {
    gaps: sum(lanes, ({ gaps }) => gaps.length),
    state: lanes.some(({ hasState }) => !hasState),
    unreadableLanes: unreadable,
    newerProtocol: lanes.some(({ newerProtocol }) => newerProtocol),
  };
  return {
    id,
    title: titleOf(session) ?? null,
    project: project ?? null,
    startedAt: toTimestamp(lanes[0]?.startedAt) ?? null,
    lastActivity: toTimestamp(last < 0 ? undefined : last) ?? null,
    prompts: sum(lanes, ({ prompts }) => prompts),
    subagents: lanes.filter(({ agentId }) => agentId !== MAIN).length,
    tokens,
    inherited,
    forkedFrom: lanes[0]?.forkOf ?? null,
    forks,
    damaged: Object.values(damage).some(Boolean),
    damage,
  };
}
