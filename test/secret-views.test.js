// Known values in every reading command, and the commands that ask about secrets.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import {
  findSecrets,
  listSessions,
  readLane,
  readTranscript,
  searchSessions,
  usageReport,
  writeTables,
} from '../dist/index.js';
import { cacheText, watchingCache } from './support/caches.js';
import { run } from './support/command.js';
import { openTables } from './support/duckdb.js';
import { allText, fixture, scratch, write } from './support/files.js';
import { append, dirOf, exported, makeHome } from './support/home.js';
import { at, journal, native, prompt, toolStep, turn } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';

const MARKER = markerOf(PASSWORD);
const KEY = ['ghp', 'Wd27kPq9Xs4Nb6Ty1Rm8Lc3Vh5Gz0Fa2Ej7U'].join('_');
const SETTING = `DB_PASSWORD=${PASSWORD}\n`;
const OLD_BUNDLE = fixture('bare-password-0.1.0');

const asking = turn(0, `Log in with ${PASSWORD}, please.`, 'Done.');
const printing = (output, uuid = 'a') => toolStep(uuid, 'Bash', { command: 'cat .env' }, output);
const title = { title: `Log in with ${PASSWORD}` };

/** All that the reading functions say of the session `one`, as JSON. */
async function views(source) {
  const options = { from: [source], cache: false };
  const output = scratch();
  await writeTables({ ...options, output });
  const query = await openTables(output);
  const { entries, session } = await readTranscript({ ...options, ref: 'one' });
  const all = {
    list: (await listSessions(options)).sessions,
    usage: (await usageReport({ ...options, by: 'turn' })).rows,
    search: (await searchSessions({ ...options, text: 'Log in' })).hits,
    show: [session, entries.map(({ message }) => message?.content)],
    tables: [await query('SELECT * FROM sessions'), await query('SELECT * FROM messages')],
  };
  // Only a bundle has superseded streams.
  const shared = (key, value) => (key === 'superseded' ? undefined : value);
  return Object.fromEntries(Object.entries(all).map(([name, value]) => [name, JSON.stringify(value, shared)]));
}

function expectHidden(said) {
  for (const [view, text] of Object.entries(said)) {
    expect(text, view).not.toContain(PASSWORD.slice(0, 7));
    expect(text, view).toContain(`Log in with ${MARKER}`);
  }
}

describe('a password that stands bare is in no view', () => {
  const withFile = (path, data) => ({ lanes: { main: asking }, files: { [path]: data } });
  test.each([
    ['a later line', { lanes: { main: [...asking, ...printing(SETTING)] } }],
    ['another lane', { lanes: { main: asking, child: printing(SETTING) } }],
    ['the state', { lanes: { main: asking }, state: { lastPrompt: SETTING } }],
    ['spilled output', withFile('agents/main/tool-results/a.txt', SETTING)],
    ['a task', withFile('agents/main/tasks/t.json', JSON.stringify({ command: SETTING }))],
    ['the copy of an edited file', withFile('agents/main/file-history/0a@v1', SETTING)],
    ['an attachment', withFile('attachments/settings', SETTING)],
    [
      'a line that a repair cut off',
      withFile('agents/main/wire.jsonl.bak', journal([...asking, ...printing(SETTING)])),
    ],
  ])('if %s gives it away', async (_, session) => {
    const home = makeHome({ one: { ...session, state: { ...title, ...session.state } } });
    const said = await views(home);
    expectHidden(said);
    for (const verbatim of [false, true])
      expect(await views((await exported(home, { verbatim })).bundle)).toEqual(said);
    const texts = [];
    for await (const { content } of readLane(home)) texts.push(content?.[0]?.text);
    expect(texts).toContain(`Log in with ${MARKER}, please.`);
  });

  test('of a bundle of the first release, which has only its marker to go by', async () => {
    expect(allText(OLD_BUNDLE)).toContain(PASSWORD);
    expectHidden(await views(OLD_BUNDLE));
  });

  test('nor its start, where an excerpt ends inside it', async () => {
    for (const length of [145, 152, 157]) {
      const home = makeHome({
        one: [prompt(`${'so '.repeat(60).slice(0, length)} ${PASSWORD}`), ...printing(SETTING)],
      });
      const [listed] = (await listSessions({ from: [home], cache: false })).sessions;
      expect(listed.title).toMatch(/ \[\w*:?\w*…$/);
    }
  });

  test("nor in the project's path", async () => {
    const home = makeHome({ one: { lanes: { main: printing(SETTING) }, state: { cwd: `/srv/${PASSWORD}` } } });
    expect((await listSessions({ from: [home], cache: false })).sessions[0].project).toBe(`/srv/${MARKER}`);
  });

  test('if another session gives it away, even after Kimi has deleted that one', async () => {
    const home = makeHome({ one: { lanes: { main: asking }, state: title }, two: printing(SETTING) });
    expectHidden(await views(home));
    await exported(home);
    rmSync(dirOf(home, 'two'), { recursive: true });
    expectHidden(await views(home));
  });
});

describe('the summary cache', () => {
  const listing =
    (cache) =>
    async (from, ...flags) => {
      // The cache does not trust a file that was only just written.
      await sleep(30);
      return run(['list', '--from', from, ...flags], watchingCache(cache, { COLUMNS: '200' })).stdout;
    };

  test.each([
    ['another lane', (home) => append(home, printing(SETTING), 'one', 'child')],
    ['a new side file', (home) => write(join(dirOf(home), 'agents/main/tool-results/a.txt'), SETTING)],
  ])('lets go of a password that %s gives away later', async (_, reveal) => {
    const [home, cache] = [makeHome({ one: { lanes: { main: asking, child: turn(0, 'Q', 'A') } } }), scratch()];
    expect(await listing(cache)(home)).toContain(PASSWORD);
    await listing(cache)(dirOf(home));
    expect(cacheText(cache)).toContain(PASSWORD);
    reveal(home);
    expect(await listing(cache)(home)).toContain(MARKER);
    expect(cacheText(cache)).not.toContain(PASSWORD);
  });

  test('works under a rule, and keeps neither the rule nor what it removes', async () => {
    const [home, cache] = [makeHome({ one: turn(0, 'Ask Medlar Ltd', 'A') }), scratch()];
    for (const from of [home, dirOf(home)]) await listing(cache)(from);
    for (let round = 0; round < 2; round++)
      expect(await listing(cache)(home, '--redact', 'Medlar')).toContain(`Ask ${markerOf('Medlar')} Ltd`);

    expect(cacheText(cache)).toContain(`Ask ${markerOf('Medlar')} Ltd`);
    expect(cacheText(cache)).not.toContain('Medlar');
    expect(await listing(cache)(home)).toContain('Ask Medlar Ltd');
  });
});

const [MONDAY, FRIDAY] = ['2026-03-02T09:00:00.000Z', '2026-03-06T17:00:00.000Z'];
const leaky = makeHome({
  one: {
    lanes: {
      main: [
        ...at(MONDAY, asking),
        ...at(FRIDAY, printing(`${'noise\n'.repeat(99)}${SETTING}GH=${KEY}\nPIN_PASSWORD=sloe`)),
      ],
      child: at(MONDAY, [native('goal.create', { objective: 'Use redis://:medlar@cache' })]),
    },
    state: { lastPrompt: 'APP_SECRET=in-state-4711' },
    files: { 'agents/main/tool-results/a.txt': 'APP_SECRET=spilled-4711' },
  },
  two: at(FRIDAY, [prompt(`Here: ${KEY}`)]),
  three: turn(0, 'Nothing to see', 'No'),
});

describe('secrets', () => {
  test('says what leaked, where and when, alike for a home and its bundles', async () => {
    const findingsIn = async (from) =>
      (await findSecrets({ from: [from] })).findings.map((each) => ({ ...each, inClear: undefined }));
    const findings = await findingsIn(leaky);
    const rows = findings.map(({ marker, kind, refs, firstSeen, lastSeen, files }) => [
      marker,
      [kind, refs.join(' '), firstSeen, lastSeen, files[0].path],
    ]);
    const main = 'agents/main/wire.jsonl';
    expect(Object.fromEntries(rows)).toEqual({
      [MARKER]: ['assignment', 'one/main#L1 one/main#L11', MONDAY, FRIDAY, main],
      [markerOf(KEY)]: ['github-token', 'one/main#L11 two/main#L1', FRIDAY, FRIDAY, main],
      [markerOf('sloe')]: ['assignment', 'one/main#L11', FRIDAY, FRIDAY, main],
      [markerOf('medlar')]: ['url-password', 'one/child', MONDAY, MONDAY, 'agents/child/wire.jsonl'],
      [markerOf('in-state-4711')]: ['assignment', 'one', null, null, 'state.json'],
      [markerOf('spilled-4711')]: ['assignment', 'one', null, null, 'agents/main/tool-results/a.txt'],
    });
    for (const options of [{}, { profile: '0.1' }, { verbatim: true }])
      expect(await findingsIn((await exported(leaky, options)).bundle)).toEqual(findings);
    expect(run(['show', 'one/main#L11', '--from', leaky]).stdout).toContain(`GH=${markerOf(KEY)}`);
  });

  test('prints a table and no value, and takes the usual selection', () => {
    const { status, stdout, stderr } = run(['secrets', '--from', leaky]);
    expect([status, stderr]).toEqual([0, '6 secrets in 2 sessions\n']);
    expect(stdout).toMatch(/github-token +2026-03-06 17:00 +2026-03-06 17:00\n +one\/main#L11 and 1 more\n/);
    expect(stdout).not.toMatch(/quince|ghp_|sloe|medlar|4711/);
    const kinds = (...flags) =>
      run(['secrets', '--from', leaky, '--json', ...flags]).json.findings.map(({ kind }) => kind);
    expect(kinds('--session', 'two')).toEqual(['github-token']);
    expect(kinds('--session', 'three')).toEqual([]);
    expect(kinds('--session', 'three', '--redact', 'Nothing')).toEqual(['custom']);
  });

  test('has what only a superseded stream holds', async () => {
    const home = makeHome({ one: [prompt(KEY)] });
    const { bundle } = await exported(home);
    await exported(makeHome({ one: turn(0, 'Rewritten', 'Yes') }, home), { output: bundle });
    expect((await findSecrets({ from: [bundle] })).findings).toMatchObject([
      { marker: markerOf(KEY), kind: 'github-token', refs: ['one'], files: [{ superseded: true }] },
    ]);
  });

  test('tells the kinds in a bundle of the first release', async () => {
    const { findings } = await findSecrets({ from: [OLD_BUNDLE] });
    expect(Object.fromEntries(findings.map(({ marker, kind, refs }) => [marker, [kind, refs.length]]))).toEqual({
      [MARKER]: ['assignment', 2],
      [markerOf('medlar')]: ['url-password', 1],
    });
  });
});

describe('a search for a secret', () => {
  test.each([
    [KEY, KEY, 2],
    [`GITHUB_TOKEN=${KEY}`, KEY, 2],
    [PASSWORD, PASSWORD, 2],
    [`DB_PASSWORD=${PASSWORD}`, PASSWORD, 2],
    [`with ${PASSWORD}, please`, PASSWORD, 1],
    ['sloe', 'sloe', 1],
    ['spilled-4711', 'spilled-4711', 0],
    ['in-state-4711', 'in-state-4711', 0],
  ])('finds the marker (%#)', async (text, value, count) => {
    for (const from of [leaky, (await exported(leaky)).bundle]) {
      const report = await searchSessions({ from: [from], text });
      expect([report.hits.length, report.secrets]).toEqual([count, [{ marker: markerOf(value), whole: true }]]);
      for (const { snippet, match } of report.hits)
        expect(snippet.slice(match.start, match.end)).toContain(markerOf(value));
      expect(JSON.stringify(report)).not.toContain(value);
    }
  });

  test('hides it in a session that does not give it away itself', async () => {
    const home = makeHome({ one: asking, two: printing(SETTING) });
    for (const from of [home, (await exported(home)).bundle]) {
      const { hits } = await searchSessions({ from: [from], text: PASSWORD });
      expect(hits.map(({ snippet }) => snippet)).toEqual([`Log in with ${MARKER}, please.`, `DB_PASSWORD=${MARKER}`]);
    }
  });

  test('says that the text is a secret, or a part of one, and does not print it', async () => {
    const said = (...args) => {
      const { stdout, stderr } = run(['search', ...args]);
      expect(stdout + stderr).not.toContain(KEY.slice(4, 12));
      return stderr;
    };
    expect(said(KEY, '--from', leaky)).toContain(`a secret, which stands as ${markerOf(KEY)}.\n2 hits`);
    for (const args of [[KEY.slice(0, 14)], ['-e', String.raw`ghp_\w+`]])
      expect(said(...args, '--from', leaky)).toContain(`part of a secret, which stands as ${markerOf(KEY)}`);
    expect(said(KEY.slice(0, 14), '--from', (await exported(leaky)).bundle)).toContain('search for all of it');
    expect(said('-e', `${KEY}(`, '--from', leaky)).toContain('not a valid regular expression');
  });
});
