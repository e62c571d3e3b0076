// Changes a bundle so that bundle.json names only whole files at every moment.
import { copyFileSync, linkSync, mkdtempSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { causeOf, diagnostic, plural, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { extentOf, sha256 } from '../base/input-file.js';
import { makeDir, replaceFile, syncToDisk } from '../base/output-file.js';
import { entryAt, inside, listDir, walk } from '../base/paths.js';
import { BUNDLE_MANIFEST } from '../kimi/sources.js';
import { CLAIM, Lock } from './lock.js';
import { formatManifest, readManifest } from './manifest-file.js';
import {
  blobPath,
  emptyManifest,
  factBlobsOf,
  pathsOf,
  placesOf,
  type BundleOptions,
  type Manifest,
} from './manifest.js';

/** New files wait here. While it exists, a run is under way or was cut short. */
export const STAGING = '.staging';
const OWNED_FOLDERS = ['sessions', 'superseded', 'blobs', STAGING];
const OWNED_FILE = /^(?:(?:sessions|superseded)\/[^/]+\/[^/]+\.jsonl|blobs\/sha256\/[0-9a-f]{64}|\.staging\/.*)$/;
const LOCK_WAIT_SECONDS = 20;

export const isBundle = (root: string): boolean => entryAt(join(root, BUNDLE_MANIFEST)) !== undefined;

export class BundleWriter implements Disposable {
  readonly diagnostics: Diagnostic[] = [];
  /** The files that the manifest on disk names. */
  #named: Set<string>;

  private constructor(
    readonly root: string,
    readonly manifest: Manifest,
    private readonly lock: Lock,
  ) {
    this.#named = namedBy(manifest);
  }

  /** With `options`, an empty or missing folder becomes a bundle. */
  static async open(root: string, options?: BundleOptions, waitSeconds = LOCK_WAIT_SECONDS): Promise<BundleWriter> {
    let lock: Lock | undefined;
    try {
      if (!options) readManifest(root);
      else if (!isBundle(root)) claimFolder(root);
      lock = await Lock.take(root, waitSeconds);
      for (const name of OWNED_FOLDERS) {
        if (entryAt(join(root, name))?.isDirectory() === false)
          throw new UsageError(`${join(root, name)} is not a plain folder`);
      }
      const fresh = options && !isBundle(root);
      const writer = new BundleWriter(root, fresh ? emptyManifest(options) : readManifest(root), lock);
      if (fresh) writer.commit();
      return writer;
    } catch (error) {
      lock?.[Symbol.dispose]();
      throw error instanceof UsageError ? error : new UsageError(`cannot write to ${root}: ${causeOf(error)}`);
    }
  }

  /** Whether there is something to commit or to clear. */
  get busy(): boolean {
    return entryAt(join(this.root, STAGING)) !== undefined;
  }

  /** Call it before any file is added. */
  begin(): void {
    if (!this.busy) this.#setAsideStrays();
    makeDir(join(this.root, STAGING));
  }

  /**
   * Moves streams to where they belong and writes the manifest. A stream that replaces another takes two
   * rounds: the manifest first names it in the staging folder, which frees its place, and then in that place.
   */
  commit(): void {
    this.begin();
    for (let waiting = true, round = 0; waiting; round++) {
      this.lock.renew();
      waiting = false;
      const freed: string[] = [];
      for (const { stream, place } of [...this.manifest.containers.values()].flatMap(placesOf)) {
        if (stream.path === place) continue;
        if (this.#named.has(place) && round < 2) {
          // The only copy of earlier history is about to be replaced, so this one must survive a power cut.
          freed.push(inside(this.root, stream.path));
          waiting = true;
        } else {
          this.#place(stream.path, place);
          stream.path = place;
        }
      }
      for (const path of freed) syncToDisk(path);
      this.#writeManifest();
    }
  }

  /** Removes what the manifest on disk does not name: replaced files, and the leftovers of a run that was cut short. */
  sweep(): void {
    this.lock.renew();
    for (const name of OWNED_FOLDERS) if (entryAt(join(this.root, name))) this.#sweep(name);
  }

  [Symbol.dispose](): void {
    this.lock[Symbol.dispose]();
  }

  /** While no run is under way, a file that the manifest does not name is no leftover of ours, and must not be swept. */
  #setAsideStrays(): void {
    const strays = OWNED_FOLDERS.filter((name) => entryAt(join(this.root, name)))
      .flatMap((name) => Array.from(walk(this.root, name), ({ path }) => path))
      .filter((path) => OWNED_FILE.test(path) && !this.#named.has(path));
    if (strays.length === 0) return;
    const aside = mkdtempSync(join(this.root, 'unlisted-'));
    for (const path of strays) {
      makeDir(dirname(join(aside, path)));
      renameSync(join(this.root, path), join(aside, path));
    }
    const message = `now holds ${plural(strays.length, 'file')} that ${BUNDLE_MANIFEST} did not list. Was it replaced, or were two bundles copied together?`;
    this.diagnostics.push(diagnostic('set-aside', aside, message));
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
    } catch {
      // FAT and some network file systems have no hard links.
      copyFileSync(source, twin);
      syncToDisk(twin);
    }
    renameSync(twin, target);
  }

  #writeManifest(): void {
    const [path, text] = [join(this.root, BUNDLE_MANIFEST), formatManifest(this.manifest)];
    if (entryAt(path)?.size === Buffer.byteLength(text) && extentOf(path).sha256 === sha256(text)) return;
    replaceFile(path, text, { via: join(this.root, STAGING), durable: true });
    this.#named = namedBy(this.manifest);
    syncToDisk(this.root, 'folder');
  }

  #sweep(folder: string): boolean {
    let empty = true;
    for (const entry of listDir(join(this.root, folder))) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) empty = this.#sweep(path) && empty;
      else if (OWNED_FILE.test(path) && !this.#named.has(path)) rmSync(join(this.root, path));
      else empty = false;
    }
    if (empty) rmdirSync(join(this.root, folder));
    return empty;
  }
}

const namedBy = (manifest: Manifest): Set<string> =>
  new Set([
    ...[...manifest.containers.values()].flatMap(pathsOf),
    ...factBlobsOf(manifest).map(({ blob }) => blobPath(blob)),
  ]);

function claimFolder(root: string): void {
  if (entryAt(root)?.isDirectory() === false) throw new UsageError(`${root} is not a folder`);
  makeDir(root);
  const foreign = listDir(root).find(
    ({ name }) => !CLAIM.test(name) && ![STAGING, '.DS_Store', 'lost+found'].includes(name),
  );
  // Another export may just have made it a bundle.
  if (foreign && !isBundle(root)) {
    throw new UsageError(
      `${root} is not empty and is not a bundle (it holds ${JSON.stringify(foreign.name)}); choose a new or empty folder`,
    );
  }
}
