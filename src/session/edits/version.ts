// A file as lines that remember who wrote them, and how one such version follows from another.
import { groupBy, upsert } from '../../base/collections.js';
import type { Author, Replacement } from './activity.js';
import { align, isBlank, uniqueIn, uniquePairs, type Alignment } from './align.js';
import { isDistinctive } from './distinctive.js';
import { joined, linesOf, placesOf, replaced } from './text.js';

export interface Origin {
  author: Author;
  /** `replay`: the edit was applied to a known text of the file. `match`: its text was found, once, in a later one. */
  evidence: 'replay' | 'match';
}

/** One object stands for a line in every version that has it. */
export interface Line {
  readonly text: string;
  readonly origin?: Origin;
  /** When it was written; of a line with no known author, when it was first seen. */
  readonly since: number;
}

export type Version = readonly Line[];
export type LineInfo = Omit<Line, 'text'>;

export const textsOf = (version: Version): string[] => version.map(({ text }) => text);
export const textOfVersion = (version: Version): string => joined(textsOf(version));

/** Whether it has an agent's line that no commit has. */
export const hasUncommittedLines = (version: Version, committed: ReadonlyMap<Line, Version>): boolean =>
  version.some((line) => line.origin && !committed.has(line));

/** Gives the file after an author has put `texts` in its place. What was only repeated, or moved, is not their work. */
export function rewritten(version: Version, texts: readonly string[], info: LineInfo): Version {
  const before = textsOf(version);
  const alignment = withMoves(align(before, texts), before, texts);
  return texts.map((text, index) => version[alignment[index] ?? -1] ?? { text, ...info });
}

/** Gives nothing if the replacement does not apply. */
export function edited(version: Version, replacement: Replacement, info: LineInfo): Version | undefined {
  const text = textOfVersion(version);
  const places = placesOf(text, replacement);
  const after = linesOf(replaced(text, replacement) ?? '');
  const [first, last] = [places?.[0], places?.at(-1)];
  if (first === undefined || last === undefined) return undefined;
  // Lines outside the replaced text are certainly not its work, however the ones within pair up.
  const above = text.slice(0, first).split('\n').length - 1;
  const rest = text.slice(last + replacement.oldText.length);
  const isWholeLines = (part: string): boolean =>
    (text.slice(0, last) + part).endsWith('\n') || last + part.length === 0;
  const endsLine = isWholeLines(replacement.oldText) && isWholeLines(replacement.newText);
  const below = Math.max(0, linesOf(rest).length - (endsLine ? 0 : 1));
  const middle = rewritten(
    version.slice(above, version.length - below),
    after.slice(above, after.length - below),
    info,
  );
  return [...version.slice(0, above), ...middle, ...version.slice(version.length - below)];
}

/** Finds, for each of `texts`, the line of `source` that it still is after changes that nobody recorded. */
export function matchingLines(source: Version, texts: readonly string[]): (Line | undefined)[] {
  const before = textsOf(source);
  const alignment = withMoves(withoutCoincidences(align(before, texts), source), before, texts);
  return withoutLeftovers(alignment, source).map((index) => source[index ?? -1]);
}

const FEWEST_LEFTOVERS = 3;

/**
 * A file that was thrown away shares `'use strict';` with the one typed in its place. So where most of an edit's
 * distinctive lines are gone, one or two lines that are left of it in a paragraph do not count as the same.
 */
function withoutLeftovers(alignment: Alignment, source: Version): Alignment {
  const kept = new Set(alignment);
  const authorOf = (index: number): Author | undefined => source[index]?.origin?.author;
  const textAt = (index: number): string => (source[index] as Line).text;
  const isMostlyGone = (lines: readonly number[]): boolean => {
    const distinctive = lines.every((index) => kept.has(index))
      ? []
      : lines.filter((index) => isDistinctive(textAt(index)));
    return 2 * distinctive.filter((index) => kept.has(index)).length < distinctive.length;
  };
  const edits = groupBy([...source.keys()].filter(authorOf), authorOf);
  const gone = new Set([...edits].filter(([, lines]) => isMostlyGone(lines)).map(([author]) => author));
  const doubted = new Set<number | undefined>();
  for (const paragraph of gone.size > 0 ? paragraphsOf(source) : [])
    for (const [author, lines] of groupBy(paragraph, authorOf)) {
      const left = lines.filter((index) => kept.has(index) && !isBlank(textAt(index)));
      if (gone.has(author) && left.length < FEWEST_LEFTOVERS) for (const index of lines) doubted.add(index);
    }
  return alignment.map((index) => (doubted.has(index) ? undefined : index));
}

/**
 * A function that was thrown away shares `return result;` with the one typed in its place. So a common line counts as
 * the same only if a distinctive one has survived with it: one of its paragraph, by its own author if there is any.
 */
function withoutCoincidences(alignment: Alignment, source: Version): Alignment {
  const kept = new Set(alignment);
  const unique = uniqueIn(textsOf(source));
  const isAnchor = (index: number): boolean => {
    const { text } = source[index] as Line;
    return unique.has(text) && isDistinctive(text);
  };
  const authorOf = (index: number): Author | undefined => source[index]?.origin?.author;
  const doubted = new Set<number | undefined>();
  for (const paragraph of paragraphsOf(source)) {
    if (paragraph.every((index) => kept.has(index))) continue;
    const anchors = paragraph.filter(isAnchor);
    const isMostlyThere = 2 * paragraph.filter((index) => kept.has(index)).length >= paragraph.length;
    for (const lines of groupBy(paragraph, authorOf).values()) {
      const own = lines.filter(isAnchor);
      const asked = own.length > 0 ? own : anchors;
      const isConfirmed = asked.length > 0 ? asked.some((index) => kept.has(index)) : isMostlyThere;
      if (!isConfirmed) for (const index of lines) doubted.add(index);
    }
  }
  return alignment.map((index) => (doubted.has(index) ? undefined : index));
}

/** The indexes of each paragraph's lines, with the blank ones after it. */
function paragraphsOf(version: Version): number[][] {
  const paragraphs: number[][] = [];
  for (const [index, { text }] of version.entries()) {
    if (index === 0 || (!isBlank(text) && isBlank(version[index - 1]?.text))) paragraphs.push([]);
    paragraphs.at(-1)?.push(index);
  }
  return paragraphs;
}

/** Adds the blocks that are elsewhere now, each known by a distinctive line. */
function withMoves(alignment: Alignment, before: readonly string[], after: readonly string[]): Alignment {
  const anchors = uniquePairs(before, after).filter(([, to]) => isDistinctive(after[to] as string));
  if (anchors.every(([, to]) => alignment[to] !== undefined)) return alignment;
  // A block takes its `return result;` along, though the order has paired that line with another function's.
  const moved: Alignment = after.map(() => undefined);
  const taken = new Set<number>();
  const isFree = (from: number, to: number): boolean =>
    to in after && before[from] === after[to] && moved[to] === undefined && !taken.has(from);
  const pair = (from: number, to: number): void => void taken.add((moved[to] = from));
  for (const [from, to] of anchors) if ((alignment[to] ?? from) === from) pair(from, to);
  for (const step of [1, -1])
    for (const [from, to] of anchors)
      for (let offset = step; isFree(from + offset, to + offset); offset += step) pair(from + offset, to + offset);
  for (const [to, from] of alignment.entries()) if (from !== undefined && isFree(from, to)) pair(from, to);
  return moved;
}

/** The version that differs least from `texts`; of equals, the first. */
export function closest(versions: readonly Version[], texts: readonly string[]): Version | undefined {
  const counts = new Map<string, { wanted: number; left: number }>();
  for (const text of texts) upsert(counts, text, () => ({ wanted: 0, left: 0 })).wanted++;
  let [best, least]: [Version | undefined, number] = [undefined, Infinity];
  for (const version of versions) {
    for (const count of counts.values()) count.left = count.wanted;
    let distance = version.length + texts.length;
    for (const { text } of version) {
      const count = counts.get(text);
      if (count && count.left-- > 0) distance -= 2;
    }
    if (distance < least) [best, least] = [version, distance];
    if (least === 0) break;
  }
  return best;
}

/**
 * Gives a text that was seen at `since` the authors that the sources know for its lines. The closest source counts
 * first. Another, or a fragment, may name the author of a line that has none, unless the line was there before it came.
 */
export function withKnownAuthors(
  texts: readonly string[],
  sources: readonly Version[],
  since: number,
  fragments: readonly Version[] = [],
): Version {
  const distinct = [...new Set(sources)];
  const first = closest(distinct, texts) ?? [];
  const isSame = first.length === texts.length && first.every(({ text }, index) => text === texts[index]);
  const lines = isSame
    ? [...first]
    : matchingLines(first, texts).map((line, index) => line ?? { text: texts[index] as string, since });
  const present = new Set(lines);
  const lastSeen = new Map<string, number>();
  for (const line of lines)
    if (!line.origin) lastSeen.set(line.text, Math.max(line.since, lastSeen.get(line.text) ?? 0));
  const isOffered = (line: Line): boolean =>
    line.origin !== undefined && !present.has(line) && line.since <= (lastSeen.get(line.text) ?? -1);

  let isChanged = !isSame;
  for (const source of [...distinct, ...fragments]) {
    if (source === first || !source.some(isOffered)) continue;
    for (const [index, line] of matchingLines(source, texts).entries()) {
      const held = lines[index] as Line;
      if (!line || held.origin || !isOffered(line) || line.since > held.since) continue;
      present.add((lines[index] = line));
      isChanged = true;
    }
  }
  return isChanged ? lines : first;
}
