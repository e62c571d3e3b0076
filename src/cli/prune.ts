import type { Command } from 'commander';
import { pruneSessions, terminal, UsageError, type PruneOptions } from '../library/for-cli.js';
import { optionsOf, withJson, type SelectionFlags } from './options.js';
import { finish } from './output.js';
import { withSettings } from './settings.js';

export function pruneCommand(program: Command): void {
  const command = program
    .command('prune')
    .summary("delete old sessions from Kimi's home, once the archive is proven to hold them")
    .description(
      "Delete old sessions from Kimi's home, each just after proving that the archive restores it. Without --yes, it only lists them.",
    )
    .requiredOption(
      '--older-than <age>',
      'the last activity is at least this old, as in 90d or 12w, or before this date',
    )
    .option('-y, --yes', 'delete them')
    .option(
      '--accept-redacted',
      'also where the archive lacks secrets or provider signatures, which are then gone for good',
    );
  withJson(withSettings(command)).action(async (flags: SelectionFlags & PruneOptions) => {
    const { archive, file } = flags.settings;
    if (archive === undefined) throw new UsageError(`no archive is set in ${file}; kimi-asr setup starts one`);
    await finish(await pruneSessions(optionsOf(flags)), flags, terminal.pruneText);
  });
}
