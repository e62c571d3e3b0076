// The summaries of the selected sessions, from the cache where their files are untouched.
import { sum } from '../../base/collections.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { runAll } from '../../base/pool.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { wasActive, type SessionSummary } from '../../session/summary.js';
import { withCatalog, type Catalog, type ViewOptions } from '../catalog.js';
import { assess } from '../damage.js';
import type { SessionSource } from '../reader.js';
import type { Selection } from '../selection.js';
import { SummaryCache } from './summary-cache.js';
import type { default as summarise, SummaryTask } from './summary-job.js';

export interface SummaryOptions extends ViewOptions {
  /** With `false`, the cache is neither read nor written. */
  cache?: boolean;
}

export interface Summaries {
  sessions: SessionSummary[];
  /** Of all sessions that were found, selected or not. */
  allIds: string[];
  selection: Selection;
  diagnostics: Diagnostic[];
}

export const loadSummaries = (options: SummaryOptions): Promise<Summaries> =>
  withCatalog(options, (catalog) => summariesIn(catalog, options));

export async function summariesIn(catalog: Catalog, options: SummaryOptions): Promise<Summaries> {
  const { redact = [], jobs, signal } = options;
  const { diagnostics } = catalog;
  const cache = options.cache === false ? undefined : new SummaryCache(redact, [catalog.roots, options.superseded]);
  const found = new Map<SessionSource, LaneSummary[]>();
  const tasks = catalog.select().flatMap((source): SummaryTask[] => {
    const lookup = cache?.lookUp(source);
    const needed = lookup?.needed ?? source.lanes.map(({ agentId, size }) => ({ agentId, bytes: size }));
    found.set(source, lookup?.current ?? []);
    if (needed.length === 0) return [];
    const [agentIds, bytes] = [needed.map(({ agentId }) => agentId), sum(needed, (lane) => lane.bytes)];
    return [{ source, agentIds, bytes, redact, changed: lookup?.changed }];
  });

  const pool = { jobs, signal, bytes: ({ bytes }: SummaryTask) => bytes };
  await runAll<typeof summarise>(import.meta.resolve('./summary-job.js'), tasks, pool, (result, { source }) => {
    diagnostics.push(...result.diagnostics);
    found.get(source)?.push(...result.lanes);
    cache?.keep(source, result);
  });
  cache?.save(catalog.ids);

  const sessions = Array.from(found, ([source, lanes]) => {
    const { summary, damage } = assess(source, lanes);
    diagnostics.push(...damage);
    return summary;
  });
  const { selection } = catalog;
  // The selection goes by the state, which Kimi also writes when nothing was done.
  const active = sessions.filter((session) => wasActive(session, (at) => selection.covers(at)));
  return { sessions: active, allIds: catalog.ids, selection, diagnostics };
}
