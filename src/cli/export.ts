import { Option, type Command } from 'commander';
import {
  exportBundle,
  PROFILES,
  terminal,
  UsageError,
  type ExportOptions,
  type ExportReport,
  type NothingToExport,
  type Settings,
} from '../library/for-cli.js';
import { exportForHook, inBackground, neverExitWithTwo } from './hook.js';
import { optionsOf, wholeNumber, withJobs, withRedact, withSelection, type SelectionFlags } from './options.js';
import { finish, printJson } from './output.js';
import { ProgressBar } from './progress.js';
import { withSettings } from './settings.js';

type Flags = SelectionFlags & ExportOptions & { quiet?: boolean; hook?: boolean; detach?: boolean; queue?: string };

const defaults = ({ installation, redact = [] }: Settings, flags: Partial<Flags>): Partial<Flags> => ({
  // A rule that is given on purpose must not be dropped because the bundle remembers --verbatim.
  verbatim: flags.verbatim ?? (flags.redact ? false : undefined),
  installation: flags.installation ?? installation,
  redact: [...(flags.verbatim ? [] : redact), ...(flags.redact ?? [])],
});

export function exportCommand(program: Command): void {
  const command = program
    .command('export')
    .summary('write or update an archive, a folder of sessions in an open format')
    .description(
      'Write or update an archive in Agent Session Record (ASR), an open format. Only sessions that changed are converted, and nothing that the archive holds is lost.',
    )
    .argument('[source...]', 'a Kimi home, a folder above or inside one, a wire.jsonl, or a `kimi export` zip')
    .option(
      '-o, --output <dir>',
      'the archive: a new or empty folder, or an earlier export (default: `archive` in the settings)',
    )
    .addOption(
      new Option(
        '--profile <name>',
        'how records are written: registry (the default), or 0.1 for tools that check the published ASR schema; the archive remembers it',
      ).choices(PROFILES),
    )
    .option('--installation <name>', 'name this machine, so that several can share an archive')
    .option('--verbatim', 'for private backup: redact nothing and carry every file; the archive remembers it')
    .option('--compress', 'store the journals as .jsonl.gz; the archive remembers the choice')
    .option('--no-compress', 'store them as plain text again')
    .addOption(
      new Option(
        '--unassigned <policy>',
        'keep the index rows and other entries that belong to no exported session (default: all, or none with a filter)',
      ).choices(['all', 'none']),
    )
    .option(
      '--wait <seconds>',
      'how long to wait for another export into the same archive (default: 20)',
      wholeNumber(0),
    )
    .option('--no-cache', 'know unchanged sessions by their content, not by file times')
    .option('-q, --quiet', 'print only problems')
    .option('--hook', 'for a Kimi Code hook: export only the session that Kimi names on standard input, quietly')
    .option('--detach', 'with --hook: return at once, and do the work in the background')
    .addOption(new Option('--queue <dir>').hideHelp())
    .on('option:hook', neverExitWithTwo);
  withSelection(withJobs(withRedact(withSettings(command, defaults)))).action(async (named: string[], flags: Flags) => {
    const sources = named.length > 0 ? named : (flags.settings.sources ?? []);
    if (!flags.output && !flags.settings.archive)
      throw new UsageError(`name the archive with -o <dir>, or set \`archive\` in ${flags.settings.file}`);
    if (flags.detach) throw new UsageError('--detach goes with --hook');
    if (flags.queue !== undefined) return inBackground(flags.queue, { ...optionsOf(flags), sources });
    if (flags.hook) return exportForHook({ ...optionsOf(flags), sources }, flags);
    const started = performance.now();
    await finish(await run(sources, flags), flags, (report, screen) =>
      terminal.exportText(report, (performance.now() - started) / 1000, screen),
    );
  });
}

async function run(sources: string[], flags: Flags): Promise<ExportReport> {
  using bar = new ProgressBar(!flags.quiet);
  try {
    return await exportBundle({ ...optionsOf(flags), sources, onProgress: bar.update });
  } catch (error) {
    if (flags.json && error instanceof UsageError && 'report' in error)
      await printJson((error as NothingToExport).report);
    throw error;
  }
}
