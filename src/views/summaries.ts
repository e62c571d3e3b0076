// The summaries of the selected sessions, from the cache where their files are untouched.
import { join } from 'node:path';
import { Cache, stampOf } from '../base/cache.js';
import { sum } from '../base/collections.js';
import { diagnostic, plural, type Diagnostic } from '../base/diagnostics.js';
import { runAll } from '../base/pool.js';
import { journalPath, mainFirst, outerCwd } from '../kimi/container.js';
import { STATE_FILE, statePaths } from '../kimi/state.js';
import { lanesOf, Shelf, type SessionSource, type ViewOptions } from './shelf.js';
import type { Selection } from '../kimi/selection.js';
import type { default as summarise, LaneSummary, SummaryTask } from './summary.js';

export interface SummaryOptions extends ViewOptions {
  /** With `false`, the cache is neither read nor written. */
  cache?: boolean;
}

export interface SessionSummary {
  id: string;
  /** `main` first. */
  lanes: LaneSummary[];
  /** Lanes that could not be read. */
  unreadable: number;
}

export interface Summaries {
  sessions: SessionSummary[];
  /** Of all sessions that were found, selected or not. */
  allIds: string[];
  selection: Selection;
  diagnostics: Diagnostic[];
}

/** Raise it when a summary's shape or meaning changes. */
const FORMAT = 1;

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
      : new Cache<LaneSummary>('summaries', [FORMAT, shelf.sources.roots]);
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
    const lanes = mainFirst(found.get(source.id) ?? []);
    diagnostics.push(...damageOf(source, lanes));
    return { id: source.id, lanes, unreadable: lanesOf(source).length - lanes.length };
  });
  return { sessions, allIds, selection: shelf.selection, diagnostics };
}

/** Names where a session is damaged. Views show what is left, so these are warnings. */
export function damageOf(
  source: SessionSource,
  lanes: readonly Pick<LaneSummary, 'agentId' | 'gaps' | 'hasState' | 'newerProtocol'>[],
): Diagnostic[] {
  const where = (path: string): string =>
    source.live ? join(source.live.zip ?? source.live.dir, path) : `${source.stored.root} (${source.id}/${path})`;
  const found = lanes.flatMap(({ agentId, gaps, newerProtocol }) => [
    ...(gaps.length > 0
      ? [
          diagnostic(
            'damage',
            where(journalPath(agentId)),
            `this line cannot be read${gaps.length > 1 ? `, nor can ${plural(gaps.length - 1, 'other')}` : ''}`,
            gaps[0],
          ),
        ]
      : []),
    ...(newerProtocol
      ? [
          diagnostic(
            'newer-protocol',
            where(journalPath(agentId)),
            'demands a newer protocol, and is not interpreted; update kimi-asr',
          ),
        ]
      : []),
  ]);
  if (lanes.some(({ hasState }) => !hasState))
    found.push(
      diagnostic('damage', where(STATE_FILE), 'is missing or not valid JSON, so the title and links are unknown'),
    );
  return found;
}
