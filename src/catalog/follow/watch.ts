// Waits for a session's files to change. It looks at them in turns, which also works on a share or across WSL.
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { stampOf } from '../../base/cache.js';
import type { SessionSource } from '../reader.js';

const PAUSE_MS = 200;

/** Gives a function that returns once the files are no longer as they are now. */
export function watchFiles({ dir, zip, lanes }: SessionSource): () => Promise<void> {
  // A new subagent changes the folder of agents.
  const paths = zip === undefined ? [dir, ...lanes.flatMap(({ path }) => [path, dirname(dirname(path))])] : [zip];
  const before = stampOf(paths);
  return async () => {
    do await setTimeout(PAUSE_MS);
    while (before !== undefined && stampOf(paths) === before);
  };
}
