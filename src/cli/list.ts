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
  asView(withJobs(command)).action(
    async ({ limit, ...flags }: ViewFlags & { cache: boolean; limit?: number; all?: boolean }) => {
      const { sessions, appJobs, diagnostics } = await listSessions(optionsOf(flags));

      await finish({ sessions: sessions.slice(0, limit || undefined), appJobs, diagnostics }, flags, (shown, screen) =>
        terminal.listText(shown.sessions, sessions, screen, appJobs),
      );
    },
  );
}
