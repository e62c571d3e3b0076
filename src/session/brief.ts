// Where a piece of work stands, picked from its entries. Nothing here is worded or judged by a model.
import { isCommit, textOf, type Message, type Outcome, type UnnamedCommit, type Vcs } from '../asr/model.js';
import { asList, asName, asObject, asString } from '../base/json.js';
import { changedFiles, type ChangedFile } from './changed-files.js';
import { allEntries, entriesInFocus, type Entry, type MessageEntry, type NoteEntry, type ToolEntry } from './entry.js';
import { firstAfterGreetings } from './greeting.js';
import { isInjected, isPrompt, isSummary, ownParts, withoutLeadingTag } from './messages.js';
import type { ProjectFolders } from './project-move.js';
import { exitCodeOf } from './status.js';
import { opensTurn } from './turns.js';

export interface Brief {
  /** What was asked, from the goal on. */
  asked: MessageEntry[];
  files: ChangedFile[];
  /** A commit that Git did not name, such as a quiet one, is known only by the command that succeeded in making it. */
  commits: { commit: Vcs | UnnamedCommit; entry: ToolEntry }[];
  failing: FailingCommand[];
  /** They come from the last list that the model wrote. */
  todos?: { open: { title: string; status?: string }[]; entry: ToolEntry };
  lastReply?: MessageEntry;
  /** Tells how the last turn that counts ended. `note` says why it stopped. */
  ending?: { outcome: Outcome; opener: MessageEntry; note?: NoteEntry };
  /** Turns that were taken back, and are left out. */
  undoneTurns: number;
}

const isMessage = (entry: Entry): entry is MessageEntry => entry.kind === 'message';
const isTool = (entry: Entry): entry is ToolEntry => entry.kind === 'tool';

/** Covers the turn that holds the named record, or everything. What an undone turn did to the project still counts. */
export function briefOf(focus: { entries: Entry[]; recordId?: string }, folders: ProjectFolders): Brief {
  const entries = entriesInFocus(focus);
  // Whoever names an undone turn wants to read of that turn.
  const isLeftOut = ({ undone }: Entry): boolean => undone && focus.recordId === undefined;
  const counted = entries.filter((entry) => !isLeftOut(entry));
  const messages = counted.filter(isMessage);
  const tools = [...allEntries(entries)].filter(isTool);
  const asked = messages.filter(({ message }) => isPrompt(message) || opensTurn(message));
  // A greeting that comes with a picture asks about the picture.
  const goal = firstAfterGreetings(asked, ({ message }) => {
    const parts = ownParts(message);
    return parts.every(({ type }) => type === 'text') ? withoutLeadingTag(textOf(parts)) : '';
  });
  return {
    asked: goal ? asked.slice(asked.indexOf(goal)) : [],
    files: changedFiles(entries, folders),
    commits: tools.flatMap((entry) => commitsOf(entry).map((commit) => ({ commit, entry }))),
    failing: failingCommands(tools),
    todos: lastTodos(counted.filter(isTool)),
    lastReply: messages.findLast(({ message }) => isReply(message)),
    ending: endingOf(counted),
    undoneTurns: entries.filter((entry) => isMessage(entry) && entry.turn && isLeftOut(entry)).length,
  };
}

function commitsOf(entry: ToolEntry): (Vcs | UnnamedCommit)[] {
  const named = entry.commits.filter(isCommit);
  const runs = [...entry.records, ...(entry.related ?? [])].flatMap(({ local }) => local?.unnamedCommits?.runs ?? []);
  // A merge or a rebase can succeed and make no commit, and only the repository would tell.
  const isCertain = ({ action }: UnnamedCommit): boolean =>
    exitCodeOf(entry) === 0 && action !== 'merge' && action !== 'rebase';
  const unmatched = [...named];
  const isNamed = ({ action, subject }: UnnamedCommit): boolean => {
    const at = unmatched.findIndex(
      (commit) => commit.action === action && (!subject || commit.subject.includes(subject)),
    );
    return at >= 0 && unmatched.splice(at, 1).length > 0;
  };
  // A run that spells its subject out picks its commit first.
  const unnamed = runs.toSorted((a, b) => Number(!a.subject) - Number(!b.subject)).filter((run) => !isNamed(run));
  return [...named, ...runs.filter((run) => unnamed.includes(run) && isCertain(run))];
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

export interface FailingCommand {
  command: string;
  entry: ToolEntry;
}

function failingCommands(tools: readonly ToolEntry[]): FailingCommand[] {
  const failing = new Map<string, FailingCommand>();
  for (const entry of inOrderOfEnding(tools.filter((tool) => !isCopyInChild(tool)))) {
    const { call, result, outcome } = entry;
    const input = call?.kind === 'execute' ? asObject(call.input) : undefined;
    const command = (result?.exec?.command ?? asString(input?.command))?.trim();
    if (!command || (outcome !== 'completed' && outcome !== 'failed')) continue;
    const keyOf = (run: string): string => JSON.stringify([run, asString(input?.cwd)]);
    for (const run of outcome === 'completed' ? succeededWith(command) : [command]) failing.delete(keyOf(run));
    if (outcome === 'failed') failing.set(keyOf(command), { command, entry });
  }
  return [...failing.values()];
}

/** A subagent that was forked opens with a copy of its caller's calls. */
const isCopyInChild = ({ inherited, frame, records: [{ inferenceId }] }: ToolEntry): boolean =>
  inherited && inferenceId === undefined && frame?.header?.parent?.kind === 'subagent';

/** Subagents run side by side, so the order of the page is not that of time. */
function inOrderOfEnding(tools: ToolEntry[]): ToolEntry[] {
  const endOf = ({ result, records }: ToolEntry): number => Date.parse((result ?? records[0]).ts ?? '');
  const isOneLane = tools.every(({ agentId }) => agentId === tools[0]?.agentId);
  return isOneLane || tools.some((entry) => Number.isNaN(endOf(entry)))
    ? tools
    : tools.toSorted((a, b) => endOf(a) - endOf(b));
}

const LONGEST_CHAIN = 20;

/** If `a && b` succeeded, so did `a` and `b`. After a `cd`, the same words are another command. */
function succeededWith(command: string): string[] {
  const bare = command.replace(/'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\d?>&\d/gs, ({ length }) => '_'.repeat(length));
  if (/[;\n(`#]|\|\||(?<!&)&(?!&)/.test(bare)) return [command];
  const links = [...bare.matchAll(/[^&]+/g)].slice(0, LONGEST_CHAIN);
  const firstCd = links.findIndex(([link]) => /^\s*(?:cd|pushd)\b/.test(link));
  const runs = (firstCd < 0 ? links : links.slice(0, firstCd + 1)).flatMap(({ index: start }, first) =>
    links.slice(first).map(({ index, 0: link }) => command.slice(start, index + link.length).trim()),
  );
  return [command, ...runs];
}
