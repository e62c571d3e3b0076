// Puts each subagent's conversation where it ran in its parent's.
import type { Conversation } from './conversation.js';
import { isOwnNote, markUndone, ownNote, type Entry, type MessageEntry } from './entry.js';
import { unlinkedText, verdictOf } from './notes.js';
import { opensTurn } from './turns.js';

/** Returns the root and the lanes now below it, parents first. With `placeAll`, that is every lane. */
export function nestAgents(root: Conversation, lanes: readonly Conversation[], placeAll: boolean): Conversation[] {
  for (const lane of lanes) lane.end();
  const placed = new Set([root]);
  nest(root, lanes, placed);
  for (const lane of placeAll ? lanes : []) if (!placed.has(lane)) placeChild(root, lane, lanes, placed);
  return [...placed];
}

function nest(parent: Conversation, lanes: readonly Conversation[], placed: Set<Conversation>): void {
  const children = lanes.filter(({ agentId, summary }) =>
    summary.parentId === undefined ? parent.callers.has(agentId) : summary.parentId === parent.agentId,
  );
  for (const child of children.sort((a, b) => (a.summary.startedAt ?? 0) - (b.summary.startedAt ?? 0))) {
    if (!placed.has(child)) placeChild(parent, child, lanes, placed);
  }
}

const timeOf = (entry: Entry | undefined): string => entry?.records[0].ts ?? '';
const isNoLater = (entry: Entry, than: Entry | undefined): boolean =>
  timeOf(entry) !== '' && timeOf(entry) <= timeOf(than);

/** Gives each stretch of a child's lane to the last of the calls that name it before then. */
function placeChild(
  parent: Conversation,
  child: Conversation,
  lanes: readonly Conversation[],
  placed: Set<Conversation>,
): void {
  placed.add(child);
  nest(child, lanes, placed);
  const callers = parent.callers.get(child.agentId) ?? [];
  const runs = [{ caller: callers[0] ?? addUnlinkedNote(parent, child), entries: [] as Entry[] }];
  for (const entry of child.entries) {
    const last = runs.at(-1);
    const caller =
      last?.entries.length && opensTurn(entry.records[0])
        ? callers.findLast((call) => isNoLater(call, entry))
        : undefined;
    if (caller && caller !== last?.caller) runs.push({ caller, entries: [entry] });
    else last?.entries.push(entry);
  }
  const { agentId, role } = child;
  for (const [index, { caller, entries }] of runs.entries()) {
    // What the caller was told counts first: a child that ran out of time knows only that it was stopped.
    const own = entries.findLast(
      (entry): entry is MessageEntry => entry.kind === 'message' && !entry.inherited && !!entry.turn,
    );
    const outcome = parent.reports.get(caller)?.get(agentId) ?? own?.turn?.outcome ?? 'unknown';
    const unlinked = caller.kind !== 'tool';
    caller.runs.push({ agentId, role, resumed: index > 0, unlinked, ...verdictOf(outcome, false), entries });
    if (caller.undone) markUndone(caller);
  }
}

/** A child that no record of its parent's names, such as a side question, stands by itself at the time it began. */
function addUnlinkedNote(parent: Conversation, { agentId, entries }: Conversation): Entry {
  const start = entries.find(({ inherited }) => !inherited) ?? entries[0];
  const before = parent.entries.findLastIndex((entry) => isNoLater(entry, start));
  const entry = ownNote(parent.agentId, `start-of-${agentId}`, 'agent', unlinkedText(agentId));
  const next = before < 0 ? -1 : parent.entries.findIndex((other, index) => index > before && !isOwnNote(other));
  parent.entries.splice(next < 0 ? parent.entries.length : next, 0, entry);
  return entry;
}
