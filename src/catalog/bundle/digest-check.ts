// Whether a bundle's streams are what the manifest says.
import { join } from 'node:path';
import type { Snapshot } from '../../archive/snapshot.js';
import { Store } from '../../archive/store.js';
import { Cache, stampOf } from '../../base/cache.js';
import { upsert } from '../../base/collections.js';
import { fromError, type Diagnostic } from '../../base/diagnostics.js';
import type { BundleCopy } from './copies.js';

/** A stream is hashed once, and then known by its file's times. */
export class DigestCheck {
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
