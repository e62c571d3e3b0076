// A person's rule applies to people's text, and to nothing else.
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listSessions, readTranscript, searchSessions, usageReport, verifyBundle } from '../dist/index.js';
import { run } from './support/command.js';
import {
  allText,
  capturesIn,
  filesIn,
  fixture,
  linesOf,
  readJsonl,
  SAMPLE,
  scratch,
  slashed,
  write,
} from './support/files.js';
import { expectValid, exported, makeHome, mapped } from './support/home.js';
import { journal, message, native, prompt, step, part, toolStep, turn } from './support/journal.js';
import { markerOf, redactorWith } from './support/secrets.js';

const HOMES = [SAMPLE, ...capturesIn(fixture('captures')).map((name) => fixture(join('captures', name)))];
const PATTERNS = [
  'input',
  '[0-9]+',
  'main',
  '/home/dev',
  String.raw`\w+`,
  '[a-z]+',
  '[^ ]+',
  '/',
  'e',
  '[-_.:]',
  '[^]+',
  '"',
];

/** What is no person's text. Commits are left out: they are read from a command and its output, which are. */
const skeletonOf = (path) =>
  readJsonl(path)
    .filter(({ type, id, repos }) => type !== 'vcs' && id !== 'losses' && (type === 'session' || !repos))
    .map((record) => ({
      ...Object.fromEntries(
        'type id ts turnId inferenceId callId nativeCallId copiedFrom role author origin kind status truncated usage model sessionId namespace decision stopReason'
          .split(' ')
          .map((key) => [key, record[key]]),
      ),
      parent: record.parent && { ...record.parent, role: undefined },
      subagent: record.subagent?.session,
      exitCode: record.exec?.exitCode,
      isAbsolute: [record.cwd, record.path, record.locations?.[0].path].map((text) => text?.startsWith('/')),
      media: record.content?.map(({ type, data, mimeType }) => [type, data, mimeType]),
    }));
const streamsIn = (bundle) => filesIn(bundle).filter((path) => path.startsWith('sessions/'));
const skeletonsOf = (bundle) => streamsIn(bundle).map((path) => [path, skeletonOf(join(bundle, path))]);

async function countsOf(source, redact) {
  const options = { from: [source], redact, cache: false };
  const withoutText = (value) =>
    JSON.stringify(value, (key, item) => (['title', 'prompt', 'project', 'label'].includes(key) ? undefined : item));
  const { sessions } = await listSessions(options);
  const { rows, totals } = await usageReport({ ...options, by: 'turn' });
  const shape = ({ kind, records, runs }) => [kind, records[0].id, runs.map(({ entries }) => entries.map(shape))];
  const { entries } = await readTranscript({ ...options, ref: sessions[0].id });
  return { sessions: withoutText(sessions), rows: withoutText(rows), totals, entries: entries.map(shape) };
}

test('no pattern changes a key, ID, join or count, or makes a bundle invalid', { timeout: 120_000 }, async () => {
  const pattern = fc.oneof(fc.constantFrom(...PATTERNS), fc.stringMatching(/^[a-z0-9]{1,3}$/));
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...HOMES), pattern, async (home, rule) => {
      const redact = [rule];
      const [plain, ruled] = [
        await exported(home, { profile: '0.1' }),
        await exported(home, { profile: '0.1', redact }),
      ];
      const skeletons = skeletonsOf(plain.bundle);
      expect(skeletonsOf(ruled.bundle)).toEqual(skeletons);
      const { lanes, files } = await verifyBundle({ bundle: ruled.bundle, sources: [home] });
      expect([...lanes, ...files].filter(({ status }) => status !== 'same')).toEqual([]);
      const counts = await countsOf(home, []);
      for (const source of [home, plain.bundle]) expect(await countsOf(source, redact)).toEqual(counts);

      // The rule is added to a bundle whose home is gone.
      await exported(makeHome({ zzz: turn(0, 'Q', 'A') }), { profile: '0.1', output: plain.bundle, redact });
      expect(skeletonsOf(plain.bundle).filter(([path]) => !path.includes('/zzz/'))).toEqual(skeletons);
    }),
    {
      numRuns: 14,
      examples: [
        [SAMPLE, '.'],
        [SAMPLE, '[0-9]+'],
        [fixture('captures/2.1.0/effects'), '[^]'],
        [fixture('captures/2.1.0/upgrade'), '[^ ]+'],
        [fixture('captures/0.10.0/coding'), '/'],
      ],
      endOnFailure: true,
    },
  );
});

test.each(['registry', '0.1'])('%s: a stream that is cleaned line by line stays valid', async (profile) => {
  const { bundle } = await exported(SAMPLE, { profile });
  const { clean } = redactorWith([String.raw`\w+`]);
  for (const path of streamsIn(bundle).map((name) => join(bundle, name))) {
    const lines = linesOf(path).map((line) => `${clean(Buffer.from(line))?.bytes ?? line}\n`);
    const cleaned = write(scratch('stream.jsonl'), lines.join(''));
    expect(skeletonOf(cleaned)).toEqual(skeletonOf(path));
    await expectValid(cleaned);
  }
});

test("a pattern is hidden in all of people's text, keys and unknown records included", async () => {
  const word = 'medlar';
  const call = { type: 'function', id: 'c', name: 'Bash', arguments: JSON.stringify({ [word]: word, id: word }) };
  const main = [
    prompt(word),
    prompt(JSON.stringify({ type: word, sessionId: word, [word]: 1 })),
    ...toolStep('a', `mcp__${word}__find`, { id: word, type: word, model: word, [word]: [{ userId: word }] }, word),
    ...toolStep('b', 'Read', { path: `/${word}/a` }, [{ type: 'text', text: word }]),
    message({ role: 'assistant', content: [], toolCalls: [call] }),
    native('later.release', { id: word, [word]: { status: word } }),
    native('interaction.resolved', { response: { answers: { [word]: word } } }),
    native('file_history.checkpoint', { entries: { [word]: { key: null } } }),
    native('goal.update', { reason: `the ${word} failed` }),
    native('llm.tools_snapshot', {
      tools: [{ name: word, parameters: { properties: { [word]: { default: word } } } }],
    }),
    `{"type":"context.append_message","message":{"text":"${word}`,
    prompt(word),
  ];
  const files = { 'attachments/a.json': JSON.stringify({ id: word, sessionId: word, type: word, [word]: 1 }) };
  const session = {
    lanes: { main },
    state: { title: word, cwd: `/${word}`, custom: { [word]: word, id: word } },
    files,
  };
  const { home, bundle } = await mapped(session, { redact: [word] });
  expect(allText(bundle)).not.toContain(word);
  for (const from of [home, (await exported(home)).bundle])
    expect(JSON.stringify(await readTranscript({ from: [from], ref: 'one', redact: [word] }))).not.toContain(word);
});

test('a word of the format is hidden where it is all that a person wrote', async () => {
  const home = makeHome({ one: turn(0, 'main', 'user') });
  const { hits } = await searchSessions({ from: [home], text: 'REDACTED', redact: ['main', 'user'] });
  expect(hits.map(({ snippet }) => snippet).sort()).toEqual([markerOf('main'), markerOf('user')].sort());
});

test.each([
  ['/home/dev/shop', '/home/dev', '/#/shop'],
  ['C:\\Users\\dev\\shop', String.raw`C:\\Users\\dev`, 'C:\\#\\shop'],
])('%s stays absolute', async (cwd, rule, expected) => {
  const { records } = await mapped({ lanes: { main: turn(0, 'Q', 'A') }, state: { cwd } }, { redact: [rule] });
  expect(records[0].cwd).toBe(expected.replace('#', markerOf(cwd.slice(0, -5))));
});

test('a record that follows a tear keeps its counts', async () => {
  const lines = step('a', [part('a', 'A')]);
  const home = makeHome({ one: [...lines.slice(0, -1), '{"type":"torn","text":"12', journal(lines.at(-1))] });
  const { bundle } = await exported(home, { redact: [String.raw`\w+`] });
  expect((await usageReport({ from: [bundle] })).totals).toMatchObject({ inputTokens: 100, outputTokens: 10 });
});

test("a rule that covers the project's name keeps it out of messages and the cache", async () => {
  const home = makeHome({ one: [...turn(0, 'Q', 'A'), '{"torn\n'] });
  const [env, bundle] = [{ XDG_CACHE_HOME: scratch('cache') }, scratch('bundle')];
  for (const command of [
    ['export', home, '-o', bundle],
    ['list', '--from', home],
    ['usage', '--from', home],
    ['show', '--from', home],
    ['search', 'Q', '--from', home],
    ['show', 'one/absent', '--from', home],
  ])
    for (const flags of [[], ['--json']]) {
      const { stdout, stderr } = run([...command, ...flags, '--redact', 'sho[p]'], { env });
      expect(stdout + stderr, command.join(' ')).not.toContain('shop');
      if (command[0] === 'list')
        expect(slashed(flags.length > 0 ? JSON.parse(stdout).diagnostics[0].file : stderr)).toContain(
          `wd_${markerOf('shop')}_e828acfc792e/one/agents/main/wire.jsonl`,
        );
    }
  expect(allText(env.XDG_CACHE_HOME) + allText(bundle)).not.toContain('shop');
});
