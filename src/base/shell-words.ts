// Commands to paste into a POSIX shell. Text from a journal stays text in them.
import { printable } from './printable.js';

const octal = (text: string): string =>
  Array.from(Buffer.from(text), (byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');

/** A word as the shell must be given it, in characters that a terminal shows and does not obey. */
export function shellWord(word: string): string {
  if (/^[\w./:@%+,-]+$/.test(word)) return word;
  if (printable(word) === word && !/[\n\t]/.test(word)) return `'${word.replaceAll("'", `'\\''`)}'`;
  // Not every shell has `$'…'`. A substitution loses the line ends that close it, so those stand outside.
  const body = word.replace(/(?<!\n)\n+$/, '');
  const escaped = `"$(printf '${body.replace(/[^\w./ ]/gu, octal)}')"`;
  return body === word ? escaped : `${escaped}'${word.slice(body.length)}'`;
}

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

export function shellLine({ command, next, cwd, env = {} }: Invocation): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)}`);
  const runs = [command, ...(next ? [next] : [])].map((words) => [...variables, ...words.map(shellWord)].join(' '));
  return [...(cwd === null ? [] : [`cd ${shellWord(cwd)}`]), ...runs].join(' && ');
}
