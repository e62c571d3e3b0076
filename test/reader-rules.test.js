// ASR 0.1's rules for readers, one by one. Each is tested here, or in a test that is named, or has the reason why it is not.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as library from '../dist/index.js';
import { run } from './support/command.js';
import { openTables } from './support/duckdb.js';
import { scratch, write } from './support/files.js';
import { expectValid, makeHome } from './support/home.js';
import { text, turn } from './support/journal.js';
import { linesText, Shop } from './support/shop.js';
import { asked, folderOf, header, inference, info, ref, said, toolCall, toolResult } from './support/streams.js';
import { test as testInRepository } from './support/with-git.js';

const STREAMS = 'streams.test.js';
const BLAME = 'blame-command.test.js';

/** `true` stands for the tests below that bear the rule's number. The rules that are not listed bind only writers and validators. */
const RULES = {
  'ASR-001': true,
  'ASR-002': [STREAMS, 'a stream with no valid header hides no other'],
  'ASR-003': true,
  'ASR-005': [STREAMS, 'an invalid line is named, and the rest is read'],
  'ASR-008': true,
  'ASR-011': [STREAMS, 'are linked by the %s'],
  'ASR-012': [BLAME, 'is credited by %s, with or without times'],
  'ASR-013': true,
  'ASR-016': [STREAMS, 'unknown records, parts and values are passed over'],
  'ASR-018': [STREAMS, 'unknown records, parts and values are passed over'],
  'ASR-019': true,
  'ASR-020': true,
  'ASR-022': true,
  'ASR-026': true,
  'ASR-027': true,
  'ASR-035': [BLAME, 'is credited by %s, with or without times'],
  'ASR-036': true,
  'ASR-037': [STREAMS, 'replies with no usage at all are unknown, not free'],
  'ASR-038': [STREAMS, 'the last stated total stands in for requests, and is never added to them'],
  'ASR-041': [STREAMS, 'a copied prefix and a marked copy are inherited, and found once'],
  'ASR-043': true,
  'ASR-044': [STREAMS, 'a parent or child that is not here is no error'],
  'ASR-045': true,
  'ASR-046': [BLAME, 'is credited by %s, with or without times'],
  'ASR-047': true,
  'ASR-048': true,
  'ASR-049': [BLAME, 'a move carries the credit, and a commit is checked against the repository'],
  'ASR-050': [BLAME, 'earns nothing by %s'],
  'ASR-051': [BLAME, 'earns nothing by %s'],
  'ASR-052': [BLAME, 'is credited by %s, with or without times'],
  'ASR-053': "No command gives a pull request's commits. That a link to one earns no credit is tested with ASR-048.",
  'ASR-054': true,
  'ASR-055': true,
  'ASR-057': true,
  'ASR-058': true,
  'ASR-059': true,
  'ASR-063': 'Annotations are not read, and so not stored either.',
  'ASR-065': 'Annotations are not read, so a title or an outcome that one gives is not shown.',
  'ASR-066': true,
  'ASR-068': true,
  'ASR-072': "No view shows an agent's settings or derives anything from them.",
  'ASR-073': true,
  'ASR-074': 'No view shows the tools that were offered.',
  'ASR-076': true,
  'ASR-077': true,
};

test('each rule that is said to be tested has its test', () => {
  const sourceOf = (name) => readFileSync(new URL(name, import.meta.url), 'utf8');
  const here = sourceOf('reader-rules.test.js').match(/(?<=['"])ASR-\d+(?=: )/g);
  expect([...new Set(here)].sort()).toEqual(Object.keys(RULES).filter((rule) => RULES[rule] === true));
  for (const [file, title] of Object.values(RULES).filter(Array.isArray)) expect(sourceOf(file)).toContain(title);
});

const FOR_PEOPLE = ['text', 'markdown', 'html'];
const streamOf = (records, head) => folderOf({ s: [header('s', head), ...records] });
const listed = async (dir) => (await library.listSessions({ from: [dir] })).sessions[0];
const totalsOf = async (dir) => (await library.usageReport({ from: [dir] })).totals;
const change = (fields) => ({
  type: 'file_change',
  id: 'f',
  path: '/srv/tax.js',
  op: 'modify',
  status: 'applied',
  ...fields,
});

/** Gives a page without its tags, and Markdown without its escapes. */
async function shown(dir, format = 'text', options = {}) {
  const transcript = await library.readTranscript({ from: [dir], ref: 's', ...options });
  const all = [...(await library.renderTranscript(transcript, { format }))].join('');
  if (format === 'html') return all.replace(/<(script|style)[^]*?<\/\1>|<[^>]*>/g, '');
  return format === 'markdown' ? all.replaceAll('\\', '') : all;
}

async function rowsOf(dir, query) {
  const output = scratch();
  await library.writeTables({ from: [dir], output });
  return (await openTables(output))(query);
}

describe('lines', () => {
  test('ASR-001: a line with a key twice is named, and neither value counts', async () => {
    const twice = `${JSON.stringify(inference('j', 5, 1)).replace('"usage"', '"usage":{"inputTokens":9},"usage"')}\n`;
    expect(await library.usageReport({ from: [streamOf([twice, inference('i', 100, 1)])] })).toMatchObject({
      totals: { inputTokens: 100, incomplete: true },
      diagnostics: [{ line: 2, message: expect.stringContaining('key twice') }],
    });
  });

  test('ASR-003: the order of the file counts, not the times', async () => {
    const at = (hour) => ({ ts: `2026-05-01T0${hour}:00:00Z` });
    const dir = streamOf([asked('p', 'First', at(9)), said('a', 'Second', at(1)), asked('q', 'Third')], { title: 'T' });
    expect((await shown(dir)).match(/First|Second|Third/g)).toEqual(['First', 'Second', 'Third']);
  });

  test('ASR-008: an ID is opaque, and leads to its own record alone', async () => {
    const ids = ['start', 'L2', 'a b#c/d', '"><'];
    const dir = streamOf(
      ids.map((id, at) => asked(id, `Prompt ${at}`)),
      { title: 'T' },
    );
    for (const [at, id] of ids.entries())
      expect((await shown(dir, 'text', { ref: `s#${id}` })).match(/Prompt \d/g)).toEqual([`Prompt ${at}`]);
    const anchors = run(['show', 's', '--from', dir, '--format', 'html']).stdout.match(/ id="[^"]*"/g);
    expect(new Set(anchors).size).toBe(anchors.length);
  });

  test('ASR-077: a number keeps all its digits, and one that the format demands stays a number', async () => {
    const [id, fraction] = ['12345678901234567890', '0.1234567890123456789012'];
    const dir = streamOf([
      `{"type":"tool_call","id":"c","callId":"c","input":{"id":${id},"rate":[${fraction}],"n":7}}\n`,
      `{"type":"inference","id":"i","model":{"id":"m"},"cost":{"amount":0.10000000000000001,"currency":"USD"},"error":{"code":-${id}}}\n`,
    ]);
    for (const format of [...FOR_PEOPLE, 'json', 'jsonl'])
      for (const digits of [id, fraction]) expect(await shown(dir, format)).toContain(digits);
    expect(await shown(dir, 'jsonl')).toMatch(new RegExp(`"n":7[^]*-${id}`));
    await expectValid(write(scratch('out.jsonl'), await shown(dir, 'jsonl')));
    expect((await library.searchSessions({ from: [dir], text: id })).hits[0].recordId).toBe('c');
    expect((await rowsOf(dir, 'select input from tool_calls'))[0].input).toContain(id);
    expect((await totalsOf(dir)).reportedCost).toEqual({ USD: 0.1 });
  });
});

describe('who wrote it', () => {
  const part = (words, author, origin) => ({ ...text(words), author, origin });
  const mixed = (author, origin, ...content) =>
    streamOf([asked('p', '', { author, origin, content }), said('a', 'Done')]);

  test.each([
    ['harness', 'injected', part('House rules'), part('Fix the cart', 'human', 'prompt')],
    ['human', 'prompt', part('House rules', 'harness', 'instructions'), part('Fix the cart')],
    [undefined, undefined, part('House rules', 'hook', 'memory'), part('Fix the cart', 'human')],
  ])(
    "ASR-013: in a message of %s, %s, the person's part is the prompt, and the rest is injected",
    async (...fields) => {
      const dir = mixed(...fields);
      expect(await listed(dir)).toMatchObject({ title: 'Fix the cart', prompts: 1 });
      for (const format of [...FOR_PEOPLE, 'brief']) expect(await shown(dir, format)).not.toContain('House rules');
      expect(await shown(dir, 'text', { injected: true })).toMatch(/❯ User\n.*\] House rules\n +Fix the cart/);
      const kindOf = async (words) =>
        (await library.searchSessions({ from: [dir], text: words, kinds: ['prompt', 'injected'] })).hits[0].kind;
      expect([await kindOf('cart'), await kindOf('rules')]).toEqual(['prompt', 'injected']);
    },
  );

  test("ASR-013: another author's part of a prompt is shown as theirs, and is no title", async () => {
    const dir = mixed('human', 'prompt', part('3 tests fail', 'tool'), part('Fix the cart'));
    expect((await listed(dir)).title).toBe('Fix the cart');
    expect(await shown(dir)).toContain('[Shell output] 3 tests fail');
  });

  test("ASR-013: a message is no prompt if none of its parts is the person's", async () => {
    expect((await listed(mixed('human', 'prompt', part('Rules', 'harness', 'instructions')))).prompts).toBe(0);
  });

  test("ASR-019: the session's user is not taken for the author of a message", async () => {
    const dir = streamOf([asked('p', 'Hello', { author: undefined })], { user: { name: 'Ada' } });
    expect(await rowsOf(dir, 'select author from messages')).toEqual([{ author: null }]);
    expect(await shown(dir)).not.toContain('Ada');
  });

  test('ASR-022: a summary is no prompt, and what it tells of is no edit or commit', async () => {
    const dir = streamOf([asked('p', 'Edited a.js\n[main 1234567] Fix', { origin: 'compaction' })]);
    expect((await listed(dir)).prompts).toBe(0);
    expect(await shown(dir, 'brief')).toMatch(/Files changed\s+None recorded[^]*Commits\s+None recorded/);
  });
});

describe('calls', () => {
  const approval = (id, callId, decision) => ({ type: 'approval', id, callId, decision });

  test('ASR-026: a call without a result has an unknown outcome, however its turn ended', async () => {
    const dir = streamOf([
      asked('p', 'Go'),
      toolCall('a'),
      said('r', 'Half', { status: 'interrupted' }),
      asked('q', 'Again'),
      toolCall('b'),
      approval('no', 'b', 'denied'),
      said('t', 'Oops', { status: 'error' }),
    ]);
    expect(await rowsOf(dir, 'select call_status as status from tool_calls')).toEqual(
      Array(2).fill({ status: 'unknown' }),
    );
    expect((await shown(dir)).match(/unanswered/g)).toHaveLength(2);
  });

  test('ASR-026: a result is unpaired if its ID repeats, or if it has none', async () => {
    const calls = [toolCall('z'), toolResult('z'), toolCall('z', { id: 'again' }), toolCall('y')];
    const all = await shown(streamOf([...calls, toolResult(undefined)]));
    expect([all.match(/Unpaired result/g).length, all.match(/ID z repeats/g).length]).toEqual([2, 2]);
  });

  test('ASR-073: an approval joins no call whose ID repeats, and proves no success', async () => {
    const records = [toolCall('z'), approval('ap', 'z', 'denied'), toolCall('z', { id: 'again' })];
    const all = await shown(streamOf([...records, toolCall('y'), approval('ok', 'y', 'approved')]));
    expect(all).toMatch(/! Approval denied[^]*unanswered[^]*Approval: approved/);
  });

  test.each([
    [{ input: ['ls', '-l'] }, '"-l"'],
    [{ input: null }, 'null'],
    [{ inputText: 'ls -l' }, 'ls -l'],
  ])("ASR-076: the result's arguments replace the call's: %j", async (fields, words) => {
    const all = await shown(streamOf([toolCall('c', { input: { command: 'asked for' } }), toolResult('c', fields)]));
    expect([all.includes(words), all.includes('asked for')]).toEqual([true, false]);
  });

  const DIFF = /tax\.js[^]*-rate = 16\s+\+rate = 19/;
  const patch = '--- a/tax.js\n+++ b/tax.js\n@@ -1 +1 @@\n-rate = 16\n+rate = 19\n';
  const edits = [{ oldText: 'rate = 16', newText: 'rate = 19' }];

  test.each([
    [{ patch }, DIFF],
    [{ edits }, DIFF],
    [{ before: { text: 'a\nrate = 16\n' }, after: { text: 'a\nrate = 19\n' } }, DIFF],
    [{ op: 'add', after: { text: 'rate = 19\n' } }, /add \/srv\/tax\.js[^]*\+rate = 19/],
    [{ op: 'delete', before: { text: 'rate = 16\n' } }, /delete \/srv\/tax\.js[^]*-rate = 16/],
    [{ after: { text: 'rate = 19\n' } }, /only its text afterwards is recorded[^+]* rate = 19/],
    [{ op: 'move', oldPath: '/srv/vat.js' }, /move \/srv\/vat\.js to \/srv\/tax\.js/],
    [{ patch, status: 'proposed' }, /tax\.js \(proposed/],
  ])('ASR-027: a change shows its path and its diff, with or without a call: %j', async (fields, expected) => {
    const byCall = [toolCall('c', { kind: 'execute' }), toolResult('c'), change({ callId: 'c', ...fields })];
    for (const dir of [streamOf(byCall), streamOf([change({ actor: 'hook', ...fields })])])
      for (const format of FOR_PEOPLE) expect(await shown(dir, format)).toMatch(expected);
  });

  test('ASR-027: each file of a call is shown, and once', async () => {
    const input = { file_path: '/srv/tax.js', old_string: 'rate = 16', new_string: 'rate = 19' };
    const changes = [change({ callId: 'c', edits }), change({ id: 'g', callId: 'c', path: '/srv/b.js' })];
    const all = await shown(streamOf([toolCall('c', { kind: 'edit', input }), toolResult('c'), ...changes]));
    expect(all.match(/\+rate = 19|modify \S+/g)).toEqual(['modify /srv/tax.js', '+rate = 19', 'modify /srv/b.js']);
  });
});

describe('what is there, and what is not', () => {
  test('ASR-020: an update replaces what it supplies, and erases nothing else', async () => {
    const dir = streamOf([
      info('a', { title: 'Old', usage: { inputTokens: 50, outputTokens: 5 } }),
      info('b', { title: 'New' }),
      info('c', { cost: { amount: 2, currency: 'EUR' } }),
    ]);
    expect((await listed(dir)).title).toBe('New');
    expect(await totalsOf(dir)).toMatchObject({ inputTokens: 50, reportedCost: { EUR: 2 } });
  });

  test('ASR-036: cached and reasoning tokens are parts of the totals', async () => {
    const usage = { inputTokens: 100, cacheReadTokens: 60, outputTokens: 10, reasoningTokens: 4 };
    expect(await totalsOf(streamOf([inference('i', 0, 0, { usage })]))).toMatchObject({
      inputTokens: 100,
      outputTokens: 10,
    });
  });

  test('ASR-043: where copies cannot be detected, all work counts, and the session is no fork', async () => {
    const dir = streamOf([asked('p', 'Go'), inference('i', 100, 10)], { missing: ['copies'] });
    expect(await totalsOf(dir)).toMatchObject({ inputTokens: 100, incomplete: false, mayHoldUnmarkedCopies: true });
    const printed = [['list'], ['usage'], ['show', 's']].map((args) => run([...args, '--from', dir]));
    for (const { stdout, stderr } of printed) expect(stdout + stderr).not.toMatch(/fork|marker/i);
    expect(printed[1].stdout + printed[1].stderr).toContain('cannot detect copied history');
  });

  test('ASR-045: a session that has ended and goes on is one session, with all its work', async () => {
    const ended = info('e', { endedAt: '2026-05-01T09:00:00Z' });
    const dir = streamOf([asked('p', 'Go'), inference('i', 100, 1), ended, asked('q', 'More'), inference('j', 5, 1)]);
    expect(await listed(dir)).toMatchObject({ prompts: 2, tokens: { inputTokens: 105 } });
  });

  test('ASR-055: zero is a value, and an absent count is unknown', async () => {
    const totals = (usage) =>
      totalsOf(streamOf([inference('i', 0, 0, { usage, cost: { amount: 0, currency: 'USD' } })]));
    expect(await totals({ inputTokens: 0, outputTokens: 0 })).toMatchObject({ incomplete: false, cost: 0 });
    expect(await totals({ inputTokens: 7 })).toMatchObject({ inputTokens: 7, incomplete: true });
  });

  test('ASR-057: the losses are those of the header and of all updates', async () => {
    const updates = [info('a', { missing: ['reasoning', 'copies'] }), info('b', { missing: [] })];
    const dir = streamOf([asked('p', 'Go'), ...updates], { missing: ['copies', '<b>_own\x1b'] });
    expect(await shown(dir)).toContain('in part: copies, <b>_own␛, reasoning.');
    expect(run(['show', 's', '--from', dir, '--format', 'markdown']).stdout).not.toContain('<b>');
  });

  test.each(FOR_PEOPLE)('ASR-058: shortened text and a gap are marked in the %s', async (format) => {
    const truncated = { truncated: true };
    const records = [asked('p', 'Go', truncated), toolCall('c', truncated), change(truncated)];
    const all = await shown(
      streamOf([...records, { type: 'gap', id: 'g', reason: 'not_retained', count: 12 }]),
      format,
    );
    expect([all.match(/truncated/g).length, all.includes('Gap: not retained (12 records)')]).toEqual([3, true]);
  });

  test('ASR-059: a link is named and not loaded, and a path or a patch is never markup', async () => {
    const link = { type: 'resource_link', name: 'plan', uri: 'https://example.com/plan' };
    const hostile = '<img src=x>\x1b]0;t\x07';
    const dir = streamOf([
      said('a', '', { content: [link] }),
      change({ path: hostile, patch: `${hostile}\n@@\n+${hostile}` }),
    ]);
    const [plain, html] = ['text', 'html'].map(
      (format) => run(['show', 's', '--from', dir, '--format', format]).stdout,
    );
    expect([plain.includes('plan, not fetched'), plain.includes('\x1b')]).toEqual([true, false]);
    expect(html).not.toMatch(/<img|href="https/);
  });

  test.each(['continues', 'subagent', 'fork', '_later'])(
    'ASR-068: a parent of kind %s is named, also if it is absent',
    async (kind) => {
      const s = [header('s', { parent: { session: ref('run-0'), kind } }), asked('p', 'Go')];
      for (const format of [...FOR_PEOPLE, 'brief', 'json'])
        expect(await shown(folderOf({ s }), format)).toMatch(
          /org\.example\.wren:run-0( \(not among the sources\)|","isAbsent":true)/,
        );
      if (kind !== 'subagent')
        expect(await shown(folderOf({ s, parent: [header('run-0')] }))).toMatch(/^(Parent|Fork of) +run-0(,|$)/m);
    },
  );

  test('ASR-068: a parent in a Kimi home is not absent', async () => {
    const dir = streamOf([asked('p', 'Go')], { parent: { session: 'kimi-code:one:main', kind: 'continues' } });
    const from = [dir, makeHome({ one: turn(0, 'Begin', 'Yes') })];
    expect(await shown(dir, 'text', { from })).toMatch(/^Parent +one, which this session continues$/m);
  });

  test.each(FOR_PEOPLE)('ASR-068: an absent subagent and a sender are named in the %s', async (format) => {
    const records = [toolCall('c', { subagent: { session: ref('kid') } }), asked('m', 'Hi', { from: ref('peer') })];
    expect(await shown(streamOf(records), format)).toMatch(
      /wren:kid is not among the sources[^]*From org\.example\.wren:peer/,
    );
  });
});

describe('commits', () => {
  function committed(message = 'Add') {
    const shop = new Shop();
    shop.type('a.js', linesText('export const rate = 19;'));
    shop.commit(message);
    const made = {
      type: 'vcs',
      id: 'v',
      action: 'commit',
      status: 'completed',
      evidence: 'observed',
      repo: shop.dir,
      commit: shop.head,
    };
    const lineOf = async (records, dir = streamOf(records, { cwd: shop.dir })) =>
      (await shop.blame('a.js', { from: [dir] })).lines[0];
    return { shop, made, lineOf };
  }

  testInRepository(
    'ASR-047: a recorded rewrite carries the credit to the later commit, and a like subject does not',
    async () => {
      const { shop, made, lineOf } = committed();
      shop.sh('git commit -q --amend -m Add -m More');
      const rewrite = { ...made, id: 'w', action: 'amend', actor: 'human', commit: shop.head, headBefore: made.commit };
      expect((await lineOf([made])).committedBy).toBeNull();
      expect((await lineOf([made, rewrite])).committedBy).toMatchObject({ evidence: 'commit-rewrite' });
    },
  );

  testInRepository(
    'ASR-048: only an original, completed and witnessed commit earns credit, and none for its lines',
    async () => {
      const { made, lineOf } = committed();
      const unknown = { ...made, status: 'unknown', callId: 'c' };
      for (const records of [[made], [toolCall('c'), toolResult('c'), unknown]])
        expect(await lineOf(records)).toMatchObject({ committedBy: { evidence: 'commit-id' }, editedBy: null });
      for (const fields of [
        { status: 'failed' },
        { evidence: 'reported' },
        { action: 'push' },
        { action: 'pr_link' },
        { copiedFrom: { record: 'x' } },
      ])
        expect((await lineOf([{ ...made, ...fields }])).committedBy).toBeNull();
      const repeated = [toolCall('c'), toolResult('c'), unknown, toolCall('c', { id: 'again' })];
      expect((await lineOf(repeated)).committedBy).toBeNull();
    },
  );

  testInRepository('ASR-054: a trailer alone earns nothing', async () => {
    const { lineOf } = committed(`Add\n\nAgent-Session: ${ref('s')}`);
    expect(await lineOf([asked('p', 'Go')])).toMatchObject({ committedBy: null, editedBy: null });
  });

  testInRepository('ASR-066: an annotation alone earns nothing', async () => {
    const { shop, made, lineOf } = committed();
    const data = { ...made, type: undefined, id: undefined };
    const note = {
      type: 'annotation',
      id: 'n',
      session: ref('s'),
      kind: 'vcs',
      at: '2026-05-01T09:00:00Z',
      source: { name: 'ci' },
      data,
    };
    const dir = folderOf({ s: [header('s', { cwd: shop.dir })], 's.annotations': [note] });
    expect(await lineOf([], dir)).toMatchObject({ committedBy: null, editedBy: null });
  });
});

describe('one absurd figure is named by its file, and stops nothing else', () => {
  const nested = (depth) =>
    `{"type":"tool_call","id":"c","callId":"c","input":${'['.repeat(depth)}${']'.repeat(depth)}}\n`;

  test.each([
    ['tokens', inference('bad', 2 ** 64, 1)],
    ['tokens that a double holds', inference('bad', 1, 2 ** 53 - 1)],
    ['a total', info('bad', { usage: { cacheReadTokens: 1e300 } })],
    ['a cost', inference('bad', 1, 1, { cost: { amount: -1.7e308, currency: 'USD' } })],
    ['an exit code', toolResult('c', { exec: { exitCode: 2 ** 70 } })],
    ['a depth', nested(100_000)],
  ])('%s', async (_, line) => {
    const from = [
      streamOf([line, asked('p', 'Pears'), inference('i', 7, 1)]),
      makeHome({ one: turn(0, 'Pears', 'Yes') }),
    ];
    const diagnostics = [{ file: join(from[0], 's.jsonl'), line: 2, message: expect.stringContaining('limit') }];
    expect(await library.usageReport({ from })).toMatchObject({
      totals: { inputTokens: 107, incomplete: true },
      diagnostics,
    });
    expect(await library.searchSessions({ from, text: 'Pears' })).toMatchObject({ hits: [{}, {}], diagnostics });
    expect(await library.writeTables({ from, output: scratch() })).toMatchObject({ diagnostics });
    expect(await shown(from[0])).toContain('Pears');
  });

  test('the deepest line that is taken, and a very long list of losses, can be shown', async () => {
    const missing = Array.from({ length: 200_000 }, (_, at) => `loss${at}`);
    const dir = streamOf([nested(1023), info('m', { missing }), asked('p', 'Pears')]);
    for (const format of [...FOR_PEOPLE, 'jsonl'])
      expect(await shown(dir, format, { redact: ['x{9}'] })).toContain('Pears');
    expect(await rowsOf(dir, 'select call_id from tool_calls')).toEqual([{ call_id: 'c' }]);
  });

  test('subagents past the limit of depth are counted, and shown by themselves', async () => {
    const name = (depth) => (depth === 0 ? 's' : `s${depth}`);
    const parentOf = (depth) => depth > 0 && { parent: { session: ref(name(depth - 1)), kind: 'subagent' } };
    const streams = Array.from({ length: 40 }, (_, depth) => [
      name(depth),
      [header(name(depth), parentOf(depth)), said('a', `Level ${depth}.`), inference('i', 1, 1)],
    ]);
    const dir = folderOf(Object.fromEntries(streams));
    const { stdout, stderr } = run(['show', 's', '--from', dir]);
    expect(stdout.match(/Level \d+/g).sort()).toEqual(
      Array.from({ length: 33 }, (_, depth) => `Level ${depth}`).sort(),
    );
    expect(stderr).toMatch(/s33\.jsonl.*limit of 32.*show s\/s33/);
    expect(await shown(dir, 'text', { ref: 's/s33' })).toContain('Level 39.');
    expect((await totalsOf(dir)).inputTokens).toBe(40);
  });
});

test("another producer's change counts with or without a call, and its patch is searched", async () => {
  const change = (id, path, fields) => ({
    type: 'file_change',
    id,
    path,
    op: 'modify',
    status: 'applied',
    patch: `@@ -1 +1 @@\n-old\n+${id}\n`,
    ...fields,
  });
  const records = [
    header('one', { cwd: '/srv/shop' }),
    asked('p', 'Fix it.'),
    toolCall('c', { name: 'patcher', input: { note: 'plain' } }),
    change('withCall', '/srv/shop/cart.js', { callId: 'c' }),
    change('withoutCall', '/srv/shop/tax.js'),
  ];
  const from = [write(scratch('one.jsonl'), records.map((record) => `${JSON.stringify(record)}\n`).join(''))];
  expect(run(['show', '--from', ...from, '-f', 'brief']).stdout).toMatch(/`cart.js`: 1 edit.*\n.*`tax.js`: 1 edit/);
  for (const text of ['withCall', 'withoutCall']) {
    const { hits } = await library.searchSessions({ from, text });
    expect(hits).toMatchObject([{ kind: 'tool-input', recordId: text }]);
    expect(run(['show', hits[0].ref, '--from', ...from]).stdout).toContain(`+${text}`);
  }
});
