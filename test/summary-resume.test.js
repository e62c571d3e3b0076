// `list` and `usage` read a lane that has grown from its checkpoint on.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { homeCopy } from '../dist/catalog/home/list.js';
import summarise from '../dist/catalog/summaries/summary-job.js';
import { listSessions } from '../dist/index.js';
import { containerAt } from '../dist/kimi/home/container.js';
import { damagedJournal } from './support/arbitrary.js';
import { run } from './support/command.js';
import { allText, capturesIn, copyOf, edit, filesIn, fixture, scratch } from './support/files.js';
import { append, dirOf, makeHome, wireOf } from './support/home.js';
import { journal, native, toolStep, turn } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';

/** Summarises a lane with its checkpoint and without, which must agree. Returns whether it did resume. */
function resumes(dir, agentId = 'main', redact = []) {
  const task = { source: homeCopy(containerAt(dir, [])).source, agentIds: [agentId], redact };
  const result = summarise({ ...task, changed: [agentId] });
  expect(result.lanes).toEqual(summarise(task).lanes);
  return result.resumed.includes(agentId);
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

test('a rewrite, a new rule or a newly found secret starts again, and an undo reaches back past the checkpoint', () => {
  const home = makeHome({ one: [turn(0, `Try ${PASSWORD}`, 'A'), turn(1, 'Q', 'A')] });
  const after = (change, ...rest) => (change(), resumes(dirOf(home), ...rest));
  expect([
    after(() => undefined),
    after(() => append(home, [native('context.undo', { count: 2 }), turn(2, 'Q', 'A')])),
    after(() => edit(wireOf(home), (all) => all.replace('"output":10', '"output":20'))),
    after(() => append(home, toolStep('t', 'Bash', { command: 'env' }, `DB_PASSWORD=${PASSWORD}`))),
    after(() => append(home, turn(3, `Again ${PASSWORD}`, 'A'))),
    after(() => undefined, 'main', ['Try']),
  ]).toEqual([false, true, false, false, true, false]);
});

test('a changed lane gets a checkpoint that shows nothing, unless the cache is off', async () => {
  const [home, cache] = [makeHome({ one: turn(0, `Try ${PASSWORD} DB_PASSWORD=${PASSWORD}`, 'A') }), scratch()];
  const checkpoints = join(cache, 'kimi-asr/sessions');
  const grow = async (number, ...flags) => {
    append(home, turn(number, 'Q', 'A'));
    await sleep(30);
    const [session] = run(['list', '--from', home, '--json', ...flags], { env: { XDG_CACHE_HOME: cache } }).json
      .sessions;
    expect(session).toEqual((await listSessions({ from: [home], cache: false })).sessions[0]);
    return existsSync(checkpoints);
  };
  expect([await grow(1), await grow(2, '--no-cache'), await grow(3), await grow(4)]).toEqual([
    false,
    false,
    true,
    true,
  ]);
  expect(allText(cache)).toContain(markerOf(PASSWORD));
  expect(allText(cache)).not.toContain(PASSWORD);
});
