// The tokens of code in any common language, less those that a formatter adds, drops or spells in its own way.

export interface Tokens {
  tokens: string[];
  /** The commas and semicolons before each token. There is no entry where a formatter may add or drop one. */
  separators: (string | undefined)[];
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
/** A slash that follows no value begins a regular expression, in which every character counts. The bound spares the stack. */
const PATTERN = String.raw`/(?<=(?:^|[=(,:[!&|?]|=>|return)\s*/)(?![/*>\s])(?:[^/\\]|\\.){1,1000}/`;
const TOKEN = new RegExp(
  String.raw`"""|'''|\{(?:" "|' ')\}|(${STRING})|(${NUMBER})|${PATTERN}|[\p{L}\p{N}_$]+|&&|\|\||\?\?|\*\*|[=!]==?|[<>]=|[-=]>|/[/*]|-{3,}|\\$|\S`,
  'gu',
);

const setOf = (text: string): Set<string> => new Set(text.split(/\s+/));

/** `{" "}` is how a formatter keeps a space at the end of a line of JSX. */
const LAYOUT = new Set(['"', "'", '"""', "'''", '{" "}', "{' '}"]);

/** A whole expression follows each of these. */
const OPENERS = setOf('( [ { , ; : ? = => assert case elif else if import raise return switch throw while with');

/** A whole expression precedes each of these. */
const CLOSERS = setOf(') ] } { , ; : # /*');

/** A separator before one of these may be a trailing one. */
const ENDS_LIST = setOf(') ] } > // /* #');

/** These words are operators, and no names. */
const WORD_OPERATORS = setOf(
  'and as async await delete else for if in instanceof is lambda new not or satisfies typeof void yield',
);

/** How tightly an operator binds, as far as common languages agree. Nothing is assumed of any other. */
const STRENGTHS = new Map(
  ['|| or', '&& and', '== != === !== < > <= >=', '+ -', '* / %'].flatMap((operators, index) =>
    operators.split(' ').map((operator) => [operator, index + 1] as const),
  ),
);

const isValue = (token: string): boolean => /^[\p{L}\p{N}_$"]/u.test(token) && !WORD_OPERATORS.has(token);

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
  const { optional, inBraces } = readBrackets(all, new Set(firsts));
  const tokens: string[] = [];
  const separators: Tokens['separators'] = [];
  let pending = '';
  const starts = firsts.map((first, line) => {
    const start = tokens.length;
    for (let at = first; at < (firsts[line + 1] ?? all.length); at++) {
      const token = all[at] as string;
      // Either one parts the members of a type.
      if (token === ',' || token === ';') pending += inBraces.has(at) ? ',' : token;
      else if (!optional.has(at) && !LAYOUT.has(token)) {
        const isFree = ENDS_LIST.has(token) || (pending === '' && tokens.length === start);
        separators.push(isFree ? undefined : pending);
        tokens.push(token);
        pending = '';
      }
    }
    return start;
  });
  return { tokens, separators, starts: [...starts, tokens.length] };
}

/** The space within a string is part of its value. The quotes around an object's key are not. */
function plainString(string: string, isKey: boolean): string {
  const value = string.slice(1, -1).replace(/\\(.)/g, (escape, next: string) => ('"\''.includes(next) ? next : escape));
  return isKey && /^[\w$]+$/.test(value) ? value : `"${value}"`;
}

interface Bracket {
  at: number;
  /** The strength of the weakest operator directly within it. One that is not known has zero. */
  weakest: number;
  /** It holds a tuple, a generator or parameters, so it does more than group. */
  isList: boolean;
  hasCondition: boolean;
}

/**
 * Finds the round brackets that are known to change nothing, the bar that opens a union type, and the semicolons within
 * braces. The text may be a part of a file, so a bracket whose partner is missing is judged by its own side.
 */
function readBrackets(
  tokens: readonly string[],
  startsLine: ReadonlySet<number>,
): { optional: Set<number>; inBraces: Set<number> } {
  const [optional, inBraces] = [new Set<number>(), new Set<number>()];
  // An unknown neighbour gets NaN, which fails every comparison. An angle bracket may be a type's, or half of a shift.
  const strengthOf = (token: string): number => (/^[<>]$/.test(token) ? undefined : STRENGTHS.get(token)) ?? NaN;
  const pullBefore = (at: number): number => {
    const token = tokens[at - 1] ?? ';';
    return OPENERS.has(token) && tokens[at - 2] !== '.' ? -1 : strengthOf(token);
  };
  const pullAfter = (at: number): number => {
    const token = tokens[at + 1] ?? ';';
    // Within a line, `//` is a division in Python.
    const startsAnew = startsLine.has(at + 1) && /^(?:\/\/|@|if|for|async|await)$/.test(token);
    return CLOSERS.has(token) || isValue(token) || startsAnew ? -1 : strengthOf(token);
  };
  const isOptional = ({ at, weakest, isList }: Bracket, end: number): boolean => {
    if (tokens[end + 1] === '=>') return end === at + 2 || (end === at + 3 && tokens[end - 1] === ',');
    if (isList) return tokens[at - 1] === 'import';
    return end > at + 1 && pullBefore(at) < weakest && pullAfter(end) <= weakest;
  };

  const open: Bracket[] = [];
  for (const [at, token] of tokens.entries()) {
    const [previous = '', inner] = [tokens[at - 1], open.at(-1)];
    if (token === '(' || token === '[' || token === '{')
      open.push({ at, weakest: Infinity, isList: false, hasCondition: false });
    else if (token === ')' || token === ']' || token === '}') {
      open.pop();
      if (token === ')' && (inner ? isOptional(inner, at) : pullAfter(at) < 0)) optional.add(inner?.at ?? at).add(at);
    } else if (token === '|' && /^[=:(<[]?$/.test(previous)) optional.add(at);
    else if (inner && !isValue(token) && token !== '.' && token !== '!') {
      const isAnnotation = token === ':' && (previous === '?' || !inner.hasCondition);
      inner.isList ||= isAnnotation || token === ',' || token === ';' || token === 'for';
      inner.hasCondition ||= token === '?';
      inner.weakest = Math.min(inner.weakest, STRENGTHS.get(token) ?? 0);
      if (token === ';' && tokens[inner.at] === '{') inBraces.add(at);
    }
  }
  for (const { at } of open) if (tokens[at] === '(' && pullBefore(at) < 0) optional.add(at);
  return { optional, inBraces };
}
