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
import { chooseBundleCopy, sessionsAmong, type BundleCopy, type Copies } from './copies.js';
import { DigestCheck } from './digest-check.js';
import type { StoredCopy } from './stored-copy.js';

export function listBundles(sessions: Listings, context: FindContext): void {
  const { paths, attempt, diagnostics, options } = context;
  const { superseded, homeInstallation } = options;
  const digests = new DigestCheck(options.cache !== false);
  context.onClose(() => digests.save());
  const stored = groupBy(
    paths.flatMap((root) => copiesIn(root, attempt, diagnostics, superseded)),
    ({ container }) => container.id,
  );

  for (const [nativeId, inBundles] of stored) {
    const inHomes = sessions.get(nativeId) as Listing<Candidate<Container>> | undefined;
    const live = (): Container | undefined => inHomes?.choose().source.place;
    const add = (id: string, copies: () => Copies): void => {
      const choose = (): Candidate => {
        const all = copies();
        const copy = chooseBundleCopy(all, diagnostics);
        return copy ? bundleCopy(copy, id, digests, diagnostics) : homeCopy(all.live as Container, id);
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
    const distinct = sessionsAmong(live(), inBundles, homeInstallation);
    sessions.delete(nativeId);
    for (const copies of distinct)
      add(distinct.length === 1 ? nativeId : `${nativeId}@${referable(copies.installation ?? '')}`, () => copies);
  }
}

function bundleCopy(
  copy: BundleCopy,
  id: string,
  digests: DigestCheck,
  diagnostics: Diagnostic[],
): Candidate<StoredCopy> {
  const { bundle, options, container } = copy;
  const sourceAt = (root: string, damagedStreams: number): SessionSource<StoredCopy> => ({
    id,
    nativeId: container.id,
    agentName: KIMI,
    installation: options.installation,
    lanes: container.streams.map(({ agentId, size, path }) => ({ agentId, size, path: join(root, path) })),
    format: 'bundle',
    place: { root, bundle: bundle.root, options, container, damagedStreams },
  });
  return {
    ...asSelectable(container),
    source: sourceAt(bundle.root, 0),
    updatedAt: () => container.updatedAt ?? container.lastWritten ?? 0,
    check() {
      const damage = digests.damageTo(copy);
      diagnostics.push(...damage);
      return sourceAt(bundle.rootOf(container.id), damage.length);
    },
  };
}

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
