// `list` and `usage`. Totals against the scripted model's own account are in captures.test.js.
import { existsSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { calcPrice } from '@pydantic/genai-prices';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { listSessions, usageReport } from '../dist/index.js';
import { GROUPINGS } from '../dist/query/choices.js';
import { during } from './model/interference.js';
import { damagedJournal } from './support/arbitrary.js';
import { run } from './support/command.js';
import { edit, filesIn, readJson, SAMPLE, scratch, write } from './support/files.js';
import { append, dirOf, exported, makeHome, wireOf } from './support/home.js';
import { at, begin, native, prompt, tokens, turn } from './support/journal.js';

const usageOf = (sessions, options) => usageReport({ from: [makeHome(sessions)], ...options });
const truth = readJson(join(SAMPLE, 'truth.json'));

describe('list', () => {
  test('is newest first, with title, counts, tokens and forks', () => {
    const { fix, fork, changelog } = truth.sessions;
    const spent = truth.requests
      .filter(({ session }) => session === 'fix')
      .reduce((sum, { tokens }) => sum + (tokens?.output ?? 0), 0);
    expect(run(['list', '--from', SAMPLE, '--json']).json.sessions).toMatchObject([
      { id: changelog, title: '请添加更新日志。', project: '/home/dev/shop', damaged: false },
      { id: fork, title: 'Try the reduced tax rate', prompts: 1, forkedFrom: fix },
      { id: fix, prompts: 3, subagents: 1, forks: [fork], tokens: { outputTokens: spent } },
    ]);
  });

  test('falls back on the first prompt, and shows damage', () => {
    const main = [prompt('A reminder', { kind: 'injection' }), prompt('The real\nquestion'), 'torn\n'];
    const { stdout, stderr } = run([
      'list',
      '--from',
      makeHome({ one: { lanes: { main }, state: { title: 'New Session' } } }),
    ]);
    expect(stdout).toMatch(/one +The real question .*\s+damaged: 1 line/);
    expect(stderr).toMatch(/wire\.jsonl:3: this line cannot be read/);
  });

  test('Windows spellings of one folder are one project', async () => {
    const spellings = ['C:\\Work\\Shop', 'c:/work/shop/', '\\\\?\\C:\\work\\shop', '/Work/Shop', '/work/shop'];
    const from = [
      makeHome(
        Object.fromEntries(spellings.map((cwd, id) => [id, { lanes: { main: turn(0, 'Q', 'A') }, state: { cwd } }])),
      ),
    ];
    expect(new Set((await listSessions({ from })).sessions.map(({ project }) => project)).size).toBe(3);
    expect((await usageReport({ from, by: 'project' })).rows.map(({ requests }) => requests)).toEqual([3, 1, 1]);
  });
});

describe('usage', () => {
  test.each(GROUPINGS)('the rows by %s add up to the totals', (by) => {
    const { rows, totals } = run(['usage', '--from', SAMPLE, '--by', by, '--json']).json;
    for (const field of [
      'inputTokens',
      'cacheReadTokens',
      'cacheWriteTokens',
      'outputTokens',
      'requests',
      'requestsWithoutUsage',
    ])
      expect(
        rows.reduce((sum, row) => sum + row[field], 0),
        field,
      ).toBe(totals[field]);
    expect(totals).toMatchObject({
      outputTokens: truth.totals.output,
      requests: truth.requests.length,
      requestsWithoutUsage: 1,
    });
  });

  test('a day is a day in the time zone, and a period cuts through a session', async () => {
    const one = [...at('2026-03-31T15:00Z', turn(0, 'Q', 'A')), ...at('2026-03-31T17:00Z', turn(1, 'Q', 'A'))];
    const keys = async (options) => (await usageOf({ one }, options)).rows.map(({ key }) => key);
    expect(await keys()).toEqual(['2026-03-31']);
    expect(await keys({ by: 'month', timezone: 'Asia/Shanghai' })).toEqual(['2026-03', '2026-04']);
    expect(await keys({ since: '2026-04-01', timezone: 'Asia/Shanghai' })).toEqual(['2026-04-01']);
  });

  test('inherited tokens are apart, also when the source is gone', async () => {
    const main = [...turn(0, 'Old', 'A', { usage: tokens(500, 50) }), native('forked'), ...turn(1, 'New', 'B')];
    const { totals, notes } = await usageOf({ fork: { lanes: { main }, state: { forkedFrom: 'gone' } } });
    expect(totals).toMatchObject({ inputTokens: 100, inherited: { inputTokens: 500, outputTokens: 50 } });
    expect(notes).toEqual([expect.stringContaining('whose source is not here')]);
  });

  test('it says when a total is incomplete or may hold copies', () => {
    const home = makeHome({
      one: { lanes: { main: turn(0, 'Q', 'A', { usage: tokens(0, 0) }) }, state: { forkedFrom: 'x' } },
    });
    expect(run(['usage', '--from', home]).stdout).toMatch(
      /Total +1 +\? [^]*incomplete: 1 request without[^]*may hold\sunmarked copies/,
    );
  });

  test('by turn explains a spike, and show accepts its keys', () => {
    const { rows } = run(['usage', '--from', SAMPLE, '--session', truth.sessions.fix, '--by', 'turn', '--json']).json;
    expect(rows).toMatchObject([
      {
        prompt: expect.stringContaining('cart total'),
        requests: 8,
        retries: 1,
        subagents: ['agent-0'],
        compactions: 0,
      },
      { prompt: 'Which port does the shop use?', compactions: 1 },
      { requests: 2 },
    ]);
    expect(run(['show', rows[1].key, '--from', SAMPLE]).stdout).toContain('It listens on port 8080.');
  });

  test('a request that reads little from a warm cache is a miss', async () => {
    const one = [tokens(900, 1), tokens(100, 1, 900), tokens(1000, 1, 100)].map((usage, number) =>
      turn(number, 'Q', 'A', { usage }),
    );
    expect((await usageOf({ one }, { by: 'turn' })).rows.map(({ cacheMisses }) => cacheMisses)).toEqual([0, 0, 1]);
  });

  test('CSV is safe to open in a spreadsheet', () => {
    const home = makeHome({ one: turn(0, '=HYPERLINK("x"),y', 'A'), two: turn(0, '@SUM(1)', 'A') });
    const [head, ...lines] = run(['usage', '--from', home, '--by', 'turn', '--csv']).stdout.trimEnd().split('\n');
    expect(head).toMatch(/^turn,.*,prompt,.*,inputTokens,/);
    expect(lines).toEqual([expect.stringContaining(`,"'=HYPERLINK(""x""),y",`), expect.stringContaining(",'@SUM(1),")]);
  });

  test('CSV leaves unknown tokens empty', () => {
    const home = makeHome({ one: turn(0, 'Q', 'A', { usage: tokens(0, 0) }) });
    expect(run(['usage', '--from', home, '--csv']).stdout).toMatch(/^day,inputTokens,.*\n2026-03-01,,,,,1,1,/);
  });
});

describe('doubt shows in every view', () => {
  const views = async (source) => [
    (await usageReport({ from: [source] })).totals,
    (await listSessions({ from: [source] })).sessions[0],
  ];
  const expectInAll = async (home, flags) => {
    for (const source of [home, (await exported(home)).bundle])
      expect(await views(source)).toMatchObject([flags, flags]);
  };
  const family = (state) => makeHome({ one: { state, lanes: { main: turn(0, 'Q', 'A'), a: turn(0, 'Q', 'A') } } });

  test('none for a sound session', () => expectInAll(family(), { incomplete: false, mayHoldUnmarkedCopies: false }));

  test.each(['main', 'a'])('a missing journal of %s', async (agent) => {
    const home = family();
    rmSync(wireOf(home, 'one', agent));
    await expectInAll(home, { incomplete: true });
    expect(run(['list', '--from', home])).toMatchObject({
      stdout: expect.stringMatching(/110\+\s+1 missing journal/),
      stderr: expect.stringContaining(`${join(agent, 'wire.jsonl')}: is missing`),
    });
  });

  test('a missing journal of a swarm whose state is trimmed', () => {
    const state = { custom: 'x'.repeat(2 ** 16), agents: { main: {}, a: { parentAgentId: 'main' } } };
    const main = [...turn(0, 'Q', 'A'), native('subagent.spawned', { subagentId: 'a' })];
    return expectInAll(makeHome({ one: { state, lanes: { main } } }), { incomplete: true });
  });

  test('a step that left no request and no usage', async () => {
    const home = makeHome({ one: [...turn(0, 'Q', 'A'), begin('killed', 1, '1')] });
    await expectInAll(home, { incomplete: true });
    expect(run(['show', 'one', '--from', home]).stdout).toContain('at least 100 in');
  });

  test.each([
    ['a fork without a marker', { forkedFrom: 'zero' }],
    ['a folder that was copied by hand', { id: 'zero' }],
  ])('%s', (_, state) => expectInAll(family(state), { mayHoldUnmarkedCopies: true }));
});

describe('cost', () => {
  const spending = (model, usage = tokens(1_000_000, 100_000, 2_000_000, 400_000)) => ({
    one: turn(0, 'Q', 'A', { model, usage }),
  });

  test.each(['kimi-k2.5', 'claude-sonnet-4-5', 'gpt-4o'])("of %s is the price library's", async (model) => {
    const counts = {
      input_tokens: 3_400_000,
      cache_read_tokens: 2_000_000,
      cache_write_tokens: 400_000,
      output_tokens: 100_000,
    };
    for (const pass of ['looked up', 'cached'])
      expect((await usageOf(spending(model))).totals.cost, pass).toBeCloseTo(calcPrice(counts, model).total_price, 6);
  });

  test('without a price is unknown, not zero, and so is a total that holds it', async () => {
    const { rows, totals } = await usageOf(
      { ...spending('no-such-model'), two: spending('gpt-4o').one },
      { by: 'session' },
    );
    expect(rows.map(({ cost }) => cost)).toEqual([null, expect.any(Number)]);
    expect(totals).toMatchObject({ cost: null, pricedCost: rows[1].cost, unpricedModels: ['no-such-model'] });
  });

  test('--prices gives overrides and aliases, and a bad file is named', () => {
    const cost = (prices) =>
      run(['usage', '--from', makeHome(spending('gpt-4o')), '--json', '--prices', write(scratch('p.json'), prices)]);
    const price = { input: 1, output: 10, cacheRead: 0.25 };
    expect(cost(JSON.stringify({ 'gpt-4o': price })).json.totals.cost).toBe(1 + 1 + 0.5 + 0.4);
    expect(cost(`\uFEFF${JSON.stringify({ 'my/coder': 'cheap', cheap: price })}`).json.totals.cost).toBe(2.9);
    expect(cost('{"m":{"input":"1"}}')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/p\.json: "m" must be/),
    });
  });
});

test('a turn that was undone says so, and still counts', async () => {
  const one = [
    turn(0, 'Kept', 'A'),
    turn(1, 'Taken back', 'A'),
    native('context.undo', { count: 1 }),
    turn(2, 'Next', 'A'),
  ];
  const { rows, totals } = await usageOf({ one }, { by: 'turn' });
  expect([rows.map(({ undone }) => undone), totals.requests]).toEqual([[false, true, false], 3]);
});

describe('the summary cache', () => {
  async function cached() {
    const [home, env] = [
      makeHome({ one: turn(0, 'Q', 'A', { usage: tokens(100, 11) }) }),
      { XDG_CACHE_HOME: scratch() },
    ];
    await sleep(30);
    const listed = (...flags) => run(['list', '--from', home, '--json', ...flags], { env }).json.sessions[0];
    listed('--no-cache');
    expect(existsSync(env.XDG_CACHE_HOME)).toBe(false);
    listed();
    return { home, listed, files: filesIn(env.XDG_CACHE_HOME).map((path) => join(env.XDG_CACHE_HOME, path)) };
  }

  test('spares a second run the reading of any journal', async () => {
    const home = makeHome({ one: turn(0, 'Q', 'A'), two: turn(0, 'Q', 'A') });
    const journalsRead = async (options) => {
      await sleep(30);
      const read = new Set();
      const note = (call, [path]) =>
        void (call === 'openSync' && String(path).endsWith('wire.jsonl') && read.add(path));
      const { sessions } = await during(
        note,
        () => undefined,
        () => listSessions({ from: [home], ...options }),
      );
      expect(sessions).toHaveLength(2);
      return [...read].sort();
    };
    const both = [wireOf(home, 'one'), wireOf(home, 'two')];
    expect(await journalsRead()).toEqual(both);
    expect(await journalsRead()).toEqual([]);
    expect(await journalsRead({ cache: false })).toEqual(both);
    append(home, turn(1, 'Q', 'A'), 'two');
    expect(await journalsRead()).toEqual([wireOf(home, 'two')]);
    expect(await journalsRead()).toEqual([]);
  });

  test('is never stale after an append, a rewrite or a new title', async () => {
    const { home, listed } = await cached();
    // A file that was only just written is not trusted at all, which would hide a stamp that misses the change.
    const after = async (change) => {
      change();
      await sleep(30);
      return listed();
    };
    // A whole second can be set again exactly, so that only the change time tells.
    await after(() => utimesSync(wireOf(home), 1000, 1000));
    const rewritten = await after(() => {
      edit(wireOf(home), (all) => all.replaceAll('"output":11', '"output":22'));
      utimesSync(wireOf(home), 1000, 1000);
    });
    expect(rewritten.tokens.outputTokens).toBe(22);
    expect((await after(() => append(home, turn(1, 'Q', 'A')))).tokens.outputTokens).toBe(32);
    const rename = () => edit(join(dirOf(home), 'state.json'), (all) => all.replace('{', '{"title":"Renamed",'));
    expect((await after(rename)).title).toBe('Renamed');
  });

  test('is safe to damage or delete', async () => {
    const { listed, files } = await cached();
    expect(files).not.toEqual([]);
    for (const file of files)
      write(
        file,
        readFileSync(file).map((byte, at) => (at === 99 ? byte ^ 1 : byte)),
      );
    expect(listed().tokens.outputTokens).toBe(11);
    for (const file of files) rmSync(file);
    expect(listed().tokens.outputTokens).toBe(11);
  });
});

test('the quick reading of any journal counts what the full mapping does', async () => {
  const views = async (source) => {
    const options = { from: [source], cache: false };
    const { rows, totals } = await usageReport({ ...options, by: 'turn' });
    return { rows, totals, sessions: (await listSessions(options)).sessions };
  };
  await fc.assert(
    fc.asyncProperty(damagedJournal, damagedJournal, async (main, a) => {
      const { home, bundle } = await exported(makeHome({ one: { lanes: { main: [main], a: [a] } } }));
      expect(await views(home)).toEqual(await views(bundle));
    }),
    { numRuns: 250 },
  );
});
