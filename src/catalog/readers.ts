// The table of readers. A new format is a folder beside `home/`, and a row here.
import type { Visited } from '../kimi/home/sources.js';
import { forSession, type Known } from '../redact/known.js';
import { Redactor } from '../redact/redactor.js';
import { isOurBundle } from './bundle/claim.js';
import { isClaudeCodeFile } from './claude-code/claim.js';
import { homeReader } from './home/reader.js';
import type { Reader, SessionSource } from './reader.js';
import { isStreamInput } from './stream/claim.js';

interface Row {
  /** Whether a file or folder is of this format. Kimi's own are found by the search itself. */
  claims?: (visited: Visited) => boolean;
  /** Too little of it is mapped for a view, so only `resume` looks for it. */
  isOnlyResumed?: true;
  /** Most calls read only a home, and start sooner without the code for the rest. */
  load: () => Promise<{ reader: Reader }>;
}

/** A later row settles which copy counts when it has a session that an earlier one has too. */
const READERS: Record<string, Row> = {
  home: { load: () => Promise.resolve({ reader: homeReader }) },
  bundle: { claims: isOurBundle, load: () => import('./bundle/reader.js') },
  stream: { claims: isStreamInput, load: () => import('./stream/reader.js') },
  'claude-code': { claims: isClaudeCodeFile, isOnlyResumed: true, load: () => import('./claude-code/reader.js') },
};

export const formatOf = (visited: Visited, isResuming = false): string | undefined =>
  Object.entries(READERS).find(([, row]) => (isResuming || !row.isOnlyResumed) && row.claims?.(visited))?.[0];

const loaded = new Map<string, Reader>();

/** Loads the readers of Kimi's own files and of these formats, or all. Returns them in the table's order. */
export async function loadReaders(formats = Object.keys(READERS)): Promise<{ format: string; reader: Reader }[]> {
  const rows = Object.entries(READERS).filter(([format, { claims }]) => !claims || formats.includes(format));
  return Promise.all(
    rows.map(async ([format, { load }]) => {
      const { reader } = await load();
      loaded.set(format, reader);
      return { format, reader };
    }),
  );
}

/** A job calls `loadReaders` first, since a worker has loaded none. */
export function readerOf({ format }: SessionSource): Reader {
  const reader = loaded.get(format);
  if (!reader) throw new Error(`the reader of ${format} is not loaded`);
  return reader;
}

export const redactorFor = (source: SessionSource, known: Known): Redactor =>
  new Redactor(readerOf(source).grammar, forSession(known, source.nativeId));
