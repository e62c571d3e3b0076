// A transcript for a terminal or a text file.
import type { ContentPart } from '../../asr/model.js';
import { plural } from '../../base/diagnostics.js';
import { printable } from '../../base/printable.js';
import { painter, type Paint } from '../../base/style.js';
import type { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { entriesInFocus, type Entry, type MessageEntry, type ToolEntry } from '../../session/entry.js';
import { opensTurn } from '../../session/turns.js';
import { describeCall } from './calls.js';
import { factsOf, footnotesOf } from './head.js';
import { describeMessage, marksOf, mediaText, noteText, runTitle } from './wording.js';

export interface TextStyle {
  clock: Clock;
  color?: boolean;
  /** Shorten each tool's input and output to this many lines. */
  maxLines?: number;
}

export interface Printer extends TextStyle {
  paint: Paint;
  /** This record is never shortened. */
  focus?: string;
}

const TONE_COLORS = { ok: 'green', bad: 'red', unknown: 'yellow' } as const;

const linesOf = (text: string): string[] => printable(text).replace(/\n$/, '').split('\n');
export const oneLine = (text: string): string => printable(text).replaceAll('\n', ' ');

export function* renderText(transcript: Transcript, style: TextStyle): Generator<string> {
  const printer = { ...style, paint: painter(style.color === true), focus: transcript.recordId };
  yield `${printer.paint('bold', oneLine(transcript.session.title ?? 'Untitled session'))}\n`;
  for (const { label, value } of factsOf(transcript, style.clock))
    yield `${printer.paint('dim', label.padEnd(8))} ${oneLine(value)}\n`;
  for (const entry of entriesInFocus(transcript)) yield `${entryLines(entry, printer).join('\n')}\n`;
  for (const note of footnotesOf(transcript)) yield `\n${printer.paint('dim', oneLine(note))}\n`;
}

export function entryLines(entry: Entry, printer: Printer): string[] {
  const { paint } = printer;
  const marks = marksOf(entry).map((mark) => ` ${paint('yellow', `[${mark}]`)}`);
  const [title = '', ...body] = ownLines(entry, printer);
  const head = title + marks.join('');
  const bar = (line: string): string => `  ${paint('magenta', '│')}${line && ` ${line}`}`;
  const runs = entry.runs.flatMap((run) => [
    `  ${paint('magenta', `┌ ${oneLine(runTitle(run))}`)}`,
    ...run.entries
      .flatMap((inner) => entryLines(inner, printer))
      .slice(1)
      .map(bar),
    `  ${paint('magenta', '└')}`,
  ]);
  // A subagent's work comes before the result that reports it.
  return entry.kind === 'tool' ? ['', head, ...runs, ...body] : ['', head, ...body, ...runs];
}

function ownLines(entry: Entry, printer: Printer): string[] {
  if (entry.kind === 'message') return messageLines(entry, printer);
  if (entry.kind === 'tool') return toolLines(entry, printer);
  const { head, quoted, diff } = noteText(entry);
  const color = entry.topic === 'gap' || entry.topic === 'failed' ? 'red' : 'yellow';
  const body = diff ? diffLines(diff.lines, printer.paint) : quoted === undefined ? [] : linesOf(quoted);
  return [printer.paint(color, `! ${oneLine(head)}`), ...body.map((line) => `  ${line}`)];
}

function messageLines(entry: MessageEntry, { paint, clock }: Printer): string[] {
  const { speaker, time, facts, parts } = describeMessage(entry, clock);
  const head = opensTurn(entry.message)
    ? `${paint('cyan', paint('bold', `❯ ${oneLine(speaker)}`))}  ${paint('dim', time)}`
    : paint('green', paint('bold', `● ${oneLine(speaker)}`));
  const body = parts.flatMap((part) =>
    part.type === 'reasoning' && part.text !== undefined
      ? linesOf(`(thinking) ${part.text}`).map((line) => paint('dim', line))
      : partLines(part),
  );
  const lines = [...facts.map((fact) => paint('dim', oneLine(fact))), ...body];
  return [head.trimEnd(), ...lines.map((line) => line && `  ${line}`)];
}

const partLines = (part: ContentPart): string[] => linesOf(part.type === 'text' ? part.text : mediaText(part));

const diffLines = (lines: readonly string[], paint: Paint): string[] =>
  linesOf(lines.join('\n')).map((line) =>
    line.startsWith('+') ? paint('green', line) : line.startsWith('-') ? paint('red', line) : line,
  );

export const callHeading = ({ name, detail }: { name: string; detail: string }, paint: Paint): string =>
  `${paint('bold', `⚙ ${oneLine(name)}`)} ${oneLine(detail)}`;

function toolLines(entry: ToolEntry, { paint, maxLines = Infinity, focus }: Printer): string[] {
  const { name, detail, options, outcome, tone, input, changes, output, approvals, effects } = describeCall(entry);
  const most = entry.records[0].id === focus ? Infinity : maxLines;
  const shorten = (lines: string[]): string[] =>
    lines.length > most + 1
      ? [...lines.slice(0, most), paint('dim', `… ${plural(lines.length - most, 'more line')} (--full shows all)`)]
      : lines;
  const inputLines = input?.form === 'diff' ? diffLines(input.lines, paint) : input && linesOf(input.text);
  const body = [
    ...(options ? [paint('yellow', oneLine(options))] : []),
    ...approvals.map((approval) => paint('yellow', oneLine(approval))),
    ...shorten(inputLines ?? []),
    ...changes.flatMap(({ title, lines }) => [
      paint('cyan', oneLine(title)),
      ...(lines.length > 0 ? shorten(diffLines(lines, paint)) : []),
    ]),
    ...shorten(output.flatMap(partLines)).map((line) => `${paint('dim', '┆')} ${line}`),
    ...effects.map((effect) => paint('cyan', oneLine(effect))),
  ];
  const head = callHeading({ name, detail }, paint);
  return [`${head}  ${paint(TONE_COLORS[tone], `(${oneLine(outcome)})`)}`, ...body.map((line) => `  ${line}`)];
}
