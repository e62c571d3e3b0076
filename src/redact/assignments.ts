// Secrets that only their name gives away: `.env` files, shell lines, and settings in INI, YAML, TOML or JSON.
import { isPlaceholder, looksRandom, type Hit, type Rule } from './rule.js';
import { isCredential } from './tokens.js';

const KEYS = ['apikey', 'accesskey', 'secretkey', 'privatekey', '_key', '-key'];
const ENDINGS = [
  ...['secret', 'password', 'passwd', 'passphrase', '_pass', '_pwd', 'token', 'credentials', 'credential'],
  ...KEYS.flatMap((key) => [`${key}_base`, key]),
];
const ENDING = ENDINGS.join('|');
/** The hint joins others in one pattern, which cannot have the `i` flag. */
const ENDING_IN_ANY_CASE = ENDING.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const SECRET_NAME = new RegExp(`(?:${ENDING})$`, 'i');
/** As in `API_KEY_PROD`. */
const SUFFIX = String.raw`(?:_[A-Z\d]{1,12}){0,2}`;
const ASSIGNMENT = new RegExp(
  String.raw`(?:${ENDING})${SUFFIX}(\\?["']?)([ \t]{0,40}[=:][ \t]{0,4})(?![=>:])(?=\\?["']|\S{4}|[a-z][a-z .]{3})`,
  'gi',
);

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
  /(?<=(?:^|\n|\\n)(?:[\w./-]{1,200}:)?(?:[ \t]{0,20}\d{1,12}[\t→:])?[ \t]{0,200}(?:[#+-][ \t]{0,200})?(?:(?:export|set|ENV|ARG)[ \t]{1,20})?)/y;
const INDENT = /(?<=(?:[ \t]{2}|(?<!\d)\t))/y;
const NAME = /(?<=((?:(?<!\\(?=n))[\w.-]){1,200}))/y;

const LONGEST_VALUE = 4096;
const QUOTED = /(\\?["'])([^\n]{0,4094}?)\1/y;
const BARE_ON_OWN_LINE = new RegExp(String.raw`(?:(?!\\[nr])[^\s"']){0,${LONGEST_VALUE}}`, 'y');
const BARE = new RegExp(String.raw`[^\s"'\x60;,&|<>)}\\]{0,${LONGEST_VALUE}}`, 'y');
const WORDS_TO_LINE_END =
  /(?!(?:process|os|env)\.)[A-Za-z]{1,100}(?:[. ][A-Za-z]{1,100}){1,100}(?=[ \t]*(?:$|[\r\n]|\\[nr]))/y;
const LINE_END = /[ \t]*(?:$|\r|\n|\\[nr])| +#/y;

function execAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** A name and what follows it. */
interface Setting {
  name: string;
  nameStart: number;
  /** Whether a quote closes the name, as in JSON. */
  quotedName: boolean;
  separator: string;
  ownLine: boolean;
  value: string;
  start: number;
  /** Past the value's closing quote, if it has one. */
  end: number;
  form: 'quoted' | 'words' | 'bare';
}

const isUpper = (name: string): boolean => /^[A-Z_][A-Z\d_]*$/.test(name);

function settingAt(
  text: string,
  { 0: whole, 1: closingQuote = '', 2: separator = '', index }: RegExpExecArray,
): Setting {
  const start = index + whole.length;
  const nameEnd = start - separator.length - closingQuote.length;
  const name = (execAt(NAME, text, nameEnd)?.[1] ?? '').replace(/^-+/, '');
  const nameStart = nameEnd - name.length;
  const ownLine = execAt(LINE_START, text, nameStart) !== null;
  const quoted = execAt(QUOTED, text, start);
  // A line of a `.env` file is no program text: dots or spaces between its words are part of the password.
  const isEnvLine = !quoted && ownLine && separator === '=' && isUpper(name) && /PASS|PWD|SECRET/.test(name);
  const words = isEnvLine ? execAt(WORDS_TO_LINE_END, text, start)?.[0] : undefined;
  const value = quoted?.[2] ?? words ?? execAt(ownLine ? BARE_ON_OWN_LINE : BARE, text, start)?.[0] ?? '';
  return {
    name,
    nameStart,
    quotedName: closingQuote !== '',
    separator,
    ownLine,
    value,
    start: start + (quoted?.[1]?.length ?? 0),
    end: start + (quoted?.[0].length ?? value.length),
    form: quoted ? 'quoted' : words === undefined ? 'bare' : 'words',
  };
}

/** As in `required|min:8`. */
const isValidationRule = (value: string): boolean =>
  /^(?:required|nullable|sometimes|string|confirmed)(?:\|[a-z_]+(?::[\w,]+)?)+,?$/.test(value);

/** As in `password=new_password`, the last argument of a call that has a line for each. */
const isKeywordArgument = (text: string, { name, nameStart, value, form }: Setting): boolean =>
  form === 'bare' &&
  !/[A-Z]/.test(name.charAt(0)) &&
  /^[A-Za-z_]+$/.test(value) &&
  /^[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+$|^_|^(?:pw|pwd|passwd|password|secret|token|value)$/.test(value) &&
  execAt(INDENT, text, nameStart) !== null;

function isSecret(text: string, setting: Setting): boolean {
  const { name, quotedName, separator, ownLine, value, end, form } = setting;
  const [quoted, upper] = [form === 'quoted', isUpper(name)];
  if (value.length < 4) return false;
  const fillsLine = ownLine && execAt(LINE_END, text, end) !== null && (quoted || !/[,;{]$/.test(value));
  const envStyle =
    !quotedName && (separator === '=' ? upper || fillsLine : upper && fillsLine && (quoted || separator.includes(':')));
  if (!envStyle && !/\d/.test(value)) return false;
  // Outside quotes and `.env` style, a short value is most likely the name of a variable or type.
  const literal =
    quoted ||
    envStyle ||
    ((fillsLine || separator === '=') &&
      (looksRandom(value) || (fillsLine && separator.includes(':') && !/^(?:[A-Z][a-z]+\d*){2,}$/.test(value))));
  return (
    literal &&
    isSecretValue(name, value, !envStyle) &&
    (form === 'words' || !isExpression(value)) &&
    !isValidationRule(value) &&
    !isKeywordArgument(text, setting)
  );
}

/** Of `a=b=c=…`. Each link reads the rest of the chain, so only the first few may. */
const MOST_LINKS = 4;

/** By a name's last two letters. Hints are matched backwards, so this turns most keys of a JSON text away at once. */
const MAY_END_NAME = String.raw`(?<=(?:e[tny]|[rw]d|s[es]|al|ls|[A-Z\d]|[A-Z][a-z]|\\t)[\\"' \t]*.)`;

export const assignment: Rule = {
  hint: new RegExp(
    String.raw`(?:${ENDING_IN_ANY_CASE})${SUFFIX}\\*["']?(?:[ \t]|(?<!\\)\\+t){0,40}[=:]${MAY_END_NAME}`,
  ),
  clues: ENDINGS.map((text) => ({ text, isName: true })),
  *find(text): Generator<Hit> {
    let [chainEnd, links] = [0, 0];
    for (let from = 0, match; (match = execAt(ASSIGNMENT, text, from));) {
      const setting = settingAt(text, match);
      const { start, end, value, form, ownLine } = setting;
      if (isSecret(text, setting)) yield { start, end: start + value.length, kind: 'assignment' };
      from = match.index + match[0].length;
      if (form !== 'bare' || ownLine) continue;
      links = start > chainEnd ? 0 : links + 1;
      chainEnd = end;
      if (links >= MOST_LINKS || value.length === LONGEST_VALUE) from = end;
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
  return named &&
    !isExpression(value.slice(0, LONGEST_VALUE)) &&
    !isValidationRule(value.slice(0, LONGEST_VALUE)) &&
    isSecretValue(key, value, /[a-z]/.test(key))
    ? { start: 0, end: value.length, kind: 'assignment' }
    : undefined;
}
