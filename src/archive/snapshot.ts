// One version of a bundle, for a reader that exports may commit beside. `one-version.ts` says how.
import { constants, copyFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BUNDLE_MANIFEST } from '../asr/model.js';
import { stampOf } from '../base/cache.js';
import { diagnostic, isFileFault, type Diagnostic } from '../base/diagnostics.js';
import { makeDir, makeWorkDir } from '../base/output-file.js';
import { entryAt, inside, listDir } from '../base/paths.js';
import { forgottenKey, pathsOf, streamsOf, type Manifest, type StoredContainer } from './manifest.js';
import { hasManifestCopy, openManifest, requireOurs, type ParsedManifest } from './manifest-file.js';
import type { Attempt } from './one-version.js';
import { recover } from './recovery.js';
import { STAGING } from './staging.js';
import { Store } from './store.js';
import { sessionOfStream } from './strays.js';

const stampOfManifest = (root: string): string | undefined => stampOf([join(root, BUNDLE_MANIFEST)], { ours: true });

const versionOf = (container: StoredContainer | undefined): string | undefined =>
  container && [...pathsOf(container), ...streamsOf(container).map(({ sha256 }) => sha256)].join();

export class Snapshot implements Disposable {
  readonly parsed: ParsedManifest;
  readonly #stamp: string | undefined;
  readonly #used = new Set<string>();
  readonly #copied = new Set<string>();
  #copies?: string;
  #doubted = false;

  constructor(
    readonly root: string,
    private readonly attempt: Attempt,
  ) {
    this.#stamp = stampOfManifest(root);
    this.parsed = openManifest(root);
    attempt.opened.push(this);
    for (const id of attempt.changing) this.#copy(this.parsed.manifest?.containers.get(id));
  }

  /** Throws `UsageError` unless it is a sound bundle of ours. */
  get manifest(): Manifest {
    return requireOurs(this.root, this.parsed).manifest;
  }

  /** The folder to read a session's streams and blobs from. */
  rootOf(id: string): string {
    if (this.#copies !== undefined && this.#copied.has(id)) return this.#copies;
    this.#used.add(id);
    return this.root;
  }

  /** An error if the bundle holds history that its manifest does not list. */
  checkComplete(): Diagnostic[] {
    const { missed } = recover(this.root, requireOurs(this.root, this.parsed));
    if (missed.length === 0 && (hasManifestCopy(this.root) || !this.#hasUnlistedSession())) return [];
    this.doubt();
    const message = 'is not the last one written, so it does not say what the bundle holds; the next export mends it';
    return [diagnostic('bundle-damaged', join(this.root, BUNDLE_MANIFEST), message)];
  }

  /** For a finding about the whole bundle, which any commit may have caused. */
  doubt(): void {
    this.#doubted = true;
  }

  /** Whether there has been a commit since the manifest was read. */
  get isReplaced(): boolean {
    return stampOfManifest(this.root) !== this.#stamp;
  }

  /** Whether a commit since the manifest was read has touched anything that was used. */
  wasOvertaken(): boolean {
    if (!this.isReplaced) return false;
    const [before, now] = [this.parsed.manifest?.containers, openManifest(this.root).manifest?.containers];
    const changed = [...this.#used].filter((id) => versionOf(before?.get(id)) !== versionOf(now?.get(id)));
    for (const id of changed) this.attempt.changing.add(id);
    return changed.length > 0 || this.#doubted;
  }

  [Symbol.dispose](): void {
    if (this.#copies !== undefined) rmSync(this.#copies, { recursive: true, force: true });
  }

  /** For a bundle of layout 1, which has nothing else to go by. */
  #hasUnlistedSession(): boolean {
    const { containers, forgotten } = this.manifest;
    const folder = join(this.root, 'sessions');
    const ids = (entryAt(folder) ? listDir(folder) : []).flatMap(
      (entry) => (entry.isDirectory() && sessionOfStream(`sessions/${entry.name}`)) || [],
    );
    return (
      !entryAt(join(this.root, STAGING)) &&
      ids.some((id) => !containers.has(id) && !forgotten.includes(forgottenKey(id)))
    );
  }

  /** A session that does not arrive intact is read in its place, where damage gets its right name. */
  #copy(container: StoredContainer | undefined): void {
    if (!container) return;
    const copies = (this.#copies ??= makeWorkDir('kimi-asr-snapshot-'));
    try {
      for (const path of pathsOf(container)) {
        makeDir(dirname(inside(copies, path)));
        copyFileSync(inside(this.root, path), inside(copies, path), constants.COPYFILE_FICLONE);
      }
    } catch (error) {
      if (!isFileFault(error)) throw error;
      return;
    }
    if (streamsOf(container).every((stream) => new Store(copies).hasStream(stream))) this.#copied.add(container.id);
  }
}
