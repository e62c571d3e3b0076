// A reader takes no lock, because a bundle may be read-only. It reads, and if an export has meanwhile changed
// a session that it used, it reads again, with that session copied aside first.
import { UsageError } from '../base/diagnostics.js';

const ATTEMPTS = 12;

export interface Attempt {
  /** The sessions that changed under an earlier attempt. */
  changing: Set<string>;
  /** The bundles that this attempt has opened. */
  opened: (Disposable & { root: string; wasOvertaken(): boolean })[];
}

/**
 * Runs `read` until it has seen one version of each bundle that it opens.
 * `isProven` tells a result that shows this by itself, because every file matched its digest as it was read.
 */
export async function readOneVersion<T>(
  read: (attempt: Attempt) => T | Promise<T>,
  isProven: (result: T) => boolean = () => false,
): Promise<T> {
  const changing = new Set<string>();
  for (let count = 1; ; count++) {
    const opened: Attempt['opened'] = [];
    // Each is asked, so that each notes what changed.
    const wasOvertaken = (): boolean => opened.filter((bundle) => bundle.wasOvertaken()).length > 0;
    try {
      const result = await read({ changing, opened });
      if (isProven(result) || !wasOvertaken()) return result;
    } catch (error) {
      if (!wasOvertaken()) throw error;
    } finally {
      for (const bundle of opened) bundle[Symbol.dispose]();
    }
    if (count === ATTEMPTS)
      throw new UsageError(`${opened.map(({ root }) => root).join(', ')} kept changing while it was read; try again`);
  }
}
