// Which of a lane's entries its model would see in the next request.
import type { Entry, MessageEntry, ToolEntry } from './entry.js';
import { leave, type Left } from './left.js';
import { isInjected, isSummary } from './messages.js';

export type ContextEntry = MessageEntry | ToolEntry;

/** The entries must have been read with their injected messages. */
export function liveEntries(entries: readonly Entry[], left: Left): ContextEntry[] {
  let context: ContextEntry[] = [];
  const replace = (kept: ContextEntry[], kind: 'compacted' | 'cleared'): void => {
    const stays = new Set(kept);
    for (const entry of context) if (!stays.has(entry)) leave(left, whyLeft(entry) ?? kind);
    context = kept;
  };
  for (const entry of entries) {
    if (entry.kind === 'note') {
      if (entry.records[0].local?.event?.kind === 'context-cleared') replace([], 'cleared');
      else if (entry.records[0].type === 'gap') leave(left, 'damagedLines');
    } else if (entry.kind === 'tool') context.push(entry);
    else if (entry.message.origin === 'instructions' || entry.message.role === 'system') leave(left, 'reminders');
    else if (isCompaction(entry)) replace(afterCompaction(context, entry), 'compacted');
    else context.push(entry);
  }
  return context.filter((entry) => {
    const why = whyLeft(entry);
    if (why) leave(left, why);
    return !why;
  });
}

function whyLeft(entry: ContextEntry): keyof Left | undefined {
  if (entry.kind === 'message' && isInjected(entry.message) && !entry.message.local?.isContent) return 'reminders';
  if (entry.undone) return 'undone';
  return entry.kind === 'message' && entry.message.status === 'error' ? 'failedAttempts' : undefined;
}

const isCompaction = ({ message, undone }: MessageEntry): boolean =>
  isSummary(message) && !undone && !message.local?.replacesNothing;

/** A summary replaces all that it does not say it kept. */
function afterCompaction(context: readonly ContextEntry[], summary: MessageEntry): ContextEntry[] {
  const { keptBefore, keptFrom } = summary.message.local?.compaction ?? {};
  const before = new Set(keptBefore);
  const from = context.findIndex(({ records }) => records[0].id === keptFrom);
  return [
    ...context.filter(({ records }) => before.has(records[0].id)),
    summary,
    ...(from < 0 ? [] : context.slice(from)),
  ];
}
