import type { Command } from 'commander';
import { forgetSessions, terminal } from '../library/for-cli.js';
import { withJson } from './options.js';
import { finish } from './output.js';

export function forgetCommand(program: Command): void {
  const command = program
    .command('forget')
    .summary('remove sessions from an archive for good')
    .description(
      'Remove sessions from an archive, with the files that only they use. Later exports leave them out unless --session names them.',
    )
    .argument('<archive>', 'its folder')
    .argument('<id...>', 'session IDs or unique prefixes');
  withJson(command).action(async (bundle: string, ids: string[], { json }: { json?: boolean }) => {
    await finish(await forgetSessions(bundle, ids), { json }, terminal.forgetText);
  });
}
