// A transcript for a terminal or a text file.
import type { ContentPart } from '../../asr/model.js';
import { plural } from '../../base/diagnostics.js';
import { printable } from '../../base/printable.js';
import { painter, type Paint } from '../../base/style.js';
import type { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { entriesInFocus, type Entry, type MessageEntry, type NoteEntry, type ToolEntry } from '../../session/entry.js';
import { opensTurn } from '../../session/turns.js';
import { factsOf, footnotesOf } from './head.js';
import {
  approvalText,
  commitText,
  compactionFacts,
  headlineOf,
  inputOf,
  marksOf,
  mediaText,
  noteText,
  outcomeOf,
  runTitle,
  shownParts,
  speakerOf,
  timeOf,
} from './wording.js';

export interface TextStyle {
  clock: Clock;
  color?: boolean;
  /** Shorten each tool's input and output to this many lines. */
  maxLines?: number;
}

interface Page extends TextStyle {
  paint: Paint;
  /** This record is never shortened. */
  focus?: string;
}

const linesOf = (text: string): string[] => printable(text).replace(/\n$/, '').split('\n');
const oneLine = (text: string): string => printable(text).replaceAll('\n', ' ');

export function* renderText(transcript: Transcript, style: TextStyle): Generator<string> {
  const page = { ...style, paint: painter(style.color === true), focus: transcript.recordId };
  yield `${page.paint('bold', oneLine(transcript.session.title ?? 'Untitled session'))}\n`;
  for (const { label, value } of factsOf(transcript, style.clock))
    yield `${page.paint('dim', label.padEnd(8))} ${oneLine(value)}\n`;
  for (const entry of entriesInFocus(transcript))
    yield entryLines(entry, page)
      .map((line) => `${line}\n`)
      .join('');
  for (const note of footnotesOf(transcript)) yield `\n${page.paint('dim', note)}\n`;
}

function entryLines(entry: Entry, page: Page): string[] {
  const { paint } = page;
  const marks = marksOf(entry)
    .map((mark) => ` ${paint('yellow', `[${mark}]`)}`)
    .join('');
  const [head = '', ...body] =
    entry.kind === 'message'
      ? messageLines(entry, page)
      : entry.kind === 'tool'
        ? toolLines(entry, page)
        : noteLines(entry, page);
  const bar = (line: string): string => `  ${paint('magenta', '│')}${line && ` ${line}`}`;
  const runs = entry.runs.flatMap((run) => [
    `  ${paint('magenta', `┌ ${oneLine(runTitle(run))}`)}`,
    ...run.entries
      .flatMap((inner) => entryLines(inner, page))
      .slice(1)
      .map(bar),
    `  ${paint('magenta', '└')}`,
  ]);
  // A subagent's work comes before the result that reports it.
  return entry.kind === 'tool' ? ['', head + marks, ...runs, ...body] : ['', head + marks, ...body, ...runs];
}

function noteLines(entry: NoteEntry, { paint }: Page): string[] {
  const { head, quoted } = noteText(entry);
  const color = entry.topic === 'gap' || entry.topic === 'failed' ? 'red' : 'yellow';
  return [
    paint(color, `! ${oneLine(head)}`),
    ...(quoted === undefined ? [] : linesOf(quoted).map((line) => `  ${line}`)),
  ];
}

function messageLines(entry: MessageEntry, { paint, clock }: Page): string[] {
  const { message } = entry;
  const opens = opensTurn(message);
  const head = `${paint(opens ? 'cyan' : 'green', paint('bold', `${opens ? '❯' : '●'} ${oneLine(speakerOf(message))}`))}${opens ? `  ${paint('dim', timeOf(entry, clock))}` : ''}`;
  const facts = compactionFacts(message).map((fact) => paint('dim', oneLine(fact)));
  const body = shownParts(message).flatMap((part) =>
    part.type === 'reasoning' && part.text !== undefined
      ? linesOf(`(thinking) ${part.text}`).map((line) => paint('dim', line))
      : partLines(part),
  );
  return [head.trimEnd(), ...[...facts, ...body].map((line) => line && `  ${line}`)];
}

const partLines = (part: ContentPart): string[] => linesOf(part.type === 'text' ? part.text : mediaText(part));

function toolLines(entry: ToolEntry, { paint, maxLines = Infinity, focus }: Page): string[] {
  const { name, detail } = headlineOf(entry);
  const { text, tone } = outcomeOf(entry);
  const most = entry.records[0].id === focus ? Infinity : maxLines;
  const shorten = (lines: string[]): string[] =>
    lines.length > most + 1
      ? [...lines.slice(0, most), paint('dim', `… ${plural(lines.length - most, 'more line')} (--full shows all)`)]
      : lines;

  const input = inputOf(entry);
  const colored = (line: string): string =>
    line.startsWith('+') ? paint('green', line) : line.startsWith('-') ? paint('red', line) : line;
  const inputLines = !input
    ? []
    : input.form === 'diff'
      ? linesOf(input.lines.join('\n')).map(colored)
      : linesOf(input.text);
  const output = shorten((entry.result?.content ?? []).flatMap(partLines));
  return [
    `${paint('bold', `⚙ ${oneLine(name)}`)} ${oneLine(detail)}  ${paint(tone === 'ok' ? 'green' : tone === 'bad' ? 'red' : 'yellow', `(${oneLine(text)})`)}`,
    ...[
      ...entry.approvals.map((approval) => paint('yellow', oneLine(approvalText(approval)))),
      ...shorten(inputLines),
      ...output.map((line) => `${paint('dim', '┆')} ${line}`),
      ...entry.commits.map((commit) => paint('cyan', oneLine(commitText(commit)))),
    ].map((line) => `  ${line}`),
  ];
}
