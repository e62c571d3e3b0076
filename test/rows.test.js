// A session's cached row stands for its files only while they are as they were.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { homeSource } from '../dist/catalog/home/list.js';
import { sideFilesOf } from '../dist/catalog/inventory.js';
import readRow from '../dist/catalog/rows/row-job.js';
import { exportBundle, listSessions, usageReport } from '../dist/index.js';
import { containerAt } from '../dist/kimi/home/container.js';
import { NOTHING_KNOWN } from '../dist/redact/known.js';
import { capturesIn, copyOf, filesIn, fixture, scratch, write } from './support/files.js';
import { dirOf, makeHome, wireOf } from './support/home.js';
import { journal, turn } from './support/journal.js';
import { PASSWORD } from './support/secrets.js';

/** A file that was written a moment ago gets no row. */
const settle = () => sleep(30);

test.each(capturesIn(fixture('captures')))(
  'the rows that an export of %s leaves are those of a fresh reading',
  async (name) => {
    vi.stubEnv('XDG_CACHE_HOME', scratch('cache'));
    const from = [fixture(`captures/${name}`)];
    await exportBundle({ sources: from, output: scratch() });
    expect(await listSessions({ from })).toEqual(await listSessions({ from, cache: false }));
    expect(await usageReport({ from, by: 'turn' })).toEqual(await usageReport({ from, by: 'turn', cache: false }));
  },
);

test('a subagent that comes after the row was made is found', async () => {
  const home = makeHome({ one: turn(0, 'Q', 'A') });
  const subagents = async () => (await listSessions({ from: [home] })).sessions[0].subagents;
  await settle();
  expect([await subagents(), await subagents()]).toEqual([0, 0]);
  write(join(dirOf(home, 'one'), 'agents/agent-0/wire.jsonl'), journal(turn(0, 'Q', 'A')));
  await settle();
  expect(await subagents()).toBe(1);
});

test('a row is not kept if a subagent came between the search for sessions and the reading', async () => {
  const home = makeHome({ one: turn(0, 'Q', 'A') });
  const task = {
    source: homeSource(containerAt(dirOf(home, 'one'), [])),
    rules: NOTHING_KNOWN,
    scans: true,
    summarises: true,
  };
  await settle();
  expect(readRow(task).stamp).toBeDefined();
  write(wireOf(home, 'one', 'agent-0'), journal(turn(0, 'Q', 'A')));
  await settle();
  expect(readRow(task).stamp).toBeUndefined();
});

test('a cache that has lost any one of its files gives the same answers', async () => {
  const home = makeHome({
    one: turn(0, `Use ${PASSWORD}`, 'A'),
    two: { lanes: { main: turn(0, 'Q', 'A') }, state: '{' },
  });
  const [from, cache] = [[home], scratch('cache')];
  const answers = async (options) => [
    await listSessions({ from, ...options }),
    await usageReport({ from, by: 'turn', ...options }),
  ];
  vi.stubEnv('XDG_CACHE_HOME', cache);
  await settle();
  await answers();
  makeHome({ three: turn(0, `DB_PASSWORD=${PASSWORD}`, 'A') }, home);
  const expected = await answers({ cache: false });
  expect(filesIn(cache).length).toBeGreaterThan(3);
  for (const path of filesIn(cache)) {
    vi.stubEnv('XDG_CACHE_HOME', copyOf(cache));
    rmSync(join(process.env.XDG_CACHE_HOME, path));
    expect(await answers()).toEqual(expected);
  }
});

test('a journal that came after the search for sessions is no side file of a verbatim export', () => {
  const home = makeHome({ one: turn(0, 'Q', 'A') });
  const container = containerAt(dirOf(home, 'one'), []);
  write(wireOf(home, 'one', 'agent-0'), journal(turn(0, 'Q', 'A')));
  expect(sideFilesOf(container, true, [])).toEqual(['state.json']);
});
