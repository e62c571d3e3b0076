// What the keys of the settings mean to a library function: the same as they mean to its command.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { diagnostic, type Diagnostic } from '../base/diagnostics.js';
import { defaultHomes } from '../kimi/home/home-files.js';
import type { Settings } from '../query/settings.js';
import type { OptionTable } from './options.js';

export type Options = Record<string, unknown>;

const settingsFiles = new Set<unknown>();

/** The settings name their own file as `file`, which `searchSessions` would take for a file to look for. */
export function noteSettingsFile(settings: Settings): Settings {
  settingsFiles.add(settings.file);
  return settings;
}

/** Drops the two keys with which the result of `readSettings` describes itself. */
export function withoutSettingsFile({ diagnostics, file, ...options }: Options, table: OptionTable): Options {
  const isOfSettings = table.file
    ? table.file === 'text' && settingsFiles.has(file)
    : settingsFiles.has(file) || diagnostics !== undefined;
  return isOfSettings || file === undefined ? options : { ...options, file };
}

/** Fills in the options for which a setting stands. An option that was given beats the setting. */
export function applySettings(options: Options, table: OptionTable, warnings: Diagnostic[]): Options {
  const { sources, archive, installation, from = [] } = options as Partial<Settings> & { from?: string[] };
  if (table.bundle) return { bundle: archive, ...options };
  if (!table.from)
    return table.output ? { output: archive, ...options, isDefaultOutput: options.output === undefined } : options;
  // For `writeTables`, `installation` by itself only names the partition.
  const homeInstallation = table.installation && archive === undefined ? undefined : installation;
  if (from.length > 0) return { homeInstallation, ...options };
  const byDefault = sourcesAndArchive(sources, archive, warnings);
  // What is read by default is the person's own, so the secrets of its homes are remembered.
  return { homeInstallation, ...options, from: byDefault, ownHomes: byDefault };
}

function sourcesAndArchive(sources: string[] = [], archive: string | undefined, warnings: Diagnostic[]): string[] {
  if (archive === undefined) return sources;
  // It is no fault if the archive has outlived the default home.
  if (['bundle.json', 'manifest-parts'].some((name) => existsSync(join(archive, name))))
    return [...(sources.length > 0 ? sources : defaultHomes().filter(existsSync)), archive];
  const message =
    'is set as the archive but has no bundle.json, so no archived session is read; kimi-asr status says what to do';
  warnings.push(diagnostic('nothing-found', archive, message));
  return sources;
}
