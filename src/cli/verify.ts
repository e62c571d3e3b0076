import type { Command } from 'commander';
import { terminal, verifyBundle } from '../library/for-cli.js';
import { optionsOf, withJobs, withSelection, type SelectionFlags } from './options.js';
import { finish } from './output.js';
import { bundleOr, withSettings } from './settings.js';

export function verifyCommand(program: Command): void {
  const command = program
    .command('verify')
    .summary("compare an archive with Kimi's files")
    .description("Compare an archive with Kimi's files, line by line, and name the first difference in each journal.")
    .argument('[archive]', 'default: `archive` in the settings')
    .argument('[source...]', "what the archive was exported from (default: Kimi's home)")
    .option('--strict', 'fail also if the source has anything that the archive lacks');
  command.option('--installation <name>', 'in an archive that several machines share, the one that the source is from');
  withSelection(withJobs(withSettings(command))).action(
    async (bundle: string | undefined, named: string[], flags: SelectionFlags) => {
      const sources = named.length > 0 ? named : flags.settings.sources;
      const report = await verifyBundle({ ...optionsOf(flags), bundle: bundleOr(bundle, flags.settings), sources });
      if (!report.ok) process.exitCode = 1;
      await finish(report, flags, terminal.verifyText);
    },
  );
}
