import type { Command } from 'commander';
import { archiveStatus, terminal, type StatusOptions } from '../library/for-cli.js';
import { optionsOf, withJson, type SelectionFlags } from './options.js';
import { finish } from './output.js';
import { withSettings } from './settings.js';

export function statusCommand(program: Command): void {
  const command = program
    .command('status')
    .summary('say whether the archive works, and what it lacks')
    .description(
      'Say when the archive was last written, what it lacks, and whether the hooks can run. It exits with 1 only for a real problem.',
    );
  withJson(withSettings(command)).action(async (flags: SelectionFlags & StatusOptions) => {
    const report = await archiveStatus(optionsOf(flags));
    if (!report.ok) process.exitCode = 1;
    await finish(report, flags, terminal.statusText);
  });
}
