// What to look for.
import { causeOf, UsageError } from '../../base/diagnostics.js';
import { HIT_KINDS, type HitKind } from '../choices.js';
import { looksLikeSecret, secretReadings, type Reading } from './secret-readings.js';

export interface QueryOptions {
  /** Literal unless `regex`, and in any case if it has no capital. It may be left out with `file`, or where `kinds` has only `error` or `undelivered`. */
  text?: string;
  /** Further texts, all of which must be in one turn.  */
  words?: readonly string[];
  regex?: boolean;
  ignoreCase?: boolean;
  /** All but `injected` by default. */
  kinds?: readonly HitKind[];
  /**
   * Only sessions that read or changed this file; without a text, each use of it. A relative path matches the end of a
   * recorded one.
   */
  file?: string;
}

export interface Term {
  text: string;
  regex: boolean;
  ignoreCase: boolean;
  /** What a literal text stands as in a session in which it is, or holds, a secret. */
  readings: readonly Reading[];
}

export interface Query {
  /** A turn must have them all. With none, every use of `file` is a hit. */
  terms: readonly Term[];
  kinds: readonly HitKind[];
  file?: string;
  /** A text looks like a secret, so all of a session's files are searched for it, not only its conversation. */
  mayBeSecret: boolean;
}

const DEFAULT_KINDS = HIT_KINDS.filter((kind) => kind !== 'injected');
const ANY_TEXT: Term = { text: '(?<![^])', regex: true, ignoreCase: false, readings: [] };

/** Throws `UsageError` if there is nothing to look for, or a pattern is not valid. */
export function queryOf(options: QueryOptions): Query {
  const { text = '', words = [], regex = false, ignoreCase = false, kinds = DEFAULT_KINDS } = options;
  const file = options.file || undefined;
  const texts = [...new Set([text, ...words])].filter((each) => each !== '');
  const terms = texts.map((each): Term => ({
    text: each,
    regex,
    ignoreCase: ignoreCase || each === each.toLowerCase(),
    readings: regex ? [] : secretReadings(each),
  }));
  if (terms.length === 0 && kinds.every((kind) => kind === 'error' || kind === 'undelivered')) terms.push(ANY_TEXT);
  if (terms.length === 0 && !file) throw new UsageError('give a text to search for, or --file, or --in error');
  terms.forEach(patternOf);
  return { terms, kinds, file, mayBeSecret: texts.some(looksLikeSecret) };
}

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** An accent may be part of its letter or follow it, as in macOS's file names. */
export const unicodeFormsOf = (text: string): Set<string> =>
  new Set([text, text.normalize('NFC'), text.normalize('NFD')]);

export function patternOf({ text, regex, ignoreCase, readings }: Term): RegExp {
  const unicode = regex && /\\[pPu]\{/.test(text);
  const literals = [...unicodeFormsOf(text), ...readings.map((reading) => reading.text)];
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
