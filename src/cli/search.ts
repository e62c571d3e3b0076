import { InvalidArgumentError, type Command } from 'commander';
import { groupDigits, plural } from '../base/diagnostics.js';
import { Clock } from '../base/time.js';
import { HIT_KINDS, searchSessions, type Hit, type HitKind, type SearchReport } from '../index.js';
import { asView, optionsOf, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish, oneLine, paint, printAll, tell } from './output.js';
import { shortIds } from './table.js';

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
    const { hits } = report;
    await finish({ ...report, hits: hits.slice(0, flags.limit) }, flags, async (shown) => {
      const [short, clock] = [shortIds(hits.map(({ sessionId }) => sessionId)), new Clock(flags.timezone)];
      await printAll(shown.hits.map((hit) => describe(hit, short(hit.sessionId), clock)));
      for (const line of conclusion(report, shown.hits.length)) tell(line);
    });
  });
}

const MOST_SECRETS = 5;

/** A bare "No hits" would tell someone who looks for a leaked key that all is well. */
function conclusion({ hits, secrets, mayBeSecret }: SearchReport, shown: number): string[] {
  const lines = secrets
    .slice(0, MOST_SECRETS)
    .map(({ marker, whole }) =>
      whole
        ? `The text is or holds a secret, which stands as ${marker}.`
        : `The text is part of a secret, which stands as ${marker}.`,
    );
  if (secrets.length > MOST_SECRETS) lines.push(`… and ${plural(secrets.length - MOST_SECRETS, 'more secret')}.`);
  if (hits.length > 0) {
    const part = shown < hits.length ? `${groupDigits(shown)} of ` : '';
    const sessions = new Set(hits.map(({ sessionId }) => sessionId));
    return [...lines, `${part}${plural(hits.length, 'hit')} in ${plural(sessions.size, 'session')}`];
  }
  if (secrets.length > 0) return [...lines, '`kimi-asr secrets` says where each secret stands.'];
  const caveat =
    ' If this is part of a secret, search for all of it: a bundle knows only whole ones. `kimi-asr secrets` lists them.';
  return [`No hits.${mayBeSecret ? caveat : ''}`];
}

function describe(
  { agentId, recordId, ts, kind, tool, snippet, match, inherited }: Hit,
  session: string,
  clock: Clock,
): string {
  const about = [ts && clock.reading(Date.parse(ts)), tool ? `${kind} (${tool})` : kind, inherited && 'inherited']
    .filter(Boolean)
    .join('  ');
  const [before, found, after] = [
    snippet.slice(0, match.start),
    snippet.slice(match.start, match.end),
    snippet.slice(match.end),
  ].map(oneLine);
  return `${paint('cyan', oneLine(`${session}/${agentId}#${recordId}`))}  ${paint('dim', oneLine(about))}\n  ${before}${paint('bold', paint('red', found ?? ''))}${after}\n`;
}
