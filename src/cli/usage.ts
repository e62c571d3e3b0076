import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  GROUPINGS,
  readPrices,
  terminal,
  USAGE_ORDERS,
  usageCsv,
  usageReport,
  type Grouping,
  type UsageOrder,
} from '../library/for-cli.js';
import { asView, optionsOf, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish, printAll } from './output.js';

interface Flags extends ViewFlags {
  by?: Grouping[];
  sort?: UsageOrder;
  limit?: number;
  csv?: boolean;
  prices?: string;
  cache: boolean;
}

function groupings(value: string, earlier: Grouping[] = []): Grouping[] {
  const named = value.split(',').map((word) => GROUPINGS.find((grouping) => grouping === word.trim()));
  if (!named.every((grouping) => grouping !== undefined))
    throw new InvalidArgumentError(`Allowed choices are ${GROUPINGS.join(', ')}.`);
  return [...earlier, ...named];
}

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
    .option('--prices <file>', 'JSON with aliases and prices of your own')
    .addOption(new Option('--csv', 'print the rows as CSV').conflicts('json'))
    .option('--no-cache', 'neither read nor write the summary cache');
  asView(withJobs(command)).action(async (flags: Flags) => {
    const prices = flags.prices === undefined ? flags.settings.prices : await readPrices(flags.prices);
    await finish(await usageReport({ ...optionsOf(flags), prices }), flags, async (report, screen) => {
      if (!flags.csv) return terminal.usageText(report, screen);
      await printAll([usageCsv(report)]);
      return { messages: report.notes };
    });
  });
}
