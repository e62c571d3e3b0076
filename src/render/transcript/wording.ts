// The words that all formats use for an entry.
import type { ContentPart, Message } from '../../asr/model.js';
import { withoutColours } from '../../base/colour-codes.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import type { Clock } from '../../base/time.js';
import type { Entry, MessageEntry, NoteEntry, Run } from '../../session/entry.js';
import { asWritten, excerpt, isPrompt, isSteer, isSummary } from '../../session/messages.js';
import { describeChange, type Diff } from './changes.js';

const ORIGINS = new Map<string | undefined, string>([
  ['command', 'Command'],
  ['scheduled', 'Scheduled prompt'],
  ['notice', 'Notice'],
  ['injected', 'Injected'],
  ['memory', 'Memory'],
  ['subagent_report', 'Report of a subagent'],
  ['external', 'Message from outside'],
]);

interface MessageText {
  speaker: string;
  time: string;
  facts: string[];
  parts: ContentPart[];
  isMarkdown: boolean;
}

export function describeMessage({ message }: MessageEntry, clock: Clock): MessageText {
  const [millis, summary] = [Date.parse(message.ts ?? ''), message.local?.compaction?.summary];
  return {
    speaker: speakerOf(message),
    time: Number.isNaN(millis) ? '' : clock.reading(millis),
    facts: [...compactionFacts(message), ...(message.from === undefined ? [] : [`From ${message.from}`])],
    // Of a summary, only the model's own words are shown, without the instructions around them.
    parts:
      summary === undefined
        ? message.content.map((part) => credited(message, part))
        : [{ type: 'text' as const, text: summary }],
    // Only a model writes Markdown. In any other text, `*` and `_` are just characters.
    isMarkdown: message.role === 'assistant' || isSummary(message),
  };
}

/** A part that someone else added to a message begins by saying who. */
function credited(message: Message, part: ContentPart): ContentPart {
  const speaker = speakerOf(asWritten(message, part));
  const shown = uncoloured(part);
  return shown.type === 'text' && speaker !== speakerOf(message)
    ? { ...shown, text: `[${speaker}] ${shown.text}` }
    : shown;
}

export const uncoloured = (part: ContentPart): ContentPart =>
  part.type === 'text' ? { ...part, text: withoutColours(part.text) } : part;

export function speakerOf(message: Message): string {
  const { role, author, origin, local } = message;
  // A prompt that was only an attached file has no text of the person's.
  const onlyAttached = author === undefined && (origin === 'prompt' || origin === 'queued');
  if (isPrompt(message) || onlyAttached) return isSteer(message) ? 'User, steering' : 'User';
  if (isSummary(message)) return 'Compaction summary';
  if (origin === 'instructions') return 'System prompt';
  if (author === 'agent' && role === 'user' && (origin as string) !== 'subagent_report')
    return 'Task from the parent agent';
  if (author === 'human' && origin === 'command') return 'User, shell command';
  if (author === 'tool') return 'Shell output';
  if (role === 'assistant' && origin === undefined) return 'Assistant';
  const what = ORIGINS.get(origin) ?? `Message as ${role}`;
  return local?.source === undefined ? what : `${what} (${local.source})`;
}

export function marksOf(entry: Entry): string[] {
  const status = entry.kind === 'message' ? entry.message.status : undefined;
  const turn = entry.kind === 'message' ? entry.turn?.outcome : undefined;
  const stays = entry.kind === 'tool' && entry.call?.kind === 'edit' && entry.outcome === 'completed';
  return [
    entry.inherited && 'inherited',
    entry.undone && (stays ? 'undone, but the edit stays in the file' : 'undone'),
    turn !== 'completed' && turn !== 'unknown' && turn,
    status === 'error' && 'failed attempt',
    status === 'interrupted' && 'interrupted',
    entry.records[0].local?.salvaged && 'salvaged',
    entry.kind === 'tool' && entry.result?.truncated && 'output truncated',
    entry.records.some(({ type, truncated }) => truncated && type !== 'tool_result') && 'truncated',
  ].filter((mark) => typeof mark === 'string');
}

export const itemText = (item: string | undefined): string => (item ? ` on ${excerpt(item, 80)}` : '');

export function runTitle({ agentId, role, item, resumed, unlinked, status, outcome }: Run): string {
  const marks = [
    resumed && 'resumed',
    unlinked && 'unlinked',
    outcome === 'unknown' ? 'outcome unknown' : outcome,
    status === 'undone' && status,
  ];
  return `Subagent ${agentId}${role ? ` (${role})` : ''}${itemText(item)}, ${marks.filter(Boolean).join(', ')}`;
}

/** A note's first line, and the text or the change that it quotes. */
export function noteText({ topic, text, records: [record] }: NoteEntry): {
  head: string;
  quoted?: string;
  diff?: Diff;
} {
  if (topic === 'undelivered')
    return { head: 'Not delivered: Kimi accepted this, and the model never got it', quoted: text };
  if (record.type !== 'file_change') return { head: text };
  const { title, ...diff } = describeChange(record);
  return { head: title, diff: diff.lines.length > 0 ? diff : undefined };
}

/** How a compaction came about, and what it saved. */
function compactionFacts({ local }: Message): string[] {
  const { trigger, instruction, messages, tokensBefore, tokensAfter } = local?.compaction ?? {};
  const facts = [
    trigger === 'auto' ? 'automatic' : trigger,
    messages !== undefined && `${plural(messages, 'message')} compacted`,
    tokensBefore !== undefined &&
      tokensAfter !== undefined &&
      `from about ${groupDigits(tokensBefore)} tokens to ${groupDigits(tokensAfter)}`,
  ].filter(Boolean);
  return [
    ...(facts.length > 0 ? [`Compaction: ${facts.join(', ')}`] : []),
    ...(instruction === undefined ? [] : [`Instruction: ${instruction}`]),
  ];
}

const size = (base64: string): string => plural(Buffer.byteLength(base64, 'base64'), 'byte');

function resourceText(resource: { mimeType?: string; blob?: string; text?: string }): string {
  const { mimeType = 'resource', blob, text = '' } = resource;
  return `[${mimeType}, ${blob === undefined ? plural(text.length, 'character') : size(blob)}]`;
}

/** Stands for a part that is not text. */
export function mediaText(part: ContentPart): string {
  if (part.type === 'image' || part.type === 'audio')
    return `[${part.type}: ${part.mimeType}, ${part.data === undefined ? 'not captured' : size(part.data)}]`;
  if (part.type === 'resource') return resourceText(part.resource);
  if (part.type === 'resource_link') return `[${part.name}, not fetched: ${excerpt(part.uri, 200)}]`;
  if (part.type === 'reasoning')
    return part.visibility === 'encrypted' ? '[encrypted thinking]' : '[thinking, not recorded]';
  return '[content of an unknown kind]';
}
