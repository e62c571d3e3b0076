// What to look for.
import { causeOf, UsageError } from '../../base/diagnostics.js';
import type { HitKind } from '../choices.js';
import type { Reading } from './secret-readings.js';

export interface Query {
  /** Empty to find every use of `file`. */
  text: string;
  regex: boolean;
  ignoreCase: boolean;
  kinds: readonly HitKind[];
  file?: string;
  /** What a literal text stands as in a session in which it is, or holds, a secret. */
  readings: readonly Reading[];
  /** Those whose secret is to be replaced with its marker before the search. */
  hidden?: readonly Reading[];
  /** The text looks like a secret, so all of a session's files are searched for it, not only its conversation. */
  mayBeSecret: boolean;
}

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

export function patternOf({ text, regex, ignoreCase, readings }: Query): RegExp {
  const unicode = regex && /\\[pPu]\{/.test(text);
  const literals = [text, ...readings.map((reading) => reading.text)];
  try {
    return new RegExp(
      regex ? text : literals.map(escapeRegExp).join('|'),
      `gm${ignoreCase ? 'i' : ''}${unicode ? 'u' : ''}`,
    );
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // The engine's message repeats the pattern, which may hold a secret.
    throw new UsageError(`the text is not a valid regular expression: ${causeOf(error).split(': ').at(-1)}`);
  }
}
