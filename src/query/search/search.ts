import { compare, sum } from '../../base/collections.js';
import { UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { checkAborted, runAll } from '../../base/pool.js';
import { toMillis } from '../../base/time.js';
import { withCatalog, type Catalog, type ViewOptions } from '../../catalog/catalog.js';
import { assess } from '../../catalog/damage.js';
import type { SessionSource } from '../../catalog/reader.js';
import { filesOf } from '../../catalog/session-files.js';
import { isDistinctive } from '../../redact/words.js';
import { HIT_KINDS, type HitKind } from '../choices.js';
import { byteFilter } from './byte-filter.js';
import { withoutCopies } from './copies.js';
import type { Hit } from './finder.js';
import { patternOf, type Query } from './pattern.js';
import type { default as searchLanes, SearchResult, SearchTask } from './search-job.js';
import { looksLikeSecret, secretReadings } from './secret-readings.js';

export interface SearchOptions extends ViewOptions {
  /** Literal unless `regex`. It may be left out with `file`, to find the calls that read or changed that file. */
  text?: string;
  regex?: boolean;
  ignoreCase?: boolean;
  /** All but `injected` by default. */
  kinds?: readonly HitKind[];
  /** Only sessions that read or changed this file. A relative path matches the end of a recorded one. */
  file?: string;
}

export interface SearchReport {
  /** Newest first; one per record and kind. */
  hits: Hit[];
  /**
   * The secrets that the text is or holds; their markers were searched for in its place. If there is no hit, also those
   * that it is only a part of. Only a home can tell these, for a bundle lacks the values.
   */
  secrets: { marker: string; whole: boolean }[];
  /** The text looks like a secret, or like a part of one. */
  mayBeSecret: boolean;
  /** Selected sessions with superseded streams, which only the option `superseded` searches. */
  supersededSessions: number;
  diagnostics: Diagnostic[];
}

const JOB = import.meta.resolve('./search-job.js');

export async function searchSessions(options: SearchOptions): Promise<SearchReport> {
  const {
    text = '',
    regex = false,
    ignoreCase = false,
    kinds = HIT_KINDS.filter((kind) => kind !== 'injected'),
    file,
  } = options;
  if (text === '' && !file) throw new UsageError('give a text to search for, or --file');
  const mayBeSecret = looksLikeSecret(text);
  const query: Query = {
    text,
    regex,
    ignoreCase,
    kinds,
    file,
    mayBeSecret,
    readings: regex ? [] : secretReadings(text),
  };
  patternOf(query);
  return withCatalog(options, (catalog) => searchIn(catalog, query, options));
}

async function searchIn(
  catalog: Catalog,
  query: Query,
  { redact = [], superseded, jobs, signal }: ViewOptions,
): Promise<SearchReport> {
  const { text, file, mayBeSecret } = query;
  const [mayHoldText, mayNameFile] = [byteFilter(query), byteFilter({ ...query, text: '', readings: [] })];
  const sources = catalog.select();
  const tasks: SearchTask[] = [];
  for (const source of sources) {
    await checkAborted(signal);
    const { lanes } = source;
    const likely = lanes.filter(({ path }) => mayHoldText(path));
    // The file may have been touched in a lane that does not hold the text.
    const needed =
      likely.length > 0 && file && text
        ? lanes.filter((lane) => likely.includes(lane) || mayNameFile(lane.path))
        : likely;
    const isInOtherFile = (): boolean =>
      filesOf(source).some((path) => !lanes.some((lane) => lane.path === path) && mayHoldText(path));
    if (needed.length === 0 && !(mayBeSecret && isInOtherFile())) continue;
    const agentIds = needed.map(({ agentId }) => agentId).sort();
    tasks.push({ source, agentIds, query, redact, bytes: sum(needed, ({ size }) => size) });
  }

  const results = new Map<SessionSource, SearchResult>();
  const search = (all: SearchTask[]): Promise<void> =>
    runAll<typeof searchLanes>(JOB, all, { jobs, signal, bytes: ({ bytes }) => bytes }, (result, { source }) =>
      results.set(source, result),
    );
  await search(tasks);
  const whole = new Set([...results.values()].flatMap(({ secrets }) => secrets.whole));
  const partial = [...results.values()].flatMap(({ secrets }) => secrets.partial);
  // What one session shows to be a secret is not printed from another, where it stands bare.
  const hidden = query.readings.filter(({ marker, secret }) => whole.has(marker) && isDistinctive(secret));
  const shows = ({ source }: SearchTask): boolean => {
    const { hits, secrets } = results.get(source) as SearchResult;
    return hits.length > 0 && hidden.some(({ marker }) => !secrets.whole.includes(marker));
  };
  await search(tasks.filter(shows).map((task) => ({ ...task, query: { ...query, hidden } })));

  let supersededSessions = 0;
  // A session that was ruled out unread may have had the text in the lines that a repair cut.
  for (const source of sources) {
    const { summaries = [], diagnostics = [] } = results.get(source) ?? {};
    const { summary, damage } = assess(source, summaries);
    catalog.diagnostics.push(...diagnostics, ...damage);
    if (summary.superseded > 0 && superseded === undefined) supersededSessions++;
  }
  const sessions = [...results.values()].filter(({ hits, touchesFile }) => hits.length > 0 && (!file || touchesFile));
  const hits = withoutCopies(sessions).filter(({ ts }) => catalog.selection.covers(toMillis(ts)));
  const markers = new Set([...whole, ...(hits.length === 0 ? partial : [])]);
  const secrets = [...markers].sort().map((marker) => ({ marker, whole: whole.has(marker) }));
  return {
    hits: hits.sort((a, b) => compare(b.ts ?? '', a.ts ?? '')),
    secrets,
    mayBeSecret,
    supersededSessions,
    diagnostics: catalog.diagnostics,
  };
}
