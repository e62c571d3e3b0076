// The runs of Git in a shell command: what each does, and where.
import type { Vcs } from '../../asr/model.js';
import { stepsOf, type Step, type Words } from '../../base/shell/steps.js';

/** A run that can make commits. */
export interface CommitRun {
  action: Vcs['action'];
  /** It is absent where only the shell knows the folder. */
  dir?: string;
  /** The first line of its message, unless only the shell knows it. */
  subject?: string;
  /** The run was told to be quiet, or its output goes elsewhere. */
  silent: boolean;
  /** How many lines of the form `[branch hash] subject` it prints when it succeeds. */
  prints: 'none' | 'one' | 'any';
}

export interface GitRuns {
  commits: CommitRun[];
  /** The folders that are in a repository if the whole command succeeds. */
  repos: string[];
}

/** These fail outside a work tree. */
const NEED_WORK_TREE = new Set(['status', 'add', 'commit', 'checkout', 'switch', 'restore', 'stash', 'merge', 'pull']);

export function gitRunsIn(script: string, cwd: string | undefined): GitRuns {
  const runs: GitRuns = { commits: [], repos: [] };
  for (const step of script.includes('git') ? stepsOf(script, cwd) : []) {
    // Success says nothing of a command that comes before any operator but `&&`.
    if (step.before !== '&&' && !step.isNested) runs.repos = [];
    if (!step.name.startsWith('git ')) continue;
    const git = invocationOf(step);
    const run = commitRunOf(git, step.captured);
    if (run) runs.commits.push(step.isInLoop && run.prints === 'one' ? { ...run, prints: 'any' } : run);
    const proves = !step.isOptional && !step.isNested && step.then !== '&' && !git.flags.includes('--help');
    if (proves && git.dir !== undefined && NEED_WORK_TREE.has(git.subcommand)) runs.repos.push(git.dir);
  }
  return runs;
}

interface Invocation {
  subcommand: string;
  dir?: string;
  /** Its options, with `-am` as `-a` and `-m`, and without their values. */
  flags: string[];
  /** The first value of `-m`. */
  message?: string;
}

const OPTIONS_WITH_VALUE = /^(?:-[mFCct]|--(?:message|file|author|date|fixup|squash|trailer))$/;

const invocationOf = ({ name, args, dir }: Step): Invocation => ({
  subcommand: name.slice('git '.length),
  dir,
  ...optionsIn(args),
});

function optionsIn(args: Words): Pick<Invocation, 'flags' | 'message'> {
  const flags: string[] = [];
  const messages: Words = [];
  for (let at = 0; at < args.length && args[at] !== '--'; at++) {
    const word = args[at] ?? '';
    // In `-amquick`, what follows the `m` is the message.
    const letters = /^-([^-mFCctSuX]*[mFCctSuX]?)/.exec(word)?.[1];
    if (letters === undefined) continue;
    if (word.startsWith('--')) flags.push(word);
    else for (const letter of letters) flags.push(`-${letter}`);
    const endsWord = word.startsWith('--') || word.length === letters.length + 1;
    if (word.startsWith('--message=')) messages.push(word.slice(word.indexOf('=') + 1));
    else if (/^(?:-m|--message)$/.test(flags.at(-1) ?? ''))
      messages.push(endsWord ? args[at + 1] : word.slice(letters.length + 1));
    if (endsWord && OPTIONS_WITH_VALUE.test(flags.at(-1) ?? '')) at++;
  }
  return { flags, message: messages[0] };
}

function commitRunOf({ subcommand, dir, flags, message }: Invocation, captured: boolean): CommitRun | undefined {
  const has = (...names: string[]): boolean => names.some((name) => flags.includes(name));
  if (has('--abort', '--quit', '--dry-run', '--no-commit', '--help', '-h')) return undefined;
  const run = (action: CommitRun['action'], prints: CommitRun['prints']): CommitRun => ({
    action,
    dir,
    // To `revert` and `cherry-pick`, `-m` names a parent.
    subject: subcommand === 'commit' || subcommand === 'merge' ? message?.trim().split('\n', 1)[0] : undefined,
    silent: captured || has('-q', '--quiet'),
    prints,
  });
  switch (subcommand) {
    case 'commit':
      return run(has('--amend') ? 'amend' : 'commit', 'one');
    case 'revert':
    case 'cherry-pick':
      return has('-n') ? undefined : run(subcommand === 'revert' ? 'revert' : 'cherry_pick', 'any');
    case 'merge':
    case 'pull':
      return has('--ff-only', '--squash') ? undefined : run('merge', has('--continue') ? 'one' : 'none');
    case 'rebase':
      return run('rebase', has('--continue') ? 'one' : 'none');
    case 'am':
      return run('commit', 'none');
    default:
      return undefined;
  }
}
