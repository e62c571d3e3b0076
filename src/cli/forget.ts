import type { Command } from 'commander';
import { plural } from '../base/diagnostics.js';
import { forgetSessions } from '../index.js';
import { withJson } from './options.js';
import { oneLine, printJson, tell } from './output.js';

export function forgetCommand(program: Command): void {
  const command = program
    .command('forget')
    .summary('remove sessions from a bundle for good')
    .description(
      'Remove sessions, and the blobs that only they use. Later exports leave them out unless --session names them.',
    )
    .argument('<bundle>')
    .argument('<id...>', 'session IDs or unique prefixes');
  withJson(command).action(async (bundle: string, ids: string[], { json }: { json?: boolean }) => {
    const report = await forgetSessions(bundle, ids);
    if (json) printJson(report);
    else
      tell(
        `Forgot ${oneLine(report.forgotten.join(', '))}: removed ${plural(report.streams, 'stream')} and ${plural(report.blobs, 'blob')}.`,
      );
  });
}
