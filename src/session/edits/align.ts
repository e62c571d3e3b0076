// Which lines of one text are which lines of another.
import { diffArrays } from 'diff/lib/diff/array.js';

/** Gives, for each line of the new text, its index in the old one, if it is there. */
export type Alignment = (number | undefined)[];

interface Range {
  start: number;
  end: number;
}

export const isBlank = (line: string | undefined): boolean => !line?.trim();

/** Beyond this, two stretches with no line to anchor them are taken to be unrelated. */
const MOST_DIFFERENCES = 2000;

/**
 * Pairs the lines in order. Lines that occur once on each side are paired first, since the shortest diff readily
 * pairs one function's `return result;` with another's.
 */
export function align(before: readonly string[], after: readonly string[]): Alignment {
  const alignment: Alignment = after.map(() => undefined);
  const stretches: [Range, Range][] = [
    [
      { start: 0, end: before.length },
      { start: 0, end: after.length },
    ],
  ];
  for (let next = stretches.pop(); next; next = stretches.pop()) {
    const [old, now] = next;
    while (old.start < old.end && now.start < now.end && before[old.start] === after[now.start])
      alignment[now.start++] = old.start++;
    while (old.start < old.end && now.start < now.end && before[old.end - 1] === after[now.end - 1])
      alignment[--now.end] = --old.end;
    if (old.start === old.end || now.start === now.end) continue;

    const anchors = longestRising(uniquePairs(before, after, old, now));
    if (anchors.length === 0) pairByDiff(before, after, old, now, alignment);
    else
      for (const [from, to] of [...anchors, [old.end, now.end] as const]) {
        stretches.push([
          { start: old.start, end: from },
          { start: now.start, end: to },
        ]);
        if (to < now.end) alignment[to] = from;
        [old.start, now.start] = [from + 1, to + 1];
      }
  }
  return inverse(slide(inverse(slide(alignment, after), before.length), before), after.length);
}

/** The lines that occur once in each range, as `[old index, new index]` in the new text's order. */
export function uniquePairs(
  before: readonly string[],
  after: readonly string[],
  old: Range = { start: 0, end: before.length },
  now: Range = { start: 0, end: after.length },
): [number, number][] {
  const earlier = uniqueIn(before, old);
  return [...uniqueIn(after, now)].flatMap(([line, to]): [number, number][] => {
    const from = earlier.get(line);
    return from === undefined ? [] : [[from, to]];
  });
}

export function uniqueIn(
  lines: readonly string[],
  { start, end }: Range = { start: 0, end: lines.length },
): Map<string, number> {
  const [once, repeated] = [new Map<string, number>(), new Set<string>()];
  for (let at = start; at < end; at++) {
    const line = lines[at] as string;
    if (once.delete(line)) repeated.add(line);
    else if (!repeated.has(line) && !isBlank(line)) once.set(line, at);
  }
  return once;
}

/** The most pairs that are in order on both sides. */
function longestRising(pairs: readonly [number, number][]): [number, number][] {
  interface Link {
    pair: [number, number];
    previous?: Link;
  }
  const ends: Link[] = [];
  for (const pair of pairs) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] as Link).pair[0] < pair[0]) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair, previous: ends[low - 1] };
  }
  const chain: [number, number][] = [];
  for (let link = ends.at(-1); link; link = link.previous) chain.push(link.pair);
  return chain.reverse();
}

function pairByDiff(
  before: readonly string[],
  after: readonly string[],
  old: Range,
  now: Range,
  into: Alignment,
): void {
  const [olds, news] = [before.slice(old.start, old.end), after.slice(now.start, now.end)];
  const present = new Set(olds);
  if (!news.some((line) => present.has(line))) return;
  let [from, to] = [old.start, now.start];
  for (const { added, removed, count } of diffArrays(olds, news, { maxEditLength: MOST_DIFFERENCES }) ?? []) {
    if (!added && !removed) for (let step = 0; step < count; step++) into[to + step] = from + step;
    if (!added) from += count;
    if (!removed) to += count;
  }
}

function inverse(alignment: Alignment, length: number): Alignment {
  const result: Alignment = Array.from({ length }, () => undefined);
  for (const [to, from] of alignment.entries()) if (from !== undefined) result[from] = to;
  return result;
}

/**
 * An inserted block that ends as the lines above it do could as well begin among those. This moves each to where a
 * person would see it begin: after a blank line, or else on the least indented line.
 */
function slide(alignment: Alignment, lines: readonly string[]): Alignment {
  const cost = (at: number): number =>
    isBlank(lines[at]) ? 1000 : (isBlank(lines[at - 1]) ? 0 : 100) + (lines[at] ?? '').search(/\S/);
  const isPaired = (at: number): boolean => alignment[at] !== undefined;
  for (let start = 0; start < lines.length; start++) {
    if (isPaired(start)) continue;
    let end = start;
    while (end < lines.length && !isPaired(end)) end++;
    // A block that takes the place of other lines stays with them.
    const replaces = end < lines.length && alignment[end] !== (alignment[start - 1] ?? -1) + 1;
    const shift = (by: 1 | -1): void => {
      const [taken, given] = by === 1 ? [end, start] : [start - 1, end - 1];
      [alignment[given], alignment[taken]] = [alignment[taken], undefined];
      [start, end] = [start + by, end + by];
    };
    if (!replaces) {
      while (isPaired(end) && lines[start] === lines[end]) shift(1);
      let best = start;
      while (isPaired(start - 1) && lines[start - 1] === lines[end - 1]) {
        shift(-1);
        if (cost(start) < cost(best)) best = start;
      }
      while (start < best) shift(1);
    }
    start = end - 1;
  }
  return alignment;
}
