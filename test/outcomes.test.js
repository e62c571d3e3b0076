// One status for each turn, call and subagent, the same in every view.
import { appendFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { listSessions, readTranscript, searchSessions, usageReport } from '../dist/index.js';
import { run } from './support/command.js';
import { fixture, readJson } from './support/files.js';
import { exported, makeHome, wireOf } from './support/home.js';
import {
  at,
  begin,
  call,
  end,
  message,
  native,
  prompt,
  request,
  result,
  step,
  text,
  tokens,
  toolStep,
  turn,
} from './support/journal.js';

const ended = (reason, error) => native('turn.ended', { turnId: 0, reason, error });
const asking = [prompt('Q'), begin('a'), request('0.1')];
const calling = [prompt('Q'), ...step('a', [call('a', 'c', 'Bash', { command: 'make' })]).slice(0, -1)];
const entriesOf = async (home) => (await readTranscript({ from: [home], ref: 'last' })).entries;
const callsOf = async (home) => (await entriesOf(home)).filter(({ kind }) => kind === 'tool');
const shown = (home, ...flags) => run(['show', '--from', home, ...flags]).stdout;

test.each([
  ['completed', 'its last reply', turn(0, 'Q', 'A')],
  ['completed', 'a cancel that came too late', [...turn(0, 'Q', 'A'), native('turn.cancel')]],
  ['failed', 'turn.ended', [...asking, ended('failed', { code: 'provider.api_error', message: '500' })]],
  ['cancelled', 'turn.ended', [...asking, ended('cancelled')]],
  ['cancelled', 'turn.cancel alone', [...asking, native('turn.cancel', { target: 'active' })]],
  ['unfinished', 'the cancel of a queued prompt', [...asking, native('turn.cancel', { target: 'queued' })]],
  ['blocked', 'turn.ended', [...asking, ended('blocked')]],
  ['unfinished', 'a stop inside a step', asking],
  [
    'unfinished',
    'a stop between steps',
    [...calling, result('c', 'ok'), end('a', tokens(1, 1), { finishReason: 'tool_use' })],
  ],
  ['unknown', 'a damaged last line', [...asking, '{"type":"turn.en\n']],
  ['unknown', 'a reason from a later release', [...asking, ended('evaporated')]],
  ['undone', 'an undo', [...turn(0, 'Q', 'A'), native('context.undo', { count: 1 })]],
])('a turn is %s by %s, in every view of a home and its bundle', async (status, _, lines) => {
  const home = makeHome({ one: lines });
  for (const source of [home, (await exported(home)).bundle]) {
    const from = [source];
    expect([
      (await entriesOf(source))[0].turn.status,
      (await listSessions({ from })).sessions[0].status,
      (await usageReport({ from, by: 'turn' })).rows[0].status,
      (await searchSessions({ from, text: 'Q' })).hits[0].turnStatus,
    ]).toEqual([status, status, status, status]);
  }
  if (status !== 'completed' && status !== 'unknown')
    for (const format of ['text', 'markdown', 'html'])
      expect(shown(home, '-f', format).split('</style>').at(-1)).toContain(status);
});

test.each([
  ['completed', 'Bash', 'built', false],
  ['failed', 'Bash', 'Command failed with exit code: 2.', true],
  ['cancelled', 'Bash', 'half of it\nInterrupted by user', true],
  ['cancelled', 'Read', 'Tool "Read" was aborted', true],
  ['rejected', 'Bash', 'Tool "Bash" was not run because the user rejected the approval request.', true],
  ['blocked', 'Bash', 'Blocked by PreToolUse hook', true],
  ['rejected', 'ExitPlanMode', 'User rejected the plan. Ask what to change.', false],
  ['completed', 'Read', 'User rejected the plan. These words are just in a file.', false],
  [
    'failed',
    'AgentSwarm',
    '<r>\n<subagent agent_id="a" outcome="completed">\n<subagent agent_id="b" outcome="failed">',
    false,
  ],
])('a call is %s: %s says %j', async (status, name, output, isError) => {
  const home = makeHome({ one: [prompt('Q'), ...toolStep('a', name, { command: 'make' }, output, { isError })] });
  expect(await callsOf(home)).toMatchObject([{ status }]);
});

test('a call with no result takes after its turn', async () => {
  expect(await callsOf(makeHome({ one: calling }))).toMatchObject([{ status: 'unfinished' }]);
  expect(await callsOf(makeHome({ one: [...calling, ended('cancelled')] }))).toMatchObject([{ status: 'cancelled' }]);
});

test('every turn that was cancelled in real Kimi says so', async () => {
  const home = fixture('captures/0.37.0/cancel');
  const { actions } = readJson(`${home}/truth.json`);
  const expected = actions.flatMap(({ kind }, index) =>
    kind === 'prompt' ? [actions[index + 1]?.kind === 'cancel' ? 'cancelled' : 'completed'] : [],
  );
  expect(expected).toContain('cancelled');
  expect((await entriesOf(home)).flatMap((entry) => entry.turn?.status ?? [])).toEqual(expected);
});

test('an undo leaves the edit in the file, and takes the subagent with it', async () => {
  const home = fixture('captures/0.43.1/undo');
  expect(shown(home)).toMatch(/Edit src\/tax\.js.*undone, but the edit stays in the file/);
  expect((await entriesOf(home)).flatMap(({ runs }) => runs)).toMatchObject([
    { status: 'undone', outcome: 'completed' },
  ]);
  expect(run(['search', '--file', 'tax.js', '--from', home]).stdout).toMatch(/applied edit.*turn undone, edit stays/);
});

test('a message that never reached the model is shown and found as such, and one that did is not', async () => {
  const steered = (words, id) => native('prompt.steered', { promptIds: [id], messageId: id, content: [text(words)] });
  const delivered = message({ role: 'user', id: 'm1', content: [text('Use spaces')], origin: { kind: 'user' } });
  const home = makeHome({ one: [...calling, steered('Use spaces', 'm1'), delivered, steered('Use tabs', 'm2')] });
  expect(shown(home)).toMatch(/Not delivered.*\s+Use tabs/);
  const { hits } = await searchSessions({ from: [home], text: 'Use' });
  expect(hits.map(({ kind, snippet }) => [kind, snippet])).toEqual([
    ['prompt', 'Use spaces'],
    ['undelivered', 'Use tabs'],
  ]);
  expect(run(['show', hits[1].ref, '--from', home]).stdout).toContain('Use tabs');
});

test('a compaction shows its summary, its instruction, its trigger and its counts', () => {
  const counts = { compactedCount: 7, tokensBefore: 12_000, tokensAfter: 900 };
  const home = makeHome({
    one: [
      ...turn(0, 'Q', 'A'),
      native('full_compaction.begin', { source: 'manual', instruction: 'keep the tax rate' }),
      native('context.apply_compaction', {
        summary: 'Tax is 19%.',
        contextSummary: 'Go on from this: Tax is 19%.',
        ...counts,
      }),
    ],
  });
  for (const format of ['text', 'markdown', 'html'])
    for (const fact of ['Tax is 19%', 'keep the tax rate', 'manual', '7 messages', '12,000', '900'])
      expect(shown(home, '-f', format).split('</style>').at(-1)).toContain(fact);
});

test('an imported summary is no prompt', async () => {
  const lead = '<system>Previous context has been compacted. Here is the compaction output:</system>';
  const lines = [
    message({ role: 'user', content: [text(lead), text('The cart works.')] }),
    message({ role: 'user', content: [text('Now the tax.')] }),
  ];
  const from = [makeHome({ one: lines })];
  expect((await listSessions({ from })).sessions).toMatchObject([{ prompts: 1, title: 'Now the tax.' }]);
  expect((await searchSessions({ from, text: 'cart works' })).hits).toMatchObject([{ kind: 'summary' }]);
});

test('a subagent that no call names stands by itself', async () => {
  const main = [prompt('Q'), ...toolStep('a', 'Bash', { command: 'make' }, 'built')];
  const home = makeHome({ one: { lanes: { main, child: at('2026-03-01T12:00:01Z', turn(0, 'Task', 'Done')) } } });
  expect((await callsOf(home))[0].runs).toEqual([]);
  expect((await entriesOf(home)).flatMap(({ runs }) => runs)).toMatchObject([{ agentId: 'child', unlinked: true }]);
});

test('a reused call ID is paired by its step in the views, and stays unpaired in the stream', async () => {
  const making = (uuid, command, output, isError) =>
    step(uuid, [call(uuid, 'Bash:0', 'Bash', { command }), result('Bash:0', output, { isError })]);
  const home = makeHome({
    one: [
      prompt('Q'),
      ...making('a', 'make', 'built'),
      ...making('b', 'make check', 'Command failed with exit code: 2.', true),
    ],
  });
  const { bundle, stream } = await exported(home);
  for (const source of [home, bundle])
    expect((await callsOf(source)).map(({ call: { input }, status }) => [input.command, status])).toEqual([
      ['make', 'completed'],
      ['make check', 'failed'],
    ]);
  expect(
    stream()
      .filter(({ type }) => type === 'tool_result')
      .map(({ callId }) => callId),
  ).toEqual([undefined, undefined]);
});

test('bytes after the last line end are noted by every view', async () => {
  const home = makeHome({ one: turn(0, 'Q', 'A') });
  appendFileSync(wireOf(home), '{"type":"tu');
  for (const source of [home, (await exported(home)).bundle])
    for (const args of [['list'], ['usage'], ['show'], ['search', 'Q']]) {
      const { status, stdout, stderr } = run([...args, '--from', source]);
      expect([status, stdout + stderr]).toEqual([0, expect.stringContaining('11 bytes')]);
    }
});

describe('Kimi Work', () => {
  const home = makeHome({
    'conv-1': {
      lanes: { main: turn(0, '<meta awareness="low" />\nSum it up.', 'A') },
      state: { cwd: undefined, custom: { workspacePath: '/srv/reports' } },
    },
    ...Object.fromEntries(
      ['ctitle-1', 'sklsum-1', 'dvlt-1'].map((id) => [id, at('2026-03-02T00:00:00Z', turn(0, 'A job', 'A'))]),
    ),
  });

  test("the app's own jobs count, are marked, and are not listed", async () => {
    expect(await listSessions({ from: [home] })).toMatchObject({
      sessions: [{ id: 'conv-1', title: 'Sum it up.', project: '/srv/reports' }],
      appJobs: 3,
    });
    expect((await listSessions({ from: [home], all: true })).sessions).toHaveLength(4);
    const { rows, totals } = await usageReport({ from: [home], by: 'session' });
    expect([totals.inputTokens, rows.filter(({ appJob }) => appJob).length]).toEqual([400, 3]);
  });

  test('a bare show is the top row of list, and both say how to resume it', () => {
    for (const command of ['list', 'show'])
      expect(run([command, '--from', home]).stdout).toMatch(/cd \/srv\/reports && .*kimi --session conv-1/);
  });
});

describe('a request for approval', () => {
  const asked = native('interaction.request', {
    kind: 'approval',
    toolCallId: 'c',
    request: { toolName: 'Bash', action: 'Running: git gc' },
  });
  const answer = native('permission.record_approval_result', { toolCallId: 'c', result: { decision: 'approved' } });
  const notesOf = async (lines) =>
    (await entriesOf(makeHome({ one: lines }))).flatMap(({ topic, text }) => (topic === 'approval' ? text : []));

  test('is shown if the turn stops before the answer, since Kimi then records no call', async () => {
    for (const ending of [[ended('cancelled')], []])
      expect(await notesOf([...asking, asked, ...ending])).toEqual([
        'Approval asked, and not answered: Running: git gc',
      ]);
  });

  test('gives way to its answer, and to its call', async () => {
    const made = call('a', 'c', 'Bash', { command: 'git gc' });
    expect(await notesOf([...asking, asked, answer])).toEqual(['Approval approved: c']);
    expect(await notesOf([...asking, asked, answer, made])).toEqual([]);
    expect(await notesOf([...asking, asked, made])).toEqual([]);
    expect(await notesOf([...asking, made, asked])).toEqual([]);
  });
});
