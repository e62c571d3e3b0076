// A value that any session gave away is in no output, and no output lets its reader test a guess at one.
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readLane } from '../dist/index.js';
import { allText, copyOf, digests, filesIn, fixture, scratch, sha256, write } from './support/files.js';
import { append, dirOf, exported, makeHome, wireOf } from './support/home.js';
import { native, prompt, turn } from './support/journal.js';
import { keyedMarkerOf, PASSWORD, publicMarkerOf, stateWith } from './support/secrets.js';
import { userWith } from './support/user.js';

const MARKER = keyedMarkerOf(PASSWORD);
const [BARE, NAMED] = [[prompt(`Log in with ${PASSWORD}`)], [prompt(`DB_PASSWORD=${PASSWORD}`)]];
const digitsOf = (marker) => marker.slice(10, -1);

test('a value is taken out of a session that only the archive has, and kept sealed', () => {
  const { home, archive, env, kimiAsr } = userWith({ one: BARE });
  kimiAsr('export');
  rmSync(dirOf(home), { recursive: true });
  makeHome({ two: NAMED }, home);
  kimiAsr('export --session two');
  expect(allText(archive) + allText(env.XDG_STATE_HOME)).not.toContain(PASSWORD);
  expect(filesIn(env.XDG_STATE_HOME)).toContain(`kimi-asr/sealed/${digitsOf(MARKER)}`);
});

test("a bundle that is read teaches nothing for later, since it may be someone else's", async () => {
  const { kimiAsr } = userWith({ one: BARE });
  const { bundle } = await exported(makeHome({ two: NAMED }), { verbatim: true });
  kimiAsr(['list', '--from', bundle]);
  expect(kimiAsr('show one').stdout).toContain(PASSWORD);
});

test('a title that is cut off inside a value does not show its start', () => {
  const text = `${'so '.repeat(63)}${PASSWORD}`;
  const { archive, kimiAsr } = userWith({
    one: { lanes: { main: [prompt(text)] }, state: { title: text.slice(0, 200) } },
    two: NAMED,
  });
  kimiAsr('export');
  expect(allText(archive) + kimiAsr('list --json').stdout).not.toContain(PASSWORD.slice(0, 8));
});

describe('no guess can be tested', () => {
  test('by a marker, or by a digest of a line, a journal, a state, a file or a rule', () => {
    const copy = `DB_PASSWORD=${PASSWORD}\n`;
    const tracked = native('file_history.tracked', {
      path: '.env',
      entry: { key: 'file-history/0a@v1', contentHash: sha256(copy) },
    });
    const session = {
      lanes: { main: [NAMED, tracked] },
      state: { lastPrompt: copy },
      files: { 'agents/main/file-history/0a@v1': copy },
    };
    const { home, archive, kimiAsr } = userWith({ one: session }, "redact = ['ACME-7']");
    kimiAsr('export');
    const texts = [
      ...filesIn(dirOf(home)).map((path) => readFileSync(join(dirOf(home), path))),
      JSON.stringify(NAMED[0]),
      'kimi-asr rule\nACME-7',
    ];
    const telling = [digitsOf(publicMarkerOf(PASSWORD)), ...texts.map((text) => sha256(text).slice(0, 16))];
    expect(telling.filter((digits) => allText(archive).includes(digits))).toEqual([]);
    expect(allText(archive)).toContain(MARKER);
  });

  test('in a bundle of an earlier release, after its next export', async () => {
    const bundle = copyOf(fixture('bare-password-0.1.0'));
    const before = allText(bundle);
    const telling = [...before.matchAll(/"original":"(\w+)"|"journal":\{"size":\d+,"sha256":"(\w+)"/g)].map(
      ([, line, journal]) => line ?? journal,
    );
    expect([telling.length > 0, before.includes(publicMarkerOf(PASSWORD))]).toEqual([true, true]);
    await exported(makeHome({ other: turn(0, 'Q', 'A') }), { output: bundle });
    expect(
      [...telling, PASSWORD, publicMarkerOf(PASSWORD), publicMarkerOf('medlar')].filter((text) =>
        allText(bundle).includes(text),
      ),
    ).toEqual([]);
    expect(allText(bundle)).toContain(`Log in with ${MARKER}`);
  });
});

describe('a false hit', () => {
  const NAME = 'Shop_Dev-2026';
  const sessions = { one: [prompt(`Connect to ${NAME}`)], two: [prompt(`DB_PASSWORD=${NAME}`)] };

  test('comes back with not_secret, also in a session that only the archive has', () => {
    const { home, archive, settingsFile, kimiAsr } = userWith(sessions);
    kimiAsr('export');
    expect(allText(archive)).not.toContain(NAME);
    rmSync(dirOf(home), { recursive: true });
    write(settingsFile, `archive = '${archive}'\nnot_secret = ['${digitsOf(keyedMarkerOf(NAME))}']`);
    kimiAsr('export');
    expect(kimiAsr(['show', 'one', '--from', archive]).stdout).toContain(`Connect to ${NAME}`);
  });

  test('does not spread if it is an ordinary name', () => {
    const { kimiAsr } = userWith({
      one: [prompt('Connect to shop_development')],
      two: [prompt('DB_PASSWORD=shop_development')],
    });
    expect(kimiAsr('show one').stdout).toContain('Connect to shop_development');
  });
});

test('secrets --add hides a value that no rule finds, and --remove forgets it', () => {
  const { env, kimiAsr } = userWith({ one: BARE });
  const added = kimiAsr('secrets --add', { input: `${PASSWORD}\r\n` });
  expect([added.stdout + added.stderr, kimiAsr('list').stdout]).toEqual(Array(2).fill(expect.stringContaining(MARKER)));
  expect(allText(env.XDG_STATE_HOME)).not.toContain(PASSWORD);
  expect(kimiAsr(['secrets', '--remove', digitsOf(MARKER)]).status).toBe(0);
  expect(kimiAsr('list').stdout).toContain(PASSWORD);
});

test('two machines with a key each share an archive, and neither puts back what the other hid', () => {
  const desk = userWith({ one: BARE, two: NAMED });
  desk.kimiAsr('export');
  const laptop = userWith({ one: BARE }, null, { XDG_STATE_HOME: stateWith('7a'.repeat(32)) });
  const before = digests(desk.archive);
  laptop.kimiAsr(['export', '-o', desk.archive]);
  expect(digests(desk.archive)).toEqual(before);
  append(laptop.home, turn(1, 'More', 'B'));
  laptop.kimiAsr(['export', '-o', desk.archive]);
  expect([PASSWORD, 'More'].map((text) => allText(desk.archive).includes(text))).toEqual([false, true]);
  expect([
    laptop.kimiAsr(['verify', desk.archive, '--strict']).status,
    existsSync(join(desk.archive, 'superseded')),
  ]).toEqual([0, false]);
});

test('with no place for the key, a run warns and still hides all', () => {
  const { archive, kimiAsr } = userWith({ one: BARE, two: NAMED }, '', { XDG_STATE_HOME: write(scratch(), 'a file') });
  expect(kimiAsr('export')).toMatchObject({ status: 0, stderr: expect.stringContaining('a key of its own') });
  expect(allText(archive)).not.toContain(PASSWORD);
});

test('secrets names the files outside the sessions that have a value in the clear, and gives no all-clear on damage', () => {
  const { home, kimiAsr } = userWith({ two: NAMED });
  const history = write(join(home, 'user-history/a.jsonl'), `{"content":"Use ${PASSWORD}"}\n`);
  expect(kimiAsr('secrets --json').json.findings).toMatchObject([{ inClear: [wireOf(home, 'two'), history] }]);
  expect(userWith({ one: ['{"torn\n'] }, null).kimiAsr('secrets').stderr).toContain('in what could be read');
});

test('readLane hands over its diagnostics', async () => {
  const said = [];
  for await (const { type } of readLane(makeHome({ one: ['{"torn\n'] }), {
    onDiagnostic: ({ line }) => said.push(line),
  }))
    said.push(type);
  expect(said).toEqual(expect.arrayContaining(['gap', 1]));
});

describe('a known value is hidden', () => {
  const exportedText = (kimiAsr, archive) => (kimiAsr('export'), allText(archive).replaceAll('\0', ''));

  test.each([
    ['Zq8vLm3X$p9Rt2Wk7Hn4B', String.raw`echo "connect Zq8vLm3X\$p9Rt2Wk7Hn4B"`],
    ['Zq8vLm3X$p9Rt2Wk7Hn4B', 'connect Zq8vLm3X$$p9Rt2Wk7Hn4B'],
    ['Zq8vLm3X!p9#Rt2Wk7Hn4B', String.raw`connect Zq8vLm3X\!p9\#Rt2Wk7Hn4B`],
    [String.raw`"Zq8vLm3X\$p9Rt2Wk7Hn4B"`, 'connect Zq8vLm3X$p9Rt2Wk7Hn4B'],
  ])('where a shell escapes it: %s in %s', (value, text) => {
    const { archive, kimiAsr } = userWith({ one: [prompt(`DB_PASSWORD=${value}`)], two: [prompt(text)] });
    expect(exportedText(kimiAsr, archive)).not.toContain('Rt2Wk7Hn4B');
  });

  test.each([PASSWORD, 'API_TOKEN=Xk29dLq8Zp3Vt6NsQw'])('in a journal that was saved as UTF-16: %s', (text) => {
    const { home, archive, kimiAsr } = userWith({
      one: [prompt(`DB_PASSWORD=${PASSWORD}`)],
      two: [prompt(`马上 ${text} 吧`), prompt('Next')],
    });
    write(wireOf(home, 'two'), Buffer.from(`\ufeff${readFileSync(wireOf(home, 'two'), 'utf8')}`, 'utf16le'));
    expect(exportedText(kimiAsr, archive)).not.toContain(text.slice(-12));
    expect(kimiAsr('verify --json').json.summary.differs).toBe(0);
    expect(kimiAsr('secrets --json').json.findings.flatMap(({ inClear }) => inClear)).toContain(wireOf(home, 'two'));
  });

  test.each(['user-history/a.jsonl', 'kimi-asr-replaced/1/sessions/wd_a/old/agents/main/wire.jsonl'])(
    'if only %s gives it away',
    (path) => {
      const { home, archive, kimiAsr } = userWith({ one: [prompt(`Try ${PASSWORD} now`)] });
      write(join(home, path), `{"content":"DB_PASSWORD=${PASSWORD}"}\n`);
      expect(kimiAsr('list --json').stdout + exportedText(kimiAsr, archive)).not.toContain(PASSWORD);
      expect(kimiAsr('secrets --json').json.findings[0].inClear).toContain(wireOf(home));
    },
  );
});

test('not_secret says so if no copy of the text is left', () => {
  const { home, settingsFile, kimiAsr } = userWith({ one: [prompt(`DB_PASSWORD=${PASSWORD}`)], two: [prompt('Hi')] });
  const [{ marker }] = kimiAsr('secrets --json').json.findings;
  kimiAsr('export');
  rmSync(dirOf(home), { recursive: true });
  appendFileSync(settingsFile, `not_secret = ["${marker}"]\n`);
  expect(kimiAsr('export --json').json.diagnostics).toMatchObject([
    { code: 'not-put-back', message: expect.stringContaining(marker) },
  ]);
});
