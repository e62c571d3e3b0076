// What a person types in order to find a session.
import { execFileSync } from 'node:child_process';
import { realpathSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Clock, parseBound } from '../dist/base/time.js';
import { listSessions, readTranscript, renderTranscript, searchSessions } from '../dist/index.js';
import { run } from './support/command.js';
import { filesIn, scratch, write } from './support/files.js';
import { dirOf, exported, KEY, makeHome } from './support/home.js';
import { at, native, prompt, tokens, toolStep, turn } from './support/journal.js';
import { PASSWORD } from './support/secrets.js';
import { asTyped, testWithGit } from './support/systems.js';
import { userWith } from './support/user.js';

afterEach(() => vi.useRealTimers());

test.each([
  ['redis', 'Redis keeps timing out.', 1],
  ['Redis', 'redis keeps timing out.', 0],
  ['caf\u00e9', 'Open the cafe\u0301 menu.', 1],
  ['cafe\u0301', 'Open the Caf\u00e9 menu.', 1],
  ['\ud55c\uae00', '\ud55c\uae00'.normalize('NFD'), 1],
])('a search for %s in "%s" has %i hits', async (text, said, count) => {
  expect((await searchSessions({ from: [makeHome({ one: [prompt(said)] })], text })).hits).toHaveLength(count);
});

test.each([
  ['since', '13:00', '2026-04-01T05:00:00.000Z'],
  ['until', '9:30', '2026-04-01T01:30:00.000Z'],
  ['since', 'monday', '2026-03-29T16:00:00.000Z'],
  ['until', 'Monday', '2026-03-30T15:59:59.999Z'],
  ['since', 'wednesday', '2026-03-31T16:00:00.000Z'],
  ['since', 'thursday', '2026-03-25T16:00:00.000Z'],
])('on a Wednesday morning in Shanghai, --%s %s is %s', (bound, text, instant) => {
  vi.useFakeTimers({ now: Date.parse('2026-03-31T23:00:00Z') });
  expect(new Date(parseBound(bound, text, new Clock('Asia/Shanghai'))).toISOString()).toBe(instant);
});

test('a session that was opened and never used is the last one only if there is no other', async () => {
  const unused = {
    lanes: { main: at('2026-03-05', [native('config.update', {})]) },
    state: { createdAt: Date.parse('2026-03-05') },
  };
  const lastOf = async (sessions) => (await readTranscript({ from: [makeHome(sessions)], ref: 'last' })).session.id;
  expect([await lastOf({ used: turn(0, 'Q', 'A'), unused }), await lastOf({ unused })]).toEqual(['used', 'unused']);
});

const session = (lines, state, day = 1) => ({ lanes: { main: at(`2026-03-0${day}`, lines) }, state });
const titlesOf = async (options) => (await listSessions(options)).sessions.map(({ title }) => title);

describe('titles', () => {
  const home = makeHome({
    cent: session(turn(0, 'Why is the total off by a cent?', 'Floats.'), { title: 'Tax rounding' }),
    rate: session(turn(0, 'Q', 'A'), { title: 'Tax rounding, again in src/tax.js #2' }),
    tax1: session(turn(0, 'Open the café menu.', 'A'), { title: 'Open the café menu.' }),
    pass: session(turn(0, `DB_PASSWORD=${PASSWORD}`, 'A'), { title: `Log in with ${PASSWORD}` }),
  });
  const found = async (ref) => {
    const { session: shown, recordId } = await readTranscript({ from: [home], ref });
    return [shown.id, recordId].join(' ').trim();
  };

  test.each([
    ['tax rounding', 'cent'],
    ['AGAIN', 'rate'],
    ['src/tax.js #2', 'rate'],
    ['again/main#L1', 'rate L1'],
    ['cafe\u0301', 'tax1'],
    ['tax', 'tax1'],
  ])('the reference %j means %s', async (ref, id) => expect(await found(ref)).toBe(id));

  test('a part of several titles is refused, and they are named', async () => {
    await expect(found('rounding')).rejects.toThrow(/2 sessions.*cent \(Tax rounding\)/);
  });

  test('a text with a slash that no title has matches nothing', async () => {
    await expect(found('src/nothing')).rejects.toThrow('no session matches "src/nothing"');
  });

  test('a hidden value cannot be guessed through a title', async () => {
    await expect(found(PASSWORD.slice(0, 6))).rejects.toThrow(/no session matches/);
  });

  test('the reading commands and resume take one, and those that delete or overwrite do not', async () => {
    const { bundle } = await exported(home);
    expect(await titlesOf({ from: [home], sessions: ['again', 'cent'] })).toHaveLength(2);
    expect(run(['usage', '--from', home, '--session', 'again', '--json']).json.totals.requests).toBe(1);
    expect(run(['explain', 'again', '--from', home, '--json']).json.sessions[0].id).toBe('rate');
    expect(run(['resume', 'src/tax.js', '--from', home, '--json']).json.id).toBe('rate');
    for (const call of [
      ['forget', bundle, 'again'],
      ['restore', bundle, '-o', scratch(), '--force', '--session', 'again'],
      ['doctor', home, '--fix', '--session', 'again'],
    ])
      expect(run(call)).toMatchObject({ status: 2, stderr: expect.stringMatching(/no session/) });
  });

  test('search finds a title in a home and in a bundle, with a reference that show takes', async () => {
    for (const source of [home, (await exported(home)).bundle]) {
      const { hits } = await searchSessions({ from: [source], words: ['rounding', 'again'] });
      expect(hits).toMatchObject([
        { kind: 'title', sessionId: 'rate', snippet: 'Tax rounding, again in src/tax.js #2 — Q' },
      ]);
      expect(await found(hits[0].ref)).toBe('rate');
    }
  });

  test('a title that repeats the first prompt is no second hit', async () => {
    const kindsOf = async (kinds) =>
      (await searchSessions({ from: [home], text: 'menu', kinds })).hits.map(({ kind }) => kind);
    expect([await kindsOf(), await kindsOf(['title'])]).toEqual([['prompt'], ['title']]);
  });
});

test.each([
  ['hi', 'Fix the cart.'],
  ['Hello, Kimi!', 'Fix the cart.'],
  ['你好，在吗？', 'Fix the cart.'],
  ['good morning 👋', 'Fix the cart.'],
  ['hi, why is the total wrong?', 'hi, why is the total wrong?'],
  ['history', 'history'],
  ['你好世界程序', '你好世界程序'],
])('after "%s", the title and the goal are "%s"', async (first, title) => {
  const from = [
    makeHome({ one: session([...turn(0, first, 'A'), ...turn(1, 'Fix the cart.', 'B')], { title: first }) }),
  ];
  const [brief] = await renderTranscript(await readTranscript({ from, ref: 'one' }), { format: 'brief' });
  expect([await titlesOf({ from }), /## Goal\n\n> (.*)/.exec(brief)[1]]).toEqual([[title], title]);
});

test('a session of greetings alone keeps its title', async () => {
  expect(await titlesOf({ from: [makeHome({ one: [...turn(0, 'hi', 'A'), ...turn(1, 'hello', 'B')] })] })).toEqual([
    'hi',
  ]);
});

test("Kimi's plan is no changed file, and a project's own plans are", async () => {
  const paths = [`/home/dev/.kimi-code/sessions/${KEY}/one/agents/main/plans/river.md`, 'agents/main/plans/own.md'];
  const writes = paths.flatMap((path, n) => toolStep(`w${n}`, 'Write', { path, content: '# Plan\n' }, 'Wrote it'));
  const from = makeHome({ one: [prompt('Plan it.'), ...writes] });
  for (const format of ['brief', 'patch']) {
    const { stdout, stderr } = run(['show', '--from', from, '-f', format]);
    expect([/river/.test(stdout + stderr), /own\.md/.test(stdout + stderr)]).toEqual([false, true]);
  }
});

test.each([
  ['kimi-asr search retry queue'],
  ['cd /srv && npx kimi-asr show old | head'],
  ['grep -r retry ~/.kimi-code/sessions'],
])('what `%s` printed ranks below the session that it quotes', async (command) => {
  const notes = `${'The shop has many parts. '.repeat(60)}The retry queue is in Postgres.`;
  const home = makeHome({
    old: session([prompt('Read it.'), ...toolStep('a', 'Bash', { command: 'cat NOTES.md' }, notes)]),
    new: session([prompt('Look up the retry.'), ...toolStep('b', 'Bash', { command }, 'retry queue')], {}, 2),
  });
  const { hits } = await searchSessions({ from: [home], words: ['retry', 'queue'] });
  expect([...new Set(hits.map(({ sessionId }) => sessionId))]).toEqual(['old', 'new']);
});

describe('a project with a second work tree', () => {
  function world() {
    const top = scratch();
    const [shop, tax] = [join(top, 'shop'), join(top, 'shop-tax')];
    write(join(shop, 'src/cart.js'), '');
    for (const args of ['init -q', 'add .', 'commit -qm Begin', 'worktree add -q ../shop-tax'])
      execFileSync('git', ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', ...args.split(' ')], {
        cwd: shop,
      });
    const [there, here] = [tax, shop].map((folder) => realpathSync.native(folder));
    const home = makeHome({
      cart: session(turn(0, 'Cart', 'A'), { cwd: here }, 1),
      tax: session(turn(0, 'Tax', 'A'), { cwd: join(there, 'src') }, 2),
      other: session(turn(0, 'Other', 'A'), { cwd: `${here}-2` }, 3),
    });
    return { top, shop, tax, from: [home] };
  }

  testWithGit('has the sessions of both, from either side', async () => {
    const { shop, tax, from } = world();
    const lists = [shop, tax, join(shop, 'src')].map((project) => titlesOf({ from, project }));
    expect(await Promise.all(lists)).toEqual([['Tax', 'Cart'], ['Tax', 'Cart'], ['Tax']]);
  });

  testWithGit('is left out of an export whole', async () => {
    const { shop, from } = world();
    expect(await titlesOf({ from: [(await exported(from[0], { exclude: [shop] })).bundle] })).toEqual(['Other']);
  });

  testWithGit('gives its latest session to someone who stands in it, and says which', async () => {
    const { top, shop, from } = world();
    const [inside, outside] = await Promise.all([shop, top].map((near) => readTranscript({ from, ref: 'last', near })));
    expect([inside.session.id, outside.session.id, outside.diagnostics]).toEqual(['tax', 'other', []]);
    expect(inside.diagnostics).toMatchObject([{ code: 'latest', message: expect.stringContaining('tax (Tax)') }]);
  });
});

describe('list', () => {
  const from = makeHome({
    a: session([...turn(0, 'Zebra', 'A'), ...turn(1, 'More', 'A')], { cwd: '/srv/b' }, 1),
    b: {
      ...session(turn(0, 'apple\tpie\n\x1b[31m', 'A'), { cwd: '/srv/c' }, 2),
      files: { 'a.bin': 'x'.repeat(50_000) },
    },
    c: session(turn(0, 'Mango', 'A', { usage: tokens(9000, 1) }), { cwd: '/srv/a' }, 3),
  });

  test.each([
    ['activity', 'cba'],
    ['tokens', 'cab'],
    ['prompts', 'acb'],
    ['size', 'bac'],
    ['title', 'bca'],
    ['project', 'cab'],
  ])('--sort %s gives %s, before any limit', (order, ids) => {
    const idsOf = (...more) =>
      run(['list', '--from', from, '--sort', order, '--json', ...more]).json.sessions.map(({ id }) => id);
    expect([idsOf().join(''), idsOf('-n', '1').join('')]).toEqual([ids, ids[0]]);
  });

  test('--sizes gives what the files take', () => {
    const dir = dirOf(from, 'b');
    const bytes = filesIn(dir).reduce((total, path) => total + statSync(join(dir, path)).size, 0);
    expect(run(['list', '--from', from, '--sizes', '--json']).json.sessions[1].bytes).toBe(bytes);
    expect(run(['list', '--from', from, '--sizes']).stdout).toContain(`${Math.round(bytes / 1000)} kB`);
  });

  test('--plain gives one line for each session, with the same fields', () => {
    const lines = run(['list', '--from', from, '--plain', '--timezone', 'UTC']).stdout.split('\n');
    expect(lines.map((line) => line.split('\t'))).toEqual([
      ['c', '2026-03-03 00:00', '/srv/a', 'Mango', ''],
      ['b', '2026-03-02 00:00', '/srv/c', expect.stringMatching(/^apple pie \P{Cc}+$/u), ''],
      ['a', '2026-03-01 12:00', '/srv/b', 'Zebra', ''],
      [''],
    ]);
  });
});

describe('the command that list and show print', () => {
  const commandsOf = ({ kimiAsr }, ...flags) =>
    ['list', 'show'].map((name) => /^(?: {2}|Resume +)((?:cd|kimi-asr) .*)/m.exec(kimiAsr([name, ...flags]).stdout)[1]);
  const userIn = (cwd, settings) => userWith({ one: session(turn(0, 'Q', 'A'), { cwd }) }, settings);

  test("is Kimi's own for a session of its home, and ours for one that only the archive has", () => {
    const user = userIn('/srv/shop');
    user.kimiAsr('export');
    expect(commandsOf(user)).toEqual(Array(2).fill('cd /srv/shop && kimi --session one'));
    expect(user.kimiAsr('list').stdout).not.toContain('only in the archive');
    rmSync(dirOf(user.home), { recursive: true });
    expect(commandsOf(user)).toEqual(Array(2).fill('kimi-asr resume one'));
    for (const name of ['list', 'show']) expect(user.kimiAsr(name).stdout).toContain('only in the archive');
    expect(user.kimiAsr('list --json').json.sessions[0].onlyInArchive).toBe(true);
  });

  test('is ours for a project that [map] moves', () => {
    const user = userIn('/srv/shop', `[map]\n'/srv/shop' = '${scratch()}'\n`);
    expect(commandsOf(user)).toEqual(Array(2).fill('kimi-asr resume one'));
  });

  test('names a source that Kimi would not look in', async () => {
    const { home, bundle } = await exported(makeHome({ far: turn(0, 'Q', 'A') }));
    const user = userIn('/srv/shop');
    expect([home, bundle].map((source) => commandsOf(user, '--from', source)[0])).toEqual([
      `cd /home/dev/shop && KIMI_CODE_HOME=${asTyped(home)} kimi --session far`,
      `kimi-asr resume far --from ${asTyped(bundle)}`,
    ]);
  });
});
