// Reads a live session whole, and marks where `followSession` is to go on.
import { unlessFileFault } from '../../base/diagnostics.js';
import { bookmarkOf } from '../../kimi/lines/bookmark.js';
import { convertFrom, lastStepIn, type Checkpoint } from '../../kimi/lines/resume.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { hasUsage, requestsOf } from '../../session/request.js';
import type { SummariserState } from '../../session/summariser.js';
import type { SessionSummary } from '../../session/summary.js';
import { noTurns } from '../../session/turns.js';
import { CheckpointFile, isWorthCheckpoint } from '../checkpoint.js';
import { countsOf, endsOf, LiveSession, textlessSummariser, type MarkedLane } from './live-session.js';

export interface MarkedSession {
  lanes: MarkedLane[];
  whole: SessionSummary;
  /** It has only the requests and limit hits before the cuts. */
  earlier: SessionSummary;
}

export function markSession(id: string): MarkedSession | undefined {
  const session = LiveSession.find(id);
  if (!session) return undefined;
  const read = session.agentIds.flatMap((agentId) => unlessFileFault(() => markLane(session, id, agentId)) ?? []);
  return {
    lanes: read.map(({ marked }) => marked),
    whole: session.summaryOf(read.map(({ whole }) => whole)),
    earlier: session.summaryOf(read.map(({ earlier }) => earlier)),
  };
}

function markLane(
  session: LiveSession,
  id: string,
  agentId: string,
): { marked: MarkedLane; whole: LaneSummary; earlier: LaneSummary } {
  const stamp = session.stampOf(agentId);
  using journal = session.open(agentId);
  const file = isWorthCheckpoint(journal.size, true)
    ? new CheckpointFile<Checkpoint<SummariserState>>(id, journal, 'counts', undefined)
    : undefined;
  const from = file?.load();
  const {
    sink,
    next: found,
    resumed,
  } = convertFrom(session.input(agentId, journal), {
    from,
    saveFrom: lastStepIn(journal),
    open: () => textlessSummariser(agentId),
    reopen: (saved: SummariserState) => textlessSummariser(saved),
  });
  if (found && found.position.offset !== from?.position.offset) file?.save(found.position.offset, found);
  // No cut can be made while a compaction runs. The old one is loaded anew, since reading on has changed it.
  const next = found ?? (resumed ? file?.load() : undefined);

  const whole = countsOf(sink.end());
  const [requests, hits] = [next?.sink.summary.requests.length ?? 0, next?.sink.summary.limitHits?.length ?? 0];
  const earlier = {
    ...whole,
    unrecordedSteps: false,
    requests: whole.requests.slice(0, requests),
    limitHits: whole.limitHits?.slice(0, hits),
  };
  const recent = { ...whole, requests: whole.requests.slice(requests), limitHits: whole.limitHits?.slice(hits) };
  const cut = next && {
    bookmark: bookmarkOf(next),
    ends: endsOf(journal, next.position.offset),
    allHaveUsage: requestsOf(earlier).every(hasUsage),
    state: {
      ...noTurns(),
      losses: [],
      hasReplies: next.sink.hasReplies,
      lastWasLimit: next.sink.lastWasLimit,
      summary: { ...countsOf(next.sink.summary), models: whole.models, requests: [], limitHits: undefined },
    },
  };
  return { marked: { stamp, cut, recent }, whole, earlier };
}
