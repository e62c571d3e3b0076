// Whether a bundle's streams, and the journals behind them, are what the manifest says.
import { join } from 'node:path';
import type { StoredStream } from '../../archive/manifest.js';
import type { Snapshot } from '../../archive/snapshot.js';
import { Store } from '../../archive/store.js';
import { Cache, stampOf } from '../../base/cache.js';
import { upsert } from '../../base/collections.js';
import { fromError, type Diagnostic } from '../../base/diagnostics.js';
import { journalPath, type Container } from '../../kimi/home/container.js';
import { laneStartsWith } from '../../kimi/home/copies.js';
import type { BundleCopy } from './stored-copy.js';

/** A file is hashed once, and then known by its file's times. */
export class DigestCheck {
  readonly #caches = new Map<Snapshot, Cache<string>>();

  #journals?: Cache<string>;

  /** `scope` is what is read. */
  constructor(
    private readonly useCache: boolean,
    private readonly scope: unknown,
  ) {}

  /** Whether a home's journal begins with the bytes that a stream was made from. */
  journalHolds(live: Container, { agentId, journal }: StoredStream): boolean {
    const cache = this.useCache ? (this.#journals ??= new Cache('archived', this.scope)) : undefined;
    const [key, stamp] = [`${live.id}/${agentId}`, cache && stampOf([join(live.dir, journalPath(agentId))])];
    if (cache?.get(key, stamp) === journal.sha256) return true;
    const holds = laneStartsWith(live, agentId, () => journal);
    if (holds) cache?.set(key, stamp, journal.sha256);
    return holds;
  }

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

  /** `isArchived` tells the IDs of the bundles' sessions. */
  save(isArchived: (id: string) => boolean): void {
    const idOf = (key: string): string => key.slice(0, key.lastIndexOf('/'));
    for (const [{ manifest }, cache] of this.#caches) cache.save((key) => manifest.containers.has(idOf(key)));
    this.#journals?.save((key) => isArchived(idOf(key)));
  }
}
