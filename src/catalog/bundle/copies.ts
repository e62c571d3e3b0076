// Which copy of a session a view reads, among homes and bundles, and when one ID is several sessions.
import { join } from 'node:path';
import type { StoredStream } from '../../archive/manifest.js';
import { isSameDigest } from '../../archive/source-digest.js';
import { Store } from '../../archive/store.js';
import type { FileFacts } from '../../base/cache.js';
import { groupBy, sum } from '../../base/collections.js';
import { diagnostic, unlessFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { describe, journalPath, type Container } from '../../kimi/home/container.js';
import type { SourceLine } from '../../kimi/lines/journal.js';
import { chooseCopy, isLater } from '../choose-copy.js';
import { beginsWith, valuesAt } from '../same-lines.js';
import { journalExtends, nativeLines } from '../stored-lane.js';
import type { BundleCopy } from './stored-copy.js';

/** The copies of one session. */
export interface Copies {
  live?: Container;
  stored: BundleCopy[];
  installation?: string;
}

/** Gives the facts that are kept about a bundle's files, and about the journals behind them. */
export type FactsOf = (copy: BundleCopy) => FileFacts;

const storeOf = ({ bundle, container }: BundleCopy): Store => new Store(bundle.rootOf(container));
const linesOf = (copy: BundleCopy, stream: StoredStream): Iterable<SourceLine> =>
  nativeLines(storeOf(copy), stream, copy.options.profile);
const journalOf = ({ dir }: Container, agentId: string): string => join(dir, journalPath(agentId));

/** The current streams of a bundle's copy that have lines which the home's copy lacks. */
export const streamsBeyond = (live: Container, copy: BundleCopy, factsOf: FactsOf): StoredStream[] =>
  copy.container.streams.filter((stream) => {
    const journal = journalOf(live, stream.agentId);
    const compare = (): boolean => journalExtends(journal, new Store(copy.bundle.root), stream, copy.options.profile);
    return !factsOf(copy).answer(
      `${live.id}/${stream.agentId}/journal`,
      journal,
      stream.journal.sha256,
      () => compare() || undefined,
    );
  });

/** Whether one copy has every line of another, in its current streams or, with `anyVersion`, in any. */
function storedHolds(whole: BundleCopy, part: BundleCopy, anyVersion = false): boolean {
  const versions = [...whole.container.streams, ...(anyVersion ? whole.container.superseded : [])];
  return part.container.streams.every((stream) =>
    versions.some(
      (version) =>
        version.agentId === stream.agentId &&
        (isSameDigest(version.journal.sha256, stream.journal.sha256) ||
          beginsWith(linesOf(whole, version), linesOf(part, stream))),
    ),
  );
}

const storedHoldsLive = (copy: BundleCopy, live: Container): boolean =>
  live.lanes.every(({ agentId }) =>
    copy.container.streams.some(
      (stream) => stream.agentId === agentId && beginsWith(linesOf(copy, stream), valuesAt(journalOf(live, agentId))),
    ),
  );

function areRelated(one: Copies, other: Copies, factsOf: FactsOf): boolean {
  const live = one.live ?? other.live;
  const others = one.live ? other.stored : one.stored;
  return (
    one.stored.some((a) => other.stored.some((b) => storedHolds(a, b) || storedHolds(b, a))) ||
    (live !== undefined &&
      others.some((copy) => streamsBeyond(live, copy, factsOf).length === 0 || storedHoldsLive(copy, live)))
  );
}

/** One ID under two installations is two sessions, unless the lines of one extend the other's. */
export function sessionsAmong({ live, stored, installation: own }: Copies, factsOf: FactsOf): Copies[] {
  const byName = groupBy(stored, ({ container }) => container.installation ?? own);
  const sessions: Copies[] = [];
  for (const installation of new Set([...byName.keys(), ...(live ? [own] : [])])) {
    const group = {
      live: installation === own ? live : undefined,
      stored: byName.get(installation) ?? [],
      installation,
    };
    const same = sessions.find((session) => areRelated(session, group, factsOf));
    if (!same) sessions.push(group);
    else Object.assign(same, { live: same.live ?? group.live, stored: [...same.stored, ...group.stored] });
  }
  return sessions;
}

function chooseStored(kept: BundleCopy, next: BundleCopy, diagnostics: Diagnostic[]): BundleCopy {
  const { used, left, isConflict } = chooseCopy(kept, next, {
    holds: storedHolds,
    timeOf: ({ container }) => container.updatedAt,
  });
  if (isConflict && !storedHolds(used, left, true)) {
    const message = `session ${used.container.id} is also in ${used.bundle.root}, and neither copy extends the other; that later one counts`;
    diagnostics.push(diagnostic('conflicting-copies', left.bundle.root, message));
  }
  return used;
}

/** The bundle's copy to read, or nothing if it is the home's. */
export function chooseBundleCopy(
  { live, stored }: Copies,
  factsOf: FactsOf,
  diagnostics: Diagnostic[],
): BundleCopy | undefined {
  if (stored.length === 0) return undefined;
  const best = stored.reduce((kept, next) => chooseStored(kept, next, diagnostics));
  if (!live) return best;
  if (streamsBeyond(live, best, factsOf).length === 0) return undefined;

  const times = { live: describe(live).updatedAt, stored: best.container.updatedAt };
  const { used } = chooseCopy<keyof typeof times>('stored', 'live', {
    // Kimi cuts its journals, so a home that is later is no mere beginning of the bundle's copy.
    holds: (whole) => whole === 'stored' && !isLater(times.live, times.stored) && isShorter(live, best),
    timeOf: (copy) => times[copy],
  });
  if (used === 'stored') return best;
  const message = `has changed since it was exported to ${best.bundle.root}, and is read in its place`;
  diagnostics.push(diagnostic('superseded', live.zip ?? live.dir, message));
  return undefined;
}

/** `doctor --fix` takes the gaps out of a journal and leaves its time alone, so those do not count. */
function isShorter(live: Container, copy: BundleCopy): boolean {
  const { streams } = copy.container;
  const countOf = (lines: Iterable<SourceLine>): number => sum(lines, () => 1);
  const lacksOnlyGaps = (stream: StoredStream): boolean =>
    countOf(valuesAt(journalOf(live, stream.agentId))) >= countOf(linesOf(copy, stream)) - stream.gaps;
  if (streams.some(({ gaps }) => gaps > 0) && unlessFileFault(() => streams.every(lacksOnlyGaps))) return false;
  return sum(live.lanes, ({ size }) => size) <= sum(streams, ({ journal }) => journal.size);
}
