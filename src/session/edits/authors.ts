// Joins a session's lanes, and finds the prompt and the model behind each edit and commit.
import { groupBy, upsert } from '../../base/collections.js';
import { cwdOf, ownerOf, type SessionSummary } from '../summary.js';
import { turnFinder } from '../turns.js';
import { isChange, type Activity, type Author } from './activity.js';
import type { Collector, Attribution } from './collector.js';

export function activityOf(session: SessionSummary, collectors: ReadonlyMap<string, Collector>): Activity {
  const lanes = session.lanes.flatMap((lane) => {
    const collector = collectors.get(lane.agentId);
    if (!collector) return [];
    collector.end();
    const turnOf = turnFinder(lane.turns);
    const turns = new Map(collector.turnMembers.map((member) => [member, turnOf(member)]));
    // The hunks of one change share their author.
    const authors = new Map<Attribution, Author>();

    const describe = ({ record, cause }: Attribution): Author => {
      const turn = turns.get(cause);
      const owner = turn && ownerOf(session, lane, turn);
      const typed = owner && collectors.get(owner.lane.agentId)?.typed.get(owner.turn.recordId);
      const { served, requested } = collector.models.get(cause.inferenceId) ?? {};
      return {
        ref: `${session.id}/${lane.agentId}#${record.id}`,
        sessionId: session.id,
        agentId: lane.agentId,
        ts: record.ts ?? cause.ts ?? null,
        model: served ?? requested ?? null,
        modelIs: served !== undefined ? 'served' : requested !== undefined ? 'requested' : null,
        prompt: typed?.text ?? null,
        turn: owner ? `${session.id}/${owner.lane.agentId}#${owner.turn.recordId}` : null,
        answered: typed?.answered ?? null,
      };
    };
    const authorOf = (attribution: Attribution): Author => upsert(authors, attribution, () => describe(attribution));
    return {
      events: collector.events.map(({ event, attribution }) =>
        attribution && isChange(event) ? { ...event, author: authorOf(attribution) } : event,
      ),
      claims: collector.claims.map(({ claim, attribution }) => ({ ...claim, author: authorOf(attribution) })),
      edits: collector.edits.map(({ path, attribution }) => ({ path, turn: authorOf(attribution).turn })),
      prompts: lane.turns.flatMap(({ recordId, undone }) => {
        const record = undone ? undefined : collector.typed.get(recordId)?.record;
        return record ? describe({ record, cause: record }) : [];
      }),
      collector,
    };
  });
  const claims = lanes.flatMap((lane) => lane.claims);
  const committing = new Set(claims.map(({ author }) => author.turn));
  const editsOf = groupBy(
    lanes.flatMap(({ edits }) => edits),
    ({ turn }) => turn,
  );
  return {
    events: lanes.flatMap(({ events }) => events).sort((a, b) => a.at - b.at),
    claims,
    rewrites: lanes.flatMap(({ collector }) => collector.rewrites),
    commands: lanes.flatMap(({ collector }) => [...collector.commands.values()]),
    turns: lanes
      .flatMap(({ prompts }) => prompts)
      .map((author) => ({
        author,
        changed: [...new Set(editsOf.get(author.turn)?.map(({ path }) => path))],
        commits: committing.has(author.turn),
      })),
    cwd: cwdOf(session),
  };
}
