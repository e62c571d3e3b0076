// `statusline`, and how `setup` installs it.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, renameSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { describe, expect, test, vi } from 'vitest';
import { BIN } from './support/command.js';
import { checkEveryCut } from './support/cuts.js';
import { capturesIn, digests, edit, filesIn, fixture, ROOT, write } from './support/files.js';
import { append, wireOf } from './support/home.js';
import { begin, journal, native, prompt, request, tokens, turn } from './support/journal.js';
import { caughtUp, claimsFolder, lastClaim } from './support/status-line.js';
import { userWith } from './support/user.js';

const MINUTE = 60_000;
const ago = (minutes, records, modelAlias = 'kimi-code/k3') =>
  records.map((one) => ({
    ...one,
    time: Date.now() - minutes * MINUTE,
    ...(one.type === 'llm.request' && { modelAlias }),
  }));
/** A turn of `size` tokens: three fifths are cached input, and one fifth is output. */
const spend = (number, minutes, size, alias = 'kimi-code/k3', answer = 'A') =>
  ago(
    minutes,
    turn(number, 'Q', answer, { usage: tokens(size / 5, size / 5, (3 * size) / 5), model: alias.split('/')[1] }),
    alias,
  );
const refused = (number, minutes) =>
  ago(minutes, [
    prompt('Q'),
    begin(`h${number}`, 1, `${number}`),
    request(`${number}.1`, { model: 'k3' }),
    native('turn.ended', { reason: 'failed', error: { code: 'provider.rate_limit', message: '429' } }),
  ]);
const PRICES = '[prices]\nk3 = { input = 100, output = 400, cacheRead = 0 }\n';
const resetIn = (minutes) => `reset_at = "${new Date(Date.now() + minutes * MINUTE).toISOString()}"\n`;

function person(sessions, settings = '') {
  const user = userWith(sessions, null);
  write(user.settingsFile, settings);
  const payload = {
    model: 'K3',
    cwd: join(user.folder, 'shop'),
    gitBranch: 'main',
    permissionMode: 'manual',
    sessionId: 'one',
  };
  const ask = (flags = [], given, options) =>
    user.kimiAsr(['statusline', ...flags], { input: JSON.stringify({ ...payload, ...given }), ...options });
  /** The line of one run, after which the background process is waited for. */
  const line = async (...args) => {
    const { status, stdout, stderr } = ask(...args);
    expect([status, stderr]).toEqual([0, '']);
    await caughtUp(user.env);
    return stdout.replace(/\n$/, '');
  };
  const part = (name, given, options) => line(['--format', name], given, options);
  return { ...user, payload, ask, line, part };
}

/** Options for a run whose clock is ahead. The background process gets the same clock. */
const later = (seconds) => ({
  env: { NODE_OPTIONS: `--import=data:text/javascript,Date.now=(now=>()=>now()+${seconds}e3)(Date.now)` },
});

describe('the line', () => {
  test("keeps what Kimi's showed, marks what it does not know yet, and then has the figures of usage", async () => {
    const { line, kimiAsr, home } = person(
      {
        one: [...spend(0, 400, 1000), ...spend(1, 20, 2000)],
        two: [...spend(0, 30, 4000), ...spend(1, 25, 8000, 'openai/gpt-5')],
      },
      resetIn(90.9) + PRICES,
    );
    const shop = join('~', 'shop');
    expect(await line([], { permissionMode: 'auto', planMode: true })).toBe(
      `Never Ask plan  K3  ${shop}  main  3.0k tokens  $0.300  75% cached  kimi-code ?, resets in 1h 31m`,
    );
    expect(await line()).toBe(`K3  ${shop}  main  3.0k tokens  $0.300  75% cached  kimi-code 6.0k, resets in 1h 31m`);

    append(home, spend(2, 0, 16_000));
    const { session, window } = JSON.parse(await line(['--json']));
    expect([session.inputTokens + session.outputTokens, session.cost, window.tokens]).toEqual([19_000, 1.9, 22_000]);
    expect({ ...kimiAsr('usage --session one --json').json.totals, isDamaged: false }).toMatchObject(session);
    expect(kimiAsr('usage --by window --model kimi-code --json').json.quota.current.tokens).toBe(window.tokens);
  });

  test('does not count what a fork inherited', async () => {
    const source = spend(0, 10, 1000);
    const main = [...source, native('forked'), ...spend(1, 5, 500)];
    const { part } = person({ two: source, one: { lanes: { main }, state: { forkedFrom: 'two' } } });
    expect(await part('tokens')).toBe('500 tokens');
    expect(await part('tokens,window')).toBe('500 tokens  kimi-code 1.5k, resets in ~4h 50m');
  });

  test('follows a change of provider, and the window of the last one before there is a session', async () => {
    const { part, home } = person({ one: spend(0, 10, 1000), two: spend(0, 60, 4000, 'openai/gpt-5') });
    expect(await part('tokens,cost,cache,window', { sessionId: '' })).toBe('window ?');
    expect(await part('window', { sessionId: '' })).toBe('kimi-code 1.0k, resets in ~4h 50m');
    await part('window');
    append(home, spend(1, 0, 500, 'openai/gpt-5'));
    expect(await part('window')).toBe('openai ?');
    expect(await part('window')).toBe('openai 4.5k, resets in ~4h 0m');
  });

  test('has a price from the list, flat or not, and none for a model that has none', async () => {
    const { line, part, home, kimiAsr } = person({
      one: [
        ...spend(0, 9, 900_000, 'a/claude-sonnet-4-5'),
        ...spend(1, 8, 50_000),
        ...spend(2, 7, 5000, 'a/claude-sonnet-4-5'),
      ],
    });
    expect(await part('cost')).toBe('$?');
    append(home, spend(3, 0, 70_000));
    const { cost } = kimiAsr('usage --json').json.totals;
    expect(cost).toBeGreaterThan(1);
    expect(JSON.parse(await line(['--json'])).session.cost).toBeCloseTo(cost, 8);
    append(home, spend(4, 0, 5000, 'a/homemade'));
    expect(await part('cost')).toBe(`$${cost.toFixed(2)}+`);
  });

  test("tells of a limit hit of this window, whichever session's it was", async () => {
    const { part, home } = person({ one: refused(0, 250), two: refused(0, 12) }, resetIn(60));
    expect(await part('limit')).toBe('—');
    expect(await part('limit,tokens')).toBe('limit hit 12m ago  ? tokens');
    append(home, refused(1, 0));
    expect(await part('limit')).toBe('limit hit just now');
  });

  test('tells when the archive is failing', async () => {
    const { part, kimiAsr, settingsFile, archive } = person({ one: spend(0, 1, 500) });
    write(settingsFile, `archive = '${archive}'\n`);
    kimiAsr('export');
    expect(await part('archive,model')).toBe('K3');
    renameSync(archive, `${archive}-away`);
    kimiAsr('export');
    expect(await part('archive,model')).toBe('archive failing  K3');
  });

  test('is one line of plain text, whatever it is given', async () => {
    const { part } = person({ one: spend(0, 1, 500) });
    const given = { model: 'a\nb\x1b[2J', gitBranch: 7, cwd: '/a/b/c/d/e', sessionId: '../one' };
    expect(await part('model, branch, folder, tokens', given)).toMatch(/^a b[ -~␛]+ {2}…\/c\/d\/e$/);
  });

  test('says what is wrong, and for Kimi does so in the line, since it shows no error', () => {
    const { ask, kimiAsr, settingsFile } = person({});
    expect(ask(['--format', 'colour'])).toMatchObject({ status: 2, stderr: expect.stringContaining('tokens, cost') });
    expect(kimiAsr('statusline', { input: '[' })).toMatchObject({ status: 2, stderr: expect.stringContaining('JSON') });
    write(settingsFile, 'reset_at = "soon"\n');
    expect(ask([], {}, { env: { KIMI_CODE_STATUS_LINE: '1' } })).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^kimi-asr: .*config\.toml:1: reset_at must be.*\n$/),
    });
  });
});

describe('catching up', () => {
  const long = () => Array.from({ length: 30 }, (_, at) => spend(at, 5, 1000, undefined, 'x'.repeat(100_000))).flat();

  test('a long session is unknown at first, and afterwards only its new bytes are read', async () => {
    const { part, home, env } = person({ one: long() });
    expect(await part('tokens,cost')).toBe('? tokens  $?');
    edit(wireOf(home), (text) => `${text.slice(0, 1_550_000)}"${text.slice(1_550_001)}`);
    append(home, spend(30, 0, 5000));
    expect([await part('tokens'), lastClaim(env)]).toEqual(['35.0k tokens', 1]);
    // The next snapshot finds the damage among the old bytes.
    await part('tokens', {}, later(50));
    expect(await part('tokens', {}, later(50))).toBe('35.0k+ tokens (incomplete)');
  });

  test('too many new bytes give a lower bound', async () => {
    const { part, home } = person({ one: spend(99, 9, 500) });
    await part('tokens');
    append(home, long());
    expect([await part('tokens'), await part('tokens')]).toEqual(['500+ tokens', '30.5k tokens']);
  });

  test('other sessions are never more than a minute old without a mark', async () => {
    const { part, home } = person({ one: spend(0, 9, 500), two: spend(0, 9, 1000) }, resetIn(60));
    await part('window');
    append(home, spend(1, 0, 2000), 'two');
    expect(await part('window')).toMatch(/^kimi-code 1\.5k,/);
    expect(await part('window', {}, later(90))).toMatch(/^kimi-code 1\.5k\+,/);
    expect(await part('window', {}, later(90))).toMatch(/^kimi-code 3\.5k,/);
  });

  test('a journal that was rewritten is counted anew, and an unfinished line is not counted', async () => {
    const { part, home } = person({ one: [...spend(0, 9, 1000), ...spend(1, 8, 2000)] });
    await part('tokens');
    write(wireOf(home), journal([...spend(0, 9, 4000), ...spend(1, 8, 2000), ...spend(2, 8, 500)]));
    expect(await part('tokens')).toBe('6.5k tokens');
    appendFileSync(wireOf(home), '{"type":"usage.rec');
    expect(await part('tokens')).toBe('6.5k tokens');
  });

  test('many status lines at once start one background process', async () => {
    const { env, payload, home } = person({ one: long() });
    const before = digests(home);
    const runs = Array.from({ length: 6 }, () =>
      spawn(process.execPath, [BIN, 'statusline'], { env: { ...process.env, ...env } }),
    );
    const exits = Promise.all(runs.map((child) => once(child, 'exit')));
    for (const child of runs) child.stdin.end(JSON.stringify(payload));
    expect(await exits).toEqual(Array(6).fill([0, null]));
    await caughtUp(env);
    expect([lastClaim(env), digests(home)]).toEqual([1, before]);
  });

  test('a background process that lives is waited for, and one that died is followed after a pause', async () => {
    const { ask, env, part } = person({ one: spend(0, 1, 500) });
    const [claim, old] = [join(claimsFolder(env), '1'), new Date(Date.now() - MINUTE)];
    const dead = String(spawnSync(process.execPath, ['-e', '0']).pid);
    utimesSync(write(claim, String(process.pid)), old, old);
    ask();
    write(claim, dead);
    ask();
    expect(lastClaim(env)).toBe(1);
    utimesSync(claim, old, old);
    await part('window');
    expect(await part('window')).toMatch(/^kimi-code 500,/);
  });

  test('being killed at any write harms nothing', async () => {
    for (let at = 1, status; status !== 0; at++) {
      const { ask, part, env } = person({ one: spend(0, 1, 500) });
      const node = ['-r', join(ROOT, 'test/support/fault.cjs')];
      ({ status } = ask([], {}, { node, env: { FAULT: 'kill', FAULT_AT: String(at) } }));
      // It may have left a claim for a process that it never started. Such a claim runs out.
      const claim = join(claimsFolder(env), '1');
      const isLeft = () => existsSync(claim) && readFileSync(claim, 'utf8') === '';
      await vi.waitUntil(() => !isLeft(), 4000).catch(() => utimesSync(claim, 1, 1));
      await part('window');
      expect(await part('tokens,window')).toMatch(/^500 tokens {2}kimi-code 500,/);
    }
  });

  test('a cache that is damaged or cannot be written costs only time', async () => {
    const { ask, part, env } = person({ one: spend(0, 1, 500) });
    await part('tokens');
    const files = filesIn(env.XDG_CACHE_HOME).map((name) => join(env.XDG_CACHE_HOME, name));
    expect(files.join()).toContain('footer.cjs');
    for (const file of files) write(file, readFileSync(file).fill(7, 60));
    expect([await part('tokens,window'), await part('window')]).toEqual([
      '500 tokens  kimi-code ?',
      expect.stringContaining('500'),
    ]);
    const blocked = { env: { XDG_CACHE_HOME: write(join(env.HOME, 'a-file'), '') } };
    for (let run = 0; run < 8; run++) expect(ask(['--format', 'tokens'], {}, blocked).stdout).toBe('500 tokens\n');
    expect(lastClaim(env)).toBe(3);
  });

  test.each(capturesIn(fixture('captures')))('gives the totals of usage, from a snapshot at any step of %s', (name) =>
    checkEveryCut(fixture(`captures/${name}`)),
  );
});

describe('setup --status-line', () => {
  const THEIRS =
    'theme = "dark"\n\n[status_line]\nitems = ["model"]\ncommand = "other statusline --key 4711" # mine\n\n[upgrade]\n';
  function withTui(text) {
    const user = person({ one: spend(0, 1, 500) });
    const file = join(user.home, 'tui.toml');
    if (text !== null) write(file, text);
    const now = () => (existsSync(file) ? readFileSync(file, 'utf8') : null);
    return { ...user, file, now, command: () => parse(now().replace('\ufeff', '')).status_line.command };
  }

  test.each([
    ['no file', null],
    ["Kimi's own comments", '[editor]\ncommand = ""\n\n# [status_line]\n# command = "~/.kimi-code/statusline.sh"\n'],
    ['a byte order mark, CRLF and no last line end', '\ufefftheme = "dark"\r\n[upgrade]\r\nauto_install = false'],
    ['a table without a command', '[status_line]\nitems = ["model"]\n\n[editor]\ncommand = "vi"\n'],
  ])(
    'with %s: it installs a command that works, starts no archive, and --remove gives back every byte',
    async (_, text) => {
      const { kimiAsr, now, command, env, payload, archive } = withTui(text);
      expect(kimiAsr('setup --status-line --yes').status).toBe(0);
      const options = { shell: true, env, input: JSON.stringify(payload), encoding: 'utf8' };
      expect(spawnSync(command(), options).stdout).toContain('500 tokens');
      await caughtUp(env);
      expect([kimiAsr('setup --status-line --json').json.changes, existsSync(archive)]).toEqual([[], false]);
      kimiAsr('setup --remove --yes');
      expect(now()).toBe(text);
    },
  );

  test("replaces someone else's only when told to, never shows it, and puts it back", () => {
    const { kimiAsr, now, command } = withTui(THEIRS);
    for (const flags of ['', ' --yes', ' --yes --json']) {
      const { status, stdout, stderr } = kimiAsr(`setup --status-line${flags}`);
      expect([status, now(), stderr]).toEqual([2, THEIRS, expect.stringContaining('replace')]);
      expect(stdout + stderr).not.toContain('4711');
    }
    expect(kimiAsr('setup --replace --yes')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--status-line'),
    });
    kimiAsr('setup --remove --yes');
    expect(now()).toBe(THEIRS);
    kimiAsr('setup --status-line --yes --replace');
    expect(command()).toContain(BIN);
    kimiAsr('setup --status-line --remove --yes');
    expect(now()).toBe(THEIRS);
  });

  test('plain setup mends the paths of ours and keeps its flags, and --status-line --remove leaves the hooks', () => {
    const { kimiAsr, now, command, home } = withTui(
      `[status_line]\ncommand = "/gone/node /gone/kimi-asr/dist/cli/main.js statusline --format cost,window"`,
    );
    kimiAsr('setup --yes', { env: { PATH: '' } });
    expect(command()).toMatch(/^(?!.*gone).* statusline --format cost,window$/);
    kimiAsr('setup --status-line --remove --yes');
    expect([now(), readFileSync(join(home, 'config.toml'), 'utf8')]).toEqual([null, expect.stringContaining('--hook')]);
  });

  test.each(['status_line = { items = [] }\n', 'theme = \n'])('refuses %j, which plain setup passes over', (text) => {
    const { kimiAsr, now } = withTui(text);
    expect(kimiAsr('setup --status-line --yes')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('tui.toml'),
    });
    expect([kimiAsr('setup --yes', { env: { PATH: '' } }).status, now()]).toEqual([0, text]);
  });
});
