import { MAIN } from '../asr/reference.js';
import { compare, groupBy, sum } from '../base/collections.js';
import type { Diagnostic } from '../base/diagnostics.js';
import { toTimestamp } from '../base/time.js';
import { loadSummaries, type SummaryOptions } from '../catalog/summaries/summaries.js';
import { requestsOf } from '../session/request.js';
import { isIncomplete, shortfallsOf } from '../session/shortfalls.js';
import { titleOf, type SessionSummary } from '../session/summary.js';
import { addRequest, noTokens, type Tokens } from '../session/tokens.js';
import { projectNames } from './projects.js';

export interface ListedSession {
  id: string;
  /** The program whose session it is, as ASR names it: `com.moonshot.kimi-code` for Kimi Code. */
  agentName: string;
  /** The recorded title, else the first prompt. */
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
  /** Some spending is known not to be in `tokens`. */
  incomplete: boolean;
  /** A fork with no marker, or a copied folder: its counts may include another session's. */
  mayHoldUnmarkedCopies: boolean;
  forkedFrom: string | null;
  /** The listed sessions that were forked from this one. */
  forks: string[];
  damaged: boolean;
  damage: {
    gaps: number;
    state: boolean;
    unreadableLanes: number;
    missingLanes: number;
    newerProtocol: boolean; /** Lanes from which Kimi's repair cut lines. */
    repairedLanes: number; /** Streams of a bundle that fail their digest. */
    streams: number;
  };
  /** Earlier streams of it that the bundle keeps. */
  superseded: number;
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
  const { id, lanes, unreadable, missing, superseded } = session;
  const [tokens, inherited] = [noTokens(), noTokens()];
  for (const lane of lanes)
    for (const request of requestsOf(lane)) addRequest(request.inherited ? inherited : tokens, request);
  const last = lanes.reduce((latest, { lastActivity = -1 }) => Math.max(latest, lastActivity), -1);
  const damage = {
    gaps: sum(lanes, ({ gaps }) => gaps.length),
    state: lanes.some(({ hasState }) => !hasState),
    unreadableLanes: unreadable,
    missingLanes: missing.length,
    newerProtocol: lanes.some(({ newerProtocol }) => newerProtocol),
    repairedLanes: session.repaired.length,
    streams: session.damagedStreams,
  };
  return {
    id,
    agentName: session.agentName,
    title: titleOf(session) ?? null,
    project: project ?? null,
    startedAt: toTimestamp(lanes[0]?.startedAt) ?? null,
    lastActivity: toTimestamp(last < 0 ? undefined : last) ?? null,
    prompts: sum(lanes, ({ prompts }) => prompts),
    subagents: lanes.filter(({ agentId }) => agentId !== MAIN).length,
    tokens,
    inherited,
    incomplete: isIncomplete(shortfallsOf([session], tokens)),
    mayHoldUnmarkedCopies: lanes.some(({ unmarkedCopies }) => unmarkedCopies),
    forkedFrom: lanes[0]?.forkOf ?? null,
    forks,
    damaged: Object.values(damage).some(Boolean),
    damage,
    superseded,
  };
}
