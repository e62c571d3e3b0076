// The entries that a session's model would see in its next request.
import type { Compaction } from '../asr/model.js';
import { sliceByWeight } from '../base/text-weight.js';
import type { Entry, MessageEntry, ToolEntry } from './entry.js';
import { countLeft, type Left } from './left.js';
import { isInjected, isSummary, withoutInjected } from './messages.js';

export type ContextEntry = MessageEntry | ToolEntry;

/** The entries must have been read with their injected messages. */
export function liveEntries(entries: readonly Entry[], left: Left): ContextEntry[] {
  let context: ContextEntry[] = [];
  let pieces: Compaction['keptPieces'];
  const replace = (kept: ContextEntry[], kind: 'compacted' | 'cleared'): void => {
    const stays = new Set(kept);
    for (const entry of context) if (!stays.has(entry)) countLeft(left, whyLeft(entry) ?? kind);
    context = kept;
  };
  for (const entry of entries) {
    if (entry.kind === 'note') {
      if (entry.records[0].local?.event?.kind === 'context-cleared') replace([], 'cleared');
      else if (entry.records[0].type === 'gap') countLeft(left, 'damagedLines');
    } else if (entry.kind === 'tool') context.push(entry);
    else if (entry.message.origin === 'instructions' || entry.message.role === 'system') countLeft(left, 'reminders');
    else if (isCompaction(entry)) {
      replace(afterCompaction(context, entry), 'compacted');
      pieces = entry.message.local?.compaction?.keptPieces;
    } else context.push(entry);
  }
  return context.flatMap((entry) => {
    const why = whyLeft(entry);
    if (why) countLeft(left, why);
    return why ? [] : inPieces(withoutReminders(entry, left), pieces, left);
  });
}

/** What Kimi adds to a prompt belongs to the work, such as a skill's text. In another stream only the origin tells. */
function withoutReminders(entry: ContextEntry, left: Left): ContextEntry {
  if (entry.kind !== 'message' || entry.frame?.header?.local?.hasNotes || entry.message.local?.isContent) return entry;
  const content = withoutInjected(entry.message);
  countLeft(left, 'reminders', entry.message.content.length - content.length);
  return { ...entry, message: { ...entry.message, content } };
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

const CUT = '[A part of this message was left out when the conversation was summarised.]';

/** A message that stays only in part keeps none of its images. */
function inPieces(entry: ContextEntry, all: Compaction['keptPieces'], left: Left): ContextEntry {
  const pieces = all?.filter(({ id }) => id === entry.records[0].id) ?? [];
  if (entry.kind !== 'message' || pieces.length === 0) return entry;
  countLeft(left, 'cutPrompts');
  const whole = entry.message.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const texts = pieces.flatMap(({ from, to = Infinity }, index) => [
    ...(from > (pieces[index - 1]?.to ?? 0) ? [CUT] : []),
    sliceByWeight(whole, from, to),
  ]);
  if (!texts.includes(CUT) || pieces.at(-1)?.to !== undefined) texts.push(CUT);
  return { ...entry, message: { ...entry.message, content: texts.map((text) => ({ type: 'text', text })) } };
}
