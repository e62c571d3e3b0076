// Puts each subagent's conversation where it ran in its parent's.
import type { Conversation } from './conversation.js';
import type { Entry, Run } from './entry.js';
import { opensTurn } from './turns.js';

/** Returns the root and the lanes now below it, parents first. With `adoptStrays`, that is every lane. */
export function nestAgents(root: Conversation, lanes: readonly Conversation[], adoptStrays: boolean): Conversation[] {
  const placed = new Set([root]);
  nest(root, lanes, placed);
  for (const stray of adoptStrays ? lanes : []) if (!placed.has(stray)) adopt(root, stray, lanes, placed);
  return [...placed];
}

function nest(parent: Conversation, lanes: readonly Conversation[], placed: Set<Conversation>): void {
  const children = lanes.filter(({ agentId, summary }) =>
    summary.parentId === undefined ? parent.callers.has(agentId) : summary.parentId === parent.agentId,
  );
  for (const child of children.sort((a, b) => (a.summary.startedAt ?? 0) - (b.summary.startedAt ?? 0))) {
    if (!placed.has(child)) adopt(parent, child, lanes, placed);
  }
}

/** Gives each stretch of a child's lane to the parent's last call before it. */
function adopt(
  parent: Conversation,
  child: Conversation,
  lanes: readonly Conversation[],
  placed: Set<Conversation>,
): void {
  placed.add(child);
  nest(child, lanes, placed);
  const timeOf = (entry: Entry | undefined): string => entry?.records[0].ts ?? '';
  const callers = parent.callers.get(child.agentId) ?? [];
  const start = child.entries.find(({ inherited }) => !inherited) ?? child.entries[0];
  // A side question has no call; it goes where it was asked.
  const first =
    callers[0] ??
    parent.entries.findLast((entry) => timeOf(entry) !== '' && timeOf(entry) <= timeOf(start)) ??
    parent.entries.at(-1) ??
    placeholder(parent, child);

  let [owner, run]: [Entry, Run] = [first, { agentId: child.agentId, role: child.role, resumed: false, entries: [] }];
  first.runs.push(run);
  for (const entry of child.entries) {
    const caller =
      run.entries.length > 0 && opensTurn(entry.records[0])
        ? callers.findLast((call) => timeOf(call) !== '' && timeOf(call) <= timeOf(entry))
        : undefined;
    if (caller && caller !== owner) {
      [owner, run] = [caller, { ...run, resumed: true, entries: [] }];
      caller.runs.push(run);
    }
    run.entries.push(entry);
  }
}

function placeholder(parent: Conversation, child: Conversation): Entry {
  const record = { type: 'session_info', id: `start-of-${child.agentId}` } as const;
  const entry: Entry = {
    kind: 'note',
    topic: 'agent',
    text: `Subagent ${child.agentId} runs`,
    agentId: parent.agentId,
    records: [record],
    undone: false,
    inherited: false,
    runs: [],
  };
  parent.entries.push(entry);
  return entry;
}
