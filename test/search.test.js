import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { searchSessions } from '../dist/index.js';
import { run } from './support/command.js';
import { fixture, readJson, SAMPLE } from './support/files.js';
import { makeHome } from './support/home.js';
import { part, prompt, step, think, toolStep } from './support/journal.js';

const { fix, fork } = readJson(join(SAMPLE, 'truth.json')).sessions;
const hits = (from, ...args) => run(['search', ...args, '--from', from, '--json']).json.hits;

const home = makeHome({
  one: {
    lanes: {
      main: [
        prompt('Plum a.c'),
        prompt('plum', { kind: 'injection' }),
        ...step('a', [part('a', think('plum?')), part('a', 'plum abc')]),
      ],
      child: toolStep('b', 'Read', { path: 'src/plum.js' }, 'a plum'),
    },
  },
  two: [prompt('plum'), ...toolStep('a', 'Grep', { path: 'src/plum.js' }, '')],
});

test.each([
  [['plum', '--session', 'one'], 'prompt reply thinking tool-input tool-output'],
  [['PLUM', '--session', 'one', '-i'], 'prompt reply thinking tool-input tool-output'],
  [['plum', '--in', 'thinking', '--in', 'injected'], 'injected thinking'],
  [['plum', '--in', 'tool', '--file', 'plum.js'], 'tool-input tool-output'],
  [['Plum', '--file', '/home/dev/shop/src/plum.js'], 'prompt'],
  [['--file', 'src/plum.js'], 'tool-input'],
  [['--file', 'lum.js'], ''],
  [['a.c'], 'prompt'],
  [['a.c$', '--regex'], 'prompt reply'],
  [['stepUuid'], ''],
])('%j finds %j', (args, kinds) => {
  expect(
    hits(home, ...args)
      .map(({ kind }) => kind)
      .sort()
      .join(' '),
  ).toBe(kinds);
});

test('Chinese text works, with a snippet and a reference that show accepts', () => {
  const [{ ref, snippet, match }, ...others] = hits(SAMPLE, '已写好');
  expect([snippet, snippet.slice(match.start, match.end), others]).toEqual(['更新日志已写好。', '已写好', []]);
  expect(run(['show', ref, '--from', SAMPLE]).stdout).toContain('更新日志已写好。');
});

test('a hit is shown once, not per mirror or copy', () => {
  expect(hits(SAMPLE, 'It listens on port')).toMatchObject([{ sessionId: fix, inherited: false }]);
  expect(hits(SAMPLE, 'It listens on port', '--session', fork)).toMatchObject([{ sessionId: fork, inherited: true }]);
  expect(hits(fixture('captures/2.1.0/steer'), 'Run the build')).toMatchObject([{ agentId: 'main' }]);
});

test('no hits is no error, and a bad pattern is a wrong call', () => {
  expect(run(['search', 'quince', '--from', home])).toMatchObject({ status: 0, stdout: '', stderr: 'No hits.\n' });
  expect(run(['search', '(', '--regex', '--from', home]).status).toBe(2);
});

test('scanning bytes first misses nothing, however the journal spells the text', async () => {
  const letters = fc.array(fc.constantFrom(...'aBk/"\\\n\té文😀ßΣ.u0'), { minLength: 1, maxLength: 8 });
  const escaped = (letter) =>
    letter.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const padding = fc.constantFrom(0, 2 ** 18 - 110, 2 ** 18 - 100);
  await fc.assert(
    fc.asyncProperty(letters, fc.nat(255), fc.boolean(), padding, async (word, mask, ignoreCase, pad) => {
      const spelled = word.map((letter, at) =>
        mask & (mask >> 1) & (1 << at) ? escaped(letter) : JSON.stringify(letter).slice(1, -1).replace('/', '\\/'),
      );
      const line = JSON.stringify(prompt('#')).replace('#', () => ' '.repeat(pad) + spelled.join(''));
      const text = word.map((letter) => (ignoreCase && letter !== 'ß' ? letter.toUpperCase() : letter)).join('');
      expect((await searchSessions({ from: [makeHome({ one: [`${line}\n`] })], text, ignoreCase })).hits).toHaveLength(
        1,
      );
    }),
    { numRuns: 400 },
  );
});
