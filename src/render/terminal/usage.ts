import { groupBy } from '../../base/collections.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { Clock, durationText } from '../../base/time.js';
import type { Grouping } from '../../query/choices.js';
import type { Limit } from '../../query/usage/limits.js';
import type { Quota } from '../../query/usage/quota.js';
import type { UsageReport, UsageRow } from '../../query/usage/usage.js';
import { isUsageUnknown, sizeOf } from '../../session/tokens.js';
import { oneLine, type Printout, type Screen } from './printout.js';
import { dollars, lastName, roughly, shortIds } from './short-forms.js';
import { tableLines, wrapped, type Column } from './table.js';

export async function usageText(report: UsageReport, screen: Screen): Promise<Printout> {
  const { paint, columns } = screen;
  const sentences = (all: string[]): string[] => all.flatMap((sentence) => wrapped(sentence, columns));
  const after = [
    ...sentences(report.notes.map(oneLine)).map((line) => paint('yellow', line)),
    ...sentences(remarksOn(report)).map((line) => paint('dim', line)),
  ];
  const quota = report.quota ? sentences(quotaSentences(report.quota, new Clock(screen.timezone))) : [];
  const blocks = [await usageTable(report, screen), quota, await limitLines(report.limits, screen), after];
  return {
    data: blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? ['', ...block] : block)),
    messages: report.rows.length === 0 ? ['No request matches the selection.'] : [],
  };
}

const HITS_NAMED = 3;

export function quotaSentences({ period, current, earlierHits }: Quota, clock: Clock): string[] {
  if (!current) return [];
  const { end, minutesLeft, tokens, incomplete, tokensPerHour } = current;
  const pace = tokensPerHour ? `, ${roughly(tokensPerHour)} an hour` : '';
  const reset = `${durationText(minutesLeft * 60_000)} (${clock.reading(Date.parse(end))})`;
  const hits = earlierHits
    .slice(-HITS_NAMED)
    .map((hit) => `${roughly(hit.tokens)} (${clock.reading(Date.parse(hit.at)).slice(5)})`);
  return [
    `This ${period}: ${roughly(tokens)}${incomplete ? '+' : ''} tokens${pace}; resets in ${reset}.`,
    ...(hits.length > 0 ? [`Spent at earlier limit hits: ${hits.join(', ')}.`] : []),
    "These are recorded tokens. Only Kimi's /usage knows what is left of the plan.",
  ];
}

export function remarksOn({ moreRows, totals }: UsageReport): string[] {
  const { inherited, unpricedModels, pricedCost, reportedCost } = totals;
  const reported = Object.entries(reportedCost ?? {}).map(([currency, amount]) => `${amount} ${oneLine(currency)}`);
  const unpriced = unpricedModels.length > 2 ? plural(unpricedModels.length, 'model') : unpricedModels.join(' and ');
  const cost = [
    pricedCost !== null && `Cost is at list prices${reportedCost ? ', where none was reported' : ''}.`,
    unpriced && `No price for ${oneLine(unpriced)}; see --prices.`,
  ];
  return [
    moreRows > 0 && `The total includes ${plural(moreRows, 'more row')}, which --limit left out.`,
    inherited.requests > 0 && `Not counted again: ${roughly(sizeOf(inherited))} tokens that forks inherited.`,
    reportedCost && `Cost as the agents reported it: ${reported.join(' and ')}.`,
    cost.filter(Boolean).join(' '),
  ].filter((remark): remark is string => Boolean(remark));
}

const MOST_TURNS = 10;

/** A row for each turn that hit a limit, since retries hit it again and again. */
async function limitLines(limits: Limit[], screen: Screen): Promise<string[]> {
  if (limits.length === 0) return [];
  const [clock, short] = [new Clock(screen.timezone), shortIds(limits.map(({ sessionId }) => sessionId))];
  const turns = [...groupBy(limits, ({ turn, ref }) => turn ?? ref)].map(([ref, hits]) => ({
    ...(hits[0] as Limit),
    ref,
    hits: hits.length,
  }));
  const columns: Column<(typeof turns)[number]>[] = [
    { title: 'When', cell: ({ at }) => (at === null ? '—' : clock.reading(Date.parse(at))) },
    { title: 'Hits', cell: ({ hits }) => String(hits), right: true },
    { title: 'Turn', cell: ({ ref, sessionId }) => short(sessionId) + ref.slice(sessionId.length), cut: 'start' },
    { title: 'Prompt', cell: ({ prompt, title }) => prompt ?? title ?? '—', cut: 'end' },
    {
      title: 'Model and error',
      cell: ({ model, message }) => [model, message].filter(Boolean).join(': '),
      below: true,
    },
  ];
  const part = turns.length > MOST_TURNS ? `, in ${groupDigits(turns.length)} turns. The latest (--json has all)` : '';
  return [
    screen.paint('yellow', `${plural(limits.length, 'request')} hit a rate or quota limit${part}:`),
    ...(await tableLines(columns, turns.slice(-MOST_TURNS), screen)),
  ];
}

const BAR_WIDTH = 10;

function usageTable({ groupings, rows, totals }: UsageReport, screen: Screen): Promise<string[]> {
  const total: UsageRow = { key: '', keys: {}, ...totals };
  const has = (...some: Grouping[]): boolean => some.some((grouping) => groupings.includes(grouping));
  const largest = rows.reduce((most, row) => Math.max(most, sizeOf(row)), 1);
  const tokens = (title: string, count: (row: UsageRow) => number): Column<UsageRow> => ({
    title,
    cell: (row) => (isUsageUnknown(row) ? '?' : groupDigits(count(row))),
    brief: (row) => (isUsageUnknown(row) ? '?' : roughly(count(row))),
  });
  const figures: (Column<UsageRow> | false)[] = [
    !has('request') && { title: 'Requests', cell: ({ requests }) => groupDigits(requests), spare: 3 },
    tokens('Input', (row) => row.inputTokens),
    {
      title: 'Cached',
      cell: ({ cacheShare }) => (cacheShare === null ? '—' : `${Math.round(cacheShare * 100)}%`),
      spare: 1,
    },
    tokens('Output', (row) => row.outputTokens),
    totals.pricedCost !== null && { title: 'Cost', cell: dollars },
    totals.limitHits > 0 &&
      !has('turn', 'request') && { title: 'Limits', cell: ({ limitHits }) => groupDigits(limitHits), spare: 4 },
    totals.inherited.requests > 0 &&
      has('session', 'agent') && {
        title: 'Inherited',
        cell: ({ inherited }) => groupDigits(sizeOf(inherited)),
        spare: 2,
      },
  ];
  const bar = (row: UsageRow): string => '█'.repeat(Math.ceil((sizeOf(row) / largest) * BAR_WIDTH));
  const unlessTotal =
    (cell: Column<UsageRow>['cell'], text = ''): Column<UsageRow>['cell'] =>
    (row) =>
      row === total ? text : cell(row);
  const labels = labelColumns(groupings, rows, new Clock(screen.timezone)).map(({ cell, brief, ...column }, index) => {
    const text = index === 0 ? 'Total' : '';
    return { ...column, cell: unlessTotal(cell, text), brief: brief && unlessTotal(brief, text) };
  });
  return tableLines<UsageRow>(
    [
      ...labels,
      ...figures.flatMap((column) => (column ? [{ ...column, right: true }] : [])),
      { title: '', cell: unlessTotal(bar), spare: 0 },
      ...(has('turn', 'request') ? [{ title: 'Why', cell: unlessTotal(reasons), below: true }] : []),
    ],
    [...rows, total],
    screen,
    { footer: true },
  );
}

const TITLES: Partial<Record<Grouping, string>> = { week: 'Week of', window: 'Five hours from' };
const REFERENCES = new Set<Grouping>(['session', 'agent', 'turn', 'request']);
const NAMES = new Set<Grouping>(['project', 'model', 'installation', 'agent-name']);

/** A column for each key, then what says most about the finest of them. */
function labelColumns(groupings: Grouping[], rows: UsageRow[], clock: Clock): Column<UsageRow>[] {
  const short = shortIds(rows.flatMap(({ sessionId }) => sessionId ?? []));
  const keys = groupings.map((by): Column<UsageRow> => ({
    title: TITLES[by] ?? by.charAt(0).toUpperCase() + by.slice(1).replace('-', ' '),
    cell: ({ keys: { [by]: key = '' }, sessionId = '' }) =>
      REFERENCES.has(by) ? short(sessionId) + key.slice(sessionId.length) : key,
    brief: by === 'project' ? ({ keys: { project = '' } }) => lastName(project) : undefined,
    cut: NAMES.has(by) ? 'start' : undefined,
  }));
  const text = (title: string, cell: (row: UsageRow) => string | null | undefined): Column<UsageRow> => ({
    title,
    cut: 'end',
    lastToGo: true,
    cell: (row) => `${row.appJob ? '(app job) ' : ''}${cell(row) ?? '—'}`,
  });
  const when: Column<UsageRow> = {
    title: 'When',
    lastToGo: true,
    cell: ({ at }) => (at ? clock.reading(Date.parse(at)).slice(5) : '—'),
  };
  if (groupings.includes('request')) return [...keys, when, text('Model', ({ model }) => model)];
  if (groupings.includes('turn')) return [...keys, when, text('Prompt', ({ prompt }) => prompt)];
  if (groupings.includes('agent')) return [...keys, text('Last prompt', ({ prompt }) => prompt)];
  return groupings.includes('session') ? [...keys, text('Title', ({ title }) => title)] : keys;
}

function reasons(row: UsageRow): string {
  const { status, limitHits, retries, cacheMisses, compactions = 0, subagents = [], purpose } = row;
  const some = (count: number, noun: string, nouns?: string): string | false => count > 0 && plural(count, noun, nouns);
  return [
    status !== 'completed' && status !== 'unknown' && status,
    some(retries, 'failed attempt'),
    some(limitHits, 'limit hit'),
    some(cacheMisses, 'cache miss', 'cache misses'),
    some(compactions, 'compaction'),
    some(subagents.length, 'subagent'),
    purpose === 'session-total' && 'total of the session',
    purpose === 'compaction' && purpose,
  ]
    .filter(Boolean)
    .join(', ');
}
