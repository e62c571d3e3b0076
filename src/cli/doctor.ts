import type { Command } from 'commander';
import { doctor, terminal } from '../library/for-cli.js';
import { mapOf, withMap, type MapFlags } from './map-flag.js';
import { optionsOf, repeatable, withSelection, type SelectionFlags } from './options.js';
import { finish } from './output.js';
import { withSettings } from './settings.js';

export function doctorCommand(program: Command): void {
  const command = program
    .command('doctor')
    .summary('say why Kimi will not open or list a session, and mend it')
    .description('Say why Kimi Code will not open or list a session. Without --fix, nothing is written.')
    .argument('[home...]', "Kimi homes (default: Kimi's home)")
    .option('--from <home>', 'the same as naming a home (repeatable)', repeatable)
    .option('--fix', 'mend what can be mended, and keep the original files beside sessions/');
  withSelection(withMap(withSettings(command))).action(
    async (
      homes: string[],
      { from = [], ...flags }: SelectionFlags & MapFlags & { from?: string[]; fix?: boolean },
    ) => {
      const named = [...homes, ...from];
      const sources = named.length > 0 ? named : flags.settings.sources;
      const options = { ...optionsOf(flags), sources, map: mapOf(flags) };
      const report = await doctor(options);
      if (!report.ok) process.exitCode = 1;
      await finish(report, flags, terminal.doctorText);
    },
  );
}
