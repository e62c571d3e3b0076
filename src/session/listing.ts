// What `list` says of one session.
import { MAIN } from '../asr/reference.js';
import { sum } from '../base/collections.js';
import { toTimestamp } from '../base/time.js';
import type { LaneSummary } from './lane-summary.js';
import { requestsOf } from './request.js';
import { isIncomplete, shortfallsOf } from './shortfalls.js';
import { statusOf, type Status } from './status.js';
import { cwdOf, lastActivityOf, titleOf, type SessionSummary } from './summary.js';
import { addRequest, noTokens, type Tokens } from './tokens.js';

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
  /** What its files take in the home or bundle that it was read from. It is given only on request. */
  bytes?: number;
  /** None of the homes that were read has it. */
  onlyInArchive?: true;
}

/** Apart from `listing`, or V8 would optimise all of that for this loop, and the process would wait for it to exit. */
function countLane(lane: LaneSummary, own: Tokens, inherited: Tokens): void {
  for (const request of requestsOf(lane)) addRequest(request.inherited ? inherited : own, request);
}

/** It names no forks, which only a list of all sessions can tell. */
export function listing(session: SessionSummary): ListedSession {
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
    project: cwdOf(session) ?? null,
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
    forks: [],
    damaged: Object.values(damage).some(Boolean),
    damage,
    superseded,
  };
}

/** What it takes to put a session in its place in a list. The rest is parsed only for the rows that are shown. */
export interface BriefListing {
  lastActivity?: number;
  cwd?: string;
  forkOf?: string;
  appJob?: true;
  /** The listing's values without their names, which would be most of the cache. */
  json: string;
}

export const briefListing = (session: SessionSummary): BriefListing => ({
  lastActivity: lastActivityOf(session),
  cwd: cwdOf(session),
  forkOf: session.lanes[0]?.forkOf,
  appJob: session.appJob || undefined,
  json: JSON.stringify(listing(session), (_name, value: unknown) =>
    typeof value === 'object' && value && !Array.isArray(value) ? Object.values(value) : value,
  ),
});

const NO_SESSION: SessionSummary = {
  id: '',
  nativeId: '',
  agentName: '',
  appJob: false,
  lanes: [],
  unreadable: 0,
  missing: [],
  superseded: 0,
  repaired: [],
  damagedStreams: 0,
};

/** Gives the values in `json` their names again, which are those of any listing. */
export function fullListing({ json }: BriefListing): ListedSession {
  const named = (model: unknown, values: unknown): unknown =>
    typeof model === 'object' && model && !Array.isArray(model)
      ? Object.fromEntries(
          Object.entries(model).map(([name, inner], at) => [name, named(inner, (values as unknown[])[at])]),
        )
      : values;
  return named(listing(NO_SESSION), JSON.parse(json)) as ListedSession;
}
