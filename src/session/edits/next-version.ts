// How one version of a file follows from another: by a recorded change, or by changes that nobody recorded.
import { groupBy } from '../../base/collections.js';
import type { Author, Replacement } from './activity.js';
import { isBlank, uniqueIn, uniquePairs } from './align.js';
import { isDistinctive } from './distinctive.js';
import { filledFrom, NONE, pairInAnyLayout, withMovedLines, type Pairing } from './layout.js';
import { reformatted, textsOf, type Line, type LineInfo } from './line.js';
import { joined, linesOf, placesOf, replaced } from './text.js';
import type { Difference, Version } from './version.js';

/** Gives the file after an author has put `text` in its place. What was only repeated, moved or laid out is not their work. */
export function rewritten(version: Version, text: string, info: LineInfo): Version {
  const difference = version.compare(text);
  return difference.resolve(rewrittenLines(difference.before, difference.after, info));
}

export function rewrittenLines(lines: readonly Line[], texts: readonly string[], info: LineInfo): Line[] {
  const before = textsOf(lines);
  return linesBy(withMoves(pairInAnyLayout(before, texts), before, texts), lines, texts, info);
}

/** Gives nothing if the replacement does not apply. */
export function edited(version: Version, replacement: Replacement, info: LineInfo): Version | undefined {
  const { oldText, newText } = replacement;
  // A hunk gives its place in the whole text.
  const searched = replacement.line === undefined ? version.textAround(oldText) : { text: version.text(), offset: 0 };
  const [place, ...more] = placesOf(searched.text, replacement)?.map((at) => at + searched.offset) ?? [];
  if (place === undefined) return undefined;
  if (more.length > 0) return rewritten(version, replaced(version.text(), replacement) ?? '', info);
  return version.changedAt(place, place + oldText.length, (lines, offset) => {
    const text = joined(textsOf(lines));
    const [head, rest] = [text.slice(0, place - offset), text.slice(place - offset + oldText.length)];
    const after = linesOf(head + newText + rest);
    // Lines outside the replaced text are certainly not its work, however the ones within pair up.
    const above = head.split('\n').length - 1;
    const endsLine = [oldText, newText].every((part) => /(?:^|\n)$/.test((head.slice(-1) + part).slice(-1)));
    const below = Math.max(0, linesOf(rest).length - (endsLine ? 0 : 1));
    const middle = rewrittenLines(
      lines.slice(above, lines.length - below),
      after.slice(above, after.length - below),
      info,
    );
    return [...lines.slice(0, above), ...middle, ...lines.slice(lines.length - below)];
  });
}

/** Work is seldom thrown away once it is committed, so less is needed to know such a line again. */
export type IsCommitted = (line: Line) => boolean;

/** Gives the text of a difference, with the lines that are still the same after changes that nobody recorded. */
export function carriedOver(difference: Difference, since: number, isCommitted: IsCommitted = () => false): Version {
  const { before: lines, after } = difference;
  const before = textsOf(lines);
  const inOrder = without(pairInAnyLayout(before, after), (kept) => coincidences(kept, lines, isCommitted));
  const pairing = without(withMoves(inOrder, before, after), (kept) => leftovers(kept, lines, isCommitted));
  return difference.resolve(linesBy(pairing, lines, after, { since }));
}

function linesBy(pairing: Pairing, lines: readonly Line[], texts: readonly string[], info: LineInfo): Line[] {
  return texts.map((text, to) => {
    const olds = (pairing[to] ?? NONE).map((from) => lines[from] as Line);
    const [first] = olds;
    if (!first) return { text, ...info };
    return olds.length === 1 && first.text === text ? first : reformatted(olds, text);
  });
}

function without(pairing: Pairing, doubts: (kept: ReadonlySet<number>) => ReadonlySet<number>): Pairing {
  const doubted = doubts(new Set(pairing.flat()));
  return doubted.size === 0 ? pairing : pairing.map((olds) => (olds.some((from) => doubted.has(from)) ? NONE : olds));
}

const FEWEST_LEFTOVERS = 3;

/**
 * A file that was thrown away shares `'use strict';` with the one typed in its place. So where most of an edit's
 * distinctive lines are gone, one or two lines that are left of it in a paragraph do not count as the same.
 */
function leftovers(kept: ReadonlySet<number>, source: readonly Line[], isCommitted: IsCommitted): Set<number> {
  const authorOf = (index: number): Author | undefined => source[index]?.origin?.author;
  const textAt = (index: number): string => (source[index] as Line).text;
  const isMostlyGone = (lines: readonly number[]): boolean => {
    const distinctive = lines.every((index) => kept.has(index))
      ? []
      : lines.filter((index) => isDistinctive(textAt(index)));
    return 2 * distinctive.filter((index) => kept.has(index)).length < distinctive.length;
  };
  const isMostlyThere = 2 * kept.size > source.length;
  const isInDoubt = (index: number): boolean => !(isMostlyThere && isCommitted(source[index] as Line));
  const edits = groupBy([...source.keys()].filter(authorOf).filter(isInDoubt), authorOf);
  const gone = new Set([...edits].filter(([, lines]) => isMostlyGone(lines)).map(([author]) => author));
  const doubted = new Set<number>();
  for (const paragraph of gone.size > 0 ? paragraphsOf(source) : [])
    for (const [author, lines] of groupBy(paragraph, authorOf)) {
      const left = lines.filter((index) => kept.has(index) && !isBlank(textAt(index)));
      if (gone.has(author) && left.length < FEWEST_LEFTOVERS) for (const index of lines) doubted.add(index);
    }
  return doubted;
}

/**
 * A function that was thrown away shares `return result;` with the one typed in its place. So a common line counts as
 * the same only if a distinctive one has survived with it: one of its paragraph, by its own author if there is any.
 */
function coincidences(kept: ReadonlySet<number>, source: readonly Line[], isCommitted: IsCommitted): Set<number> {
  const unique = uniqueIn(textsOf(source));
  const isAnchor = (index: number): boolean => {
    const { text } = source[index] as Line;
    return unique.has(text) && isDistinctive(text);
  };
  const authorOf = (index: number): Author | undefined => source[index]?.origin?.author;
  const doubted = new Set<number>();
  for (const paragraph of paragraphsOf(source)) {
    if (paragraph.every((index) => kept.has(index))) continue;
    const hasSurvived = (lines: readonly number[]): boolean | undefined =>
      lines.some((index) => kept.has(index) && isAnchor(index)) || (lines.some(isAnchor) ? false : undefined);
    const isMostlyThere = 2 * paragraph.filter((index) => kept.has(index)).length >= paragraph.length;
    const uncommitted = paragraph.filter((index) => !isCommitted(source[index] as Line));
    const committed =
      isMostlyThere || hasSurvived(paragraph) ? [] : paragraph.filter((index) => isCommitted(source[index] as Line));
    for (const index of committed) doubted.add(index);
    for (const lines of groupBy(uncommitted, authorOf).values())
      if (!(hasSurvived(lines) ?? hasSurvived(paragraph) ?? isMostlyThere))
        for (const index of lines) doubted.add(index);
  }
  return doubted;
}

/** The indexes of each paragraph's lines, with the blank ones after it. */
function paragraphsOf(lines: readonly Line[]): number[][] {
  const paragraphs: number[][] = [];
  for (const [index, { text }] of lines.entries()) {
    if (index === 0 || (!isBlank(text) && isBlank(lines[index - 1]?.text))) paragraphs.push([]);
    paragraphs.at(-1)?.push(index);
  }
  return paragraphs;
}

/** Adds the blocks that are elsewhere now, each known by a distinctive line. */
function withMoves(pairing: Pairing, before: readonly string[], after: readonly string[]): Pairing {
  const olds = new Set(before);
  const mayHaveMoved = after.some((text, to) => !pairing[to]?.length && olds.has(text) && isDistinctive(text));
  const anchors = mayHaveMoved ? uniquePairs(before, after).filter(([, to]) => isDistinctive(after[to] as string)) : [];
  if (anchors.every(([, to]) => pairing[to]?.length)) return withMovedLines(pairing, before, after);
  // A block takes its `return result;` along, though the order has paired that line with another function's.
  const moved: Pairing = after.map(() => NONE);
  const taken = new Set<number>();
  const isFree = (from: number, to: number): boolean =>
    to in after && before[from] === after[to] && moved[to] === NONE && !taken.has(from);
  const pair = (from: number, to: number): void => {
    moved[to] = [from];
    taken.add(from);
  };
  for (const [from, to] of anchors) if ((pairing[to]?.[0] ?? from) === from) pair(from, to);
  for (const step of [1, -1])
    for (const [from, to] of anchors)
      for (let offset = step; isFree(from + offset, to + offset); offset += step) pair(from + offset, to + offset);
  return withMovedLines(filledFrom(moved, pairing), before, after);
}
