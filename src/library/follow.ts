// What `show --follow` needs beside `readTranscript`.
import { withCatalog } from '../catalog/catalog.js';
import { watchFiles } from '../catalog/follow/watch.js';
import { findReferred } from '../query/reference.js';
import { transcriptOf, type Transcript, type TranscriptOptions } from '../query/transcript.js';
import { TRANSCRIPT } from './options.js';
import { libraryFunction } from './wrapper.js';

export { GrowingText } from '../render/transcript/growing-text.js';

/** The conversation as it stands, and a function that returns once there may be more of it. */
export const readAndWatch = libraryFunction(
  { name: 'readAndWatch', options: TRANSCRIPT },
  async (options: TranscriptOptions): Promise<Transcript & { changed: () => Promise<void> }> =>
    withCatalog(options, async (catalog) => {
      const referred = await findReferred(catalog, options.ref, options);
      // The files are looked at before they are read, so that no line falls between the two.
      const changed = watchFiles(referred.source);
      return { ...(await transcriptOf(catalog, options, referred)), changed };
    }),
);
