// `prune` deletes only what the archive is proven to give back.
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { doctor, listSessions, pruneSessions, restoreBundle, verifyBundle } from '../dist/index.js';
import { during, killed } from './model/interference.js';
import { allText, copyOf, digests, edit, filesIn, scratch, write } from './support/files.js';
import { append, codesOf, dirOf, exported, makeHome, streamPath, wireOf } from './support/home.js';
import { journal, native, prompt, toolStep, turn } from './support/journal.js';
import { PASSWORD } from './support/secrets.js';
import { testWithJunctions } from './support/systems.js';
import { userWith } from './support/user.js';

const OLD = turn(0, 'Long ago', 'A');
const prune = ({ home, bundle }, options) =>
  pruneSessions({ bundle, sources: [home], olderThan: '30d', yes: true, ...options });
const idsOf = (list) => list.map(({ id }) => id);
const reasonsOf = ({ kept }) => Object.fromEntries(kept.map(({ id, reason }) => [id, reason]));

test('it lists, then deletes with the index rows, and resume brings a session back', () => {
  const { home, kimiAsr } = userWith({ old: OLD, revisited: [OLD, native('turn.ended', { time: Date.now() })] });
  kimiAsr('export');
  const [before, journalBefore] = [digests(home), readFileSync(wireOf(home, 'old'))];
  const bytes = journalBefore.length + readFileSync(join(dirOf(home, 'old'), 'state.json')).length;
  expect(kimiAsr('prune --older-than 30d --json').json).toMatchObject({ sessions: [{ id: 'old', bytes }], kept: [] });
  expect(digests(home)).toEqual(before);
  expect(kimiAsr('prune --older-than 30d --yes').stderr).toContain('Deleted 1 session');
  expect([
    filesIn(home).length,
    allText(home).includes('"old"'),
    allText(home).includes('"sessionId":"revisited"'),
  ]).toEqual([3, false, true]);
  kimiAsr('resume old');
  expect(readFileSync(wireOf(home, 'old'))).toEqual(journalBefore);
});

test('it keeps what the archive does not give back, and says why', async () => {
  const world = await exported(makeHome({ grown: OLD, rewritten: OLD, damaged: OLD, noted: OLD, fine: OLD }));
  const { home, bundle } = world;
  append(home, turn(1, 'More', 'B'), 'grown');
  edit(wireOf(home, 'rewritten'), (all) => all.replace('Long', 'Lung'));
  edit(streamPath(bundle, 'damaged'), (all) => all.replace('"human"', '"model"'));
  write(join(dirOf(home, 'noted'), 'notes.md'), 'Mine');
  makeHome({ unknown: OLD }, home);
  const report = await prune(world);
  expect([idsOf(report.sessions), reasonsOf(report)]).toEqual([
    ['fine'],
    {
      damaged: expect.stringContaining('SHA-256'),
      grown: expect.stringContaining('lacks the latest'),
      noted: expect.stringContaining('notes.md'),
      rewritten: expect.stringContaining('differs'),
      unknown: 'it is not in the archive',
    },
  ]);
  expect(idsOf((await listSessions({ from: [home] })).sessions).sort()).toEqual(idsOf(report.kept));
});

test('what was redacted is named, and needs consent unless the archive is verbatim', async () => {
  const home = makeHome({ one: [prompt(`DB_PASSWORD=${PASSWORD}`), '{"torn'] });
  const [redacted, verbatim] = [await exported(home), await exported(copyOf(home), { verbatim: true })];
  expect(reasonsOf(await prune(redacted)).one).toMatch(/secrets in 1 place and 1 unfinished line; --accept-redacted/);
  expect((await prune(redacted, { acceptRedacted: true })).sessions).toMatchObject([
    { losses: ['secrets in 1 place', '1 unfinished line'] },
  ]);
  expect((await prune(verbatim)).sessions).toMatchObject([{ losses: [] }]);
});

test.each(['/', '\\'])(
  'a session stays while a remaining fork names one of its files, with %s in paths',
  async (separator) => {
    const SPILL = 'agents/main/tool-results/Bash-1.txt';
    const path = `/home/dev/.kimi-code/sessions/wd_shop_0/source/${SPILL}`.replaceAll('/', separator);
    const main = toolStep('a', 'Bash', { command: 'make' }, `The whole output is in ${path}.\nMore`);
    const forkOf = (forkedFrom, time) => ({
      lanes: { main: [main, native('forked', { time })] },
      state: { forkedFrom },
    });
    const source = { lanes: { main }, files: { [SPILL]: 'Long' } };
    const world = await exported(
      makeHome({ source, between: forkOf('source'), recent: forkOf('between', Date.now()) }),
    );
    const report = await prune(world);
    expect([idsOf(report.sessions), reasonsOf(report)]).toEqual([
      ['between'],
      { source: expect.stringContaining('recent') },
    ]);
    expect(idsOf((await prune(world, { olderThan: '2999-01-01' })).sessions)).toEqual(['recent', 'source']);
  },
);

test.each([
  ['before it is moved', (name, [path]) => name === 'mkdirSync' && path.endsWith('prune-moved')],
  ['after it is moved', (name, [path]) => name === 'readdirSync' && path.includes('prune-moved')],
])('a session that Kimi writes to %s stays, whole', async (_, isDue) => {
  const world = await exported(makeHome({ one: OLD }));
  const late = journal([prompt('Just now')]);
  const kimiWrites = () => (existsSync(wireOf(world.home)) ? appendFileSync : write)(wireOf(world.home), late);
  expect(reasonsOf(await during(isDue, kimiWrites, () => prune(world)))).toEqual({ one: 'it changed meanwhile' });
  expect([readFileSync(wireOf(world.home)), filesIn(world.home).length]).toEqual([journal([OLD, late]), 3]);
});

test('it can be killed at any point, and the next run finishes', async () => {
  const { home: original, bundle } = await exported(makeHome({ one: OLD, two: OLD }), { verbatim: true });
  let at = 1;
  for (let home; !(await killed(at, () => prune({ home: (home = copyOf(original)), bundle }))); at++) {
    for (const name of filesIn(bundle).filter((path) => path.startsWith('.lock-'))) rmSync(join(bundle, name));
    for (const id of ['one', 'two'].filter((each) => existsSync(dirOf(home, each))))
      expect(digests(dirOf(home, id))).toEqual(digests(dirOf(original, id)));
    await prune({ home, bundle });
    expect([filesIn(join(home, 'sessions')), readFileSync(join(home, 'session_index.jsonl'), 'utf8')]).toEqual([
      [],
      '',
    ]);
    await restoreBundle({ bundle, output: home });
    expect(digests(join(home, 'sessions'))).toEqual(digests(join(original, 'sessions')));
  }
  expect(at).toBeGreaterThan(10);
});

describe('after a run that was killed with a session moved aside', () => {
  const MORE = turn(1, 'More', 'B');
  async function moved(first) {
    const world = await exported(makeHome({ one: { lanes: { main: first }, files: { 'notes.jsonl': '{"a":1}\n' } } }));
    const aside = join(dirname(dirOf(world.home)), '.kimi-asr-prune-moved/one');
    mkdirSync(dirname(aside));
    renameSync(dirOf(world.home), aside);
    return { ...world, aside, restore: () => restoreBundle({ bundle: world.bundle, output: world.home }) };
  }
  const putBack = (world) => prune(world, { olderThan: '2001-01-01' });

  test.each([
    ['plain', OLD, []],
    ['continued', OLD, MORE],
    ['redacted', [...OLD, prompt(`DB_PASSWORD=${PASSWORD}`)], []],
  ])('a restored one that is %s is not doubled', async (_, first, more) => {
    const world = await moved(first);
    await world.restore();
    if (more.length > 0) append(world.home, more);
    await putBack(world);
    expect(readFileSync(wireOf(world.home), 'utf8')).toBe(journal([...first, ...more]).toString());
    expect(readFileSync(join(dirOf(world.home), 'notes.jsonl'), 'utf8')).toBe('{"a":1}\n');
  });

  test('a line that only the moved one has is kept beside the restored one', async () => {
    const world = await moved(OLD);
    appendFileSync(join(world.aside, 'agents/main/wire.jsonl'), journal([prompt('Just then')]));
    await world.restore();
    append(world.home, MORE);
    expect(codesOf(await putBack(world))).toEqual(['replaced']);
    expect(readFileSync(wireOf(world.home))).toEqual(journal([OLD, MORE]));
    expect(allText(join(world.home, 'kimi-asr-replaced'))).toContain('Just then');
  });

  test('lines that were joined just before the kill are not joined again', async () => {
    const world = await moved(OLD);
    appendFileSync(join(world.aside, 'agents/main/wire.jsonl'), journal(MORE));
    write(wireOf(world.home), journal(MORE));
    await putBack(world);
    expect(readFileSync(wireOf(world.home))).toEqual(journal([OLD, MORE]));
  });
});

testWithJunctions.each([
  ["the project's folder", (home) => dirname(dirOf(home))],
  ['sessions', (home) => join(home, 'sessions')],
])('what it deletes behind a link in the place of %s is restored there', async (_, folderOf) => {
  const [home, elsewhere] = [makeHome({ one: OLD }), scratch('elsewhere')];
  renameSync(folderOf(home), elsewhere);
  symlinkSync(elsewhere, folderOf(home), 'junction');
  const [before, { bundle }] = [digests(elsewhere), await exported(home, { verbatim: true })];
  expect(idsOf((await prune({ home, bundle })).sessions)).toEqual(['one']);
  expect((await restoreBundle({ bundle, output: home })).diagnostics).toEqual([]);
  expect(digests(elsewhere)).toEqual(before);
  expect(JSON.stringify(await doctor({ sources: [home] }))).not.toContain('index-stale');
});

test('a file that has gone back to an earlier version is not taken for archived', async () => {
  const home = makeHome({ one: { lanes: { main: OLD }, files: { 'notes.md': 'First' } } });
  const { bundle } = await exported(home);
  write(join(dirOf(home), 'notes.md'), 'Second');
  await exported(home, { output: bundle });
  write(join(dirOf(home), 'notes.md'), 'First');
  const isProven = async () => (await verifyBundle({ bundle, sources: [home], strict: true })).ok;
  expect([await isProven(), reasonsOf(await prune({ home, bundle })).one]).toEqual([
    false,
    expect.stringContaining('notes.md'),
  ]);
  await exported(home, { output: bundle });
  expect([await isProven(), idsOf((await prune({ home, bundle })).sessions)]).toEqual([true, ['one']]);
});

test('it shows its cut-off, and refuses an age in minutes', () => {
  const { kimiAsr } = userWith({ one: OLD });
  kimiAsr('export');
  expect(kimiAsr('prune --older-than 2001-02-03').stderr).toContain('before 2001-02-03 00:00');
  expect(kimiAsr('prune --older-than 3m --yes')).toMatchObject({ status: 2, stderr: expect.stringContaining('90d') });
});
