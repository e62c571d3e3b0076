import type { Command } from 'commander';
import { listSessions, terminal } from '../index.js';
import { asView, optionsOf, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish } from './output.js';

export function listCommand(program: Command): void {
  const command = program
    .command('list')
    .description('list sessions, newest first')
    .option('-n, --limit <count>', 'only the newest ones', wholeNumber(1))
    .option('--no-cache', 'neither read nor write the summary cache');
  asView(withJobs(command)).action(async (flags: ViewFlags & { cache: boolean; limit?: number }) => {
    const { sessions, diagnostics } = await listSessions(optionsOf(flags));

    await finish({ sessions: sessions.slice(0, flags.limit), diagnostics }, flags, (shown, screen) =>
      terminal.listText(shown.sessions, sessions, screen),
    );
  });
}
