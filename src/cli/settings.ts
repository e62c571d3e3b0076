// How config.toml and the flags combine.
import type { Command } from 'commander';
import { readSettings, UsageError, type Settings, type ViewOptions } from '../library/for-cli.js';
import { printDiagnostics } from './output.js';

/** Before the command runs, its flags gain `settings`, and whatever `combine` makes of the two. */
export const withSettings = <Flags extends object>(
  command: Command,
  combine?: (settings: Settings, flags: Flags) => Flags,
): Command =>
  command.hook('preAction', async () => {
    const flags = command.opts<Flags & { config: boolean }>();
    const settings: Settings = flags.config ? await readSettings() : { file: 'config.toml', diagnostics: [] };
    printDiagnostics(settings.diagnostics);
    for (const [name, value] of Object.entries({ settings, ...combine?.(settings, flags) }))
      command.setOptionValue(name, value);
  });

export const viewDefaults = (settings: Settings, flags: ViewOptions): ViewOptions => ({
  redact: [...(settings.redact ?? []), ...(flags.redact ?? [])],
  homeInstallation: settings.installation,
});

export function bundleOr(named: string | undefined, { archive, file }: Settings): string {
  const bundle = named ?? archive;
  if (bundle === undefined) throw new UsageError(`name the archive, or set \`archive\` in ${file}`);
  return bundle;
}
