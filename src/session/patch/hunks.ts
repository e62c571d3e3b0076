// The difference between two texts, as hunks that `git apply` can place.
import { MARKER_START } from '../../redact/marker.js';
import { align } from '../edits/align.js';
import { UNSEEN, type KnownText } from './net-change.js';

export interface Hunk {
  /** Lines are counted from 1. A side with no lines gives the line after which it would stand. */
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** Each begins with a space, `-` or `+`, and has the line end that it has in the file, if any. */
  lines: string[];
}

/** What a hunk would have to quote, and cannot. */
export type Unquotable = 'text-unknown' | 'secret';

interface Row {
  sign: ' ' | '-' | '+';
  line: string;
  /** How many lines of each text come before it. */
  oldAt: number;
  newAt: number;
}

const CONTEXT = 3;

const withEnds = (text: string | null): string[] => text?.match(/[^\n]*\n|[^\n]+/g) ?? [];

const flawOf = ({ line }: Row): Unquotable | undefined =>
  line.includes(UNSEEN) ? 'text-unknown' : line.includes(MARKER_START) ? 'secret' : undefined;

export function hunksBetween(before: KnownText, after: KnownText): Hunk[] | Unquotable {
  const rows = rowsOf(withEnds(before.text), withEnds(after.text));
  const shown = new Set<number>();
  for (const [at, row] of rows.entries()) {
    if (row.sign === ' ') continue;
    const flaw = flawOf(row);
    if (flaw && (row.sign === '-' || flaw !== 'secret')) return flaw;
    shown.add(at);
    for (const direction of [-1, 1])
      for (let distance = 1; distance <= CONTEXT; distance++) {
        const near = at + direction * distance;
        const context = rows[near];
        // A last line that may lack its end is quoted only where it must be.
        const isRisky = !before.isExact && near === rows.length - 1 && distance > 1;
        if (context?.sign !== ' ' || flawOf(context) || isRisky) break;
        shown.add(near);
      }
  }

  const hunks: Hunk[] = [];
  for (let start = 0; start < rows.length; start++) {
    let end = start;
    while (shown.has(end)) end++;
    if (end === start) continue;
    const hunk = hunkOf(rows.slice(start, end));
    // Git puts a hunk that ends with no context at the file's end, and one at line 1 at its start.
    const blocking =
      rows[end - 1]?.sign === ' '
        ? undefined
        : (rows[end] ?? (hunk.oldLines === 0 && hunk.oldStart === 1 ? rows[start - 1] : undefined));
    if (blocking) return flawOf(blocking) ?? 'text-unknown';
    hunks.push(hunk);
    start = end;
  }
  return hunks;
}

function rowsOf(olds: readonly string[], news: readonly string[]): Row[] {
  const rows: Row[] = [];
  let [oldAt, newAt] = [0, 0];
  const advance = (oldEnd: number, newEnd: number): void => {
    for (; oldAt < oldEnd; oldAt++) rows.push({ sign: '-', line: olds[oldAt] as string, oldAt, newAt });
    for (; newAt < newEnd; newAt++) rows.push({ sign: '+', line: news[newAt] as string, oldAt, newAt });
  };
  for (const [to, from] of align(olds, news).entries()) {
    if (from === undefined) continue;
    advance(from, to);
    rows.push({ sign: ' ', line: news[to] as string, oldAt: oldAt++, newAt: newAt++ });
  }
  advance(olds.length, news.length);
  return rows;
}

function hunkOf(rows: readonly Row[]): Hunk {
  const { oldAt, newAt } = rows[0] as Row;
  const [oldLines, newLines] = [
    rows.filter(({ sign }) => sign !== '+').length,
    rows.filter(({ sign }) => sign !== '-').length,
  ];
  return {
    oldStart: oldAt + Math.sign(oldLines),
    oldLines,
    newStart: newAt + Math.sign(newLines),
    newLines,
    lines: rows.map(({ sign, line }) => sign + line),
  };
}
