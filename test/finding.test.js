// What a person types in order to find a session.
import { afterEach, expect, test, vi } from 'vitest';
import { Clock, parseBound } from '../dist/base/time.js';
import { readTranscript, searchSessions } from '../dist/index.js';
import { makeHome } from './support/home.js';
import { at, native, prompt, turn } from './support/journal.js';

afterEach(() => vi.useRealTimers());

test.each([
  ['redis', 'Redis keeps timing out.', 1],
  ['Redis', 'redis keeps timing out.', 0],
  ['caf\u00e9', 'Open the cafe\u0301 menu.', 1],
  ['cafe\u0301', 'Open the Caf\u00e9 menu.', 1],
  ['\ud55c\uae00', '\ud55c\uae00'.normalize('NFD'), 1],
])('a search for %s in "%s" has %i hits', async (text, said, count) => {
  expect((await searchSessions({ from: [makeHome({ one: [prompt(said)] })], text })).hits).toHaveLength(count);
});

test.each([
  ['since', '13:00', '2026-04-01T05:00:00.000Z'],
  ['until', '9:30', '2026-04-01T01:30:00.000Z'],
  ['since', 'monday', '2026-03-29T16:00:00.000Z'],
  ['until', 'Monday', '2026-03-30T15:59:59.999Z'],
  ['since', 'wednesday', '2026-03-31T16:00:00.000Z'],
  ['since', 'thursday', '2026-03-25T16:00:00.000Z'],
])('on a Wednesday morning in Shanghai, --%s %s is %s', (bound, text, instant) => {
  vi.useFakeTimers({ now: Date.parse('2026-03-31T23:00:00Z') });
  expect(new Date(parseBound(bound, text, new Clock('Asia/Shanghai'))).toISOString()).toBe(instant);
});

test('a session that was opened and never used is the last one only if there is no other', async () => {
  const unused = {
    lanes: { main: at('2026-03-05', [native('config.update', {})]) },
    state: { createdAt: Date.parse('2026-03-05') },
  };
  const lastOf = async (sessions) => (await readTranscript({ from: [makeHome(sessions)], ref: 'last' })).session.id;
  expect([await lastOf({ used: turn(0, 'Q', 'A'), unused }), await lastOf({ unused })]).toEqual(['used', 'unused']);
});
