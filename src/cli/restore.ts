import type { Command } from 'commander';
import { restoreBundle, terminal } from '../library/for-cli.js';
import { mapOf, withMap, type MapFlags } from './map-flag.js';
import { optionsOf, withSelection, withSuperseded, type SelectionFlags } from './options.js';
import { finish } from './output.js';
import { bundleOr, withSettings } from './settings.js';

export function restoreCommand(program: Command): void {
  const command = program
    .command('restore')
    .summary("rebuild Kimi's files from a bundle")
    .description(
      'Rebuild sessions under a Kimi Code home. From a --verbatim bundle, every file comes back byte for byte.',
    )
    .argument('[bundle]', 'default: `archive` in the settings')
    .requiredOption('-o, --output <home>', 'the Kimi Code home to restore into')
    .option('--force', 'replace files that differ, and keep what they held beside sessions/');
  withSuperseded(withSelection(withMap(withSettings(command)))).action(
    async (named: string | undefined, flags: SelectionFlags & MapFlags & { output: string; force?: boolean }) => {
      const bundle = bundleOr(named, flags.settings);
      await finish(
        await restoreBundle({ ...optionsOf(flags), bundle, map: mapOf(flags) }),
        flags,
        terminal.restoreText,
      );
    },
  );
}
