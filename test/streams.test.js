// The reading commands on ASR from other producers, and on our own streams without their bundle.
import { readFileSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import * as library from '../dist/index.js';
import { FORMATS } from '../dist/render/transcript/index.js';
import { run } from './support/command.js';
import { openTables } from './support/duckdb.js';
import { edit, readJsonl, SAMPLE, scratch, sha256, write } from './support/files.js';
import { append, codesOf, expectValid, exported, KIMI, makeHome, streamPath } from './support/home.js';
import { at, journal, turn } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';
import { AGENT, asked, folderOf, header, inference, info, ref, said, toolCall, toolResult } from './support/streams.js';
import { testOnPosix } from './support/systems.js';

const WIDE = { env: { COLUMNS: '200' } };
const { listSessions, searchSessions, usageReport } = library;
const sessionsIn = async (...from) => (await listSessions({ from })).sessions;
const usageOf = (streams, options) => usageReport({ from: [folderOf(streams)], ...options });
const shown = async (from, options, format) =>
  [
    ...(await library.renderTranscript(await library.readTranscript({ from: [from], ref: 'last', ...options }), {
      format,
    })),
  ].join('');
const collect = async (records, all = []) => {
  for await (const record of records) all.push(record);
  return all;
};

const PLAIN = [
  header('s1', { cwd: '/srv/orchard', title: 'First title' }),
  asked('p', 'Count the pears', { ts: '2026-05-01T09:00:00+08:00' }),
  said('a', 'Twelve pears', { inferenceId: 'i' }),
  inference('i', 100, 10, { ts: '2026-05-01T01:00:05Z', model: { requested: 'fast', id: 'wren-2' } }),
  info('t', { title: 'Pears' }),
];

function bundleOf(streams) {
  const dir = folderOf(streams);
  const sessions = Object.entries(streams).map(([name, records]) => ({
    agent: AGENT,
    sessionId: records[0].sessionId,
    path: `${name}.jsonl`,
    digest: { alg: 'sha256', value: sha256(journal(records)) },
    recordCount: records.length,
  }));
  write(
    join(dir, 'bundle.json'),
    JSON.stringify({ formatVersion: '0.1', producer: { name: 'wren', version: '3' }, sessions }),
  );
  return dir;
}

describe.each([
  ['a stream', () => join(folderOf({ s: PLAIN }), 's.jsonl')],
  ['a compressed stream', () => write(scratch('s.jsonl.gz'), gzipSync(journal(PLAIN)))],
  ['a folder', () => folderOf({ 'deep/s': PLAIN, 'deep/log': [{ type: 'message', text: 'no ASR' }] })],
  ["another producer's bundle", () => bundleOf({ s: PLAIN })],
])('%s', (_, make) => {
  test('is listed, totalled, searched, shown and read', async () => {
    const from = [make()];
    expect(await listSessions({ from })).toMatchObject({
      sessions: [
        {
          id: 's1',
          agentName: AGENT,
          title: 'Pears',
          project: '/srv/orchard',
          lastActivity: '2026-05-01T01:00:05.000Z',
          prompts: 1,
          incomplete: false,
          damaged: false,
        },
      ],
      diagnostics: [],
    });
    expect((await usageReport({ from, by: 'model' })).rows).toMatchObject([
      { key: 'wren-2', inputTokens: 100, outputTokens: 10 },
    ]);
    expect((await searchSessions({ from, text: 'Count' })).hits).toMatchObject([
      { ref: 's1/main#p', agentName: AGENT, kind: 'prompt', ts: '2026-05-01T01:00:00.000Z' },
    ]);
    for (const format of FORMATS) expect(await shown(from[0], { ref: 's1/main#p' }, format)).toContain('Twelve pears');
    expect((await collect(library.readLane(from[0]))).map(({ id }) => id)).toEqual(['h', 'p', 'a', 'i', 't']);
  });

  test('is refused by export, verify and restore', async () => {
    const [path, { bundle }] = [make(), await exported(makeHome({ one: turn(0, 'Q', 'A') }))];
    for (const args of [
      ['export', path, '-o', scratch()],
      ['verify', path, SAMPLE],
      ['verify', bundle, path],
      ['restore', path, '-o', scratch()],
    ])
      expect(run(args)).toMatchObject({ status: 2, stderr: expect.stringMatching(/only read.*Kimi's files/) });
  });
});

test('streams mix with a home, and every view names the agent', async () => {
  const from = [makeHome({ s1: turn(0, 'Q', 'A') }), folderOf({ s: PLAIN })];
  expect((await sessionsIn(...from)).map(({ id, agentName }) => [id, agentName])).toEqual([
    [`s1@${AGENT}`, AGENT],
    ['s1', KIMI],
  ]);
  expect((await usageReport({ from, by: 'agent-name' })).rows.map(({ key, requests }) => [key, requests])).toEqual([
    [KIMI, 1],
    [AGENT, 1],
  ]);
  expect(run(['list', ...from.flatMap((path) => ['--from', path])], WIDE).stdout).toContain(`  ${AGENT}  `);
  for (const selection of [{ project: '/srv/orchard' }, { since: '2026-05-01' }])
    expect((await listSessions({ from, ...selection })).sessions).toMatchObject([{ agentName: AGENT }]);
  const output = scratch();
  await library.writeTables({ from, output, jobs: 2 });
  const query = await openTables(output);
  expect(
    await query('SELECT agent_name, served_model FROM sessions JOIN inferences USING (session_id) ORDER BY 1'),
  ).toEqual([
    { agent_name: KIMI, served_model: null },
    { agent_name: AGENT, served_model: 'wren-2' },
  ]);
  expect((await usageReport({ from, jobs: 2, cache: false })).totals.inputTokens).toBe(200);
});

describe('totals and cost', () => {
  const total = (id, inputTokens, more) => info(id, { usage: { inputTokens, outputTokens: 5, ...more } });
  const child = [header('c', { parent: { session: ref('s'), kind: 'subagent' } }), inference('i', 7, 1)];

  test('the last stated total stands in for requests, and is never added to them', async () => {
    const stated = await usageOf({
      s: [header('s', { missing: ['usage'] }), said('a', 'A'), total('t1', 50), total('t2', 80)],
    });
    expect(stated.totals).toMatchObject({ inputTokens: 80, requests: 0, incomplete: false });
    expect((await usageOf({ s: [...PLAIN, total('t2', 900)] })).totals.inputTokens).toBe(100);
  });

  test.each([
    [true, 80, false],
    [false, 87, false],
    [undefined, 80, true],
  ])('a total with includesSubagents %s', async (includesSubagents, inputTokens, incomplete) => {
    const { totals } = await usageOf({ s: [header('s'), total('t', 80, { includesSubagents })], child });
    expect(totals).toMatchObject({ inputTokens, incomplete });
  });

  test('replies with no usage at all are unknown, not free', async () => {
    expect((await usageOf({ s: [header('s'), said('a', 'A')] })).totals).toMatchObject({
      incomplete: true,
      cost: null,
    });
  });

  test('reported cost is kept by currency, and dollars beat an estimate', async () => {
    const costing = (id, amount, currency) => inference(id, 1e6, 0, { model: { id: 'm' }, cost: { amount, currency } });
    const s = [
      header('s'),
      costing('a', 0.5, 'USD'),
      costing('b', 3, 'EUR'),
      info('t', { cost: { amount: 9, currency: 'USD' } }),
    ];
    const { totals } = await usageOf({ s }, { prices: { m: { input: 2, output: 2 } } });
    expect(totals).toMatchObject({ cost: 2.5, reportedCost: { USD: 0.5, EUR: 3 } });
  });
});

describe('copies', () => {
  test('a copied prefix and a marked copy are inherited, and found once', async () => {
    const parent = { session: ref('s1'), kind: 'fork', copiedThrough: 'last' };
    const copy = inference('j', 20, 2, { copiedFrom: { record: 'x' } });
    const fork = [
      header('f', { parent }),
      asked('p', 'Count the pears'),
      inference('i', 100, 10),
      { type: 'org.example/mark', id: 'last' },
      copy,
      inference('k', 3, 1),
    ];
    const from = [folderOf({ s: PLAIN, fork })];
    expect((await usageReport({ from })).totals).toMatchObject({ inputTokens: 103, inherited: { inputTokens: 120 } });
    expect(await sessionsIn(...from)).toMatchObject([
      { id: 's1', forks: ['f'] },
      { id: 'f', forkedFrom: 's1', prompts: 0 },
    ]);
    expect((await searchSessions({ from, text: 'Count' })).hits).toMatchObject([{ sessionId: 's1' }]);
    expect((await searchSessions({ from: [folderOf({ fork })], text: 'Count' })).hits).toMatchObject([
      { inherited: true },
    ]);
  });

  test('one session in several files counts once, by the file that has the most', async () => {
    const report = await usageOf({ a: PLAIN, b: [...PLAIN, inference('j', 1, 1)], c: PLAIN });
    expect([report.totals.inputTokens, report.diagnostics]).toEqual([101, []]);
  });

  test('of two exports with the same records, the later counts; a derived file beats its source', async () => {
    const dir = folderOf({ a: PLAIN.with(3, { ...PLAIN[3], usage: { inputTokens: 150, outputTokens: 1 } }), b: PLAIN });
    utimesSync(join(dir, 'b.jsonl'), 1, 1);
    expect((await usageReport({ from: [dir] })).totals.inputTokens).toBe(150);
    const derived = [header('s1', { derivedFrom: { sha256: sha256(journal(PLAIN)) } }), PLAIN[3]];
    expect(await sessionsIn(folderOf({ a: derived, b: PLAIN }))).toMatchObject([{ prompts: 0 }]);
  });

  test('copies that conflict are an error, and namespaces tell sessions apart', async () => {
    const later = [header('s1'), inference('z', 5, 1, { ts: '2026-06-01T00:00:00Z' })];
    const report = await usageOf({ a: later, b: PLAIN });
    expect([report.totals.inputTokens, report.totals.incomplete, codesOf(report)]).toEqual([
      5,
      true,
      ['conflicting-copies'],
    ]);
    expect((await usageOf({ a: later.with(0, header('s1', { namespace: 'n' })), b: PLAIN })).totals.inputTokens).toBe(
      105,
    );
  });
});

describe('subagents', () => {
  const link = { subagent: { session: ref('kid%231') } };
  const parent = { session: ref('top'), kind: 'subagent', callId: 'c' };
  const family = (call, result, head) => ({
    top: [
      header('top'),
      asked('p', 'Delegate'),
      toolCall('c', call),
      toolResult('c', result),
      inference('i', 10, 1),
      asked('q', 'Thanks'),
    ],
    kid: [
      header('kid#1', head),
      asked('p', 'Weigh them', { author: undefined }),
      said('a', 'Two kilos'),
      inference('i', 5, 1),
    ],
  });

  test.each([
    ['call', family(link)],
    ['result', family({}, link)],
    ['child', family({}, {}, { parent })],
    ['all three', family(link, link, { parent })],
  ])('are linked by the %s', async (_, streams) => {
    const dir = folderOf(streams);
    await expectValid(dir);
    expect(await sessionsIn(dir)).toMatchObject([{ id: 'top', subagents: 1, prompts: 2, incomplete: false }]);
    expect((await usageReport({ from: [dir], by: 'turn' })).rows).toMatchObject([
      { key: 'top/main#p', inputTokens: 15 },
    ]);
    expect(await shown(dir)).toMatch(/⚙ run[^]*Two kilos[^]*Thanks/);
    const [hit] = (await searchSessions({ from: [dir], text: 'kilos' })).hits;
    expect(await shown(dir, { ref: hit.ref })).toContain('Two kilos');
    await expectValid(write(scratch('out.jsonl'), await shown(dir, {}, 'jsonl')));
  });

  test('a parent or child that is not here is no error', async () => {
    const { top, kid } = family(link, {}, { parent });
    expect(await listSessions({ from: [folderOf({ kid })] })).toMatchObject({
      sessions: [{ id: 'kid%231', damaged: false, incomplete: false }],
      diagnostics: [],
    });
    expect(await listSessions({ from: [folderOf({ top })] })).toMatchObject({
      sessions: [{ damaged: false, incomplete: true }],
      diagnostics: [],
    });
  });

  test('two that name each other as parent are counted once each', async () => {
    const under = (id, other) => [
      header(id, { parent: { session: ref(other), kind: 'subagent' } }),
      inference('i', 5, 1),
    ];
    expect((await usageOf({ a: under('a', 'b'), b: under('b', 'a') })).totals.inputTokens).toBe(10);
  });
});

test('unknown records, parts and values are passed over, and what is known is shown as it is', async () => {
  const parts = [
    { type: 'org.example/hologram' },
    { type: 'resource', resource: { uri: 'x:y', text: 'abc' } },
    { type: 'reasoning', summary: ['Ponder'] },
    { type: 'text', text: 'Kept\x1b[2J <script>' },
  ];
  const dir = folderOf({
    s: [
      header('s'),
      { type: 'later_core_type', id: 'u', content: 5 },
      asked('sum', 'Summary', { author: undefined, origin: 'compaction' }),
      said('a', '', { content: parts, origin: 'constructor', local: { event: { kind: 'undo', from: 'sum' } } }),
      toolCall('x'),
      toolResult('x', { status: '_parked', input: { command: 'real one' }, exec: { stdout: 'Printed' } }),
      toolCall('y'),
      { type: 'approval', id: 'ap', callId: 'y', decision: 'denied', by: 'policy' },
      toolResult('y', { status: 'denied' }),
      toolCall('z'),
      toolCall('z', { id: 'again' }),
      toolResult('z'),
      toolCall('open'),
      { type: 'vcs', id: 'v', action: 'push', status: 'failed', evidence: 'observed' },
      { type: 'file_change', id: 'fc', path: '/srv/a.txt', op: 'delete', status: 'applied', actor: 'human' },
    ],
  });
  const text = await shown(dir);
  for (const part of [
    'Ponder',
    'Kept␛',
    'real one  (outcome unknown)',
    'Printed',
    'denied by policy',
    '(rejected)',
    'ID z repeats',
    'push (failed)',
    'delete /srv/a.txt',
  ])
    expect(text).toContain(part);
  expect(text).not.toContain('undone');
  expect(await shown(dir, {}, 'html')).not.toContain('<script>');
  expect(await listSessions({ from: [dir] })).toMatchObject({
    sessions: [{ prompts: 0, damaged: false }],
    diagnostics: [],
  });
  expect((await searchSessions({ from: [dir], file: 'a.txt' })).hits).toMatchObject([{ recordId: 'fc' }]);
  const { files } = await library.writeTables({ from: [dir], output: scratch() });
  expect(Object.fromEntries(files.map(({ table, rows }) => [table, rows]))).toMatchObject({
    tool_calls: 5,
    commits: 0,
  });
});

describe('damage', () => {
  test.each([
    ['{"type":"mess\n', /not valid JSON/],
    [inference('bad', -1, 1), /\/usage\/inputTokens/],
    [said('bad', '', { content: 'text' }), /\/content/],
    [header('other'), /second session/],
    [inference('i', 999, 9), /ID of a later record/],
  ])('an invalid line is named, and the rest is read: %j', (line, cause) => {
    const dir = folderOf({ s: PLAIN.toSpliced(2, 0, line) });
    const { status, json } = run(['usage', '--from', dir, '--json']);
    expect([status, json.totals.inputTokens, json.totals.incomplete]).toEqual([1, 100, true]);
    expect(json.diagnostics).toMatchObject([
      { file: expect.stringContaining('s.jsonl'), line: 3, message: expect.stringMatching(cause) },
    ]);
  });

  test('a stream with no valid header hides no other', async () => {
    const report = await usageOf({
      a: ['{"type":"sess\n', PLAIN[1]],
      b: [header('b', { formatVersion: '9' })],
      s: PLAIN,
    });
    expect(report).toMatchObject({
      totals: { inputTokens: 100, incomplete: true },
      diagnostics: [{ line: 1 }, { line: 1 }],
    });
  });

  test('a stated gap is a warning, and an unfinished last line a notice', async () => {
    const report = await usageOf({
      s: [...PLAIN, { type: 'gap', id: 'g', reason: 'deleted' }, JSON.stringify(inference('j', 1, 1))],
    });
    expect(report.totals).toMatchObject({ inputTokens: 100, incomplete: true });
    expect(report.diagnostics).toMatchObject([{ code: 'uncommitted-tail' }, { code: 'damage', line: 6 }]);
  });

  test("a stream is held to the digest in another producer's manifest, also once cached", async () => {
    const from = [bundleOf({ s: PLAIN })];
    await sleep(30);
    expect(codesOf(await usageReport({ from }))).toEqual([]);
    edit(join(from[0], 's.jsonl'), (all) => all.replace(':100', ':900'));
    expect(await usageReport({ from })).toMatchObject({
      totals: { incomplete: true },
      diagnostics: [{ code: 'bundle-damaged' }],
    });
  });
});

test("secrets are redacted in every view, and a person's rule leaves the structure alone", async () => {
  const records = [
    header('s', { title: `Try ${PASSWORD}` }),
    asked('p', `Log in with ${PASSWORD} as a user`),
    toolCall('c', { input: { command: `DB_PASSWORD=${PASSWORD} make` } }),
    inference('i', 1, 1),
  ];
  const path = write(scratch('s.jsonl.gz'), gzipSync(journal(records)));
  for (const args of [
    ['list'],
    ['usage', '--by', 'turn'],
    ['search', PASSWORD],
    ['secrets'],
    ['show', 's'],
    ['show', 's', '--json'],
  ]) {
    const { stdout } = run([...args, '--from', path], WIDE);
    expect(stdout).toContain(markerOf(PASSWORD));
    expect(stdout).not.toContain(PASSWORD);
  }
  const text = await shown(path, { redact: ['user|human|message|text'] });
  expect(text).toMatch(/❯ User\n.*as a \[REDACTED/);
});

describe('our own streams without their bundle', () => {
  test.each([{}, { profile: '0.1', installation: 'laptop', compress: true }])(
    'read as the home does: %j',
    async (options) => {
      const { bundle } = await exported(SAMPLE, options);
      const views = async (...from) => [
        await listSessions({ from }),
        await usageReport({ from, by: 'turn' }),
        await searchSessions({ from, text: 'cart' }),
        await shown(from[0], { ref: '8be0' }),
      ];
      const expected = await views(SAMPLE);
      expect(await views(join(bundle, 'sessions'))).toEqual(expected);
      expect(await views(join(bundle, 'sessions'), SAMPLE)).toEqual(expected);
    },
  );

  test('count in place of a home only if they go on after it', async () => {
    const [old, home] = [0, 1].map(() => makeHome({ one: turn(0, 'Q', 'A') }));
    append(home, at('2026-03-02', turn(1, 'Q', 'A')));
    const { bundle } = await exported(home);
    expect(await sessionsIn(old, streamPath(bundle))).toMatchObject([{ id: 'one', prompts: 2 }]);
  });

  test('readLane gives the records of a bundle or a stream, and redacts a verbatim one', async () => {
    const home = makeHome({ one: turn(0, `DB_PASSWORD=${PASSWORD}`, 'A') });
    const [{ bundle }, verbatim] = [await exported(home), await exported(home, { verbatim: true })];
    const spelled = async (path) => (await collect(library.readLane(path))).map((record) => library.toAsrJson(record));
    for (const path of [bundle, streamPath(bundle)]) expect(await spelled(path)).toEqual(readJsonl(streamPath(bundle)));
    expect(readFileSync(streamPath(verbatim.bundle), 'utf8')).toContain(PASSWORD);
    for (const path of [verbatim.bundle, streamPath(verbatim.bundle)])
      expect(JSON.stringify(await spelled(path))).not.toContain(PASSWORD);
  });
});

describe('no stream of a folder is passed over in silence', () => {
  const idsIn = async (path) => (await sessionsIn(path)).map(({ id }) => id).sort();
  const stream = (id) => [header(id), asked('p', 'Q')];

  test('beside a folder named sessions', async () => {
    const dir = folderOf({ 'sessions/a': stream('a'), 'archived/b': stream('b'), c: stream('c') });
    expect(await idsIn(dir)).toEqual(['a', 'b', 'c']);
  });

  test('with a long header that states its version last', async () => {
    const long = { title: 'x'.repeat(70_000), ...header('b') };
    expect(await idsIn(folderOf({ a: stream('a'), b: [long] }))).toEqual(['a', 'b']);
  });

  test("under the name of Kimi's journal, if it is named", async () => {
    expect(await idsIn(join(folderOf({ wire: stream('a') }), 'wire.jsonl'))).toEqual(['a']);
  });

  test("beside another program's bundle.json", async () => {
    const dir = folderOf({ a: stream('a') });
    write(join(dir, 'bundle.json'), '{"name":"webpack"}');
    expect(await idsIn(dir)).toEqual(['a']);
  });

  testOnPosix('behind a symbolic link', async () => {
    const dir = folderOf({ a: stream('a') });
    symlinkSync(join(folderOf({ b: stream('b') }), 'b.jsonl'), join(dir, 'b.jsonl'));
    expect(codesOf(await listSessions({ from: [dir] }))).toEqual(['not-followed']);
  });
});

test('more cached tokens than input cost what the cached ones do', async () => {
  const usage = { inputTokens: 10, cacheReadTokens: 1_000_000, outputTokens: 0 };
  const prices = { 'wren-1': { input: 5, cacheRead: 1, output: 9 } };
  const { totals } = await usageOf({ a: [header('a'), inference('i', 0, 0, { usage })] }, { prices });
  expect(totals.cost).toBe(1);
});
