// Reads the session that `resume` is asked for.
import { MAIN } from '../../asr/reference.js';
import { diagnostic } from '../../base/diagnostics.js';
import { withCatalog } from '../../catalog/catalog.js';
import type { SessionSource } from '../../catalog/reader.js';
import { findReferred } from '../../query/reference.js';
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
    const { source, agentId = MAIN, recordId } = await findReferred(catalog, ref, options);
    // A hit of `search` names a record, and may be pasted as it is.
    const message = 'names a part of a session; the whole session is resumed, from its end';
    if (agentId !== MAIN || recordId !== undefined) catalog.diagnostics.push(diagnostic('whole-session', ref, message));
    const transcript = await transcriptOf(catalog, { ...options, injected: true }, { source });
    return { source, transcript, roots: catalog.sources.roots };
  });
