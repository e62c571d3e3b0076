import { causeOf, UsageError } from '../base/diagnostics.js';
import { sha256 } from '../base/input-file.js';
import { RULES_BUILD } from '../base/version.js';
import type { Clue } from './clues.js';

/** Names each rule without giving it away: a person's pattern may be the secret itself. The built-in ones come first. */
export function ruleIdsOf(patterns: readonly string[]): string[] {
  const custom = new Set(patterns.map((pattern) => `custom:${sha256(`kimi-asr rule\n${pattern}`).slice(0, 16)}`));
  return [`built-in:${RULES_BUILD}`, ...[...custom].sort()];
}

export const isCustomRule = (ruleId: string): boolean => ruleId.startsWith('custom:');

export interface Hit {
  start: number;
  end: number;
  kind: string;
  /** What the marker is made from, where that is not the text itself. */
  identity?: string;
}

export interface Rule {
  /**
   * Matches all text in which `find` can hit, also when that text is JSON-escaped, apart from `\u` and `\/`.
   * Hints let most lines pass without being decoded.
   */
  hint: RegExp;
  /** One of these is in all text that the hint matches. They let most lines pass without meeting a pattern. */
  clues: Clue[];
  find(text: string): Iterable<Hit>;
}

/** A variable, a template, or an example's stand-in. */
export const isPlaceholder = (value: string): boolean =>
  /^(?:\$[({]|\$[A-Za-z_]+$|\$[A-Z_][A-Z\d_]*\b|[<{[]|%[\w(]+[%)]|%s$|#\{|\.\.\.|…)/.test(value) ||
  /^(?:[*x.•_-]+|true|false|null|none|nil|undefined|string|redacted|(?:your|my)[_-][a-z_-]*)$/i.test(value);

/** Has a long run of letters and digits, both. */
export const looksRandom = (value: string): boolean =>
  (value.match(/[A-Za-z\d+/]{16,}/g) ?? []).some((run) => /\d/.test(run) && /[A-Za-z]/.test(run));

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
