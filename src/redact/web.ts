// Secrets in HTTP headers and URLs.
import { cluesAs, cluesOf } from './clues.js';
import { isPlaceholder, looksGenerated, looksRandom, patternRule, type Hit, type Rule } from './rule.js';

/** A credential has a digit, padding or mixed case inside; a word of prose or a variable's name has not. */
const isCredential = (value: string): boolean =>
  /[\d=]/.test(value)
    ? !/^[a-z]+\.[\w.]+$/i.test(value) || looksRandom(value)
    : /^[A-Za-z+/]+$/.test(value) && (value.match(/[a-z][A-Z]/g)?.length ?? 0) * 6 >= value.length;

const AUTHORIZATION = cluesAs('name', 'authorization');

const COOKIE = /([\w.-]{1,100})=(?:\\?")?([^\s;,"'\\]{8,4096})/g;
const SESSION_COOKIE = /sess|sid$|auth|token|jwt|[cx]srf|login|remember/i;
const COOKIE_LIST =
  /(?:cookie\\?["']?\]?[ \t]{0,4}[:=,][ \t]{0,4}|\s(?:--cookie|-b)[ =])\\?["'`]?((?:[\w.-]{1,100}=(?:\\?"[^\s;"]{0,4096}"|[^\s;"'`]{0,4096})(?:; ?)?){1,100})/gi;

/** A cookie such as `theme=dark` stays. */
function* cookieHits(list: string, offset: number): Generator<Hit> {
  for (const { 0: pair, 1: name = '', 2: value = '', index } of list.matchAll(COOKIE)) {
    const end = offset + index + pair.length;
    const isSecret = looksGenerated(value) || (SESSION_COOKIE.test(name) && isCredential(value));
    if (isSecret && !isPlaceholder(value)) yield { start: end - value.length, end, kind: 'cookie' };
  }
}

const cookies: Rule = {
  clues: [...cluesAs('name', 'cookie'), ...cluesOf('--cookie', ' -b ')],
  *find(text): Generator<Hit> {
    for (const { 0: whole, 1: list = '', index } of text.matchAll(COOKIE_LIST))
      yield* cookieHits(list, index + whole.length - list.length);
  },
};

/** The secrets in a JSON member that is a header. */
export function headerHits(name: string, value: string): Hit[] {
  if (/^(?:set-)?cookie$/i.test(name)) return [...cookieHits(value, 0)];
  const secret = /^(?:proxy-)?authorization$/i.test(name) ? /^(?:\w+ +)?(\S{8,})$/.exec(value)?.[1] : undefined;
  const isSecret = secret !== undefined && !isPlaceholder(secret) && (secret !== value || isCredential(secret));
  return isSecret ? [{ start: value.length - secret.length, end: value.length, kind: 'authorization' }] : [];
}

export const WEB_RULES: Rule[] = [
  patternRule(
    'authorization',
    AUTHORIZATION,
    /authorization\\?["']?\]?[ \t]{0,4}[:=,][ \t]{0,4}\\?["'`]?(?:(?:bearer|basic|token|bot|apikey|negotiate|ntlm) {1,4})?([\w~+/.=-]{8,8192})/gi,
    isCredential,
  ),
  patternRule(
    'authorization',
    AUTHORIZATION,
    /authorization: (?:bearer|basic|token) ([\w~+/.=-]{16,8192})/gi,
    (value) => !/^[A-Z_]+$/.test(value),
  ),
  patternRule(
    'authorization',
    cluesAs('prefix', 'Bearer '),
    /\bBearer ([\w~+/.=-]{16,8192})/g,
    (value) => looksRandom(value) || looksGenerated(value),
  ),
  patternRule(
    'url-password',
    cluesAs('scheme', '://'),
    /:\/\/[^\s/:"'<>?#]{0,256}:([^\s/"'<>?]{1,256})(?=@[\w[])/g,
    (password) => !/^(?:pass(?:word|wd)?|pwd?|\d+[,;)].*)$/i.test(password),
  ),
  // Git hosts take a token in the place of the user's name.
  patternRule(
    'url-password',
    cluesAs('scheme', '://'),
    /https?:\/\/([\w-]{20,256})(?=:?@\w|:x-oauth-basic@)/g,
    looksGenerated,
  ),
  cookies,
  patternRule(
    'signed-url',
    cluesAs('prefix', 'signature=', 'sig=', 'token=', 'key=', 'hmac=', 'code='),
    /(?:[?&]|&amp;|\\u0026)(?:(?:[\w-]{1,30}[_-])?(?:signature|sig|token|hmac)|key|code)=([\w%+/=.~-]{16,4096})/gi,
    (value, { 0: whole }) =>
      !/(?:page|next|continuation)[_-]token=/i.test(whole) && looksGenerated(value.replace(/%[\dA-F]{2}/gi, '')),
  ),
];
