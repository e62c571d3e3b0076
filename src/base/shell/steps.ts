// The programs that a shell script starts, each with its folder and what decides whether it runs.
import { asAbsolutePath, resolveRecorded } from '../recorded-path.js';
import { splitScript, type Command } from './split.js';

export type Words = Command['words'];

export interface Step extends Omit<Command, 'words'> {
  /** The program without its folder, and for Git with its subcommand, as in `git mv`. It is empty if unknown. */
  name: string;
  args: Words;
  /** It is absent where only the shell knows the folder. */
  dir?: string;
  /** The operator that precedes it. */
  before: string;
  /** It is in a branch, a loop or a function, or follows `||`, so that the script can succeed without it. */
  isOptional: boolean;
  isInLoop: boolean;
  /** It is in a subshell, or in the script of another shell. */
  isNested: boolean;
}

const CONDITIONS = new Set(['if', 'then', 'elif', 'else', 'while', 'until', 'do', '!']);
const WRAPPERS = new Set(['{', 'command', 'env', 'exec', 'nohup', 'sudo', 'time', 'timeout']);
const SHELLS = new Set(['bash', 'sh', 'zsh']);
const MOST_NESTED_SHELLS = 2;

export function stepsOf(script: string, cwd: string | undefined, depth = 0): Step[] {
  const steps: Step[] = [];
  const outer: { dir?: string; before: string; wasOptional: boolean; steps: number }[] = [];
  /** The branches, loops and groups that are open, each with whether it may be skipped. */
  const blocks: { isLoop: boolean; isOptional: boolean }[] = [];
  let [dir, before, followsOr, definesFunction] = [cwd, ';', false, false];
  for (const item of splitScript(script)) {
    if (before !== '|') followsOr = before === '||';
    const isSkippable = followsOr || blocks.at(-1)?.isOptional === true || outer.at(-1)?.wasOptional === true;
    if (item === '(') outer.push({ dir, before, wasOptional: isSkippable, steps: steps.length });
    else if (item === ')') {
      const opened = outer.pop();
      [dir, before, definesFunction] = [opened?.dir, opened?.before ?? ';', opened?.steps === steps.length];
    } else {
      const { words, ...command } = item;
      const start = words.findIndex((word) => !isPrefix(word));
      const prefix = start < 0 ? words : words.slice(0, start);
      const [program, ...args] = words.slice(prefix.length);
      const name = program?.slice(program.lastIndexOf('/') + 1).replace(/\.exe$/, '') ?? '';
      const isOptional = isSkippable || definesFunction || prefix.some((word) => CONDITIONS.has(word ?? ''));
      for (const word of [...prefix, name]) {
        const isLoop = word === 'do' || blocks.at(-1)?.isLoop === true;
        if (/^(?:if|do|case|function|\{)$/.test(word ?? ''))
          blocks.push({ isLoop, isOptional: word !== '{' || isOptional });
        else if (/^(?:fi|done|esac|\})$/.test(word ?? '')) blocks.pop();
      }
      definesFunction &&= words.length === 0;
      if (words.some((word) => /^GIT_(?:DIR|WORK_TREE)=/.test(word ?? ''))) dir = undefined;

      const isInLoop = blocks.at(-1)?.isLoop === true;
      const step = { ...command, name, args, dir, before, isOptional, isInLoop, isNested: outer.length + depth > 0 };
      const inner =
        SHELLS.has(name) && /^-[a-z]*c$/.test(args[0] ?? '') && depth < MOST_NESTED_SHELLS ? args[1] : undefined;
      steps.push(inner === undefined ? withSubcommand(step) : { ...step, name: ':', args: [] });
      for (const own of inner === undefined ? [] : stepsOf(inner, dir, depth + 1))
        steps.push({ ...own, captured: own.captured || step.captured, isOptional: own.isOptional || isOptional });
      if (name === 'cd' || name === 'pushd') dir = isOptional ? undefined : pathFrom(dir, args.at(-1));
      else if (name === 'popd') dir = undefined;
      before = item.then;
    }
  }
  return steps;
}

/** A keyword, an assignment, or a program that only starts another, with its options. */
const isPrefix = (word: string | undefined): boolean =>
  word !== undefined && (CONDITIONS.has(word) || WRAPPERS.has(word) || /^(?:\w+=|-|\d+[smh]?$)/.test(word));

/** The absolute path that a word names, if it can be known. */
export function pathFrom(dir: string | undefined, word: string | undefined): string | undefined {
  if (word === undefined || word.startsWith('-') || word.endsWith('=')) return undefined;
  const path = asAbsolutePath(resolveRecorded(word, dir));
  // On Windows, only the shell knows where its other folders are, such as `/tmp`.
  if (path?.startsWith('/') && dir?.startsWith('/') === false) return undefined;
  return path?.replace(/(?<=[^:/\\])[/\\]$/, '');
}

const GIT_OPTIONS_WITH_VALUE = new Set(['-C', '-c', '--git-dir', '--work-tree', '--namespace', '--config-env']);

function withSubcommand(step: Step): Step {
  if (step.name !== 'git') return step;
  const { args } = step;
  let { dir } = step;
  let at = 0;
  for (let option = args[0]; option?.startsWith('-'); option = args[at]) {
    if (option === '-C') dir = pathFrom(dir, args[at + 1]);
    else if (/^--(?:git-dir|work-tree)/.test(option)) dir = undefined;
    at += GIT_OPTIONS_WITH_VALUE.has(option) ? 2 : 1;
  }
  return { ...step, name: `git ${args[at] ?? ''}`, args: args.slice(at + 1), dir };
}

export const operandsOf = ({ args }: Step): Words => args.filter((word) => !word?.startsWith('-'));
