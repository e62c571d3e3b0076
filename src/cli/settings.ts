// How config.toml and the flags combine.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { defaultHome, readSettings, UsageError, type Settings, type ViewOptions } from '../index.js';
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
  from: flags.from ?? everywhere(settings),
  redact: [...(settings.redact ?? []), ...(flags.redact ?? [])],
  homeInstallation: settings.installation,
});

/** It is no fault if the archive has outlived the default home. */
function everywhere({ sources = [], archive }: Settings): string[] {
  if (archive === undefined) return sources;
  if (existsSync(join(archive, 'bundle.json')))
    return [...(sources.length > 0 ? sources : [defaultHome()].filter(existsSync)), archive];
  const message = 'is set as the archive but has no bundle.json, so no archived session is read; export makes one';
  printDiagnostics([{ severity: 'warning', code: 'nothing-found', file: archive, line: null, message }]);
  return sources;
}

export function bundleOr(named: string | undefined, { archive, file }: Settings): string {
  const bundle = named ?? archive;
  if (bundle === undefined) throw new UsageError(`name the bundle, or set \`archive\` in ${file}`);
  return bundle;
}
