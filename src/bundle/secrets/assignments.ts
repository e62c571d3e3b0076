// Secrets that only their name gives away: `.env` files, shell lines, and settings in INI, YAML, TOML or JSON.
import { isPlaceholder, looksRandom, type Hit, type Rule } from './rule.js';
import { isCredential } from './tokens.js';

const ENDING = String.raw`secret|passw(?:or)?d|passphrase|_pass|_pwd|token|(?:api|access|secret|private|[_-])key(?:_base)?|credentials?`;
/** The hint joins others in one pattern, which cannot have the `i` flag. */
const ENDING_IN_ANY_CASE = ENDING.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const SECRET_NAME = new RegExp(`(?:${ENDING})$`, 'i');
/** As in `API_KEY_PROD`. */
const SUFFIX = String.raw`(?:_[A-Z\d]{1,12}){0,2}`;
const ASSIGNMENT = new RegExp(String.raw`(?:${ENDING})${SUFFIX}(\\?["']?)([ \t]{0,40}[=:][ \t]{0,4})(?![=>:])`, 'gi');

/** `CACHE_KEY` and a parser's `token` are seldom secrets, so their value must look like one. */
const isWeakName = (name: string): boolean =>
  /^token$/.test(name) ||
  (/[_-]key$/i.test(name) && !/(?:api|access|secret|private|signing|encryption|master|auth|app)[_-]key$/i.test(name));

const isPublicName = (name: string): boolean => /public|publishable|(?:page|next|continuation)_?token$/i.test(name);

/** A call, a member, a constant, a type, a path or a URL. */
const isExpression = (value: string): boolean =>
  /^(?:[A-Za-z_$][\w$]*(?:\??\.[\w$]+)*(?:[([]|\?\.[A-Za-z_$])|[A-Za-z_$][A-Za-z_$]*(?:\??\.[A-Za-z_$]+)+[,;)]?$|[A-Z]+(?:_[A-Z]+)+[,;)]?$|[(`]|[.~]*\/[\w.-]+\/|\w+:\/\/)/.test(
    value,
  ) && !(/^[^([:]+$/.test(value) && looksRandom(value.replace(/^[.~]*\/[a-z]+\/.*/, '')));

const mixed = (value: string): boolean =>
  value.length >= 8 && /\d/.test(value) && /[A-Za-z]/.test(value) && !/\s/.test(value);

/** A suffix may also say that the value is only about the secret. */
const isSuffixedName = (name: string): boolean =>
  /^[A-Z\d_]+$/.test(name) && !/_(?:ID|FILE|PATH|DIR|UR[IL]|NAME|ARN|TYPE|HEADER|VERSION)$/.test(name);

/** `strict` is for forms that program text shares, where the name alone is too little. */
function isSecretValue(name: string, value: string, strict: boolean): boolean {
  if (value.length < 4 || isPlaceholder(value) || isPublicName(name)) return false;
  if (!SECRET_NAME.test(name)) return isSuffixedName(name) && mixed(value);
  if (isWeakName(name)) return looksRandom(value) && !/\s/.test(value);
  return strict
    ? mixed(value)
    : value.toLowerCase() !== name.toLowerCase() && (!/^\d+$/.test(value) || /pass|pwd|secret/i.test(name));
}

/** Where a setting's line starts: perhaps after a line number, a diff or list mark, `export` or a comment sign. */
const LINE_START =
  /(?:^|\n|\\n)(?:[\w./-]+:)?(?:[ \t]*\d+[\t→:])?[ \t]*(?:[#+-][ \t]*)?(?:(?:export|set|ENV|ARG)[ \t]+)?$/;

const WORDS_TO_LINE_END = /^[A-Za-z]+(?:[. ][A-Za-z]+)+(?=[ \t]*(?:$|[\r\n]|\\[nr]))/;

function hitAt(text: string, match: RegExpExecArray): Hit | undefined {
  const [whole, closingQuote = '', separator = ''] = match;
  const nameEnd = match.index + whole.length - separator.length - closingQuote.length;
  const before = text.slice(Math.max(0, nameEnd - 200), nameEnd);
  let nameStart = before.length;
  while (/[\w.-]/.test(before.charAt(nameStart - 1)) && before.slice(nameStart - 2, nameStart) !== '\\n') nameStart--;
  const name = before.slice(nameStart).replace(/^-+/, '');
  const ownLine = LINE_START.test(before.slice(0, before.length - name.length));

  let start = match.index + whole.length;
  const rest = text.slice(start, start + 4096);
  const quoted = /^(\\?["'])([^\n]*?)\1/.exec(rest);
  const bare = ownLine ? /^(?:(?!\\[nr])[^\s"'])*/ : /^[^\s"'`;,&|<>)}\\]*/;
  const upper = /^[A-Z_][A-Z\d_]*$/.test(name);
  // A line of a `.env` file is no program text: dots or spaces between its words are part of the password.
  const isEnvLine = ownLine && upper && separator === '=' && /PASS|PWD|SECRET/.test(name);
  const words = isEnvLine && !/^(?:process|os|env)\./.test(rest) ? WORDS_TO_LINE_END.exec(rest)?.[0] : undefined;
  const value = quoted?.[2] ?? words ?? bare.exec(rest)?.[0] ?? '';
  if (words === undefined && isExpression(value)) return undefined;
  start += quoted?.[1]?.length ?? 0;

  const fillsLine =
    ownLine &&
    /^(?:[ \t]*(?:$|\r|\n|\\[nr])| +#)/.test(rest.slice(quoted?.[0].length ?? value.length)) &&
    (quoted !== null || !/[,;{]$/.test(value));
  const envStyle =
    closingQuote === '' &&
    (separator === '=' ? upper || fillsLine : upper && fillsLine && (quoted !== null || separator.includes(':')));
  // Outside quotes and `.env` style, a short value is most likely the name of a variable or type.
  const literal =
    quoted !== null ||
    envStyle ||
    ((fillsLine || separator === '=') &&
      (looksRandom(value) || (fillsLine && separator.includes(':') && !/^(?:[A-Z][a-z]+\d*){2,}$/.test(value))));
  return literal && isSecretValue(name, value, !envStyle)
    ? { start, end: start + value.length, kind: 'assignment' }
    : undefined;
}

export const assignment: Rule = {
  hint: new RegExp(String.raw`(?:${ENDING_IN_ANY_CASE})${SUFFIX}\\*["']?(?:[ \t]|\\+t){0,40}[=:]`),
  *find(text): Generator<Hit> {
    for (const match of text.matchAll(ASSIGNMENT)) {
      const hit = hitAt(text, match);
      if (hit) yield hit;
    }
  },
};

/** A JSON member whose key names a secret. */
export function memberHit(key: string, value: string): Hit | undefined {
  if (/^(?:proxy-)?authorization$/i.test(key)) {
    const secret = /^(?:\w+ +)?(\S{8,})$/.exec(value)?.[1];
    const hit = secret !== undefined && !isPlaceholder(secret) && (secret !== value || isCredential(secret));
    return hit ? { start: value.length - secret.length, end: value.length, kind: 'authorization' } : undefined;
  }
  const named = key.length < 80 && SECRET_NAME.test(key) && !/\s/.test(key + value);
  return named && !isExpression(value) && isSecretValue(key, value, /[a-z]/.test(key))
    ? { start: 0, end: value.length, kind: 'assignment' }
    : undefined;
}
