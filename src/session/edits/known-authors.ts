// Gives a text that was seen the authors that earlier versions know for its lines.
import { sum } from '../../base/collections.js';
import { isAmong, textsOf, type Line } from './line.js';
import { carriedOver, type IsCommitted } from './next-version.js';
import { wordsIn, wordsOf } from './tokens.js';
import { NO_LINES, type Version, type Difference } from './version.js';

/** A version that has this many more changed lines than a likelier one is not compared any further. */
const MOST_FURTHER_LINES = 1000;

export interface Closest {
  version: Version;
  difference: Difference;
}

/** The version that differs least from `text`: in its words, which no formatter changes, then in its lines. Of equals, the first. */
export function closest(versions: readonly Version[], text: string): Closest {
  let best: (Closest & { words: number; lines: number }) | undefined;
  for (const version of new Set(versions)) {
    const difference = version.compare(text, best ? best.difference.after.length + MOST_FURTHER_LINES : Infinity);
    if (!difference) continue;
    const lines = surplus(textsOf(difference.before), difference.after);
    const words = surplus(lines[0].flatMap(wordsIn), lines[1].flatMap(wordsIn));
    const own = { words: sum(words, ({ length }) => length), lines: sum(lines, ({ length }) => length) };
    if (!best || (own.words - best.words || own.lines - best.lines) < 0) best = { version, difference, ...own };
    if (own.lines === 0) break;
  }
  return best ?? { version: NO_LINES, difference: NO_LINES.compare(text) };
}

/** What each list has more of than the other. */
function surplus(a: readonly string[], b: readonly string[]): [string[], string[]] {
  const counts = new Map<string, number>();
  for (const item of a) counts.set(item, (counts.get(item) ?? 0) + 1);
  const takes = (item: string): boolean => {
    const count = counts.get(item) ?? 0;
    if (count > 0) counts.set(item, count - 1);
    return count > 0;
  };
  const onlyInB = b.filter((item) => !takes(item));
  return [a.filter(takes), onlyInB];
}

/**
 * The closest source counts first. Another, or a fragment, may name the author of a line that has none, unless the
 * line was there before it came. `since` is when the text was seen.
 */
export function withKnownAuthors(
  text: string,
  sources: readonly Version[],
  since: number,
  { fragments = [], isCommitted }: { fragments?: readonly Version[]; isCommitted?: IsCommitted } = {},
): { version: Version; base: Version } {
  const { version: base, difference } = closest(sources, text);
  let version = carriedOver(difference, since, isCommitted);
  for (const source of new Set([...sources, ...fragments])) {
    const authored = source === base ? [] : source.linesApartFrom([version]).filter(({ origin }) => origin);
    if (authored.length === 0) continue;
    const own = version.linesApartFrom([source]);
    const isPresent = isAmong(own.filter(({ origin }) => origin));
    const offered = authored.filter((line) => !isPresent(line));
    if (!mayHaveAny(own, offered)) continue;
    version = version.merged(carriedOver(source.compare(text), since), (held, line) =>
      !held.origin && line.origin && !isPresent(line) && line.since <= held.since ? line : held,
    );
  }
  return { version, base };
}

/** A quick test before the pairing: whether the lines that have no author hold the words of one of `offered`. */
function mayHaveAny(lines: readonly Line[], offered: readonly Line[]): boolean {
  const earliest = offered.reduce((first, { since }) => Math.min(first, since), Infinity);
  const open = wordsOf(textsOf(lines.filter(({ origin, since }) => !origin && since >= earliest)).join(' '));
  return open !== '' && offered.some(({ text }) => open.includes(wordsOf(text) || ' '));
}
