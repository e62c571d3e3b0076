// One version of a bundle, for a reader that exports may commit beside. `one-version.ts` says how.
import { constants, copyFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BUNDLE_MANIFEST } from '../asr/model.js';
import { stampOf } from '../base/cache.js';
import { diagnostic, isFileFault, type Diagnostic } from '../base/diagnostics.js';
import { makeDir, makeWorkDir } from '../base/output-file.js';
import { entryAt, inside } from '../base/paths.js';
import { remove } from '../base/system.js';
import { readManifest, type ParsedManifest } from './manifest-file.js';
import {
  forgottenKey,
  keyOf,
  pathsOf,
  streamsOf,
  type ContainerName,
  type Manifest,
  type StoredContainer,
} from './manifest.js';
import type { Attempt } from './one-version.js';
import { overwrittenError, overwrittenParts } from './parts.js';
import { readContents, type Contents } from './rebuild.js';
import { STAGING } from './staging.js';
import { Store } from './store.js';
import { containerOfStream, ownedFilesIn } from './strays.js';

const stampOfManifest = (root: string): string | undefined => stampOf([join(root, BUNDLE_MANIFEST)], { ours: true });

const versionOf = (container: StoredContainer | undefined): string | undefined =>
  container && [...pathsOf(container), ...streamsOf(container).map(({ sha256 }) => sha256)].join();

export class Snapshot implements Disposable {
  readonly parsed: ParsedManifest;
  readonly #stamp: string | undefined;
  #contents?: Contents;
  readonly #used = new Set<string>();
  readonly #copied = new Set<string>();
  #copies?: string;
  #doubted = false;

  constructor(
    readonly root: string,
    private readonly attempt: Attempt,
    private readonly checksParts = false,
  ) {
    this.#stamp = stampOfManifest(root);
    this.parsed = readManifest(root);
    attempt.opened.push(this);
    for (const key of attempt.changing) this.#copy(this.parsed.manifest?.containers.get(key));
  }

  /** Rebuilt from its parts if bundle.json cannot be believed. Throws `UsageError` unless it is a bundle of ours. */
  get manifest(): Manifest {
    const { manifest, problem } = (this.#contents ??= readContents(this.root, this.parsed, {
      checksParts: this.checksParts,
    }));
    if (problem !== undefined) this.doubt();
    return problem === undefined ? (this.parsed.manifest ?? manifest) : manifest;
  }

  /** The folder to read a session's streams and blobs from. */
  rootOf(container: ContainerName): string {
    const key = keyOf(container);
    if (this.#copies !== undefined && this.#copied.has(key)) return this.#copies;
    this.#used.add(key);
    return this.root;
  }

  /** An error if bundle.json does not say what the bundle holds. */
  checkComplete(): Diagnostic[] {
    const isUnlisted = this.manifest.layout === 1 && this.#hasUnlistedSession();
    const problem =
      this.#contents?.problem ?? (isUnlisted ? 'does not list all the sessions of the archive' : undefined);
    const overwritten = overwrittenParts(this.root).map((path) => overwrittenError(this.root, path));
    if (problem === undefined) return overwritten;
    this.doubt();
    return [
      diagnostic('bundle-damaged', join(this.root, BUNDLE_MANIFEST), `${problem}; the next export mends it`),
      ...overwritten,
    ];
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
    const [before, now] = [this.parsed.manifest?.containers, readManifest(this.root).manifest?.containers];
    const changed = [...this.#used].filter((key) => versionOf(before?.get(key)) !== versionOf(now?.get(key)));
    for (const key of changed) this.attempt.changing.add(key);
    return changed.length > 0 || this.#doubted;
  }

  [Symbol.dispose](): void {
    if (this.#copies !== undefined) remove(this.#copies, { recursive: true, force: true });
  }

  /** For a bundle of layout 1, which has nothing else to go by. */
  #hasUnlistedSession(): boolean {
    const { containers, forgotten } = this.manifest;
    const listed = new Set([...containers.values()].flatMap(streamsOf).map(({ path }) => dirname(path)));
    const isUnlisted = (path: string): boolean => {
      const container = listed.has(dirname(path)) ? undefined : containerOfStream(path);
      return container !== undefined && !forgotten.includes(forgottenKey(container));
    };
    return !entryAt(join(this.root, STAGING)) && ownedFilesIn(this.root).some(isUnlisted);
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
    if (streamsOf(container).every((stream) => new Store(copies).hasStream(stream))) this.#copied.add(keyOf(container));
  }
}
