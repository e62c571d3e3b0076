// A session that is read from its home still counts what only the archive has left of it.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findSecrets, listSessions, searchSessions, usageReport } from '../dist/index.js';
import { run } from './support/command.js';
import { allText, edit, filesIn } from './support/files.js';
import { append, codesOf, dirOf, exported, makeHome, wireOf } from './support/home.js';
import { journal, metadata, toolStep, turn } from './support/journal.js';

const PASSWORD = 'quince4-Lantern-92';
const COPY = 'agents/main/file-history/env@v1';
const login = turn(0, `Log in with ${PASSWORD}`, 'Done');
const giveaway = toolStep('cat', 'Bash', { command: 'cat .env' }, `DB_PASSWORD=${PASSWORD}\n`);
const withCopy = () =>
  exported(makeHome({ one: { lanes: { main: login }, files: { [COPY]: `DB_PASSWORD=${PASSWORD}\n` } } }));

async function afterPruning() {
  const { home, bundle } = await withCopy();
  rmSync(join(dirOf(home), COPY));
  return [home, bundle];
}

async function afterRewriting() {
  const { home, bundle } = await exported(makeHome({ one: [...login, ...giveaway] }));
  writeFileSync(wireOf(home), journal([metadata(), ...login, ...turn(1, 'More', 'Yes')]));
  await exported(home, { output: bundle });
  return [home, bundle];
}

test.each([afterPruning, afterRewriting])('a secret stays hidden %o', async (prepare) => {
  const from = await prepare();
  append(from[0], turn(2, 'Newer than the archive', 'Yes'));
  const sources = from.flatMap((path) => ['--from', path]);
  expect(run(['show', 'one', ...sources]).stdout).toMatch(/Log in with \[REDACTED[^]*Newer than the archive/);
  expect((await listSessions({ from })).sessions[0].title).toMatch(/^Log in with \[REDACTED/);
  expect((await searchSessions({ from, text: 'Log in' })).hits[0].snippet).not.toContain(PASSWORD);
  expect((await findSecrets({ from })).findings).toHaveLength(1);
  expect(allText(process.env.XDG_CACHE_HOME)).not.toContain(PASSWORD);
});

test('lines that a repair cut leave the totals incomplete when Kimi has dropped its backup', async () => {
  const cut = journal([metadata(), ...turn(0, 'Q', 'A'), ...turn(1, 'Cut off', 'B')]);
  const backup = 'agents/main/wire.jsonl.bak';
  const { home, bundle } = await exported(
    makeHome({ one: { lanes: { main: turn(0, 'Q', 'A') }, files: { [backup]: cut } } }),
  );
  rmSync(join(dirOf(home), backup));
  const { totals, diagnostics } = await usageReport({ from: [home, bundle] });
  expect(totals.incomplete).toBe(true);
  expect(diagnostics).toMatchObject([{ code: 'journal-repaired', file: expect.stringContaining(bundle) }]);
});

test('a search that finds nothing says that superseded streams were not read', async () => {
  const [home, bundle] = await afterRewriting();
  const search = (...args) => run(['search', 'cat .env', '--from', home, '--from', bundle, ...args]);
  expect(search().stderr).toContain('--superseded 1');
  expect(search('--superseded', '1').stdout).toContain('cat .env');
  expect(run(['search', 'nowhere', '--from', bundle, '--superseded', '1']).stderr).toBe('No hits.\n');
});

test('a home that was changed in place no longer passes for one that extends the archive', async () => {
  const { home, bundle } = await exported(makeHome({ one: turn(0, 'Plums', 'A') }));
  const titles = async () => (await listSessions({ from: [home, bundle] })).sessions.map(({ title }) => title);
  await new Promise((resolve) => setTimeout(resolve, 30));
  expect(await titles()).toEqual(['Plums']);
  edit(wireOf(home), (text) => text.replaceAll('Plums', 'Pears'));
  expect(await titles()).toEqual(['Plums']);
});

test('secrets names a side file that fails its digest', async () => {
  const { bundle } = await withCopy();
  for (const path of filesIn(join(bundle, 'blobs')))
    edit(join(bundle, 'blobs', path), (text) => text.replace('DB_PASSWORD=[', 'DB_PASSWORD= '));
  expect(codesOf(await findSecrets({ from: [bundle] }))).toEqual(['unreadable']);
});
