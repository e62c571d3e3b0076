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
    .argument('<file>', 'a file in the work tree')
    .option('-L, --lines <from,to>', 'only these lines; repeatable', lineRanges);
  asInquiry(command, ['agent-trace']).action(
    async (file: string, { lines, ...flags }: Flags & { lines?: LineRange[] }) => {
      const options = { ...optionsOf(flags), map: mapOf(flags), file, ranges: lines };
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
    .argument('[range...]', 'revisions as Git takes them, such as main..HEAD (default: HEAD)')
    .option('-n, --limit <count>', 'only the newest commits', wholeNumber(1));
  asInquiry(command, ['markdown']).action(async (range: string[], flags: Flags) => {
    await finish(await logCommits({ ...optionsOf(flags), map: mapOf(flags), range }), flags, (log, screen) =>
      flags.format === 'markdown'
        ? { data: [logMarkdown(log, { timezone: flags.timezone }).trimEnd()] }
        : terminal.logText(log, screen),
    );
  });
}
