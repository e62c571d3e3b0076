// The parts of a conversation as a person reads it.
import type {
  Approval,
  AsrRecord,
  FileChange,
  Loss,
  Message,
  Outcome,
  Repo,
  Session,
  ToolCall,
  ToolResult,
  Vcs,
} from '../asr/model.js';
import type { Status } from './status.js';
import { opensTurn } from './turns.js';

export interface EntryBase {
  agentId: string;
  /** What it was made from. The first gives the entry its ID and time. */
  records: [AsrRecord, ...AsrRecord[]];
  undone: boolean;
  inherited: boolean;
  /** What subagents did because of this entry. */
  runs: Run[];
  /** Records that a reader is not shown, but that belong with it in a stream: its request, its exit code. */
  related?: AsrRecord[];
  frame?: Frame;
}

/** What a lane says of itself as a whole. Its entries share it. */
export interface Frame {
  header?: Session;
  repos: Repo[];
  missing: Loss[];
}

export interface Verdict {
  status: Status;
  /** This is what the status would be without an undo. */
  outcome: Outcome;
}

export interface MessageEntry extends EntryBase {
  kind: 'message';
  message: Message;
  /** The message that opens a turn says what became of that turn. */
  turn?: Verdict;
}

export interface ToolEntry extends EntryBase, Verdict {
  kind: 'tool';
  /** It is absent for a result that joins no single call. */
  call?: ToolCall;
  result?: ToolResult;
  /** Several calls or results have its ID, and which belong together is unknown. */
  ambiguous: boolean;
  approvals: Approval[];
  changes: FileChange[];
  commits: Vcs[];
  /** A command that went on in the background ended with this code. */
  exitCode?: number;
  /** How a task that it left in the background ended, where no exit code says. */
  ending?: Outcome;
}

export interface NoteEntry extends EntryBase {
  kind: 'note';
  topic: 'failed' | 'gap' | 'undo' | 'fork' | 'approval' | 'agent' | 'info' | 'stopped' | 'undelivered';
  text: string;
}

export type Entry = MessageEntry | ToolEntry | NoteEntry;

/** A stretch of a subagent's lane: from its start, or from a resumption, to the next. */
export interface Run extends Verdict {
  agentId: string;
  role?: string;
  /** What a member of a swarm was given to work on. */
  item?: string;
  resumed: boolean;
  /** No call is known to have started it, so it stands by its time. */
  unlinked: boolean;
  entries: Entry[];
}

/** A note of ours, for which the lane has no record. */
export const ownNote = (agentId: string, id: string, topic: NoteEntry['topic'], text: string): NoteEntry => ({
  kind: 'note',
  topic,
  text,
  agentId,
  records: [{ type: 'session_info', id }],
  undone: false,
  inherited: false,
  runs: [],
});

export const isOwnNote = ({ records: [{ type }] }: Entry): boolean => type === 'session_info';

/** Marks an entry as taken back, with all that its subagents did. */
export function markUndone(entry: Entry): void {
  entry.undone = true;
  if (entry.kind === 'tool') entry.status = 'undone';
  else if (entry.kind === 'message' && entry.turn) entry.turn.status = 'undone';
  for (const run of entry.runs) {
    run.status = 'undone';
    run.entries.forEach(markUndone);
  }
}

/** The turn that holds the named record, or everything. */
export function entriesInFocus({ entries, recordId }: { entries: Entry[]; recordId?: string }): Entry[] {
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
