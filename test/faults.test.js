// Real processes that are killed, run out of space, race each other, or read a journal that is changing.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Lock } from '../dist/archive/lock.js';
import { forgetSessions, verifyBundle } from '../dist/index.js';
import { BIN, run, start } from './support/command.js';
import { allText, copyOf, digests, filesIn, ROOT, SAMPLE, scratch, write } from './support/files.js';
import { append, dirOf, expectValid, exported, makeHome, manifestOf, wireOf } from './support/home.js';
import { journal, prompt, turn } from './support/journal.js';
import { testOnPosix } from './support/systems.js';

const withFault = (FAULT, at, env) => ({
  node: ['-r', join(ROOT, 'test/support/fault.cjs')],
  env: { FAULT, FAULT_AT: String(at), ...env },
});
const long = (words, turns) => Array.from({ length: turns }, (_, number) => turn(number, words, 'x'.repeat(2000)));

/** What the manifest names, and so what a reader gets. */
function heldBy(bundle) {
  const paths = JSON.stringify(manifestOf(bundle)).match(/(?<="path":")[^"]+\.(?:jsonl|tmp)/g) ?? [];
  return paths.map((path) => readFileSync(join(bundle, path), 'utf8')).join('');
}

/** A bundle, and a home in which one session has since grown, one was rewritten, one deleted and one added. */
async function changedSinceExport() {
  const home = makeHome({ grown: [prompt('Held 1')], rewritten: [prompt('Held 2')], deleted: [prompt('Held 3')] });
  const { bundle } = await exported(home);
  append(home, long('Appended', 30), 'grown');
  write(wireOf(home, 'rewritten'), journal([prompt('Replaced')]));
  rmSync(dirOf(home, 'deleted'), { recursive: true });
  makeHome({ added: { lanes: { main: [prompt('Added')] }, files: { 'agents/main/plans/a.md': 'Plan' } } }, home);
  const finished = digests((await exported(home, { output: copyOf(bundle) })).bundle);

  async function expectRecovery(interrupted) {
    await expectValid(interrupted);
    const held = heldBy(interrupted);
    for (const words of ['Held 1', 'Held 2', 'Held 3']) expect(held).toContain(words);
    await exported(home, { output: interrupted });
    expect(digests(interrupted)).toEqual(finished);
    expect(readdirSync(interrupted).sort()).toEqual([
      '.gitattributes',
      'blobs',
      'bundle.json',
      'manifest-parts',
      'sessions',
      'superseded',
    ]);
  }
  return { home, bundle, expectRecovery };
}

testOnPosix('SIGKILL before any one change to the disk loses nothing, and the next run completes', async () => {
  const { home, bundle, expectRecovery } = await changedSinceExport();
  let at = 1;
  for (; ; at++) {
    const copy = copyOf(bundle);
    if (run(['export', home, '-o', copy], withFault('kill', at)).status !== 'SIGKILL') break;
    await expectRecovery(copy);
  }
  expect(at).toBeGreaterThan(20);
});

testOnPosix('a first export that is killed at any point can be run again', async () => {
  const { home, bundle } = await exported(makeHome({ one: [prompt('Hi')] }));
  let at = 1;
  for (let output; run(['export', home, '-o', (output = scratch())], withFault('kill', at)).status === 'SIGKILL'; at++)
    expect(digests((await exported(home, { output })).bundle)).toEqual(digests(bundle));
  expect(at).toBeGreaterThan(10);
});

test('SIGKILL while worker threads write', async () => {
  const home = makeHome(Object.fromEntries(Array.from({ length: 24 }, (_, id) => [id, long('Q', 100)])));
  const output = scratch();
  const { child, exited } = start(['export', home, '-o', output, '--jobs', '2']);
  const staging = join(output, '.staging');
  while (!existsSync(staging) || readdirSync(staging).length < 3) await sleep(1);
  child.kill('SIGKILL');
  expect(await exited).toBe('SIGKILL');
  await expectValid(output);
  expect(digests((await exported(home, { output })).bundle)).toEqual(digests((await exported(home)).bundle));
});

test('a disk that fills at any write loses nothing', async () => {
  const { home, bundle, expectRecovery } = await changedSinceExport();
  let at = 1;
  for (; ; at++) {
    const copy = copyOf(bundle);
    const { status, stderr } = run(['export', home, '-o', copy], withFault('full', at));
    if (status === 0) break;
    expect([status, stderr]).toEqual([1, expect.stringContaining('no space left on device')]);
    await expectRecovery(copy);
  }
  expect(at).toBeGreaterThan(5);
});

testOnPosix('a write that the kernel refuses leaves that session as it was, and the others go on', async () => {
  const { home, bundle, expectRecovery } = await changedSinceExport();
  const { status, stderr } = run(['export', home, '-o', bundle], {
    via: ['sh', '-c', 'ulimit -f 64; exec "$@"', 'sh'],
  });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/file too large.*session grown is left as it was/)]);
  expect(heldBy(bundle)).toContain('Added');
  await expectRecovery(bundle);
});

test('exports into one folder take turns', async () => {
  const homes = ['a', 'b', 'c', 'd'].map((id) => makeHome({ [id]: long(id, 200) }));
  const output = scratch();
  expect(await Promise.all(homes.map((home) => start(['export', home, '-o', output]).exited))).toEqual([0, 0, 0, 0]);
  expect(digests(output)).toEqual(digests((await exported('', { sources: homes })).bundle));
});

test('an export that cannot have its turn says so, and changes nothing', async () => {
  const { home, bundle } = await changedSinceExport();
  const before = digests(bundle);
  const lock = await Lock.take(bundle, 0);
  const result = run(['export', home, '-o', bundle, '--wait', '0']);
  lock[Symbol.dispose]();
  expect(result).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`locked by another kimi-asr (process ${process.pid})`),
  });
  expect(digests(bundle)).toEqual(before);
});

testOnPosix.each([
  ['grows', 'cat "$NEXT" >> "$JOURNAL"'],
  ['is replaced by a rename', 'mv "$NEXT" "$JOURNAL"'],
  ['is rewritten in place', 'cat "$NEXT" > "$JOURNAL"'],
  ['is cut', 'head -n 6 "$NEXT" > "$JOURNAL"'],
])('a journal that %s during any read gives a stream of one version of it', async (_, command) => {
  const streamOf = (bundle) => digests(join(bundle, 'sessions'));
  const original = makeHome({ one: long('Old', 120) });
  let at = 1;
  for (; ; at++) {
    const [home, output] = [copyOf(original), scratch()];
    const env = { JOURNAL: wireOf(home), NEXT: write(scratch(), journal(long('New', 130))) };
    const { status } = run(['export', home, '-o', output], withFault(command, at, env));
    if (status === 99) break;
    expect(status).toBe(0);
    const verdicts = await Promise.all(
      [original, home].map((source) => verifyBundle({ bundle: output, sources: [source] })),
    );
    expect(verdicts.map(({ ok }) => ok)).toContain(true);
    const fresh = streamOf((await exported(home)).bundle);
    expect(streamOf((await exported(home, { output })).bundle)).toEqual(fresh);
  }
  expect(at).toBeGreaterThan(4);
});

testOnPosix('a restore onto a full disk names the target', async () => {
  const { bundle } = await exported(makeHome({ one: [prompt('x'.repeat(100_000))] }));
  const output = scratch();
  const { json } = run(['restore', bundle, '-o', output, '--json'], {
    via: ['sh', '-c', 'ulimit -f 64; exec "$@"', 'sh'],
  });
  expect(json.diagnostics).toMatchObject([{ code: 'unwritable', file: output }]);
});

testOnPosix('a forget that is killed at any point is completed by a retry, and by an export', async () => {
  const files = { 'agents/main/plans/a.md': 'Plan for plums' };
  const { home, bundle } = await exported(
    makeHome({ session_ab: { lanes: { main: [prompt('plums')] }, files }, two: [] }),
  );
  let at = 1;
  for (; ; at++) {
    const killed = copyOf(bundle);
    if (run(['forget', killed, 'ab'], withFault('kill', at)).status !== 'SIGKILL') break;
    await expectValid(killed);
    const retried = copyOf(killed);
    await forgetSessions(retried, [allText(killed).includes('plums') ? 'ab' : 'session_ab']);
    expect(allText(retried)).not.toMatch(/plums|session_ab/);
    if (manifestOf(killed).sessions.length === 1)
      expect(allText((await exported(home, { output: killed })).bundle)).not.toContain('plums');
  }
  expect(at).toBeGreaterThan(8);
});

testOnPosix.each([
  ['restore', (bundle) => ['restore', bundle]],
  ['tables', (bundle) => ['tables', '--from', bundle]],
])('the next run clears what a killed %s left', async (_, command) => {
  const { bundle } = await exported(makeHome({ one: turn(0, 'Q', 'A') }));
  const [whole, output] = [scratch(), scratch()];
  run([...command(bundle), '-o', whole]);
  let leftovers = 0;
  for (let at = 3; run([...command(bundle), '-o', output], withFault('kill', at)).status === 'SIGKILL'; at += 4)
    leftovers += filesIn(output).filter((path) => path.endsWith('.tmp')).length;
  expect([leftovers > 0, filesIn(output)]).toEqual([true, filesIn(whole)]);
});

testOnPosix('a page that cannot be written whole leaves the earlier one, and nothing else', () => {
  const page = write(scratch('page.html'), 'Earlier');
  const { status } = run(['show', 'last', '--from', SAMPLE, '-o', page], {
    via: ['sh', '-c', 'ulimit -f 8; exec "$@"', 'sh'],
  });
  expect([status, allText(dirname(page))]).toEqual([2, 'Earlier']);
});

testOnPosix('with 64 open files, every command runs', () => {
  const agents = Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`agent-${index}`, [prompt('Task')]]));
  const home = makeHome({
    ...Object.fromEntries([...'abcdefgh'].map((id) => [id, long('Q', 20)])),
    swarm: { lanes: { main: [], ...agents } },
  });
  const bundle = scratch();
  const commands = [
    ['export', home, '-o', bundle, '-j', '8'],
    ['validate', bundle, '-j', '8'],
    ['verify', bundle, home, '-j', '8'],
    ['usage', '--from', home, '-j', '8'],
    ['search', 'Task', '--from', bundle, '-j', '8'],
    ['show', 'swarm', '--from', bundle, '-o', scratch('page.html')],
    ['tables', '--from', bundle, '-o', scratch()],
    ['restore', bundle, '-o', scratch()],
  ];
  const statuses = commands.map((args) => run(args, { via: ['sh', '-c', 'ulimit -n 64; exec "$@"', 'sh'] }).status);
  expect(statuses).toEqual(commands.map(() => 0));
});

test('a closed pipe keeps the exit code, of a failure and of a success', async () => {
  const statusOf = async (args) => {
    const child = spawn(process.execPath, [BIN, ...args], { stdio: ['ignore', 'pipe', 'ignore'] });
    child.stdout.destroy();
    return (await once(child, 'exit'))[0];
  };
  expect(await statusOf(['validate', write(scratch('bad.jsonl'), '{"type":"message"}\n'), '--json'])).toBe(1);
  expect(await statusOf(['list', '--from', SAMPLE])).toBe(0);
});
