// Commands to paste into the shell at hand. Text from a journal stays text in them.
import { homedir } from 'node:os';
import { printable } from './printable.js';
import { IS_WINDOWS } from './system.js';

export const SHELLS = ['posix', 'powershell', 'cmd'] as const;
export type Shell = (typeof SHELLS)[number];

/** The one that `KIMI_ASR_SHELL` names, or else the one that the environment points to. */
export function shellAtHand(): Shell {
  const { KIMI_ASR_SHELL: named, SHELL: login = '', MSYSTEM: gitBash, PSModulePath: modules = '' } = process.env;
  const chosen = SHELLS.find((shell) => shell === named);
  if (chosen) return chosen;
  if (/pwsh(?:\.exe)?$/.test(login)) return 'powershell';
  if (!IS_WINDOWS || gitBash || login) return 'posix';
  // Windows sets this variable everywhere, and PowerShell adds the person's own folder of modules to it.
  return modules.toLowerCase().includes(homedir().toLowerCase()) ? 'powershell' : 'cmd';
}

/** Whether a terminal shows each of its characters, and obeys none. */
const isShown = (word: string): boolean => printable(word) === word && !/[\n\t]/.test(word);

const octal = (text: string): string =>
  Array.from(Buffer.from(text), (byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');

function posixWord(word: string): string {
  if (/^[\w./:@%+,-]+$|^\/[\w./:@%+,=-]+$/.test(word)) return word;
  if (isShown(word)) return `'${word.replaceAll("'", `'\\''`)}'`;
  // Not every shell has `$'…'`. A substitution loses the line ends that close it, so those stand outside.
  const body = word.replace(/(?<!\n)\n+$/, '');
  const escaped = `"$(printf '${body.replace(/[^\w./ ]/gu, octal)}')"`;
  return body === word ? escaped : `${escaped}'${word.slice(body.length)}'`;
}

/** PowerShell takes typographic quotes for quotes too. */
const powerShellString = (word: string): string =>
  isShown(word)
    ? `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`
    : `"${word.replace(/[^\w./\\: -]/g, (unit) => `$([char]${unit.charCodeAt(0)})`)}"`;

/** A bare word could be read as a number, or be split at a dot if it begins with a dash. */
const powerShellWord = (word: string): string =>
  /^(?:[A-Za-z_/][\w./:\\-]*|--?[a-z][a-z-]*)$/.test(word) ? word : powerShellString(word);

/** There is no way to type a control character, and no Windows name has one. */
const typeable = (word: string): string => printable(word).replace(/[\n\t]/g, ' ');

/** A `%` counts even inside quotes, so it stands outside, with a caret. A program takes `\"` for a quote. */
const cmdWord = (word: string): string =>
  /^[\w./:\\-]+$/.test(word)
    ? word
    : `"${typeable(word)
        .replace(/(?<!\\)\\+(?=["%]|$)/g, '$&$&')
        .replaceAll('"', '""')
        .replaceAll('%', '"^%"')}"`;

interface Syntax {
  word(text: string): string;
  enter(folder: string): string;
  /** Runs the second only if the first has succeeded. */
  andThen(first: string, second: string): string;
  /** Runs a command with a variable, which afterwards is as it is now. */
  withVariable(command: string, name: string, value: string, now: string | undefined): string;
}

/** `set` keeps any quotes, and the space before an `&`. */
const cmdSet = (name: string, value: string): string =>
  `set ${name}=${typeable(value).replace(/[\^&|<>()"%]/g, '^$&')}`;

const SYNTAX: Record<Shell, Syntax> = {
  posix: {
    word: posixWord,
    enter: (folder) => `cd ${posixWord(folder)}`,
    andThen: (first, second) => `${first} && ${second}`,
    withVariable: (command, name, value) => `${name}=${posixWord(value)} ${command}`,
  },
  powershell: {
    word: powerShellWord,
    enter: (folder) => `Set-Location -LiteralPath ${powerShellString(folder)}`,
    // Windows PowerShell 5.1 has no `&&`.
    andThen: (first, second) => `${first}; if ($?) { ${second} }`,
    withVariable: (command, name, value, now) =>
      `$env:${name} = ${powerShellString(value)}; try { ${command} } finally { $env:${name} = ${now === undefined ? '$null' : powerShellString(now)} }`,
  },
  cmd: {
    word: cmdWord,
    // Unlike `cd`, it also changes the drive, and takes a network share.
    enter: (folder) => `pushd ${cmdWord(folder)}`,
    andThen: (first, second) => `${first} && ${second}`,
    withVariable: (command, name, value, now) => `${cmdSet(name, value)}&& ${command} & ${cmdSet(name, now ?? '')}`,
  },
};

/** A word as the shell must be given it. */
export const shellWord = (word: string): string => SYNTAX[shellAtHand()].word(word);

export interface Invocation {
  /** The program and its arguments. */
  command: string[];
  /** A second command, to run once the first has succeeded. */
  next?: string[];
  /** The folder to run it in; null if that is unknown. */
  cwd: string | null;
  /** Variables that it needs beyond those that are set. */
  env?: Record<string, string>;
}

export function shellLine({ command, next, cwd, env = {} }: Invocation, shell = shellAtHand()): string {
  const syntax = SYNTAX[shell];
  const runs = [command, ...(next ? [next] : [])].map((words) =>
    Object.entries(env).reduce(
      (line, [name, value]) => syntax.withVariable(line, name, value, process.env[name]),
      words.map((word) => syntax.word(word)).join(' '),
    ),
  );
  return [...(cwd === null ? [] : [syntax.enter(cwd)]), ...runs].reduceRight((rest, step) =>
    syntax.andThen(step, rest),
  );
}
