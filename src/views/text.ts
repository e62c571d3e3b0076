// Text from records, as the views need it.
import type { AsrRecord, ContentPart, Message } from '../asr/model.js';

export const textOf = (content: readonly ContentPart[] = []): string =>
  content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');

/** The parts of a message that are not Kimi's additions to it. */
export const ownParts = ({ content }: Message): ContentPart[] => content.filter((part) => part.origin !== 'injected');

/** What the person typed. An import records no author, and Kimi takes its user messages for the person's. */
export function isPrompt(record: AsrRecord): boolean {
  if (record.type !== 'message' || record.role !== 'user' || record.content.length === 0) return false;
  const { author, origin, local } = record;
  return author === undefined ? local?.source === undefined : author === 'human' && origin !== 'command';
}

/** An input that starts a turn: a prompt, a parent's task, a slash command or a scheduled prompt. */
export function opensTurn(record: AsrRecord): boolean {
  if (record.type !== 'message' || record.role !== 'user') return false;
  const { author, origin } = record;
  return isPrompt(record)
    ? origin !== 'queued'
    : origin === 'prompt' || origin === 'scheduled' || (origin === 'command' && author === 'harness');
}

/** Reminders, skill texts and the system prompt: Kimi talking to the model. */
export const isInjected = ({ origin }: Message): boolean => origin === 'injected' || origin === 'instructions';

/** One line of at most `length` characters. */
export function excerpt(text: string, length = 160): string {
  const line = text
    .trimStart()
    .slice(0, 8 * length)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > length ? `${line.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…` : line;
}
