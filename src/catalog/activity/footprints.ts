// The footprints of all sessions, from the cache where their files are untouched.
import { sum } from '../../base/collections.js';
import { runAll } from '../../base/pool.js';
import type { Catalog } from '../catalog.js';
import type { SessionSource } from '../reader.js';
import { sessionStamp } from '../session-files.js';
import type { SummaryOptions } from '../summaries/summaries.js';
import { openTextCache } from '../text-cache.js';
import type { default as footprintOf, Footprint, FootprintTask } from './footprint-job.js';

export interface KnownSession extends Footprint {
  source: SessionSource;
  /** The others get no credit, but they show who else wrote a line. */
  isSelected: boolean;
}

/** In the order of their IDs. Why a selected lane cannot be read goes into the catalog's diagnostics. */
export async function footprintsIn(catalog: Catalog, options: SummaryOptions): Promise<KnownSession[]> {
  const { redact = [], jobs, signal } = options;
  const cache =
    options.cache === false
      ? undefined
      : openTextCache<Footprint>('activity', redact, [catalog.roots, options.superseded]);
  const all = catalog.all();
  const sources = all.map(({ source }) => source);
  const selected = new Set(all.flatMap(({ source, isSelected }) => (isSelected ? source : [])));
  const stamps = new Map(sources.map((source) => [source, cache && sessionStamp(source)]));
  const found = new Map(sources.map((source) => [source, cache?.get(source.id, stamps.get(source))]));
  const tasks = sources.filter((source) => !found.get(source)).map((source) => ({ source, redact }));

  // An entry that is out of date may hold what has since turned out to be a secret.
  const wanted = new Set(catalog.ids);
  const bytes = ({ source }: FootprintTask): number => sum(source.lanes, ({ size }) => size);
  const pool = { jobs, signal, bytes };
  await runAll<typeof footprintOf>(
    import.meta.resolve('./footprint-job.js'),
    tasks,
    pool,
    ({ footprint, diagnostics }, { source }) => {
      const stamp = diagnostics.length === 0 ? stamps.get(source) : undefined;
      if (selected.has(source)) catalog.diagnostics.push(...diagnostics);
      found.set(source, footprint);
      if (stamp === undefined) wanted.delete(source.id);
      else cache?.set(source.id, stamp, footprint);
    },
  );
  cache?.save((id) => wanted.has(id));
  return all.map((each) => ({ ...(found.get(each.source) as Footprint), ...each }));
}
