// Which copy of a session a view reads, among homes and bundles, and when one ID is several sessions.
import { join } from 'node:path';
import type { StoredStream } from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { groupBy, sum } from '../../base/collections.js';
import { diagnostic, unlessFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { InputFile } from '../../base/input-file.js';
import { credibleTime } from '../../base/time.js';
import { describe, journalPath, type Container } from '../../kimi/home/container.js';
import type { SourceLine } from '../../kimi/lines/journal.js';
import { beginsWith, valuesOf } from '../same-lines.js';
import { nativeLines } from '../stored-lane.js';
import type { DigestCheck } from './digest-check.js';
import type { BundleCopy } from './stored-copy.js';

/** The copies of one session. */
export interface Copies {
  live?: Container;
  stored: BundleCopy[];
  installation?: string;
}

const liveHolds = (live: Container, { container }: BundleCopy, digests: DigestCheck): boolean =>
  container.streams.every((stream) => digests.journalHolds(live, stream));

const linesOf = ({ bundle, container, options }: BundleCopy, stream: StoredStream): ReturnType<typeof nativeLines> =>
  nativeLines(new Store(bundle.rootOf(container.id)), stream, options.profile);

/** Whether one copy has every line of another, in its current streams or, with `anyVersion`, in any. */
function storedHolds(whole: BundleCopy, part: BundleCopy, anyVersion = false): boolean {
  const versions = [...whole.container.streams, ...(anyVersion ? whole.container.superseded : [])];
  return part.container.streams.every((stream) =>
    versions.some(
      (version) =>
        version.agentId === stream.agentId &&
        (version.journal.sha256 === stream.journal.sha256 ||
          beginsWith(linesOf(whole, version), linesOf(part, stream))),
    ),
  );
}

function storedHoldsLive(copy: BundleCopy, live: Container): boolean {
  return live.lanes.every(({ agentId }) =>
    copy.container.streams.some(
      (stream) => stream.agentId === agentId && beginsWith(linesOf(copy, stream), journalLines(live, agentId)),
    ),
  );
}

function* journalLines(live: Container, agentId: string): Generator<SourceLine> {
  using file = new InputFile(join(live.dir, journalPath(agentId)));
  yield* valuesOf(file);
}

/** `doctor --fix` makes a journal shorter and leaves its time alone, so by those it would pass for an older copy. */
function lacksOnlyGaps(live: Container, copy: BundleCopy): boolean {
  const { streams } = copy.container;
  const countOf = (lines: Iterable<SourceLine>): number => {
    let count = 0;
    for (const _line of lines) count++;
    return count;
  };
  const hasEnough = (stream: StoredStream): boolean =>
    countOf(journalLines(live, stream.agentId)) >= countOf(linesOf(copy, stream)) - stream.gaps;
  return streams.some(({ gaps }) => gaps > 0) && unlessFileFault(() => streams.every(hasEnough)) === true;
}

function areRelated(one: Copies, other: Copies, digests: DigestCheck): boolean {
  const live = one.live ?? other.live;
  const others = one.live ? other.stored : one.stored;
  return (
    one.stored.some((a) => other.stored.some((b) => storedHolds(a, b) || storedHolds(b, a))) ||
    (live !== undefined && others.some((copy) => liveHolds(live, copy, digests) || storedHoldsLive(copy, live)))
  );
}

/** One ID under two installations is two sessions, unless the lines of one extend the other's. */
export function sessionsAmong(
  live: Container | undefined,
  stored: BundleCopy[],
  digests: DigestCheck,
  homeInstallation?: string,
): Copies[] {
  const byName = groupBy(stored, ({ options }) => options.installation ?? homeInstallation);
  const names = new Set([...byName.keys(), ...(live ? [homeInstallation] : [])]);
  const sessions: Copies[] = [];
  for (const installation of names) {
    const group = {
      live: installation === homeInstallation ? live : undefined,
      stored: byName.get(installation) ?? [],
      installation,
    };
    const same = sessions.find((session) => areRelated(session, group, digests));
    if (!same) sessions.push(group);
    else Object.assign(same, { live: same.live ?? group.live, stored: [...same.stored, ...group.stored] });
  }
  return sessions;
}

interface Progress {
  updatedAt: number;
  bytes: number;
}

const progressOf = ({ container }: BundleCopy): Progress => ({
  updatedAt: credibleTime(container.updatedAt) ?? 0,
  bytes: sum(container.streams, ({ journal }) => journal.size),
});

const isLater = (one: Progress, other: Progress): boolean =>
  one.updatedAt === other.updatedAt ? one.bytes > other.bytes : one.updatedAt > other.updatedAt;

function chooseStored(kept: BundleCopy, next: BundleCopy, diagnostics: Diagnostic[]): BundleCopy {
  const [keptHasAll, nextHasAll] = [storedHolds(kept, next), storedHolds(next, kept)];
  if (keptHasAll !== nextHasAll) return keptHasAll ? kept : next;
  const [used, left] = isLater(progressOf(next), progressOf(kept)) ? [next, kept] : [kept, next];
  if (!keptHasAll && !storedHolds(used, left, true)) {
    const message = `session ${used.container.id} is also in ${used.bundle.root}, and neither copy extends the other; that later one counts`;
    diagnostics.push(diagnostic('conflicting-copies', left.bundle.root, message));
  }
  return used;
}

/** The bundle's copy to read, or nothing if it is the home's. */
export function chooseBundleCopy(
  { live, stored }: Copies,
  digests: DigestCheck,
  diagnostics: Diagnostic[],
): BundleCopy | undefined {
  if (stored.length === 0) return undefined;
  const best = stored.reduce((kept, next) => chooseStored(kept, next, diagnostics));
  if (!live) return best;
  if (liveHolds(live, best, digests)) return undefined;

  // The bundle has lines that the home has not: the home is an older copy, or Kimi has rewritten it since.
  const progress = { updatedAt: describe(live).updatedAt ?? 0, bytes: sum(live.lanes, ({ size }) => size) };
  const isMended = progress.updatedAt === progressOf(best).updatedAt && lacksOnlyGaps(live, best);
  if (!isMended && !isLater(progress, progressOf(best))) return best;
  const message = `has changed since it was exported to ${best.bundle.root}, and is read in its place`;
  diagnostics.push(diagnostic('superseded', live.zip ?? live.dir, message));
  return undefined;
}
