// Bundles as earlier code wrote them: test/fixtures/bundles/<layout>/<scenario>, each from that capture of 2.1.0.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LAYOUT } from '../dist/archive/manifest.js';
import { listSessions, restoreBundle, usageReport, verifyBundle } from '../dist/index.js';
import { copyOf, digests, fixture, readJson, scratch } from './support/files.js';
import { expectValid, exported } from './support/home.js';

const OPTIONS = { anthropic: { installation: 'desk' }, upgrade: { profile: '0.1', verbatim: true } };
const layouts = readdirSync(fixture('bundles'));

test('the current layout has its bundles', () => {
  expect(layouts).toContain(String(LAYOUT));
});

describe.each(layouts.flatMap((layout) => Object.keys(OPTIONS).map((name) => [layout, name])))(
  'layout %s, %s',
  (layout, name) => {
    const [bundle, home] = [fixture(`bundles/${layout}/${name}`), fixture(`captures/2.1.0/${name}`)];

    test("it validates, agrees with its source, and gives the model's totals", async () => {
      await expectValid(bundle);
      expect(await verifyBundle({ bundle, sources: [home] })).toMatchObject({ ok: true, summary: { behind: 0 } });
      const { output, inputCacheRead } = readJson(join(home, 'truth.json')).totals;
      const { totals } = await usageReport({ from: [bundle] });
      expect(totals).toMatchObject({ outputTokens: output, cacheReadTokens: inputCacheRead });
    });

    test('it restores', async () => {
      const output = scratch();
      await restoreBundle({ bundle, output });
      expect((await listSessions({ from: [output] })).sessions).toEqual(
        (await listSessions({ from: [home] })).sessions,
      );
      if (OPTIONS[name].verbatim) expect(digests(join(output, 'sessions'))).toEqual(digests(join(home, 'sessions')));
    });

    test('an export adds to it, and loses nothing', async () => {
      const output = copyOf(bundle);
      await exported(fixture('captures/2.1.0/steer'), { ...OPTIONS[name], output });
      const before = await verifyBundle({ bundle, sources: [home] });
      const after = await verifyBundle({ bundle: output, sources: [home] });
      expect([after.ok, after.summary.lines]).toEqual([true, before.summary.lines]);
      expect(after.files.length).toBeGreaterThanOrEqual(before.files.length);
    });
  },
);
