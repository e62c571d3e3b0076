// A line of a file, and what is known of who wrote it.
import type { Author } from './activity.js';
import { hasWord, wordsOf } from './tokens.js';

export interface Origin {
  author: Author;
  /** `Evidence` in query/blame/context.ts says what each means. */
  evidence: 'replay' | 'match' | 'command' | 'reformatted';
  /** Other sessions made the same edit, earlier or at a time that cannot be told apart. */
  others?: readonly Author[];
  /** The evidence fits `author`, and fits one of the others or a person as well. */
  isUndecided?: boolean;
}

/** One object stands for a line in every version that has it. */
export interface Line {
  readonly text: string;
  readonly origin?: Origin;
  /** When it was written; of a line with no known author, when it was first seen. */
  readonly since: number;
  /** The lines as they were first written, if this one is only another form of them. */
  readonly originals?: readonly Line[];
}

export type LineInfo = Pick<Line, 'origin' | 'since'>;

export const textsOf = (lines: readonly Line[]): string[] => lines.map(({ text }) => text);

export const originalsOf = (line: Line): readonly Line[] => line.originals ?? [line];

/** Tells whether a line is one of these, in any form. */
export function isAmong(lines: readonly Line[]): (line: Line) => boolean {
  const originals = new Set<Line>();
  for (const line of lines) for (const original of originalsOf(line)) originals.add(original);
  return (line) => originalsOf(line).some((original) => originals.has(original));
}

/** The same line, with its author as one candidate and no more. */
export function undecided(line: Line, rival?: Author): Line {
  const { origin } = line;
  if (!origin || (origin.isUndecided && !rival)) return line;
  const others = rival ? [...(origin.others ?? []), rival] : origin.others;
  return { ...line, origin: { ...origin, others, isUndecided: true }, originals: originalsOf(line) };
}

/** A line that joins more than this, as a minified one does, does not remember them, since each could be wrapped again. */
const MOST_ORIGINALS = 200;

/** The line that a new layout makes of these, or of a part of one. */
export function reformatted(lines: readonly Line[], text: string): Line {
  const all = [...new Set(lines.flatMap(originalsOf))];
  // Lines of several writers may have been joined, and are now wrapped again.
  const words = all.length > 1 && lines.length === 1 ? wordsOf(text) : '';
  const holders = words === '' ? [] : all.filter((line) => wordsOf(line.text).includes(words));
  const originals = holders.length > 0 ? holders : all;
  const worded = originals.filter((line) => hasWord(line.text));
  const writers = worded.length > 0 ? worded : originals;
  const latest = writers.reduce((found, line) => (line.since > found.since ? line : found));
  const { origin, since } = latest;
  const forgets = originals.length > MOST_ORIGINALS;
  // A joined line is the work of its latest writer, but a part of it may be any writer's.
  const mayBeAnyOne = forgets || holders.length > 1;
  const isSure = writers.every((line) => line.origin && (!mayBeAnyOne || line.origin.author === origin?.author));
  const line: Line =
    latest.text === text && originals.length === 1
      ? latest
      : {
          text,
          since,
          origin: origin && { ...origin, evidence: 'reformatted' },
          originals: forgets ? [latest] : originals,
        };
  const wasUndecided = originals === all && lines.some((each) => each.origin?.isUndecided);
  return isSure && !wasUndecided ? line : undecided(line);
}
