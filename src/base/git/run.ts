// The one place that starts a program. Git gets no shell and no network, and runs nothing that a repository names.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { devNull } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { causeOf, errorCode, UsageError } from '../diagnostics.js';

/** No caller asks Git to read the work tree, which is the only thing that starts a filter. */
const ARGUMENTS = [
  '--no-pager',
  '--no-optional-locks',
  '--literal-pathspecs',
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
  LC_ALL: 'C',
  // Windows would look for the program in the repository first.
  NoDefaultCurrentDirectoryInExePath: '1',
});

/** Git ran, and refused. */
export class GitError extends UsageError {}

export interface GitOptions {
  input?: string;
  signal?: AbortSignal;
}

/** What Git prints when it is run in `dir`. */
export async function git(dir: string, args: readonly string[], { input, signal }: GitOptions = {}): Promise<Buffer> {
  const child = spawn('git', ['-C', dir, ...ARGUMENTS, ...args], { env: environment(), signal, windowsHide: true });
  // Its exit code says why it stopped reading.
  child.stdin.on('error', () => undefined).end(input);
  const [stdout, stderr] = await Promise.all([buffer(child.stdout), buffer(child.stderr), once(child, 'close')]).catch(
    (error: unknown) => {
      signal?.throwIfAborted();
      const cause =
        errorCode(error) === 'ENOENT' ? 'is not installed, or not on PATH' : `cannot be run: ${causeOf(error)}`;
      throw new UsageError(`this command needs git, which ${cause}`);
    },
  );
  if (child.exitCode === 0) return stdout;
  const said = stderr.toString().trim();
  if (/promisor remote|lazy fetching disabled/.test(said))
    throw new GitError(
      `${dir} is a partial clone that lacks earlier versions of its files, and this command fetches nothing; run \`git log -p\` to its end to get them`,
    );
  throw new GitError(`git ${args[0]}: ${/^fatal: (.*)/m.exec(said)?.[1] ?? (said.split('\n', 1)[0] || 'failed')}`);
}
