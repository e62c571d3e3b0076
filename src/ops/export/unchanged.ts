// Knows an unchanged container by its files' times and sizes, without reading them.
// That knowledge is in the user's cache folder, because a bundle's bytes depend on no clock or location.
import { join } from 'node:path';
import { pathsOf, type StoredContainer } from '../../archive/manifest.js';
import { Cache, stampOf } from '../../base/cache.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { sha256 } from '../../base/input-file.js';
import { inputsOf, surroundingsOf } from '../../catalog/inventory.js';
import type { Container } from '../../kimi/home/container.js';

export class KnownUnchanged {
  readonly #cache: Cache<string | undefined>;
  /** Each source as it was before this run read it. */
  readonly #before = new Map<string, string | undefined>();

  constructor(
    private readonly root: string,
    private readonly verbatim: boolean,
  ) {
    this.#cache = new Cache('export', root);
  }

  /** Call it for every container before that is read. */
  has(container: Container, stored: StoredContainer | undefined): boolean {
    this.#before.set(container.id, this.#sourceStamp(container));
    return stored?.fingerprint !== undefined && this.#cache.get(stored.id, this.#stamp(stored)) === stored.fingerprint;
  }

  /** Call it after the commit, with the containers that were found or made current. */
  save(current: readonly StoredContainer[], isHeld: (id: string) => boolean): void {
    for (const stored of current) this.#cache.set(stored.id, this.#stamp(stored), stored.fingerprint);
    this.#cache.save(isHeld);
  }

  #sourceStamp(container: Container): string | undefined {
    if (container.zip) return undefined;
    const diagnostics: Diagnostic[] = [];
    const paths = inputsOf(container, this.verbatim, diagnostics);
    const stamp = stampOf(paths.map((path) => join(container.dir, path)));
    const readable = stamp !== undefined && diagnostics.every(({ severity }) => severity !== 'error');
    return readable
      ? sha256(JSON.stringify([container.dir, surroundingsOf(container), paths, stamp])).slice(0, 32)
      : undefined;
  }

  #stamp(stored: StoredContainer): string | undefined {
    const source = this.#before.get(stored.id);
    const ours =
      source &&
      stampOf(
        pathsOf(stored).map((path) => join(this.root, path)),
        { ours: true },
      );
    return ours && source + sha256(ours).slice(0, 32);
  }
}
