// "Why is my quota gone?": groupings, limits, prices and periods.
import { describe, expect, test } from 'vitest';
import { listSessions, usageReport } from '../dist/index.js';
import { run } from './support/command.js';
import { SAMPLE, scratch, write } from './support/files.js';
import { exported, makeHome } from './support/home.js';
import { at, begin, native, prompt, request, tokens, turn } from './support/journal.js';

const spending = (number, time, input, model) =>
  at(time, turn(number, `Question ${number}`, 'A', { usage: tokens(input, 1), model }));
const home = makeHome({
  one: [
    ...spending(0, '2026-03-01T08:30:00Z', 100, 'alpha'),
    ...spending(1, '2026-03-01T13:29:00Z', 200, 'beta'),
    ...spending(2, '2026-03-01T13:30:00Z', 400, 'alpha'),
  ],
  two: { lanes: { main: spending(0, '2026-03-02T09:00:00Z', 800, 'alpha') }, state: { cwd: '/home/dev/blog' } },
});
const usage = (...flags) => run(['usage', '--from', home, '--json', ...flags]).json;
const inputs = ({ rows }) => rows.map(({ key, inputTokens }) => [key, inputTokens]);

describe('--by', () => {
  test.each([[['--by', 'project,model']], [['--by', 'project', '--by', 'model']]])('%j keeps every key', (flags) => {
    expect(usage(...flags).rows.map(({ keys, inputTokens }) => [keys, inputTokens])).toEqual([
      [{ project: '/home/dev/blog', model: 'alpha' }, 800],
      [{ project: '/home/dev/shop', model: 'alpha' }, 500],
      [{ project: '/home/dev/shop', model: 'beta' }, 200],
    ]);
  });

  test.each([
    ['hour', { '2026-03-01 08:00': 100, '2026-03-01 13:00': 600, '2026-03-02 09:00': 800 }],
    // The first of March 2026 is a Sunday.
    ['week', { '2026-02-23': 700, '2026-03-02': 800 }],
    ['window', { '2026-03-01 08:30': 300, '2026-03-01 13:30': 400, '2026-03-02 09:00': 800 }],
    ['installation', { default: 1500 }],
  ])('%s', (by, expected) => expect(inputs(usage('--by', by))).toEqual(Object.entries(expected)));

  test('a window opens with the first request, selected or not', () => {
    expect(inputs(usage('--by', 'window', '--since', '2026-03-01T13:00', '--until', '2026-03-01'))).toEqual([
      ['2026-03-01 08:30', 200],
      ['2026-03-01 13:30', 400],
    ]);
  });

  test("a bundle's installation is its own", async () => {
    const { bundle } = await exported(home, { installation: 'laptop' });
    expect(inputs(await usageReport({ from: [bundle], by: 'installation' }))).toEqual([['laptop', 1500]]);
  });
});

test('--sort and --limit choose the rows, and leave the total alone', () => {
  expect(usage('--sort', 'requests', '--limit', '1')).toMatchObject({
    rows: [{ key: '2026-03-01' }],
    moreRows: 1,
    totals: { inputTokens: 1500 },
  });
  expect(inputs(usage('--by', 'hour', '--sort', 'tokens', '--limit', '2')).map(([, count]) => count)).toEqual([
    800, 600,
  ]);
  expect(inputs(usage('--limit', '1'))).toEqual([['2026-03-02', 800]]);
});

test('--limit keeps the largest rows of the latest period that it cuts', () => {
  const { rows } = usage('--by', 'day,model', '--limit', '2');
  expect(inputs({ rows })).toEqual([
    ['2026-03-01 | alpha', 500],
    ['2026-03-02 | alpha', 800],
  ]);
});

test('a selection that matches no request says so', () => {
  expect(run(['usage', '--from', home, '--project', 'nowhere']).stderr).toBe('No request matches the selection.\n');
});

test.each(['turn,request', 'agent,model,window,project'])('--by %s fits 80 columns', (by) => {
  const prices = write(scratch('prices.json'), '{"mock-coder-1": "kimi-k3"}');
  const { stdout } = run(['usage', '--from', SAMPLE, '--by', by, '--prices', prices], { env: { COLUMNS: '80' } });
  expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
});

describe('limit hits', () => {
  const failing = (code, statusCode, words) =>
    makeHome({
      one: [
        prompt('Port the cart'),
        begin('a'),
        request('0.1'),
        native('turn.ended', {
          reason: 'failed',
          error: { code, message: `${statusCode} ${words}`, details: { statusCode } },
        }),
      ],
    });

  test.each([
    [1, 'provider.rate_limit', 429, 'Slow down.'],
    [1, 'provider.api_error', 403, 'You have reached your usage limit for this billing cycle.'],
    [1, 'provider.auth_error', 403, "You've reached your concurrent request limit."],
    [1, 'provider.api_error', 402, 'Insufficient balance.'],
    [0, 'provider.auth_error', 402, "We're unable to verify your membership benefits at this time."],
    [0, 'provider.api_error', 403, 'Forbidden.'],
    [0, 'provider.api_error', 500, 'The server had an error.'],
    [0, 'provider.rate_limit', 429, 'The engine is currently overloaded.'],
  ])('%i for %s %i %j', async (limitHits, ...error) => {
    expect(await usageReport({ from: [failing(...error)] })).toMatchObject({
      rows: [{ limitHits }],
      totals: { limitHits },
    });
  });

  test('the text says when, and what was running', () => {
    expect(run(['usage', '--from', failing('provider.rate_limit', 429, 'Slow down.')]).stdout).toMatch(
      /1 request hit a rate or quota limit[^]*2026-03-01 12:00.*Port the cart[^]*Slow down/,
    );
  });
});

describe('prices', () => {
  const costOf = async (model) =>
    (await usageReport({ from: [makeHome({ one: turn(0, 'Q', 'A', { model }) })] })).totals.cost;

  test.each(['k3', 'k3-256k', 'k3-agent'])('%s is kimi-k3', async (model) => {
    expect(await costOf(model)).toBeGreaterThan(0);
    expect(await costOf(model)).toBe(await costOf('kimi-k3'));
  });

  test.each(['kimi-k3-tuned', 'gpt-4o-of-mine', 'claude-sonnet-4-5-relay', 'k3-mini', 'kimi-for-coding'])(
    '%s has none',
    async (model) => {
      expect(await costOf(model)).toBeNull();
    },
  );

  test('a dated release has its price', async () =>
    expect(await costOf('claude-sonnet-4-5-20250929')).toBeGreaterThan(0));
});

describe('selection', () => {
  const ids = async (from, selection) =>
    (await listSessions({ from: [from], ...selection })).sessions.map(({ id }) => id);

  test('today, yesterday and an age count from now', async () => {
    const ago = (minutes) => spending(0, new Date(Date.now() - minutes * 60_000).toISOString(), 1);
    const recent = makeHome({ now: ago(0), day: ago(24 * 60), old: ago(72 * 60) });
    // A zone in which it is about noon, so that no day ends during the test.
    const hours = new Date().getUTCHours() - 12;
    const timezone = `Etc/GMT${hours < 0 ? '' : '+'}${hours}`;
    expect(await ids(recent, { since: 'today', timezone })).toEqual(['now']);
    expect(await ids(recent, { since: 'yesterday', timezone })).toEqual(['now', 'day']);
    expect(await ids(recent, { since: '30m' })).toEqual(['now']);
  });

  test('a month is whole, and a touched state file is no activity', async () => {
    const state = { createdAt: Date.parse('2026-01-01'), updatedAt: Date.parse('2026-06-01') };
    const touched = makeHome({ one: { lanes: { main: spending(0, '2026-01-31T23:00:00Z', 1) }, state } });
    expect(await ids(touched, { since: '2026-01', until: '2026-01' })).toEqual(['one']);
    expect(await ids(touched, { since: '2026-02' })).toEqual([]);
  });

  test('a day without a midnight starts with its first hour', async () => {
    // In Havana, the clock goes from 2026-03-07 23:59 to 2026-03-08 01:00, which is 05:00 UTC.
    const from = [
      makeHome({ one: [...spending(0, '2026-03-08T04:59:00Z', 1), ...spending(1, '2026-03-08T05:00:00Z', 2)] }),
    ];
    const timezone = 'America/Havana';
    expect(inputs(await usageReport({ from, timezone, since: '2026-03-08' }))).toEqual([['2026-03-08', 2]]);
    expect(inputs(await usageReport({ from, timezone, until: '2026-03-07' }))).toEqual([['2026-03-07', 1]]);
  });

  test("a project is found by its folder's whole name", async () => {
    expect([await ids(home, { project: 'blog' }), await ids(home, { project: 'blo' })]).toEqual([['two'], []]);
  });
});

test.each([
  'list',
  'secrets',
  'search cart',
  ...['day', 'session', 'agent', 'turn', 'request', 'window', 'project,model', 'session,model,hour'].map(
    (by) => `usage --by ${by}`,
  ),
])('%s fits 80 columns', (command) => {
  const lines = run([...command.split(' '), '--from', SAMPLE])
    .stdout.trimEnd()
    .split('\n');
  expect(lines.length).toBeGreaterThan(1);
  // A command or a path to copy is never broken.
  expect(lines.filter((line) => line.length > 80 && !/kimi --session|wire\.jsonl$/.test(line))).toEqual([]);
});

test('validate says of a native journal, in one line, to export it', () => {
  const journal = `${home}/sessions/wd_shop_e828acfc792e/one/agents/main/wire.jsonl`;
  for (const path of [journal, home])
    expect(run(['validate', path])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^.*kimi-asr export.*\n$/),
      stderr: '',
    });
});
