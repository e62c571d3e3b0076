// Makes a session's snapshot, from the same summaries as `usage`. It runs in the background.
import { isKimi } from '../../asr/reference.js';
import { sum } from '../../base/collections.js';
import { UsageError } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import { withCatalog, type SummaryOptions } from '../../catalog/catalog.js';
import { markSession, type MarkedSession } from '../../catalog/follow/mark-session.js';
import { requestsOf } from '../../session/request.js';
import type { SessionSummary } from '../../session/summary.js';
import { estimatesAt, loadListPrices } from '../usage/estimates.js';
import { noFigures } from '../usage/figures.js';
import { chooseModels } from '../usage/model-choice.js';
import { parseResets } from '../usage/resets.js';
import { timelineOf, type Moment } from '../usage/timeline.js';
import { WINDOW_MS, windowSchedule } from '../usage/windows.js';
import { addSession, costKey, hasDamage, providerOfSession, snapshotCache } from './snapshot.js';
import type { Snapshot, StatusLineSettings } from './snapshot.js';

/** Says whether the snapshot is now in the cache. */
export async function catchUp(sessionId: string, options: StatusLineSettings & SummaryOptions): Promise<boolean> {
  const save = (snapshot: Snapshot): void => {
    const cache = snapshotCache(sessionId, options);
    cache.set(sessionId, snapshot);
    cache.save();
  };
  const load = (): Snapshot | undefined => snapshotCache(sessionId, options).get(sessionId);
  // The first reading of all sessions may take minutes, and this one's figures need not wait for it.
  if (!load()) save(await ofSession(markSession(sessionId), options));

  const madeAt = Date.now();
  const sessions = await kimiSessions(options);
  const own = markSession(sessionId);
  const listed = sessions.find(({ id }) => id === sessionId);
  const others = sessions.filter((session) => session !== listed);
  const provider =
    providerOfSession(own?.whole) ?? timelineOf(others, chooseModels()).findLast((each) => each.provider)?.provider;
  const choice = chooseModels(provider === undefined ? [] : [provider]);
  const times = timelineOf(own ? [...others, own.whole] : others, choice).map(({ at }) => at);
  const from = windowSchedule(times, parseResets(options, new Clock()).window)(madeAt) ?? madeAt;
  const moments = summedUp(timelineOf(own ? [...others, own.earlier] : others, choice), from);
  const snapshot = await ofSession(own, options);
  if (listed && own) snapshot.isDamaged ||= hasDamage(listed) || countOf(own.whole) < countOf(listed);
  save({ ...snapshot, window: { madeAt, provider, from, moments } });
  return load()?.window?.madeAt === madeAt;
}

async function ofSession(own: MarkedSession | undefined, options: StatusLineSettings): Promise<Snapshot> {
  const lanes = own?.lanes ?? [];
  const listed = await loadListPrices(
    lanes.flatMap(({ recent }) => recent.models),
    options,
  );
  const estimateFor = estimatesAt(listed, options.prices);
  const costs: Snapshot['costs'] = {};
  for (const { recent } of lanes)
    for (const request of requestsOf(recent)) {
      const model = recent.models[request.model] ?? {};
      costs[costKey(model, request)] = estimateFor(model)(request);
    }
  return {
    lanes,
    earlier: addSession(noFigures(), own?.earlier, estimateFor),
    isDamaged: own !== undefined && hasDamage(own.whole),
    listPrices: [...listed].map(([name, price]) => [name, typeof price === 'function' ? null : price]),
    costs,
  };
}

async function kimiSessions(options: SummaryOptions): Promise<SessionSummary[]> {
  try {
    const all = await withCatalog(options, (catalog) => catalog.summaries(() => false));
    return all.filter(({ agentName }) => isKimi(agentName));
  } catch (error) {
    // A new home has no session yet.
    if (error instanceof UsageError && !options.from?.length) return [];
    throw error;
  }
}

const countOf = ({ lanes }: SessionSummary): number => sum(lanes, ({ requests }) => requests.length);

/** The first request of a window stands for all of them, so that a busy day is read as quickly as a quiet one. */
function summedUp(moments: Moment[], from: number): Moment[] {
  const within = moments.filter(({ at }) => at >= from && at < from + WINDOW_MS);
  const [first] = within;
  if (!first) return [];
  const [tokens, isIncomplete] = [sum(within, (each) => each.tokens), within.some((each) => each.isIncomplete)];
  const lastHit = within.filter(({ isHit }) => isHit).slice(-1);
  return [{ ...first, tokens, isIncomplete, isHit: false }, ...lastHit];
}
