// What we say is kept, is kept.
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exportBundle, listSessions, restoreBundle, verifyBundle } from '../dist/index.js';
import { PowerCut } from './model/power-cut.js';
import { run } from './support/command.js';
import { allText, digests, filesIn, SAMPLE, scratch, write } from './support/files.js';
import { append, codesOf, dirOf, exported, makeHome, wireOf } from './support/home.js';
import { journal, prompt, T0, turn } from './support/journal.js';
import { testOnPosix, testWithJunctions } from './support/systems.js';
import { userWith } from './support/user.js';

const FIRST = turn(0, 'First', 'A');
const passes = async (bundle, home) => (await verifyBundle({ bundle, sources: [home], strict: true })).ok;

// Windows cannot flush a folder.
testOnPosix('a power cut just after an export loses nothing', async () => {
  const bundle = scratch('bundle');
  mkdirSync(bundle);
  const cut = new PowerCut(bundle);
  await cut.watch(() => exportBundle({ sources: [SAMPLE], output: bundle }));
  cut.strike();
  expect(await passes(bundle, SAMPLE)).toBe(true);
});

test("every file of a session is archived, but for Kimi's logs and caches", async () => {
  const kept = ['agents/main/notes/findings.md', 'new-in-a-later-release.db', 'session-meta/state.json'];
  const left = [
    'logs/kimi-code.log',
    'notify/state.json',
    'state.json.tmp.41.0a1b',
    'agents/.DS_Store',
    'media/Thumbs.db',
  ];
  const home = makeHome({ one: FIRST });
  const { bundle } = await exported(home);
  for (const path of left) write(join(dirOf(home), path), path);
  expect(await passes(bundle, home)).toBe(true);
  for (const path of kept) write(join(dirOf(home), path), path);
  expect(await passes(bundle, home)).toBe(false);
  await exported(home, { output: bundle });
  const output = scratch();
  await restoreBundle({ bundle, output });
  expect([await passes(bundle, home), filesIn(dirOf(output))]).toEqual([
    true,
    [...kept, 'agents/main/wire.jsonl', 'state.json'].sort(),
  ]);
});

test.each([
  'wire.sync-conflict-20260301-ABC.jsonl',
  'wire (conflicted copy).jsonl',
  'wire 2.jsonl',
  'wire.jsonl.conflict.1',
])('%s is a version of the journal', async (name) => {
  const { home, bundle } = await exported(makeHome({ one: FIRST }));
  const copy = write(join(dirname(wireOf(home)), name), journal(FIRST));
  expect([await passes(bundle, home), codesOf(await listSessions({ from: [home] }))]).toEqual([true, []]);
  write(copy, journal([FIRST, turn(1, 'On the other laptop', 'B')]));
  expect([await passes(bundle, home), codesOf(await listSessions({ from: [home] }))]).toEqual([
    false,
    ['conflict-copy'],
  ]);
  await exported(home, { output: bundle });
  expect(await passes(bundle, home)).toBe(true);
  expect((await exported(home, { output: bundle })).report.unchanged).toBe(1);
  expect(run(['show', 'one', '--from', bundle, '--superseded', '1']).stdout).toContain('On the other laptop');
});

test('turns that only kimi-asr-replaced has fail the strict proof, until that folder is exported', async () => {
  const { home, bundle } = await exported(makeHome({ one: [FIRST, turn(1, 'In the archive', 'B')] }));
  write(wireOf(home), journal([FIRST, turn(1, 'Only in the home', 'C')]));
  await restoreBundle({ bundle, output: home, force: true });
  expect(run(['verify', bundle, home, '--strict'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('kimi-asr-replaced'),
  });
  await exported(join(home, 'kimi-asr-replaced'), { output: bundle });
  expect(await passes(bundle, home)).toBe(true);
  expect(run(['show', 'one', '--from', bundle]).stdout).toContain('In the archive');
});

test('a journal that doctor has mended holds nothing up', async () => {
  const home = makeHome({ one: [FIRST, '{"type":"context.append_mess\n', turn(1, 'Second', 'B')] });
  run(['doctor', home, '--fix']);
  expect([
    filesIn(join(home, 'kimi-asr-replaced')).length > 0,
    await passes((await exported(home)).bundle, home),
  ]).toEqual([true, true]);
});

testWithJunctions("a project's folder that is a link is read", async () => {
  const [home, elsewhere] = [makeHome({ one: FIRST }), scratch()];
  renameSync(dirname(dirOf(home)), elsewhere);
  symlinkSync(elsewhere, dirname(dirOf(home)), 'junction');
  expect((await exported(home)).report).toMatchObject({ containers: 1, diagnostics: [] });
});

test('restored files are dated by the last activity', async () => {
  const output = scratch();
  await restoreBundle({ bundle: (await exported(makeHome({ one: FIRST }))).bundle, output });
  expect(filesIn(dirOf(output)).map((path) => statSync(join(dirOf(output), path)).mtimeMs)).toEqual([T0, T0]);
});

test.each(['wire (conflicted copy).jsonl', 'wire.jsonl.bak'])('a session with only %s is named', async (name) => {
  const { home, bundle } = await exported(makeHome({ one: FIRST }));
  write(join(dirOf(home, 'two'), 'agents/main', name), readFileSync(wireOf(home)));
  expect((await verifyBundle({ bundle, sources: [home], strict: true })).ok).toBe(false);
  expect((await exported(home, { output: bundle })).report.diagnostics[0].message).toContain(name);
});

describe('the archive of the settings', () => {
  test('remembers --verbatim and its profile, but drops no --redact in silence', () => {
    const { home, archive, kimiAsr } = userWith({ one: FIRST }, "redact = ['Second']");
    kimiAsr('export --verbatim --profile 0.1');
    append(home, turn(1, 'Second', 'B'));
    expect(kimiAsr('export').stderr).toMatch(/Archive +verbatim, profile 0\.1/);
    expect(allText(archive)).toContain('Second');
    expect(kimiAsr('export --redact First')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('cannot mix'),
    });
  });

  test('is not begun anew while its disk is away, unless it is named', () => {
    const { archive, kimiAsr } = userWith({ one: FIRST });
    kimiAsr('export');
    rmSync(archive, { recursive: true });
    mkdirSync(archive);
    expect(kimiAsr('export')).toMatchObject({ status: 2, stderr: expect.stringContaining('is not there') });
    expect(digests(archive)).toEqual({});
    expect(kimiAsr(['export', '-o', archive]).status).toBe(0);
  });

  test('is not begun anew at a place that it has moved to', () => {
    const { archive, settingsFile, kimiAsr } = userWith({ one: FIRST });
    kimiAsr('export');
    rmSync(archive, { recursive: true });
    write(settingsFile, `archive = '${archive}-moved'`);
    for (const line of ['export', 'setup --yes'])
      expect(kimiAsr(line)).toMatchObject({ status: 2, stderr: expect.stringContaining('is not there') });
    expect(kimiAsr(['export', '-o', `${archive}-moved`]).status).toBe(0);
  });

  test('has nothing of a session whose project is unknown, and may be an excluded one', () => {
    const { home, archive, kimiAsr } = userWith({ one: FIRST }, "exclude = ['/mnt/other/shop']");
    write(wireOf(home, 'unknown'), readFileSync(wireOf(home)));
    expect(kimiAsr('export --json').json).toMatchObject({ containers: 1, excluded: 1 });
    expect(filesIn(join(archive, 'sessions'))).toHaveLength(1);
  });

  test.each(['/home/dev/clients', 'C:\\clients'])('has nothing of a project in %s, on any system', (folder) => {
    const client = { lanes: { main: [prompt('A contract')] }, state: { cwd: `${folder}/acme` } };
    expect(userWith({ one: FIRST, client }, `exclude = ['${folder}']`).kimiAsr('export --json').json.excluded).toBe(1);
  });

  test('has nothing of an excluded project, which the other commands count apart', () => {
    const client = { lanes: { main: [prompt('A contract')] }, state: { cwd: '/home/dev/clients/acme' } };
    const { home, archive, kimiAsr } = userWith(
      { one: FIRST, client, deleted: client },
      "exclude = ['/home/dev/clients']",
    );
    rmSync(dirOf(home, 'deleted'), { recursive: true });
    write(
      join(home, 'workspaces.json'),
      JSON.stringify({ workspaces: { wd_acme_0: { root: '/home/dev/clients/acme' } } }),
    );
    expect([kimiAsr('export --json').json.excluded, kimiAsr('export --session client').status]).toEqual([1, 0]);
    expect(allText(archive)).not.toMatch(/contract|acme/);
    expect(kimiAsr('verify --strict --json').json).toMatchObject({ ok: true, excluded: ['client'] });
    expect(kimiAsr('status --json').json).toMatchObject({ ok: true, home: { excluded: 1, behind: [] } });
    expect(kimiAsr('prune --older-than 1d --yes --json').json).toMatchObject({
      sessions: [{ id: 'one' }],
      kept: [{ id: 'client' }],
    });
    expect(readFileSync(wireOf(home, 'client'), 'utf8')).toContain('A contract');
  });
});
