// The command goes to stdout by itself, so that a shell can run it.
import { groupDigits, plural } from '../../base/diagnostics.js';
import { shellLine } from '../../base/shell-words.js';
import type { ResumeReport } from '../../ops/resume/request.js';
import type { Left } from '../../session/left.js';
import { oneLine, shortPath, type Printout } from './printout.js';

const LEFT: Record<keyof Left, [one: string, several?: string]> = {
  overLimit: ['earlier message'],
  shortened: ['middle of a long text', 'middles of long texts'],
  damagedLines: ['damaged line'],
  secrets: ['secret'],
  media: ['image or other attachment', 'images or other attachments'],
  missingResults: ['result that was never recorded', 'results that were never recorded'],
  strayResults: ['result without a call', 'results without a call'],
  compacted: ['message that a summary replaced', 'messages that a summary replaced'],
  cutPrompts: ['part of a long prompt that a summary replaced', 'parts of long prompts that a summary replaced'],
  cleared: ['cleared message'],
  undone: ['undone message'],
  failedAttempts: ['failed attempt'],
  subagents: ["subagent's own conversation", "subagents' own conversations"],
  thinking: ['piece of thinking', 'pieces of thinking'],
  signatures: ['provider signature'],
  reminders: ['reminder or system prompt', 'reminders and system prompts'],
};

export function resumeText(report: ResumeReport): Printout {
  const { file, tokens, left, restoredFrom, movedFrom, cwd } = report;
  const losses = Object.entries(LEFT).flatMap(([kind, nouns]) => {
    const count = left[kind as keyof Left];
    return count === undefined ? [] : plural(count, ...nouns);
  });
  const messages = [
    tokens !== undefined && `Wrote ${shortPath(file)}, about ${groupDigits(tokens)} tokens.`,
    restoredFrom !== undefined && `Restored the session from ${shortPath(restoredFrom)}.`,
    movedFrom !== undefined && oneLine(`Moved the session from ${movedFrom} to ${cwd}.`),
    losses.length > 0 && `Left behind: ${losses.join(', ')}.`,
  ];
  return { data: [shellLine(report)], messages: messages.filter((message) => message !== false) };
}
