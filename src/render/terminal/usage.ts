import { groupDigits, plural } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { Grouping } from '../../query/choices.js';
import type { UsageReport, UsageRow } from '../../query/usage/usage.js';
import { isUsageUnknown, sizeOf } from '../../session/tokens.js';
import { oneLine, type Printout, type Screen } from './printout.js';
import { shortIds } from './short-forms.js';
import { tableLines, type Column } from './table.js';

const BAR_WIDTH = 10;

export async function usageText({ by, rows, totals, notes }: UsageReport, screen: Screen): Promise<Printout> {
  const [{ paint }, clock] = [screen, new Clock(screen.timezone)];
  const total: UsageRow = { key: 'Total', ...totals };
  const largest = rows.reduce((most, row) => Math.max(most, sizeOf(row)), 1);
  const known = (row: UsageRow, count: number): string => (isUsageUnknown(row) ? '?' : groupDigits(count));
  const dollars = ({ cost, pricedCost }: UsageRow): string =>
    pricedCost === null ? '?' : `$${pricedCost.toFixed(pricedCost < 1 ? 3 : 2)}${cost === null ? '+' : ''}`;
  const figure = (title: string, cell: (row: UsageRow) => string, shown = true): Column<UsageRow>[] =>
    shown ? [{ title, cell, right: true }] : [];
  const data = await tableLines<UsageRow>(
    [
      ...labelColumns(by, rows, total, clock),
      ...figure('Requests', ({ requests }) => groupDigits(requests), by !== 'request'),
      ...figure('Input', (row) => known(row, row.inputTokens)),
      ...figure('Cached', ({ cacheShare }) => (cacheShare === null ? '—' : `${Math.round(cacheShare * 100)}%`)),
      ...figure('Output', (row) => known(row, row.outputTokens)),
      ...figure('Cost', dollars, totals.pricedCost !== null),
      ...figure(
        'Inherited',
        ({ inherited }) => groupDigits(sizeOf(inherited)),
        totals.inherited.requests > 0 && (by === 'session' || by === 'agent'),
      ),
      { title: '', cell: (row) => (row === total ? '' : '█'.repeat(Math.ceil((sizeOf(row) / largest) * BAR_WIDTH))) },
      ...(by === 'turn' || by === 'request'
        ? [{ title: 'Why', cell: (row: UsageRow) => (row === total ? '' : reasons(row)) }]
        : []),
    ],
    [...rows, total],
    screen,
    { footer: true },
  );

  const { inherited, unpricedModels, pricedCost, reportedCost } = totals;
  const reported = Object.entries(reportedCost ?? {}).map(([currency, amount]) => `${amount} ${oneLine(currency)}`);
  const remarks = [
    ...(inherited.requests > 0
      ? [
          `Inherited by forks, not counted again: ${groupDigits(inherited.inputTokens)} input and ${groupDigits(inherited.outputTokens)} output tokens.`,
        ]
      : []),
    ...(reportedCost ? [`Cost as the agents reported it: ${reported.join(' and ')}.`] : []),
    ...(pricedCost === null
      ? []
      : [
          reportedCost
            ? 'The Cost column has reported dollars where there are any, else an estimate at list prices.'
            : 'Cost is an estimate at list prices, for the requested model unless the one that answered is recorded.',
        ]),
    ...(unpricedModels.length > 0
      ? [`Cost unknown for ${oneLine(unpricedModels.join(', '))}: no price. --prices can give one.`]
      : []),
  ];
  if (notes.length + remarks.length > 0)
    data.push('', ...notes.map((note) => paint('yellow', note)), ...remarks.map((remark) => paint('dim', remark)));
  return { data };
}

function labelColumns(by: Grouping, rows: UsageRow[], total: UsageRow, clock: Clock): Column<UsageRow>[] {
  const short = shortIds(rows.flatMap(({ sessionId }) => sessionId ?? []));
  const text = (title: string, cell: (row: UsageRow) => string | null | undefined, cut?: 'end'): Column<UsageRow> => ({
    title,
    cut,
    cell: (row) => (row === total ? '' : (cell(row) ?? '—')),
  });
  const key: Column<UsageRow> = {
    title: by.charAt(0).toUpperCase() + by.slice(1).replace('-', ' '),
    cell: (row) => (row.sessionId === undefined ? row.key : short(row.sessionId) + row.key.slice(row.sessionId.length)),
    cut: by === 'project' ? 'start' : undefined,
  };
  const when = text('When', ({ at }) => at && clock.reading(Date.parse(at)).slice(5));
  if (by === 'session') return [key, text('Title', ({ title }) => title, 'end')];
  if (by === 'agent') return [key, text('Last prompt', ({ prompt }) => prompt, 'end')];
  if (by === 'turn') return [key, when, text('Prompt', ({ prompt }) => prompt, 'end')];
  return by === 'request' ? [key, when, text('Model', ({ model }) => model, 'end')] : [key];
}

function reasons({ retries, cacheMisses, compactions = 0, subagents = [], purpose }: UsageRow): string {
  const some = (count: number, noun: string, nouns?: string): string[] =>
    count > 0 ? [plural(count, noun, nouns)] : [];
  return [
    ...some(retries, 'failed attempt'),
    ...some(cacheMisses, 'cache miss', 'cache misses'),
    ...some(compactions, 'compaction'),
    ...some(subagents.length, 'subagent'),
    ...(purpose === 'session-total' ? ['total of the session'] : []),
    ...(purpose === 'compaction' ? [purpose] : []),
  ].join(', ');
}
