// Text from records, as the views need it.
import { IMPORTED_SUMMARY, type AsrRecord, type ContentPart, type Message } from '../asr/model.js';

/** The message as it would be if this were its only part. A part's own author and origin come first (ASR-013). */
export const asWritten = (message: Message, part: ContentPart): Message => ({
  ...message,
  author: part.author ?? message.author,
  origin: part.origin ?? message.origin,
  content: [part],
});

/** The parts of a message that are not the agent's reminders and instructions. */
export const withoutInjected = (message: Message): ContentPart[] =>
  message.content.filter((part) => part.origin === undefined || !isInjected(asWritten(message, part)));

/** The parts of a message that nobody else has added to it. Of a prompt, they are what the person typed. */
export const ownParts = (message: Message): ContentPart[] =>
  withoutInjected(message).filter((part) => !isPrompt(message) || isPrompt(asWritten(message, part)));

const NOT_TYPED = new Set<string>([
  'command',
  'compaction',
  'injected',
  'instructions',
  'memory',
  'notice',
  'subagent_report',
]);

/** What the person typed. An import records no author, and Kimi takes its user messages for the person's. */
export function isPrompt(record: AsrRecord): boolean {
  if (record.type !== 'message' || record.role !== 'user' || record.content.length === 0) return false;
  const { author, origin, local } = record;
  if (origin !== undefined && NOT_TYPED.has(origin)) return false;
  return author === undefined ? local?.source === undefined : author === 'human';
}

/** A prompt that joined a running turn. */
export const isSteer = ({ origin, local }: Message): boolean => origin === 'queued' || local?.steers === true;

/** What a compaction left in the place of the conversation. */
export const isSummary = ({ origin, local }: Message): boolean =>
  origin === 'compaction' || local?.source === IMPORTED_SUMMARY;

/** Reminders, skill texts and the system prompt: Kimi talking to the model. */
export const isInjected = ({ origin, role }: Message): boolean =>
  origin === undefined ? role === 'developer' : ['injected', 'instructions', 'memory'].includes(origin);

/** Kimi Work opens each prompt with a tag, which a title may have cut short. */
export const withoutLeadingTag = (text: string): string => text.replace(/^\s*<meta\s[^<>]*(?:\/>\s*|$)/, '');

/** One line of at most `length` characters. */
export function excerpt(text: string, length = 160): string {
  const line = text
    .trimStart()
    .slice(0, 8 * length)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > length ? `${line.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…` : line;
}
