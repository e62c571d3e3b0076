// What every format of `show` says of a call, a subagent and a reply, and how the page reads a reply's Markdown.
import { describe, expect, test } from 'vitest';
import { readTranscript, renderTranscript, searchSessions } from '../dist/index.js';
import { fixture, readJson } from './support/files.js';
import { exported, makeHome } from './support/home.js';
import {
  begin,
  call,
  end,
  native,
  part,
  prompt,
  request,
  tokens,
  toolStep,
  turn,
  usageRecord,
} from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';

const FOR_PEOPLE = ['text', 'markdown', 'html'];
const homeOf = (...lines) => makeHome({ one: lines.flat() });

async function shown(home, format, options) {
  const transcript = await readTranscript({ from: [home], ref: 'last', ...options });
  return [...(await renderTranscript(transcript, { format }))].join('');
}

const unescaped = (html) =>
  html.replace(/&#(\d+);|&(lt|gt|amp|quot);/g, (_, code, name) =>
    code ? String.fromCharCode(code) : { lt: '<', gt: '>', amp: '&', quot: '"' }[name],
  );
const wordsOf = (html) => unescaped(html.replace(/<(script|style)[^]*?<\/\1>|<[^>]*>/g, ''));

describe("a call's arguments", () => {
  const calls = [
    ['Bash', { command: 'make clean', cwd: '/srv/other', timeout: 600 }, 'cwd: /srv/other, timeout: 600'],
    ['Bash', { command: 'make\nmake test', run_in_background: true }, 'run_in_background: true'],
    ['Edit', { path: 'a.js', old_string: 'x', new_string: 'y', replace_all: true }, 'replace_all: true'],
    ['Write', { path: 'log.txt', content: 'more\n', mode: 'append' }, 'mode: append'],
    ['Write', { path: 'a.txt', content: '', later_option: { mode: 420 } }, 'later_option: {"mode":420}'],
  ];
  const home = () => homeOf(prompt('Tidy'), ...calls.map(([name, args], at) => toolStep(`s${at}`, name, args, 'ok')));

  test.each(FOR_PEOPLE)('are all in the %s', async (format) => {
    const text = await shown(home(), format);
    // On the page they are seen while the call is folded.
    const seen = format === 'html' ? wordsOf(text.match(/<summary>[^]*?<\/summary>/g).join()) : text;
    for (const [, , options] of calls) expect(seen).toContain(options);
  });

  test('that start a subagent are shown, though its task is not repeated', async () => {
    const args = { prompt: 'Weigh the pears', description: 'Weigh', model: 'small', fork: true };
    const main = [prompt('Go'), ...toolStep('a', 'Agent', args, 'agent_id: agent-0\nstatus: completed')];
    const child = [prompt(args.prompt, { kind: 'system_trigger', name: 'subagent' })];
    const text = await shown(makeHome({ one: { lanes: { main, 'agent-0': child } } }), 'text');
    expect([text.includes('model: small, fork: true'), text.split(args.prompt).length]).toEqual([true, 2]);
  });

  test('tell the brief where a failing command ran', async () => {
    const failing = toolStep('a', 'Bash', { command: 'make', cwd: '/srv/other' }, '\x1b[31mError\x1b[0m 2', {
      isError: true,
    });
    expect(await shown(homeOf(prompt('Build'), failing), 'brief')).toContain(
      '`make` in `/srv/other`: failed, `Error 2`',
    );
  });
});

describe('a member of a swarm', () => {
  const swarm = (entry) =>
    makeHome({
      one: {
        state: { agents: { main: {}, 'agent-0': { parentAgentId: 'main', ...entry } } },
        lanes: {
          main: [prompt('Audit'), toolStep('a', 'AgentSwarm', {}, '<subagent agent_id="agent-0">')],
          'agent-0': turn(0, 'Your part', 'Fine'),
        },
      },
    });

  test.each([{ labels: { swarmItem: 'src/tax.js' } }, { swarmItem: 'src/tax.js' }])(
    'names its item: %j',
    async (entry) => {
      const home = swarm(entry);
      for (const from of [home, (await exported(home)).bundle]) {
        for (const format of FOR_PEOPLE) expect(await shown(from, format)).toContain('Subagent agent-0 on src/tax.js');
        expect(JSON.parse(await shown(from, 'json')).runs).toMatchObject([{ item: 'src/tax.js' }]);
        expect(await shown(from, 'jsonl')).toContain('"item":"src/tax.js"');
      }
    },
  );

  test('has its item redacted', async () => {
    const home = swarm({ labels: { swarmItem: 'clients/ACME-12345678.csv' } });
    const text = await shown(home, 'html', { redact: ['ACME-\\d+'] });
    expect([text.includes('on clients/[REDACTED:'), text.includes('12345678')]).toEqual([true, false]);
  });
});

describe('a reply', () => {
  test('is interrupted in a capture only if the model was cut off', async () => {
    const home = fixture('captures/0.37.0/cancel');
    const cut = readJson(`${home}/truth.json`).requests.filter(({ outcome }) => outcome === 'client_closed');
    const marked = (await shown(home, 'text')).matchAll(/\[interrupted\]\n(?:.*\(thinking\).*\n)?[ │]*(.*)/g);
    expect(Array.from(marked, ([, text]) => text)).toEqual(cut.map(({ text }) => text));
  });

  const stop = [end('a', undefined, { finishReason: 'interrupted' }), native('turn.ended', { reason: 'cancelled' })];
  const bash = call('a', 'c', 'Bash', { command: 'sleep 60' });

  test.each([
    ['its call was stopped', [usageRecord(tokens(9, 1)), bash, stop], 'complete'],
    ['its call was stopped, and the provider gave no usage', [bash, stop], 'complete'],
    ['the turn was stopped while its call awaited approval', [usageRecord(tokens(9, 1)), stop], 'complete'],
    ['Kimi was killed in its call', [bash, turn(1, 'Again', 'Yes')], 'complete'],
    ['it was stopped itself', [stop], 'interrupted'],
  ])('when %s', async (_, rest, status) => {
    const lines = [prompt('Go'), begin('a'), request('0.1'), part('a', 'Running it.'), rest].flat(3);
    const { records } = JSON.parse(await shown((await exported(homeOf(lines))).bundle, 'json'));
    expect(records.find(({ id }) => id === 'msg-a').status).toBe(status);
    for (const format of FOR_PEOPLE) {
      const text = wordsOf(await shown(homeOf(lines), format));
      expect([/interrupted/.test(text), /before its reply was complete/.test(text)]).toEqual(
        Array(2).fill(status === 'interrupted'),
      );
    }
  });
});

describe('colour codes', () => {
  const printing = (output) => homeOf(prompt('Test'), toolStep('a', 'Bash', { command: 'jest' }, output));
  const hitsOf = async (home, text, options) => (await searchSessions({ from: [home], text, ...options })).hits;

  test.each([
    '\x1b[31mFAIL\x1b[39m cart.test.js',
    '\x1b[38:2::255:0:0mFAIL\x1b(B\x1b[m cart.test.js',
    'FAIL \x1b[01;31m\x1b[Kca\x1b[m\x1b[Krt.test.js',
  ])('are in no format for people, and part no words: %j', async (output) => {
    const home = printing(output);
    for (const format of FOR_PEOPLE) {
      const text = await shown(home, format);
      expect([text.includes('FAIL cart.test.js'), text.includes('␛')]).toEqual([true, false]);
    }
    expect(await shown(home, 'jsonl')).toContain(JSON.stringify(output));
    for (const from of [home, (await exported(home, { compress: true })).bundle])
      for (const text of ['FAIL cart.test.js', 'fail cart'])
        expect(await hitsOf(from, text)).toMatchObject([{ snippet: 'FAIL cart.test.js' }]);
    expect(await hitsOf(home, '31m')).toEqual([]);
  });

  test('between all letters hide no word, wherever in a large journal it lies', async () => {
    const rainbow = Array.from('unmistakable-failure-of-the-cart', (letter) => `\x1b[38;2;255;100;100m${letter}`);
    // A search reads 256 KiB at a time.
    for (let before = 260_200; before < 262_200; before += 200)
      expect(
        await hitsOf(printing(' '.repeat(before) + rainbow.join('')), 'unmistakable-failure-of-the-cart'),
      ).toHaveLength(1);
  });

  test("are left out of the person's own shell command, but stay in what a call writes", async () => {
    const output = prompt('\x1b[32mclean\x1b[0m tree', { kind: 'shell_command', phase: 'output' });
    const text = await shown(
      homeOf(prompt('Go'), output, toolStep('a', 'Write', { path: 'a', content: '\x1b[31m' }, '')),
      'text',
    );
    expect([text.includes('clean tree'), text.includes('+␛[31m')]).toEqual([true, true]);
  });

  test.each(['\x1b[0m', '\x1b(B\x1b[m', '\x1b[38:5:9m', '\x1b[2J', '\x1b[\x1b[0m0m', '\x1b[1G'])(
    'join up no secret when they go: %j',
    async (code) => {
      const secrets = [PASSWORD, `ghp_${'a1B2c3D4e5F6'.repeat(3)}`, 'ACME-12345678'];
      const output = secrets.map((secret) => `see ${secret.slice(0, 3)}${code}${secret.slice(3)}`).join('\n');
      const home = homeOf(prompt(`DB_PASSWORD=${PASSWORD}`), toolStep('a', 'Bash', { command: 'cat log' }, output));
      const options = { redact: ['ACME-\\d{8}'] };
      const texts = [JSON.stringify(await hitsOf(home, 'see', options))];
      for (const format of FOR_PEOPLE) texts.push(await shown(home, format, options));
      expect(texts[1]).toContain(markerOf(PASSWORD));
      for (const text of texts) expect(secrets.filter((secret) => text.includes(secret))).toEqual([]);
    },
  );
});

describe("a reply's Markdown on the page", () => {
  const proseOf = async (reply) =>
    /<div class="prose">([^]*?)<\/div>/.exec(await shown(homeOf(turn(0, 'Q', reply)), 'html'))[1].trim();

  test.each([
    ['**先备份数据库。**然后', '<strong>先备份数据库。</strong>然后'],
    ['这是**“重点”**所在', '这是<strong>“重点”</strong>所在'],
    ['**注意：**Redis 会丢数据', '<strong>注意：</strong>Redis 会丢数据'],
    ['**$5** or **$6**', '<strong>$5</strong> or <strong>$6</strong>'],
    ['**$HOME** and **$PATH**', '<strong>$HOME</strong> and <strong>$PATH</strong>'],
    ['$5 for `a$` *now*', '$5 for <code>a$</code> <em>now</em>'],
    [
      '**N**ode, **so $a*b$** and __two words__',
      '<strong>N</strong>ode, <strong>so $a*b$</strong> and <strong>two words</strong>',
    ],
  ])('%s keeps its emphasis', async (reply, html) => {
    expect(await proseOf(reply)).toBe(`<p>${html}</p>`);
  });

  test.each([
    '2*3*4, (a+b)*(c+d)*e and x**2 + y**2',
    '__init__.py',
    String.raw`$\{a^*, b^*\}$ and $\bar{x}_{i} + \bar{y}_{j}$`,
    String.raw`$ p^* \, q^* $`,
    String.raw`\(f(x)^* < g[i](x)^* \)`,
    String.raw`\[ a \\ b \]`,
    '$$a &lt; <b> ~~c~~$$',
    '$$\nx^*\n=\n- a \\\\\n+ b_{i}\n\n> 0\n$$',
    '\\[\n\\sum_{i} a_{i}\n- 1\n\\]',
  ])('%j keeps its signs', async (formula) => {
    expect(wordsOf(await proseOf(`So:\n${formula}`))).toContain(formula);
  });

  test('a formula that is never closed does not swallow the next item of a list', async () => {
    expect((await proseOf('- a\n  $$\n- b $$')).match(/<li>/g)).toHaveLength(2);
  });

  test("a formula's bars part no cells of a table, and a shell's stay in its code", async () => {
    const html = await proseOf('| f | n |\n|-|-|\n| $|x|$ | 2 |\n\n```sh\n| echo $a|b$ \n```');
    expect(html.match(/<td>.*/g)).toEqual(['<td>$|x|$</td>', '<td>2</td>']);
    expect(wordsOf(html)).toContain('| echo $a|b$');
  });
});
