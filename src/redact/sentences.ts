// Secrets that a person states in English or Chinese. Most sentences about a password hold none, so the value must
// look like one.
import { cluesOf, type Clue } from './clues.js';
import { isExpression, looksGenerated, patternRule, type Rule } from './rule.js';

const KIND = 'sentence';

const OPENING_QUOTE = String.raw`(?:\*\*|\\?["'\x60“‘「（]){0,2}`;
/** Printable ASCII without quotes and brackets. The sign that ends a sentence is no part of it. */
const WORD = String.raw`[!#-&(-+\--:=?-[\]-_a-z|~]{4,2000}`;
const VALUE = String.raw`${OPENING_QUOTE}(?=(${WORD}))(\1(?=\\?["'\x60”’」])|${WORD}(?<![.:?)*]))`;
const COLON = String.raw`(?:\*\*)?[ \t]{0,2}[:：=](?:\*\*)?[ \t]{0,2}`;

const PASSWORD = '(?:password|passphrase|passcode|passwd|pass|pwd?)';
const OF_WHAT = String.raw`(?: (?:for|of|to|on)(?: [\w.@'-]{1,40}){1,4}?| (?:I|we) used?)?`;
const IS = String.raw`(?: (?:is|was|will be|should be)(?: now| still| just| set to)?:?\s{1,4}|(?: has been)?(?: changed| set| reset)? to |'s |[ ]?[是为][ ：]?)`;

const CHINESE_PASSWORDS = ['密码', '密碼', '口令'];
const CHINESE_KEYS = ['密钥', '秘钥', '密鑰', '令牌'];
const CHINESE_IS = String.raw`(?: ?[\u4e00-\u9fff]{0,4}?[是为為成用]了?(?:${COLON}| )?|${COLON})`;

/** Some programs write JSON with every Chinese character as an escape. */
const chineseClues = (words: string[]): Clue[] =>
  cluesOf(
    ...words,
    ...new Set(words.flatMap((word) => Array.from(word, (one) => `\\u${one.charCodeAt(0).toString(16)}`))),
  );

/** What is said about passwords: a method, a length, a version, a file or an address. */
const isAboutPasswords = (value: string): boolean =>
  /^(?:sha|md|aes|rsa|des|sm|utf|base|argon|pbkdf|scram|pkcs|oauth|rfc|cve|iso|[bs]crypt|hmac|x|v|u?int)(?:-?\d|-sha|$)/i.test(
    value,
  ) ||
  /^\d+(?:[+-]\d*|(?:\.\d+)+|[+-]?(?:chars?|characters?|digits?|bytes?|bits?))$|^\d{4}-\d\d-|\.(?:[a-z]{2,4})(?::\d+)*$|^#\d+$|^\d+\/[\d/]+$|^[A-Z\d]{2,6}-[a-z]+$|^process\.env\.|^[@-]|\w=|^\w+:|^[A-Za-z]+\|/.test(
    value,
  ) ||
  isExpression(value);

const isPassword = (value: string): boolean =>
  value.length >= 6 && /\d|[A-Za-z][!#$%&*+@^~]+[A-Za-z]/.test(value) && !isAboutPasswords(value);

/** With no verb before it, the value could be a name in a program, such as `hash2`, `user1.pw` or `Utf8String`. */
export const isSurelyPassword = (value: string): boolean =>
  isPassword(value) &&
  value.length >= 8 &&
  /[A-Za-z]/.test(value) &&
  (looksGenerated(value) ||
    !/^[a-z_$][A-Za-z_$-]*\d?[A-Za-z_$]*(?:\.[\w.]+)?$|^[A-Z][A-Za-z]*(?:8|16|32|64|256)(?:[A-Z][a-z]+)+$|^[A-Z][A-Za-z]+\d$/.test(
      value,
    ));

const rule = (clues: Clue[], source: string, accept: (value: string, match: RegExpExecArray) => boolean): Rule =>
  patternRule(KIND, clues, new RegExp(source, 'gi'), accept);

const PASSWORD_CLUES = cluesOf('passw', 'passphrase', 'passcode', 'pwd ', 'pw is', 'pass is');

export const SENTENCE_RULES: Rule[] = [
  rule(PASSWORD_CLUES, String.raw`\b${PASSWORD}${OF_WHAT}${IS}${VALUE}`, (value, { 0: whole }) =>
    / to \S+$/.test(whole) ? isSurelyPassword(value) : isPassword(value),
  ),
  rule(
    PASSWORD_CLUES,
    String.raw`(?<![\w-])pass(?:word|phrase|code)(?:${OF_WHAT}${COLON}(?:\r?\n)?| - | )${VALUE}`,
    isSurelyPassword,
  ),
  rule(
    cluesOf('e password', 'y password', 's password'),
    String.raw`(?<![^\s"'\x60])(${WORD})(?=["'\x60]? (?:is the|is my|as the|as my|as) password\b)`,
    isSurelyPassword,
  ),
  rule(
    cluesOf(
      'key is',
      'token is',
      'secret is',
      'api key',
      'secret key',
      'access key',
      'access token',
      'token for',
      'key是',
      'token是',
      'key：',
      'token：',
    ),
    String.raw`\b(?:(?:api|secret|access|license|my|the) (?:key|token)|token|secret)(?:${OF_WHAT}${IS}|(?<=(?:api|secret|access) \w{3,5})(?:${COLON}| )|：)${VALUE}`,
    (value) => looksGenerated(value) && !isExpression(value),
  ),
  // Among Chinese characters even a plain word or a short number stands out as the value, if the clause ends with it.
  rule(
    chineseClues(CHINESE_PASSWORDS),
    String.raw`(?:${CHINESE_PASSWORDS.join('|')})(?:${CHINESE_IS}| ?)${VALUE}(?![\w-]| ?[位个個])`,
    (value, { 0: whole, index, input }) => {
      if (!/[是为為成:：=]/.test(whole.slice(0, -value.length))) return isPassword(value);
      const endsClause = /^(?:$|[\r\n，。；,;”」])/.test(input.charAt(index + whole.length));
      return (
        isPassword(value) ||
        (endsClause &&
          /^[a-z\d]+$/.test(value) &&
          !/^(?:pass|pwd|hash|require|optional)/.test(value) &&
          !isAboutPasswords(value))
      );
    },
  ),
  rule(
    chineseClues(CHINESE_KEYS),
    String.raw`(?:${CHINESE_KEYS.join('|')})(?:${CHINESE_IS}| ?)${VALUE}`,
    (value) => looksGenerated(value) || isSurelyPassword(value),
  ),
];
