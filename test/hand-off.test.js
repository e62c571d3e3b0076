// `resume --in`. That the real agents take these files is shown by `npm run test:hand-off`.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { resumeSession, UsageError } from '../dist/index.js';
import { run } from './support/command.js';
import {
  copyOf,
  digests,
  edit,
  filesIn,
  fixture,
  readJson,
  readJsonl,
  SAMPLE,
  scratch,
  slashed,
  write,
} from './support/files.js';
import { codesOf, exported, makeHome } from './support/home.js';
import { GIF, ANIMATED_GIF, JPEG, png, WEBPS } from './support/images.js';
import { begin, call, end, message, native, part, prompt, result, step } from './support/journal.js';
import { text, think, toolStep, turn } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';
import { IS_WINDOWS, testOnPosix } from './support/systems.js';

const AGENTS = ['claude-code', 'codex', 'opencode'];
const PIXEL = png(1, 1).toString('base64');
const image = (url = `data:image/png;base64,${PIXEL}`) => ({ type: 'image_url', imageUrl: { url } });

const handOff = (from, options) =>
  resumeSession({
    from: [from],
    ref: 'last',
    agent: 'claude-code',
    output: scratch('s.jsonl'),
    cache: false,
    ...options,
  });

/** Claude Code's messages after our note, each as a line. */
async function carried(session, options) {
  const report = await handOff(typeof session === 'string' ? session : makeHome({ one: session }), options);
  const messages = readJsonl(report.file).flatMap(({ message }) => message ?? []);
  const wordsOf = (content) => (typeof content === 'string' ? content : content.map(blockText).join('|'));
  const blockText = ({ type, text, name, content, is_error }) =>
    type === 'tool_result' ? `${is_error ? '✗' : '✓'} ${wordsOf(content)}` : (text ?? (name ? `${name}()` : type));
  const [note, ...lines] = messages.map(({ role, content }) => `${role}: ${wordsOf(content)}`);
  return { ...report, messages, note, lines };
}

const compaction = (fields) => native('context.apply_compaction', { summary: 'So far.', ...fields });
const reminder = prompt('<system-reminder>Mind the date.</system-reminder>', { kind: 'injection', variant: 'date' });

describe('the live context', () => {
  test('has no thinking, reminder, failed attempt or undone turn', async () => {
    const { lines, left, note } = await carried([
      [prompt('One.'), reminder, begin('x'), part('x', 'Broken o'), end('x', undefined, { finishReason: 'error' })],
      step('a', [part('a', think('Hm.', { encrypted: 'SIG' })), part('a', 'First.')]),
      [...turn(1, 'Two.', 'Second.'), native('context.undo', { count: 1 })],
      [prompt('Three.'), ...toolStep('b', 'Bash', {}, 'out\n\n<system-reminder>Stop repeating.</system-reminder>')],
    ]);
    expect(note).toMatch(/began in Kimi Code, as session one.*tool names/);
    expect(lines).toEqual(['user: One.', 'assistant: First.', 'user: Three.', 'assistant: Bash()', 'user: ✓ out']);
    expect(left).toEqual({ thinking: 1, reminders: 2, failedAttempts: 1, undone: 2 });
  });

  test('keeps a skill, what a hook said, and imported context', async () => {
    const imported = '<imported_context source="a">b</imported_context>';
    const skill = prompt('Skill.', { kind: 'skill_activation', trigger: 'model-tool' });
    const { lines } = await carried([prompt(imported), prompt('Hook.', { kind: 'hook_result' }), prompt('Go.'), skill]);
    expect(lines).toEqual([imported, 'Hook.', 'Go.', 'Skill.'].map((words) => `user: ${words}`));
  });

  const three = [turn(0, 'A?', 'A.'), turn(1, 'B?', 'B.'), turn(2, 'C?', 'C.')];
  const wrapped = { contextSummary: 'Compacted:\nSo far.\n\n## Context Recovery\nRead wire.jsonl.' };
  test.each([
    ['all prompts', { keptUserMessageCount: 3 }, ['A?', 'B?', 'C?']],
    ['the oldest and the newest', { keptUserMessageCount: 2, keptHeadUserMessageCount: 1 }, ['A?', 'C?']],
  ])('after a compaction that kept %s', async (_, counts, kept) => {
    const { lines, left } = await carried([...three, compaction({ ...wrapped, ...counts }), turn(3, 'D?', 'D.')]);
    const users = [...kept, 'Compacted:\nSo far.', 'D?'].map((words) => `user: ${words}`);
    expect(lines).toEqual([...users, 'assistant: D.']);
    expect(left.compacted).toBe(6 - kept.length);
  });

  test('is the same from streams that an earlier release wrote, without their bundle', async () => {
    const { home, bundle } = await exported(makeHome({ one: [...three, compaction({ compactedCount: 4 })].flat() }));
    const streams = copyOf(join(bundle, 'sessions'));
    for (const file of filesIn(streams))
      edit(join(streams, file), (lines) => lines.replace(/(keptFrom|hasNotes|hasState)"/g, 'unread-$1"'));
    const [native, { lines, left, diagnostics }] = [await carried(home), await carried(streams)];
    expect(native.left.compacted).toBeGreaterThan(0);
    expect({ lines, left }).toEqual({ lines: native.lines, left: native.left });
    expect(codesOf({ diagnostics })).toEqual(codesOf(native));
  });

  test('after a compaction before 0.21, which kept the last messages', async () => {
    const { lines } = await carried([...three, compaction({ compactedCount: 4 })]);
    expect(lines).toEqual([expect.stringMatching(/summary.*\|So far\./), 'user: C?', 'assistant: C.']);
  });

  test('after it was cleared', async () => {
    const { lines, left } = await carried([turn(0, 'A?', 'A.'), native('context.clear'), turn(1, 'B?', 'B.')]);
    expect([lines, left]).toEqual([['user: B?', 'assistant: B.'], { cleared: 2 }]);
  });

  test('steps stay apart, also where one opens with thinking alone', async () => {
    const second = step('b', [part('b', think('Hm.')), call('b', 'c', 'Grep', {}), result('c', 'two')]);
    const { lines } = await carried([prompt('Go.'), toolStep('a', 'Read', {}, 'one'), second]);
    expect(lines.slice(1)).toEqual(['assistant: Read()', 'user: ✓ one', 'assistant: Grep()', 'user: ✓ two']);
  });

  test('a subagent is its call and its result', async () => {
    const lanes = {
      main: [prompt('Go.'), toolStep('a', 'Agent', { prompt: 'Look.' }, 'agent_id: agent-0\n\nFound it.')],
      'agent-0': [prompt('Look.'), toolStep('b', 'Grep', {}, 'A long listing')],
    };
    const { lines, left } = await carried({ lanes });
    expect(lines).toEqual(['user: Go.', 'assistant: Agent()', 'user: ✓ agent_id: agent-0\n\nFound it.']);
    expect(left).toEqual({ subagents: 1 });
  });

  test('images travel in prompts and results, and what cannot is named', async () => {
    const content = [
      text('See.'),
      image(),
      image('https://example.invalid/a.png'),
      image('data:image/bmp;base64,AAAA'),
    ];
    const { lines, left } = await carried([
      message({ role: 'user', content, origin: { kind: 'user' } }),
      toolStep('a', 'ReadMediaFile', {}, [image()]),
      toolStep('b', 'mcp__shot', {}, [image()], { isError: true }),
    ]);
    expect(lines[0]).toMatch(/^user: See\.\|image\|\[An attachment was here.*\|\[An image was here/);
    expect([lines[2], lines[4]]).toEqual(['user: ✓ image', expect.stringMatching(/✗ \[An image was here/)]);
    expect(left.media).toBe(3);
  });

  test('a file that was read in part is said to be', async () => {
    const note = '<system>Max 1000 lines reached.</system>';
    const { lines } = await carried([prompt('Go.'), toolStep('a', 'Read', { path: 'a' }, '1\ta', { note })]);
    expect(lines.at(-1)).toMatch(/1\ta\|.*only a part/);
  });
});

describe('prompts that had no room at a compaction', () => {
  // Kimi keeps 2,000 tokens of the oldest and 18,000 of the newest. A token is four ASCII characters or one other,
  // and each message that stays whole costs one more. `npm run test:hand-off` holds this to Kimi itself.
  const digits = Array.from({ length: 30_000 }, (_, n) => `${n},`).join('');
  const cut = (all, oldest) => compaction({ ...wrapped, keptUserMessageCount: all, keptHeadUserMessageCount: oldest });
  const wrapped = { contextSummary: 'Compacted.' };
  const promptsOf = async (session) =>
    (await carried(session)).lines.slice(0, -1).map((line) => line.slice(6).replace(/\[A part of[^\]]*\]/g, '…'));

  test('one long paste keeps its start and its end', async () => {
    const session = [prompt(digits), cut(2, 1)];
    expect(await promptsOf(session)).toEqual([`${digits.slice(0, 8000)}|…|${digits.slice(-72_000)}`]);
    expect((await carried(session)).left).toEqual({ cutPrompts: 1 });
  });

  test('the prompts at both edges are cut, and those between them are gone', async () => {
    const chinese = Array.from({ length: 30_000 }, (_, n) => String.fromCodePoint(0x20000 + n));
    const prompts = ['1234', digits, 'Gone.', chinese.join(''), '12345678'].map((words) => prompt(words));
    expect(await promptsOf([...prompts, cut(4, 2)])).toEqual([
      '1234',
      `${digits.slice(0, 1998 * 4)}|…`,
      `…|${chinese.slice(-17_997).join('')}`,
      '12345678',
    ]);
  });

  test('a second compaction cuts what the first left', async () => {
    const next = 'x'.repeat(3996);
    expect(await promptsOf([prompt(digits), cut(2, 1), prompt(next), cut(3, 1)])).toEqual([
      `${digits.slice(0, 8000)}|…|${digits.slice(-68_000)}`,
      next,
    ]);
  });

  test('a release that kept no oldest prompts kept the start of the one at the edge', async () => {
    expect(await promptsOf([prompt(digits), prompt('1234'), cut(2)])).toEqual([`${digits.slice(0, 79_992)}|…`, '1234']);
  });

  test.each([false, true])('an archive (verbatim: %s) loses no word at the end', async (verbatim) => {
    const home = makeHome({ one: [prompt(`DB_PASSWORD=${PASSWORD} ${digits} The end.`), cut(2, 1)] });
    const [kept] = await promptsOf((await exported(home, { verbatim })).bundle);
    expect(kept).toMatch(/^DB_PASSWORD=\[REDACTED[^…]{7900,8100}…[^…]{71900,72100} The end\.$/);
  });
});

describe('images', () => {
  /** The positions of those that are in the file for that agent. */
  async function travelling(images, agent = 'claude-code') {
    const encoded = images.map((bytes) => bytes.toString('base64'));
    const steps = encoded.map((data, n) => toolStep(`t${n}`, 'Shot', {}, [image(`data:image/png;base64,${data}`)]));
    const { file, left } = await handOff(makeHome({ one: [prompt('See.'), ...steps] }), { agent, maxTokens: 1e7 });
    const written = readFileSync(file, 'utf8');
    const kept = encoded.flatMap((data, n) => (written.includes(`${data}"`) ? n : []));
    expect(left.media ?? 0).toBe(images.length - kept.length);
    return { kept, written };
  }
  const range = (from, to) => Array.from({ length: to - from }, (_, n) => from + n);

  test('get the type that their bytes show', async () => {
    const { written } = await travelling([png(2, 2), JPEG, GIF, ...WEBPS]);
    expect(written.match(/(?<="media_type":"image\/)\w+/g)).toEqual(['png', 'jpeg', 'gif', 'webp', 'webp', 'webp']);
  });

  test('stay behind if they are cut short, damaged or no images', async () => {
    const cutShort = [png(9, 9), JPEG, GIF, ...WEBPS].flatMap((bytes) => [
      bytes.subarray(0, 24),
      bytes.subarray(0, -9),
    ]);
    const flipped = png(9, 9).fill(0xff, 44, 45);
    expect((await travelling([...cutShort, flipped, Buffer.from('<html>Not found</html>')])).kept).toEqual([]);
  });

  test.each([
    ['claude-code', [0, 3, 4]],
    ['codex', [0, 1, 2, 5]],
    ['opencode', [0]],
  ])('are held, one by one, to what the API of %s takes', async (agent, expected) => {
    const images = [png(8000, 1), png(8001, 1), png(1, 8001), png(6000, 6000), ANIMATED_GIF, png(2000, 2000, 'stored')];
    expect((await travelling(images, agent)).kept).toEqual(expected);
  });

  test.each([
    ['claude-code', 100],
    ['codex', 500],
  ])('leave oldest first, where %s takes only %d', async (agent, most) => {
    const images = range(1, most + 4).map((width) => png(width, 1));
    expect((await travelling(images, agent)).kept).toEqual(range(3, most + 3));
  });

  test('of over 2,000 pixels are not among more than 20 for Anthropic', async () => {
    const small = range(1, 25).map((width) => png(width, 1));
    expect((await travelling([...small, png(2001, 1)])).kept).toEqual(range(5, 25));
    expect((await travelling(small.with(1, png(2001, 1)))).kept).toEqual([0, ...range(2, 24)]);
  });

  test.each([
    ['claude-code', 32e6],
    ['codex', 50e6],
  ])('leave oldest first, until a request of %s has room', async (agent, most) => {
    const { kept } = await travelling(
      range(0, 12).map((n) => png(1870 + n, 1870, 'stored')),
      agent,
    );
    expect(kept).toEqual(range(12 - kept.length, 12));
    // Each is about 4.7 MB in base64.
    expect(kept.length * 4.7e6).toBeLessThan(most);
    expect(kept.length * 4.7e6).toBeGreaterThan(most - 9e6);
  });
});

test('a very long path gets the folder that Claude Code 2.1.358 gave it', async () => {
  const cwd = `/home/dev/${'deep-folder-name/'.repeat(13)}shop`;
  const home = makeHome({ one: { lanes: { main: turn(0, 'A?', 'A.') }, state: { cwd } } });
  const { file } = run(['resume', '--in', 'claude-code', '--from', home, '--json'], {
    env: { CLAUDE_CONFIG_DIR: scratch() },
  }).json;
  expect(basename(dirname(file))).toBe(`${cwd.replaceAll('/', '-').slice(0, 200)}-jdvee7`);
});

describe('calls', () => {
  test('each has a result and a fresh, safe ID, whatever Kimi recorded', async () => {
    const { messages, lines, left } = await carried([
      [prompt('Go.'), result('nobody', 'stray')],
      step('a', [call('a', 'functions.Bash:0', 'my tool!', '{"broken'), result('functions.Bash:0', '')]),
      step('b', [call('b', 'functions.Bash:0', 'Bash', {}), result('functions.Bash:0', 'no', { isError: true })]),
      [begin('c'), call('c', 'open', 'Bash', {})],
    ]);
    const blocks = messages.flatMap(({ content }) => content);
    const ids = blocks.flatMap(({ id }) => id ?? []);
    expect(blocks.flatMap(({ tool_use_id }) => tool_use_id ?? [])).toEqual(ids);
    expect([...new Set(ids)]).toEqual(Array(3).fill(expect.stringMatching(/^\w{1,40}$/)));
    expect(blocks.find(({ name }) => name)).toMatchObject({ name: 'my_tool_', input: expect.any(Object) });
    expect([lines[2], lines[4], lines[6]].join()).toMatch(/✓ \[No output\].*✗ no,.*✗ \[No result was recorded/);
    expect(left).toEqual({ missingResults: 1, strayResults: 1 });
  });

  test('results that share an ID are all kept, and none is given to a call by a guess', async () => {
    const calls = [call('a', 'x', 'Bash', { n: 1 }), call('a', 'x', 'Bash', { n: 2 })];
    const { lines } = await carried([prompt('Go.'), step('a', [...calls, result('x', 'two'), result('x', 'one')])]);
    expect(lines.at(-1)).toMatch(/which result is whose is unknown.*\|two\|one$/);
  });
});

describe('a history that is too long', () => {
  const filler = 'x'.repeat(3000);
  const long = Array.from({ length: 50 }, (_, n) => [
    prompt(`Question ${n}.`),
    ...toolStep(`t${n}`, 'Bash', { command: 'ls' }, `Output ${n} ${filler}`),
    ...step(`s${n}`, [part(`s${n}`, `Answer ${n}.`)]),
  ]);

  test('keeps the brief and the latest whole turns, and says so', async () => {
    const report = await carried(long, { maxTokens: 10_000 });
    expect(report.note).toMatch(/too long[^]*## Goal\n\n> Question 0\./);
    expect([report.lines[0], report.lines.at(-1)]).toEqual([
      expect.stringMatching(/^user: Question 4\d/),
      'assistant: Answer 49.',
    ]);
    expect(report.left.overLimit).toBe(150 - (report.lines.length / 4) * 3);
    expect(codesOf(report)).toContain('shortened');
    expect(report.note.length + report.lines.join('').length).toBeLessThan(30_000);
  });

  test('fits by default, when it is this long', async () => {
    expect((await carried(long)).lines).toHaveLength(200);
  });

  test('of a long turn before a short one, keeps the prompt and the latest steps', async () => {
    const steps = Array.from({ length: 50 }, (_, n) => toolStep(`t${n}`, 'Bash', {}, `Output ${n} ${filler}`));
    const { lines } = await carried([prompt('Work.'), ...steps, turn(1, 'Done?', 'Yes.')], { maxTokens: 10_000 });
    expect(lines.join()).toMatch(/^user: Work\.,assistant: Bash\(\),user: ✓ Output 4\d.*Output 49.*Done\?.*Yes\.$/);
  });

  test('of one huge result, keeps both ends', async () => {
    const output = `Start${'😀'.repeat(200_000)}End`;
    const { lines, left, file } = await carried([prompt('Go.'), toolStep('a', 'Bash', {}, output)], {
      maxTokens: 5000,
    });
    expect(lines.at(-1)).toMatch(/Start😀[^]*characters left out[^]*😀End/);
    expect(left.shortened).toBe(1);
    expect(statSync(file).size).toBeLessThan(18_000);
    expect(readFileSync(file, 'utf8')).not.toMatch(/\\ud[89a-f]/);
  });
});

describe.each(AGENTS)('for %s', (agent) => {
  const resume = (from, args = [], env = {}) => {
    const HOME = scratch('me');
    const clean = { HOME, USERPROFILE: HOME, CLAUDE_CONFIG_DIR: '', CODEX_HOME: '', XDG_DATA_HOME: '', ...env };
    return { HOME, answer: run(['resume', '--in', agent, '--from', from, ...args], { env: clean }) };
  };
  const small = () => makeHome({ one: turn(0, 'Hello?', 'Hello.') });

  test('a private file goes where the agent looks, and the source is not changed', () => {
    const home = small();
    const before = digests(home);
    const { HOME, answer } = resume(home, ['--json']);
    const place = {
      'claude-code': /^\/\.claude\/projects\/-home-dev-shop\/[\da-f-]{36}\.jsonl$/,
      codex: /^\/\.codex\/sessions\/\d{4}\/\d\d\/\d\d\/rollout-[\dT-]{19}-[\da-f-]{36}\.jsonl$/,
      opencode: /^\/\.local\/share\/opencode\/imports\/ses_\w{26}\.json$/,
    };
    expect(answer.json).toMatchObject({ agent, cwd: '/home/dev/shop', left: {}, command: expect.any(Array) });
    expect(slashed(answer.json.file.slice(HOME.length))).toMatch(place[agent]);
    if (!IS_WINDOWS) expect(statSync(answer.json.file).mode & 0o777).toBe(0o600);
    expect(readdirSync(dirname(answer.json.file))).toHaveLength(1);
    expect(digests(home)).toEqual(before);
  });

  testOnPosix('nothing is overwritten, through a link either, or written into the source', () => {
    const [home, taken, link] = [small(), write(scratch('a.jsonl'), 'mine'), scratch('link.jsonl')];
    symlinkSync(`${link}.target`, link);
    for (const output of [taken, link, join(home, 'a.jsonl')])
      expect(resume(home, ['-o', output]).answer.status).toBe(2);
    expect(readFileSync(taken, 'utf8')).toBe('mine');
    expect([`${link}.target`, join(home, 'a.jsonl')].filter(existsSync)).toEqual([]);
  });

  test('no secret is in it, in the brief or the title either', async () => {
    const lines = [
      prompt(`Use ${PASSWORD} at ACME-1234.`),
      ...toolStep('a', 'Bash', { command: `x ${PASSWORD}` }, `DB_PASSWORD=${PASSWORD}`),
    ];
    const home = makeHome({ one: { lanes: { main: lines }, state: { title: PASSWORD } } });
    for (const maxTokens of [undefined, 1]) {
      const { file, left } = await handOff(home, { agent, maxTokens, redact: ['ACME-\\d+'] });
      expect(readFileSync(file, 'utf8')).not.toMatch(new RegExp(`${PASSWORD}|ACME`));
      expect(readFileSync(file, 'utf8')).toContain(markerOf(PASSWORD));
      expect(left.secrets).toBe(2);
    }
  });

  test('no signature or thinking of a real capture is in it', async () => {
    const capture = fixture('captures/2.1.0/anthropic');
    const { requests } = readJson(join(capture, 'truth.json'));
    const written = readFileSync((await handOff(capture, { agent })).file, 'utf8');
    const hidden = requests.flatMap(({ think, signature, redacted }) => [think, signature, redacted]).filter(Boolean);
    expect(hidden.length).toBeGreaterThan(3);
    expect(hidden.filter((words) => written.includes(words))).toEqual([]);
    expect(written).toContain(requests.at(-1).text);
  });
});

test.each([
  ['claude-code', 'CLAUDE_CONFIG_DIR'],
  ['codex', 'CODEX_HOME'],
])('the command for %s spells out a relative %s, since it changes the folder', (agent, name) => {
  const folder = scratch('agent');
  const { json } = run(['resume', '--in', agent, '--from', SAMPLE, '--json'], {
    env: { [name]: 'agent' },
    cwd: dirname(folder),
  });
  expect(json.env).toEqual({ [name]: folder });
});

test('an archive gives the same history as its home', async () => {
  const home = fixture('captures/2.1.0/media');
  const ref = readJson(join(home, 'truth.json')).sessions.first;
  const { lines } = await carried(home, { ref });
  expect(lines[0]).toContain('|image');
  expect((await carried((await exported(home)).bundle, { ref })).lines).toEqual(lines);
});

test('--map gives the folder, and the new model is told', async () => {
  const here = scratch('shop');
  mkdirSync(here);
  const moved = await carried(turn(0, 'A?', 'A.'), { map: { '/home/dev': dirname(here) } });
  expect(moved).toMatchObject({ cwd: here, diagnostics: [], note: expect.stringContaining(`is now in ${here}`) });
  const gone = await carried({ lanes: { main: turn(0, 'A?', 'A.') }, state: { cwd: '/no/such' } });
  expect(gone.diagnostics).toMatchObject([
    { code: 'not-resumable', message: expect.stringContaining('--map /no/such=') },
  ]);
});

test('damage is reported to the person and to the new model', async () => {
  const report = await carried([turn(0, 'A?', 'A.'), '{"torn\n', turn(1, 'B?', 'B.')]);
  expect(report).toMatchObject({ left: { damagedLines: 1 }, note: expect.stringContaining('damaged') });
  expect(report.diagnostics).toContainEqual(expect.objectContaining({ code: 'damage', line: 7 }));
  expect(report.lines.at(-1)).toBe('assistant: B.');
});

test.each([
  ['a session with nothing in it', { from: [makeHome({ one: [reminder] })] }, /no conversation/],
  ['an unknown agent', { agent: 'eliza' }, /unknown agent "eliza"/],
  ['a limit of 0', { maxTokens: 0 }, /--max-tokens/],
  ['a name that Claude Code would not take', { output: scratch('s.json') }, /ends in \.jsonl/],
])('%s is refused', async (_, options, cause) => {
  const refusal = handOff(SAMPLE, options);
  await expect(refusal).rejects.toThrow(UsageError);
  await expect(refusal).rejects.toThrow(cause);
});
