// A bundle only grows: repeat exports, superseded streams, new rules and versions, and forget.
import { existsSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { exportBundle, forgetSessions, restoreBundle, usageReport, verifyBundle } from '../dist/index.js';
import { run } from './support/command.js';
import { allText, copyOf, digests, edit, filesIn, fixture, scratch, write } from './support/files.js';
import {
  append,
  codesOf,
  dirOf,
  expectValid,
  exported,
  makeHome,
  manifestOf,
  streamPath,
  wireOf,
} from './support/home.js';
import { journal, prompt, tokens, turn } from './support/journal.js';
import { IS_WINDOWS } from './support/systems.js';

const NOTE = 'agents/main/plans/plan.md';
const sessions = () => ({
  one: {
    lanes: { main: turn(0, 'About plums', 'A'), 'agent-0': [prompt('Task')] },
    files: { [NOTE]: 'Plan for plums' },
  },
  two: turn(0, 'About pears', 'B'),
});

/** A first export, old enough that the cache trusts its file times. */
async function archive(options) {
  const home = makeHome(sessions());
  await sleep(30);
  const first = await exported(home, options);
  return {
    ...first,
    again: async (more) => (await exported(home, { ...options, output: first.bundle, ...more })).report,
  };
}

describe.each([true, false])('a repeat export, with cache %s', (cache) => {
  test('touches nothing when nothing changed', async () => {
    const { bundle, again } = await archive({ cache });
    const times = () => filesIn(bundle).map((path) => statSync(join(bundle, path)).ctimeMs);
    const before = times();
    expect(await again()).toMatchObject({ streams: 3, unchanged: 3 });
    expect(times()).toEqual(before);
  });

  test.each([
    ['an append', (home) => append(home, turn(1, 'More', 'C'))],
    ['a new lane', (home) => write(wireOf(home, 'one', 'agent-1'), journal([prompt('New')]))],
    ['a new title', (home) => edit(join(dirOf(home), 'state.json'), (all) => all.replace('{', '{"title":"T",'))],
    ['a longer side file', (home) => edit(join(dirOf(home), NOTE), (all) => `${all} and more`)],
    [
      'a new index row',
      (home) => edit(join(home, 'session_index.jsonl'), (all) => `${all}{"sessionId":"one","workDir":"/moved"}\n`),
    ],
  ])('after %s, converts that container only, and equals a fresh export', async (_, change) => {
    const { home, bundle, again } = await archive({ cache });
    change(home);
    expect(await again()).toMatchObject({ unchanged: 1, superseded: 0 });
    expect(digests(bundle)).toEqual(digests((await exported(home)).bundle));
  });

  test('sees a rewrite that keeps the size and the modification time', async () => {
    const { home, again } = await archive({ cache });
    // A whole second, because a time that is read and set again loses its last digits.
    const setTime = () => utimesSync(wireOf(home), 1e9, 1e9);
    setTime();
    await sleep(30);
    await again();
    edit(wireOf(home), (all) => all.replace('plums', 'limes'));
    setTime();
    await sleep(30);
    expect((await again()).superseded).toBe(1);
  });

  test('repairs a stream that was damaged in the bundle', async () => {
    const { bundle, again } = await archive({ cache });
    const before = digests(bundle);
    edit(streamPath(bundle), (all) => all.replace('plums', 'limes'));
    await again();
    expect(digests(bundle)).toEqual(before);
  });
});

describe('what Kimi takes away stays', () => {
  test.each([
    ['a session', (home) => dirOf(home)],
    ['a lane', (home) => wireOf(home, 'one', 'agent-0')],
    ['a side file', (home) => join(dirOf(home), NOTE)],
  ])('%s that was deleted', async (_, pathIn) => {
    const { home, bundle, again } = await archive();
    const names = () => filesIn(bundle).filter((path) => !path.startsWith('manifest-parts/'));
    const before = names();
    rmSync(pathIn(home), { recursive: true });
    await again();
    expect(names()).toEqual(before);
    expect((await verifyBundle({ bundle, sources: [home] })).ok).toBe(true);
  });

  test.each([
    ['rewritten', () => journal(turn(0, 'Rewritten', 'A', { usage: tokens(7, 1) })), 107],
    ['shortened', (all) => all.slice(0, all.indexOf('\n') + 1), 100],
    ['emptied', () => '', 100],
  ])('a journal that was %s supersedes its stream, which leaves the totals', async (_, change, inputTokens) => {
    const { home, bundle, again } = await archive();
    const before = readFileSync(streamPath(bundle), 'utf8');
    edit(wireOf(home), change);
    expect((await again()).superseded).toBe(1);
    expect(allText(join(bundle, 'superseded'))).toBe(before);
    expect((await usageReport({ from: [bundle] })).totals.inputTokens).toBe(inputTokens);
    expect(await again()).toMatchObject({ unchanged: 3, superseded: 0 });
    expect(allText(join(bundle, 'superseded'))).toBe(before);
  });

  test('a plan that was overwritten', async () => {
    const { home, bundle, again } = await archive();
    write(join(dirOf(home), NOTE), 'Another plan');
    await again();
    for (const plan of ['Plan for plums', 'Another plan']) expect(allText(join(bundle, 'blobs'))).toContain(plan);
  });

  test('a filter leaves the other sessions in the bundle', async () => {
    const { bundle, again } = await archive();
    expect(await again({ sessions: ['two'] })).toMatchObject({ containers: 1, containersInBundle: 2 });
    expect(manifestOf(bundle).sessions).toHaveLength(3);
  });

  test('an older copy of a session does not displace the newer one, and its own lines are kept', async () => {
    const { bundle } = await exported(fixture('captures/2.1.0/upgrade'));
    const before = digests(join(bundle, 'sessions'));
    const older = fixture('captures/2.1.0/upgrade/before');
    const { report } = await exported(older, { output: bundle });
    expect(codesOf(report)).toEqual(['older-copy', 'superseded', 'superseded']);
    expect(digests(join(bundle, 'sessions'))).toEqual(before);
    expect(await verifyBundle({ bundle, sources: [older] })).toMatchObject({ ok: true, summary: { same: 2 } });
  });
});

describe('--superseded', () => {
  test.each(['\n', '\r\n'])('reads and restores each earlier version of a journal with line end %j', async (end) => {
    const versions = ['first', 'second', 'third'].map((word) =>
      journal(turn(0, word, 'A'))
        .toString()
        .replaceAll('\n', end),
    );
    const [home, output] = [makeHome(sessions()), scratch()];
    for (const version of versions) {
      write(wireOf(home), version);
      await exported(home, { output, verbatim: true });
    }
    for (const [superseded, index] of [
      [undefined, 2],
      [1, 1],
      [2, 0],
      [3, 0],
    ]) {
      const target = scratch();
      const report = await restoreBundle({ bundle: output, output: target, superseded });
      expect(readFileSync(wireOf(target), 'utf8')).toBe(versions[index]);
      expect(codesOf(report)).toEqual(superseded ? [] : ['superseded']);
    }
    expect(run(['list', '--from', output]).stdout).toContain('2 earlier versions');
    expect(run(['show', 'one', '--from', output, '--superseded', '1']).stdout).toContain('second');
    expect(run(['search', 'first', '--from', output, '--superseded', '2', '--json']).json.hits).toHaveLength(1);
    expect(run(['list', '--from', home, '--superseded', '1']).status).toBe(2);
  });

  test('brings back a state that was lost', async () => {
    const { home, bundle, again } = await archive();
    const state = readFileSync(join(dirOf(home), 'state.json'), 'utf8');
    write(join(dirOf(home), 'state.json'), '{"id":');
    await again();
    const output = scratch();
    expect(codesOf(await restoreBundle({ bundle, output: scratch() }))).toEqual(['damage', 'superseded']);
    await restoreBundle({ bundle, output, superseded: 1 });
    expect(readFileSync(join(dirOf(output), 'state.json'), 'utf8')).toBe(state);
  });
});

test.each([
  [['--profile', '0.1'], '--profile registry, and this run has --profile 0.1'],
  [['--installation', 'desk'], 'no --installation, and this run has --installation "desk"'],
  [['--verbatim'], 'redaction (no --verbatim), and this run has --verbatim'],
])('mixing in %j is refused with the reason', async (flags, reason) => {
  const { home, bundle } = await archive();
  const before = digests(bundle);
  expect(run(['export', home, '-o', bundle, ...flags])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(reason),
  });
  expect(digests(bundle)).toEqual(before);
});

describe.each(['registry', '0.1'])('a new rule or version, in %s', (profile) => {
  test('another exporter version is not "unchanged", and what it left is brought up to date', async () => {
    const { home, bundle, again } = await archive({ profile });
    const before = digests(bundle);
    edit(join(bundle, 'bundle.json'), (all) => all.replace(/"version": "[^"]*"/, '"version": "0.0.1"'));
    rmSync(dirOf(home), { recursive: true });
    expect(await again({ unassigned: 'none' })).toMatchObject({ unchanged: 0, refreshed: 2 });
    expect(digests(bundle)).toEqual(before);
  });

  test('a new rule cleans current, superseded and orphaned streams, and blobs', async () => {
    const { home, bundle, again } = await archive({ profile });
    edit(wireOf(home), (all) => all.replace('About', 'Still about'));
    await again();
    rmSync(dirOf(home), { recursive: true });
    expect((await again({ redact: ['plums|pears'] })).unchanged).toBe(0);
    expect(allText(bundle)).not.toMatch(/plums|pears/);
    expect(allText(join(bundle, 'superseded'))).toMatch(/About \[REDACTED/);
    expect((await verifyBundle({ bundle, sources: [home] })).ok).toBe(true);
    expect((await restoreBundle({ bundle, output: scratch() })).sessions).toHaveLength(2);
  });

  test("a run without the bundle's rule lets nothing in", async () => {
    const { home, bundle, again } = await archive({ profile, redact: ['plums'] });
    append(home, [prompt('More plums')]);
    expect(codesOf(await again({ redact: [] }))).toEqual(['redaction-rule-missing']);
    expect(allText(bundle)).not.toContain('plums');
  });

  test('a second copy that cannot be taken in without the rule is named', async () => {
    const { home, again } = await archive({ profile, redact: ['plums'] });
    const other = copyOf(home);
    write(join(dirOf(other), 'agents/main/plans/plan.md'), 'Only here');
    expect(codesOf(await again({ sources: [home, other], redact: [] }))).toContain('redaction-rule-missing');
  });

  test('a forgotten session stays so when it cannot be taken back in', async () => {
    const { bundle, again } = await archive({ profile, redact: ['plums'] });
    await forgetSessions(bundle, ['one']);
    await again({ sessions: ['one'], redact: [] });
    expect(codesOf(await again())).toContain('forgotten');
  });

  test("a mistyped rule in place of the bundle's changes nothing", async () => {
    const { bundle, again } = await archive({ profile, redact: ['plums'] });
    const before = digests(bundle);
    await expect(again({ redact: ['p'] })).rejects.toThrow('give the earlier ones too');
    expect(digests(bundle)).toEqual(before);
  });
});

describe('forget', () => {
  test('removes a container, its history and the blobs that only it uses', async () => {
    const { home, bundle, again } = await archive();
    for (const id of ['one', 'two']) write(join(dirOf(home, id), 'agents/main/plans/common.md'), 'Shared');
    edit(wireOf(home), (all) => all.replace('About', 'Still about'));
    await again();
    expect(run(['forget', bundle, 'on', '--json']).json).toEqual({
      forgotten: ['one'],
      streams: 3,
      blobs: 1,
      diagnostics: [],
    });
    await expectValid(bundle);
    expect(allText(bundle)).not.toMatch(/plums|"one"/);
    expect(allText(join(bundle, 'blobs'))).toBe('Shared');
  });

  test('is for good: only naming the session brings it back', async () => {
    const { bundle, again } = await archive();
    await forgetSessions(bundle, ['one']);
    expect([codesOf(await again()), existsSync(streamPath(bundle))]).toEqual([['forgotten'], false]);
    await again({ sessions: ['one'] });
    expect(await again()).toMatchObject({ unchanged: 3 });
  });

  test('removes nothing if one ID is unknown', async () => {
    const { bundle } = await archive();
    const before = digests(bundle);
    expect(run(['forget', bundle, 'one', 'three'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"three"'),
    });
    expect(digests(bundle)).toEqual(before);
  });
});

test('a bundle of a newer layout is refused, not rewritten', async () => {
  const { home, bundle } = await archive();
  edit(join(bundle, 'bundle.json'), (all) => all.replace(/layout": \d+/, 'layout": 99'));
  await expect(exportBundle({ sources: [home], output: bundle })).rejects.toThrow('needs a newer kimi-asr');
});

describe.each([undefined, 'desk, "1"'])(
  'an export of one named session among others, with installation %s',
  (installation) => {
    const LOG = 'agents/main/tasks/t/output.log';
    async function three() {
      const session = {
        lanes: { main: turn(0, 'About plums', 'A'), 'agent-0': [prompt('Task')] },
        files: { [LOG]: 'Shared' },
      };
      const odd = IS_WINDOWS ? 'c,' : 'c",\n';
      const { home, bundle } = await exported(makeHome({ a: session, b: session, [odd]: session }), { installation });
      return {
        home,
        bundle,
        again: (more) => exported(home, { installation, output: bundle, sessions: ['b'], ...more }),
      };
    }

    test('gives the bundle that a full one gives, and keeps a blob that the others still use', async () => {
      const { home, bundle, again } = await three();
      append(home, turn(1, 'More', 'B'), 'b');
      write(join(dirOf(home, 'b'), LOG), 'Shared, and more');
      expect((await again()).report).toMatchObject({ containers: 1, containersInBundle: 3 });
      expect(digests(bundle)).toEqual(digests((await exported(home, { installation })).bundle));
    });

    test('still applies a new rule to all of them', async () => {
      const { bundle, again } = await three();
      await again({ redact: ['plums'] });
      expect(allText(bundle)).not.toContain('plums');
    });
  },
);
