// A part of a message may have its own author and origin (ASR-013), and views tell what a message is by the message's.
import type { Message } from '../../asr/model.js';
import { asWritten, isInjected, isPrompt } from '../../session/messages.js';

/** Gives the message the author and origin of the part that matters most, and leaves each part's as they were. */
export function creditToLeadingPart(message: Message): void {
  if (message.content.every(({ author, origin }) => author === undefined && origin === undefined)) return;
  const parts = message.content.map((part) => asWritten(message, part));
  const own = parts.filter(({ author, origin }) => author === message.author && origin === message.origin);
  const candidates = [...own, ...parts];
  const leading = candidates.find(isPrompt) ?? candidates.find((part) => !isInjected(part)) ?? candidates[0] ?? message;
  message.content = message.content.map((part, at) => ({
    ...part,
    author: parts[at]?.author,
    origin: parts[at]?.origin,
  }));
  // What is unknown of one part must not come to it from another.
  if (parts.every(({ author }) => author !== undefined)) message.author = leading.author;
  if (parts.every(({ origin }) => origin !== undefined)) message.origin = leading.origin;
}
