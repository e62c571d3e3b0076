// The sessions of our bundles, each joined with its copies in other bundles and in the homes.
import { join } from 'node:path';
import type { Attempt } from '../../archive/one-version.js';
import { Snapshot } from '../../archive/snapshot.js';
import { KIMI } from '../../asr/model.js';
import { groupBy } from '../../base/collections.js';
import { fromError, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import type { Container } from '../../kimi/home/container.js';
import { homeCopy } from '../home/list.js';
import { referable, type Candidate, type FindContext, type Listings, type SessionSource } from '../reader.js';
import { asSelectable } from '../select-stored.js';
import type { Listing } from '../selection.js';
import { earlierVersions } from '../superseded.js';
import { chooseBundleCopy, sessionsAmong, type Copies } from './copies.js';
import { DigestCheck } from './digest-check.js';
import { remnantOf } from './remnant.js';
import type { BundleCopy, StoredCopy } from './stored-copy.js';

export function listBundles(sessions: Listings, context: FindContext): void {
  const { paths, attempt, diagnostics, options } = context;
  const { superseded, homeInstallation } = options;
  const digests = new DigestCheck(options.cache !== false, context.sources.roots);
  const stored = groupBy(
    paths.flatMap((root) => copiesIn(root, attempt, diagnostics, superseded)),
    ({ container }) => container.id,
  );
  context.onClose(() => digests.save((id) => stored.has(id)));

  for (const [nativeId, inBundles] of stored) {
    const inHomes = sessions.get(nativeId) as Listing<Candidate<Container>> | undefined;
    const live = (): Container | undefined => inHomes?.choose().source.place;
    const add = (id: string, copies: () => Copies): void => {
      const choose = (): Candidate => {
        const all = copies();
        const copy = chooseBundleCopy(all, digests, diagnostics);
        return copy ? bundleCopy(copy, id, digests, diagnostics) : liveCopy(all, id, digests);
      };
      sessions.set(id, { nativeId, choose });
    };
    const names = new Set(inBundles.map((copy) => copy.options.installation ?? homeInstallation));
    if (inHomes) names.add(homeInstallation);
    names.delete(undefined);
    if (names.size <= 1) {
      add(nativeId, () => ({ live: live(), stored: inBundles }));
      continue;
    }
    const distinct = sessionsAmong(live(), inBundles, digests, homeInstallation);
    sessions.delete(nativeId);
    for (const copies of distinct)
      add(distinct.length === 1 ? nativeId : `${nativeId}@${referable(copies.installation ?? '')}`, () => copies);
  }
}

function liveCopy({ live, stored }: Copies, id: string, digests: DigestCheck): Candidate<Container> {
  const candidate = homeCopy(live as Container, id);
  const remnant = (copy: BundleCopy): SessionSource[] => {
    const container = remnantOf(copy.container, candidate.source.place, digests);
    return container ? [sourceOf({ ...copy, container }, id, copy.bundle.rootOf(container.id))] : [];
  };
  return { ...candidate, check: () => ({ ...candidate.source, remnants: stored.flatMap(remnant) }) };
}

function bundleCopy(
  copy: BundleCopy,
  id: string,
  digests: DigestCheck,
  diagnostics: Diagnostic[],
): Candidate<StoredCopy> {
  const { bundle, container } = copy;
  return {
    ...asSelectable(container),
    source: sourceOf(copy, id, bundle.root),
    check() {
      const damage = digests.damageTo(copy);
      diagnostics.push(...damage);
      return sourceOf(copy, id, bundle.rootOf(container.id), damage.length);
    },
  };
}

const sourceOf = (
  { bundle, options, container }: BundleCopy,
  id: string,
  root: string,
  damagedStreams = 0,
): SessionSource<StoredCopy> => ({
  id,
  nativeId: container.id,
  agentName: KIMI,
  installation: options.installation,
  lanes: container.streams.map(({ agentId, size, path }) => ({ agentId, size, path: join(root, path) })),
  format: 'bundle',
  place: { root, bundle: bundle.root, options, container, damagedStreams },
});

function copiesIn(root: string, attempt: Attempt, diagnostics: Diagnostic[], superseded?: number): BundleCopy[] {
  let bundle: Snapshot;
  try {
    bundle = new Snapshot(root, attempt);
    diagnostics.push(...bundle.checkComplete());
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    diagnostics.push(fromError('bundle-damaged', root, error));
    return [];
  }
  const { options, containers } = bundle.manifest;
  return earlierVersions([...containers.values()], superseded).map((container) => ({ bundle, options, container }));
}
