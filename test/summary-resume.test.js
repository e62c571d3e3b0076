// `list` and `usage` read a lane that has grown from its checkpoint on.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { homeSource } from '../dist/catalog/home/list.js';
import { loadReaders } from '../dist/catalog/readers.js';
import { skimLanes } from '../dist/catalog/rows/summary-text.js';
import { containerAt } from '../dist/kimi/home/container.js';
import { rulesOf } from '../dist/redact/known.js';
import { Summariser } from '../dist/session/summariser.js';
import { damagedJournal } from './support/arbitrary.js';
import { cacheText } from './support/caches.js';
import { listSessions } from './support/checkpoints.js';
import { capturesIn, copyOf, edit, filesIn, fixture, scratch } from './support/files.js';
import { append, dirOf, makeHome, wireOf } from './support/home.js';
import { journal, native, turn } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';

await loadReaders([]);
const added = vi.spyOn(Summariser.prototype, 'add');

/** Summarises a lane with its checkpoint and without, which must agree. Returns whether it did resume. */
function resumes(dir, agentId = 'main', redact = []) {
  const [resumed, whole] = [true, false].map((goesOn) => {
    added.mockClear();
    const result = skimLanes(homeSource(containerAt(dir, [])), rulesOf({ redact }), [agentId], () => goesOn);
    return { result, hasBegunAnew: added.mock.calls.some(([{ type }]) => type === 'session') };
  });
  expect(resumed.result).toEqual(whole.result);
  return !resumed.hasBegunAnew;
}

test.each(capturesIn(fixture('captures')))('%s gives the same summary from every split', (capture) => {
  const sessions = copyOf(fixture(`captures/${capture}/sessions`), 'sessions');
  let [resumed, steps] = [0, 0];
  for (const path of filesIn(sessions)
    .filter((each) => basename(each) === 'wire.jsonl')
    .map((each) => join(sessions, each))) {
    const lines = readFileSync(path, 'utf8').split(/(?<=\n)/);
    writeFileSync(path, '');
    for (const line of lines) {
      appendFileSync(path, line);
      steps += Number(line.includes('"step.begin"'));
      resumed += Number(resumes(join(path, '../../..'), basename(dirname(path))));
    }
  }
  expect(resumed, 'readings that resumed').toBeGreaterThanOrEqual(Math.ceil(steps / 2));
});

test('so does any journal, damaged or not, cut at any bytes', () => {
  let resumed = 0;
  fc.assert(
    fc.property(
      damagedJournal,
      damagedJournal,
      fc.array(fc.nat(), { minLength: 3, maxLength: 6 }),
      (first, second, cuts) => {
        const bytes = journal([turn(0, 'Q', 'A'), turn(1, 'Q', 'A'), first, second]);
        const home = makeHome({ one: [] });
        for (const end of [...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b), bytes.length]) {
          writeFileSync(wireOf(home), bytes.subarray(0, end));
          resumed += Number(resumes(dirOf(home)));
        }
      },
    ),
    { numRuns: 60 },
  );
  expect(resumed).toBeGreaterThan(20);
});

test('a rewrite or a new rule starts again, and an undo reaches back past the checkpoint', () => {
  const home = makeHome({ one: [turn(0, `Try ${PASSWORD}`, 'A'), turn(1, 'Q', 'A')] });
  const after = (change, ...rest) => (change(), resumes(dirOf(home), ...rest));
  expect([
    after(() => undefined),
    after(() => append(home, [native('context.undo', { count: 2 }), turn(2, 'Q', 'A')])),
    after(() => edit(wireOf(home), (all) => all.replace('"output":10', '"output":20'))),
    after(() => undefined, 'main', ['Try']),
  ]).toEqual([false, true, false, false]);
});

test('a checkpoint keeps no secret, and there is none if the cache is off', async () => {
  const home = makeHome({ one: turn(0, `Set DB_PASSWORD=${PASSWORD}`, 'A') });
  const checkpoints = join((process.env.XDG_CACHE_HOME = scratch()), 'kimi-asr/checkpoints');
  const grow = async (number, cache) => {
    append(home, turn(number, 'Q', 'A'));
    await sleep(30);
    expect(await listSessions({ from: [home], cache })).toEqual(await listSessions({ from: [home], cache: false }));
    return existsSync(checkpoints);
  };
  expect([await grow(1, false), await grow(2), await grow(3)]).toEqual([false, true, true]);
  expect(cacheText()).toContain(markerOf(PASSWORD));
  expect(cacheText()).not.toContain(PASSWORD);
});
