// What each session did to files and commits, from the cache where its own files are untouched.
import { Cache, stampOf } from '../../base/cache.js';
import { sum, upsert } from '../../base/collections.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { runAll } from '../../base/pool.js';
import { ruleIdsOf, type Known } from '../../redact/known.js';
import type { Catalog, SummaryOptions } from '../catalog.js';
import type { SessionSource } from '../reader.js';
import { redactorFor } from '../readers.js';
import { isPlain } from '../rows/rows.js';
import { filesOf } from '../session-files.js';
import type findTouchedFiles from './touched-files-job.js';
import type { TouchedFiles } from './touched-files-job.js';

export interface KnownSession extends TouchedFiles {
  source: SessionSource;
  /** The others get no credit, but they show who else wrote a line. */
  isSelected: boolean;
  damage: Diagnostic[];
}

/** In the order of their IDs. Why a selected lane cannot be read goes into the catalog's diagnostics. */
export async function touchedFilesIn(catalog: Catalog, known: Known, options: SummaryOptions): Promise<KnownSession[]> {
  const caches = new Map<string, Cache<[stamp: string, TouchedFiles]>>();
  const conditions = [ruleIdsOf(known.patterns), known.exempt];
  const cacheOf = ({ origin }: SessionSource): Cache<[string, TouchedFiles]> =>
    upsert(caches, origin, () => new Cache('edits', origin, conditions));

  const sessions = new Map<SessionSource, KnownSession>();
  const all = catalog.all();
  const tasks = all.flatMap(({ source, isSelected }) => {
    const isCached = options.cache !== false && source.zip === undefined && isPlain(source);
    const stamp = isCached
      ? stampOf(
          filesOf(source).map(({ file }) => file),
          source,
        )
      : undefined;
    const [before, touched] = (stamp && cacheOf(source).get(source.key)) || [];
    // It may hold what has since turned out to be a secret.
    if (!touched || before !== stamp || redactorFor(source, known).mayChange([Buffer.from(JSON.stringify(touched))]))
      return { source, known, isSelected, isCached, stamp };
    sessions.set(source, { ...touched, source, isSelected, damage: [] });
    return [];
  });

  const pool = { ...options, bytes: ({ source }: { source: SessionSource }) => sum(source.lanes, ({ size }) => size) };
  await runAll<typeof findTouchedFiles>(import.meta.resolve('./touched-files-job.js'), tasks, pool, (result, task) => {
    const { source, isSelected, isCached, stamp } = task as (typeof tasks)[number];
    const { touched, diagnostics } = result;
    const isUnread = ({ code }: Diagnostic): boolean => code === 'unreadable';
    if (isSelected) catalog.diagnostics.push(...diagnostics.filter(isUnread));
    sessions.set(source, { ...touched, source, isSelected, damage: diagnostics.filter((each) => !isUnread(each)) });
    // A message names files, which no cache may do, so a session with anything to report is read each time.
    if (isCached) cacheOf(source).set(source.key, stamp && diagnostics.length === 0 ? [stamp, touched] : undefined);
  });
  const present = new Set(catalog.copies.map(({ key }) => key));
  for (const cache of caches.values()) cache.save((key) => present.has(key));
  return all.map(({ source }) => sessions.get(source) as KnownSession);
}
