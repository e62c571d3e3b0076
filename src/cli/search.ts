import { InvalidArgumentError, type Command } from 'commander';
import { HIT_KINDS, searchSessions, terminal, type HitKind } from '../index.js';
import { asView, optionsOf, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish } from './output.js';

interface Flags extends ViewFlags {
  regex?: boolean;
  ignoreCase?: boolean;
  in?: HitKind[];
  file?: string;
  limit?: number;
}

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
      'Find text in prompts, replies, thinking, and tool input and output. Each hit has a reference that `show` accepts.',
    )
    .argument('[text]', 'a literal; it may be left out with --file')
    .option('-e, --regex', 'read the text as a regular expression')
    .option('-i, --ignore-case', 'ignore case')
    .option(
      '--in <kind>',
      `only in ${HIT_KINDS.join(', ')}, tool or all (repeatable; default: all but injected)`,
      kinds,
    )
    .option('--file <path>', 'only sessions that read or changed this file')
    .option('-n, --limit <count>', 'only the newest hits', wholeNumber(1));
  asView(withJobs(command)).action(async (text: string | undefined, flags: Flags) => {
    const report = await searchSessions({ ...optionsOf(flags), text, kinds: flags.in });
    await finish({ ...report, hits: report.hits.slice(0, flags.limit) }, flags, ({ hits }, screen) =>
      terminal.searchText(report, hits, screen),
    );
  });
}
