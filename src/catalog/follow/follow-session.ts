// Reads what Kimi has added to a live session since `markSession` cut its lanes. It writes nothing.
import { unlessFileFault } from '../../base/diagnostics.js';
import { countFrom } from '../../kimi/lines/bookmark.js';
import { convertLane } from '../../kimi/lines/lane.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import type { SessionSummary } from '../../session/summary.js';
import { countsOf, endsOf, LiveSession, textlessSummariser, type MarkedLane } from './live-session.js';

export interface Followed {
  /** It has the requests and limit hits after the cuts, or all of them if the marks do not hold. */
  recent: SessionSummary;
  /** It is false if a journal was rewritten or removed, so that what was counted before the cuts is wrong. */
  marksHold: boolean;
  /** Some lanes had too many new bytes, and are as they were last read, or absent. */
  isBehind: boolean;
  bytesRead: number;
}

/** No more than `mostBytes` are read, of all lanes together. Gives nothing if the default home has no such session. */
export function followSession(
  id: string,
  cwd: string | undefined,
  marks: readonly MarkedLane[],
  mostBytes: number,
): Followed | undefined {
  const session = LiveSession.find(id, cwd);
  if (!session) return undefined;
  const unread = new Map(marks.map((marked) => [marked.recent.agentId, marked]));
  const lanes: LaneSummary[] = [];
  let [bytesRead, isBehind] = [0, false];
  for (const agentId of session.agentIds) {
    const marked = unread.get(agentId);
    const isUntouched = marked?.stamp !== undefined && marked.stamp === session.stampOf(agentId);
    const read = isUntouched
      ? { lane: marked.recent, bytes: 0 }
      : unlessFileFault(() => readRecent(session, agentId, marked?.cut, mostBytes - bytesRead));
    if (!read) continue;
    unread.delete(agentId);
    bytesRead += read.bytes;
    isBehind ||= !read.lane;
    const lane = read.lane ?? marked?.recent;
    if (lane) lanes.push(lane);
  }
  const anew = unread.size > 0 ? followSession(id, cwd, [], mostBytes - bytesRead) : undefined;
  if (anew) return { ...anew, marksHold: false };
  return { recent: session.summaryOf(lanes), marksHold: true, isBehind, bytesRead };
}

/** Gives no lane if there is too much to read, and nothing at all if the cut no longer holds. */
function readRecent(
  session: LiveSession,
  agentId: string,
  cut: MarkedLane['cut'],
  mostBytes: number,
): { lane?: LaneSummary; bytes: number } | undefined {
  using journal = session.open(agentId);
  const offset = cut?.bookmark.position.offset ?? 0;
  const bytes = journal.size - offset;
  if (cut && (bytes < 0 || endsOf(journal, offset) !== cut.ends)) return undefined;
  if (bytes > mostBytes) return { bytes: 0 };
  const input = session.input(agentId, journal);
  if (!cut) return { lane: countsOf(convertLane(input, () => textlessSummariser(agentId)).sink.end()), bytes };
  const cleanModels = cut.state.summary.models.length;
  const sink = textlessSummariser(cut.state);
  if (!countFrom(cut.bookmark, input, sink)) return undefined;
  const lane = countsOf(sink.end(), cleanModels);
  return { lane: { ...lane, unrecordedSteps: lane.unrecordedSteps && cut.allHaveUsage }, bytes };
}
