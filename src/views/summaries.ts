// The summaries of the selected sessions, from the cache where their files are untouched.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Cache, evictFromCaches, stampOf } from '../base/cache.js';
import { sum } from '../base/collections.js';
import { isFileFault, type Diagnostic } from '../base/diagnostics.js';
import { sha256 } from '../base/input-file.js';
import { listDir, userFolder } from '../base/paths.js';
import { runAll } from '../base/pool.js';
import type { Selection } from '../catalog/selection.js';
import { outerCwd } from '../kimi/home/container.js';
import { statePaths } from '../kimi/home/state-file.js';
import { ruleIdsOf } from '../redact/rule.js';
import { sessionStamp } from './secrets-files.js';
import { damageOf, sessionOf, type SessionSummary } from './session.js';
import { lanesOf, withShelf, type SessionSource, type Shelf, type ViewOptions } from './shelf.js';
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

interface Cached {
  lane: LaneSummary;
  /** The whole session's stamp, if a secret found anywhere in it could change the summary's text. */
  session?: string;
}

/** Summaries that were made under other rules may hold text that these remove, so they are not left behind. */
function openCache(redact: readonly string[], scope: unknown): Cache<Cached> {
  const kind = `summaries-${sha256(JSON.stringify(ruleIdsOf(redact))).slice(0, 16)}`;
  const dir = userFolder('cache');
  ifPossible(() => {
    for (const { name } of listDir(dir))
      if (name.startsWith('summaries-') && !name.startsWith(kind)) rmSync(join(dir, name), { force: true });
  });
  return new Cache(kind, scope);
}

/** There may be no cache yet, or one that cannot be written. */
function ifPossible(change: () => void): void {
  try {
    change();
  } catch (error) {
    if (!isFileFault(error)) throw error;
  }
}

/** What a summary depends on apart from its own lane. An archive is unpacked anew each time. */
function contextStamp({ live }: SessionSource): string | undefined {
  if (!live) return '';
  const stamp = live.zip ? undefined : stampOf(statePaths(live.dir));
  return stamp && `${stamp}${outerCwd(live) ?? ''}`;
}

export const loadSummaries = (options: SummaryOptions): Promise<Summaries> =>
  withShelf(options, (shelf) => summariesOn(shelf, options));

async function summariesOn(shelf: Shelf, options: SummaryOptions): Promise<Summaries> {
  const { redact = [] } = options;
  const { diagnostics } = shelf;
  const cache = options.cache === false ? undefined : openCache(redact, [shelf.sources.roots, options.superseded]);
  const sources = shelf.select();
  const found = new Map(sources.map(({ id }) => [id, [] as LaneSummary[]]));
  const stamps = new Map<string, string | undefined>();
  const keyOf = (id: string, agentId: string): string => `${id}/${agentId}`;

  const tasks = sources.flatMap((source): SummaryTask[] => {
    const context = cache && contextStamp(source);
    let whole: string | undefined;
    const missing = lanesOf(source).filter(({ agentId, path }) => {
      const own = context === undefined ? undefined : stampOf([path]);
      const [key, stamp] = [keyOf(source.id, agentId), own && `${own}${context}`];
      const cached = cache?.get(key, stamp);
      const isCurrent = cached?.session === undefined || cached.session === (whole ??= sessionStamp(source));
      const summary = isCurrent ? cached?.lane : undefined;
      if (summary) found.get(source.id)?.push(summary);
      else stamps.set(key, stamp);
      return !summary;
    });
    return missing.length > 0
      ? [{ source, agentIds: missing.map(({ agentId }) => agentId), redact, bytes: sum(missing, ({ size }) => size) }]
      : [];
  });
  const exposed: string[] = [];
  const job = import.meta.resolve('./summary.js');
  await runAll<typeof summarise>(
    job,
    tasks,
    { jobs: options.jobs, bytes: ({ bytes }) => bytes },
    (result, { source }) => {
      diagnostics.push(...result.diagnostics);
      if (result.session?.heldSecret) exposed.push(source.id);
      for (const lane of result.lanes) {
        found.get(source.id)?.push(lane);
        const key = keyOf(source.id, lane.agentId);
        const [stamp, session] = [stamps.get(key), result.session?.stamp];
        if (stamp === undefined || result.diagnostics.length > 0 || (result.session && session === undefined)) continue;
        cache?.set(key, stamp, { lane, session });
        stamps.delete(key);
      }
    },
  );
  const allIds = shelf.ids;
  const present = new Set(allIds);
  // What was cached for other sources may be from before the secret was given away.
  if (cache) ifPossible(() => evictFromCaches(exposed));
  // An entry that is out of date and was not replaced may hold what has since turned out to be a secret.
  cache?.save((key) => !stamps.has(key) && present.has(key.slice(0, key.lastIndexOf('/'))));

  const sessions = sources.map((source): SessionSummary => {
    const session = sessionOf(source, found.get(source.id) ?? []);
    diagnostics.push(...damageOf(source, session));
    return session;
  });
  return { sessions, allIds, selection: shelf.selection, diagnostics };
}
