// Real Kimi and a scripted person worked on these repositories, and the writer of every line and commit is known.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { capturesIn, scratch } from '../test/support/files.js';
import { score, shortfalls } from '../test/support/history.js';
import { exported } from '../test/support/home.js';
import { HISTORIES } from './shared.js';

describe.each(capturesIn(HISTORIES))('blame and log reach their goals on %s', (name) => {
  const history = join(HISTORIES, name);

  test.each([
    ['home', () => history],
    ['bundle', async () => (await exported(history)).bundle],
  ])('from the %s', async (_, source) => {
    const tally = await score(history, await source(), join(scratch(), 'shop'));
    expect(shortfalls(tally), tally.misses.join('\n')).toEqual([]);
  });
});
