// Which row of `usage` a request belongs to.
import { toTimestamp, type Clock } from '../../base/time.js';
import { nameOfModel, type LaneSummary } from '../../session/lane-summary.js';
import type { ModelRequest } from '../../session/request.js';
import type { Status } from '../../session/status.js';
import { ownerOf, titleOf, turnStatus, type Owner, type SessionSummary } from '../../session/summary.js';
import type { Grouping } from '../choices.js';
import { WEEK_MS, WINDOW_MS, type Schedule, type WindowFinder } from './windows.js';

export const UNKNOWN = '(unknown)';

/** What a row says besides its figures; which fields are set depends on the grouping. */
export interface RowLabel {
  /** For a session, agent, turn or request, a reference that `show` accepts. Several groupings' are joined by ` | `. */
  key: string;
  /** The key of each grouping. */
  keys: Partial<Record<Grouping, string>>;
  sessionId?: string;
  agentId?: string;
  /** The program whose session it is, in a row that belongs to one session or program. */
  agentName?: string;
  title?: string | null;
  project?: string | null;
  at?: string | null;
  /** When a window, or a week of the subscription, opened and closed. */
  window?: { start: string; end: string };
  /** A job of the Kimi Work app's own, in a row that belongs to one session. */
  appJob?: boolean;
  /** What became of the turn. */
  status?: Status;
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
  installation: string;
  lane: LaneSummary;
}

export interface Calendar {
  clock: Clock;
  windowAt?: WindowFinder;
  /** The weeks of the subscription, where its weekly reset is known. */
  weekAt?: Schedule;
}

/** A request, or a limit that was hit where no request is recorded. */
export type Counted = Pick<ModelRequest, 'recordId' | 'at' | 'turn' | 'model'> & Partial<ModelRequest>;

/** The key is needed for every request, the rest of the label once per row. */
export interface Grouper {
  key: (request: Counted) => string;
  label?: (request: Counted) => Omit<RowLabel, 'key' | 'keys'>;
}

const QUARTER_HOUR = 900_000;

const DAY = 86_400_000;

/** From a clock's reading to a period's name. A week goes by its Monday. */
const PERIODS = {
  hour: (reading: string) => `${reading.slice(0, 13)}:00`,
  day: (reading: string) => reading.slice(0, 10),
  month: (reading: string) => reading.slice(0, 7),
  week(reading: string): string {
    const day = new Date(reading.slice(0, 10));
    return new Date(day.getTime() - ((day.getUTCDay() + 6) % 7) * DAY).toISOString().slice(0, 10);
  },
};

export const isPeriod = (by: Grouping): boolean => by === 'window' || Object.hasOwn(PERIODS, by);

function scheduled(schedule: Schedule, length: number, clock: Clock): Grouper {
  const startOf = ({ at }: Counted): number | undefined => (at === undefined ? undefined : schedule(at));
  const instant = (millis: number): string => new Date(millis).toISOString();
  return {
    key(request) {
      const start = startOf(request);
      return start === undefined ? UNKNOWN : clock.reading(start);
    },
    label(request) {
      const start = startOf(request);
      return start === undefined ? {} : { window: { start: instant(start), end: instant(start + length) } };
    },
  };
}

export function grouperFor(
  by: Grouping,
  { session, project, installation, lane }: Place,
  { clock, windowAt, weekAt }: Calendar,
): Grouper {
  const { agentName = session.agentName } = lane;
  const ids = { sessionId: session.id, agentId: lane.agentId, agentName, appJob: session.appJob };
  const modelOf = (request: Counted): string | undefined => nameOfModel(lane.models[request.model]);
  if (by === 'week' && weekAt) return scheduled(weekAt, WEEK_MS, clock);
  switch (by) {
    case 'hour':
    case 'day':
    case 'week':
    case 'month': {
      // No time zone changes its hour within a quarter of an hour.
      let [quarter, key] = [NaN, UNKNOWN];
      return {
        key({ at }) {
          if (at === undefined) return UNKNOWN;
          if (Math.floor(at / QUARTER_HOUR) !== quarter)
            [quarter, key] = [Math.floor(at / QUARTER_HOUR), PERIODS[by](clock.reading(at))];
          return key;
        },
      };
    }
    case 'window':
      return scheduled((at) => windowAt?.(session.agentName, at), WINDOW_MS, clock);
    case 'installation':
      return { key: () => installation };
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
          appJob: session.appJob,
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
          failed: request.failed ?? true,
        }),
      };
    case 'turn': {
      const owners = lane.turns.map((turn) => ownerOf(session, lane, turn));
      const owner = (request: Counted): Owner => owners[request.turn] as Owner;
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
            status: turnStatus(session, top, turn),
            subagents: [],
          };
        },
      };
    }
  }
}
