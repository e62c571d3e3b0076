// Which row of `usage` a request belongs to.
import { toTimestamp, type Clock } from '../base/time.js';
import type { Grouping } from './choices.js';
import { titleOf } from './projects.js';
import { COMPACTION, FAILED, type RequestSummary } from './request.js';
import type { SessionSummary } from './session.js';
import type { LaneSummary, TurnSummary } from './summary.js';

export const UNKNOWN = '(unknown)';

/** What a row says besides its figures; which fields are set depends on the grouping. */
export interface RowLabel {
  /** For a session, agent, turn or request, a reference that `show` accepts. */
  key: string;
  sessionId?: string;
  agentId?: string;
  title?: string | null;
  project?: string | null;
  at?: string | null;
  turnId?: string | null;
  prompt?: string | null;
  compactions?: number;
  /** The subagents whose requests are in the row. */
  subagents?: string[];
  model?: string | null;
  purpose?: 'step' | 'compaction';
  failed?: boolean;
}

export interface Place {
  session: SessionSummary;
  project: string | undefined;
  lane: LaneSummary;
}

/** The key is needed for every request, the rest of the label once per row. */
export interface Grouper {
  key(request: RequestSummary): string;
  label?(request: RequestSummary): Omit<RowLabel, 'key'>;
}

const QUARTER_HOUR = 900_000;

export function grouperFor(by: Grouping, { session, project, lane }: Place, clock: Clock): Grouper {
  const ids = { sessionId: session.id, agentId: lane.agentId };
  const modelOf = (request: RequestSummary): string | undefined => lane.models[request[3]]?.requested;
  switch (by) {
    case 'day':
    case 'month': {
      // No time zone changes its date within a quarter of an hour.
      let [quarter, key] = [NaN, UNKNOWN];
      return {
        key([, at]) {
          if (at === null) return UNKNOWN;
          if (Math.floor(at / QUARTER_HOUR) !== quarter)
            [quarter, key] = [Math.floor(at / QUARTER_HOUR), clock.reading(at).slice(0, by === 'day' ? 10 : 7)];
          return key;
        },
      };
    }
    case 'project':
      return { key: () => project ?? UNKNOWN };
    case 'model':
      return { key: (request) => modelOf(request) ?? UNKNOWN };
    case 'session':
      return {
        key: () => session.id,
        label: () => ({ sessionId: session.id, title: titleOf(session) ?? null, project: project ?? null }),
      };
    case 'agent':
      return {
        key: () => `${session.id}/${lane.agentId}`,
        label: () => ({ ...ids, prompt: lane.turns.findLast(({ prompt }) => prompt)?.prompt ?? null }),
      };
    case 'request':
      return {
        key: ([recordId]) => `${session.id}/${lane.agentId}#${recordId}`,
        label: (request) => ({
          ...ids,
          at: toTimestamp(request[1] ?? undefined) ?? null,
          turnId: lane.turns[request[2]]?.turnId ?? null,
          model: modelOf(request) ?? null,
          purpose: request[4] & COMPACTION ? 'compaction' : 'step',
          failed: (request[4] & FAILED) !== 0,
        }),
      };
    case 'turn': {
      const owners = lane.turns.map((turn) => ownerOf(session, lane, turn));
      const owner = (request: RequestSummary): Owner => owners[request[2]] as Owner;
      return {
        key: (request) => `${session.id}/${owner(request).lane.agentId}#${owner(request).turn.recordId}`,
        label(request) {
          const { lane: top, turn } = owner(request);
          const { turnId = null, prompt = null, compactions } = turn;
          return {
            ...ids,
            agentId: top.agentId,
            at: toTimestamp(turn.at) ?? null,
            turnId,
            prompt,
            compactions,
            subagents: [],
          };
        },
      };
    }
  }
}

interface Owner {
  lane: LaneSummary;
  turn: TurnSummary;
}

/** A subagent's turn is charged to the turn that last started or resumed it before that. */
function ownerOf(session: SessionSummary, lane: LaneSummary, turn: TurnSummary): Owner {
  let owner = { lane, turn };
  for (let hops = 0; hops < session.lanes.length; hops++) {
    const { lane: child, turn: run } = owner;
    const parent =
      child.parentId === undefined ? undefined : session.lanes.find(({ agentId }) => agentId === child.parentId);
    const callers = parent?.turns.filter(({ agents }) => agents.includes(child.agentId)) ?? [];
    const caller = callers.findLast(({ at }) => at !== undefined && run.at !== undefined && at <= run.at) ?? callers[0];
    if (!parent || !caller) break;
    owner = { lane: parent, turn: caller };
  }
  return owner;
}
