// What to look for, and a test on raw bytes that rules out most lanes without mapping them.
import { causeOf, UsageError } from '../base/diagnostics.js';
import { InputFile } from '../base/input-file.js';
import type { HitKind } from './choices.js';

export interface Query {
  /** Empty to find every use of `file`. */
  text: string;
  regex: boolean;
  ignoreCase: boolean;
  kinds: readonly HitKind[];
  file?: string;
}

const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

export function patternOf({ text, regex, ignoreCase }: Query): RegExp {
  const unicode = regex && /\\[pPu]\{/.test(text);
  try {
    return new RegExp(regex ? text : escapeRegExp(text), `gm${ignoreCase ? 'i' : ''}${unicode ? 'u' : ''}`);
  } catch (error) {
    throw new UsageError(causeOf(error));
  }
}

const MOST_NEEDLE = 64;
const OVERLAP = 8 * MOST_NEEDLE;

/** Whether a file can hold a match. It may say yes in vain, but never no. */
export function byteFilter({ text, regex, ignoreCase, file }: Query): (path: string) => boolean {
  const literal = text === '' ? (file?.split(/[\\/]/).at(-1) ?? '') : text;
  const blind = text === '' || ignoreCase;
  // JSON has its own spelling for some characters, and bytes know the case of ASCII only.
  const plain = (character: string): boolean =>
    !/["\\/\p{Cc}\p{Cs}]/u.test(character) &&
    (!blind || character < '\x80' || character.toLowerCase() === character.toUpperCase());
  const runs = Array.from(literal, (character) => (plain(character) ? character : '\n'))
    .join('')
    .split('\n');
  const run = Array.from(runs.reduce((longest, next) => (next.length > longest.length ? next : longest)))
    .slice(0, MOST_NEEDLE)
    .join('');
  // A marker is in the records, but not in the journal.
  if ((regex && text !== '') || run === '' || /REDACTED/i.test(literal)) return () => true;

  const needle = Buffer.from(run);
  const anyCase = blind && /[a-z]/i.test(run) ? new RegExp(escapeRegExp(needle.toString('latin1')), 'i') : undefined;
  const escapable = new Set(
    Array.from(blind ? run.toLowerCase() + run.toUpperCase() : run).flatMap((character) =>
      character.split('').map((unit) => unit.charCodeAt(0)),
    ),
  );

  return (path) => {
    try {
      using input = new InputFile(path);
      for (const chunk of input.chunks(0, input.size, OVERLAP)) {
        if (anyCase ? anyCase.test(chunk.toString('latin1')) : chunk.includes(needle)) return true;
        if (hasEscapeOf(escapable, chunk)) return true;
      }
      return false;
    } catch {
      // The full reading says what is wrong with it.
      return true;
    }
  };
}

const ESCAPE = Buffer.from('\\u');

/** Any character may be written as `\uXXXX`. */
function hasEscapeOf(units: ReadonlySet<number>, bytes: Buffer): boolean {
  for (let at = bytes.indexOf(ESCAPE); at >= 0; at = bytes.indexOf(ESCAPE, at + 2)) {
    if (units.has(parseInt(bytes.toString('latin1', at + 2, at + 6), 16))) return true;
  }
  return false;
}
