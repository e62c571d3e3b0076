import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { forgetSessions, verifyBundle } from '../dist/index.js';
import { run } from './support/command.js';
import { edit, filesIn, sha256, slashed, write } from './support/files.js';
import { append, dirOf, exported, makeHome, streamPath, wireOf } from './support/home.js';
import { prompt, turn } from './support/journal.js';

const SPILL = 'agents/main/tool-results/a.txt';
const SECRET = 'plum-torte-77';
const make = (options) => {
  const main = [...turn(0, 'About plums', 'Ripe'), prompt(`DB_PASSWORD=${SECRET}`), '{"type":"x","n":1e999}\r\n', '\n'];
  return exported(
    makeHome({ one: { lanes: { main, a: [prompt('Task')] }, files: { [SPILL]: 'Long output' } } }),
    options,
  );
};

test('redactions are counted apart', async () => {
  const { bundle, home } = await make();
  expect(run(['verify', bundle, home])).toMatchObject({
    status: 0,
    stdout: '✓ 2 journals the same\n  8 lines identical, 1 the same apart from redactions\n',
  });
});

test('a journal that has grown is behind, not wrong', async () => {
  const { bundle, home } = await make();
  append(home, [prompt('More')]);
  makeHome({ two: [] }, home);
  expect(run(['verify', bundle, home, '--json'])).toMatchObject({
    status: 0,
    json: { ok: true, summary: { same: 1, behind: 1, differs: 0 }, notExported: ['two'] },
  });
});

test('the first difference in each lane is named, with exit 1', async () => {
  const { bundle, home } = await make();
  edit(wireOf(home), (all) => all.replace('Ripe', 'Rife').replace('torte', 'tarte'));
  write(wireOf(home, 'one', 'a'), '');
  const { status, stdout } = run(['verify', bundle, home]);
  expect(status).toBe(1);
  expect(slashed(stdout)).toMatch(
    /agents\/a\/wire\.jsonl:1: the archive has this line[^]*agents\/main\/wire\.jsonl:5: this line differs/,
  );
});

test('a changed projection is traced to its line of the stream', async () => {
  const { bundle, home } = await make();
  edit(streamPath(bundle), (all) => all.replace('"author":"human"', '"author":"model"'));
  expect(run(['verify', bundle, home]).stdout).toMatch(/main\.jsonl:2: .*not what the journal's lines give/);
});

test('with no session in common there is nothing to compare', async () => {
  const { bundle, home } = await make();
  rmSync(dirOf(home), { recursive: true });
  expect(run(['verify', bundle, home])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('nothing to compare'),
  });
});

describe.each([{ profile: 'registry' }, { profile: '0.1', verbatim: true }])('%j', (options) => {
  test('any one changed byte of a stream, blob, journal or spilled output is caught', async () => {
    const { bundle, home } = await make(options);
    const stored = filesIn(bundle)
      .filter((path) => !/\.(?:json|gitattributes)$/.test(path))
      .map((path) => join(bundle, path));
    const paths = fc.constantFrom(...stored, wireOf(home), wireOf(home, 'one', 'a'), join(dirOf(home), SPILL));
    await fc.assert(
      fc.asyncProperty(paths, fc.nat(), fc.integer({ min: 1, max: 255 }), async (path, at, flip) => {
        const original = readFileSync(path);
        // A marker matches any text.
        const [secret, place] = [original.indexOf(SECRET), at % original.length];
        fc.pre(Boolean(options.verbatim) || secret < 0 || place < secret || place >= secret + SECRET.length);
        const changed = Buffer.from(original);
        changed[place] ^= flip;
        writeFileSync(path, changed);
        const { ok } = await verifyBundle({ bundle, sources: [home] });
        writeFileSync(path, original);
        expect(ok).toBe(false);
      }),
      { numRuns: 400 },
    );
  });
});

describe.each([
  ['this release', (manifest) => manifest],
  ['an earlier release', (manifest) => manifest.replace(/"version": "[^"]*"/, '"version": "0.0.1"')],
])('in a stream of %s whose digest was recomputed', (_, relabel) => {
  test.each([
    ['nothing', (all) => all, true],
    ['a token count', (all) => all.replace('"outputTokens":10', '"outputTokens":90'), false],
    ['a reply', (all) => all.replace(/("author":"model".*?)Ripe/, '$1Rife'), false],
    ['a reply that is left out', (all) => all.replace(/^.*"author":"model".*\n/m, ''), false],
  ])('%s changed', async (_, change, ok) => {
    const { bundle, home } = await make();
    const digest = () => sha256(readFileSync(streamPath(bundle)));
    const before = digest();
    edit(streamPath(bundle), change);
    edit(join(bundle, 'bundle.json'), (all) => relabel(all.replace(before, digest())));
    const report = await verifyBundle({ bundle, sources: [home] });
    expect(report.lanes.flatMap(({ difference }) => difference?.message ?? [])).toEqual(
      ok ? [] : [expect.stringContaining("not what the journal's lines give")],
    );
  });
});

test('strict fails for whatever the bundle lacks, a forgotten session included', async () => {
  const { bundle, home } = await exported(makeHome({ one: [prompt('One')], two: [prompt('Two')] }));
  const verdict = () => verifyBundle({ bundle, sources: [home], strict: true });
  expect(await verdict()).toMatchObject({ ok: true, complete: true });
  await forgetSessions(bundle, ['two']);
  expect(await verdict()).toMatchObject({ ok: false, notExported: [], forgotten: ['two'] });
  rmSync(dirOf(home, 'two'), { recursive: true });
  write(join(dirOf(home), 'attachments/new.txt'), 'New');
  expect([(await verdict()).ok, (await verifyBundle({ bundle, sources: [home] })).ok]).toEqual([false, true]);
});

test('only a bundle that has everything gets a tick, and passes --strict', async () => {
  const { bundle, home } = await exported(makeHome({ one: turn(0, 'Q', 'A'), two: turn(0, 'Q', 'A') }));
  expect(run(['verify', bundle, home, '--strict']).status).toBe(0);
  await forgetSessions(bundle, ['two']);
  const stdout = expect.stringMatching(/^! 1 journal the same, 1 session forgotten\n/);
  expect(run(['verify', bundle, home])).toMatchObject({ status: 0, stdout });
  expect(run(['verify', bundle, home, '--strict']).status).toBe(1);
});
