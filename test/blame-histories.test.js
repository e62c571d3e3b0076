// Long seeded histories, played by the stand-in for Kimi. checks/histories.test.js has those of real Kimi.
import { join } from 'node:path';
import { expect } from 'vitest';
import { scratch } from './support/files.js';
import { score, shortfalls, simulated } from './support/history.js';
import { test } from './support/with-git.js';

const SEED = Number(process.env.SEED ?? 1);

test.each([true, false])(
  'blame and log reach their goals on a rough history (file history: %s)',
  async (fileHistory) => {
    const history = await simulated(SEED, { rounds: 2, rough: true, fileHistory });
    const tally = await score(history, history, join(scratch(), 'shop'));
    expect(shortfalls(tally), tally.misses.join('\n')).toEqual([]);
  },
);
