// Which row of `usage` a request belongs to.
import { toTimestamp, type Clock } from '../../base/time.js';
import { nameOfModel, type LaneSummary } from '../../session/lane-summary.js';
import type { ModelRequest } from '../../session/request.js';
import { ownerOf, titleOf, type Owner, type SessionSummary } from '../../session/summary.js';
import type { Grouping } from '../choices.js';

export const UNKNOWN = '(unknown)';

/** What a row says besides its figures; which fields are set depends on the grouping. */
export interface RowLabel {
  /** For a session, agent, turn or request, a reference that `show` accepts. */
  key: string;
  sessionId?: string;
  agentId?: string;
  /** The program whose session it is, in a row that belongs to one session or program. */
  agentName?: string;
  title?: string | null;
  project?: string | null;
  at?: string | null;
  turnId?: string | null;
  prompt?: string | null;
  compactions?: number;
  /** An undo took the turn back. */
  undone?: boolean;
  /** The subagents whose requests are in the row. */
  subagents?: string[];
  model?: string | null;
  purpose?: 'step' | 'compaction' | 'session-total';
  failed?: boolean;
}

export interface Place {
  session: SessionSummary;
  project: string | undefined;
  lane: LaneSummary;
}

/** The key is needed for every request, the rest of the label once per row. */
export interface Grouper {
  key(request: ModelRequest): string;
  label?(request: ModelRequest): Omit<RowLabel, 'key'>;
}

const QUARTER_HOUR = 900_000;

export function grouperFor(by: Grouping, { session, project, lane }: Place, clock: Clock): Grouper {
  const { agentName = session.agentName } = lane;
  const ids = { sessionId: session.id, agentId: lane.agentId, agentName };
  const modelOf = (request: ModelRequest): string | undefined => nameOfModel(lane.models[request.model]);
  switch (by) {
    case 'day':
    case 'month': {
      // No time zone changes its date within a quarter of an hour.
      let [quarter, key] = [NaN, UNKNOWN];
      return {
        key({ at }) {
          if (at === undefined) return UNKNOWN;
          if (Math.floor(at / QUARTER_HOUR) !== quarter)
            [quarter, key] = [Math.floor(at / QUARTER_HOUR), clock.reading(at).slice(0, by === 'day' ? 10 : 7)];
          return key;
        },
      };
    }
    case 'project':
      return { key: () => project ?? UNKNOWN };
    case 'agent-name':
      return { key: () => agentName, label: () => ({ agentName }) };
    case 'model':
      return { key: (request) => modelOf(request) ?? UNKNOWN };
    case 'session':
      return {
        key: () => session.id,
        label: () => ({
          sessionId: session.id,
          agentName: session.agentName,
          title: titleOf(session) ?? null,
          project: project ?? null,
        }),
      };
    case 'agent':
      return {
        key: () => `${session.id}/${lane.agentId}`,
        label: () => ({ ...ids, prompt: lane.turns.findLast(({ prompt }) => prompt)?.prompt ?? null }),
      };
    case 'request':
      return {
        key: ({ recordId }) => `${session.id}/${lane.agentId}#${recordId}`,
        label: (request) => ({
          ...ids,
          at: toTimestamp(request.at) ?? null,
          turnId: lane.turns[request.turn]?.turnId ?? null,
          model: modelOf(request) ?? null,
          purpose: request.isTotal ? 'session-total' : request.compaction ? 'compaction' : 'step',
          failed: request.failed,
        }),
      };
    case 'turn': {
      const owners = lane.turns.map((turn) => ownerOf(session, lane, turn));
      const owner = (request: ModelRequest): Owner => owners[request.turn] as Owner;
      return {
        key: (request) => `${session.id}/${owner(request).lane.agentId}#${owner(request).turn.recordId}`,
        label(request) {
          const { lane: top, turn } = owner(request);
          const { turnId = null, prompt = null, compactions } = turn;
          return {
            ...ids,
            agentId: top.agentId,
            agentName: top.agentName ?? session.agentName,
            at: toTimestamp(turn.at) ?? null,
            turnId,
            prompt,
            compactions,
            undone: turn.undone === true,
            subagents: [],
          };
        },
      };
    }
  }
}
