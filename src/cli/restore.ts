import type { Command } from 'commander';
import { restoreBundle, terminal } from '../library/for-cli.js';
import { mapOf, withMap, type MapFlags } from './map-flag.js';
import { optionsOf, withSelection, withSuperseded, type SelectionFlags } from './options.js';
import { finish } from './output.js';
import { bundleOr, withSettings } from './settings.js';

export function restoreCommand(program: Command): void {
  const command = program
    .command('restore')
    .summary("rebuild Kimi's files from an archive")
    .description('Rebuild sessions under a Kimi home. From a --verbatim archive, every file comes back byte for byte.')
    .argument('[archive]', 'default: `archive` in the settings')
    .requiredOption('-o, --output <home>', 'the Kimi home to restore into')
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
