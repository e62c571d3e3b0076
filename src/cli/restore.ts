import type { Command } from 'commander';
import { plural } from '../base/diagnostics.js';
import { restoreBundle, type RestoredSession } from '../index.js';
import { optionsOf, withSelection, withSuperseded, type SelectionFlags } from './options.js';
import { finish, oneLine, paint, print, shortPath } from './output.js';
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
    .option('--force', 'replace files that differ, and keep what they held beside sessions/');
  withSuperseded(withSelection(withSettings(command))).action(
    async (named: string | undefined, flags: SelectionFlags & { output: string; force?: boolean }) => {
      const bundle = bundleOr(named, flags.settings);
      await finish(
        await restoreBundle({ ...optionsOf(flags), bundle, redact: flags.settings.redact }),
        flags,
        ({ sessions }) => {
          sessions.forEach(describe);
        },
      );
    },
  );
}

function describe(session: RestoredSession): void {
  const { id, written, identical, ahead, replacedIn, exact, redactions, leftOut, resume } = session;
  const files =
    written === 0 && ahead > 0
      ? 'left alone, because the home has gone on since the export'
      : [
          `${plural(written, 'file')} written`,
          ...(identical > 0 ? [`${identical} already there`] : []),
          ...(ahead > 0 ? [`${ahead} left alone as later`] : []),
          ...(exact ? ['byte for byte'] : []),
        ].join(', ');
  print(`${paint('green', '✓')} ${oneLine(id)}: ${files}`);
  if (replacedIn !== null) print(`  Replaced: the earlier files are in ${shortPath(replacedIn)}`);
  if (redactions > 0) print(`  Redacted: ${plural(redactions, 'secret')}, now markers`);
  if (leftOut.length > 0) print(`  Left out: ${leftOut.join('; ')}`);
  print(`  Resume:   ${oneLine(resume)}`);
}
