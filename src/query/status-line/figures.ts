// The figures of the status line: the snapshot, and what this session has added since. They are those of `usage`.
import { KiB, MiB } from '../../base/limits.js';
import { Clock } from '../../base/time.js';
import { followSession, type Followed } from '../../catalog/follow/follow-session.js';
import { isIncomplete, shortfallsOf } from '../../session/shortfalls.js';
import { addTokens, noTokens, type Tokens } from '../../session/tokens.js';
import { estimatesAt, namesToLookUp } from '../usage/estimates.js';
import { finishFigures, noFigures, type Figures } from '../usage/figures.js';
import { chooseModels } from '../usage/model-choice.js';
import { quotaOf } from '../usage/quota.js';
import { parseResets } from '../usage/resets.js';
import { timelineOf } from '../usage/timeline.js';
import { addSession, costKey, hasDamage, providerOfSession, snapshotCache } from './snapshot.js';
import type { Snapshot, StatusLineSettings } from './snapshot.js';

type SessionFigures = Tokens &
  Pick<Figures, 'cacheShare' | 'cost' | 'pricedCost'> & { incomplete: boolean; isDamaged: boolean };

export interface StatusFigures {
  /** The totals of `usage --session`. It is null before there is a session, and `unknown` until that has been read. */
  session: SessionFigures | 'unknown' | null;
  /** The current window of `usage --by window --model <provider>`. It is null if none is open. */
  window: {
    provider: string | null;
    /** No reset was given, so the bounds come from the requests. */
    isGuess: boolean;
    /** These are null while they are unknown. */
    minutesLeft: number | null;
    tokens: number | null;
    incomplete: boolean;
  } | null;
  /** Since the last limit hit in the current window. */
  minutesSinceLimitHit: number | null;
  /** The background process has something to do. */
  needsCatchUp: boolean;
}

/** The first is read well within the time that Kimi allows. From the second on, a new snapshot is asked for. */
const [MOST_BYTES, RENEW_BYTES] = [2 * MiB, 512 * KiB];
/** A snapshot is renewed in time to be no older than a minute. One that is older is a lower bound. */
const [RENEW_MS, OLDEST_MS] = [45_000, 60_000];

export function statusFigures(sessionId: string, cwd: string | undefined, settings: StatusLineSettings): StatusFigures {
  const kept = snapshotCache(sessionId, settings).get(sessionId);
  const followed = followSession(sessionId, cwd, kept?.lanes ?? [], MOST_BYTES);
  const { recent, marksHold = true, isBehind = false, bytesRead = 0 } = followed ?? {};
  const snapshot = marksHold ? kept : undefined;
  const provider = providerOfSession(recent) ?? snapshot?.window?.provider;
  const known = snapshot?.window?.provider === provider ? snapshot?.window : undefined;
  const age = Math.abs(Date.now() - (known?.madeAt ?? 0));

  const own = timelineOf(recent ? [recent] : [], chooseModels(provider === undefined ? [] : [provider]));
  const moments = [...own.filter(({ at }) => at >= (known?.from ?? 0)), ...(known?.moments ?? [])];
  moments.sort((a, b) => a.at - b.at);
  const { current, isGuess } = quotaOf('window', moments, parseResets(settings, new Clock()));
  const start = current ? Date.parse(current.start) : Infinity;
  const hit = moments.findLast(({ isHit, at }) => isHit && at >= start);
  const isCurrent = age <= OLDEST_MS && !isBehind;
  // Without the other sessions' latest requests, a guessed window may have opened at any time.
  const hasBounds = !isGuess || isCurrent || start === known?.from;
  const window = {
    provider: provider ?? null,
    isGuess,
    minutesLeft: hasBounds && current ? current.minutesLeft : null,
    tokens: current && (isCurrent || start === known?.from) ? current.tokens : null,
    incomplete: !isCurrent || snapshot?.isDamaged === true || current?.incomplete === true,
  };

  const names = namesToLookUp(recent?.lanes.flatMap(({ models }) => models) ?? [], settings.prices);
  const hasPrices = names.every((name) => snapshot?.listPrices.some(([listed]) => listed === name));
  return {
    session: followed ? sessionFigures(followed, snapshot, settings) : null,
    window: hasBounds && !current ? null : window,
    minutesSinceLimitHit: hit ? Math.max(0, Math.floor((Date.now() - hit.at) / 60_000)) : null,
    needsCatchUp: isBehind || age > RENEW_MS || bytesRead > RENEW_BYTES || !hasPrices,
  };
}

function sessionFigures(
  { recent, isBehind }: Followed,
  snapshot: Snapshot | undefined,
  { prices }: StatusLineSettings,
): SessionFigures | 'unknown' {
  const atFlatPrice = estimatesAt(new Map(snapshot?.listPrices), prices);
  const figures = addSession(snapshot?.earlier ?? noFigures(), recent, (model) => {
    const estimate = atFlatPrice(model);
    return (request) => estimate(request) ?? snapshot?.costs[costKey(model, request)];
  });
  if (isBehind && figures.requests === 0) return 'unknown';
  const { cacheShare, cost, pricedCost } = finishFigures(figures);
  const tokens = addTokens(noTokens(), figures);
  // A lane that is still to be read is absent, which is no damage.
  const isDamaged = snapshot?.isDamaged === true || (!isBehind && hasDamage(recent));
  const incomplete = isDamaged || isBehind || isIncomplete(shortfallsOf([recent], tokens));
  return { ...tokens, cacheShare, cost, pricedCost, incomplete, isDamaged };
}
