// Puts each subagent's conversation where it ran in its parent's.
import { LIMITS } from '../base/limits.js';
import type { Conversation } from './conversation.js';
import { isOwnNote, markUndone, ownNote, type Entry, type MessageEntry } from './entry.js';
import { unlinkedText, verdictOf } from './notes.js';
import { opensTurn } from './turns.js';

export interface Nesting {
  /** The root and the lanes now below it, parents first. */
  placed: Conversation[];
  /** Lanes that lie past the limit of depth. They are left out, with all that is below them. */
  tooDeep: Conversation[];
}

interface Tree extends Nesting {
  lanes: readonly Conversation[];
  /** The lanes that are placed or left out. */
  met: Set<Conversation>;
}

/** With `placeAll`, a lane whose parent is unknown goes below the root. */
export function nestAgents(root: Conversation, lanes: readonly Conversation[], placeAll: boolean): Nesting {
  for (const lane of lanes) lane.end();
  const tree: Tree = { lanes, met: new Set([root]), placed: [root], tooDeep: [] };
  nest(root, tree, 1);
  for (const lane of placeAll ? lanes : []) if (!tree.met.has(lane)) placeChild(root, lane, tree, 1);
  return tree;
}

const childrenOf = (parent: Conversation, { lanes }: Tree): Conversation[] =>
  lanes.filter(({ agentId, summary }) =>
    summary.parentId === undefined ? parent.callers.has(agentId) : summary.parentId === parent.agentId,
  );

function nest(parent: Conversation, tree: Tree, depth: number): void {
  const children = childrenOf(parent, tree).sort((a, b) => (a.summary.startedAt ?? 0) - (b.summary.startedAt ?? 0));
  for (const child of children) {
    if (tree.met.has(child)) continue;
    if (depth > LIMITS.agentDepth) leaveOut(parent, child, tree);
    else placeChild(parent, child, tree, depth);
  }
}

function leaveOut(parent: Conversation, child: Conversation, tree: Tree): void {
  tree.tooDeep.push(child);
  const below = new Set([child]);
  for (const lane of below) {
    tree.met.add(lane);
    for (const next of childrenOf(lane, tree)) if (!tree.met.has(next)) below.add(next);
  }
  const text = `Subagent ${child.agentId} is nested too deep to be shown here`;
  parent.entries.push(ownNote(parent.agentId, `start-of-${child.agentId}`, 'gap', text));
}

const timeOf = (entry: Entry | undefined): string => entry?.records[0].ts ?? '';
const isNoLater = (entry: Entry, than: Entry | undefined): boolean =>
  timeOf(entry) !== '' && timeOf(entry) <= timeOf(than);

/** Gives each stretch of a child's lane to the last of the calls that name it before then. */
function placeChild(parent: Conversation, child: Conversation, tree: Tree, depth: number): void {
  tree.met.add(child);
  tree.placed.push(child);
  nest(child, tree, depth + 1);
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
  const { agentId, item } = child;
  const role = child.header?.parent?.role;
  for (const [index, { caller, entries }] of runs.entries()) {
    // What the caller was told counts first: a child that ran out of time knows only that it was stopped.
    const own = entries.findLast(
      (entry): entry is MessageEntry => entry.kind === 'message' && !entry.inherited && !!entry.turn,
    );
    const outcome = parent.reports.get(caller)?.get(agentId) ?? own?.turn?.outcome ?? 'unknown';
    const unlinked = caller.kind !== 'tool';
    caller.runs.push({
      agentId,
      role: role ?? (caller.kind === 'tool' ? caller.call?.subagent?.role : undefined),
      item,
      resumed: index > 0,
      unlinked,
      ...verdictOf(outcome, false),
      entries,
    });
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
