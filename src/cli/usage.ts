import { Option, type Command } from 'commander';
import { groupDigits, plural } from '../base/diagnostics.js';
import { Clock } from '../base/time.js';
import { GROUPINGS, readPrices, usageCsv, usageReport, type Grouping, type UsageReport, type UsageRow } from '../index.js';
import { asView, optionsOf, withJobs, type ViewFlags } from './options.js';
import { finish, oneLine, paint, print, tell } from './output.js';
import { printTable, shortIds, type Column } from './table.js';

interface Flags extends ViewFlags {
  by: Grouping;
  csv?: boolean;
  prices?: string;
  cache: boolean;
}

export function usageCommand(program: Command): void {
  const command = program
    .command('usage')
    .summary('total the tokens, and estimate their cost')
    .description(
      'Total the tokens that the journals record, with copied history counted once. `--session <id> --by turn` explains a spike.',
    )
    .addOption(new Option('--by <grouping>', 'one row for each').choices(GROUPINGS).default('day'))
    .option('--prices <file>', 'JSON with aliases and prices of your own')
    .addOption(new Option('--csv', 'print the rows as CSV').conflicts('json'))
    .option('--no-cache', 'neither read nor write the summary cache');
  asView(withJobs(command)).action(async (flags: Flags) => {
    const prices = flags.prices === undefined ? flags.settings.prices : await readPrices(flags.prices);
    await finish(await usageReport({ ...optionsOf(flags), prices }), flags, async (report) => {
      if (!flags.csv) await describe(report, new Clock(flags.timezone));
      else {
        process.stdout.write(usageCsv(report));
        report.notes.forEach(tell);
      }
    });
  });
}

const BAR_WIDTH = 10;
const sizeOf = ({ inputTokens, outputTokens }: UsageRow): number => inputTokens + outputTokens;

async function describe({ by, rows, totals, notes }: UsageReport, clock: Clock): Promise<void> {
  const total: UsageRow = { key: 'Total', ...totals };
  const largest = rows.reduce((most, row) => Math.max(most, sizeOf(row)), 1);
  const known = (row: UsageRow, count: number): string =>
    row.requests > 0 && row.requests === row.requestsWithoutUsage ? '?' : groupDigits(count);
  const dollars = ({ cost, pricedCost }: UsageRow): string =>
    pricedCost === null ? '?' : `$${pricedCost.toFixed(pricedCost < 1 ? 3 : 2)}${cost === null ? '+' : ''}`;
  const figure = (title: string, cell: (row: UsageRow) => string, shown = true): Column<UsageRow>[] =>
    shown ? [{ title, cell, right: true }] : [];
  await printTable<UsageRow>(
    [
      ...labelColumns(by, rows, total, clock),
      ...figure('Requests', ({ requests }) => groupDigits(requests), by !== 'request'),
      ...figure('Input', (row) => known(row, row.inputTokens)),
      ...figure('Cached', ({ cacheShare }) => (cacheShare === null ? '—' : `${Math.round(cacheShare * 100)}%`)),
      ...figure('Output', (row) => known(row, row.outputTokens)),
      ...figure('Cost', dollars, totals.pricedCost !== null),
      ...figure(
        'Inherited',
        ({ inherited }) => groupDigits(inherited.inputTokens + inherited.outputTokens),
        totals.inherited.requests > 0 && (by === 'session' || by === 'agent'),
      ),
      { title: '', cell: (row) => (row === total ? '' : '█'.repeat(Math.ceil((sizeOf(row) / largest) * BAR_WIDTH))) },
      ...(by === 'turn' || by === 'request'
        ? [{ title: 'Why', cell: (row: UsageRow) => (row === total ? '' : reasons(row)) }]
        : []),
    ],
    [...rows, total],
    { footer: true },
  );

  const { inherited, unpricedModels, pricedCost } = totals;
  const remarks = [
    ...(inherited.requests > 0
      ? [
          `Inherited by forks, not counted again: ${groupDigits(inherited.inputTokens)} input and ${groupDigits(inherited.outputTokens)} output tokens.`,
        ]
      : []),
    ...(pricedCost === null ? [] : ['Cost is an estimate from the requested model, at list prices.']),
    ...(unpricedModels.length > 0
      ? [`Cost unknown for ${oneLine(unpricedModels.join(', '))}: no price. --prices can give one.`]
      : []),
  ];
  if (notes.length + remarks.length > 0)
    print('', ...notes.map((note) => paint('yellow', note)), ...remarks.map((remark) => paint('dim', remark)));
}

function labelColumns(by: Grouping, rows: UsageRow[], total: UsageRow, clock: Clock): Column<UsageRow>[] {
  const short = shortIds(rows.flatMap(({ sessionId }) => sessionId ?? []));
  const text = (title: string, cell: (row: UsageRow) => string | null | undefined, cut?: 'end'): Column<UsageRow> => ({
    title,
    cut,
    cell: (row) => (row === total ? '' : (cell(row) ?? '—')),
  });
  const key: Column<UsageRow> = {
    title: by.charAt(0).toUpperCase() + by.slice(1),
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
  const counts: [number, string, string?][] = [
    [retries, 'failed attempt'],
    [cacheMisses, 'cache miss', 'cache misses'],
    [compactions, 'compaction'],
    [subagents.length, 'subagent'],
  ];
  return [
    ...counts.filter(([count]) => count > 0).map((count) => plural(...count)),
    ...(purpose === 'compaction' ? [purpose] : []),
  ].join(', ');
}
