// Takes a snapshot of each session of a capture at every step, lets the session go on, and holds the sum to `usage`.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, vi } from 'vitest';
import { usageReport } from '../../dist/index.js';
import { catchUp } from '../../dist/query/status-line/catch-up.js';
import { statusFigures } from '../../dist/query/status-line/figures.js';
import { copyOf, filesIn } from './files.js';

const SAME = [
  'inputTokens',
  'cacheReadTokens',
  'outputTokens',
  'requests',
  'requestsWithoutUsage',
  'cacheShare',
  'incomplete',
];

export async function checkEveryCut(capture) {
  const home = dirname(copyOf(join(capture, 'sessions'), 'sessions'));
  vi.stubEnv('KIMI_CODE_HOME', home);
  const journals = filesIn(home).filter((path) => path.endsWith('wire.jsonl'));
  expect(journals).not.toEqual([]);
  for (const journal of journals.map((path) => join(home, path))) {
    const [id, whole] = [basename(join(journal, '../../..')), readFileSync(journal)];
    const { totals } = await usageReport({ sessions: [id] });
    const expected = Object.fromEntries(SAME.map((name) => [name, totals[name]]));
    for (const { 0: line, index } of whole.toString('latin1').matchAll(/"type":"step\.begin".*\n/g)) {
      writeFileSync(journal, whole.subarray(0, index + line.length));
      await catchUp(id, { jobs: 1 });
      writeFileSync(journal, whole);
      expect(statusFigures(id, undefined, {}).session, `${journal} at ${index}`).toMatchObject(expected);
    }
  }
  vi.unstubAllEnvs();
}
