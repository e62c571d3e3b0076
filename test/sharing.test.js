// A bundle in Git or under a sync tool, and one that several machines share.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exportBundle, forgetSessions, listSessions, restoreBundle, verifyBundle } from '../dist/index.js';
import { cacheText, watchingCache } from './support/caches.js';
import { run } from './support/command.js';
import { allText, copyOf, digests, edit, filesIn, fixture, scratch, sha256, write } from './support/files.js';
import { append, codesOf, dirOf, exported, makeHome, streamPath, wireOf } from './support/home.js';
import { journal, turn } from './support/journal.js';
import { PASSWORD } from './support/secrets.js';
import { testWithGit } from './support/systems.js';
import { userWith } from './support/user.js';

const idsIn = async (bundle) => (await listSessions({ from: [bundle] })).sessions.map(({ id }) => id).sort();
const sessionOf = (id) => ({
  lanes: { main: turn(0, `In ${id}`, 'A') },
  files: { 'agents/main/plans/a.md': `Plan of ${id}` },
});
const homeOf = (...ids) => makeHome(Object.fromEntries(ids.map((id) => [id, sessionOf(id)])));
const AS_DEV = ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com'];
const git = (cwd, ...args) => execFileSync('git', [...AS_DEV, ...args], { cwd, stdio: 'pipe' });
const commitAll = (cwd) => (git(cwd, 'add', '-A'), git(cwd, 'commit', '-qm', 'Sessions'));

describe('after a merge by Git', () => {
  /** The laptop has added a session and forgotten one. The desk has added one and gone on with another. */
  async function merged() {
    const [deskHome, desk] = [homeOf('old', 'private'), scratch()];
    const { bundle: laptop } = await exported(deskHome);
    git(laptop, 'init', '-q');
    commitAll(laptop);
    git(laptop, '-c', 'core.autocrlf=true', 'clone', '-q', '-c', 'core.autocrlf=true', '.', desk);
    await exported(homeOf('laptop'), { output: laptop });
    await forgetSessions(laptop, ['private']);
    makeHome({ desk: sessionOf('desk') }, deskHome);
    append(deskHome, turn(1, 'Gone on', 'B'), 'old');
    await exported(deskHome, { output: desk });
    for (const each of [laptop, desk]) commitAll(each);
    expect(spawnSync('git', [...AS_DEV, 'pull', '--no-rebase'], { cwd: desk }).status).toBe(1);
    return { desk, deskHome };
  }

  testWithGit.each([
    ['ours', (desk) => git(desk, 'checkout', '--ours', 'bundle.json')],
    ['theirs', (desk) => git(desk, 'checkout', '--theirs', 'bundle.json')],
    [
      'one with conflict markers',
      (desk) => edit(join(desk, 'bundle.json'), (all) => `<<<<<<< HEAD\n${all}=======\n>>>>>>> theirs\n`),
    ],
    ['none', (desk) => rmSync(join(desk, 'bundle.json'))],
  ])('with %s as bundle.json, readers say so and an export lists all again', async (_, choose) => {
    const { desk, deskHome } = await merged();
    choose(desk);
    const before = run(['list', '--from', desk, '--json']);
    expect([before.status, before.json.sessions.length, codesOf(before.json)]).toEqual([1, 3, ['bundle-damaged']]);
    expect(codesOf((await exported(deskHome, { output: desk })).report)).toContain('manifest-recovered');
    expect(await idsIn(desk)).toEqual(['desk', 'laptop', 'old']);
    const output = scratch();
    expect((await restoreBundle({ bundle: desk, output })).diagnostics).toEqual([]);
    for (const text of ['Plan of laptop', 'Plan of desk', 'Gone on']) expect(allText(output)).toContain(text);
    expect(filesIn(desk).filter((path) => !path.startsWith('.git') && /private|unlisted/.test(path))).toEqual([]);
  });
});

describe("when one machine rewrites a stream while the stream's own machine adds a turn", () => {
  const WITH_SECRET = { lanes: { main: turn(0, `DB_PASSWORD=${PASSWORD}`, 'A') } };
  async function merged(how, into) {
    const [home, two] = [makeHome({ one: turn(0, `Use ${PASSWORD} there`, 'A') }), scratch()];
    const { bundle: one } = await exported(home, { installation: 'one' });
    git(one, 'init', '-q');
    commitAll(one);
    git(one, 'clone', '-q', '.', two);
    append(home, turn(1, 'A later turn', 'B'));
    await exported(home, { installation: 'one', output: one });
    const sources = [makeHome({ other: how === 'a secret' ? WITH_SECRET : sessionOf('other') })];
    const exportOfTwo = (output) => exportBundle({ sources, output, installation: 'two', compress: how === 'gzip' });
    await exportOfTwo(two);
    for (const each of [one, two]) commitAll(each);
    const [bundle, from] = into === 'one' ? [one, two] : [two, one];
    spawnSync('git', [...AS_DEV, 'pull', '--no-rebase', '--no-edit', from, 'HEAD'], { cwd: bundle });
    const ofOne = (folder) =>
      join(
        folder,
        filesIn(join(one, folder)).find((name) => name.startsWith('one')),
      );
    return { home, bundle, one, ofOne, exportOfTwo, show: () => run(['show', 'one', '--from', bundle]) };
  }

  testWithGit.each([
    ['a secret', 'one'],
    ['a secret', 'two'],
    ['gzip', 'one'],
    ['gzip', 'two'],
  ])('for %s, a merge on machine %s keeps the turn', async (how, into) => {
    const { bundle, exportOfTwo, show } = await merged(how, into);
    expect(show().stdout).toContain('A later turn');
    expect((await exportOfTwo(bundle)).errors).toBe(0);
    expect(show()).toMatchObject({ status: 0, stdout: expect.stringContaining('A later turn') });
    rmSync(join(bundle, '.git'), { recursive: true });
    if (how === 'a secret') expect(allText(bundle)).not.toContain(PASSWORD);
  });

  testWithGit("a merge that gives one part the other's bytes is reported until that part is back", async () => {
    const { bundle, one, ofOne, exportOfTwo, show } = await merged('a secret', 'two');
    const part = join(bundle, ofOne('manifest-parts'));
    const parts = filesIn(bundle).filter((path) => /^manifest-parts.one/.test(path));
    cpSync(
      parts.map((path) => join(bundle, path)).find((path) => path !== part),
      part,
    );
    expect(codesOf(await exportOfTwo(bundle))).toContain('bundle-damaged');
    expect(show()).toMatchObject({ status: 1, stderr: expect.stringContaining('overwritten') });
    for (const path of [ofOne('manifest-parts'), ofOne('sessions')]) cpSync(join(one, path), join(bundle, path));
    await exportOfTwo(bundle);
    expect(show()).toMatchObject({ status: 0, stdout: expect.stringContaining('A later turn') });
  });

  testWithGit('a merge that drops the longer stream is reported until its lines are back', async () => {
    const { home, bundle, ofOne, exportOfTwo, show } = await merged('a secret', 'two');
    rmSync(join(bundle, ofOne('sessions')));
    expect(show()).toMatchObject({ status: 1, stderr: expect.stringContaining('lost') });
    expect(codesOf(await exportOfTwo(bundle))).toContain('bundle-damaged');
    await exportOfTwo(bundle);
    expect(run(['validate', bundle])).toMatchObject({ status: 1, stdout: expect.stringContaining('lost in a merge') });
    expect(show()).toMatchObject({ status: 1, stderr: expect.stringContaining('lost') });
    await exported(home, { installation: 'one', output: bundle });
    expect(show()).toMatchObject({ status: 0, stdout: expect.stringContaining('A later turn') });
  });
});

test("a sync tool's conflict copy of a stream is kept as superseded", async () => {
  const home = homeOf('one');
  const { bundle } = await exported(home);
  const [otherHome, other] = [copyOf(home), copyOf(bundle)];
  append(home, turn(1, 'At the desk', 'B'));
  append(otherHome, turn(1, 'On the laptop', 'C'));
  await exported(home, { output: bundle });
  await exported(otherHome, { output: other });
  renameSync(streamPath(other), streamPath(other).replace('main', 'main.sync-conflict-20260301'));
  cpSync(other, bundle, { recursive: true });
  await exported(home, { output: bundle });
  expect(run(['show', 'one', '--from', bundle, '--superseded', '1']).stdout).toContain('On the laptop');
  expect(filesIn(join(bundle, 'sessions'))).toHaveLength(1);
});

test('a part that is damaged or missing is written again', async () => {
  const { home, bundle } = await exported(homeOf('one', 'two'));
  const [before, parts] = [digests(bundle), filesIn(bundle).filter((path) => /^manifest-parts.(?:one|two)/.test(path))];
  write(join(bundle, parts[0]), '{}');
  rmSync(join(bundle, parts[1]));
  await exported(home, { output: bundle });
  expect(digests(bundle)).toMatchObject(before);
});

test('an older bundle.json in a bundle of layout 2 is mended from its copy', async () => {
  const bundle = copyOf(fixture('bundles/2/upgrade'));
  edit(join(bundle, 'bundle.json'), (all) => all.replace(/^\{"(?:agent|id)".*\n/gm, ''));
  expect(run(['list', '--from', bundle]).status).toBe(1);
  await exported(homeOf('one'), { output: bundle });
  expect(await verifyBundle({ bundle, sources: [fixture('captures/2.1.0/upgrade')], strict: true })).toMatchObject({
    ok: true,
  });
});

describe('machines with a name each', () => {
  async function shared() {
    const [desk, laptop] = ['At the desk', 'On the laptop'].map((text) => makeHome({ nightly: turn(0, text, 'A') }));
    const { bundle } = await exported(desk, { installation: 'desk' });
    await exported(laptop, { installation: 'laptop', output: bundle });
    return { desk, laptop, bundle };
  }

  test('share an archive, where one ID is two sessions', async () => {
    const { laptop, bundle } = await shared();
    expect(await idsIn(bundle)).toEqual(['nightly@desk', 'nightly@laptop']);
    expect(await verifyBundle({ bundle, sources: [laptop], installation: 'laptop', strict: true })).toMatchObject({
      ok: true,
    });
    const output = scratch();
    expect(codesOf(await restoreBundle({ bundle, output }))).toEqual(['restore-conflict']);
    await restoreBundle({ bundle, output, sessions: ['nightly@laptop'] });
    expect(readFileSync(wireOf(output, 'nightly'))).toEqual(readFileSync(wireOf(laptop, 'nightly')));
  });

  test("forget one's session and not the other's", async () => {
    const { desk, laptop, bundle } = await shared();
    await expect(forgetSessions(bundle, ['nightly'])).rejects.toThrow('nightly@desk, nightly@laptop');
    await forgetSessions(bundle, ['night@desk']);
    append(laptop, turn(1, 'Later', 'B'), 'nightly');
    await exported(desk, { installation: 'desk', output: bundle });
    await exported(laptop, { installation: 'laptop', output: bundle });
    expect(['At the desk', 'Later'].map((text) => allText(bundle).includes(text))).toEqual([false, true]);
  });

  test('refuse a run that has no name', async () => {
    const { desk, bundle } = await shared();
    await expect(exportBundle({ sources: [desk], output: bundle })).rejects.toThrow('this run has no --installation');
  });
});

test("a folder with only Git's or a sync tool's own files is empty, and its attributes are added to", async () => {
  const output = scratch();
  for (const name of ['.git', '.stfolder']) mkdirSync(join(output, name), { recursive: true });
  for (const name of ['.dropbox', 'desktop.ini']) write(join(output, name), '');
  write(join(output, '.gitattributes'), '*.gz filter=lfs');
  await exported(homeOf('one'), { output });
  expect(readFileSync(join(output, '.gitattributes'), 'utf8')).toBe('*.gz filter=lfs\n* -text -merge\n');
  expect(run(['export', homeOf('one'), '-o', scratch('all.zip')])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--compress'),
  });
});

test('a merge does not bring back the raw copy of a journal that has since grown', () => {
  const { home, archive, kimiAsr } = userWith({ one: turn(0, 'First', 'A') });
  const rest = journal(turn(1, 'Second', 'B'));
  appendFileSync(wireOf(home), rest.slice(0, 9));
  kimiAsr('export --verbatim');
  const earlier = copyOf(archive);
  appendFileSync(wireOf(home), rest.slice(9));
  kimiAsr('export');
  for (const name of ['bundle.json', 'manifest-parts', 'blobs'])
    cpSync(join(earlier, name), join(archive, name), { recursive: true });
  const restored = scratch('home');
  kimiAsr(['restore', '-o', restored]);
  expect(readFileSync(wireOf(restored), 'utf8')).toBe(readFileSync(wireOf(home), 'utf8'));
});

test('an empty file that a power cut left in the staging folder does not take the place of a stream', () => {
  const { home, archive, kimiAsr } = userWith({ one: turn(0, 'First', 'A'), two: turn(0, 'Q', 'A') });
  kimiAsr('export');
  const stream = readFileSync(join(archive, 'sessions/one/main.jsonl'));
  write(join(archive, '.staging', `${sha256(stream)}.tmp`), '');
  rmSync(join(archive, 'bundle.json'));
  rmSync(dirOf(home), { recursive: true });
  kimiAsr('export');
  expect(readFileSync(join(archive, 'sessions/one/main.jsonl'))).toEqual(stream);
});

test('a manifest from before a session was forgotten does not bring back a journal that it has no longer', async () => {
  const home = makeHome({ one: { lanes: { main: turn(0, 'Q', 'A'), helper: turn(0, 'Task', 'B') } } });
  const { bundle } = await exported(home);
  const earlier = readFileSync(join(bundle, 'bundle.json'));
  await forgetSessions(bundle, ['one']);
  rmSync(join(dirOf(home), 'agents/helper'), { recursive: true });
  await exported(home, { output: bundle, sessions: ['one'] });
  write(join(bundle, 'bundle.json'), earlier);
  const { report } = await exported(home, { output: bundle });
  expect([report.errors, filesIn(join(bundle, 'sessions'))]).toEqual([0, ['one/main.jsonl']]);
});

test("forgetting a machine's last session again does not take another whose ID begins with that one", async () => {
  const { bundle } = await exported(homeOf('cart'), { installation: 'desk' });
  await exported(homeOf('cart-copy'), { installation: 'laptop', output: bundle });
  await forgetSessions(bundle, ['cart']);
  await forgetSessions(bundle, ['cart']);
  expect(await idsIn(bundle)).toEqual(['cart-copy']);
});

test('a value that a home gives away leaves the cache of an archive that was read before', () => {
  const { home, archive, env, kimiAsr } = userWith({ one: turn(0, `Log in with ${PASSWORD}`, 'A') });
  const watching = watchingCache(env.XDG_CACHE_HOME);
  kimiAsr('export', watching);
  kimiAsr(['list', '--from', archive], watching);
  expect(cacheText(env.XDG_CACHE_HOME)).toContain(PASSWORD);
  append(home, turn(1, `DB_PASSWORD=${PASSWORD}`, 'B'));
  kimiAsr('export', watching);
  expect(cacheText(env.XDG_CACHE_HOME).includes(PASSWORD)).toBe(false);
});
