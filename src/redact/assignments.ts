// Secrets that only their name gives away: `.env` files, shell lines, and settings in INI, YAML, TOML or JSON.
import { cluesAs } from './clues.js';
import {
  changesOften,
  isExpression,
  isPlaceholder,
  looksGenerated,
  looksRandom,
  patternRule,
  type Hit,
  type Rule,
} from './rule.js';
import { isSurelyPassword } from './sentences.js';
import { headerHits } from './web.js';

const KEY_USES = ['api', 'access', 'secret', 'private', 'signing', 'encryption', 'master', 'auth', 'app', 'account'];
const KEYS = [...KEY_USES.map((use) => `${use}key`), '_key', '-key'];
const ENDINGS = [
  ...['secret', 'password', 'passwd', 'passphrase', 'pass', 'pwd', '_pw', 'token', 'credentials', 'credential', 'auth'],
  ...['_key_base', 'keybase', '-key-data', ...KEYS],
];
const ENDING = ENDINGS.join('|');
const NAMES = cluesAs('name', ...ENDINGS);
const SECRET_NAME = new RegExp(`(?:${ENDING})$`, 'i');
/** As in `API_KEY_PROD`. */
const SUFFIX = String.raw`(?:_[A-Z\d]{1,12}){0,2}`;
/** The other ways in which programs give a value to a name. They count only before a quote. */
const OPERATOR = String.raw`(?:(?::{2,3}|[?.])=|=>|: ?(?:str|&str|string) =|string =|(?<=["']),)(?=[ \t]{0,4}\\?["'\x60])`;
const ASSIGNMENT = new RegExp(
  String.raw`(?:${ENDING})${SUFFIX}((?:\\?["']\]?)?)([ \t]{0,40}(?:${OPERATOR}|:=|[=:])[ \t]{0,4})(?![=>:])(?=\\?["']|\S{4}|[a-z][a-z .]{3})`,
  'gi',
);

const STRONG_KEY = new RegExp(`(?:${KEY_USES.join('|')})[_-]key$`, 'i');

/** `CACHE_KEY` and a parser's `token` are seldom secrets, so their value must look like one. */
const isWeakName = (name: string): boolean =>
  name === 'token' ||
  /auth$|(?:app|account)key$|-data$/i.test(name) ||
  (/[_-]key$/i.test(name) && !STRONG_KEY.test(name));

/** A UUID under such a name identifies something, and opens nothing. */
const isLookupKey = (name: string): boolean =>
  /(?:cache|idempotency|partition|primary|foreign|sort|row|object|dedup\w*|routing|project)[_-]key$/i.test(name);

/** `PWD` is a folder, and `bypass` is another word. */
const isOtherWord = (name: string): boolean =>
  /^(?:OLD)?PWD$/.test(name) || /(?:by|com|render|multi|sub)pass$/i.test(name);

/** A test's result and a compiler's pass have such names too. */
const isShortName = (name: string): boolean => /(?<!_)(?:pass|pwd)$|_pw$/i.test(name);

const isPublicName = (name: string): boolean => /public|publishable|(?:page|next|continuation)_?token$/i.test(name);

const mixed = (value: string): boolean =>
  value.length >= 8 && /\d/.test(value) && /[A-Za-z]/.test(value) && !/\s/.test(value);

/** A suffix may also say that the value is only about the secret. */
const isSuffixedName = (name: string): boolean =>
  /^[A-Z\d_]+$/.test(name) &&
  /SECRET|PASSW|PASSPH|_PASS|_PWD|TOKEN|CREDENTIAL|KEY/.test(name) &&
  !/_(?:ID|FILE|PATH|DIR|UR[IL]|NAME|ARN|TYPE|HEADER|VERSION|REGEX|PATTERN)$/.test(name);

/** `strict` is for forms that program text shares, where the name alone is too little. */
function isSecretValue(name: string, value: string, strict: boolean): boolean {
  if (value.length < 4 || isPlaceholder(value) || isPublicName(name) || isOtherWord(name)) return false;
  if (!SECRET_NAME.test(name)) return isSuffixedName(name) && mixed(value);
  if (isWeakName(name))
    return (
      (looksRandom(value) && !/\s/.test(value)) || (changesOften(value, isUpper(name) ? 12 : 16) && !isLookupKey(name))
    );
  return strict || isShortName(name)
    ? mixed(value) || looksGenerated(value)
    : value.toLowerCase() !== name.toLowerCase() && (!/^\d+$/.test(value) || /pass|pwd|secret/i.test(name));
}

/** Where a setting's line starts: perhaps after a line number, a diff or list mark, `export` or a comment sign. */
const LINE_START =
  /(?<=(?:^|\n|\\n)(?:[\w./-]{1,200}:)?(?:[ \t]{0,20}\d{1,12}[\t→:])?[ \t]{0,200}(?:[#+-][ \t]{0,200})?(?:(?:export|set|ENV|ARG)[ \t]{1,20})?)/y;
const INDENT = /(?<=(?:[ \t]{2}|(?<!\d)\t))/y;
const NAME = /(?<=((?:(?<!\\(?=n))[\w.-]){1,200}))/y;

const LONGEST_VALUE = 4096;
const QUOTED = /(\\?["']|`(?=[^\s`$]{8,4094}`))([^\n]{0,4094}?)\1/y;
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

/** As in `arn:aws:…:secret:shop-a1b2c3`. */
const isPartOfUrn = (text: string, { nameStart, separator }: Setting): boolean =>
  separator === ':' && text.charAt(nameStart - 1) === ':';

/** As in `curl -H "x-api-key: …"`. */
const isQuotedHeader = (text: string, { name, nameStart, separator, end }: Setting): boolean =>
  /-|^apikey$/i.test(name) &&
  separator.startsWith(':') &&
  /["']/.test(text.charAt(nameStart - 1)) &&
  /["'\\]/.test(text.charAt(end));

function isSecret(text: string, setting: Setting): boolean {
  const { name, quotedName, separator, ownLine, value, end, form } = setting;
  const [quoted, upper] = [form === 'quoted', isUpper(name)];
  if (value.length < 4) return false;
  const fillsLine = ownLine && execAt(LINE_END, text, end) !== null && (quoted || !/[,;{]$/.test(value));
  const envStyle =
    !quotedName && (separator === '=' ? upper || fillsLine : upper && fillsLine && (quoted || separator.includes(':')));
  if (!envStyle && !/\d/.test(value) && !looksGenerated(value)) return false;
  // A list of names has a comma between its strings too.
  if (separator.includes(',')) return looksGenerated(value) && isSecretValue(name, value, true);
  if (isShortName(name) && !quoted && separator !== '=' && !looksGenerated(value)) return false;
  // Outside quotes and `.env` style, a short value is most likely the name of a variable or type.
  const literal =
    quoted ||
    envStyle ||
    (looksGenerated(value) && !isPartOfUrn(text, setting)) ||
    (separator === '=' && !/[(?/%]/.test(value) && isSurelyPassword(value)) ||
    isQuotedHeader(text, setting) ||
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

const assignment: Rule = {
  clues: NAMES,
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

const isNamedSecret = (name: string, value: string, strict: boolean): boolean =>
  name.length < 80 &&
  SECRET_NAME.test(name) &&
  !/\s/.test(name + value) &&
  !isExpression(value.slice(0, LONGEST_VALUE)) &&
  !isValidationRule(value.slice(0, LONGEST_VALUE)) &&
  isSecretValue(name, value, strict);

/** For a pattern whose first group is the name. */
const namedBy = (pattern: RegExp): Rule =>
  patternRule('assignment', NAMES, pattern, (value, [, name = '']) => isNamedSecret(name, value, /[a-z]/.test(name)));

export const ASSIGNMENT_RULES: Rule[] = [
  assignment,
  namedBy(/<([\w.-]{3,80})>\s{0,40}([^\s<]{4,4096})(?=\s{0,40}<\/\1>)/g),
  // The name and the value are two fields, as in Kubernetes and in .NET's settings.
  namedBy(
    /\b(?:name|key)(?:: |=)\\?["']?([\w.-]{3,80})\\?["']?(?:\s|\\n|\d{1,7}[\t→]){1,60}value(?:: |=)\\?["']?([^\s"'\\]{4,4096})/g,
  ),
];

/** The secrets of a JSON member that only its key gives away. */
export const memberHits = (key: string, value: string): Hit[] =>
  isNamedSecret(key, value, /[a-z]/.test(key))
    ? [{ start: 0, end: value.length, kind: 'assignment' }]
    : headerHits(key, value);
