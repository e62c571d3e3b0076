// Windows and limits are the subscription's.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { usageOverview, usageReport } from '../dist/index.js';
import { run } from './support/command.js';
import { scratch, write } from './support/files.js';
import { makeHome } from './support/home.js';
import { at, begin, native, prompt, request, tokens, turn } from './support/journal.js';
import { Metered, textOfSize } from './support/metered.js';

const day = (time, date = '01') => `2026-03-${date}T${time}:00.000Z`;
const named = (records, modelAlias) =>
  records.map((one) => (one.type === 'llm.request' ? { ...one, modelAlias } : one));
const spend = (number, time, input, alias = 'kimi-code/k3') =>
  at(time, named(turn(number, 'Q', 'A', { usage: tokens(input - 1, 1), model: alias.split('/')[1] }), alias));
const hit = (number, time) => {
  const ended = native('turn.ended', { reason: 'failed', error: { code: 'provider.rate_limit', message: '429' } });
  return at(
    time,
    named(
      [prompt('Q'), begin(`h${number}`, 1, `${number}`), request(`${number}.1`, { model: 'k3' }), ended],
      'kimi-code/k3',
    ),
  );
};
const home = makeHome({
  one: [
    ...spend(0, day('00:00'), 1000, 'openai/gpt-5'),
    ...spend(1, day('04:00'), 100),
    ...spend(2, day('06:00'), 200),
  ],
  two: [
    ...spend(0, day('07:00'), 400),
    ...hit(1, day('08:00')),
    ...spend(2, day('09:30'), 800),
    ...spend(3, day('10:30'), 1600),
  ],
});
const windows = (options) => usageReport({ from: [home], by: 'window', ...options });
const sizes = ({ rows }) =>
  rows.map(({ window, inputTokens, outputTokens }) => [window.start, inputTokens + outputTokens]);
const settings = (text) => ({ XDG_CONFIG_HOME: join(write(join(scratch(), 'kimi-asr/config.toml'), text), '../..') });
const setClock = (time) => vi.useFakeTimers({ now: Date.parse(time), toFake: ['Date'] });
afterEach(() => vi.useRealTimers());

describe('windows', () => {
  const FROM_RESET = [
    [day('00:00'), 1100],
    [day('05:00'), 1400],
    [day('10:00'), 1600],
  ];
  test.each(['2026-03-01T05:00', '2026-02-28T09:00Z', '2026-03-03T20:00+08:00'])(
    'count from a reset at %s',
    async (resetAt) => {
      const report = await windows({ resetAt });
      expect([sizes(report), report.quota.isGuess]).toEqual([FROM_RESET, false]);
      expect(report.notes.join()).not.toContain('guess');
    },
  );

  test('count from the time left that Kimi shows', async () => {
    setClock(day('12:47'));
    expect(sizes(await windows({ resetAt: '2h 13m' }))).toEqual(FROM_RESET);
  });

  test.each(['"2026-03-01T05:00:00Z"', '2026-03-01T13:00:00+08:00'])('count from the setting %s', (value) => {
    const env = settings(`reset_at = ${value}`);
    expect(sizes(run(['usage', '--from', home, '--by', 'window', '--json'], { env }).json)).toEqual(FROM_RESET);
  });

  test('refuse a reset that is no time, or that would move with the clock', () => {
    expect(run(['usage', '--from', home, '--reset-at', 'soon'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--reset-at "soon"'),
    });
    const env = settings('\nreset_at = "2h 13m"');
    expect(run(['usage', '--from', home], { env })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('config.toml:2'),
    });
  });

  test('say that they are a guess, that providers are mixed, and how to mend each', async () => {
    expect((await windows()).notes.join()).toMatch(/guess.*--reset-at.*kimi-code, openai.*--model/);
  });

  test.each(['k3', 'kimi-code', 'Kimi-Code/K3'])('are opened only by the requests that --model %s selects', (name) => {
    const { json } = run(['usage', '--from', home, '--by', 'window', '--model', name, '--json']);
    expect([sizes(json), json.totals.limitHits]).toEqual([
      [
        [day('04:00'), 700],
        [day('09:30'), 2400],
      ],
      1,
    ]);
  });
});

test('the current window is of all sessions, and stands beside what was spent at earlier hits', async () => {
  setClock(day('12:00'));
  const { quota } = await windows({ resetAt: day('05:00'), models: ['k3'], sessions: ['one'] });
  expect(quota).toEqual({
    period: 'window',
    isGuess: false,
    current: {
      start: day('10:00'),
      end: day('15:00'),
      minutesLeft: 180,
      tokens: 1600,
      incomplete: false,
      tokensPerHour: 800,
    },
    earlierHits: [{ at: day('08:00'), tokens: 600 }],
  });
  setClock(day('16:00'));
  expect((await windows()).quota.current, 'a guessed window that has ended').toBeNull();
});

test('the text gives the time left and the pace, and does not pass them off as the plan', () => {
  const now = new Date(Date.now() - 1000).toISOString();
  const busy = makeHome({ one: [...spend(0, day('07:00'), 400), ...hit(1, day('07:00')), ...spend(2, now, 3000)] });
  const { stdout } = run(['usage', '--from', busy, '--by', 'window', '--reset-at', '3h']);
  expect(stdout).toMatch(
    /This window: 3.0k tokens, 1.5k an hour; resets in (?:3h 0m|2h 59m).*\nSpent at earlier limit hits: 400 .*\n.*Only Kimi/,
  );
});

test('weeks count from a weekly reset', async () => {
  setClock(day('07:00', '02'));
  const report = await windows({ by: 'week', weeklyResetAt: day('06:30', '08') });
  expect(sizes(report)).toEqual([
    ['2026-02-22T06:30:00.000Z', 1300],
    [day('06:30'), 2800],
  ]);
  expect(report.quota).toMatchObject({ period: 'week', current: { end: day('06:30', '08'), tokens: 2800 } });
});

describe('the page', () => {
  const spread = makeHome({
    one: [...spend(0, day('12:00'), 100), ...spend(1, day('12:00', '02'), 200), ...hit(2, day('12:00', '09'))],
    two: new Metered().ask().run('cat log', textOfSize(8000)).reply().records,
  });

  test('has the costliest sessions with their findings', async () => {
    expect(await usageOverview({ from: [spread], limit: 1 })).toMatchObject({
      period: 'day',
      sessions: [{ key: 'two', findings: [{ kind: 'large-output' }] }],
    });
  });

  test('leaves idle days empty, and marks a window with a limit hit', () => {
    const file = scratch('usage.html');
    expect(run(['usage', '--from', spread, '-o', file]).status).toBe(0);
    const page = readFileSync(file, 'utf8');
    const slots = page.match(/<svg[^]*?<\/svg>/)[0].matchAll(/class="slot" x="(\d+)"/g);
    expect(Array.from(slots, ([, x]) => x)).toEqual(['0', '1', '8']);
    expect(page.match(/<line class="limit"/g)).toHaveLength(1);
  });

  test.each([
    ['usage.csv', 'writes a page'],
    ['sessions/usage.html', 'only ever read'],
  ])('is not written to %s', (name, why) => {
    const { status, stderr } = run(['usage', '--from', spread, '-o', join(spread, name)]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(why)]);
  });
});
