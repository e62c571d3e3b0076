// A session's lane summaries taken together.
import { MAIN, mainFirst } from '../asr/reference.js';
import type { Verdict } from './entry.js';
import { firstAfterGreetings } from './greeting.js';
import type { LaneSummary } from './lane-summary.js';
import { requestsOf } from './request.js';
import { statusOf, type Status } from './status.js';
import { turnFinder, type TurnMember, type TurnSummary } from './turns.js';

/** What is known of a session apart from its records. */
export interface Condition {
  /** Earlier streams that the bundle keeps. */
  superseded: number;
  /** The agents from whose journal Kimi's repair cut lines. */
  repaired: string[];
  /** Streams that fail their digest. */
  damagedStreams: number;
}

export interface SessionSummary extends Condition {
  id: string;
  /** The program whose session it is, as ASR names it. */
  agentName: string;
  /** A job of the Kimi Work app's own, and no conversation. */
  appJob: boolean;
  installation?: string;
  /** The ID that its program knows it by. */
  nativeId: string;
  /** `main` first. */
  lanes: LaneSummary[];
  /** Lanes that could not be read. */
  unreadable: number;
  /** Agents that are known of, but have no lane. */
  missing: string[];
}

/** `lanes` are those of the session's that could be read. */
export function summaryOf(
  session: Pick<SessionSummary, 'id' | 'nativeId' | 'agentName' | 'appJob' | 'installation'> & {
    lanes: readonly { agentId: string }[];
  },
  lanes: LaneSummary[],
  condition: Condition,
): SessionSummary {
  const hasTotals = lanes.some(({ totalCoversSubagents }) => totalCoversSubagents);
  const present = new Set(session.lanes.map(({ agentId }) => agentId));
  const known = new Set(lanes.flatMap(({ parentId = MAIN, listedAgents = [] }) => [parentId, ...listedAgents]));
  return {
    id: session.id,
    nativeId: session.nativeId,
    agentName: session.agentName,
    appJob: session.appJob,
    installation: session.installation,
    lanes: mainFirst(
      lanes.map((lane) =>
        hasTotals && isInTotalAbove(lane, lanes) ? { ...lane, requests: [], unrecordedSteps: false } : lane,
      ),
    ),
    unreadable: present.size - lanes.length,
    missing: [...known].filter((agentId) => !present.has(agentId)),
    ...condition,
  };
}

const indexes = new WeakMap<readonly LaneSummary[], Map<string | undefined, LaneSummary>>();

/** Each lane may ask for all that are above it, so a search of the list would take time by the cube of the depth. */
function laneOf(lanes: readonly LaneSummary[], agentId: string | undefined): LaneSummary | undefined {
  if (!indexes.has(lanes)) indexes.set(lanes, new Map(lanes.map((lane) => [lane.agentId, lane])));
  return indexes.get(lanes)?.get(agentId);
}

/** A subagent's usage is not added to a total that includes it, or may. */
function isInTotalAbove(lane: LaneSummary, lanes: readonly LaneSummary[]): boolean {
  let { parentId } = lane;
  for (let hops = 0; parentId !== undefined && hops < lanes.length; hops++) {
    const parent = laneOf(lanes, parentId);
    if (parent?.totalCoversSubagents) return true;
    parentId = parent?.parentId;
  }
  return false;
}

export const cwdOf = ({ lanes }: SessionSummary): string | undefined => lanes.find(({ cwd }) => cwd !== undefined)?.cwd;

export const titleOf = ({ lanes: [main] }: SessionSummary): string | undefined =>
  firstAfterGreetings(
    [main?.title, main?.firstPrompt].filter((text) => text !== undefined),
    String,
  );

export interface Owner {
  lane: LaneSummary;
  turn: TurnSummary;
}

/** A subagent's turn is charged to the turn that last started or resumed it before that. */
export function ownerOf(session: SessionSummary, lane: LaneSummary, turn: TurnSummary): Owner {
  let owner = { lane, turn };
  for (let hops = 0; hops < session.lanes.length; hops++) {
    const { lane: child, turn: run } = owner;
    const parent = laneOf(session.lanes, child.parentId);
    const callers = parent?.turns.filter(({ agents }) => agents.includes(child.agentId)) ?? [];
    const caller = callers.findLast(({ at }) => at !== undefined && run.at !== undefined && at <= run.at) ?? callers[0];
    if (!parent || !caller) break;
    owner = { lane: parent, turn: caller };
  }
  return owner;
}

/** A subagent's turn is undone with the turn that it is charged to. */
export const turnStatus = (session: SessionSummary, lane: LaneSummary, turn: TurnSummary): Status =>
  statusOf({ outcome: turn.outcome, undone: turn.undone ?? ownerOf(session, lane, turn).turn.undone });

export function lastActivityOf({ lanes }: SessionSummary): number | undefined {
  const last = lanes.reduce((latest, { lastActivity = -1 }) => Math.max(latest, lastActivity), -1);
  return last < 0 ? undefined : last;
}

/** Whether the session began, or had a prompt or request, at a time that `covers` takes. */
export const wasActive = (session: SessionSummary, covers: (at: number | undefined) => boolean): boolean =>
  covers(lastActivityOf(session)) ||
  session.lanes.some((lane) =>
    [lane.startedAt, ...[...lane.turns, ...requestsOf(lane)].map(({ at }) => at)].some(
      (at) => at !== undefined && covers(at),
    ),
  );

/** Tells what became of the turn of each of a lane's records, which it must be given in order. */
export function verdictFinder(
  session: SessionSummary,
  agentId: string,
): (record: TurnMember) => TurnVerdict | undefined {
  const lane = laneOf(session.lanes, agentId);
  if (!lane) return () => undefined;
  const verdicts = new Map(
    lane.turns.map((turn) => [
      turn,
      { recordId: turn.recordId, outcome: turn.outcome, status: turnStatus(session, lane, turn) },
    ]),
  );
  const turnOf = turnFinder(lane.turns);
  return (record) => verdicts.get(turnOf(record) as TurnSummary);
}

export interface TurnVerdict extends Verdict {
  /** The record that opened the turn. */
  recordId: string;
}
