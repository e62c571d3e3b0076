import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  GROUPINGS,
  readPrices,
  renderUsagePage,
  terminal,
  USAGE_ORDERS,
  usageCsv,
  UsageError,
  usageOverview,
  usageReport,
  type Grouping,
  type UsageOrder,
} from '../library/for-cli.js';
import { asView, optionsOf, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish, printAll, printOrSave } from './output.js';

export interface ModelFlags {
  model?: string[];
}

interface Flags extends ViewFlags, ModelFlags {
  resetAt?: string;
  weeklyResetAt?: string;
  by?: Grouping[];
  sort?: UsageOrder;
  limit?: number;
  csv?: boolean;
  bom?: boolean;
  output?: string;
  prices?: string;
  cache: boolean;
}

function groupings(value: string, earlier: Grouping[] = []): Grouping[] {
  const named = value.split(',').map((word) => GROUPINGS.find((grouping) => grouping === word.trim()));
  if (!named.every((grouping) => grouping !== undefined))
    throw new InvalidArgumentError(`Allowed choices are ${GROUPINGS.join(', ')}.`);
  return [...earlier, ...named];
}

export const withModels = (command: Command): Command =>
  command.option(
    '--model <name>',
    'only the requests to this model, alias or provider, such as k3 or kimi-code (repeatable)',
    (value: string, earlier: string[] | undefined) => [
      ...(earlier ?? []),
      ...value.split(',').map((name) => name.trim()),
    ],
  );

export function usageCommand(program: Command): void {
  const command = program
    .command('usage')
    .summary('total the tokens, and estimate their cost')
    .description(
      'Total the tokens that the journals record, with copied history counted once. `--session <id> --by turn` explains a spike.',
    )
    .addOption(
      new Option('--by <grouping>', 'one row for each; several are separated by commas, or repeated (default: day)')
        .choices(GROUPINGS)
        .argParser(groupings),
    )
    .addOption(new Option('--sort <measure>', 'largest first').choices(USAGE_ORDERS))
    .option('-n, --limit <count>', 'only so many rows: the largest, or the latest if they go by time', wholeNumber(0))
    .option(
      '--reset-at <time>',
      'any reset of the five-hour quota, or the time left as in "2h 13m"; windows count from it',
    )
    .option('--weekly-reset-at <time>', 'the same for the weekly quota; weeks count from it')
    .option('--prices <file>', 'JSON with aliases and prices of your own')
    .addOption(new Option('--csv', 'print the rows as CSV').conflicts('json'))
    .addOption(
      new Option('--bom', 'the same, with the mark by which Excel knows UTF-8')
        .implies({ csv: true })
        .conflicts(['json', 'output']),
    )
    .addOption(
      new Option('-o, --output <file>', 'write one offline page of charts, such as usage.html').conflicts([
        'by',
        'sort',
        'csv',
        'json',
      ]),
    )
    .option('--no-cache', 'neither read nor write the cache');
  asView(withModels(withJobs(command))).action(async ({ model: models, ...flags }: Flags) => {
    const prices = flags.prices === undefined ? flags.settings.prices : await readPrices(flags.prices);
    const [options, { output, timezone }] = [{ ...optionsOf(flags), prices, models }, flags];
    if (output !== undefined) {
      if (/\.(?!html?$)\w+$/i.test(output))
        throw new UsageError('usage -o writes a page, such as usage.html; for the rows, use --csv or --json with >');
      return finish(await usageOverview(options), {}, async (overview) =>
        printOrSave([await renderUsagePage(overview, { timezone })], output),
      );
    }
    await finish(await usageReport(options), flags, async (report, screen) => {
      if (!flags.csv) return terminal.usageText(report, screen);
      await printAll([flags.bom ? '\ufeff' : '', usageCsv(report)]);
      return { messages: report.notes };
    });
  });
}
