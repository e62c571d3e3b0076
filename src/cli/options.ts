// The flags that several commands share.
import { InvalidArgumentError, Option, type Command } from 'commander';
import { SHELLS, type SelectionOptions, type Settings, type ViewOptions } from '../library/for-cli.js';
import { tell } from './output.js';
import { viewDefaults, withSettings } from './settings.js';

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const wholeNumber =
  (least: number) =>
  (value: string): number => {
    if (!/^\d+$/.test(value) || Number(value) < least)
      throw new InvalidArgumentError(`It must be a whole number from ${least}.`);
    return Number(value);
  };

export interface SelectionFlags extends Omit<SelectionOptions, 'sessions'> {
  session?: string[];
  json?: boolean;
  settings: Settings;
}

export interface ViewFlags extends SelectionFlags, Omit<ViewOptions, 'sessions'> {}

export const withShell = (command: Command): Command =>
  command.addOption(new Option('--shell <name>', 'write any command that it prints for this shell').choices(SHELLS));

export const withJson = (command: Command): Command =>
  withShell(command.optionsGroup('Options:').option('--json', 'print the result as JSON')).option(
    '--no-config',
    'ignore the settings in config.toml',
  );

export const withJobs = (command: Command): Command =>
  command.option('-j, --jobs <count>', 'worker threads (default: one per core, up to 8)', wholeNumber(1));

export const withRedact = (command: Command): Command =>
  command.option('--redact <regex>', 'also redact what this matches (repeatable)', repeatable);

export const withSelection = (command: Command): Command =>
  withJson(command)
    .optionsGroup('Selection:')
    .option(
      '--session <id>',
      'only this session, by its ID or the start of it; what only reads takes a title too (repeatable)',
      repeatable,
    )
    .option('--project <dir>', 'only sessions that ran in or below this folder, given by path or by name')
    .option(
      '--since <time>',
      'from this time on: today, yesterday, monday, 13:00, 2026-03, 2026-03-31, 2026-03-31T14:00, or an age such as 30m or 7d',
    )
    .option('--until <time>', 'up to this time; a day or month is included whole')
    .option('--timezone <zone>', "for dates, such as UTC or Asia/Shanghai (default: the system's)");

export const withSuperseded = (command: Command): Command =>
  command.option(
    '--superseded <n>',
    "an archive's earlier versions of sessions that Kimi rewrote or cut: 1 is the latest of them",
    wholeNumber(1),
  );

export const asView = (command: Command): Command =>
  withSuperseded(withSelection(withRedact(withSettings(command, viewDefaults)))).option(
    '--from <path>',
    "a home, session, zip or archive to read, or ASR files of any agent (repeatable; default: Kimi's home, and the archive of the settings)",
    repeatable,
  );

/** With no reference, a person at a terminal means the project that they stand in. A script gets the same everywhere. */
export function refOrLatest(
  ref: string | undefined,
  { project, session }: SelectionFlags,
): { ref: string; near?: string } {
  if ((ref ?? project ?? session) !== undefined) return { ref: ref ?? 'last' };
  if (process.stdout.isTTY) return { ref: 'last', near: '.' };
  // The person who typed it would not notice that a pipe changes its meaning.
  if (process.stderr.isTTY)
    tell('In a pipe or a file, no reference means the latest session of all projects; --project . narrows that.');
  return { ref: 'last' };
}

/** These flags say how the result is printed, or have been dealt with, so the library does not take them. */
const NOT_OPTIONS = [
  'json',
  'config',
  'quiet',
  'format',
  'full',
  'follow',
  'csv',
  'bom',
  'shell',
  'run',
  'hook',
  'queue',
  'in',
  'excludeSession',
];

/** The settings and the flags as the library's options. A flag beats a setting. */
export function optionsOf<F extends SelectionFlags>({
  session,
  settings,
  ...flags
}: F): Omit<F, 'session' | 'settings'> & SelectionOptions {
  const { file: _file, diagnostics: _printed, ...keys } = settings;
  const options = Object.entries(flags).filter(([name]) => !NOT_OPTIONS.includes(name));
  return { ...keys, ...(Object.fromEntries(options) as typeof flags), sessions: session };
}
