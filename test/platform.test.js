// What differs between Linux, macOS and Windows. CI also runs this file with Node's Windows build under Wine.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pathKey, resolveRecorded, resolveWithHome } from '../dist/base/recorded-path.js';
import { run } from './support/command.js';
import { allText, copyOf, digests, filesIn, fixture, SAMPLE, scratch, write } from './support/files.js';
import { append, dirOf, makeHome } from './support/home.js';
import { prompt, toolStep, turn } from './support/journal.js';
import { IS_WINDOWS, testWithGit } from './support/systems.js';
import { userWith } from './support/user.js';

const eventually = (check) => expect.poll(check, { timeout: 60_000, interval: 300 });

test('every command does its job on the sample', async () => {
  const { folder, home, archive, kimiAsr } = userWith({}, null);
  renameSync(copyOf(SAMPLE), home);
  const succeed = (line, options) => {
    const result = kimiAsr(line, { cwd: folder, ...options });
    expect([line, result.status, result.status === 0 || result.stderr]).toEqual([line, 0, true]);
    return result;
  };
  expect(succeed('list --json').json.sessions).toHaveLength(3);
  expect(succeed('usage --json').json.totals.requests).toBe(17);
  expect(succeed('explain 8be0 --json').json.parts.length).toBeGreaterThan(0);
  expect(succeed('search percent').stdout).toContain('Tax is 19 percent');
  expect(succeed('secrets --json').json.findings).toHaveLength(1);
  succeed('show 6af1 -o page.html');
  expect(readFileSync(join(folder, 'page.html'), 'utf8')).toContain('请添加更新日志。');
  succeed('tables -o tables');
  expect(filesIn(join(folder, 'tables')).length).toBeGreaterThan(0);
  expect(existsSync(succeed('resume 8be0 --in codex -o handed.jsonl --json').json.file)).toBe(true);
  expect(kimiAsr('doctor --json').json.sessions).toHaveLength(3);

  succeed('setup --yes --verbatim');
  succeed(['validate', archive]);
  expect(succeed('status --json').json).toMatchObject({ ok: true, hooks: { canRun: true } });
  const before = digests(join(home, 'sessions'));
  expect(succeed('verify --strict --json').json.complete).toBe(true);
  expect(succeed('prune --older-than 2099-01-01 --yes --json').json.sessions).toHaveLength(3);
  expect(filesIn(join(home, 'sessions'))).toEqual([]);
  succeed(['restore', '-o', home]);
  expect(digests(join(home, 'sessions'))).toEqual(before);
  expect(succeed(['forget', archive, '6af1', '--json']).json.forgotten).toHaveLength(1);
  succeed('setup --remove --yes');
});

test("the hook's work outlives the shell in which Kimi ran it", async () => {
  const { home, archive, env, kimiAsr } = userWith({ one: turn(0, 'First', 'A') }, null);
  kimiAsr('setup --yes');
  const command = JSON.parse(/^command = (.*)/m.exec(readFileSync(join(home, 'config.toml'), 'utf8'))[1]);
  append(home, turn(1, 'Second question', 'B'));
  const hook = spawn(command, { shell: true, env: { ...process.env, ...env }, stdio: ['pipe', 'ignore', 'ignore'] });
  hook.stdin.end(JSON.stringify({ hook_event_name: 'Stop', session_id: 'one' }));
  expect((await once(hook, 'exit'))[0]).toBe(0);
  await eventually(() => kimiAsr(['show', 'one', '--from', archive]).stdout).toContain('Second question');
  await eventually(() => filesIn(join(env.XDG_STATE_HOME, 'kimi-asr/queues'))).toEqual([]);
});

test('~ is the home folder in every path', () => {
  const { folder, kimiAsr } = userWith({ one: turn(0, 'Q', 'A') }, null);
  const cwd = dirname(scratch());
  for (const line of [
    'export ~/.kimi-code -o ~/bundle',
    'validate ~/bundle',
    'verify ~/bundle ~/.kimi-code',
    'show one --from ~/bundle -o ~/page.html',
    'restore ~/bundle -o ~/other',
    'forget ~/bundle one',
  ])
    expect([line, kimiAsr(line, { cwd }).status]).toEqual([line, 0]);
  expect([readdirSync(cwd), existsSync(join(folder, 'page.html')), existsSync(join(folder, 'other'))]).toEqual([
    [],
    true,
    true,
  ]);
});

/** A program that notes how it was started. On Windows it is a batch file, as npm installs them. */
function fakeProgram(dir, name) {
  const note = join(dir, `${name}.json`);
  const script = write(
    join(dir, `${name}.cjs`),
    `require('fs').writeFileSync(${JSON.stringify(note)}, JSON.stringify([process.cwd(), process.argv.slice(2), process.env.KIMI_CODE_HOME])); process.exitCode = 7;`,
  );
  if (IS_WINDOWS) write(join(dir, `${name}.cmd`), `@"${process.execPath}" "${script}" %*\r\n`);
  else chmodSync(write(join(dir, name), `#!/bin/sh\nexec '${process.execPath}' '${script}' "$@"\n`), 0o755);
  return () => existsSync(note) && JSON.parse(readFileSync(note, 'utf8'));
}

test('resume --run starts the agent in the project, and ends as it does', () => {
  const [bin, project] = [scratch('bin'), scratch('my 商店')];
  mkdirSync(project);
  const [real, planted] = [fakeProgram(bin, 'kimi'), fakeProgram(project, 'kimi')];
  const home = makeHome({ one: { lanes: { main: turn(0, 'Q', 'A') }, state: { cwd: project } } });
  const { status, stdout } = run(['resume', 'one', '--from', home, '--run'], {
    cwd: project,
    env: { PATH: ['.', bin].join(delimiter) },
  });
  expect([status, stdout, real(), planted()]).toEqual([7, '', [project, ['--session', 'one'], home], false]);
});

testWithGit("blame and log find the prompt behind a file with this system's path, and with CRLF line ends", () => {
  const [project, lines] = [
    scratch('my 商店'),
    ['export const shippingCents = 495;', 'export const freeFromCents = 5000;'],
  ];
  const file = write(join(project, 'src', '运费.js'), `${lines.join('\r\n')}\r\n`);
  for (const args of ['init -q', '-c core.autocrlf=true add .', 'commit -qm Shipping'])
    execFileSync('git', ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', ...args.split(' ')], {
      cwd: project,
      stdio: 'pipe',
    });
  const main = [
    prompt('Add shipping.'),
    ...toolStep('w', 'Write', { path: file, content: `${lines.join('\n')}\n` }, 'Wrote it'),
  ];
  const flags = ['--from', makeHome({ one: { lanes: { main }, state: { cwd: project } } })];
  const { stdout } = run(['blame', join('src', '运费.js'), ...flags, '--json'], { cwd: project });
  expect(JSON.parse(stdout).lines.map(({ editedBy }) => editedBy?.prompt)).toEqual(Array(2).fill('Add shipping.'));
  expect(run(['log', ...flags], { cwd: join(project, 'src') }).stdout).toMatch(/Shipping[^]*Add shipping\./);
});

test.each(['blame a.txt', 'log'])('%s never runs a git that lies in the project', (line) => {
  const project = dirname(write(scratch('a.txt'), 'a\n'));
  const planted = fakeProgram(project, 'git');
  if (IS_WINDOWS) copyFileSync(process.execPath, join(project, 'git.exe'));
  const { status, stderr } = run([...line.split(' '), '--from', SAMPLE], {
    cwd: project,
    env: { PATH: `.${delimiter}` },
  });
  expect([status, planted()]).toEqual([2, false]);
  expect(stderr).toContain('needs git, which is not installed');
});

test('an export waits for a reader that has the manifest open', async () => {
  const { home, archive, kimiAsr } = userWith({ one: turn(0, 'Q', 'A') });
  kimiAsr('export');
  append(home, turn(1, 'Second question', 'B'));
  const hold = `const fs = require('fs'); fs.openSync(process.argv[1], 'r'); console.log();
    setInterval(() => fs.existsSync(process.argv[2]) && setTimeout(process.exit, 1500), 20);`;
  const reader = spawn(process.execPath, ['-e', hold, join(archive, 'bundle.json'), join(archive, '.staging')]);
  await once(reader.stdout, 'data');
  const { status, stderr } = kimiAsr('export -q');
  reader.kill();
  expect([status, stderr]).toEqual([0, '']);
  expect(kimiAsr('verify --strict').status).toBe(0);
});

test('names that a system forbids or cannot tell apart, and long paths, come back from a bundle', () => {
  // Such a home cannot be made on Windows or macOS, so the bundle is a fixture.
  const bundle = fixture('odd-names');
  const home = scratch('home');
  const { status, json } = run(['restore', bundle, '-o', home, '--json']);
  expect([status, json.sessions.length]).toEqual([0, 5]);
  const text = allText(home);
  for (const word of ['of aux', 'of a:b?', 'of Ab', 'of ab', 'of dot.', 'upper file', 'lower file', 'deep file'])
    expect(text).toContain(word);
  expect(existsSync(join(home, 'kimi-asr-replaced'))).toBe(false);
  expect(run(['restore', bundle, '-o', home, '--json']).json.sessions.map(({ written }) => written)).toEqual([
    0, 0, 0, 0, 0,
  ]);
  const again = scratch();
  expect([run(['export', home, '-o', again]).status, run(['verify', again, home, '--strict']).status]).toEqual([0, 0]);
});

test("a system's own files are nobody's data", () => {
  const { home, archive, kimiAsr } = userWith({ one: turn(0, 'Q', 'A') });
  write(join(archive, 'desktop.ini'), '[.ShellClassInfo]');
  expect(kimiAsr('export --verbatim').status).toBe(0);
  for (const name of ['._main.jsonl', '._wire.jsonl', 'Thumbs.db', '.DS_Store'])
    for (const dir of [
      join(archive, 'sessions/one'),
      join(dirOf(home, 'one'), 'agents/main'),
      join(archive, '.staging'),
    ])
      write(join(dir, name), Buffer.from('0005160700020000', 'hex'));
  for (const line of ['export', 'verify --strict', 'list', 'secrets', 'doctor'])
    expect([line, kimiAsr(`${line} --json`).json.diagnostics.filter(({ code }) => code !== 'verbatim')]).toEqual([
      line,
      [],
    ]);
  expect([kimiAsr(['validate', archive]).status, existsSync(join(archive, '.staging'))]).toEqual([0, false]);
});

test('--bom puts the mark before a CSV', () => {
  const csv = (flag) => run(['usage', flag, '--from', SAMPLE]).stdout;
  expect(csv('--bom')).toBe(`\ufeff${csv('--csv')}`);
  expect(csv('--csv')).toMatch(/^day,/);
});

test('a Windows path in double quotes is refused, with the remedy', () => {
  const { settingsFile, kimiAsr } = userWith({ one: turn(0, 'Q', 'A') });
  write(settingsFile, 'archive = "D:\\backup"\n');
  expect(kimiAsr('export')).toMatchObject({ status: 2, stderr: expect.stringContaining('single quotes') });
});

describe('a path in a journal', () => {
  test.each([
    ['/c/Users/me/shop/a.js', 'C:\\Users\\me\\shop', 'C:\\Users\\me\\shop\\A.js'],
    ['/cygdrive/d/a.js', 'C:\\Users\\me\\shop', 'd:/a.js'],
    ['/c:/a.js', 'C:\\shop', 'C:\\a.js'],
    ['~/shop/a.js', 'C:\\Users\\me\\shop', 'C:\\Users\\me\\shop\\a.js'],
    ['~/notes.md', '/home/me/shop', '/home/me/notes.md'],
    ['Cafe\u0301.js', '/Users/me/Shop', '/Users/me/shop/caf\u00e9.js'],
  ])('%s from %s is %s', (path, cwd, meant) => {
    expect(pathKey(resolveWithHome(path, cwd))).toBe(pathKey(meant));
  });

  test('keeps its case and its /c on Linux, and its ~ in a record', () => {
    expect(pathKey('/home/me/A.js')).not.toBe(pathKey('/home/me/a.js'));
    expect([resolveRecorded('/c/a.js', '/home/me'), resolveRecorded('~/a.js', '/home/me/shop')]).toEqual([
      '/c/a.js',
      '~/a.js',
    ]);
  });
});

describe("the desktop app's home", () => {
  function withDesktop() {
    const user = userWith({ terminal: turn(0, 'Q', 'A') }, '', { KIMI_CODE_HOME: '' });
    const data = { win32: 'AppData/Roaming', darwin: 'Library/Application Support' }[process.platform] ?? '.config';
    const desktop = join(user.folder, data, 'kimi-desktop/daimon-share/daimon/runtime/kimi-code/home');
    makeHome({ 'conv-1': turn(1, 'From the app', 'B') }, desktop);
    const kimiAsr = (line, env) => user.kimiAsr(line, { env: { APPDATA: join(user.folder, data), ...env } });
    return { ...user, desktop, kimiAsr };
  }
  const idsIn = ({ json }) => json.sessions.map(({ id }) => id).sort();

  test('is read beside the usual one, unless a home is named', () => {
    const { home, desktop, kimiAsr } = withDesktop();
    expect(idsIn(kimiAsr('list --json', { KIMI_CODE_HOME: home }))).toEqual(['terminal']);
    expect(idsIn(kimiAsr('list --json'))).toEqual(['conv-1', 'terminal']);
    expect(kimiAsr('export --json').json.containers).toBe(2);
    expect(kimiAsr('status --json').json.home.paths).toEqual([home, desktop]);
  });

  test('is named by prune, which leaves it alone', () => {
    const { desktop, kimiAsr } = withDesktop();
    kimiAsr('export');
    expect(kimiAsr('prune --older-than 1d --json').json.diagnostics).toMatchObject([
      { code: 'left-alone', file: desktop },
    ]);
  });

  test('is never written to, unless it is named', () => {
    const { home, desktop, kimiAsr } = withDesktop();
    write(join(desktop, 'session_index.jsonl'), '');
    const before = digests(desktop);
    kimiAsr('export');
    for (const line of ['doctor --fix', 'prune --older-than 2099-01-01 --yes --accept-redacted']) kimiAsr(line);
    expect(kimiAsr('resume conv-1 --json').json.file).toContain(home);
    expect(digests(desktop)).toEqual(before);
    kimiAsr(['doctor', '--fix', desktop]);
    expect(digests(desktop)).not.toEqual(before);
  });
});
