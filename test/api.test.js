// What a release has promised stays, and the library checks what it is given.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as library from '../dist/index.js';
import { apiOf } from './support/api.js';
import { linesOf, ROOT, SAMPLE, scratch, write } from './support/files.js';

test('every released name, option, field, command and flag is still there, with its type', () => {
  const [released, current] = [linesOf(join(ROOT, 'test/api-report.txt')), new Set(apiOf(join(ROOT, 'dist')))];
  expect(released).toContain('UsageOptions.by?: "day"');
  expect(released.filter((fact) => !current.has(fact))).toEqual([]);
});

test('the library exports what its manual shows, and its types promise no other value', () => {
  const manual = readFileSync(join(ROOT, 'docs/library.md'), 'utf8');
  const names = Object.keys(library).sort();
  expect(names.filter((name) => !new RegExp(`\\b${name}\\b`).test(manual))).toEqual([]);
  const [, declared] = /export \{ (.*) \};\n$/.exec(readFileSync(join(ROOT, 'dist/index.d.ts'), 'utf8'));
  expect(
    declared
      .split(', ')
      .filter((name) => !name.startsWith('type '))
      .sort(),
  ).toEqual(names);
});

describe('a wrong option', () => {
  const SECOND = [
    'addSecret',
    'exportAfterHook',
    'validatePaths',
    'readLane',
    'renderTranscript',
    'renderPatch',
    'renderUsagePage',
    'logMarkdown',
  ];
  const NONE = [
    'UsageError',
    'forgetSessions',
    'removeSecret',
    'readPrices',
    'readSettings',
    'usageCsv',
    'toAgentTrace',
    'toAsrJson',
    'isCopy',
  ];

  test.each(Object.keys(library).filter((name) => !NONE.includes(name)))('is named by %s', async (name) => {
    const call = async () => {
      const result = library[name](...(SECOND.includes(name) ? [SAMPLE] : []), { sinse: 'today' });
      return name === 'readLane' ? result.next() : result;
    };
    await expect(call()).rejects.toThrow(new RegExp(`^${name} has no option .sinse.; it takes \\w`));
  });

  test.each([
    ['listSessions', { from: SAMPLE }, 'the option `from` of listSessions must be an array'],
    ['listSessions', [SAMPLE], 'listSessions takes its options as an object'],
    ['listSessions', { file: 'cart.js' }, 'listSessions has no option `file`'],
    ['listSessions', { constructor: 1 }, 'listSessions has no option `constructor`'],
    ['exportBundle', { from: [SAMPLE], output: scratch() }, 'exportBundle has no option `from`'],
    ['exportBundle', { output: scratch(), verbatim: 'false' }, 'must be true or false'],
    ['exportBundle', { sources: [SAMPLE] }, 'exportBundle needs the option `output`'],
  ])('%s(%j) is refused', async (name, options, message) => {
    const error = await library[name](options).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(library.UsageError);
    expect(error.message).toContain(message);
  });
});

describe('the result of readSettings', () => {
  const settingsOf = (text) => library.readSettings(write(join(scratch(), 'config.toml'), text));
  const idsOf = async (options) => (await library.listSessions(options)).sessions.map(({ id }) => id);

  test('means to each function what it means to its command', async () => {
    const settings = await settingsOf(
      `sources = ['${SAMPLE}']\narchive = 'archive'\ninstallation = 'laptop'\n[prices]\n[map]`,
    );
    const all = await idsOf({ from: [SAMPLE] });
    const before = await library.listSessions(settings);
    expect(before.sessions.map(({ id }) => id)).toEqual(all);
    expect(before.diagnostics).toMatchObject([{ code: 'nothing-found', file: settings.archive }]);

    expect(await library.exportBundle(settings)).toMatchObject({ containers: all.length, errors: 0 });
    expect((await library.verifyBundle(settings)).ok).toBe(true);
    expect(await idsOf(settings)).toEqual(all);
    const oneSession = [join(SAMPLE, 'sessions/wd_shop_e828acfc792e', all[0])];
    expect(await idsOf({ ...settings, sources: oneSession })).toEqual(all);
    expect(await idsOf({ ...settings, from: oneSession })).toEqual([all[0]]);
    expect((await library.usageReport({ ...settings, by: 'installation' })).rows).toMatchObject([{ key: 'laptop' }]);
  });

  test('does not make a search look for the settings file', async () => {
    const settings = await settingsOf(`sources = ['${SAMPLE}']`);
    const hitsOf = async (options) => (await library.searchSessions({ text: 'cart', ...options })).hits;
    const all = await hitsOf({ from: [SAMPLE] });
    expect(all).not.toEqual([]);
    expect(await hitsOf(settings)).toEqual(all);
    expect(await hitsOf({ ...settings, file: 'no-such-file.js' })).toEqual([]);
  });
});

describe.each([
  ['listSessions', {}],
  ['usageReport', {}],
  ['searchSessions', { text: 'cart' }],
  ['findSecrets', {}],
  ['readTranscript', { ref: 'last' }],
  ['writeTables', { output: scratch() }],
])('%s', (name, options) => {
  const call = (more) => library[name]({ from: [SAMPLE], cache: false, ...options, ...more });

  test('rejects jobs: 0', () => expect(call({ jobs: 0 })).rejects.toThrow(library.UsageError));

  test('stops for a signal that is aborted while it runs', async () => {
    const controller = new AbortController();
    const running = call({ signal: controller.signal });
    setImmediate(() => controller.abort(new Error('enough')));
    await expect(running).rejects.toThrow('enough');
  });
});

test('readLane stops for a signal', async () => {
  const controller = new AbortController();
  const records = library.readLane(SAMPLE, { session: '8be0', signal: controller.signal });
  expect((await records.next()).value.type).toBe('session');
  controller.abort(new Error('enough'));
  await expect(records.next()).rejects.toThrow('enough');
});

test.each(['1', NaN, -1, null])('a price of %j is refused', (input) =>
  expect(library.usageReport({ from: [SAMPLE], prices: { m: { input, output: 1 } } })).rejects.toThrow(
    library.UsageError,
  ),
);
