import { compare, sum } from '../base/collections.js';
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import { runAll } from '../base/pool.js';
import { toMillis } from '../base/time.js';
import { isDistinctive } from '../redact/words.js';
import { HIT_KINDS, type HitKind } from './choices.js';
import type { default as searchLanes, Hit, LaneHits, SearchResult, SearchTask } from './search-lanes.js';
import { byteFilter, patternOf, type Query } from './search-query.js';
import { filesOf } from './secrets-files.js';
import { looksLikeSecret, secretReadings } from './secrets-query.js';
import { lanesOf, withShelf, type SessionSource, type Shelf, type ViewOptions } from './shelf.js';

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
  diagnostics: Diagnostic[];
}

const JOB = import.meta.resolve('./search-lanes.js');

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
  return withShelf(options, (shelf) => searchOn(shelf, query, options));
}

async function searchOn(shelf: Shelf, query: Query, { redact = [], jobs }: ViewOptions): Promise<SearchReport> {
  const { text, file, mayBeSecret } = query;
  const [mayHoldText, mayNameFile] = [byteFilter(query), byteFilter({ ...query, text: '', readings: [] })];
  const tasks = shelf.select().flatMap((source): SearchTask[] => {
    const lanes = lanesOf(source);
    const likely = lanes.filter(({ path }) => mayHoldText(path));
    // The file may have been touched in a lane that does not hold the text.
    const needed =
      likely.length > 0 && file && text
        ? lanes.filter((lane) => likely.includes(lane) || mayNameFile(lane.path))
        : likely;
    return needed.length > 0 ||
      (mayBeSecret && filesOf(source).some((path) => !lanes.some((lane) => lane.path === path) && mayHoldText(path)))
      ? [
          {
            source,
            agentIds: needed.map(({ agentId }) => agentId).sort(),
            query,
            redact,
            bytes: sum(needed, ({ size }) => size),
          },
        ]
      : [];
  });

  const results = new Map<SessionSource, SearchResult>();
  const search = (all: SearchTask[]): Promise<void> =>
    runAll<typeof searchLanes>(JOB, all, { jobs, bytes: ({ bytes }) => bytes }, (result, { source }) =>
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

  shelf.diagnostics.push(...[...results.values()].flatMap(({ diagnostics }) => diagnostics));
  const sessions = [...results.values()].filter(({ hits, touchesFile }) => hits.length > 0 && (!file || touchesFile));
  const hits = withoutCopies(sessions).filter(({ ts }) => shelf.selection.covers(toMillis(ts)));
  const markers = new Set([...whole, ...(hits.length === 0 ? partial : [])]);
  const secrets = [...markers].sort().map((marker) => ({ marker, whole: whole.has(marker) }));
  return {
    hits: hits.sort((a, b) => compare(b.ts ?? '', a.ts ?? '')),
    secrets,
    mayBeSecret,
    diagnostics: shelf.diagnostics,
  };
}

/** A copy is shown only when its original is not. A session fork keeps times; an agent fork stays in its session. */
function withoutCopies(sessions: LaneHits[]): Hit[] {
  sessions.sort(
    (a, b) => Number(a.isFork) - Number(b.isFork) || compare(a.hits[0]?.sessionId ?? '', b.hits[0]?.sessionId ?? ''),
  );
  const all = sessions.flatMap(({ hits, isFork }) => hits.map((hit) => ({ hit, isFork })));
  const [firstSession, firstLane] = [new Map<string, string>(), new Map<string, string>()];
  const inOrder = all.toSorted(
    (a, b) =>
      Number(a.hit.inherited) - Number(b.hit.inherited) ||
      Number(b.hit.agentId === 'main') - Number(a.hit.agentId === 'main'),
  );

  return inOrder.flatMap(({ hit: { digest, ...hit }, isFork }) => {
    const [acrossSessions, acrossLanes] = [`${hit.agentId}\n${hit.ts}\n${digest}`, `${hit.sessionId}\n${digest}`];
    if (!firstSession.has(acrossSessions)) firstSession.set(acrossSessions, hit.sessionId);
    if (!firstLane.has(acrossLanes)) firstLane.set(acrossLanes, hit.agentId);
    // Old forks mark no copies, but the same text at the same instant is one.
    const forked = (hit.inherited || (isFork && hit.ts !== null)) && firstSession.get(acrossSessions) !== hit.sessionId;
    return forked || (hit.inherited && firstLane.get(acrossLanes) !== hit.agentId) ? [] : [hit];
  });
}
