// Secrets that their own shape gives away.
import { cluesAs, cluesOf } from './clues.js';
import { looksGenerated, looksRandom, patternRule, type Hit, type Rule } from './rule.js';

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
    clues: cluesAs('prefix', ...prefixes),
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

const KEY_LINE = String.raw`[A-Za-z\d+/=]`;
/** It must take its whole line: were it free to give some back, each further header would multiply the tries. */
const HEADER = String.raw`(?:Proc-Type|DEK-Info|Version|Comment): (?:(?!-----)[^\n\\]){0,400}(?![^\n\\])`;
const BETWEEN_LINES = String.raw`(?:[\s"',>]|\\[nr]|\d{1,7}[\t→:]|(?<=\n)[+-](?!-)|(?<=["'] )\+|${HEADER}){1,200}`;
const PRIVATE_KEY = new RegExp(
  String.raw`-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----BEGIN)[^]){0,16000}?-----END [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----|(?:${BETWEEN_LINES}${KEY_LINE}{16,}){1,300})`,
  'g',
);

const privateKey: Rule = {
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

/** For prefixes that a name in a program may have too, so that the rest must look random. */
const service = (name: string, ...prefixes: string[]): Rule =>
  token(`${name}-token`, prefixes, /[\w-]{20,2048}(?:[.+/][\w+/-]{16,2048}){0,3}={0,2}/, isRandom);

/** A token whose mark is inside it. The pattern starts at the mark, since that is quick to find. */
function marked(kind: string, mark: string, before: RegExp, after: RegExp, clues = cluesOf(mark)): Rule {
  const literal = mark.replaceAll('.', '\\.');
  const pattern = new RegExp(`${literal}(?=${after.source})(?<=(${before.source})${literal})${after.source}`, 'g');
  return {
    clues,
    find: (text) =>
      Array.from(text.matchAll(pattern), ({ 0: rest, 1: start = '', index }) => ({
        start: index - start.length,
        end: index + rest.length,
        kind,
      })),
  };
}

const isRandom = (secret: string): boolean => /[\da-f]{32}/.test(secret) || looksGenerated(secret.slice(-32));

export const TOKEN_RULES: Rule[] = [
  privateKey,
  token(providerOf, ['sk-'], /[\w-]{20,400}/, isProviderKey),
  token('model-provider-key', ['gsk_', 'xai-', 'hf_', 'pplx-', 'r8_'], /[A-Za-z\d]{30,200}/, looksRandom),
  token('model-provider-key', ['nvapi-'], /[\w-]{40,200}/),
  token('github-token', ['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_'], /[A-Za-z\d]{30,255}/),
  token('github-token', ['github_pat_'], /\w{22,255}/),
  token(
    'gitlab-token',
    [
      'glpat-',
      'gldt-',
      'glrt-',
      'glptt-',
      'glcbt-',
      'gloas-',
      'glsoat-',
      'glft-',
      'glffct-',
      'glimt-',
      'glagent-',
      'GR1348941',
    ],
    /[\w-]{20,300}(?:\.[a-z\d]{2}\.[a-z\d]{9})?/,
  ),
  token('aws-key', ['AKIA', 'ASIA'], /[A-Z\d]{16}(?![A-Za-z\d+/])/),
  token('google-key', ['AIza'], /[\w-]{35}(?![\w+/])/),
  token('google-key', ['ya29.', 'GOCSPX-'], /[\w.-]{20,2048}(?<!\.)/),
  token(
    'slack-token',
    ['xoxa-', 'xoxb-', 'xoxc-', 'xoxe-', 'xoxo-', 'xoxp-', 'xoxr-', 'xoxs-', 'xapp-'],
    /\d[A-Za-z\d-]{9,300}/,
  ),
  patternRule(
    'slack-token',
    cluesOf('hooks.slack.'),
    /hooks\.slack\.com\/(?:services|workflows|triggers)\/([\w/]{20,200})/g,
  ),
  token(
    'stripe-key',
    ['sk_live_', 'sk_test_', 'rk_live_', 'rk_test_', 'sk_prod_', 'rk_prod_', 'whsec_'],
    /[A-Za-z\d]{16,255}/,
  ),
  token('npm-token', ['npm_'], /[A-Za-z\d]{36,255}/),
  // It takes a run that is no token too, so that no later `eyJ` in it starts the search again.
  token('jwt', ['eyJ'], /[\w-]{7,8192}(?:\.eyJ[\w-]{2,16384}\.[\w-]{0,4096})?/, (secret) => secret.includes('.')),
  token(
    'model-provider-key',
    ['csk-', 'fw_', 'tgp_v1_', 'tvly-', 'pcsk_', 'lsv2_', 'jina_', 'wandb_v1_'],
    /[\w-]{20,200}/,
    isRandom,
  ),
  token('aws-key', ['ABSK'], /[A-Za-z\d+/]{100,300}={0,2}/, (secret) => secret.startsWith('ABSKQmVk')),
  token('alibaba-key', ['LTAI'], /[A-Za-z\d]{12,22}(?![\w+/])/, looksGenerated),
  token('tencent-key', ['AKID'], /[A-Za-z\d]{32}(?![\w+/])/, looksGenerated),
  token('volcengine-key', ['AKLT'], /[A-Za-z\d]{40,48}(?![\w+/])/, looksGenerated),
  token('age-key', ['AGE-SECRET-KEY-1'], /[A-Z\d]{58}/),
  token('atlassian-token', ['ATATT3', 'ATCTT3'], /[\w=-]{100,400}/),
  token('databricks-token', ['dapi'], /[\da-f]{32}(?:-\d)?(?!\w)/),
  token('notion-token', ['ntn_', 'secret_'], /[A-Za-z\d]{43,46}(?!\w)/, isRandom),
  token('nuget-token', ['oy2'], /[a-z\d]{43}(?![\w+/])/),
  token('resend-token', ['re_'], /[A-Za-z\d]{8}_[A-Za-z\d]{24}(?!\w)/, isRandom),
  token('sendgrid-token', ['SG.'], /[\w-]{20,24}\.[\w-]{39,50}/),
  service('1password', 'ops_eyJ'),
  service('artifactory', 'AKCp', 'cmVmdGtu'),
  service('brevo', 'xkeysib-'),
  service('digitalocean', 'dop_v1_', 'doo_v1_', 'dor_v1_'),
  service('docker', 'dckr_pat_', 'dckr_oat_'),
  service('doppler', 'dp.pt.', 'dp.sa.', 'dp.ct.'),
  service('figma', 'figd_'),
  service('fly', 'fo1_', 'fm1r_', 'fm1a_', 'fm2_'),
  service('grafana', 'glsa_', 'glc_', 'eyJrIjoi'),
  service('heroku', 'HRKU-'),
  service('linear', 'lin_api_', 'lin_oauth_'),
  service('netlify', 'nfp_'),
  service('new-relic', 'NRAK-', 'NRII-'),
  service('openshift', 'sha256~'),
  service('planetscale', 'pscale_tkn_', 'pscale_pw_', 'pscale_oauth_'),
  service('postman', 'PMAK-'),
  service('pulumi', 'pul-'),
  service('pypi', 'pypi-AgE'),
  service('rubygems', 'rubygems_'),
  service('sentry', 'sntrys_', 'sntryu_'),
  service('shopify', 'shpat_', 'shpca_', 'shppa_', 'shpss_'),
  service('sonar', 'squ_', 'sqp_', 'sqa_'),
  service('square', 'sq0atp-', 'sq0csp-'),
  service('supabase', 'sbp_', 'sb_secret_'),
  service('tailscale', 'tskey-'),
  service('vault', 'hvs.', 'hvb.'),
  service('vercel', 'vcp_', 'vck_', 'vercel_blob_rw_'),
  marked('azure-key', 'Q~', /(?<![\w~.-])[\w~.-]{3}\d/, /[\w~.-]{31,34}(?![\w~-])/),
  marked(
    'mailchimp-token',
    '-us',
    /(?<![\w-])[\da-f]{32}/,
    /[1-9]\d?(?![\w-])/,
    cluesOf(...Array.from('123456789', (digit) => `-us${digit}`)),
  ),
  marked('telegram-token', ':AA', /(?<!\d)\d{8,12}/, /[\w-]{32,33}(?![\w-])/),
  marked('terraform-token', '.atlasv1.', /[A-Za-z\d]{14}/, /[\w=-]{60,90}/),
  patternRule(
    'webhook',
    cluesOf('/webhooks/', '/webhookb2/', '/v2/hook/'),
    /(?:discord(?:app)?\.com\/api\/webhooks\/\d{1,24}|\.office\.com\/webhookb2|\/open-apis\/bot\/v2\/hook)\/([\w@/-]{30,300})/g,
    isRandom,
  ),
];
