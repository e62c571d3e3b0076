// Secrets that their own shape gives away.
import { cluesOf } from './clues.js';
import { isPlaceholder, looksRandom, type Hit, type Rule } from './rule.js';

/** Whether a word starts here. An escape, a colour code or URL encoding may end in a letter or digit. */
const startsWord = (text: string, at: number): boolean =>
  !/[A-Za-z\d]/.test(text.charAt(at - 1)) ||
  /(?:\\[nrt]|\[[\d;]*m|%[\dA-F]{2})$/.test(text.slice(Math.max(0, at - 12), at));

const EXAMPLE = 'x'.repeat(20);

function token(
  kind: string | ((secret: string) => string),
  prefixes: string[],
  rest: RegExp,
  accept?: (secret: string) => boolean,
): Rule {
  const prefix = prefixes.join('|').replaceAll('.', '\\.');
  const pattern = new RegExp(`(?:${prefix})${rest.source}`, 'g');
  return {
    // Words such as `task-` end in a prefix too, and each would have its line decoded in vain.
    hint: new RegExp(String.raw`(?:${prefix})(?=[\w.-]{10})`),
    clues: cluesOf(...prefixes),
    *find(text): Generator<Hit> {
      for (const { 0: secret, index } of text.matchAll(pattern)) {
        // One character over and over is an example, not a key.
        if (!startsWord(text, index) || secret.slice(-20).toLowerCase() === EXAMPLE || accept?.(secret) === false)
          continue;
        yield { start: index, end: index + secret.length, kind: typeof kind === 'string' ? kind : kind(secret) };
      }
    },
  };
}

function providerOf(key: string): string {
  // OpenAI's oldest keys have the same shape as Moonshot's, and a mark inside.
  if (key.startsWith('sk-kimi-') || (/^sk-[A-Za-z\d]{48}$/.test(key) && !key.includes('T3BlbkFJ')))
    return 'moonshot-key';
  return 'model-provider-key';
}

const isProviderKey = (key: string): boolean =>
  /[A-Za-z\d]{20}/.test(key) || looksRandom(key) || /^sk-(?:kimi|ant|proj|or|svcacct|admin)-.*\d/.test(key);

type Hint = Pick<Rule, 'hint' | 'clues'>;

/** The secret is the pattern's last group, which ends the match. */
function following(kind: string, { hint, clues }: Hint, pattern: RegExp, accept: (secret: string) => boolean): Rule {
  return {
    hint,
    clues,
    *find(text): Generator<Hit> {
      for (const match of text.matchAll(pattern)) {
        const [secret, end] = [match.at(-1) as string, match.index + match[0].length];
        if (!isPlaceholder(secret) && accept(secret)) yield { start: end - secret.length, end, kind };
      }
    },
  };
}

/** A credential has a digit, padding or mixed case inside; a word of prose or a variable's name has not. */
export const isCredential = (value: string): boolean =>
  /[\d=]/.test(value)
    ? !/^[a-z]+\.[\w.]+$/i.test(value) || looksRandom(value)
    : /^[A-Za-z+/]+$/.test(value) && (value.match(/[a-z][A-Z]/g)?.length ?? 0) * 6 >= value.length;

const KEY_LINE = String.raw`[A-Za-z\d+/=]`;
/** It must take its whole line: were it free to give some back, each further header would multiply the tries. */
const HEADER = String.raw`(?:Proc-Type|DEK-Info|Version|Comment): (?:(?!-----)[^\n\\]){0,400}(?![^\n\\])`;
const BETWEEN_LINES = String.raw`(?:[\s"',>]|\\[nr]|\d{1,7}[\t→:]|(?<=\n)[+-](?!-)|(?<=["'] )\+|${HEADER}){1,200}`;
const PRIVATE_KEY = new RegExp(
  String.raw`-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----BEGIN)[^]){0,16000}?-----END [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----|(?:${BETWEEN_LINES}${KEY_LINE}{16,}){1,300})`,
  'g',
);

const privateKey: Rule = {
  hint: /-(?=BEGIN)/,
  clues: cluesOf('-BEGIN'),
  *find(text): Generator<Hit> {
    for (const { 0: block, index } of text.matchAll(PRIVATE_KEY)) {
      // By its body alone, the key gets one marker however its lines are numbered or quoted.
      const body = block.replace(/\\[nr]/g, '\n').match(/[A-Za-z\d+/=]{16,}/g);
      if (body?.some((line) => /[\d+/]|^MI/.test(line) || line.length >= 40))
        yield { start: index, end: index + block.length, kind: 'private-key', identity: body.join('') };
    }
  },
};

const AUTHORIZATION: Hint = {
  hint: /(?:uthoriz|UTHORIZA)(?=(?:ation|TION)(?:[\]"' \t]|\\+["t]){0,8}[:=,])/,
  clues: cluesOf('uthoriz'),
};

/** Every hint below ends in one of these, its lookahead aside. A common one has a guard that rules most places out. */
export const TOKEN_HINT_ENDS: { last: string; guard?: RegExp }[] = [
  { last: '-', guard: /(?:(?=B)|(?<=[abeikoprstxX].))/ },
  { last: '.', guard: /(?<=[9k].)/ },
  ...['_', '@', 'z', 'A', 'B', 'J'].map((last) => ({ last })),
];

/** Earlier rules name a secret that several find. */
export const TOKEN_RULES: Rule[] = [
  privateKey,
  token(providerOf, ['sk-'], /[\w-]{20,400}/, isProviderKey),
  token('model-provider-key', ['gsk_', 'xai-', 'hf_', 'pplx-', 'r8_'], /[A-Za-z\d]{30,200}/, looksRandom),
  token('model-provider-key', ['nvapi-'], /[\w-]{40,200}/),
  token('github-token', ['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_'], /[A-Za-z\d]{30,255}/),
  token('github-token', ['github_pat_'], /\w{22,255}/),
  token(
    'gitlab-token',
    ['glpat-', 'gldt-', 'glrt-', 'glptt-', 'glcbt-', 'gloas-', 'glsoat-'],
    /[\w-]{20,300}(?:\.[a-z\d]{2}\.[a-z\d]{9})?/,
  ),
  token('aws-key', ['AKIA', 'ASIA'], /[A-Z\d]{16}(?![A-Za-z\d+/])/),
  token('google-key', ['AIz'], /a[\w-]{35}(?![\w+/])/),
  token('google-key', ['ya29.', 'GOCSPX-'], /[\w.-]{20,2048}(?<!\.)/),
  token(
    'slack-token',
    ['xoxa-', 'xoxb-', 'xoxe-', 'xoxo-', 'xoxp-', 'xoxr-', 'xoxs-', 'xapp-'],
    /\d[A-Za-z\d-]{9,300}/,
  ),
  following(
    'slack-token',
    { hint: /slack\./, clues: cluesOf('slack.') },
    /hooks\.slack\.com\/(?:services|workflows|triggers)\/([\w/]{20,200})/g,
    () => true,
  ),
  token('stripe-key', ['sk_live_', 'sk_test_', 'rk_live_', 'rk_test_', 'whsec_'], /[A-Za-z\d]{16,255}/),
  token('npm-token', ['npm_'], /[A-Za-z\d]{36,255}/),
  // It takes a run that is no token too, so that no later `eyJ` in it starts the search again.
  token('jwt', ['eyJ'], /[\w-]{7,8192}(?:\.eyJ[\w-]{2,16384}\.[\w-]{0,4096})?/, (secret) => secret.includes('.')),
  following(
    'authorization',
    AUTHORIZATION,
    /authorization\\?["']?\]?[ \t]{0,4}[:=,][ \t]{0,4}\\?["'`]?(?:(?:bearer|basic|token|bot|apikey|negotiate|ntlm) {1,4})?([\w~+/.=-]{8,8192})/gi,
    isCredential,
  ),
  following(
    'authorization',
    AUTHORIZATION,
    /authorization: (?:bearer|basic|token) ([\w~+/.=-]{16,8192})/gi,
    (value) => !/^[A-Z_]+$/.test(value),
  ),
  following(
    'authorization',
    { hint: /B(?=earer )/, clues: cluesOf('Bearer ') },
    /\bBearer ([\w~+/.=-]{16,8192})/g,
    looksRandom,
  ),
  following(
    'url-password',
    { hint: /:\/\/[^\s/@]*@/, clues: cluesOf('://') },
    /:\/\/[^\s/:"'<>?#]{0,256}:([^\s/"'<>?]{1,256})(?=@[\w[])/g,
    (password) => !/^(?:pass(?:word|wd)?|pwd?|\d+[,;)].*)$/i.test(password),
  ),
];
