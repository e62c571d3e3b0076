import type { Command } from 'commander';
import { listSessions, terminal } from '../library/for-cli.js';
import { asView, optionsOf, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish } from './output.js';

export function listCommand(program: Command): void {
  const command = program
    .command('list')
    .description('list sessions, newest first')
    .option('-n, --limit <count>', 'only the newest ones', wholeNumber(0))
    .option('--all', "also the Kimi Work app's own jobs")
    .option('--no-cache', 'neither read nor write the summary cache');
  asView(withJobs(command)).action(async (flags: ViewFlags & { cache: boolean; limit?: number; all?: boolean }) => {
    // Nearly all that a long list allocates stays, so more room for short-lived objects would only take memory.
    process.getBuiltinModule('node:v8').setFlagsFromString('--semi-space-growth-factor=1');
    const { moreIds, ...shown } = await listSessions(optionsOf(flags));
    await finish(shown, flags, (_, screen) => terminal.listText({ ...shown, moreIds }, screen));
  });
}
