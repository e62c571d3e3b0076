// Which lines of one text are lines of another in a new layout: indented, wrapped, joined or punctuated anew.
import { sum, upsert } from '../../base/collections.js';
import { align, isBlank, uniqueIn, uniquePairs, type Alignment } from './align.js';
import { isDistinctive } from './distinctive.js';
import { tokensOf, type Tokens } from './tokens.js';

/** Gives, for each line of the new text, the lines of the old one that it is made of. It has none if it is new. */
export type Pairing = (readonly number[])[];

export const NONE: readonly number[] = [];

const withoutLayout = (line: string): string => line.replace(/[\s,;'"]+/g, '');

const asPairing = (alignment: Alignment): Pairing => alignment.map((from) => (from === undefined ? NONE : [from]));

/** Pairs the lines in order: those that are the same, and those that differ only in layout. */
export function pairInAnyLayout(before: readonly string[], after: readonly string[]): Pairing {
  const alignment = align(before, after);
  const pairing = asPairing(alignment);
  const kept = new Set(alignment);
  let unique: Map<string, number>[] | undefined;
  // A new indentation makes one `}` look like another, so only a line that cannot be mistaken ends a stretch.
  const isAnchor = (to: number): boolean => {
    const text = after[to] as string;
    if (alignment[to] === undefined || !isDistinctive(text)) return false;
    unique ??= [before, after].map((lines) => uniqueIn(lines.map(withoutLayout)));
    return unique.every((lines) => lines.has(withoutLayout(text)));
  };
  for (let end = 0; end < after.length; end++) {
    if (alignment[end] !== undefined || isBlank(after[end])) continue;
    let start = end;
    while (start > 0 && !isAnchor(start - 1)) start--;
    while (end < after.length && !isAnchor(end)) end++;
    const first = (alignment[start - 1] ?? -1) + 1;
    const olds = before.slice(first, alignment[end] ?? before.length);
    if (olds.every((text, index) => kept.has(first + index) || isBlank(text))) continue;

    const news = after.slice(start, end);
    const found = pairByTokens(olds, news).map((lines) => lines.map((index) => first + index));
    const weightOf = (pairs: Pairing): number =>
      sum(news.entries(), ([index, text]) => (pairs[index]?.length ? text.trim().length : 0));
    const exact = pairing.slice(start, end);
    const [best, other] = weightOf(found) > weightOf(exact) ? [found, exact] : [exact, found];
    for (const [index, lines] of filledFrom(best, other).entries()) pairing[start + index] = lines;
  }
  return pairing;
}

/** Adds the pairs of `other` whose lines `pairing` has left free. */
export function filledFrom(pairing: Pairing, other: Pairing): Pairing {
  const taken = new Set(pairing.flat());
  return pairing.map((own, to) => {
    const theirs = other[to] ?? NONE;
    return own.length > 0 || theirs.some((from) => taken.has(from)) ? own : theirs;
  });
}

/** Adds the distinctive lines that were both moved and laid out anew, as when a formatter sorts imports. */
export function withMovedLines(pairing: Pairing, before: readonly string[], after: readonly string[]): Pairing {
  const taken = new Set(pairing.flat());
  if (taken.size === before.length || !pairing.some((lines) => lines.length === 0)) return pairing;
  const keyOf = (text: string): string => {
    if (!isDistinctive(text)) return '';
    const { tokens, separators } = tokensOf([text]);
    return tokens.map((token, at) => (separators[at] ?? '') + token).join(' ');
  };
  const olds = before.map((text, from) => (taken.has(from) ? '' : keyOf(text)));
  const news = after.map((text, to) => (pairing[to]?.length ? '' : keyOf(text)));
  const result = [...pairing];
  for (const [from, to] of uniquePairs(olds, news)) result[to] = [from];
  return result;
}

/**
 * A line is paired if all its tokens stand together in the old text, and all tokens of the old lines that hold them
 * stand together in the new. So a line in which a name was changed, added or dropped is never paired, however it is cut.
 */
function pairByTokens(before: readonly string[], after: readonly string[]): Pairing {
  const [old, now] = [tokensOf(before), tokensOf(after)];
  const [oldLineOf, newLineOf] = [lineOfEachToken(old), lineOfEachToken(now)];
  const pairing: Pairing = after.map(() => NONE);
  /** Tells, for a place between two new lines, the same place among the old tokens. */
  const places = new Map<number, number>();
  let [runEnd, runShift, oldUsed] = [0, 0, 0];
  for (const [to, from] of align(old.tokens, now.tokens).entries()) {
    if (from === undefined || (to < runEnd && from - to === runShift)) continue;
    // The diff knows no lines, so each run of its tokens is taken as far as it goes both ways.
    const shift = from - to;
    const isSame = (at: number): boolean => at in now.tokens && now.tokens[at] === old.tokens[at + shift];
    const followsAlike = (at: number): boolean => {
      const [was, is] = [old.separators[at + shift], now.separators[at]];
      return was === undefined || is === undefined || was === is;
    };
    let [start, end] = [to, to + 1];
    while (start + shift > oldUsed && isSame(start - 1) && followsAlike(start)) start--;
    while (isSame(end) && followsAlike(end)) end++;
    [runEnd, runShift] = [end, shift];

    const free = Math.max(start + shift, oldUsed);
    for (let line = newLineOf[start] as number; line <= (newLineOf[end - 1] as number); line++) {
      const [head, tail] = [now.starts[line] as number, now.starts[line + 1] as number];
      if (head === tail || head < start || tail > end || pairing[line]?.length) continue;
      const [first, last] = [oldLineOf[head + shift] as number, oldLineOf[tail + shift - 1] as number];
      if ((old.starts[first] as number) < free || (old.starts[last + 1] as number) > end + shift) continue;
      pairing[line] = Array.from({ length: last - first + 1 }, (_, index) => first + index);
      places.set(head, places.get(head) ?? head + shift).set(tail, (oldUsed = tail + shift));
    }
  }

  // A line with no token, such as `);` or a blank one, goes by its place.
  const bare = new Map<number, number[]>();
  for (let line = before.length - 1; line >= 0; line--) {
    const place = old.starts[line] as number;
    if (place === old.starts[line + 1]) upsert(bare, place, () => []).push(line);
  }
  for (const [line, text] of after.entries()) {
    const place = now.starts[line] === now.starts[line + 1] ? places.get(now.starts[line] as number) : undefined;
    if (place === undefined) continue;
    const waiting = bare.get(place) ?? [];
    const at = waiting.findLastIndex((from) => isBlank(before[from]) === isBlank(text));
    const wrapped = isBlank(text) || !pairing[line - 1]?.length ? undefined : oldLineOf[place - 1];
    pairing[line] = at >= 0 ? waiting.splice(at, 1) : wrapped === undefined ? NONE : [wrapped];
  }
  return pairing;
}

function lineOfEachToken({ tokens, starts }: Tokens): Int32Array {
  const lines = new Int32Array(tokens.length);
  for (let line = 0; line < starts.length - 1; line++) lines.fill(line, starts[line], starts[line + 1]);
  return lines;
}
