// Which of a lane's entries its model would see in the next request.
import type { Compaction, Message } from '../asr/model.js';
import type { Entry, MessageEntry, ToolEntry } from './entry.js';
import { leave, type Left } from './left.js';
import { isInjected, isSummary } from './messages.js';
import { isForeign } from './sink.js';

export type Spoken = MessageEntry | ToolEntry;

/** Injected text that is the work's and not Kimi's: a skill that was loaded, and what a hook said. */
const IS_CONTENT = /^(?:skill_activation|hook_result|system_trigger:stop_hook)\b/;

const isInstruction = ({ origin, role }: Message): boolean => origin === 'instructions' || role === 'system';
const isForeignLane = ({ frame }: Entry): boolean => frame?.header !== undefined && isForeign(frame.header);

/** What Kimi injects has a source, but for the context that the person imported. */
function isReminder(entry: MessageEntry): boolean {
  const source = entry.message.local?.source;
  return isInjected(entry.message) && (source === undefined ? isForeignLane(entry) : !IS_CONTENT.test(source));
}

/** The entries must have been read with their injected messages. */
export function liveEntries(entries: readonly Entry[], left: Left): Spoken[] {
  let context: Spoken[] = [];
  let since = 0;
  const replace = (kept: Spoken[], kind: 'compacted' | 'cleared', by: Entry): void => {
    const stays = new Set(kept);
    for (const entry of context) if (!stays.has(entry)) leave(left, whyLeft(entry) ?? kind);
    [context, since] = [kept, lineOf(by)];
  };
  for (const entry of entries) {
    if (entry.kind === 'note') {
      if (entry.records[0].local?.event?.kind === 'context-cleared') replace([], 'cleared', entry);
      else if (entry.records[0].type === 'gap') leave(left, 'damagedLines');
    } else if (entry.kind === 'tool') context.push(entry);
    else if (isInstruction(entry.message)) leave(left, 'reminders');
    else if (isCompaction(entry)) replace(afterCompaction(context, entry, since), 'compacted', entry);
    else context.push(entry);
  }
  return context.filter((entry) => {
    const why = whyLeft(entry);
    if (why) leave(left, why);
    return !why;
  });
}

function whyLeft(entry: Spoken): keyof Left | undefined {
  if (entry.kind === 'message' && isReminder(entry)) return 'reminders';
  if (entry.undone) return 'undone';
  return entry.kind === 'message' && entry.message.status === 'error' ? 'failedAttempts' : undefined;
}

/** In Kimi's lanes, a summary without our note is a copy, and what precedes it was kept with it. */
const isCompaction = (entry: MessageEntry): boolean =>
  isSummary(entry.message) && !entry.undone && (entry.message.local?.compaction !== undefined || isForeignLane(entry));

const lineOf = ({ records: [{ local }] }: Entry): number => local?.line ?? 0;

function afterCompaction(context: readonly Spoken[], summary: MessageEntry, since: number): Spoken[] {
  const { keptInputs, keptOldest = 0, messages }: Compaction = summary.message.local?.compaction ?? {};
  if (keptInputs === undefined) return [summary, ...afterFirst(context, messages ?? Infinity, since)];
  const inputs = context.filter(isKeptInput);
  return [
    ...inputs.filter((_, index) => index < keptOldest || index >= inputs.length - (keptInputs - keptOldest)),
    summary,
  ];
}

/** From 0.21 on, Kimi keeps what the person typed or asked for with a slash, as far as its budget goes. */
function isKeptInput(entry: Spoken): boolean {
  if (entry.kind !== 'message' || entry.undone || entry.message.role !== 'user') return false;
  const { author, origin, local } = entry.message;
  return local?.source === undefined ? !isSummary(entry.message) : origin === 'command' && author === 'harness';
}

/** Whether a call was made in the same reply as the entry before it. */
export function isSameReply(before: Spoken | undefined, entry: Spoken): boolean {
  if (!before || entry.kind !== 'tool' || (before.kind === 'message' && before.message.role !== 'assistant'))
    return false;
  const [one, other] = [before, entry].map(({ records: [first] }) => first);
  return one?.inferenceId === other?.inferenceId && one?.turnId === other?.turnId;
}

/**
 * What follows the first `count` messages, as Kimi before 0.21 counted them: one for each input, step and result.
 * `since` is the line of the compaction before, which the empty steps that count come after, or just before.
 */
function afterFirst(context: readonly Spoken[], count: number, since: number): Spoken[] {
  const own = context.filter((entry) => !(entry.kind === 'message' && isSummary(entry.message)));
  const start = Math.min(own[0] ? lineOf(own[0]) : since, since);
  const emptySteps = (context[0]?.frame?.emptySteps ?? []).filter((line) => line > start);
  let before: Spoken | undefined;
  const first = context.findIndex((entry, index) => {
    const isSummaryFirst = index === 0 && entry !== own[0];
    for (; !isSummaryFirst && (emptySteps[0] ?? Infinity) < lineOf(entry); emptySteps.shift())
      if (!before?.undone) count--;
    const opensMessage = !isSameReply(before, entry) && (entry.kind === 'message' || entry.call !== undefined);
    before = entry;
    if (opensMessage && count <= 0) return true;
    // An undo leaves the reminders of its turns.
    if (!entry.undone || (entry.kind === 'message' && entry.message.local?.source?.startsWith('injection')))
      count -= Number(opensMessage) + Number(entry.kind === 'tool' && (entry.result !== undefined || !entry.ambiguous));
    return false;
  });
  return first < 0 ? [] : context.slice(first);
}
