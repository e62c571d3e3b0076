// What a release has promised stays, and the library checks what it is given.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as library from '../dist/index.js';
import { apiOf } from './support/api.js';
import { linesOf, ROOT, SAMPLE, scratch } from './support/files.js';

test('every released name, option, field, command and flag is still there, with its type', () => {
  const [released, current] = [linesOf(join(ROOT, 'test/api-report.txt')), new Set(apiOf(join(ROOT, 'dist')))];
  expect(released).toContain('UsageOptions.by?: "day"');
  expect(released.filter((fact) => !current.has(fact))).toEqual([]);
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
