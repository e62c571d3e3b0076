// The sessions of our bundles, each joined with its copies in other bundles and in the homes.
import { join } from 'node:path';
import { folderOf } from '../../archive/manifest.js';
import { lossesIn } from '../../archive/merge-entries.js';
import { Snapshot } from '../../archive/snapshot.js';
import { Store } from '../../archive/store.js';
import { unlistedFiles } from '../../archive/strays.js';
import { FileFacts } from '../../base/cache.js';
import { groupBy, upsert } from '../../base/collections.js';
import { fromError, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { backupPath, type Container } from '../../kimi/home/container.js';
import { homeCopy, homeSource } from '../home/list.js';
import type { Candidate, ListContext, Listings, SessionSource } from '../reader.js';
import type { Listing } from '../selection.js';
import { earlierVersions } from '../superseded.js';
import { chooseBundleCopy, sessionsAmong, streamsBeyond, type Copies, type FactsOf } from './copies.js';
import {
  asSelectable,
  qualifiedId,
  repairedIn,
  storedSource,
  type BundleCopy,
  type StoredCopy,
} from './stored-copy.js';

export function listBundles(found: Listings, context: ListContext): void {
  const { sessions } = found;
  const { diagnostics, options } = context;
  const { homeInstallation } = options;
  const facts = new Map<Snapshot, FileFacts>();
  const factsOf: FactsOf = ({ bundle }) =>
    upsert(facts, bundle, () => new FileFacts(bundle.root, options.cache !== false));
  context.onClose(() => {
    for (const [{ manifest }, each] of facts) {
      const ids = new Set(Array.from(manifest.containers.values(), ({ id }) => id));
      each.save((key) => ids.has(key.split('/')[0] ?? ''));
    }
  });

  const inBundles = context.paths.flatMap((root) => copiesIn(root, context, found));
  for (const [nativeId, stored] of groupBy(inBundles, ({ container }) => container.id)) {
    const inHomes = sessions.get(nativeId) as Listing<Candidate<Container>> | undefined;
    const all = (): Copies => ({ live: inHomes?.choose().source.place, stored, installation: homeInstallation });
    const add = (id: string, copiesOf: () => Copies): void => {
      const choose = (): Candidate => {
        const among = copiesOf();
        const copy = chooseBundleCopy(among, factsOf, diagnostics);
        if (!copy) return liveCopy(among, id, factsOf);
        return bundleCopy(copy, { id, isAlsoInHome: among.live !== undefined }, factsOf, diagnostics);
      };
      sessions.set(id, { nativeId, choose });
    };
    const names = new Set(stored.map((copy) => copy.container.installation ?? homeInstallation));
    if (inHomes) names.add(homeInstallation);
    names.delete(undefined);
    if (names.size <= 1) {
      add(nativeId, all);
      continue;
    }
    const distinct = sessionsAmong(all(), factsOf);
    sessions.delete(nativeId);
    for (const among of distinct)
      add(
        distinct.length === 1 ? nativeId : qualifiedId({ id: nativeId, installation: among.installation }),
        () => among,
      );
  }
}

/** What the bundles keep of the session and the home has lost is not shown, but it tells what is missing. */
function liveCopy({ live, stored }: Copies, id: string, factsOf: FactsOf): Candidate<Container> {
  const source = { ...homeSource(live as Container), id };
  const check = (): SessionSource<Container> => {
    const condition = { ...source.condition };
    const backups: Record<string, string> = {};
    for (const copy of stored) {
      const { bundle, container } = copy;
      const earlier = container.superseded.length + streamsBeyond(source.place, copy, factsOf).length;
      condition.superseded = Math.max(condition.superseded, earlier);
      for (const agentId of repairedIn(container).filter((each) => !condition.repaired.includes(each))) {
        condition.repaired = [...condition.repaired, agentId];
        backups[agentId] = `${bundle.root} (${id}/${backupPath(agentId)})`;
      }
    }
    return { ...source, condition, backups };
  };
  return { ...homeCopy(source), check };
}

function bundleCopy(
  copy: BundleCopy,
  own: Pick<SessionSource, 'id' | 'isAlsoInHome'>,
  factsOf: FactsOf,
  diagnostics: Diagnostic[],
): Candidate<StoredCopy> {
  const { bundle, container } = copy;
  return {
    ...asSelectable(container),
    source: { ...storedSource(bundle.root, copy), ...own },
    check() {
      const source = storedSource(bundle.root, copy, bundle.rootOf(container));
      // A session that was copied aside was checked on the way.
      const damage = [
        ...(source.dir === bundle.root ? damageTo(copy, factsOf(copy)) : []),
        ...lossesIn(bundle.root, container),
      ];
      diagnostics.push(...damage);
      return { ...source, ...own, condition: { ...source.condition, damagedStreams: damage.length } };
    },
  };
}

/** The errors for a copy's streams that fail their digest. */
const damageTo = ({ bundle: { root }, container }: BundleCopy, facts: FileFacts): Diagnostic[] =>
  container.streams.flatMap(({ agentId, path, sha256 }) => {
    let damage: Error | undefined;
    facts.answer(`${container.id}/${agentId}/${folderOf(container)}`, join(root, path), sha256, () => {
      damage = new Store(root).damageTo(path, sha256);
      return damage ? undefined : true;
    });
    if (!damage) return [];
    const error = fromError('bundle-damaged', root, damage);
    return {
      ...error,
      message: `${error.message}, so what is shown of session ${container.id} may be partial or wrong`,
    };
  });

function copiesIn(root: string, { attempt, diagnostics, options }: ListContext, found: Listings): BundleCopy[] {
  let bundle: Snapshot;
  try {
    bundle = new Snapshot(root, attempt);
    diagnostics.push(...bundle.checkComplete());
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    diagnostics.push(fromError('bundle-damaged', root, error));
    return [];
  }
  const { manifest } = bundle;
  const containers = [...manifest.containers.values()];
  for (const container of containers) found.copies.push(storedSource(root, { options: manifest.options, container }));
  found.looseFiles.push(() => unlistedFiles(root, manifest).map((path) => join(root, path)));
  return earlierVersions(containers, options.superseded).map((container) => ({
    bundle,
    options: manifest.options,
    container,
  }));
}
