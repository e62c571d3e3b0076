// Changes a bundle so that bundle.json names only whole files at every moment.
// A file is removed only if a manifest of ours once named it, or a run of ours noted that it added it.
import { copyFileSync, linkSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BUNDLE_MANIFEST } from '../asr/model.js';
import { clearCaches } from '../base/cache.js';
import {
  causeOf,
  diagnostic,
  errorCode,
  isFileFault,
  plural,
  UsageError,
  type Diagnostic,
} from '../base/diagnostics.js';
import { extentOf, sha256 } from '../base/input-file.js';
import { makeDir, replaceFile, syncToDisk } from '../base/output-file.js';
import { entryAt, inside, listDir } from '../base/paths.js';
import { CLAIM, Lock } from './lock.js';
import {
  formatContainer,
  formatManifest,
  hasManifestCopy,
  isBundle,
  MANIFEST_COPIES,
  manifestCopyPath,
  readManifest,
  readManifestPart,
  type ManifestFile,
} from './manifest-file.js';
import type { IsNeeded } from './manifest-lines.js';
import {
  emptyManifest,
  filesNamedBy,
  forgottenKey,
  placesOf,
  streamsOf,
  type BundleOptions,
  type FormattedContainer,
  type Manifest,
  type StoredContainer,
  type StoredStream,
} from './manifest.js';
import { recover } from './recovery.js';
import { addedFiles, noteAdded, noteCleanup, STAGING } from './staging.js';
import {
  isOwnedFile,
  OWNED_FOLDERS,
  ownedFilesIn,
  removeFromAside,
  sessionOfStream,
  setAside,
  streamFilesIn,
} from './strays.js';

const LOCK_WAIT_SECONDS = 20;

export class BundleWriter implements Disposable {
  readonly manifest: Manifest;
  readonly diagnostics: Diagnostic[] = [];
  /** The sessions whose files are still to be removed, by this run or by one that was cut short. */
  readonly forgetting: string[];
  /** Whether the bundle has a copy of its last manifest, by which an older bundle.json would have been noticed. */
  readonly hasManifestCopy: boolean;
  /** Of the manifest on disk. */
  #digest: string;
  /** The files that a manifest on disk names. */
  #named: Set<string>;
  /** Files to remove in the end, unless the manifest names them by then. */
  readonly #obsolete: Set<string>;
  /** The containers that are in their places, as last written. Among thousands, a commit changes few. */
  readonly #written = new WeakMap<StoredContainer, FormattedContainer>();
  #begun = false;

  private constructor(
    readonly root: string,
    file: ManifestFile,
    private readonly lock: Lock,
  ) {
    const { manifest, merged, missed, obsolete, forgetting } = recover(root, file);
    this.manifest = manifest;
    this.forgetting = forgetting;
    this.hasManifestCopy = hasManifestCopy(root);
    this.#digest = file.digest;
    this.#named = new Set([
      ...[file.manifest, ...(merged.length > 0 ? [manifest] : [])].flatMap(filesNamedBy),
      manifestCopyPath(file.digest),
    ]);
    this.#obsolete = new Set([...obsolete, ...merged.flatMap((copy) => [copy.path, ...filesNamedBy(copy.manifest)])]);
    if (missed.length > 0) {
      const message = `was not the last one written, as after a sync conflict; it is brought up to date on ${plural(missed.length, 'session')}`;
      this.diagnostics.push(diagnostic('manifest-recovered', join(root, BUNDLE_MANIFEST), message));
    }
    if (merged.length > 0) this.commit();
  }

  /** With `options`, an empty or missing folder becomes a bundle. `isNeeded` picks the containers to parse. */
  static async open(
    root: string,
    options?: BundleOptions,
    { wait = LOCK_WAIT_SECONDS, isNeeded }: { wait?: number; isNeeded?: IsNeeded } = {},
  ): Promise<BundleWriter> {
    let lock: Lock | undefined;
    try {
      if (!isBundle(root) && options) claimFolder(root);
      else if (!isBundle(root)) readManifest(root);
      lock = await Lock.take(root, wait);
      for (const name of [...OWNED_FOLDERS, STAGING]) {
        if (entryAt(join(root, name))?.isDirectory() === false)
          throw new UsageError(`${join(root, name)} is not a plain folder`);
      }
      if (options && !isBundle(root)) {
        makeDir(join(root, STAGING));
        replaceFile(join(root, BUNDLE_MANIFEST), formatManifest(emptyManifest(options)), { via: join(root, STAGING) });
      }
      const file = isNeeded ? readManifestPart(root, options?.installation, isNeeded) : readManifest(root);
      return new BundleWriter(root, file, lock);
    } catch (error) {
      lock?.[Symbol.dispose]();
      throw error instanceof UsageError ? error : new UsageError(`cannot write to ${root}: ${causeOf(error)}`);
    }
  }

  /** Whether there is something to commit or to clear. */
  get busy(): boolean {
    return entryAt(join(this.root, STAGING)) !== undefined;
  }

  /** Call it, before `begin`, when files that were on the disk already have been added to the manifest. */
  adopt(): void {
    for (const path of filesNamedBy(this.manifest)) this.#named.add(path);
    this.commit();
  }

  /** Call it before any file is added. */
  begin(): void {
    if (this.#begun) return;
    const { others } = this.manifest;
    const pending = new Set([...this.#obsolete, ...addedFiles(this.root)]);
    const forgotten = new Set(this.manifest.forgotten);
    const strays = (others?.size ? streamFilesIn(this.root, (id) => !others.has(id)) : ownedFilesIn(this.root)).filter(
      (path) => {
        if (this.#named.has(path) || pending.has(path)) return false;
        const id = sessionOfStream(path);
        if (id === undefined || !forgotten.has(forgottenKey(id))) return true;
        this.#obsolete.add(path);
        if (!this.forgetting.includes(id)) this.forgetting.push(id);
        return false;
      },
    );
    if (strays.length > 0) this.diagnostics.push(setAside(this.root, strays));
    makeDir(join(this.root, STAGING));
    this.#begun = true;
  }

  /**
   * Moves streams to where they belong and writes the manifest. A stream that replaces another takes two
   * rounds: the manifest first names it in the staging folder, which frees its place, and then in that place.
   */
  commit(): void {
    this.begin();
    for (let waiting = true; waiting;) {
      this.lock.renew();
      const unsettled = [...this.manifest.containers.values()].filter((container) => !this.#written.has(container));
      const moves = unsettled.flatMap(placesOf).filter(({ stream, place }) => stream.path !== place);
      const free = moves.filter(({ place }) => !this.#named.has(place));
      const blocked = moves.filter(({ place }) => this.#named.has(place));
      noteAdded(
        this.root,
        free.map(({ place }) => place),
      );
      for (const { stream, place } of free) {
        this.#place(stream.path, place);
        stream.path = place;
      }
      // The only copy of earlier history is about to be replaced, so these must survive a power cut.
      for (const { stream } of blocked) syncToDisk(inside(this.root, stream.path));
      // Two streams that a foreign manifest has in each other's place stay where they are.
      waiting = this.#writeManifest(new Set(blocked.map(({ stream }) => stream))) && blocked.length > 0;
    }
  }

  /** Removes replaced files, and the leftovers of this run and of any that was cut short. */
  sweep(): void {
    this.lock.renew();
    const doomed = [...this.#obsolete, ...addedFiles(this.root)].filter((path) => !this.#named.has(path));
    const others = [...(this.manifest.others?.values() ?? [])];
    const isShared = (path: string): boolean =>
      path.startsWith('blobs/') && others.some(({ entry }) => entry.includes(basename(path)));
    for (const path of new Set(doomed.filter((each) => isOwnedFile(each) && !isShared(each)))) {
      rmSync(inside(this.root, path), { force: true });
      for (let folder = dirname(path); folder !== '.' && removeIfEmpty(join(this.root, folder));)
        folder = dirname(folder);
    }
    for (const id of this.forgetting.filter((each) => !this.manifest.containers.has(each))) {
      removeFromAside(this.root, id);
      clearCaches(id);
    }
    const waiting = listDir(join(this.root, STAGING)).map(({ name }) => `${STAGING}/${name}`);
    for (const path of waiting.filter((each) => !this.#named.has(each)))
      rmSync(join(this.root, path), { recursive: true });
    removeIfEmpty(join(this.root, STAGING));
  }

  [Symbol.dispose](): void {
    this.lock[Symbol.dispose]();
  }

  #place(from: string, to: string): void {
    const [source, target] = [inside(this.root, from), inside(this.root, to)];
    makeDir(dirname(target));
    if (!this.#named.has(from)) {
      renameSync(source, target);
      return;
    }
    // The manifest on disk still names the source, so it has to be in both places for now.
    const twin = join(this.root, STAGING, 'twin');
    rmSync(twin, { force: true });
    try {
      linkSync(source, twin);
    } catch (error) {
      if (!isFileFault(error)) throw error;
      // FAT and some network file systems have no hard links.
      copyFileSync(source, twin);
      syncToDisk(twin);
    }
    renameSync(twin, target);
  }

  /** Returns whether the files that are named have changed. */
  #writeManifest(waiting: ReadonlySet<StoredStream>): boolean {
    const text = formatManifest(this.manifest, (container) => {
      const formatted = this.#written.get(container) ?? formatContainer(container, this.manifest.options.installation);
      if (!streamsOf(container).some((stream) => waiting.has(stream))) this.#written.set(container, formatted);
      return formatted;
    });
    const digest = sha256(text);
    const [copy, via] = [manifestCopyPath(digest), join(this.root, STAGING)];
    const named = new Set([...filesNamedBy(this.manifest), copy]);
    const released = [...this.#named].filter((path) => !named.has(path));
    for (const path of released) this.#obsolete.add(path);
    const obsolete = [...this.#obsolete].filter((path) => !named.has(path));
    noteCleanup(this.root, digest, { obsolete, forgetting: this.forgetting });

    if (!entryAt(join(this.root, copy))?.isFile() || extentOf(join(this.root, copy)).sha256 !== digest) {
      makeDir(join(this.root, MANIFEST_COPIES));
      replaceFile(join(this.root, copy), text, { via });
    }
    if (digest !== this.#digest) replaceFile(join(this.root, BUNDLE_MANIFEST), text, { via, durable: true });
    [this.#named, this.#digest] = [named, digest];
    syncToDisk(this.root, 'folder');
    for (const path of obsolete)
      if (path.startsWith(MANIFEST_COPIES) && isOwnedFile(path)) rmSync(join(this.root, path), { force: true });
    return released.length > 0;
  }
}

function removeIfEmpty(folder: string): boolean {
  try {
    rmdirSync(folder);
    return true;
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST', 'ENOENT'].includes(errorCode(error) ?? '')) throw error;
    return errorCode(error) === 'ENOENT';
  }
}

function claimFolder(root: string): void {
  if (entryAt(root)?.isDirectory() === false) throw new UsageError(`${root} is not a folder`);
  makeDir(root);
  const foreign = listDir(root).find(
    ({ name }) => !CLAIM.test(name) && ![STAGING, '.DS_Store', 'lost+found'].includes(name),
  );
  // Another export may just have made it a bundle.
  if (!foreign || isBundle(root)) return;
  if (foreign.name === MANIFEST_COPIES) readManifest(root);
  throw new UsageError(
    `${root} is not empty and is not a bundle (it holds ${JSON.stringify(foreign.name)}); choose a new or empty folder`,
  );
}
