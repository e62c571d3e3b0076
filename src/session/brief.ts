// Where a piece of work stands, picked from its entries. Nothing here is worded or judged by a model.
import { textOf, type Message, type Outcome, type Vcs } from '../asr/model.js';
import { asList, asName, asObject } from '../base/json.js';
import { changedFiles, type ChangedFile } from './changed-files.js';
import { isCommit } from './commits.js';
import { allEntries, entriesInFocus, type Entry, type MessageEntry, type NoteEntry, type ToolEntry } from './entry.js';
import { failingCommands, type FailingCommand } from './failing-commands.js';
import { isInjected, isPrompt, isSummary } from './messages.js';
import type { ProjectFolders } from './project-move.js';
import { opensTurn } from './turns.js';

export interface Brief {
  /** What was asked, from the goal on. */
  asked: MessageEntry[];
  files: ChangedFile[];
  commits: { commit: Vcs; entry: ToolEntry }[];
  failing: FailingCommand[];
  /** From the last list that the model wrote. */
  todos?: { open: { title: string; status?: string }[]; entry: ToolEntry };
  lastReply?: MessageEntry;
  /** Of the last turn that counts. `note` says why it stopped. */
  ending?: { outcome: Outcome; opener: MessageEntry; note?: NoteEntry };
  /** Turns that were taken back, and are left out. */
  undoneTurns: number;
}

const isMessage = (entry: Entry): entry is MessageEntry => entry.kind === 'message';
const isTool = (entry: Entry): entry is ToolEntry => entry.kind === 'tool';

/** Of the turn that holds the named record, or of everything. What an undone turn did to the project still counts. */
export function briefOf(focus: { entries: Entry[]; recordId?: string }, folders: ProjectFolders): Brief {
  const entries = entriesInFocus(focus);
  // Whoever names an undone turn wants to read of that turn.
  const isLeftOut = ({ undone }: Entry): boolean => undone && focus.recordId === undefined;
  const counted = entries.filter((entry) => !isLeftOut(entry));
  const messages = counted.filter(isMessage);
  const tools = [...allEntries(entries)].filter(isTool);
  return {
    asked: messages.filter(({ message }) => isPrompt(message) || opensTurn(message)),
    files: changedFiles(entries, folders),
    commits: tools.flatMap((entry) => entry.commits.filter(isCommit).map((commit) => ({ commit, entry }))),
    failing: failingCommands(tools),
    todos: lastTodos(counted.filter(isTool)),
    lastReply: messages.findLast(({ message }) => isReply(message)),
    ending: endingOf(counted),
    undoneTurns: entries.filter((entry) => isMessage(entry) && entry.turn && isLeftOut(entry)).length,
  };
}

const isReply = (message: Message): boolean =>
  message.role === 'assistant' &&
  message.status !== 'error' &&
  !isInjected(message) &&
  !isSummary(message) &&
  textOf(message.content).trim() !== '';

const CLOSED = /^(?:done|completed|cancelled)$/;

function lastTodos(tools: readonly ToolEntry[]): Brief['todos'] {
  const listOf = ({ call }: ToolEntry): unknown =>
    /^todo/i.test(call?.name ?? '') ? asObject(call?.input)?.todos : null;
  // An import does not say whether a call succeeded.
  const wasTaken = ({ outcome, result }: ToolEntry): boolean =>
    outcome === 'completed' || (outcome === 'unknown' && !!result);
  const entry = tools.findLast((tool) => Array.isArray(listOf(tool)) && wasTaken(tool));
  const open = asList(entry && listOf(entry)).flatMap((item) => {
    const fields = asObject(item);
    const [title, status] = [asName(fields?.title ?? fields?.content), asName(fields?.status)];
    return title === undefined || CLOSED.test(status ?? '') ? [] : [{ title, status }];
  });
  return entry && { open, entry };
}

function endingOf(entries: readonly Entry[]): Brief['ending'] {
  const at = entries.findLastIndex((entry) => isMessage(entry) && entry.turn);
  const opener = entries[at] as MessageEntry | undefined;
  if (!opener?.turn) return undefined;
  const { outcome } = opener.turn;
  const isCause = (entry: Entry): entry is NoteEntry =>
    entry.kind === 'note' && ['failed', 'stopped'].includes(entry.topic);
  return { outcome, opener, note: outcome === 'completed' ? undefined : entries.slice(at).findLast(isCause) };
}
