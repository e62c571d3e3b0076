import type { Command } from 'commander';
import { plural } from '../base/diagnostics.js';
import { restoreBundle, type RestoredSession } from '../index.js';
import { optionsOf, withSelection, withSuperseded, type SelectionFlags } from './options.js';
import { finish, oneLine, paint, print } from './output.js';
import { bundleOr, withSettings } from './settings.js';

export function restoreCommand(program: Command): void {
  const command = program
    .command('restore')
    .summary('rebuild the native files from a bundle')
    .description(
      'Rebuild sessions under a Kimi Code home. From a --verbatim bundle, every file comes back byte for byte.',
    )
    .argument('[bundle]', 'default: `archive` in the settings')
    .requiredOption('-o, --output <home>', 'the Kimi Code home to restore into')
    .option('--force', 'overwrite files that differ');
  withSuperseded(withSelection(withSettings(command))).action(
    async (named: string | undefined, flags: SelectionFlags & { output: string; force?: boolean }) => {
      const bundle = bundleOr(named, flags.settings);
      await finish(await restoreBundle({ ...optionsOf(flags), bundle }), flags, ({ sessions }) => {
        sessions.forEach(describe);
      });
    },
  );
}

function describe({ id, written, identical, exact, redactions, leftOut, resume }: RestoredSession): void {
  const files = `${plural(written, 'file')} written${identical > 0 ? `, ${identical} already there` : ''}`;
  print(`${paint('green', '✓')} ${oneLine(id)}: ${files}${exact ? ', byte for byte' : ''}`);
  if (redactions > 0) print(`  Redacted: ${plural(redactions, 'secret')}, now markers`);
  if (leftOut.length > 0) print(`  Left out: ${leftOut.join('; ')}`);
  print(`  Resume:   ${oneLine(resume)}`);
}
