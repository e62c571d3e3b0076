// Lets a capture's journals grow a line at a time, and holds each export to a fresh one.
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { exportBundle } from './checkpoints.js';
import { copyOf, digests, filesIn, scratch } from './files.js';

export async function checkEverySplit(capture, options) {
  const home = dirname(copyOf(join(capture, 'sessions'), 'sessions'));
  let [resumed, steps] = [0, 0];
  for (const path of filesIn(home).filter((each) => each.endsWith('/wire.jsonl'))) {
    const [journal, session, output] = [join(home, path), join(home, path, '../../..'), scratch()];
    const lines = readFileSync(journal, 'utf8').split(/(?<=\n)/);
    const exportTo = (bundle) =>
      exportBundle({ ...options, sources: [session], output: bundle, cache: bundle === output });
    writeFileSync(journal, '');
    for (const [index, line] of lines.entries()) {
      appendFileSync(journal, line);
      if (line.includes('"step.begin"')) steps++;
      const fresh = scratch();
      resumed += (await exportTo(output)).resumed;
      await exportTo(fresh);
      expect(digests(output), `${path}, line ${index + 1}`).toEqual(digests(fresh));
      rmSync(fresh, { recursive: true });
    }
  }
  if (steps > 0) expect(resumed, 'streams that were resumed').toBeGreaterThan(0);
}
