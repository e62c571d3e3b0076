// `setup`, `status` and the hook that works in the background.
import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  lstatSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { describe, expect, test, vi } from 'vitest';
import { allText, digests, edit, filesIn, scratch, write } from './support/files.js';
import { append, makeHome, wireOf } from './support/home.js';
import { native, turn } from './support/journal.js';
import { userWith } from './support/user.js';

const isPosix = process.platform !== 'win32';
const KEY = 'api_key = "kept-private-4711"';
const THEIRS = `# Mine\ndefault_model = "k"\n\n[providers.k]\n${KEY}\n`;
const THEIR_HOOK = '[[hooks]]\nevent = "Stop"\ncommand = "say done"\n';
const FROM_THE_MANUAL = '[[hooks]]\nevent = "Stop"\ncommand = "kimi-asr export --hook"\ntimeout = 600\n';
const ENDED = native('turn.ended', { reason: 'completed' });

/** No Kimi is on this person's PATH, and their session is of the second engine. */
function newUser(config = THEIRS, env = {}) {
  const user = userWith({ one: { lanes: { main: [turn(0, 'First', 'A'), ENDED] }, state: { version: 2 } } }, null, {
    PATH: '',
    ...env,
  });
  const file = join(user.home, 'config.toml');
  if (config !== null) write(file, config);
  const text = () => readFileSync(file, 'utf8');
  return { ...user, file, text, hooks: () => parse(text().replace('\ufeff', '')).hooks };
}

describe('setup', () => {
  test('without a terminal or --yes, shows the changes and makes none', () => {
    const { folder, kimiAsr } = newUser();
    const before = digests(folder);
    expect(kimiAsr('setup')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/kimi-archive[^]*config\.toml[^]*SKILL\.md[^]*--yes/),
    });
    expect(digests(folder)).toEqual(before);
  });

  test.each([
    ['plain settings', THEIRS],
    ['no last line end', THEIRS.trimEnd()],
    ['a byte order mark and CRLF', `\ufeff${THEIRS.replaceAll('\n', '\r\n')}`],
    ['a hook of their own', `${THEIR_HOOK}\n# About the provider\n[providers.k]\n${KEY}\n\n\n`],
    ['an empty list of hooks', `hooks = []\n${THEIRS}`],
    ['hooks in a list', `hooks = [\n  { event = "Stop", command = "say done" },\n]\n${THEIRS}`],
    ['no settings', null],
  ])('with %s: it adds all once, and --remove gives back every byte', (_, config) => {
    const { folder, home, archive, kimiAsr, hooks, settingsFile } = newUser(config);
    const before = digests(home);
    const { status, stdout, stderr } = kimiAsr('setup --yes');
    expect([status, allText(archive).includes('First')], stderr).toEqual([0, true]);
    expect(
      hooks()
        .filter(({ command }) => command.endsWith('export --hook --detach'))
        .map(({ event }) => event),
    ).toEqual(['Stop', 'StopFailure', 'Interrupt', 'SessionEnd']);
    expect([
      stdout + stderr,
      filesIn(folder).filter((path) => readFileSync(join(folder, path), 'utf8').includes(KEY)).length,
    ]).toEqual([expect.not.stringContaining('4711'), config ? 1 : 0]);
    const after = digests(folder);
    expect([kimiAsr('setup --json').json.changes, digests(folder)]).toEqual([[], after]);
    expect(kimiAsr('setup --remove --yes').status).toBe(0);
    expect([digests(home), existsSync(settingsFile), existsSync(join(archive, 'bundle.json'))]).toEqual([
      before,
      false,
      true,
    ]);
  });

  test("replaces the manual's hooks, and keeps the person's own", () => {
    const { kimiAsr, hooks, text } = newUser(
      `${FROM_THE_MANUAL}\n${THEIR_HOOK}\n${FROM_THE_MANUAL.replace('Stop', 'SessionEnd')}\n# Next\n[providers.k]\n${KEY}\n`,
    );
    kimiAsr('setup --yes');
    expect(hooks().map(({ command }) => /say done|--detach/.exec(command)?.[0])).toEqual([
      'say done',
      ...Array(4).fill('--detach'),
    ]);
    expect(text()).toContain(`${THEIR_HOOK}\n# Next\n[providers.k]\n${KEY}\n`);
  });

  test('changes nothing if the settings of Kimi cannot be parsed, and does not quote them', () => {
    const { folder, kimiAsr } = newUser(`${KEY} oops\n`);
    const before = digests(folder);
    const { status, stderr } = kimiAsr('setup --yes');
    expect([status, /config\.toml:1:/.test(stderr), stderr.includes('4711'), digests(folder)]).toEqual([
      2,
      true,
      false,
      before,
    ]);
  });

  test('keeps a skill that was edited, and the other lines of our settings', () => {
    const { home, kimiAsr, settingsFile } = newUser();
    const [mine, other] = ['# Mine\n[prices]\n', scratch()];
    write(settingsFile, mine);
    kimiAsr('setup --yes --verbatim');
    edit(join(home, 'skills/kimi-history/SKILL.md'), (all) => all.replace('Run', 'Always run'));
    kimiAsr(['setup', '--yes', '--archive', other]);
    expect(kimiAsr('status --json').json.archive).toMatchObject({ path: other, verbatim: false, sessions: 1 });
    kimiAsr('setup --remove --yes');
    expect([readFileSync(settingsFile, 'utf8'), allText(join(home, 'skills'))]).toEqual([
      mine,
      expect.stringContaining('Always run'),
    ]);
  });

  test('takes --shell', () => {
    expect(newUser().kimiAsr('setup --yes --shell powershell').status).toBe(0);
  });

  test('works before Kimi has any session', () => {
    const { home, kimiAsr } = newUser();
    for (const name of ['sessions', 'session_index.jsonl']) rmSync(join(home, name), { recursive: true });
    expect(kimiAsr('setup --yes --verbatim').status).toBe(0);
    expect(kimiAsr('status --json').json).toMatchObject({ ok: true, archive: { sessions: 0, verbatim: true } });
  });

  // These need a script that stands for Kimi, and modes and links as POSIX has them.
  test.runIf(isPosix)('leaves out an event that the installed Kimi lacks', () => {
    const kimi = write(scratch('kimi'), '#!/bin/sh\necho 0.10.0\n');
    chmodSync(kimi, 0o755);
    const { kimiAsr, hooks } = newUser(THEIRS, { PATH: dirname(kimi) });
    kimiAsr('setup --yes');
    expect(hooks().map(({ event }) => event)).toEqual(['Stop', 'StopFailure', 'SessionEnd']);
  });

  test.runIf(isPosix)('leaves a link a link, and the mode as it was', () => {
    const { file, kimiAsr, hooks } = newUser(null);
    const real = write(scratch('kimi.toml'), THEIRS);
    chmodSync(real, 0o640);
    symlinkSync(real, file);
    kimiAsr('setup --yes');
    expect([lstatSync(file).isSymbolicLink(), statSync(real).mode & 0o777, hooks().length]).toEqual([true, 0o640, 4]);
  });
});

describe('the hook that setup installs', () => {
  function installed() {
    const user = newUser();
    user.kimiAsr('setup --yes');
    const fire = (id = 'one') =>
      spawnSync(user.hooks()[0].command, {
        shell: true,
        env: { ...process.env, ...user.env },
        input: JSON.stringify({ hook_event_name: 'Stop', session_id: id }),
        encoding: 'utf8',
      });
    const queues = join(user.env.XDG_STATE_HOME, 'kimi-asr/queues');
    // The queue is empty once it has been worked off and its process has let go of the lock.
    const untilDone = () => vi.waitFor(() => expect(filesIn(queues)).toEqual([]), { timeout: 60_000, interval: 100 });
    return { ...user, fire, untilDone };
  }

  test('returns before the work is done, and takes in the closing lines of the turn', async () => {
    const { home, archive, fire, untilDone, kimiAsr } = installed();
    append(home, turn(1, 'Second', 'B'));
    for (let count = 0; count < 3; count++) expect(fire()).toMatchObject({ status: 0, stdout: '', stderr: '' });
    expect(allText(join(archive, 'sessions'))).not.toContain('Second');
    append(home, [ENDED]);
    await untilDone();
    expect(kimiAsr('verify --strict').status).toBe(0);
  });

  test('records a failure, and catches up on every session once that is over', async () => {
    const { home, archive, fire, untilDone, kimiAsr } = installed();
    renameSync(archive, `${archive}-away`);
    makeHome({ crashed: turn(0, 'Never announced', 'A') }, home);
    fire();
    await untilDone();
    const { status, json } = kimiAsr('status --json');
    expect([status, existsSync(archive), json.archive.lastFailure.code, json.problems.map(({ code }) => code)]).toEqual(
      [1, false, 'archive-away', ['archive-away']],
    );
    renameSync(`${archive}-away`, archive);
    fire();
    await untilDone();
    expect(kimiAsr('status --json').json).toMatchObject({ ok: true, archive: { sessions: 2, lastFailure: null } });
  });

  test('never exits with 2', () => {
    expect(newUser().kimiAsr('export --hook --detach', { input: 'no JSON' }).status).toBe(1);
  });
});

describe('status', () => {
  const codesOf = ({ status, json }) => [status, ...json.problems.map(({ code }) => code)];

  test('is fine with a turn that has just ended, but not with one that has waited a day', () => {
    const { home, kimiAsr } = newUser();
    expect(codesOf(kimiAsr('status --json'))).toEqual([1, 'no-archive']);
    kimiAsr('setup --yes');
    append(
      home,
      turn(1, 'Second', 'B').map((line) => ({ ...line, time: Date.now() })),
    );
    expect(kimiAsr('status --json').json).toMatchObject({
      ok: true,
      hooks: { canRun: true },
      home: { behind: [{ id: 'one' }] },
    });
    utimesSync(wireOf(home), 0, Date.now() / 1000 - 25 * 3600);
    expect(codesOf(kimiAsr('status --json'))).toEqual([1, 'behind']);
  });

  test('names a stream that has another size than the manifest says', () => {
    const { archive, kimiAsr } = newUser();
    kimiAsr('setup --yes');
    write(join(archive, 'sessions/one/main.jsonl'), '');
    expect(codesOf(kimiAsr('status --json'))).toEqual([1, 'bundle-damaged']);
  });

  test('names a hook that cannot run, which setup mends', () => {
    const { file, kimiAsr } = newUser();
    kimiAsr('setup --yes');
    edit(file, (all) => all.replaceAll('main.js', 'moved.js'));
    expect(codesOf(kimiAsr('status --json'))).toEqual([1, 'hook-cannot-run']);
    kimiAsr('setup --yes');
    expect(codesOf(kimiAsr('status --json'))).toEqual([0]);
  });

  test('gives the last failure with its remedy', () => {
    const { home, kimiAsr } = newUser();
    kimiAsr('setup --yes');
    kimiAsr('export --redact First');
    append(home, turn(1, 'Second', 'B'));
    kimiAsr('export --hook', { input: JSON.stringify({ session_id: 'one' }) });
    expect(kimiAsr('status')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/last export failed[^]*--redact[^]*kimi-asr\s+export/),
    });
  });
});
