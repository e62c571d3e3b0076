import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { exportBundle, restoreBundle, validatePaths, verifyBundle } from '../dist/index.js';
import { run } from './support/command.js';
import { copyOf, digests, filesIn, SAMPLE, scratch, write } from './support/files.js';
import { append, dirOf, exported, makeHome, manifestOf, streamPath, wireOf } from './support/home.js';
import { journal, prompt, turn } from './support/journal.js';
import { testOnPosix } from './support/systems.js';

/** Long enough for several gzip members. */
const long = (from) =>
  Array.from({ length: 40 }, (_, index) => turn(from + index, `Question ${index}`, '答'.repeat(5000)));

testOnPosix('gzip itself unpacks a compressed stream to the plain one, also after it has grown', async () => {
  const { home, bundle } = await exported(makeHome({ one: long(0) }), { compress: true });
  for (const from of [100, 200]) {
    append(home, long(from));
    await exported(home, { output: bundle });
  }
  expect(manifestOf(bundle).sessions).toMatchObject([{ path: 'sessions/one/main.jsonl.gz' }]);
  const unpacked = execFileSync('gzip', ['-dc', `${streamPath(bundle)}.gz`], { maxBuffer: 2 ** 28 });
  expect(unpacked.equals(readFileSync(streamPath((await exported(home)).bundle)))).toBe(true);
  expect(digests(bundle)).toEqual(digests((await exported(home, { compress: true })).bundle));
});

test('the choice can be changed either way, for superseded streams and deleted sessions too', async () => {
  const { home, bundle } = await exported(makeHome({ one: turn(0, 'Q', 'A') }));
  write(wireOf(home), journal([prompt('Rewritten')]));
  await exported(home, { output: bundle });
  const [plain, other] = [digests(bundle), makeHome({})];
  write(join(other, 'session_index.jsonl'), '');
  expect(run(['export', other, '-o', bundle, '--compress']).status).toBe(0);
  expect(filesIn(bundle).filter((path) => path.includes('.jsonl'))).toEqual([
    'sessions/one/main.jsonl.gz',
    expect.stringMatching(/^superseded\/one\/main\.\w+\.jsonl\.gz$/),
  ]);
  expect(run(['show', 'one', '--from', bundle, '--superseded', '1']).status).toBe(0);
  expect(run(['export', other, '-o', bundle, '--no-compress']).status).toBe(0);
  expect(digests(bundle)).toEqual(plain);
});

test('every command gives the same answer from a compressed bundle', async () => {
  const [plain, packed] = [(await exported(SAMPLE)).bundle, (await exported(SAMPLE, { compress: true })).bundle];
  for (const command of [['list'], ['usage', '--by', 'turn'], ['search', 'cart'], ['show', 'last'], ['secrets']]) {
    const [one, other] = [plain, packed].map((bundle) => run([...command, '--json', '--from', bundle]));
    expect([other.status, other.stdout], command[0]).toEqual([0, one.stdout]);
  }
  const [first, second] = [scratch(), scratch()];
  await restoreBundle({ bundle: plain, output: first });
  await restoreBundle({ bundle: packed, output: second });
  expect(digests(join(second, 'sessions'))).toEqual(digests(join(first, 'sessions')));
  expect(await verifyBundle({ bundle: packed, sources: [SAMPLE] })).toMatchObject({ ok: true, summary: { same: 5 } });
});

testOnPosix('a secret that a later turn gives away is found inside compressed history', async () => {
  const { home, bundle } = await exported(makeHome({ one: [prompt('Try plum7-Harbour-41')] }), { compress: true });
  write(wireOf(home), journal([prompt('DB_PASSWORD=plum7-Harbour-41')]));
  await exported(home, { output: bundle });
  const [kept] = filesIn(join(bundle, 'superseded'));
  expect(execFileSync('gzip', ['-dc', join(bundle, 'superseded', kept)], { encoding: 'utf8' })).toMatch(
    /Try \[REDACTED/,
  );
});

test.each([
  ['cut', (path) => truncateSync(path, readFileSync(path).length - 9)],
  ['changed in one byte', (path) => writeFileSync(path, readFileSync(path).with(300, readFileSync(path)[300] ^ 1))],
])('a compressed stream that was %s is named, and written again from its journal', async (_, damage) => {
  const { home, bundle } = await exported(makeHome({ one: long(0) }), { compress: true });
  const [before, path] = [digests(bundle), `${streamPath(bundle)}.gz`];
  damage(path);
  for (const command of [
    ['validate', path],
    ['validate', bundle],
    ['usage', '--from', bundle],
    ['verify', bundle, dirOf(home)],
  ]) {
    const { status, stdout, stderr } = run(command);
    expect([status, stdout + stderr], command[0]).toEqual([1, expect.stringContaining('main.jsonl.gz')]);
  }
  expect(digests((await exported(home, { output: bundle })).bundle)).toEqual(before);
});

test("another tool's gzip of a stream validates", async () => {
  const { bundle } = await exported(makeHome({ one: long(0) }), { profile: '0.1' });
  const path = write(scratch('one.jsonl.gz'), gzipSync(readFileSync(streamPath(bundle))));
  expect((await validatePaths([join(path, '..')])).summary).toMatchObject({ valid: true, files: 1, warnings: 0 });
});

test('what is left of a compressed stream that was cut is read', async () => {
  const main = [turn(0, 'At the start', 'A'), long(1)];
  const { bundle } = await exported(makeHome({ one: { lanes: { main, a: turn(0, 'Child', 'B') } } }), {
    compress: true,
  });
  const path = `${streamPath(bundle)}.gz`;
  truncateSync(path, readFileSync(path).length - 20);
  for (const command of [
    ['search', 'At the start'],
    ['show', 'one'],
  ])
    expect(run([...command, '--from', bundle])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('At the start'),
    });
  expect(run(['usage', '--json', '--from', bundle]).json.totals.incomplete).toBe(true);
  const { refreshed } = await exportBundle({
    sources: [makeHome({ two: turn(0, 'Q', 'A') })],
    output: bundle,
    compress: false,
  });
  expect(refreshed).toBe(1);
  truncateSync(path, 10);
  expect(run(['show', 'one', '--from', bundle]).stderr).toContain('no readable agent "main"');
});

test('a version that a merge brings back unpacked is kept once', async () => {
  const { home, bundle } = await exported(makeHome({ one: turn(0, 'First', 'A') }));
  write(wireOf(home), journal(turn(0, 'Second', 'B')));
  await exported(home, { output: bundle });
  const unpacked = copyOf(bundle);
  await exported(home, { output: bundle, compress: true });
  for (const name of ['manifest-parts', 'superseded'])
    cpSync(join(unpacked, name), join(bundle, name), { recursive: true });
  await exported(home, { output: bundle, compress: true });
  const [{ superseded }] = manifestOf(bundle)._meta['local.kimi-asr/containers'];
  expect(superseded.map(({ path }) => path).sort()).toEqual(
    filesIn(bundle)
      .filter((path) => path.startsWith('superseded/'))
      .sort(),
  );
  expect(superseded).toHaveLength(1);
});
