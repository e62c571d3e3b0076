import { InvalidArgumentError, Option, type Command } from 'commander';
import { blameFile, logCommits, logMarkdown, terminal, toAgentTrace, type LineRange } from '../library/for-cli.js';
import { mapOf, withMap, type MapFlags } from './map-flag.js';
import { asView, optionsOf, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish } from './output.js';

type Flags = ViewFlags & MapFlags & { format?: string };

/** `12,40`, `12,+5`, `12,` or `12` for the rest of the file, and `,40`, as `git blame` takes them. */
function lineRanges(value: string, earlier: LineRange[] = []): LineRange[] {
  const [whole, first, plus, second] = /^(\d*)(?:,(\+?)(\d*))?$/.exec(value) ?? [];
  if (!whole || !(first || second))
    throw new InvalidArgumentError('Write it as <from>,<to> or <from>,+<count>, such as 12,40.');
  const from = Number(first || 1);
  return [...earlier, { from, to: second ? Number(second) + (plus ? from - 1 : 0) : undefined }];
}

const asInquiry = (command: Command, formats: string[]): Command =>
  asView(
    withJobs(withMap(command))
      .addOption(new Option('-f, --format <format>', 'default: text').choices(['text', ...formats]).conflicts('json'))
      .option('--no-cache', 'neither read nor write the cache'),
  );

export function blameCommand(program: Command): void {
  const command = program
    .command('blame')
    .summary('show the prompt behind each line of a file')
    .description('Print a file of a Git repository, with the session and prompt that wrote each run of lines.')
    .usage('[options] [revision] [--] <file>')
    .argument('[revision]', 'a commit, to see the file as it was there (default: as it is now)')
    .argument('[file]', 'a file in the work tree')
    .option('-L, --lines <from,to>', 'only these lines; repeatable', lineRanges);
  asInquiry(command, ['agent-trace']).action(
    async (
      first: string | undefined,
      second: string | undefined,
      { lines, ...flags }: Flags & { lines?: LineRange[] },
    ) => {
      const [revision, file] = second === undefined ? [undefined, first] : [first, second];
      if (file === undefined) return command.error("error: missing required argument 'file'");
      const options = { ...optionsOf(flags), map: mapOf(flags), file, revision, ranges: lines };
      await finish(await blameFile(options), flags, (blame, screen) =>
        flags.format === 'agent-trace'
          ? { data: [terminal.safeJson(toAgentTrace(blame), 2)] }
          : terminal.blameText(blame, screen),
      );
    },
  );
}

export function logCommand(program: Command): void {
  const command = program
    .command('log')
    .summary('list commits with the prompts behind them')
    .description(
      "List the current repository's commits, each with its sessions, its prompts and the share of its added lines that an agent wrote.",
    )
    .usage('[options] [range...] [-- path...]')
    .argument(
      '[range...]',
      "revisions as Git takes them, such as main..HEAD (default: HEAD); after --, paths such as src or ':!docs'",
    )
    .option('-n, --limit <count>', 'only the newest commits', wholeNumber(1));
  asInquiry(command, ['markdown']).action(async (words: string[], flags: Flags) => {
    // The parser drops the `--`, and hands over all that follows it as it stands.
    const start =
      words.length - (process.argv.includes('--') ? process.argv.length - 1 - process.argv.indexOf('--') : 0);
    const [range, paths] = [words.slice(0, start), words.slice(start)];
    await finish(await logCommits({ ...optionsOf(flags), map: mapOf(flags), range, paths }), flags, (log, screen) =>
      flags.format === 'markdown'
        ? { data: [logMarkdown(log, { timezone: flags.timezone }).trimEnd()] }
        : terminal.logText(log, screen),
    );
  });
}
