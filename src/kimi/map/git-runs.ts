// The runs of Git in a shell command: what each does, and where.
import type { Vcs } from '../../asr/model.js';
import { asAbsolutePath, isAbsolutePath, resolveRecorded } from '../../base/recorded-path.js';
import { splitScript, type Command } from './shell.js';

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

type Words = Command['words'];

const CONDITIONS = new Set(['if', 'then', 'elif', 'else', 'while', 'until', 'do', '!']);
const WRAPPERS = new Set(['{', 'command', 'env', 'exec', 'nohup', 'sudo', 'time', 'timeout']);
const SHELLS = new Set(['bash', 'sh', 'zsh']);
const MOST_NESTED_SHELLS = 2;
/** These fail outside a work tree. */
const NEED_WORK_TREE = new Set(['status', 'add', 'commit', 'checkout', 'switch', 'restore', 'stash', 'merge', 'pull']);

export function gitRunsIn(script: string, cwd: string | undefined, depth = 0): GitRuns {
  const runs: GitRuns = { commits: [], repos: [] };
  if (!script.includes('git')) return runs;
  const outer: { dir?: string; before: string }[] = [];
  let dir = cwd;
  let loops = 0;
  /** The operator that precedes the command. */
  let before = ';';
  for (const item of splitScript(script)) {
    if (item === '(') outer.push({ dir, before });
    else if (item === ')') ({ dir, before } = outer.pop() ?? { before: ';' });
    else {
      const start = item.words.findIndex((word) => !isPrefix(word));
      const prefix = start < 0 ? item.words : item.words.slice(0, start);
      const [program, ...args] = item.words.slice(prefix.length);
      const name = program?.slice(program.lastIndexOf('/') + 1).replace(/\.exe$/, '') ?? '';
      const certain = before !== '||' && !prefix.some((word) => CONDITIONS.has(word ?? ''));
      if (prefix.includes('do')) loops++;
      else if (name === 'done') loops--;
      // Success says nothing of a command that comes before any operator but `&&`.
      if (before !== '&&' && outer.length === 0) runs.repos = [];
      if (item.words.some((word) => /^GIT_(?:DIR|WORK_TREE)=/.test(word ?? ''))) dir = undefined;

      if (name === 'cd' || name === 'pushd') dir = certain ? moved(dir, args.at(-1)) : undefined;
      else if (name === 'popd') dir = undefined;
      else if (name === 'git') {
        const git = invocationOf(args, dir);
        const run = commitRunOf(git, item.captured);
        if (run) runs.commits.push(loops > 0 && run.prints === 'one' ? { ...run, prints: 'any' } : run);
        const proves = certain && outer.length === 0 && item.then !== '&' && !git.flags.includes('--help');
        if (proves && git.dir !== undefined && NEED_WORK_TREE.has(git.subcommand)) runs.repos.push(git.dir);
      } else if (SHELLS.has(name) && /^-[a-z]*c$/.test(args[0] ?? '') && depth < MOST_NESTED_SHELLS) {
        for (const run of gitRunsIn(args[1] ?? '', dir, depth + 1).commits)
          runs.commits.push({ ...run, silent: run.silent || item.captured });
      }
      before = item.then;
    }
  }
  return runs;
}

/** A keyword, an assignment, or a program that only starts another, with its options. */
const isPrefix = (word: string | undefined): boolean =>
  word !== undefined && (CONDITIONS.has(word) || WRAPPERS.has(word) || /^(?:\w+=|-|\d+[smh]?$)/.test(word));

function moved(dir: string | undefined, target: string | undefined): string | undefined {
  if (target === undefined || target.startsWith('-') || target.endsWith('=')) return undefined;
  // On Windows the shell has names of its own for the drives.
  if (target.startsWith('/') && dir?.startsWith('/') === false) return undefined;
  const path = isAbsolutePath(target) ? target : asAbsolutePath(resolveRecorded(target, dir));
  return path?.replace(/(?<=[^:/\\])[/\\]$/, '');
}

interface Invocation {
  subcommand: string;
  dir?: string;
  /** Its options, with `-am` as `-a` and `-m`, and without their values. */
  flags: string[];
  /** The first value of `-m`. */
  message?: string;
}

const GLOBALS_WITH_VALUE = new Set(['-C', '-c', '--git-dir', '--work-tree', '--namespace', '--config-env']);
const OPTIONS_WITH_VALUE = /^(?:-[mFCct]|--(?:message|file|author|date|fixup|squash|trailer))$/;

function invocationOf(args: Words, cwd: string | undefined): Invocation {
  let dir = cwd;
  let at = 0;
  for (let option = args[0]; option?.startsWith('-'); option = args[at]) {
    if (option === '-C') dir = moved(dir, args[at + 1]);
    else if (/^--(?:git-dir|work-tree)/.test(option)) dir = undefined;
    at += GLOBALS_WITH_VALUE.has(option) ? 2 : 1;
  }
  return { subcommand: args[at] ?? '', dir, ...optionsIn(args.slice(at + 1)) };
}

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
