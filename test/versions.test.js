// No version of a session is lost: diverged copies, wrong clocks, Kimi's repair, and a manifest that is put back.
import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { exportBundle, forgetSessions, listSessions, restoreBundle, usageReport, verifyBundle } from '../dist/index.js';
import { during } from './model/interference.js';
import { cacheText } from './support/caches.js';
import { run } from './support/command.js';
import { allText, digests, edit, filesIn, scratch, write } from './support/files.js';
import { append, codesOf, dirOf, exported, LOCAL, makeHome, manifestOf, streamPath, wireOf } from './support/home.js';
import { journal, prompt, T0, turn } from './support/journal.js';

const PLAN = 'agents/main/plans/plan.md';
const COMMON = turn(0, 'Common', 'A');
const copyWith = (more, state, files) => makeHome({ one: { lanes: { main: [COMMON, more] }, state, files } });
const entryOf = (bundle) => manifestOf(bundle)._meta[`${LOCAL}/containers`][0];
const shown = (bundle, ...flags) => run(['show', 'one', '--from', bundle, ...flags]).stdout;
const listed = async (...from) => (await listSessions({ from })).sessions;

describe('two copies that diverged', () => {
  const copies = () => [
    copyWith(
      turn(1, 'At the desk', 'B'),
      { updatedAt: T0 + 1 },
      { [PLAN]: 'Desk plan', 'attachments/a.txt': 'Attached' },
    ),
    copyWith(turn(1, 'On the laptop', 'B'), { updatedAt: T0 + 2 }, { [PLAN]: 'Laptop plan' }),
  ];

  test.each([
    ['in one export', (desk, laptop) => [[desk, laptop]]],
    ['the later one first', (desk, laptop) => [[laptop], [desk]]],
    ['the earlier one first', (desk, laptop) => [[desk], [laptop]]],
    ['again and again', (desk, laptop) => [[desk], [laptop], [desk], [laptop, desk], [desk]]],
  ])('are both kept %s, and the later one is current', async (_, order) => {
    const [[desk, laptop], output, home] = [copies(), scratch(), scratch()];
    for (const sources of order(desk, laptop)) await exported('', { sources, output });
    expect([shown(output), shown(output, '--superseded', '1')]).toEqual([
      expect.stringContaining('On the laptop'),
      expect.stringContaining('At the desk'),
    ]);
    expect(entryOf(output)).toMatchObject({ superseded: { length: 1 }, supersededFiles: [{ path: PLAN }] });
    await restoreBundle({ bundle: output, output: home });
    expect([PLAN, 'attachments/a.txt'].map((path) => readFileSync(join(dirOf(home), path), 'utf8'))).toEqual([
      'Laptop plan',
      'Attached',
    ]);
    for (const source of [desk, laptop])
      expect((await verifyBundle({ bundle: output, sources: [source] })).summary.same).toBe(1);
  });

  test('a copy that goes on stays one version', async () => {
    const [desk, laptop] = copies();
    const { bundle } = await exported(laptop);
    for (const number of [2, 3]) {
      append(desk, turn(number, `Desk ${number}`, 'C'));
      await exported(desk, { output: bundle });
    }
    expect([entryOf(bundle).superseded.length, shown(bundle, '--superseded', '1')]).toEqual([
      1,
      expect.stringContaining('Desk 3'),
    ]);
  });

  test('in two bundles, the views say so', async () => {
    const from = await Promise.all(copies().map(async (home) => (await exported(home)).bundle));
    const report = await usageReport({ from });
    expect([codesOf(report), report.totals.incomplete]).toEqual([['conflicting-copies'], true]);
  });
});

describe.each([false, true])('an older copy, with verbatim %s', (verbatim) => {
  const LOG = 'agents/main/tasks/t/output.log';
  const newer = () => copyWith([], { title: 'Renamed', updatedAt: T0 + 9 }, { [PLAN]: 'New plan', [LOG]: 'One, two' });

  test('that adds nothing changes nothing', async () => {
    const { bundle } = await exported(newer(), { verbatim });
    const before = digests(bundle);
    const { report } = await exported(copyWith([], { title: 'Old' }, { [LOG]: 'One' }), { verbatim, output: bundle });
    expect([codesOf(report).includes('older-copy'), digests(bundle)]).toEqual([true, before]);
  });

  test('adds its lines, but replaces neither the state nor a side file', async () => {
    const [{ bundle }, home] = [await exported(newer(), { verbatim }), scratch()];
    await exported(copyWith(turn(1, 'More', 'B'), { title: 'Old' }, { [PLAN]: 'Old plan' }), {
      verbatim,
      output: bundle,
    });
    expect(await listed(bundle)).toMatchObject([{ title: 'Renamed', prompts: 2 }]);
    await restoreBundle({ bundle, output: home });
    expect(readFileSync(join(dirOf(home), PLAN), 'utf8')).toBe('New plan');
    expect(entryOf(bundle).supersededFiles.map(({ path }) => path)).toEqual([PLAN, 'state.json']);
  });
});

test('a time in the future does not outrank the work after it', async () => {
  const { bundle } = await exported(copyWith(turn(1, 'Clock ahead', 'B'), { updatedAt: Date.UTC(2999, 0) }));
  await exported(copyWith(turn(1, 'Clock right', 'B')), { output: bundle });
  expect([shown(bundle), shown(bundle, '--superseded', '1')]).toEqual([
    expect.stringContaining('Clock right'),
    expect.stringContaining('Clock ahead'),
  ]);
});

describe("Kimi's repair", () => {
  function repaired(cut) {
    const home = copyWith(cut);
    copyFileSync(wireOf(home), `${wireOf(home)}.bak`);
    write(wireOf(home), journal([COMMON, turn(2, 'After', 'C')]));
    return home;
  }

  test('cut off turns: they are kept, the user is told, and the totals are incomplete', async () => {
    const home = repaired(['{"torn\n', ...turn(1, 'Cut off', 'B')]);
    const [{ bundle, report }, restored] = [await exported(home), scratch()];
    expect([codesOf(report), shown(bundle, '--superseded', '1')]).toEqual([
      ['journal-repaired'],
      expect.stringContaining('Cut off'),
    ]);
    await restoreBundle({ bundle, output: restored });
    for (const source of [home, bundle, restored]) {
      const usage = await usageReport({ from: [source] });
      expect([usage.totals.inputTokens, usage.totals.incomplete, codesOf(usage)]).toEqual([
        200,
        true,
        ['journal-repaired'],
      ]);
      expect(await listed(source)).toMatchObject([{ incomplete: true, damage: { repairedLanes: 1 } }]);
    }
    append(home, turn(3, 'Later', 'D'));
    expect(digests((await exported(home, { output: bundle })).bundle)).toEqual(digests((await exported(home)).bundle));
    expect((await verifyBundle({ bundle, sources: [home] })).files).toContainEqual(
      expect.objectContaining({ path: 'agents/main/wire.jsonl.bak', status: 'same' }),
    );
  });

  test('cut off only a torn end: nothing is missing', async () => {
    const { home, report } = await exported(repaired(['{"torn']));
    expect([codesOf(report), (await usageReport({ from: [home] })).totals.incomplete]).toEqual([[], false]);
  });
});

describe('a file that goes missing', () => {
  test.each([false, true])('state.json, while the journal grows, with verbatim %s', async (verbatim) => {
    const { home, bundle } = await exported(copyWith([], { title: 'Kept' }), { verbatim });
    rmSync(join(dirOf(home), 'state.json'));
    append(home, turn(1, 'More', 'B'));
    await exported(home, { verbatim, output: bundle });
    expect(await listed(bundle)).toMatchObject([{ title: 'Kept', prompts: 2, superseded: 0, damaged: false }]);
  });

  test('the whole session, between the scan and the read', async () => {
    const { home, bundle } = await exported(copyWith([], { title: 'Kept' }, { [PLAN]: 'Plan' }));
    const before = entryOf(bundle);
    append(home, turn(1, 'More', 'B'));
    const report = await during(
      (name, [path]) => name === 'mkdirSync' && path.endsWith('.staging'),
      () => rmSync(dirOf(home), { recursive: true }),
      () => exportBundle({ sources: [home], output: bundle }),
    );
    expect([codesOf(report).includes('deleted'), report.errors, entryOf(bundle)]).toEqual([true, 0, before]);
  });
});

describe('an older bundle.json that is put back', () => {
  async function rolledBack() {
    const { home, bundle } = await exported(makeHome({ one: COMMON, secret: [prompt('To forget')] }));
    const old = readFileSync(join(bundle, 'bundle.json'));
    append(home, turn(1, 'Cut later', 'B'));
    makeHome({ two: { lanes: { main: [prompt('Deleted later')] }, files: { [PLAN]: 'Its plan' } } }, home);
    await exported(home, { output: bundle });
    await forgetSessions(bundle, ['secret']);
    const whole = digests(bundle);
    write(join(bundle, 'bundle.json'), old);
    rmSync(dirOf(home, 'two'), { recursive: true });
    return { home, bundle, whole };
  }

  test.each([false, true])(
    'is noticed, and mended by the next export, after an interrupted one: %s',
    async (interrupted) => {
      const { home, bundle, whole } = await rolledBack();
      if (interrupted) mkdirSync(join(bundle, '.staging'));
      expect(run(['list', '--from', bundle])).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('not the last one written'),
      });
      const { report } = await exported(home, { output: bundle, sessions: ['one'] });
      expect([codesOf(report).includes('manifest-recovered'), digests(bundle)]).toEqual([true, whole]);
    },
  );

  test('keeps a lane that was superseded as a whole since', async () => {
    const child = [prompt('Only in the first copy')];
    const { bundle } = await exported(makeHome({ one: { lanes: { main: [COMMON, turn(1, 'Here', 'B')], a: child } } }));
    const old = readFileSync(join(bundle, 'bundle.json'));
    const other = copyWith(turn(2, 'There', 'C'), { updatedAt: T0 + 86_400_000 });
    await exported(other, { output: bundle });
    expect(filesIn(join(bundle, 'sessions'))).toEqual(['one/main.jsonl']);
    write(join(bundle, 'bundle.json'), old);
    await exported(other, { output: bundle });
    expect(shown(bundle, '--superseded', '1')).toContain('Only in the first copy');
  });

  test('does not make the raw journal of an earlier version current again', async () => {
    const home = copyWith([turn(1, 'Cut later', 'B'), '{"torn']);
    const { bundle } = await exported(home, { verbatim: true });
    const old = readFileSync(join(bundle, 'bundle.json'));
    write(wireOf(home), journal([COMMON]));
    await exported(home, { output: bundle, verbatim: true });
    write(join(bundle, 'bundle.json'), old);
    await exported(home, { output: bundle, verbatim: true });
    const output = scratch();
    await restoreBundle({ bundle, output });
    expect(readFileSync(wireOf(output))).toEqual(journal([COMMON]));
  });

  test('two bundles that were copied together become one', async () => {
    const [{ bundle }, other] = [await exported(makeHome({ one: COMMON })), await exported(makeHome({ two: COMMON }))];
    cpSync(other.bundle, bundle, { recursive: true });
    await exported(other.home, { output: bundle });
    expect([(await listed(bundle)).map(({ id }) => id), readdirSync(bundle).sort()]).toEqual([
      ['one', 'two'],
      ['.gitattributes', 'bundle.json', 'manifest-parts', 'sessions'],
    ]);
  });
});

test.each(['superseded', 'sessions'])(
  'a damaged stream in %s/ blocks no new turn, is cleaned, and stays flagged',
  async (folder) => {
    const lanes = { main: turn(0, 'About ACME-1', 'A'), 'agent-0': turn(0, 'Task ACME-1', 'A') };
    const { home, bundle } = await exported(makeHome({ one: { lanes } }));
    write(wireOf(home), journal(turn(0, 'Rewritten', 'A')));
    rmSync(wireOf(home, 'one', 'agent-0'));
    await exported(home, { output: bundle });
    const damaged = () => join(bundle, folder, filesIn(join(bundle, folder))[0]);
    edit(damaged(), (all) => all.slice(0, -40));
    append(home, turn(1, 'A new turn', 'B'));
    const report = await exportBundle({ sources: [home], output: bundle, redact: ['ACME-1'] });
    expect([codesOf(report).includes('bundle-damaged'), shown(bundle).includes('A new turn')]).toEqual([true, true]);
    expect([allText(bundle).includes('ACME-1'), readFileSync(damaged(), 'utf8')]).toEqual([
      false,
      expect.stringMatching(/ \[REDACTED/),
    ]);
    expect(run(['validate', bundle]).status).toBe(1);
  },
);

test("a newer release's streams are left as they are, and a run that they hold back says so", async () => {
  const { home, bundle } = await exported(makeHome({ one: COMMON }));
  edit(join(bundle, 'bundle.json'), (all) => all.replace(/"version": "[^"]*"/, '"version": "99.0.0"'));
  const before = readFileSync(streamPath(bundle));
  makeHome({ two: COMMON }, home);
  expect((await exported(home, { output: bundle })).report).toMatchObject({ errors: 0, unchanged: 1, refreshed: 0 });
  append(home, turn(1, 'More', 'B'));
  expect(codesOf((await exported(home, { output: bundle })).report)).toEqual(['newer-release']);
  expect([readFileSync(streamPath(bundle)), entryOf(bundle).writtenBy]).toEqual([before, '99.0.0']);
});

describe('one ID under two installations', () => {
  const bundleOf = async (installation, more) => (await exported(copyWith(more), { installation })).bundle;

  test('is two sessions, which a reference tells apart', async () => {
    const from = [
      await bundleOf('desk', turn(1, 'At the desk', 'B')),
      await bundleOf('lab/2', turn(1, 'In the lab', 'B')),
    ];
    expect((await listed(...from)).map(({ id }) => id)).toEqual(['one@desk', 'one@lab%2F2']);
    expect((await usageReport({ from, sessions: ['one'] })).totals.inputTokens).toBe(400);
    const show = (ref) => run(['show', ref, ...from.flatMap((path) => ['--from', path])]);
    expect([show('one@lab').stdout.includes('In the lab'), show('one').status]).toEqual([true, 2]);
  });

  test("is one if one's lines extend the other's", async () => {
    const from = [await bundleOf('desk', []), await bundleOf('lab', turn(1, 'More', 'B'))];
    expect(await listed(...from)).toMatchObject([{ id: 'one', prompts: 2 }]);
  });
});

describe('a secret that stands bare', () => {
  const PASSWORD = 'plum7-Harbour-41';
  const [bare, named] = [prompt(`Try ${PASSWORD} now`), prompt(`DB_PASSWORD=${PASSWORD}`)];

  test('is cleaned from superseded streams, kept files and the cache once a later line gives it away', async () => {
    const { home, bundle } = await exported(
      makeHome({ one: { lanes: { main: [bare] }, files: { [PLAN]: PASSWORD } } }),
    );
    await sleep(30);
    await listSessions({ from: [bundle] });
    rmSync(join(dirOf(home), PLAN));
    write(wireOf(home), journal([named]));
    await exported(home, { output: bundle });
    expect(allText(bundle) + allText(process.env.XDG_CACHE_HOME)).not.toContain(PASSWORD);
    expect(allText(join(bundle, 'superseded'))).toMatch(/Try \[REDACTED:\w+\] now/);
  });

  test('is known by its marker after Kimi has cut the line that gave it away', async () => {
    const { home, bundle } = await exported(makeHome({ one: [named] }));
    write(wireOf(home), journal([bare]));
    await exported(home, { output: bundle });
    expect(allText(bundle)).not.toContain(PASSWORD);
  });
});

test('forget clears a session from the cache, whichever source filled it', async () => {
  process.env.XDG_CACHE_HOME = scratch('cache');
  const { home, bundle } = await exported(makeHome({ private: [prompt('A private matter')], two: [prompt('Public')] }));
  await sleep(30);
  for (const source of [home, bundle]) await listSessions({ from: [source] });
  const cached = () => ['A private matter', 'Public'].map((text) => cacheText().includes(text));
  expect(cached()).toEqual([true, true]);
  await forgetSessions(bundle, ['private']);
  expect([cached(), existsSync(streamPath(bundle, 'private'))]).toEqual([[false, true], false]);
});

test.each([0, 1])('each of two diverged copies keeps its own subagents, with copy %i exported first', async (first) => {
  const homes = [
    makeHome({ one: { lanes: { main: [COMMON, turn(1, 'Desk', 'B')], 'agent-0': turn(0, 'Task', 'C') } } }),
    copyWith([prompt('Laptop')], { updatedAt: T0 + 1 }),
  ];
  const { bundle } = await exported(homes[first]);
  await exported(homes[1 - first], { output: bundle });
  const [
    [current],
    {
      sessions: [earlier],
    },
  ] = [await listed(bundle), await listSessions({ from: [bundle], superseded: 1 })];
  expect([current, earlier]).toMatchObject([
    { subagents: 0, tokens: { inputTokens: 100 } },
    { subagents: 1, tokens: { inputTokens: 300 } },
  ]);
  expect((await verifyBundle({ bundle, sources: [homes[0]], strict: true })).ok).toBe(true);
});

test.each([
  ['a backup', 'agents/main/wire.jsonl.bak', 1, 'error'],
  ['an attachment', 'attachments/a.txt', 0, 'warning'],
])('a session with %s and no journal is not passed over in silence', async (_, path, status, severity) => {
  const [home, bundle] = [makeHome({ one: COMMON, two: { files: { [path]: 'Only here' } } }), scratch()];
  expect(run(['export', home, '-o', bundle, '--json'])).toMatchObject({
    status,
    json: { diagnostics: [{ severity, file: dirOf(home, 'two') }] },
  });
  expect((await verifyBundle({ bundle, sources: [home] })).complete).toBe(false);
});

describe('side files', () => {
  const KEY = ['ghp', 'Mx72kQv5Rb8Nw3Zc6Ht1Jd4Ls9Fg0Ye2Ua7P'].join('_');

  test.each([
    ['Latin-1', Buffer.from(`# Grüße\nGH=${KEY}\n`, 'latin1')],
    ['text with one NUL', Buffer.from(`a\0b\nGH=${KEY}\n`)],
  ])('an attachment in %s is redacted', async (_, bytes) => {
    const { bundle, report } = await exported(copyWith([], {}, { 'attachments/env': bytes }));
    expect([report.redactions, allText(bundle).includes(KEY)]).toEqual([1, false]);
  });

  test("an attachment's name is redacted, also by a later rule, and still stands for its file", async () => {
    const home = copyWith([], {}, { [`attachments/${KEY}.txt`]: 'One', 'attachments/ACME-1 deal.txt': 'Two' });
    const { bundle } = await exported(home);
    await exported(home, { output: bundle, redact: ['ACME-1'] });
    expect(allText(bundle)).not.toMatch(/ghp_|ACME/);
    expect(entryOf(bundle)).toMatchObject({ files: { length: 2 }, supersededFiles: [] });
    expect((await verifyBundle({ bundle, sources: [home] })).complete).toBe(true);
    expect((await restoreBundle({ bundle, output: home })).sessions).toMatchObject([{ written: 0 }]);
  });
});

test('a restored home verifies, and its new turns come back to the first home without markers', async () => {
  const original = copyWith([prompt('DB_PASSWORD=plum7-Harbour-41')], {}, { [PLAN]: 'DB_PASSWORD=plum7-Harbour-41' });
  const [{ bundle }, restored] = [await exported(original), scratch()];
  await restoreBundle({ bundle, output: restored });
  expect(await verifyBundle({ bundle, sources: [restored] })).toMatchObject({ ok: true, summary: { same: 1 } });
  append(restored, turn(2, 'Elsewhere', 'C'));
  await exported(restored, { output: bundle });
  await restoreBundle({ bundle, output: original, force: true });
  expect(allText(dirOf(original))).toMatch(/^(?![^]*REDACTED)[^]*Elsewhere/);
});
