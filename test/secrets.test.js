import { createHash, generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { newTally } from '../dist/redact/text.js';
import { redactorWith } from './support/secrets.js';
import { run } from './support/command.js';
import { allText, scratch, write } from './support/files.js';
import { exported, KIMI, makeHome, mapped } from './support/home.js';
import { call, message, native, part, prompt, step, think, toolStep } from './support/journal.js';

/** Made-up key material, built here so that no file of the project looks like a leak. */
function noise(length, alphabet = /[^A-Za-z\d]/g) {
  let text = '7';
  while (text.length < length) text += createHash('sha512').update(text).digest('base64').replace(alphabet, '');
  return text.slice(0, length);
}
const base64url = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
const PEM = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).trim();
const KEY = `sk-kimi-${noise(64)}`;
const MARKER = /\[REDACTED:[0-9a-f]{8}\]/g;

const TOKENS = [
  ['moonshot-key', KEY],
  ['moonshot-key', `sk-${noise(48)}`],
  ['model-provider-key', `sk-ant-api03-${noise(90)}`],
  ['model-provider-key', `sk-proj-${noise(120)}`],
  ['model-provider-key', `sk-${noise(32, /[^a-f\d]/g)}`],
  ...['gsk_', 'xai-', 'hf_', 'pplx-', 'r8_', 'nvapi-'].map((prefix) => ['model-provider-key', prefix + noise(52)]),
  ...['ghp_', 'gho_', 'ghs_', 'github_pat_'].map((prefix) => ['github-token', prefix + noise(36)]),
  ...['pat', 'dt', 'rt', 'ptt', 'cbt', 'oas', 'soat'].map((kind) => ['gitlab-token', `gl${kind}-${noise(20)}`]),
  ...['AKIA', 'ASIA'].map((prefix) => ['aws-key', prefix + noise(16, /[^A-Z2-7]/g)]),
  ['google-key', `AIza${noise(35)}`],
  ['google-key', `ya29.${noise(80)}`],
  ['google-key', `GOCSPX-${noise(28)}`],
  ...['xapp', ...[...'abeoprs'].map((kind) => `xox${kind}`)].map((prefix) => [
    'slack-token',
    `${prefix}-1234567890-${noise(24)}`,
  ]),
  ...['sk_live_', 'rk_test_', 'whsec_'].map((prefix) => ['stripe-key', prefix + noise(24)]),
  ['npm-token', `npm_${noise(36)}`],
  ['jwt', `${base64url({ alg: 'HS256' })}.${base64url({ sub: 'dev' })}.${noise(43)}`],
  ['private-key', PEM],
];

/** The kind, the text around the secret, and the secret. */
const IN_CONTEXT = [
  ...TOKENS.map(([kind, secret]) => [kind, 'It is # now.', secret]),
  ['slack-token', 'https://hooks.slack.com/services/#', `T0000/B0000/${noise(24)}`],
  ['authorization', 'curl -H "Authorization: Bearer #" x', noise(30)],
  ['authorization', 'authorization: Basic #', btoa('dev:plum-torte')],
  ['authorization', "headers: { Authorization: 'token #' }", noise(20)],
  ['authorization', 'sent Bearer # upstream', noise(30)],
  ['url-password', 'postgres://dev:#@db.example/shop', 'plum%20torte'],
  ['url-password', 'redis://:#@db.example', 'p@ss-word'],
  ['assignment', 'PORT=1\nDB_PASSWORD=#\nHOST=x', 'plum'],
  ['assignment', 'export API_KEY="#"', 'plum torte'],
  ['assignment', '3\tAWS_SECRET_ACCESS_KEY=#\r\n', `${noise(20)}/${noise(19)}`],
  ['assignment', "SESSION_SECRET = '#'", 'keyboardcat'],
  ['assignment', 'aws_secret_access_key = #', noise(40)],
  ['assignment', '  password: #\n', 'plum-torte-77'],
  ['assignment', '{"client_secret": "#"}', noise(24)],
  ['assignment', 'NPM_TOKEN=# npm publish', noise(12)],
  ['assignment', 'DB_PASSWORD=#\nHOST=x', 'Summer.Rain'],
  ['assignment', 'JWT_SECRET=#\n', 'correct horse battery staple'],
  ['assignment', '[db]\npassword=#\n', 'plum_torte'],
  ['assignment', '7\tpassword=#\n', 'plum_torte'],
  ['assignment', 'a\\nDB_PASSWORD=#\\nb', 'plum'],
  ['assignment', 'run --cache-key=a_key=DB_PASSWORD=# now', 'plum'],
  ['assignment', 'API_KEY_PROD=#', noise(12)],
  ['assignment', 'OPENAI_API_KEY_2=#', noise(12)],
];

function redact(value, patterns) {
  const cleaned = redactorWith(patterns).clean(Buffer.from(JSON.stringify({ value })));
  return cleaned && { value: JSON.parse(cleaned.bytes).value, kinds: cleaned.redaction.secrets };
}

describe('what is found', () => {
  test.each(IN_CONTEXT)('%s in %j (%#)', (kind, around, secret) => {
    const { value, kinds } = redact(around.replace('#', () => secret));
    expect([value.replace(MARKER, '#'), kinds]).toEqual([around, { [kind]: 1 }]);
  });

  test('no escape hides a secret', () => {
    const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
    fc.assert(
      fc.property(
        fc.constantFrom(...IN_CONTEXT),
        fc.array(fc.nat(), { minLength: 1 }),
        ([, around, secret], places) => {
          const text = around.replace('#', () => secret);
          const chosen = new Set(places.map((place) => place % text.length));
          const body = [...text].map((one, at) => (chosen.has(at) ? escaped(one) : JSON.stringify(one).slice(1, -1)));
          const { bytes } = redactorWith().clean(Buffer.from(`{"value":"${body.join('')}"}`));
          expect(JSON.parse(bytes).value).toBe(redact(text).value);
        },
      ),
      { numRuns: 1000 },
    );
  });

  test.each(IN_CONTEXT)('%s in %j (%#), in JSON inside a string', (_, around, secret) => {
    const { value } = redact(JSON.stringify({ command: around.replace('#', () => secret) }));
    expect(JSON.parse(value).command.replace(MARKER, '#')).toBe(around);
  });

  test('a JSON member is known by its key', () => {
    const { value } = redact({
      apiKey: noise(20),
      headers: { Authorization: `Bearer ${noise(12)}` },
      max_token: 'auto',
    });
    expect(JSON.stringify(value).replace(MARKER, '#')).toBe(
      '{"apiKey":"#","headers":{"Authorization":"Bearer #"},"max_token":"auto"}',
    );
  });

  test('a private key that was cut off, or shown with line numbers, is still one secret', () => {
    const numbered = PEM.split('\n')
      .map((line, at) => `${at + 1}\t${line}`)
      .join('\n');
    for (const text of [numbered, PEM.replace(/\n-----END.*/, '')])
      expect(redact(text).value.match(MARKER)).toEqual([redact(PEM).value]);
  });

  test('a key block that was cut off is found after any number of comments, and comments alone stay', () => {
    const [begin, body] = PEM.split('\n');
    const comments = `${begin}\n${'Comment: my key  \n'.repeat(40)}`;
    expect(redact(comments)).toBeUndefined();
    expect(redact(comments + body).value).toBe(redact(PEM).value);
  });

  test('a secret is found wherever it lies in a file that is read in pieces', () => {
    for (const before of [2 ** 21 - 2 ** 16 - 30, 2 ** 21 - 30]) {
      const bytes = Buffer.from(`${'é '.repeat(before / 3)}${KEY} ${'文 '.repeat(2 ** 18)}`);
      const chunks = Array.from({ length: Math.ceil(bytes.length / 2 ** 18) }, (_, at) =>
        bytes.subarray(at * 2 ** 18, (at + 1) * 2 ** 18),
      );
      const cleaned = Buffer.concat([...redactorWith().stream(chunks, newTally())]).toString();
      expect(cleaned.replace(MARKER, KEY) === bytes.toString() && !cleaned.includes(KEY)).toBe(true);
    }
  });
});

describe('what stays', () => {
  test.each([
    'const token = lexer.next();',
    'password: string;',
    'user.update(\n    password=new_password\n)',
    '12\t    api_key=apiKey\n',
    'password: required|min:8',
    "'password' => 'required|min:8',\n  password: 'required|string|min:12',",
    'api_key: Optional[str] = None',
    'secret: z.string().min(8),',
    'DB_PASSWORD=process.env.PASSWORD',
    'PASSWORD_MIN_LENGTH=12\nTOKEN_FILE=token2.txt\nACCESS_KEY_ID=abc12345',
    '  onresumptiontoken: options2?.onresumptiontoken\n',
    'const apiKey = process.env.API_KEY;',
    'API_KEY=${API_KEY}',
    'DB_PASSWORD=',
    'OPENAI_API_KEY=<your key>',
    'MAX_TOKEN=4096',
    'headers.Authorization = `Bearer ${token}`;',
    'if (password === other) return;',
    'PUBLIC_KEY=abc123def456ghi789jkl',
    'task-runner-configuration-for-production',
    'https://example.com:8080/a@b',
    'ssh://git@example.com/shop.git',
    'commit 1ab19190e9bd2f5bb5c40c8ba58fc121da6b4941',
    'session_8be06e8f-cb92-4456-ba84-98f08d358319',
    `sha512-${noise(86)}==`,
    `data:image/png;base64,${noise(40)}/AKIA${noise(16, /[^A-Z]/g)}${noise(3)}`,
  ])('%s', (text) => {
    expect(redact(text)).toBeUndefined();
  });

  test('the rest of a redacted line keeps its bytes', () => {
    const line = (secret) => `{ "n": 1.50, "a": "\\u00e9", "b": "${secret}" }`;
    expect(
      redactorWith()
        .clean(Buffer.from(line(KEY)))
        .bytes.toString()
        .replace(MARKER, '#'),
    ).toBe(line('#'));
  });
});

describe('in an export', () => {
  function leakyHome() {
    const main = [
      prompt(`Use ${KEY}`),
      ...toolStep('a', 'Bash', { command: `curl -H "x: ${KEY}"`, [KEY]: 1 }, `MOONSHOT_API_KEY=${KEY}`),
      native('agent.message.appended', { message: { arguments: JSON.stringify({ key: KEY }) } }),
      prompt(`${'large '.repeat(2 ** 18)}${KEY}`),
      `{"type":"torn","text":"${KEY}\n`,
    ];
    const files = { 'agents/main/tool-results/a.txt': KEY, 'agents/main/tasks/t.json': JSON.stringify({ KEY }) };
    const home = makeHome({ one: { lanes: { main }, state: { title: KEY }, files }, empty: { state: { title: KEY } } });
    write(join(home, 'workspaces.json'), JSON.stringify({ workspaces: { w: { name: KEY } } }));
    return home;
  }

  test.each(['registry', '0.1'])(
    '%s: a secret is gone from every file, with one marker throughout',
    async (profile) => {
      const { bundle, report } = await exported(leakyHome(), { profile });
      const all = allText(bundle);
      expect(all.includes(KEY.slice(8, 30))).toBe(false);
      expect(new Set(all.match(MARKER)).size).toBe(1);
      expect(report).toMatchObject({ redactions: 12, redactionsByKind: { 'moonshot-key': 12 } });
    },
  );

  test('no command prints it, and the cache does not hold it', () => {
    const [home, cache] = [leakyHome(), scratch()];
    const commands = [
      ['list'],
      ['usage', '--by', 'turn'],
      ['show', 'one'],
      ['show', 'one', '-f', 'html'],
      ['search', 'sk-kimi'],
      ['search', 'Use'],
    ];
    for (const args of [
      ...commands.map((view) => [...view, '--from', home]),
      ['export', home, '-o', scratch(), '--json'],
    ]) {
      const { stdout, stderr } = run(args, { env: { XDG_CACHE_HOME: cache } });
      expect((stdout + stderr).includes(KEY.slice(8, 20)), args[0]).toBe(false);
    }
    expect(allText(cache)).not.toContain(KEY.slice(8, 20));
  });

  test('provider signatures are removed, and counted apart', async () => {
    const signed = call('a', 'c', 'Read', { encrypted: 'an argument' });
    signed.event.extras = { thought_signature_b64: 'Z29vZ2xl' };
    const { bundle, report } = await mapped(step('a', [part('a', think('Hm', { encrypted: 'YW50aHJvcGlj' })), signed]));
    expect(allText(bundle)).not.toMatch(/Z29vZ2xl|YW50aHJvcGlj/);
    expect(allText(bundle)).toContain('an argument');
    expect(report).toMatchObject({ signatures: 2, redactions: 0 });
  });

  test('--verbatim changes nothing, and says so', async () => {
    const { all, report } = await mapped([prompt(KEY)], { verbatim: true });
    expect(all('message')[0].content[0].text).toBe(KEY);
    expect(report.diagnostics).toMatchObject([
      { code: 'verbatim', message: expect.stringContaining('ASR-015 and ASR-060') },
    ]);
  });

  test("--redact adds a rule, which leaves the format's own words and is not stored", async () => {
    const { all, bundle, report, records } = await mapped([prompt('The user of 项目-4711')], {
      redact: ['项目-\\d+', 'user'],
    });
    expect(all('message')[0]).toMatchObject({ role: 'user', author: 'human' });
    expect(all('message')[0].content[0].text.replace(MARKER, '#')).toBe('The # of #');
    expect(report.redactionsByKind).toEqual({ custom: 2 });
    expect(allText(bundle)).not.toContain('项目');
    expect(records.at(-1)._meta[`${KIMI}/lane`].sessionId).toBe('one');
  });

  test('a bad rule is a wrong call, and is not echoed', () => {
    const { status, stderr } = run(['export', makeHome({ one: [message({})] }), '-o', scratch(), '--redact', 'plum(']);
    expect([status, stderr]).toEqual([2, expect.stringContaining('rule 1 is not a valid regular expression')]);
    expect(stderr).not.toContain('plum');
  });
});
