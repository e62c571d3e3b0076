import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PROFILES } from '../dist/asr/meta.js';
import { restoreBundle } from '../dist/index.js';
import { damagedJournal } from './support/arbitrary.js';
import { run } from './support/command.js';
import { digests, edit, filesIn, linesOf, readJson, readJsonl, scratch, slashed, write } from './support/files.js';
import { append, dirOf, exported, KEY, makeHome, streamPath, wireOf } from './support/home.js';
import { journal, part, prompt, think, turn } from './support/journal.js';
import { asTyped, testOnPosix } from './support/systems.js';

const make = (options, state) =>
  exported(makeHome({ one: { lanes: { main: turn(0, 'Q', 'A') }, state, files: { 'logs/kimi-code.log': 'Log' } } }), {
    verbatim: true,
    ...options,
  });

test('any journal, state and side file comes back byte for byte from a verbatim bundle', async () => {
  const state = fc.constantFrom(undefined, '', '{"title":"x"', '\uFEFF{\r\n "n": 1.0 }\r\n');
  await fc.assert(
    fc.asyncProperty(
      damagedJournal,
      state,
      fc.uint8Array(),
      fc.constantFrom(...PROFILES),
      async (bytes, state, file, profile) => {
        const home = makeHome({ one: { lanes: { main: [bytes] }, state, files: { 'odd folder/文件': file } } });
        const [{ bundle }, output] = [await exported(home, { verbatim: true, profile }), scratch()];
        expect((await restoreBundle({ bundle, output })).sessions).toMatchObject([{ exact: true }]);
        expect(digests(dirOf(output))).toEqual(digests(dirOf(home)));
      },
    ),
    { numRuns: 150 },
  );
});

test('a default bundle restores too, and says what was redacted or left out', async () => {
  const main = [
    prompt('Hi'),
    prompt('DB_PASSWORD=plum-torte-77'),
    part('a', think('Hm', { encrypted: 'c2ln' })),
    '{"ty',
  ];
  const [{ bundle, home }, output] = [await exported(makeHome({ one: main })), scratch()];
  const { status, stdout } = run(['restore', bundle, '-o', output]);
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(
      /Redacted: secrets in 1 place.*\n +Left out: 1 provider signature; 4 bytes of unfinished last lines/,
    ),
  ]);
  expect(readFileSync(wireOf(output), 'utf8').replace(/\[REDACTED:\w+\]/, '#')).toBe(
    String(journal([prompt('Hi'), prompt('DB_PASSWORD=#'), part('a', think('Hm'))])),
  );
  expect(readJson(join(dirOf(output), 'state.json'))).toEqual(readJson(join(dirOf(home), 'state.json')));
});

test('it adds the index line once, and prints a command that is safe to paste', async () => {
  const cwd = "/home/dev/it's $(here)";
  const [{ bundle }, output] = [await make({}, { cwd }), scratch('home')];
  write(join(output, 'session_index.jsonl'), '{"sessionId":"other"}');
  run(['restore', bundle, '-o', output]);
  expect(run(['restore', bundle, '-o', output]).stdout).toContain(
    `cd '/home/dev/it'\\''s $(here)' && KIMI_CODE_HOME=${asTyped(output)} kimi --session one\n`,
  );
  expect(readJsonl(join(output, 'session_index.jsonl'))).toEqual([
    { sessionId: 'other' },
    { sessionId: 'one', sessionDir: dirOf(output), workDir: cwd },
  ]);
});

test('it overwrites a differing file only with --force', async () => {
  const { bundle, home } = await make();
  const original = digests(dirOf(home));
  write(wireOf(home), 'newer work\n');
  rmSync(join(dirOf(home), 'state.json'));
  const before = digests(home);
  expect(run(['restore', bundle, '-o', home])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/wire\.jsonl: exists and differs.*--force/),
  });
  expect(digests(home)).toEqual(before);
  expect(run(['restore', bundle, '-o', home, '--force']).status).toBe(0);
  expect(digests(dirOf(home))).toEqual(original);
});

test.each([
  ['a file path', '"logs/kimi-code.log"', '"../../../../escape"'],
  ['an absolute file path', '"logs/kimi-code.log"', '"/escape"'],
  ['the project key', `"${KEY}"`, '"../.."'],
  ['the session ID', '"one"', '"../../../escape"'],
  ['an agent ID', '"main"', '"../../../../../escape"'],
  ["a stream's path", '"sessions/one/main.jsonl"', '"../outside.jsonl"'],
])('nothing is written outside the target when the manifest bends %s', async (_, from, to) => {
  const [{ bundle }, output] = [await make(), scratch('home')];
  edit(join(bundle, 'bundle.json'), (all) => all.replaceAll(from, to));
  expect(run(['restore', bundle, '-o', output, '--force']).status).toBe(1);
  expect([readdirSync(dirname(output)), filesIn(output), existsSync('/escape')]).toEqual([['home'], [], false]);
});

testOnPosix('a link in the target is not written through', async () => {
  const [{ bundle }, output, outside] = [await make(), scratch('home'), dirname(scratch())];
  mkdirSync(dirname(dirOf(output)), { recursive: true });
  symlinkSync(outside, dirOf(output));
  expect(run(['restore', bundle, '-o', output, '--force'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('symbolic link'),
  });
  expect(readdirSync(outside)).toEqual([]);
});

test('a damaged stream is refused, and the other sessions are restored', async () => {
  const [{ bundle }, output] = [
    await exported(makeHome({ one: [prompt('Plums')], two: [prompt('Pears')] })),
    scratch(),
  ];
  edit(streamPath(bundle), (all) => all.replaceAll('Plums', 'Limes'));
  expect(await restoreBundle({ bundle, output })).toMatchObject({ errors: 1, sessions: [{ id: 'two' }] });
  expect(existsSync(dirOf(output))).toBe(false);
});

describe.each([{ verbatim: true }, { verbatim: false }])('over the home that it came from, with %j', (options) => {
  const SECRET = 'plum-torte-77';
  const PLAN = 'agents/main/plans/a.md';
  const archived = () => {
    const main = [
      ...turn(0, `DB_PASSWORD=${SECRET}`, think('Hm', { encrypted: 'c2ln' })),
      ...turn(1, `Use ${SECRET}`, 'B'),
    ];
    const session = { lanes: { main }, state: { title: `Use ${SECRET}` }, files: { [PLAN]: `Plan ${SECRET}` } };
    return exported(makeHome({ one: session }), options);
  };

  test('is no conflict, and writes nothing', async () => {
    const { bundle, home } = await archived();
    const before = digests(home);
    expect(await restoreBundle({ bundle, output: home })).toMatchObject({
      errors: 0,
      sessions: [{ written: 0, identical: 3 }],
    });
    expect(digests(home)).toEqual(before);
  });

  test.each([false, true])('leaves a home that has gone on alone, with force %s', async (force) => {
    const { bundle, home } = await archived();
    append(home, turn(2, 'Newer', 'C'));
    write(join(dirOf(home), PLAN), 'A newer plan');
    edit(join(dirOf(home), 'state.json'), (all) => all.replace('Use', 'Renamed'));
    const before = digests(home);
    expect(await restoreBundle({ bundle, output: home, force })).toMatchObject({
      errors: 0,
      sessions: [{ written: 0, ahead: 3 }],
    });
    expect(digests(home)).toEqual(before);
  });

  test('--force keeps what it replaces, says where, and puts no marker over real text', async () => {
    const { bundle, home } = await archived();
    const original = digests(dirOf(home));
    write(wireOf(home), journal([`${linesOf(wireOf(home)).slice(0, 6).join('\n')}\n`, prompt('Only in the home')]));
    write(join(dirOf(home), 'state.json'), '{"torn');
    const diverged = readFileSync(wireOf(home));
    expect(run(['restore', bundle, '-o', home]).status).toBe(1);
    const { status, stdout } = run(['restore', bundle, '-o', home, '--force']);
    const kept = /the earlier files are in (.*)/.exec(stdout)[1];
    expect([status, slashed(relative(home, kept))]).toEqual([0, expect.stringMatching(/^kimi-asr-replaced\//)]);
    expect(readFileSync(join(kept, 'agents/main/wire.jsonl'))).toEqual(diverged);
    expect(digests(dirOf(home))).toEqual(original);
    expect(run(['list', '--from', home, '--json'])).toMatchObject({ status: 0, json: { diagnostics: [] } });
  });

  test('finds the session under another project folder', async () => {
    const { bundle, home } = await archived();
    renameSync(dirname(dirOf(home)), join(home, 'sessions/wd_moved_000000000000'));
    expect((await restoreBundle({ bundle, output: home })).sessions).toMatchObject([{ written: 0 }]);
    expect(existsSync(dirOf(home))).toBe(false);
  });
});
