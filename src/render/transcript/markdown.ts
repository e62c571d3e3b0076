// A transcript as Markdown that is safe to render: nothing from the journal becomes HTML or loads an image.
import MarkdownIt, { type Env } from 'markdown-it';
import type { ContentPart } from '../../asr/model.js';
import { printable } from '../../base/printable.js';
import type { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { entriesInFocus, type Entry, type MessageEntry, type ToolEntry } from '../../session/entry.js';
import { opensTurn } from '../../session/turns.js';
import { describeCall } from './calls.js';
import { factsOf, footnotesOf } from './head.js';
import { describeMessage, marksOf, mediaText, noteText, runTitle } from './wording.js';

export const inline = (text: string): string =>
  printable(text)
    .replaceAll('\n', ' ')
    .replace(/[\\`*[\]<>&!|~]|(?<!\w)_|_(?!\w)/g, '\\$&');

function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${printable(text).replace(/\n$/, '')}\n${fence}`;
}

const parser = new MarkdownIt({ html: true });
// Let every link through, so that those with another scheme show up below.
parser.validateLink = (): boolean => true;

/** A reply keeps its Markdown unless that holds HTML, an image or an odd link, or reaches into what follows. */
export function prose(original: string): string {
  const text = printable(original).trimEnd();
  const env: Env = {};
  const blocks = parser.parse(`${text}\n\n# end`, env);
  const active = blocks
    .flatMap((block) => [block, ...(block.children ?? [])])
    .some(
      (token) =>
        /^(?:html|image)/.test(token.type) || /^(?!https?:|mailto:)[^/?#]*:/i.test(String(token.attrGet('href') ?? '')),
    );
  return active || env.references || blocks.at(-1)?.type !== 'heading_close' ? fenced(original, 'text') : text;
}

/** A line that Markdown would leave alone stays prose. Anything else is fenced, and so keeps every character. */
export function asTyped(text: string): string {
  const isPlain = /^[\p{L}\p{N}]/u.test(text) && !/^\d+[.)]/.test(text) && inline(text) === text;
  return isPlain ? text : fenced(text, 'text');
}

export const quoted = (text: string): string => text.replace(/^/gm, '> ').replace(/^> $/gm, '>');

export function* renderMarkdown(transcript: Transcript, clock: Clock): Generator<string> {
  yield `# ${inline(transcript.session.title ?? 'Untitled session')}\n\n`;
  for (const { label, value } of factsOf(transcript, clock)) yield `- **${label}:** ${inline(value)}\n`;
  for (const entry of entriesInFocus(transcript)) yield `\n${blockOf(entry, clock)}\n`;
  for (const note of footnotesOf(transcript)) yield `\n_${inline(note)}_\n`;
}

function blockOf(entry: Entry, clock: Clock): string {
  const marks = marksOf(entry).map((mark) => ` _(${mark})_`);
  const [title = '', ...body] = ownBlocks(entry, clock);
  const head = title + marks.join('');
  const runs = entry.runs.map((run) =>
    quoted([`**${inline(runTitle(run))}**`, ...run.entries.map((inner) => blockOf(inner, clock))].join('\n\n')),
  );
  return (entry.kind === 'tool' ? [head, ...runs, ...body] : [head, ...body, ...runs]).join('\n\n');
}

const diffBlocks = (lines: readonly string[] = []): string[] =>
  lines.length > 0 ? [fenced(lines.join('\n'), 'diff')] : [];

function ownBlocks(entry: Entry, clock: Clock): string[] {
  if (entry.kind === 'message') return messageBlocks(entry, clock);
  if (entry.kind === 'tool') return toolBlocks(entry);
  const { head, quoted: text, diff } = noteText(entry);
  return [
    `**⚠ ${inline(head).trimEnd()}**`,
    ...(text === undefined ? [] : [fenced(text, 'text')]),
    ...diffBlocks(diff?.lines),
  ];
}

function messageBlocks(entry: MessageEntry, clock: Clock): string[] {
  const { speaker, time, facts, parts, isMarkdown } = describeMessage(entry, clock);
  const head = opensTurn(entry.message) ? `## ${inline(speaker)} ${time}`.trimEnd() : `### ${inline(speaker)}`;
  const partBlock = (part: ContentPart): string => {
    if (part.type === 'reasoning' && part.text !== undefined) return quoted(`_Thinking_\n\n${prose(part.text)}`);
    if (part.type !== 'text') return inline(mediaText(part));
    return isMarkdown ? prose(part.text) : asTyped(part.text);
  };
  return [head, ...facts.map(inline), ...parts.map(partBlock)];
}

function toolBlocks(entry: ToolEntry): string[] {
  const { name, detail, options, outcome, input, changes, output, approvals, effects } = describeCall(entry);
  const blocks = [
    `**⚙ ${inline(name)}** ${inline(detail)} — ${inline(outcome)}`,
    ...[options, ...approvals].filter(Boolean).map(inline),
  ];
  if (input) blocks.push(...(input.form === 'diff' ? diffBlocks(input.lines) : [fenced(input.text, input.language)]));
  for (const { title, lines } of changes) blocks.push(inline(title), ...diffBlocks(lines));
  for (const part of output) blocks.push(part.type === 'text' ? fenced(part.text, 'text') : inline(mediaText(part)));
  return [...blocks, ...effects.map(inline)];
}
