// What a step of a shell script may do to files, where its words do not give their text.
import { operandsOf, pathFrom, type Step } from './steps.js';

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

/** These put no lines in a file, unless their output is sent there. */
const HARMLESS =
  words(`: [ [[ } awk basename case cat cd chmod cmp cut date diff dirname done du echo esac exit export false
  fi file find for gh grep head jq kill ls mkdir nl popd printf ps pushd pwd read realpath rg rm rmdir sed set sleep sort stat
  tail test touch tr tree true type uniq unset wc which`);

/** These change only the files that they name. */
const NAME_THEIR_FILES = words('cp mv sed tee');

const RUNS_TESTS =
  /^(?:(?:npx|python3? -m|uv run) )?(?:jest|pytest|vitest)\b|^(?:bun|cargo|go|make|node|npm|pnpm|yarn) (?:run |--)?test\b/;

/** The files and folders in which it may have written lines. It gives nothing if that could be anywhere. */
export function reachOf(step: Step): string[] | undefined {
  const { name, args, dir } = step;
  const has = (option: RegExp): boolean => args.some((word) => option.test(word ?? ''));
  if (name.startsWith('git ')) return name === 'git apply' && !has(/^--(?:check|stat)$/) ? undefined : [];
  if (RUNS_TESTS.test([name, ...args.slice(0, 3)].join(' '))) return has(/^(?:-u$|--update)/) ? undefined : [];
  const writes = has(
    name === 'find' ? /^-exec/ : name === 'sed' || name === 'awk' ? /^(?:-[a-zA-Z]*i|--in-place)/ : /$./,
  );
  if ((HARMLESS.has(name) && !writes) || (name === '' && !step.expands)) return [];
  const paths = operandsOf(step).map((word) => pathFrom(dir, word));
  // The script of `sed` is no file, and may quote anything.
  const files = name === 'sed' ? paths.filter((_, index) => index > 0) : paths;
  return NAME_THEIR_FILES.has(name) && files.every((path) => path !== undefined) ? files : undefined;
}

export interface Discarded {
  /** A file or a folder. It is absent if it is all of the work tree that holds the step's folder. */
  path?: string;
  /** It is deleted, and not restored. */
  removes?: boolean;
}

const REVERSE = /^(?:--reverse$|-[a-zA-Z]*R)/;

/** If the step takes a diff back, this gives the step that would apply that diff. */
export function forwardFormOf(step: Step): Step | undefined {
  const has = (option: RegExp): boolean => step.args.some((word) => option.test(word ?? ''));
  if (step.name !== 'git apply' && step.name !== 'patch') return undefined;
  if (!has(REVERSE) || has(/^--(?:cached|check|dry-run|stat)$/)) return undefined;
  const args = step.args.filter((word) => word !== '-R' && word !== '--reverse');
  return { ...step, args: args.map((word) => word?.replace(/^(-[a-zA-Z]*)R/, '$1')) };
}

/** The files whose uncommitted changes it throws away. `script` has all the steps of its command. */
export function discardsBy(step: Step, script: readonly Step[]): Discarded[] {
  const { name, args, dir, output } = step;
  const has = (...options: string[]): boolean => options.some((option) => args.includes(option));
  if (name === 'git stash') {
    const restores = (other: Step): boolean => other.name === name && other.args[0] === 'apply';
    return /^(?:clear|drop)$/.test(args[0] ?? '') && !script.some(restores) ? [{}] : [];
  }
  if (name === 'git show' || name === 'git cat-file') {
    const path = output?.appends ? undefined : pathFrom(dir, output?.path);
    return path === undefined ? [] : [{ path }];
  }
  const isForced = args.some((word) => /^(?:-q?fq?|--force|--discard-changes)$/.test(word ?? ''));
  if ((name === 'git checkout' || name === 'git switch') && isForced && !has('--')) return [{}];
  if (name === 'git reset') return has('--hard') ? [{}] : [];
  const removes = name === 'rm' || name === 'git rm';
  const keepsFiles = has('--cached', '-p', '--patch', '-b', '-B', '-n', '--dry-run', '-i', '--ours', '--theirs');
  const onlyUnstages = has('--staged', '-S') && !has('--worktree', '-W');
  if (keepsFiles || onlyUnstages || !(removes || name === 'git restore' || name === 'git checkout')) return [];
  // Without `--`, a word of `git checkout` may be a branch. Then no file is likely to have its name.
  const named = has('--') ? args.slice(args.indexOf('--') + 1) : operandsOf(step);
  return named.flatMap((word) => pathFrom(dir, word) ?? []).map((path) => (removes ? { path, removes } : { path }));
}
