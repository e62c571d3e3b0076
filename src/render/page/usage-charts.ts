// The charts of the usage page. Each has its figures in a table too, for the keyboard and for screen readers.
import { groupBy, sum } from '../../base/collections.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import type { UsageOverview } from '../../query/usage/overview.js';
import type { UsageReport, UsageRow } from '../../query/usage/usage.js';
import { isUsageUnknown, sizeOf, type Tokens } from '../../session/tokens.js';
import { dollars, roughly } from '../terminal/short-forms.js';
import { barChart, highest, type Bar } from './bars.js';
import { markup, type Markup } from './markup.js';

type Period = UsageOverview['period'];

const HOUR = 3_600_000;
/** The style sheet has a colour for this many names, and one for all the others. */
const MOST_SERIES = 6;
const MOST_WINDOWS = 150;

/** Numbers the periods by their names, so that one in which nothing happened leaves a gap. */
const NUMBERS: Record<Period, (key: string) => number> = {
  hour: (key) => Date.parse(`${key.replace(' ', 'T')}Z`) / HOUR,
  day: (key) => Date.parse(key) / (24 * HOUR),
  month: (key) => Number(key.slice(0, 4)) * 12 + Number(key.slice(5)),
};

export const tokensText = (row: Tokens, isIncomplete = row.requestsWithoutUsage > 0): string =>
  isUsageUnknown(row) ? '?' : `${groupDigits(sizeOf(row))}${isIncomplete ? '+' : ''}`;

export const percent = (share: number | null): string => (share === null ? '—' : `${Math.round(share * 100)}%`);

const figures = (titles: string[], rows: string[][]): Markup =>
  markup`<details class="figures"><summary>Figures</summary><div class="scrolls" tabindex="0"><table><thead><tr>${titles.map((title) => markup`<th scope="col">${title}</th>`)}</tr></thead><tbody>${rows.map((cells) => markup`<tr>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>`)}</tbody></table></div></details>`;

/** Requests that have no time are in no period. */
function periodsOf(rows: UsageRow[], period: Period): { key: string; slot: number; rows: UsageRow[] }[] {
  const groups = [...groupBy(rows, ({ keys }) => keys[period] ?? '')].filter(([key]) => /^\d/.test(key));
  const first = NUMBERS[period](groups[0]?.[0] ?? '');
  return groups.map(([key, own]) => ({ key, slot: NUMBERS[period](key) - first, rows: own }));
}

const endsOf = (periods: { key: string }[]): [string, string] => [periods[0]?.key ?? '', periods.at(-1)?.key ?? ''];

const MEASURES = {
  Tokens: { of: sizeOf, round: roughly, cell: tokensText },
  Cost: {
    of: ({ pricedCost }: UsageRow) => pricedCost ?? 0,
    round: (cost: number) => dollars({ cost, pricedCost: cost }),
    cell: dollars,
  },
};

export function overTime(all: UsageRow[], period: Period, by: 'model' | 'project', measure: 'Tokens' | 'Cost'): Markup {
  const { of, round, cell } = MEASURES[measure];
  const nameOf = ({ keys }: UsageRow): string => keys[by] ?? '';
  const rows = all.filter(({ requests, inputTokens }) => requests + inputTokens > 0);
  // The colours go by tokens in both charts, so that a name keeps its colour.
  const names = [...groupBy(rows, nameOf)].sort(([, a], [, b]) => sum(b, sizeOf) - sum(a, sizeOf));
  const series = [
    ...names.slice(0, MOST_SERIES).map(([label, own], at) => ({ name: `series-${at}`, label, rows: new Set(own) })),
    {
      name: 'others',
      label: plural(Math.max(0, names.length - MOST_SERIES), 'other'),
      rows: new Set(names.slice(MOST_SERIES).flatMap(([, own]) => own)),
    },
  ].filter((one) => one.rows.size > 0);
  const periods = periodsOf(rows, period);
  const bars = periods.map(({ key, slot, rows: own }): Bar => ({
    slot,
    layers: series.flatMap(({ name, rows: members }): Bar['layers'] => {
      const value = sum(own, (row) => (members.has(row) ? of(row) : 0));
      return value > 0 ? [[name, value]] : [];
    }),
    title: [key, ...own.slice(0, MOST_SERIES).map((row) => `${nameOf(row)}: ${cell(row)}`)].join('\n'),
  }));
  const totalOf = (members: Set<UsageRow>): string => (sum(members, of) > 0 ? round(sum(members, of)) : 'unknown');
  return barChart({
    title: `${measure} by ${by}`,
    summary: `each ${period}, at most ${round(highest(bars))}`,
    bars,
    ends: endsOf(periods),
    legend: series.map(({ name, label, rows: members }) => [name, `${label} ${totalOf(members)}`]),
    more: figures(
      [capitalised(period), capitalised(by), measure],
      rows.map((row) => [row.keys[period] ?? '', nameOf(row), cell(row)]),
    ),
  });
}

const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export function cacheChart({ byModel, period, windows }: UsageOverview): Markup {
  const periods = periodsOf(byModel, period).flatMap(({ key, slot, rows }) => {
    const input = sum(rows, ({ inputTokens }) => inputTokens);
    return input > 0 ? { key, slot, share: sum(rows, ({ cacheReadTokens }) => cacheReadTokens) / input } : [];
  });
  return barChart({
    title: 'Cache share',
    summary: `each ${period}; ${percent(windows.totals.cacheShare)} of all input`,
    bars: periods.map(({ key, slot, share }) => ({
      slot,
      layers: [
        ['cached', share],
        ['fresh', 1 - share],
      ],
      title: `${key}: ${percent(share)}`,
    })),
    ends: endsOf(periods),
    legend: [
      ['cached', 'cached input'],
      ['fresh', 'other input'],
    ],
    more: figures(
      [capitalised(period), 'Cached'],
      periods.map(({ key, share }) => [key, percent(share)]),
    ),
  });
}

export function windowChart({ rows: all }: UsageReport): Markup {
  const timed = all.flatMap((row) => (row.window && row.requests + row.limitHits > 0 ? { row, ...row.window } : []));
  const slotOf = ({ start }: { start: string }): number => Math.floor(Date.parse(start) / (5 * HOUR));
  const last = timed.at(-1);
  const shown = timed.filter((each) => last && slotOf(each) > slotOf(last) - MOST_WINDOWS);
  const bars = shown.map(({ row, start }): Bar => ({
    slot: slotOf({ start }) - slotOf(shown[0] ?? { start }),
    layers: [
      ['cached', row.cacheReadTokens],
      ['fresh', row.inputTokens - row.cacheReadTokens],
      ['produced', row.outputTokens],
    ],
    marks: [row.limitHits > 0 && 'limit'],
    title: `From ${row.key}: ${tokensText(row)} tokens, ${plural(row.limitHits, 'limit hit')}`,
  }));
  const hit = shown.filter(({ row }) => row.limitHits > 0).length;
  return barChart({
    title: 'Five-hour windows',
    summary: `${hit} of ${shown.length < timed.length ? 'the last ' : ''}${shown.length} hit a limit; at most ${roughly(highest(bars))} tokens`,
    bars,
    ends: endsOf(shown.map(({ row }) => row)),
    legend: [
      ['cached', 'cached input'],
      ['fresh', 'other input'],
      ['produced', 'output'],
      ['limit', 'limit hit'],
    ],
    more: figures(
      ['Five hours from', 'Limit hits', 'Tokens'],
      timed.map(({ row }) => [row.key, groupDigits(row.limitHits), tokensText(row)]),
    ),
  });
}
