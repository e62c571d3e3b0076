// The summaries of the selected sessions, from the cache where their files are untouched.
import { Cache, stampOf } from '../base/cache.js';
import { sum } from '../base/collections.js';
import type { Diagnostic } from '../base/diagnostics.js';
import { runAll } from '../base/pool.js';
import { outerCwd } from '../kimi/container.js';
import { statePaths } from '../kimi/state.js';
import { damageOf, sessionOf, type SessionSummary } from './session.js';
import { lanesOf, Shelf, type SessionSource, type ViewOptions } from './shelf.js';
import type { Selection } from '../kimi/selection.js';
import type { default as summarise, LaneSummary, SummaryTask } from './summary.js';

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

/** Raise it when a summary's shape or meaning changes. */
const FORMAT = 2;

/** What a summary depends on apart from its own lane. An archive is unpacked anew each time. */
function contextStamp({ live }: SessionSource): string | undefined {
  if (!live) return '';
  const stamp = live.zip ? undefined : stampOf(statePaths(live.dir));
  return stamp && `${stamp}${outerCwd(live) ?? ''}`;
}

export async function loadSummaries(options: SummaryOptions): Promise<Summaries> {
  using shelf = await Shelf.open(options);
  const { redact = [] } = options;
  const { diagnostics } = shelf;
  // A person's own rules are not written to the cache folder, nor is text that they would have removed.
  const cache =
    options.cache === false || redact.length > 0
      ? undefined
      : new Cache<LaneSummary>('summaries', [FORMAT, shelf.sources.roots, options.superseded]);
  const sources = shelf.select();
  const found = new Map(sources.map(({ id }) => [id, [] as LaneSummary[]]));
  const stamps = new Map<string, string | undefined>();
  const keyOf = (id: string, agentId: string): string => `${id}/${agentId}`;

  const tasks = sources.flatMap((source): SummaryTask[] => {
    const context = cache && contextStamp(source);
    const missing = lanesOf(source).filter(({ agentId, path }) => {
      const own = context === undefined ? undefined : stampOf([path]);
      const [key, stamp] = [keyOf(source.id, agentId), own && `${own}${context}`];
      const summary = cache?.get(key, stamp);
      if (summary) found.get(source.id)?.push(summary);
      else stamps.set(key, stamp);
      return !summary;
    });
    return missing.length > 0
      ? [{ source, agentIds: missing.map(({ agentId }) => agentId), redact, bytes: sum(missing, ({ size }) => size) }]
      : [];
  });
  const job = import.meta.resolve('./summary.js');
  await runAll<typeof summarise>(
    job,
    tasks,
    { jobs: options.jobs, bytes: ({ bytes }) => bytes },
    (result, { source }) => {
      diagnostics.push(...result.diagnostics);
      for (const lane of result.lanes) {
        found.get(source.id)?.push(lane);
        const key = keyOf(source.id, lane.agentId);
        if (result.diagnostics.length === 0) cache?.set(key, stamps.get(key), lane);
      }
    },
  );
  const allIds = shelf.ids;
  const present = new Set(allIds);
  cache?.save((key) => present.has(key.slice(0, key.lastIndexOf('/'))));

  const sessions = sources.map((source): SessionSummary => {
    const session = sessionOf(source, found.get(source.id) ?? []);
    diagnostics.push(...damageOf(source, session));
    return session;
  });
  return { sessions, allIds, selection: shelf.selection, diagnostics };
}
