// The parts of a conversation as a person reads it.
import type {
  Approval,
  AsrRecord,
  FileChange,
  Loss,
  Message,
  Repo,
  Session,
  ToolCall,
  ToolResult,
  Vcs,
} from '../asr/model.js';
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

export interface MessageEntry extends EntryBase {
  kind: 'message';
  message: Message;
}

export interface ToolEntry extends EntryBase {
  kind: 'tool';
  /** Absent for a result that joins no single call. */
  call?: ToolCall;
  result?: ToolResult;
  /** Several calls or results have its ID, so which belong together is unknown. */
  ambiguous: boolean;
  approvals: Approval[];
  changes: FileChange[];
  commits: Vcs[];
  /** Of a command that went on in the background. */
  exitCode?: number;
}

export interface NoteEntry extends EntryBase {
  kind: 'note';
  topic: 'failed' | 'gap' | 'undo' | 'fork' | 'approval' | 'agent' | 'info';
  text: string;
}

export type Entry = MessageEntry | ToolEntry | NoteEntry;

/** A stretch of a subagent's lane: from its start, or from a resumption, to the next. */
export interface Run {
  agentId: string;
  role?: string;
  resumed: boolean;
  entries: Entry[];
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
