// Reads the session that `resume` is asked for.
import { withCatalog } from '../../catalog/catalog.js';
import type { SessionSource } from '../../catalog/reader.js';
import { findSession } from '../../query/list.js';
import { transcriptOf, type Transcript } from '../../query/transcript.js';
import type { ResumeOptions } from './request.js';

export interface AskedSession {
  source: SessionSource;
  /** It has the injected messages too. */
  transcript: Transcript;
  /** The places in which it was looked for. */
  roots: readonly string[];
}

export const readAsked = (ref: string, options: ResumeOptions): Promise<AskedSession> =>
  withCatalog({ ...options, isResuming: true }, async (catalog) => {
    const source = await findSession(catalog, ref, options);
    const transcript = await transcriptOf(catalog, { ...options, ref: source.id, injected: true });
    return { source, transcript, roots: catalog.sources.roots };
  });
