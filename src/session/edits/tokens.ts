// The tokens of code in any common language, less those that a formatter adds, drops or spells in its own way.

export interface Tokens {
  tokens: string[];
  /** The index of each line's first token, and at the end the number of all tokens. */
  starts: number[];
}

const WORD = /[\p{L}\p{N}_]+/gu;

export const wordsIn = (text: string): string[] => text.match(WORD) ?? [];

export const hasWord = (text: string): boolean => text.search(WORD) >= 0;

/** A quick stand-in for a line's tokens. The words of wrapped lines, end to end, are those of the joined one. */
export const wordsOf = (text: string): string => wordsIn(text).join('');

/** A quote after a word is an apostrophe, unless the word is a prefix as in `f'…'`. After `&` or `<` it is a lifetime. */
const STRING = String.raw`(?<!\\)"[^"\\]*(?:\\.[^"\\]*)*"|(?:(?<![\p{L}\p{N}&<\\])|(?<=\b(?:[bfru]{1,2}|case|from|import|in|return)))'[^'\\]*(?:\\.[^'\\]*)*'`;
const NUMBER = String.raw`(?<![\w.)\]])\.\d\w*|\d\w*(?:\.\d\w*)?`;
const TOKEN = new RegExp(
  String.raw`"""|'''|\{(?:" "|' ')\}|(${STRING})|(${NUMBER})|[\p{L}\p{N}_$]+|&&|\|\||\?\?|[-=]>|/[/*]|-{3,}|\\$|\S`,
  'gu',
);

/** `{" "}` is how a formatter keeps a space at the end of a line of JSX. */
const LAYOUT = new Set([',', ';', '"', "'", '"""', "'''", '{" "}', "{' '}"]);

/** After these, a bracket groups and does not call. */
const KEYWORDS = new Set(
  `and as assert async await case default del delete elif else except extends for from if import in is match new not of
  or raise range return switch throw typeof void while with yield`.split(/\s+/),
);

/** How tightly an operator binds, as far as common languages agree. */
const STRENGTHS = new Map(
  ['|| ?? or', '&& and', '+ -', '* / %', '! .'].flatMap((operators, strength) =>
    operators.split(' ').map((operator) => [operator, strength] as const),
  ),
);
const strengthOf = (token: string | undefined): number => STRENGTHS.get(token ?? '') ?? -1;

const endsValue = (token = ''): boolean => /[\p{L}\p{N}_$)\]"']$/u.test(token) && !KEYWORDS.has(token);

export function tokensOf(lines: readonly string[]): Tokens {
  const all: string[] = [];
  const firsts = lines.map((line) => {
    const first = all.length;
    for (const { 0: token, 1: string, 2: number, index } of line.matchAll(TOKEN)) {
      const end = index + token.length;
      if (string !== undefined) {
        const isKey = line[end] === ':' && (all.length === first || /^[{,]$/.test(all.at(-1) ?? ''));
        all.push(plainString(string, isKey));
      } else if (number !== undefined) all.push(number.toLowerCase().replace(/^\./, '0.'));
      else if (token !== '\\' || end < line.length) all.push(token.startsWith('---') ? '---' : token);
    }
    return first;
  });
  const optional = optionalTokens(all, new Set(firsts));
  const tokens: string[] = [];
  const starts = firsts.map((first, line) => {
    const start = tokens.length;
    for (let at = first; at < (firsts[line + 1] ?? all.length); at++)
      if (!optional.has(at) && !LAYOUT.has(all[at] as string)) tokens.push(all[at] as string);
    return start;
  });
  return { tokens, starts: [...starts, tokens.length] };
}

/** The space within a string is part of its value. The quotes around an object's key are not. */
function plainString(string: string, isKey: boolean): string {
  const value = string.slice(1, -1).replace(/\\(.)/g, (escape, next: string) => ('"\''.includes(next) ? next : escape));
  return isKey && /^[\w$]+$/.test(value) ? value : `"${value}"`;
}

/** Finds the round brackets that neither call nor change the order of operators, and the bar that opens a union type. */
function optionalTokens(tokens: readonly string[], startsLine: ReadonlySet<number>): Set<number> {
  const optional = new Set<number>();
  const open: { at: number; isCall: boolean; weakest: number }[] = [];
  for (const [at, token] of tokens.entries()) {
    const [previous, inner] = [tokens[at - 1], open.at(-1)];
    if (token === '(' || token === '[' || token === '{') {
      const isCall = token !== '(' || (!startsLine.has(at) && endsValue(previous));
      open.push({ at, isCall, weakest: Infinity });
      if (!isCall) optional.add(at);
    } else if (token === ')' || token === ']' || token === '}') {
      open.pop();
      const neighbour = inner && Math.max(strengthOf(tokens[inner.at - 1]), strengthOf(tokens[at + 1]));
      if (inner && (inner.isCall || inner.weakest < (neighbour ?? -1))) optional.delete(inner.at);
      else if (token === ')') optional.add(at);
    } else if (token === '|' && /^[=:(<[]?$/.test(previous ?? '')) optional.add(at);
    else if (inner && STRENGTHS.has(token) && endsValue(previous))
      inner.weakest = Math.min(inner.weakest, strengthOf(token));
  }
  return optional;
}
