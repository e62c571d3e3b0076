import type { SummaryOptions } from '../catalog/catalog.js';
import type { StatusLineSettings } from '../query/status-line/snapshot.js';
import { VIEW } from './options.js';
import { libraryFunction } from './wrapper.js';

/** Is the background process of the status line. */
export const catchUp = libraryFunction(
  { name: 'catchUp', options: VIEW, at: 2 },
  async (claim: number, sessionId: string, options: StatusLineSettings & SummaryOptions): Promise<void> => {
    const { underClaim } = await import('../ops/status-line/claim.js');
    await underClaim(claim, async () => (await import('../query/status-line/catch-up.js')).catchUp(sessionId, options));
  },
);

/** Lets a script of ours start more quickly from now on. */
export async function keepCompiled(script: string): Promise<void> {
  const code = (await import('../base/compiled-script.js')).missingCode(script);
  if (code) (await import('../base/cache.js')).writeCacheFile(code.path, code.pieces);
}
