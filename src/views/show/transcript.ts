// A session's conversations, with each subagent where it ran.
import { join } from 'node:path';
import { compare, sum } from '../../base/collections.js';
import { UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { entryAt, realPath } from '../../base/paths.js';
import { requireId } from '../../catalog/selection.js';
import { journalPath, mainFirst } from '../../kimi/home/container.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { MAIN } from '../../kimi/state.js';
import { readLanes } from '../lanes.js';
import { listing, type ListedSession } from '../list.js';
import { cwdOf } from '../projects.js';
import { damageOf, sessionOf } from '../session.js';
import { descriptionOf, withShelf, type SessionSource, type Shelf, type ViewOptions } from '../shelf.js';
import type { LaneSummary } from '../summary.js';
import { opensTurn } from '../text.js';
import { Conversation, type Entry, type Run } from './conversation.js';

export interface TranscriptOptions extends ViewOptions {
  /** `<id or prefix>[/<agent>][#<record>]`. `last` stands for the selected session that Kimi updated last. */
  ref: string;
  /** Include reminders, skill texts and the system prompt. */
  injected?: boolean;
  /** The file that the caller means to write. One inside a home or bundle that is read is refused. */
  output?: string;
}

export interface Transcript {
  session: ListedSession;
  /** The agent whose conversation `entries` is. */
  agentId: string;
  /** The record that the reference names. */
  recordId?: string;
  entries: Entry[];
  /** That agent and those below it, parents first. */
  agents: (LaneSummary & { role?: string })[];
  /** Injected messages that were left out. */
  folded: number;
  diagnostics: Diagnostic[];
}

/** Reads the journals of that one session only. */
export const readTranscript = (options: TranscriptOptions): Promise<Transcript> =>
  withShelf(options, (shelf) => transcriptOf(shelf, options));

function transcriptOf(shelf: Shelf, options: TranscriptOptions): Transcript {
  const [, wanted = '', named, recordId] = /^([^/#]*)(?:\/([^#]+))?\/?(?:#(.+))?$/s.exec(options.ref) ?? [];
  if (options.output !== undefined) shelf.sources.refuseOutput(realPath(options.output), 'file');
  const source =
    wanted === 'last' && !shelf.ids.includes(wanted) ? latest(shelf) : shelf.get(requireId(shelf.ids, wanted));
  const { sinks, diagnostics } = readLanes(
    source,
    { redactor: kimiRedactor(options.redact) },
    (agentId) =>
      new Conversation(agentId, (id) => options.injected === true || (id === recordId && agentId === (named ?? MAIN))),
  );
  const lanes = mainFirst([...sinks.values()]);
  const root = named === undefined ? lanes[0] : sinks.get(named);
  if (!root) {
    const has = lanes.map(({ agentId }) => agentId).join(', ');
    throw new UsageError(
      has
        ? `session ${source.id} has no readable agent ${JSON.stringify(named)}; it has ${has}`
        : `session ${source.id} cannot be read`,
      [...shelf.diagnostics, ...diagnostics],
    );
  }
  if (recordId !== undefined && !findEntry(root, recordId)) {
    throw new UsageError(
      `${source.id}/${root.agentId} has no record ${JSON.stringify(recordId)} to show`,
      shelf.diagnostics,
    );
  }

  const placed = new Set([root]);
  nest(root, lanes, placed);
  // With a broken state.json the parents are unknown, but no lane is left out for that.
  for (const stray of named === undefined ? lanes : []) if (!placed.has(stray)) adopt(root, stray, lanes, placed);
  const summary = sessionOf(
    source,
    lanes.map((lane) => lane.summary),
  );
  return {
    session: listing(summary, cwdOf(summary)),
    agentId: root.agentId,
    recordId: recordId === undefined ? undefined : findEntry(root, recordId)?.records[0].id,
    entries: root.entries,
    agents: [...placed].map((lane) => ({ ...lane.summary, role: lane.role })),
    folded: sum(placed, ({ folded }) => folded),
    diagnostics: [...shelf.diagnostics, ...diagnostics, ...damageOf(source, summary)],
  };
}

/** The entry that holds a record; for a request, the first that it produced, else the nearest before it. */
function findEntry({ entries, summary }: Conversation, recordId: string): Entry | undefined {
  const direct = entries.find(({ records }) =>
    records.some(({ id, inferenceId }) => id === recordId || inferenceId === recordId),
  );
  const at = summary.requests.find(([id]) => id === recordId)?.[1];
  return (
    direct ??
    (at === undefined
      ? undefined
      : (entries.findLast((entry) => Date.parse(entry.records[0].ts ?? '') <= (at ?? 0)) ?? entries[0]))
  );
}

function latest(shelf: Shelf): SessionSource {
  const written = ({ live }: SessionSource): number =>
    (live && entryAt(join(live.dir, journalPath(MAIN)))?.mtimeMs) ?? 0;
  const dated = shelf.candidates().map((source) => ({
    source,
    time: descriptionOf(source).updatedAt ?? source.stored?.container.lastWritten ?? written(source),
  }));
  const [first] = dated.sort((a, b) => b.time - a.time || compare(a.source.id, b.source.id));
  if (!first) throw new UsageError('no session matches the selection');
  return shelf.checked(first.source);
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

/** The turn that holds the named record, or everything. */
export function entriesInFocus({ entries, recordId }: Transcript): Entry[] {
  const at = entries.findIndex(({ records }) => records[0].id === recordId);
  if (at < 0) return entries;
  const opens = ({ records }: Entry): boolean => opensTurn(records[0]);
  const end = entries.findIndex((entry, index) => index > at && opens(entry));
  return entries.slice(Math.max(0, entries.slice(0, at + 1).findLastIndex(opens)), end < 0 ? undefined : end);
}

/** Depth first, in the order of the page. */
export function* allEntries(entries: readonly Entry[]): Generator<Entry> {
  for (const entry of entries) {
    yield entry;
    for (const run of entry.runs) yield* allEntries(run.entries);
  }
}
