// Runs Git, which gets no shell and no network, and runs nothing that a repository names.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { devNull } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { causeOf, UsageError } from '../diagnostics.js';
import { startProgram } from '../programs.js';

/** No caller asks Git to read the work tree, which is the only thing that starts a filter. */
const ARGUMENTS = [
  '--no-pager',
  '--no-optional-locks',
  ...[`core.hooksPath=${devNull}`, 'core.fsmonitor=false', 'log.showSignature=false'].flatMap((pair) => ['-c', pair]),
];

/** Where Git and its settings are. Others, such as the GIT_DIR of a hook that calls us, would change the question. */
const INHERITED = /^GIT_(?:EXEC_PATH|CEILING_DIRECTORIES|DISCOVERY_ACROSS_FILESYSTEM|CONFIG_\w+)$/;

const environment = (): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_/i.test(name) || INHERITED.test(name))),
  // A partial clone fetches what it lacks. A Git that does not know the first of these obeys the second.
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: '',
  GIT_TERMINAL_PROMPT: '0',
  // A stray file among the branches, such as desktop.ini, is passed over as `git blame` passes over it.
  GIT_REF_PARANOIA: '0',
  LC_ALL: 'C',
});

/** Git ran, and refused. */
export class GitError extends UsageError {}

export interface GitOptions {
  input?: string;
  /** Paths are a person's, and may be patterns such as `:!*.lock`. */
  takesPatterns?: boolean;
  signal?: AbortSignal;
}

/** What Git prints when it is run in `dir`. */
export const git = (dir: string, args: readonly string[], options?: GitOptions): Promise<Buffer> =>
  buffer(gitOutput(dir, args, options));

/** The same in pieces, as they come. Git waits while none is taken. */
export async function* gitOutput(
  dir: string,
  args: readonly string[],
  { input, takesPatterns, signal }: GitOptions = {},
): AsyncGenerator<Buffer> {
  const all = ['-C', dir, ...ARGUMENTS, ...(takesPatterns ? [] : ['--literal-pathspecs']), ...args];
  const child = startProgram('git', all, {
    env: environment(),
    signal,
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams;
  // Its exit code says why it stopped reading.
  child.stdin.on('error', () => undefined).end(input);
  const ended = Promise.all([buffer(child.stderr), once(child, 'close')]);
  ended.catch(() => undefined);
  let said: string;
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    said = (await ended)[0].toString().trim();
  } catch (error) {
    signal?.throwIfAborted();
    throw new UsageError(`this command needs git, which cannot be run: ${causeOf(error)}`);
  }
  if (child.exitCode !== 0) throw new GitError(refusalIn(said, dir, args[0]));
}

function refusalIn(said: string, dir: string, subcommand: string | undefined): string {
  if (/promisor remote|lazy fetching disabled/.test(said))
    return `${dir} is a partial clone that lacks earlier versions of its files, and this command fetches nothing; run \`git log -p\` to its end to get them`;
  const cause = /^fatal: (.*)/m.exec(said)?.[1] ?? (said.split('\n', 1)[0] || 'failed');
  if (cause.startsWith('bad revision')) return `git ${subcommand}: ${cause}; paths go after --`;
  const remedy = /^\s*(git config .*safe\.directory .*)/m.exec(said)?.[1];
  return `git ${subcommand}: ${cause}${remedy === undefined ? '' : `; if you trust it, run: ${remedy}`}`;
}
