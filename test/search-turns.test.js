// "Where did we discuss X and Y?": several words, ranking, limits, errors, saved output and files.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { searchSessions } from '../dist/index.js';
import { run } from './support/command.js';
import { write } from './support/files.js';
import { dirOf, exported, makeHome, manifestOf } from './support/home.js';
import { at, begin, call, native, prompt, request, step, toolStep, turn } from './support/journal.js';

const day = (number, records) => at(`2026-03-${String(number).padStart(2, '0')}T12:00:00Z`, records);
const search = (home, options) => searchSessions({ from: [home], ...options });
const snippets = async (home, options) => (await search(home, options)).hits.map(({ snippet }) => snippet);

describe('several words', () => {
  const home = makeHome({
    one: [
      ...turn(0, 'About Redis', 'Set a timeout'),
      ...turn(1, 'Only redis', 'Yes'),
      ...turn(2, 'Only a timeout', 'Yes'),
    ],
    two: { lanes: { main: turn(0, 'Only redis', 'Yes'), child: turn(0, 'Only a timeout', 'Yes') } },
  });

  test('must be in one turn, in any order', async () => {
    for (const words of [
      ['redis', 'timeout'],
      ['timeout', 'redis'],
    ])
      expect(await snippets(home, { words })).toEqual(['About Redis', 'Set a timeout']);
  });

  test('a capital counts, and one argument stays a literal', () => {
    for (const args of [['redis', 'Timeout'], ['redis timeout']])
      expect(run(['search', ...args, '--from', home]).stderr).toBe('No hits.\n');
    expect(run(['search', 'Only', 'redis', '--from', home, '--json']).json.hits).toHaveLength(2);
  });
});

describe('the best turns come first', () => {
  const order = async (sessions, options = { words: ['pear', 'plum'] }) =>
    (await search(makeHome(sessions), options)).hits.map(({ sessionId }) => sessionId);

  test('a prompt before long output, though it is older', async () => {
    const passing = [prompt('Q'), ...toolStep('a', 'Bash', {}, `pear ${'filler '.repeat(500)} plum`)];
    expect(await order({ passing: day(2, passing), asked: day(1, [prompt('pear or plum?')]) })).toEqual([
      'asked',
      'passing',
    ]);
  });

  test('more of the rarer word', async () => {
    const common = Array.from({ length: 9 }, () => prompt('pear'));
    expect(
      await order({
        pears: day(2, [...common, prompt('pear pear pear plum')]),
        plums: day(1, [prompt('pear plum plum plum')]),
      }),
    ).toEqual(['plums', 'pears']);
  });

  test('the recent of equals, with its session together', async () => {
    const asked = (number) => day(number, [prompt(`pear plum ${number}`)]);
    expect(await order({ a: [...asked(1), ...asked(10)], b: asked(5) })).toEqual(['a', 'a', 'b']);
  });

  test('but one text comes newest first for a program, as released', async () => {
    const sessions = {
      a: [...day(1, [prompt('pear pear')]), ...day(9, [prompt('pear')])],
      b: day(5, [prompt('pear')]),
    };
    expect(await order(sessions, { text: 'pear' })).toEqual(['a', 'b', 'a']);
  });
});

describe('limits', () => {
  const home = makeHome({
    one: Array.from({ length: 25 }, (_, number) => prompt(`pear ${number}`)),
    two: [prompt('pear')],
  });
  const count = (stdout) => stdout.match(/main#/g).length;

  test('text stops at 20 and says how many more; --json and --limit 0 give all', () => {
    const { stdout, stderr } = run(['search', 'pear', '--from', home]);
    expect([count(stdout), stderr]).toEqual([20, expect.stringContaining('6 more')]);
    expect(count(run(['search', 'pear', '--from', home, '--limit', '0']).stdout)).toBe(26);
    expect(run(['search', 'pear', '--from', home, '--json']).json).toMatchObject({ hits: { length: 26 }, moreHits: 0 });
  });

  test('one busy turn leaves room for the others', async () => {
    const busy = [
      prompt('pear'),
      ...Array.from({ length: 9 }, (_, number) => toolStep(`s${number}`, 'Bash', {}, 'pear')).flat(),
    ];
    const { hits } = await search(makeHome({ busy, quiet: [prompt('pear')] }), {
      text: 'pear',
      sort: 'best',
      limit: 4,
    });
    expect(hits.map(({ sessionId }) => sessionId)).toEqual(['busy', 'busy', 'busy', 'quiet']);
  });

  test('a large home is read from its newest sessions on, and the rest is named', async () => {
    const filler = native('later.type', { padding: 'x'.repeat(4.5e6) });
    const session = (number) =>
      day(number, [filler, ...Array.from({ length: 10 }, (_, each) => prompt(`pear ${number}.${each}`))]);
    const large = makeHome(
      Object.fromEntries([3, 8, 1, 6, 2, 7, 4, 5].map((number, name) => [`s${name}`, session(number)])),
    );
    const all = await search(large, { text: 'pear' });
    expect(all).toMatchObject({ hits: { length: 80 }, unreadSessions: 0 });
    expect(await search(large, { text: 'pear', limit: 15 })).toMatchObject({
      hits: all.hits.slice(0, 15),
      moreHits: 5,
      unreadSessions: 6,
    });
    expect(run(['search', 'pear', '-n', '2', '--from', large]).stderr).toMatch(
      /at least 28 more[^]*5 older sessions left unread/,
    );
    expect(await search(large, { words: ['pear', '1.9'], limit: 1 })).toMatchObject({
      hits: [{ snippet: 'pear 1.9' }],
      unreadSessions: 0,
    });
  });

  test('--exclude-session leaves one out, and need not name any', () => {
    const flags = ['on', 'gone', ''].flatMap((id) => ['--exclude-session', id]);
    expect(run(['search', 'pear', ...flags, '--from', home, '--json']).json.hits).toMatchObject([{ sessionId: 'two' }]);
  });
});

test('an error is found once, by its text or its code, and --in error lists all', async () => {
  const error = { code: 'provider.api_error', message: 'Your plan is used up', details: { statusCode: 403 } };
  const failed = toolStep('a', 'Bash', {}, 'No such plan', { isError: true });
  const home = makeHome({
    one: [
      prompt('My plan'),
      ...failed,
      begin('b', 2),
      request('0.2'),
      native('turn.ended', { reason: 'failed', error }),
    ],
  });
  for (const text of ['used up', '403'])
    expect((await search(home, { text })).hits).toMatchObject([{ kind: 'error', turnStatus: 'failed' }]);
  for (const text of [['plan'], []]) {
    const { hits } = run(['search', ...text, '--in', 'error', '--from', home, '--json']).json;
    expect(hits.map(({ snippet }) => snippet)).toEqual(['No such plan', 'Your plan is used up 403']);
    for (const { ref } of hits) expect(run(['show', ref, '--from', home]).status).toBe(0);
  }
});

describe('output that Kimi saved in a file', () => {
  const path = 'agents/main/tool-results/Bash-1.txt';
  const preview = `Tool output exceeded 50000 characters; showing a preview only.\noutput_path: /elsewhere/one/${path}\n\nThe start`;
  const spilled = () =>
    makeHome({
      one: {
        lanes: { main: [prompt('Find the fruit'), ...toolStep('a', 'Bash', {}, preview)] },
        files: { [path]: 'The start\nquince DB_PASSWORD=Tr0ub4dor-and-3x\n' },
      },
    });

  test('is searched, and redacted, in a home and its bundles', async () => {
    const home = spilled();
    for (const source of [home, (await exported(home)).bundle, (await exported(home, { verbatim: true })).bundle]) {
      expect((await search(source, { text: 'quince' })).hits).toMatchObject([
        { kind: 'tool-output', savedIn: path, snippet: expect.stringMatching(/quince DB_PASSWORD=\[REDACTED:\w+\]$/) },
      ]);
      expect((await search(source, { words: ['quince', 'fruit'] })).hits).toHaveLength(2);
      expect((await search(source, { text: 'The start' })).hits).toMatchObject([{ matches: 1 }]);
    }
  });

  test('is named if it is missing or damaged', async () => {
    const home = spilled();
    const { bundle } = await exported(home);
    rmSync(join(dirOf(home), path));
    expect((await search(home, { text: 'fruit' })).diagnostics).toMatchObject([
      { severity: 'warning', message: expect.stringContaining(path) },
    ]);
    const [blob] = /(?<="sha256:)\w{64}/.exec(JSON.stringify(manifestOf(bundle)));
    write(join(bundle, 'blobs/sha256', blob), 'quince, changed');
    const { hits, diagnostics } = await search(bundle, { text: 'quince' });
    expect([hits, diagnostics.some(({ severity }) => severity === 'error')]).toEqual([[], true]);
  });
});

test('--file tells reads, applied edits, failed edits and commands apart', async () => {
  const edit = { path: 'src/cart.js', old_string: 'a', new_string: 'b' };
  const commands = [
    'sed -i s/a/b/ ./src/cart.js',
    'cd src && cat "cart.js"',
    'cat $HOME/shop/src/cart.js',
    'cat lib/cart.js src/cart.json src/mycart.js',
  ];
  const home = makeHome({
    one: [
      prompt('Q'),
      ...toolStep('a', 'Read', { path: 'src/cart.js' }, '1\ta'),
      ...toolStep('b', 'Edit', edit, 'old_string not found', { isError: true }),
      ...toolStep('c', 'Edit', edit, 'Replaced 1 occurrence'),
      ...commands.flatMap((command, number) => toolStep(`sh${number}`, 'Bash', { command }, '')),
      ...step('d', [call('d', 'last', 'Write', { path: 'src/cart.js', content: 'c' })]),
    ],
    two: [prompt('Q'), ...toolStep('a', 'Bash', { command: 'wc cart.js' }, '')],
  });
  expect((await search(home, { file: 'src/cart.js' })).hits.map(({ use }) => use).join(' ')).toBe(
    'read failed-edit applied-edit possible possible possible unconfirmed-edit possible',
  );
  expect((await search(home, { file: 'src/cart.js', text: 'Q' })).hits).toMatchObject([{ sessionId: 'one' }]);
});
