import { InvalidArgumentError, Option, type Command } from 'commander';
import { HIT_KINDS, HIT_ORDERS, searchSessions, terminal, type HitKind, type HitOrder } from '../library/for-cli.js';
import { asView, optionsOf, repeatable, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish } from './output.js';

interface Flags extends ViewFlags {
  regex?: boolean;
  ignoreCase?: boolean;
  in?: HitKind[];
  file?: string;
  limit?: number;
  sort?: HitOrder;
  excludeSession?: string[];
}

const SHOWN = 20;

function kinds(value: string, earlier: HitKind[] = []): HitKind[] {
  const named = value.split(',').flatMap((word) => {
    const name = word.replace('_', '-').replace(/ies$/, 'y').replace(/s$/, '');
    const found = HIT_KINDS.filter((kind) => name === 'all' || kind === name || kind.split('-').includes(name));
    if (found.length === 0) throw new InvalidArgumentError(`Use ${HIT_KINDS.join(', ')}, tool or all.`);
    return found;
  });
  return [...earlier, ...named];
}

export function searchCommand(program: Command): void {
  const command = program
    .command('search')
    .summary('find text in every session')
    .description(
      'Find text in titles, prompts, replies, thinking, errors, and tool input and output. Each hit has a reference that `show` accepts.',
    )
    .argument(
      '[text...]',
      'one literal text, or several words that must all be in one turn; none is needed with --file or --in error',
    )
    .option('-e, --regex', 'read the text as a regular expression')
    .option('-i, --ignore-case', 'ignore case; a text without capitals does so anyway')
    .option(
      '--in <kind>',
      `only in ${HIT_KINDS.join(', ')}, tool or all (repeatable; default: all but injected)`,
      kinds,
    )
    .option('--file <path>', 'only sessions that read or changed this file; with no text, each use of it')
    .option('--exclude-session <id>', 'leave out this session (repeatable)', repeatable)
    .addOption(
      new Option(
        '--sort <order>',
        'best turns first (the default), or newest hits first (with --json and one text)',
      ).choices(HIT_ORDERS),
    )
    .option(
      '-n, --limit <count>',
      `at most so many hits; 0 gives all (default: ${SHOWN}, and all with --json)`,
      wholeNumber(0),
    );
  asView(withJobs(command)).action(async (words: string[], flags: Flags) => {
    const { json, sort = json ? undefined : 'best', limit = json ? 0 : SHOWN } = flags;
    const options = { words, kinds: flags.in, excludeSessions: flags.excludeSession, sort, limit };
    await finish(await searchSessions({ ...optionsOf(flags), ...options }), flags, (report, screen) =>
      terminal.searchText(report, report.hits, screen),
    );
  });
}
