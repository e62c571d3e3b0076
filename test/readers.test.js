// What reads a bundle notices damage, and raises no false alarm when an export commits beside it.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import * as library from '../dist/index.js';
import { during } from './model/interference.js';
import { run } from './support/command.js';
import { edit, linesOf, scratch, write } from './support/files.js';
import { append, dirOf, exported, makeHome, streamPath, wireOf } from './support/home.js';
import { journal, turn } from './support/journal.js';

describe.each([
  ["cut at a line's end", (all) => all.split('\n').slice(0, 6).join('\n').concat('\n')],
  ['changed in one digit', (all) => all.replace('"outputTokens":10', '"outputTokens":90')],
])('a stream that was %s after it was cached as sound', (_, damage) => {
  test.each([['list'], ['usage'], ['search', 'Q'], ['show', 'one'], ['secrets'], ['tables', '-o', scratch()]])(
    'is named by %s, with exit 1',
    async (...command) => {
      const { bundle } = await exported(makeHome({ one: turn(0, 'Q', 'A') }));
      await sleep(30);
      expect(run([...command, '--from', bundle]).status).toBe(0);
      edit(streamPath(bundle), damage);
      // Until then the file is too new for any stamp to be trusted.
      await sleep(30);
      expect(run([...command, '--from', bundle])).toMatchObject({
        status: 1,
        stderr: expect.stringMatching(/one[/\\]main\.jsonl: does not match its SHA-256 digest/),
      });
      expect((await library.usageReport({ from: [bundle] })).totals.incomplete).toBe(true);
      expect((await library.listSessions({ from: [bundle] })).sessions).toMatchObject([
        { damaged: true, incomplete: true },
      ]);
    },
  );
});

test('search says when a session that it reads is damaged, or was cut by a repair', async () => {
  const cut = {
    lanes: { main: turn(0, 'Q', 'A') },
    files: { 'agents/main/wire.jsonl.bak': journal([turn(0, 'Q', 'A'), turn(1, 'Medlar', 'A')]) },
  };
  const { home, bundle } = await exported(makeHome({ cut, torn: [turn(0, 'Medlar', 'A'), '{"type":"con\n'] }));
  for (const source of [home, bundle]) {
    const { hits, diagnostics } = await library.searchSessions({ from: [source], text: 'Medlar' });
    expect(hits).toMatchObject([{ sessionId: 'torn' }]);
    expect(diagnostics).toMatchObject([{ code: 'journal-repaired' }, { code: 'damage', line: 7 }]);
  }
});

const PLAN = 'agents/main/plans/a.md';
const problemsOf = ({ diagnostics }) => diagnostics.filter(({ severity }) => severity !== 'notice');

/** Each gives its problems, and how many turns it saw in the two sessions. */
const READERS = {
  async validate({ bundle }) {
    return [(await library.validatePaths([bundle])).files.flatMap(problemsOf), 4];
  },
  async verify({ bundle, home }) {
    const report = await library.verifyBundle({ bundle, sources: [home] });
    return [[...problemsOf(report), ...report.lanes.filter(({ difference }) => difference)], report.summary.lines / 6];
  },
  async restore({ bundle }) {
    const output = scratch();
    const report = await library.restoreBundle({ bundle, output });
    return [problemsOf(report), ['one', 'two'].flatMap((id) => linesOf(wireOf(output, id))).length / 6];
  },
  async usage({ bundle }) {
    const report = await library.usageReport({ from: [bundle], cache: false });
    return [problemsOf(report), report.totals.requests];
  },
  async search({ bundle }) {
    const report = await library.searchSessions({ from: [bundle], text: 'Question' });
    return [problemsOf(report), report.hits.length];
  },
};

test.each(Object.keys(READERS))('%s sees one version when an export commits between two of its reads', async (name) => {
  const session = { lanes: { main: turn(0, 'Question', 'A') }, files: { [PLAN]: 'Plan' } };
  const { home, bundle } = await exported(makeHome({ one: session, two: session }));
  for (const id of ['one', 'two']) {
    append(home, turn(1, 'Question again', 'B'), id);
    write(join(dirOf(home, id), PLAN), 'Plan, longer');
  }
  let commits = 0;
  const seen = await during(
    (call, [path]) => call === 'openSync' && path === streamPath(bundle, 'two'),
    () => (commits += Number(run(['export', home, '-o', bundle]).status === 0)),
    () => READERS[name]({ bundle, home }),
  );
  expect([commits, ...seen]).toEqual([1, [], 4]);
});

test('a session that Kimi deletes at any moment of an export is no error', async () => {
  for (let [at, isDeleted] = [1, true]; isDeleted; at++) {
    const [home, output] = [makeHome({ one: turn(0, 'Q', 'A'), two: turn(0, 'Q', 'A') }), scratch('bundle')];
    let left = at;
    const isDue = (_call, [path]) => String(path).startsWith(dirOf(home)) && --left === 0;
    const remove = () => rmSync(dirOf(home), { recursive: true });
    const { diagnostics } = await during(isDue, remove, () => library.exportBundle({ sources: [home], output }));
    expect
      .soft(
        diagnostics.filter(({ severity }) => severity === 'error'),
        `at use ${at}`,
      )
      .toEqual([]);
    isDeleted = left <= 0;
  }
});
