import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { explainTokens, readTranscript, usageReport } from '../dist/index.js';
import { run } from './support/command.js';
import { capturesIn, fixture, readJson, SAMPLE } from './support/files.js';
import { exported, makeHome } from './support/home.js';
import { HOSTILE } from './support/hostile.js';
import { message, native, step, text, tokens } from './support/journal.js';
import { INSTRUCTIONS, Metered, textOfSize } from './support/metered.js';
import { PASSWORD } from './support/secrets.js';
import { asked, folderOf, header, inference, said, toolCall, toolResult } from './support/streams.js';

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const homeOf = ({ records }) => makeHome({ one: records });
const explain = (session, options) => explainTokens({ from: [homeOf(session)], ...options });
const found = ({ findings }) => findings.map(({ kind, tokens }) => [kind, tokens]);
const near = (tokens) => ({ asymmetricMatch: (value) => Math.abs(value / tokens - 1) < 0.02 });
const LOG = textOfSize(8000);

async function expectSameAsUsage(options) {
  const [{ parts, findings }, { totals }] = await Promise.all([explainTokens(options), usageReport(options)]);
  expect(
    ['cachedTokens', 'uncachedTokens', 'outputTokens', 'tokens'].map((name) => sum(parts, (part) => part[name])),
  ).toEqual([
    totals.cacheReadTokens,
    totals.inputTokens - totals.cacheReadTokens,
    totals.outputTokens,
    totals.inputTokens + totals.outputTokens,
  ]);
  expect(parts.filter(({ tokens }) => !Number.isInteger(tokens) || tokens <= 0)).toEqual([]);
  return findings;
}

describe('the parts', () => {
  const captures = [SAMPLE, ...capturesIn(fixture('captures')).map((name) => fixture(`captures/${name}`))];
  test.each(captures)('add up to usage, and show accepts each reference, in %s', async (home) => {
    const findings = await expectSameAsUsage({ from: [home], since: '2020-01' });
    for (const { refs } of findings) await readTranscript({ from: [home], ref: refs[0] });
  });

  test('add up whatever the provider reports', () => {
    const usage = fc.tuple(fc.nat(50_000), fc.nat(500), fc.nat(50_000)).map((counts) => tokens(...counts));
    const move = fc.constantFrom('ask', 'reply', 'run', 'compact', 'undo', 'fail');
    return fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(move, usage), { maxLength: 12 }), async (moves) => {
        const session = new Metered().ask().reply();
        for (const [at, [name, reported]] of moves.entries()) {
          if (name === 'run') session.run('ls', LOG);
          else (name === 'undo' ? session.ask() : session)[name]();
          session.records.push(...step(`odd${at}`, [], { usage: reported, turnId: '99', number: at }));
        }
        await expectSameAsUsage({ from: [homeOf(session)], cache: false });
      }),
      { numRuns: 25 },
    );
  });

  test('charge each text once for every request that carried it', async () => {
    const { parts, findings } = await explain(new Metered().ask(textOfSize(100)).run('ls', textOfSize(500)).reply());
    expect(parts).toMatchObject([
      { kind: 'instructions', tokens: 2 * INSTRUCTIONS, cachedTokens: INSTRUCTIONS, uncachedTokens: INSTRUCTIONS },
      { kind: 'tool-output', tool: 'Bash', tokens: 500, cachedTokens: 0, isEstimate: true },
      { kind: 'prompts', tokens: 200 },
      { kind: 'replies', outputTokens: 20, uncachedTokens: 5 },
    ]);
    expect(findings).toEqual([]);
  });

  test('give an image what its words leave, and admit a rise that nothing explains', async () => {
    const image = { type: 'image_url', imageUrl: { url: 'data:image/png;base64,AAAA' } };
    const { records } = new Metered().ask().reply();
    records.push(message({ role: 'user', content: [text(textOfSize(5)), image], origin: { kind: 'user' } }));
    records.push(...step('a', [], { usage: tokens(INSTRUCTIONS + 25 + 1500, 1), turnId: '1' }));
    records.push(...step('b', [], { usage: tokens(INSTRUCTIONS + 25 + 1500 + 700, 1), turnId: '1', number: 2 }));
    const { parts } = await explain({ records });
    expect(parts.slice(1, 3)).toMatchObject([
      { kind: 'images', tokens: 3000 },
      { kind: 'unexplained', tokens: 700 },
    ]);
  });
});

describe('a finding', () => {
  test.each(['large-output', 'subagent'])("is within 5%% of the model's own count, in real Kimi's %s", async (name) => {
    const home = fixture(`planted/${name}`);
    const { planted } = readJson(join(home, 'truth.json')).actions.find(({ kind }) => kind === 'planted');
    const { findings } = await explainTokens({ from: [home] });
    expect(findings.map(({ kind }) => kind)).toEqual(planted.map(([kind]) => kind));
    for (const [at, [, counted]] of planted.entries())
      expect(Math.abs(findings[at].tokens / counted - 1)).toBeLessThan(0.05);
    expect((await explainTokens({ from: [(await exported(home)).bundle] })).findings).toEqual(findings);
  });

  test.each([
    ['to the end', (session) => session, 4],
    ['until an undo', (session) => session.undo(), 2],
    ['until a compaction', (session) => session.compact(), 2],
  ])('charges a large output %s', async (_, then, requests) => {
    const session = then(new Metered().ask().reply().ask().run('cat log', LOG).run('ls', 'a').reply());
    expect(found(await explain(session.ask().run('pwd', 'b').reply()))).toEqual([
      ['large-output', near(requests * 8000)],
    ]);
  });

  test("calls one call both failing and repeated, whatever its timings and Kimi's reminder", async () => {
    const session = new Metered().ask();
    const reminder = '\n\n<system-reminder>\nThe same tool call has been repeated.\n</system-reminder>';
    for (const end of ['1 ms', '2 ms', `3 ms${reminder}`])
      session.run('make', textOfSize(1000) + end, { isError: true });
    const report = await explain(session.reply());
    expect(found(report)).toEqual([
      ['failing-call', near(6 * 1010)],
      ['repeated-call', near(3 * 1010)],
    ]);
    expect(report.findings[0]).toMatchObject({
      refs: { length: 3 },
      message: expect.stringMatching(/^Bash \(make\) failed 3/),
    });
  });

  test('is not made of a call whose result changes, or of failures between successes', async () => {
    const session = new Metered().ask();
    for (const letter of 'abc')
      session.run('make', textOfSize(50, letter)).run(`cat ${letter}`, 'No.', { isError: true });
    expect(found(await explain(session.reply()))).toEqual([]);
  });

  test.each([
    [90, undefined, /after a pause of 1h 30m/],
    [0, 'coder-2', /after a change of the model/],
    [0, undefined, /for no recorded reason/],
  ])('names what came before a cache miss: %i minutes, model %s', async (minutes, model, cause) => {
    const session = new Metered().ask(textOfSize(6000)).reply().ask().reply().pause(minutes, model).ask().reply();
    const { findings } = await explain(session);
    expect(findings).toMatchObject([{ kind: 'cache-miss', tokens: 8020, message: expect.stringMatching(cause) }]);
  });

  test('sizes failed attempts by the one that got through', async () => {
    const { findings, totals } = await explain(new Metered().ask().fail().fail().fail().reply());
    expect(findings).toMatchObject([{ kind: 'retries', tokens: 3 * (INSTRUCTIONS + 10), isEstimate: true }]);
    expect(totals.incomplete).toBe(true);
  });

  test('tells of a long context, but not of what a large output explains', async () => {
    const long = new Metered().ask(textOfSize(117_990)).reply().ask().reply();
    expect(found(await explain(long))).toEqual([['long-context', 19_990 + 20_010]]);
    const large = new Metered().ask().run('cat log', textOfSize(120_000)).reply();
    expect(found(await explain(large))).toEqual([['large-output', near(120_000)]]);
  });

  test("tells of subagents that took much, and counts them in their caller's turn", async () => {
    const main = new Metered().ask().reply().ask();
    main.records.push(native('subagent.spawned', { subagentId: 'agent-0' }));
    const child = new Metered({ now: main.now }).ask(textOfSize(8000)).reply();
    const from = [makeHome({ one: { lanes: { main: main.reply().records, 'agent-0': child.records } } })];
    expect((await explainTokens({ from })).findings).toMatchObject([
      { kind: 'subagents', tokens: 10_010, refs: ['one/agent-0'] },
    ]);
    for (const { key, inputTokens } of (await usageReport({ from, by: 'turn' })).rows)
      expect(await explainTokens({ from, ref: key })).toMatchObject({ ref: key, totals: { inputTokens } });
    expect((await explainTokens({ from, ref: 'one/agent-0' })).totals.inputTokens).toBe(10_000);
  });
});

test.each([true, false])("another agent's stream is explained, with each request first: %s", async (isFirst) => {
  const request = (id, input, own) => (isFirst ? [inference(id, input, 5), ...own] : [...own, inference(id, input, 5)]);
  const output = toolResult('a', { content: [{ type: 'text', text: LOG }] });
  const stream = [
    header('run'),
    asked('q', textOfSize(10)),
    ...request('i1', 1010, [toolCall('a')]),
    output,
    ...request('i2', 9011, [said('r1', textOfSize(10))]),
    asked('q2', textOfSize(10)),
    ...request('i3', 9031, [said('r2', textOfSize(3000))]),
  ];
  const report = await explainTokens({ from: [folderOf({ run: stream })] });
  expect(found(report)).toEqual([['large-output', 16_000]]);
  expect(report.parts[1]).toMatchObject({ kind: 'unexplained', tokens: 3000 });
});

test('a period charges only its requests, for texts that came before it too', async () => {
  const session = new Metered()
    .ask()
    .run('cat log', LOG)
    .reply()
    .pause(2 * 24 * 60)
    .ask()
    .reply();
  const report = await explain(session, { since: '2026-03-02' });
  expect(found(report).sort()).toEqual([
    ['cache-miss', near(10_016)],
    ['large-output', near(8000)],
  ]);
});

describe('the command', () => {
  test('explains the latest session by default, within 80 columns', () => {
    const [early, late] = [new Metered({ now: 1e12 }).ask().reply(), new Metered().ask().run('cat log', LOG).reply()];
    const { status, stdout } = run(['explain', '--from', makeHome({ a: early.records, b: late.records })]);
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/^b [^]*Output of Bash +~8,00\d[^]*large-output[^]*b\/main#L/),
    ]);
    expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  });

  test("shows no secret and no control character from a call's words", () => {
    const session = new Metered()
      .ask()
      .run(`login ${PASSWORD} ${HOSTILE}`, LOG)
      .run('env', `DB_PASSWORD=${PASSWORD}\n`);
    const { stdout } = run(['explain', '--from', homeOf(session.reply())]);
    expect(stdout).toContain('login [REDACTED');
    expect([PASSWORD, '\x1b'].filter((text) => stdout.includes(text))).toEqual([]);
  });

  test('says why much is not explained, where the system prompt is a stand-in', () => {
    expect(run(['explain', '--from', SAMPLE]).stdout).toMatch(/Not explained +\d[^]*whose text the records lack/);
  });

  test('refuses a record that is not there', () => {
    const { status, stderr } = run(['explain', 'one#L999', '--from', homeOf(new Metered().ask().reply())]);
    expect([status, stderr]).toEqual([2, expect.stringContaining('has no record "L999"')]);
  });
});
