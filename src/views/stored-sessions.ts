// The sessions of the bundles that a view reads, and whether their streams are what the manifest says.
import { join } from 'node:path';
import type { Attempt } from '../archive/one-version.js';
import { Snapshot } from '../archive/snapshot.js';
import { Store } from '../archive/store.js';
import { Cache, stampOf } from '../base/cache.js';
import { upsert } from '../base/collections.js';
import { fromError, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { earlierVersions } from '../catalog/superseded.js';
import type { BundleCopy } from './copies.js';

export { chooseBundleCopy, sessionsAmong } from './copies.js';

export function copiesIn(root: string, attempt: Attempt, diagnostics: Diagnostic[], superseded?: number): BundleCopy[] {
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

/** A stream is hashed once, and then known by its file's times. */
export class StreamCheck {
  readonly #caches = new Map<Snapshot, Cache<string>>();

  constructor(private readonly useCache: boolean) {}

  /** The errors for a copy's streams that fail their digest. */
  damageTo({ bundle, container }: BundleCopy): Diagnostic[] {
    const root = bundle.rootOf(container.id);
    // A session that was copied aside was checked on the way.
    if (root !== bundle.root) return [];
    const cache = this.useCache ? upsert(this.#caches, bundle, () => new Cache('intact', root)) : undefined;
    return container.streams.flatMap(({ agentId, path, sha256 }) => {
      const [key, stamp] = [`${container.id}/${agentId}`, cache && stampOf([join(root, path)])];
      if (cache?.get(key, stamp) === sha256) return [];
      const damage = new Store(root).damageTo(path, sha256);
      if (!damage) cache?.set(key, stamp, sha256);
      const error = damage && fromError('bundle-damaged', root, damage);
      return error
        ? { ...error, message: `${error.message}, so what is shown of session ${container.id} may be partial or wrong` }
        : [];
    });
  }

  save(): void {
    for (const [{ manifest }, cache] of this.#caches)
      cache.save((key) => manifest.containers.has(key.slice(0, key.lastIndexOf('/'))));
  }
}
