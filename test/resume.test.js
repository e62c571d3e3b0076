// An export that goes on from a checkpoint writes what a fresh one would.
import fs, { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { forgetSessions } from '../dist/index.js';
import { cacheText } from './support/caches.js';
import { exportBundle } from './support/checkpoints.js';
import { allText, capturesIn, copyOf, digests, edit, filesIn, fixture, scratch, write } from './support/files.js';
import { append, dirOf, exported, makeHome, streamPath, wireOf } from './support/home.js';
import { message, native, prompt, toolStep, turn } from './support/journal.js';
import { checkEverySplit } from './support/splits.js';

test.each(capturesIn(fixture('captures')))('%s, split after every line', async (capture) => {
  await checkEverySplit(fixture(`captures/${capture}`));
});

const PASSWORD = 'plum7-Harbour-41';
const START = [
  ...turn(0, 'First', 'A'),
  ...toolStep('t', 'Bash', { command: 'ls' }, 'a.txt'),
  ...turn(1, 'Second', 'B'),
];

/** A bundle whose one stream has a checkpoint before its last step. */
async function withCheckpoint(lines = START, options = {}) {
  const { home, bundle } = await exported(makeHome({ one: lines }), options);
  append(home, turn(2, 'Third', 'C'));
  await exportBundle({ ...options, sources: [home], output: bundle });
  /** Whether the next export resumed. Either way its stream must be that of a fresh export. */
  const resumes = async (more) => {
    const report = await exportBundle({ ...options, ...more, sources: [home], output: bundle });
    const fresh = await exported(home, { ...options, ...more });
    expect(digests(join(bundle, 'sessions'))).toEqual(digests(join(fresh.bundle, 'sessions')));
    return report.resumed > 0;
  };
  return { home, bundle, resumes };
}

describe.each([{}, { compress: true, profile: '0.1' }])('with %j', (options) => {
  const image = message({ role: 'user', content: [{ type: 'image_url', imageUrl: { url: 'kimi-file://f_1' } }] });

  test.each([
    ['a new turn', true, () => undefined],
    ['a torn line', true, (home) => appendFileSync(wireOf(home), '{"torn')],
    ['a new side file', true, (home) => write(join(dirOf(home), 'agents/main/plans/a.md'), 'Plan')],
    ['a rewrite of the same size', false, (home) => edit(wireOf(home), (all) => all.replace('First', 'Frost'))],
    ['a fork marker', false, (home) => append(home, [native('forked')])],
    ['a call ID that repeats', false, (home) => append(home, toolStep('t', 'Bash', { command: 'pwd' }, '/'))],
    ['a new title', false, (home) => edit(join(dirOf(home), 'state.json'), (all) => all.replace('{', '{"title":"T",'))],
    ['an image that was missing', false, (home) => write(join(dirOf(home), 'media/f_1.png'), 'GIF89a')],
    ['a secret that stood bare', false, (home) => append(home, [prompt(`DB_PASSWORD=${PASSWORD}`)])],
    [
      'a damaged stream',
      false,
      (_, bundle) => writeFileSync(join(bundle, 'sessions/one', filesIn(join(bundle, 'sessions/one'))[0]), 'x'),
    ],
    ['an emptied cache', false, () => rmSync(process.env.XDG_CACHE_HOME, { recursive: true })],
  ])('after %s, resumed is %s', async (what, expected, change) => {
    // A compressed stream's last piece waits in the checkpoint, so only a longer one depends on the file.
    const padding = what === 'a damaged stream' ? [prompt('x'.repeat(400_000))] : [];
    const { home, bundle, resumes } = await withCheckpoint(
      [prompt(`Try ${PASSWORD}`), image, ...padding, ...START],
      options,
    );
    change(home, bundle);
    append(home, turn(3, 'Fourth', 'D'));
    expect(await resumes()).toBe(expected);
    append(home, turn(4, 'Fifth', 'E'));
    expect(await resumes()).toBe(true);
  });
});

test('a new rule, or no cache, takes the full pass', async () => {
  const { home, resumes } = await withCheckpoint();
  append(home, turn(3, 'Fourth', 'D'));
  expect(await resumes({ cache: false })).toBe(false);
  expect(await resumes({ redact: ['First'] })).toBe(false);
});

test('a secret from before the checkpoint is still known after it, even inside a longer word', async () => {
  const { home, bundle, resumes } = await withCheckpoint([prompt(`DB_PASSWORD=${PASSWORD}`), ...START]);
  append(home, turn(3, `Try a${PASSWORD}x`, 'D'));
  expect([await resumes(), readFileSync(streamPath(bundle), 'utf8').includes(PASSWORD)]).toEqual([true, false]);
});

test('a password that is typed into a restored session is known by the marker there', async () => {
  const { stream } = await exported(makeHome({ one: [prompt(`DB_PASSWORD=${PASSWORD}`)] }));
  const { bundle } = await exported(
    makeHome({ one: [prompt(stream()[1].content[0].text), prompt(`Try ${PASSWORD}`)] }),
  );
  expect(allText(bundle)).not.toContain(PASSWORD);
});

test('a checkpoint shows no text, even of a verbatim bundle, and forget removes it', async () => {
  const waiting = toolStep('w', 'Bash', { command: `login ${PASSWORD}` }, '').toSpliced(4, 1);
  process.env.XDG_CACHE_HOME = scratch('cache');
  const { bundle } = await withCheckpoint([...waiting, ...START], { verbatim: true });
  const checkpoints = join(process.env.XDG_CACHE_HOME, 'kimi-asr/checkpoints');
  expect([cacheText().includes('login'), allText(checkpoints).includes('login')]).toEqual([true, false]);
  await forgetSessions(bundle, ['one']);
  expect(filesIn(checkpoints)).toEqual([]);
});

test("a clean subagent's checkpoint holds none of the session's secrets", async () => {
  process.env.XDG_CACHE_HOME = scratch('cache');
  const home = makeHome({ one: { lanes: { main: [prompt(`DB_PASSWORD=${PASSWORD}`), ...START], child: START } } });
  await exportBundle({ sources: [home], output: scratch() });
  expect(filesIn(join(process.env.XDG_CACHE_HOME, 'kimi-asr/checkpoints'))).not.toEqual([]);
  expect(cacheText()).not.toContain(PASSWORD);
});

test('an export that is aborted has closed its files, which Windows would not let the next one replace', async () => {
  const [{ fsync }, controller] = [fs, new AbortController()];
  const flushes = { begun: 0, ended: 0 };
  fs.fsync = (fd, done) => {
    flushes.begun++;
    controller.abort(new Error('Enough'));
    setTimeout(() => (flushes.ended++, fsync(fd, done)), 200);
  };
  syncBuiltinESMExports();
  onTestFinished(() => ((fs.fsync = fsync), syncBuiltinESMExports()));
  const options = { sources: [makeHome({ one: START, two: START })], output: scratch(), signal: controller.signal };
  await expect(exportBundle(options)).rejects.toThrow('Enough');
  expect([flushes.begun > 0, flushes.ended]).toEqual([true, flushes.begun]);
});

test('an export that is aborted rejects, and leaves a bundle that the next one completes', async () => {
  const home = makeHome({ one: START, two: START, three: START });
  const [output, controller] = [scratch(), new AbortController()];
  const onProgress = ({ bytesDone }) => bytesDone > 0 && controller.abort(new Error('Enough'));
  for (const jobs of [1, 2])
    await expect(
      exportBundle({ sources: [home], output, jobs, signal: controller.signal, onProgress }),
    ).rejects.toThrow('Enough');
  expect(digests((await exported(home, { output })).bundle)).toEqual(digests((await exported(copyOf(home))).bundle));
});
