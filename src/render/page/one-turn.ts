// Cuts a transcript down to one turn. A page is made to be passed on, so no part of it may tell of other turns.
import { isCopy, textOf } from '../../asr/model.js';
import { groupBy } from '../../base/collections.js';
import { toMillis } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { allEntries, entriesInFocus, type Entry } from '../../session/entry.js';
import { excerpt, isSummary, ownParts, withoutLeadingTag } from '../../session/messages.js';
import { opensTurn } from '../../session/turns.js';

type Agent = Transcript['agents'][number];

const SUMMARY_LEFT_OUT = "A compaction's summary is left out, because it retells earlier turns";

export function oneTurnOf(transcript: Transcript): Transcript {
  const { session, agentId, recordId } = transcript;
  const narrow = (entry: Entry): Entry => {
    const runs = entry.runs.map((run) => ({ ...run, entries: withoutCopiedHistory(run.entries).map(narrow) }));
    const retells = entry.agentId === agentId && entry.kind === 'message' && isSummary(entry.message);
    return retells && entry.message.id !== recordId
      ? { ...entry, runs, kind: 'note', topic: 'info', text: SUMMARY_LEFT_OUT }
      : { ...entry, runs };
  };
  const entries = entriesInFocus(transcript).map(narrow);
  const [first] = entries;
  const prompt = first?.kind === 'message' && opensTurn(first.message) ? textOf(ownParts(first.message)) : '';
  const byAgent = groupBy(allEntries(entries), (entry) => entry.agentId);
  return {
    ...transcript,
    // The session's title is usually its first prompt.
    session: { ...session, title: excerpt(withoutLeadingTag(prompt), 200) || 'One turn of a session' },
    entries,
    agents: transcript.agents.flatMap((agent) => {
      const own = byAgent.get(agent.agentId);
      return own ? partOf(agent, own) : [];
    }),
    folded: 0,
  };
}

/** A subagent that was forked from its caller opens with a copy of the caller's whole conversation. */
function withoutCopiedHistory(entries: Entry[]): Entry[] {
  const firstOwn = entries.findIndex(({ records }) => !isCopy(records[0]));
  if (firstOwn >= 0) return entries.slice(firstOwn);
  // In a forked session everything is a copy. There the subagent's task is the last prompt before its first request.
  const firstReply = entries.findIndex(({ records }) => records[0].inferenceId !== undefined);
  const task = entries.findLastIndex(({ records }, at) => (firstReply < 0 || at < firstReply) && opensTurn(records[0]));
  return entries.slice(Math.max(0, task));
}

/** Gives an agent's summary with only the turns, requests and models behind these entries. */
function partOf(agent: Agent, entries: readonly Entry[]): Agent {
  const records = entries.flatMap(({ records: shown, related = [] }) => [...shown, ...related]);
  const ids = new Set(records.flatMap(({ id, inferenceId = id }) => [id, inferenceId]));
  const requests = agent.requests.filter((request) => ids.has(request.recordId));
  const used = new Set(requests.map(({ model }) => model));
  return {
    ...agent,
    startedAt: toMillis(records[0]?.ts),
    turns: agent.turns.filter((turn) => ids.has(turn.recordId)),
    requests,
    // A request names its model by its place in this list.
    models: agent.models.map((model, index) => (used.has(index) ? model : {})),
  };
}
