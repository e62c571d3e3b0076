import { MAIN } from '../asr/reference.js';
import { compare, groupBy, sum } from '../base/collections.js';
import { diagnostic, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { toTimestamp } from '../base/time.js';
import type { Catalog } from '../catalog/catalog.js';
import type { SessionSource } from '../catalog/reader.js';
import { loadSummaries, summariesIn, type SummaryOptions } from '../catalog/summaries/summaries.js';
import type { LaneSummary } from '../session/lane-summary.js';
import { requestsOf } from '../session/request.js';
import { isIncomplete, shortfallsOf } from '../session/shortfalls.js';
import { statusOf, type Status } from '../session/status.js';
import { lastActivityOf, titleOf, type SessionSummary } from '../session/summary.js';
import { addRequest, noTokens, type Tokens } from '../session/tokens.js';
import { projectNames } from './projects.js';

export interface ListedSession {
  id: string;
  /** The ID that its own program knows it by. `id` adds to it where several sessions share one. */
  nativeId: string;
  /** The program whose session it is, as ASR names it: `com.moonshot.kimi-code` for Kimi Code. */
  agentName: string;
  /** The recorded title, else the first prompt. */
  title: string | null;
  project: string | null;
  startedAt: string | null;
  /** The last prompt or request. */
  lastActivity: string | null;
  /** What became of its last turn; null if it has none. */
  status: Status | null;
  /** A job of the Kimi Work app's own, and no conversation. */
  appJob: boolean;
  /** Bytes after the last line end of its journals, which are not read. */
  uncommittedBytes: number;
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
    newerProtocol: boolean;
    /** Lanes from which Kimi's repair cut lines. */
    repairedLanes: number;
    /** Streams of a bundle that fail their digest. */
    streams: number;
  };
  /** Earlier streams of it that the bundle keeps. */
  superseded: number;
}

export interface ListOptions extends SummaryOptions {
  /** Also list the Kimi Work app's own jobs. One that `sessions` names is listed in any case. */
  all?: boolean;
}

export interface SessionList {
  /** Newest first. */
  sessions: ListedSession[];
  /** How many of the app's own jobs were left out. */
  appJobs: number;
  diagnostics: Diagnostic[];
}

/** The sessions that `list` shows, in its order. */
function rowsOf(sessions: readonly SessionSummary[], { all, sessions: named = [] }: ListOptions): SessionSummary[] {
  const dated = sessions
    .filter(({ appJob }) => all === true || named.length > 0 || !appJob)
    .map((session) => ({ session, at: lastActivityOf(session) ?? -1 }));
  return dated.sort((a, b) => b.at - a.at || compare(a.session.id, b.session.id)).map(({ session }) => session);
}

export async function listSessions(options: ListOptions = {}): Promise<SessionList> {
  const { sessions, diagnostics } = await loadSummaries(options);
  const projectOf = projectNames(sessions);
  const forks = groupBy(sessions, ({ lanes }) => lanes[0]?.forkOf);
  const listed = rowsOf(sessions, options).map((session) =>
    listing(
      session,
      projectOf(session),
      forks.get(session.id)?.map(({ id }) => id),
    ),
  );
  return { sessions: listed, appJobs: sessions.length - listed.length, diagnostics };
}

/** The session that an ID or unique prefix means. `last` is the top row of `list`. */
export async function findSession(catalog: Catalog, wanted: string, options: SummaryOptions): Promise<SessionSource> {
  if (wanted !== 'last' || catalog.ids.includes(wanted)) return catalog.get(wanted);
  const known = catalog.diagnostics.length;
  const [top] = rowsOf((await summariesIn(catalog, options)).sessions, options);
  // What is wrong with the other sessions is no part of the answer, unless it may hide a later one.
  const met = catalog.diagnostics.splice(known);
  if (!top) throw new UsageError('no session matches the selection', met);
  const source = catalog.get(top.id);
  const isOwn = ({ file }: Diagnostic): boolean => source.lanes.some(({ path }) => path === file);
  catalog.diagnostics.push(...met.filter((entry) => entry.code === 'unreadable' && !isOwn(entry)).map(asWarning));
  return source;
}

const asWarning = ({ file, message }: Diagnostic): Diagnostic =>
  diagnostic('damage', file, `${message}; its session may be later than the one shown`);

/** Apart from `listing`, or V8 would optimise all of that for this loop, and the process would wait for it to exit. */
function countLane(lane: LaneSummary, own: Tokens, inherited: Tokens): void {
  for (const request of requestsOf(lane)) addRequest(request.inherited ? inherited : own, request);
}

export function listing(session: SessionSummary, project: string | undefined, forks: string[] = []): ListedSession {
  const { id, lanes, unreadable, missing, superseded } = session;
  const [tokens, inherited] = [noTokens(), noTokens()];
  for (const lane of lanes) countLane(lane, tokens, inherited);
  const lastTurn = lanes[0]?.turns.at(-1);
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
    nativeId: session.nativeId,
    agentName: session.agentName,
    title: titleOf(session) ?? null,
    project: project ?? null,
    startedAt: toTimestamp(lanes[0]?.startedAt) ?? null,
    lastActivity: toTimestamp(lastActivityOf(session)) ?? null,
    status: lastTurn ? statusOf(lastTurn) : null,
    appJob: session.appJob,
    uncommittedBytes: sum(lanes, ({ uncommittedBytes = 0 }) => uncommittedBytes),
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
