import { causeOf, UsageError } from '../base/diagnostics.js';
import type { Clue } from './clues.js';

export interface Hit {
  start: number;
  end: number;
  kind: string;
  /** What the marker is made from, where that is not the text itself. */
  identity?: string;
}

export interface Rule {
  /** One of these is in all text in which `find` can hit. They let most lines pass without being decoded. */
  clues: Clue[];
  find(text: string): Iterable<Hit>;
}

/**
 * A rule whose secret is the last group of the pattern that took part, which must end the match. The pattern must
 * bound each repetition, so that its time is linear in the text.
 */
export function patternRule(
  kind: string,
  clues: Clue[],
  pattern: RegExp,
  accept: (secret: string, match: RegExpExecArray) => boolean = () => true,
): Rule {
  return {
    clues,
    *find(text): Generator<Hit> {
      for (const match of text.matchAll(pattern)) {
        const secret = (match as (string | undefined)[]).findLast((group) => group !== undefined) as string;
        const end = match.index + match[0].length;
        if (accept(secret, match) && !isPlaceholder(secret)) yield { start: end - secret.length, end, kind };
      }
    },
  };
}

/** A variable, a template, or an example's stand-in. */
export const isPlaceholder = (value: string): boolean =>
  /^(?:\$[({]|\$[A-Za-z_]+$|\$[A-Z_][A-Z\d_]*\b|[<{[]|%[\w(]+[%)]|%s$|#\{|\.\.\.|…)/.test(value) ||
  /^(?:[*x.•_-]+|true|false|null|none|nil|undefined|string|redacted|(?:your|my)[_-][a-z_-]*)$/i.test(value);

/** Has a long run of letters and digits, both. */
export const looksRandom = (value: string): boolean =>
  (value.match(/[A-Za-z\d+/]{16,}/g) ?? []).some((run) => /\d/.test(run) && /[A-Za-z]/.test(run));

/** The words and numbers of a name, such as `get`, `HTTP`, `2` and `Client`. */
export const piecesOf = (value: string): string[] => value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];

/** Whether a machine made it, as it makes a key or a UUID. */
export const looksGenerated = (value: string): boolean => changesOften(value, 16);

/** Whether it changes between cases and digits more often than words do. */
export function changesOften(value: string, shortest: number): boolean {
  if (value.length < shortest || /\s/.test(value)) return false;
  const start = value.slice(0, 128);
  if (/^[\da-f-]{16,}$/i.test(start)) return /[a-f]/i.test(start) && /\d/.test(start);
  // The name of a setting, such as `fs.s3.kms.keyId`, has short words too.
  if (/^[a-z]\w{0,9}(?:\.\w{1,10}){2,}$/.test(start)) return false;
  if (looksRandom(start) && /(?:\d[A-Za-z]+){3}/.test(start.replace(/\d+/g, '0'))) return true;
  const pieces = piecesOf(start);
  const { length } = pieces.join('');
  const words = pieces.filter((piece) => /^\D/.test(piece)).length;
  return length >= shortest && words >= 4 && length < 3 * pieces.length;
}

/** A call, a member, a constant, a type, a path, a URL or the name of an AWS resource. */
export const isExpression = (value: string): boolean =>
  /^(?:[A-Za-z_$][\w$]*(?:\??\.[\w$]+)*(?:[([]|\?\.[A-Za-z_$])|[A-Za-z_$][A-Za-z_$]*(?:\??\.[A-Za-z_$]+)+[,;)]?$|[A-Z]+(?:_[A-Z]+)+[,;)]?$|[(`]|[.~]*\/[\w.-]+\/|\w+:\/\/|arn:)/.test(
    value,
  ) && !(/^[^([:]+$/.test(value) && looksRandom(value.replace(/^[.~]*\/[a-z]+\/.*/, '')));

/** A person's own rule. */
export function compileRule(source: string, index: number): RegExp {
  try {
    return new RegExp(source, /\\[pPu]\{/.test(source) ? 'gmu' : 'gm');
  } catch (error) {
    // The engine's message repeats the pattern, which may be the secret itself.
    throw new UsageError(
      `--redact rule ${index + 1} is not a valid regular expression: ${causeOf(error).split(': ').at(-1)}`,
    );
  }
}
