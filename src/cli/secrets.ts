import type { Command } from 'commander';
import { findSecrets, terminal } from '../library/for-cli.js';
import { asView, optionsOf, withJobs, type ViewFlags } from './options.js';
import { finish } from './output.js';

export function secretsCommand(program: Command): void {
  const command = program
    .command('secrets')
    .summary('list the secrets that sessions hold, never their values')
    .description(
      'List each secret by its marker: its kind, where it stands and when it was seen. No value is printed.',
    );
  asView(withJobs(command)).action(async (flags: ViewFlags) => {
    const report = await findSecrets(optionsOf(flags));
    await finish(report, flags, terminal.secretsText);
  });
}
