import { Option, type Command } from 'commander';
import { GROUPINGS, readPrices, terminal, usageCsv, usageReport, type Grouping } from '../index.js';
import { asView, optionsOf, withJobs, type ViewFlags } from './options.js';
import { finish, printAll } from './output.js';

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
    await finish(await usageReport({ ...optionsOf(flags), prices }), flags, async (report, screen) => {
      if (!flags.csv) return terminal.usageText(report, screen);
      await printAll([usageCsv(report)]);
      return { messages: report.notes };
    });
  });
}
