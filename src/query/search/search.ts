import { groupBy } from '../../base/collections.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { toMillis } from '../../base/time.js';
import { withCatalog, type Catalog, type ViewOptions } from '../../catalog/catalog.js';
import { assess } from '../../catalog/damage.js';
import type { SessionSource } from '../../catalog/reader.js';
import { resolveId } from '../../catalog/selection.js';
import { checkLimit, type HitOrder } from '../choices.js';
import { withoutCopies } from './copies.js';
import type { Hit } from './hit.js';
import { queryOf, type Query, type QueryOptions } from './pattern.js';
import { bestHits, newestHits } from './rank.js';
import type { SearchResult, SearchTask } from './search-job.js';
import { isMuch, runTasks, runUntil, tasksFor, type Results } from './tasks.js';

export interface SearchOptions extends ViewOptions, QueryOptions {
  /** By default `best` for several texts, and `newest` for one. */
  sort?: HitOrder;
  /** The most hits to give. 0, the default, gives all. */
  limit?: number;
  /** Sessions to leave out, by ID or unique prefix. One that is not there is no error. */
  excludeSessions?: readonly string[];
}

export interface SearchReport {
  /** One per record and kind. */
  hits: Hit[];
  sort: HitOrder;
  /** Hits that were found, and that `limit` left out. */
  moreHits: number;
  /** Older sessions that may have more hits. With a `limit`, a search for one common text stops before them. */
  unreadSessions: number;
  /** Those in which hits were found, whether or not `limit` left any. */
  sessions: { id: string; title: string | null; project: string | null; hits: number }[];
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

export async function searchSessions(options: SearchOptions): Promise<SearchReport> {
  const query = queryOf(options);
  const { sort = query.terms.length > 1 ? 'best' : 'newest', limit = 0 } = options;
  checkLimit(limit);
  return withCatalog(options, (catalog) => searchIn(catalog, query, { ...options, sort, limit: limit || Infinity }));
}

type Settled = SearchOptions & { sort: HitOrder; limit: number };

async function searchIn(catalog: Catalog, query: Query, options: Settled): Promise<SearchReport> {
  const { sort, limit, superseded, excludeSessions = [] } = options;
  const sources = without(excludeSessions, catalog.select());
  const tasks = await tasksFor(sources, query, await catalog.known(), options);
  const results: Results = new Map();
  const mayStop = limit < Infinity && query.terms.length <= 1 && !query.mayBeSecret && isMuch(tasks);
  const unreadSessions = mayStop ? await searchNewest(catalog, tasks, options, results) : 0;
  if (!mayStop) await runTasks(tasks, options, results);
  const whole = new Set([...results.values()].flatMap(({ secrets }) => secrets.whole));

  let supersededSessions = 0;
  // A session that was ruled out unread may have had the text in the lines that a repair cut.
  for (const source of sources) {
    catalog.diagnostics.push(...(results.get(source)?.diagnostics ?? assess(source, []).damage));
    if (source.condition.superseded > 0 && superseded === undefined) supersededSessions++;
  }
  const read = sources.flatMap((source) => results.get(source) ?? []);
  const findings = withoutCopies(read).filter(({ hit }) => catalog.selection.covers(toMillis(hit.ts)));
  const hits =
    sort === 'best'
      ? bestHits(
          findings,
          read.flatMap(({ spreads }) => spreads),
          limit,
        )
      : newestHits(findings, limit);
  const bySession = groupBy(findings, ({ hit }) => hit.sessionId);
  const markers = new Set([...whole, ...(hits.length === 0 ? read.flatMap(({ secrets }) => secrets.partial) : [])]);
  return {
    hits,
    sort,
    moreHits: findings.length - hits.length,
    unreadSessions,
    sessions: read
      .map(({ id, title = null, project = null }) => ({ id, title, project, hits: bySession.get(id)?.length ?? 0 }))
      .filter((session) => session.hits > 0),
    secrets: [...markers].sort().map((marker) => ({ marker, whole: whole.has(marker) })),
    mayBeSecret: query.mayBeSecret,
    supersededSessions,
    diagnostics: catalog.diagnostics,
  };
}

function without(excluded: readonly string[], sources: SessionSource[]): SessionSource[] {
  const names = [...new Set(sources.flatMap(({ id, nativeId }) => [id, nativeId]))];
  const named = new Set(excluded.map((wanted) => resolveId(names, wanted)));
  return sources.filter(({ id, nativeId }) => !named.has(id) && !named.has(nativeId));
}

/** The best hits are chosen from at least this many times the limit, and this many sessions. */
const [CHOICE, FEWEST_SESSIONS] = [10, 3];

/** Reads the newest sessions first, until they have enough hits. Returns how many it left unread. */
async function searchNewest(catalog: Catalog, tasks: SearchTask[], options: Settled, into: Results): Promise<number> {
  const { sort, limit } = options;
  const ends = new Map(tasks.map((task) => [task, catalog.lastWritten(task.source) ?? Number.MAX_SAFE_INTEGER]));
  const endOf = (task: SearchTask): number => ends.get(task) as number;
  const times: number[] = [];
  const isEnough = ({ findings }: SearchResult, next: SearchTask): boolean => {
    for (const { hit, isQuoted } of findings)
      if (!hit.inherited && !isQuoted && catalog.selection.covers(toMillis(hit.ts))) times.push(toMillis(hit.ts) ?? 0);
    if (sort === 'best') return times.length >= CHOICE * limit && into.size >= FEWEST_SESSIONS;
    // No unread session can have a hit that is newer than these.
    return times.filter((at) => at > endOf(next)).length >= limit;
  };
  return (
    tasks.length -
    (await runUntil(
      tasks.toSorted((a, b) => endOf(b) - endOf(a)),
      options,
      into,
      isEnough,
    ))
  );
}
