// The commit protocol. At every moment, and after a kill or a power cut, bundle.json names only whole files.
//
// New streams wait in the staging folder, and new blobs in their places. Each is flushed to the disk while the run goes
// on. A commit then moves the streams into place, writes the parts of the manifest that have changed, and last replaces
// bundle.json, and each of these steps is on the disk before the next begins. A stream that replaces another takes two
// rounds: the manifest first names it in the staging folder, which frees its place, and then in that place. What the
// manifest has let go of is removed in the end, and only if a run of ours noted it. Any other file is set aside.
import { copyFileSync, linkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BUNDLE_MANIFEST } from '../asr/model.js';
import { clearCaches } from '../base/cache.js';
import { groupBy, uniqueBy } from '../base/collections.js';
import { causeOf, diagnostic, isFileFault, unlessFileFault, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { Flusher } from '../base/flusher.js';
import { sha256 } from '../base/input-file.js';
import { makeDir, OutputFile, replaceFile, syncToDisk } from '../base/output-file.js';
import { entryAt, inside, listDir } from '../base/paths.js';
import { remove, rename } from '../base/system.js';
import { foldersAbove, protectFromGit, removeWithFolders, requireEmpty } from './folder.js';
import { Lock } from './lock.js';
import { formatContainer, formatManifest, readManifest, refusalOf, type ParsedManifest } from './manifest-file.js';
import type { IsNeeded } from './manifest-lines.js';
import {
  emptyManifest,
  filesNamedBy,
  folderOf,
  forgettingOf,
  keyOf,
  LAYOUT,
  pathsOf,
  placesOf,
  streamsOf,
  type BundleOptions,
  type ContainerName,
  type FormattedContainer,
  type Manifest,
  type StoredContainer,
  type StoredStream,
} from './manifest.js';
import {
  containerPart,
  digestOfParts,
  isBundle,
  listParts,
  otherParts,
  overwrittenError,
  overwrittenParts,
  PARTS,
  subjectOfPart,
  type Part,
} from './parts.js';
import { readContents, type Contents } from './rebuild.js';
import { noteCommit, noteRemovable, readRemovable, STAGING } from './staging.js';
import {
  containerOfStream,
  isOwnedFile,
  OWNED_FOLDERS,
  ownedFilesIn,
  removeFromAside,
  setAside,
  streamFilesOf,
} from './strays.js';

const LOCK_WAIT_SECONDS = 20;

export interface WriterOptions {
  /** With these, an empty or missing folder becomes a bundle. */
  create?: BundleOptions;
  wait?: number;
  /** Picks the containers to parse. */
  isNeeded?: IsNeeded;
}

export class BundleWriter implements AsyncDisposable {
  readonly manifest: Manifest;
  readonly diagnostics: Diagnostic[] = [];
  readonly #flusher = new Flusher();
  /** Of bundle.json on the disk. */
  #digest: string;
  /** The files that a manifest on the disk names. */
  #named: Set<string>;
  /** Those that are known to be on the disk for good. Releases before 0.3.0 did not flush them all. */
  #flushed: ReadonlySet<string>;
  #parts: Set<string>;
  /** The part of each container, and the file in which a new one waits. */
  readonly #partOf = new WeakMap<StoredContainer, string>();
  readonly #waitingParts = new Map<string, string>();
  /** The containers that are in their places, as last written. Among thousands, a commit changes few. */
  readonly #written = new WeakMap<StoredContainer, FormattedContainer>();
  /** The subjects of the parts that this run has parsed, if it has not parsed all. */
  readonly #parsedSubjects: Set<string>;
  /** They stay where they are, so that every run reports them. */
  readonly #overwritten: string[];
  #hasBegun = false;
  /** Parts have been written that bundle.json does not agree with yet. */
  #isHalfWay = false;

  private constructor(
    readonly root: string,
    file: ParsedManifest,
    { manifest, parts }: Contents,
    private readonly lock: Lock,
  ) {
    this.manifest = manifest;
    this.#digest = file.digest;
    this.#parts = new Set(parts);
    const listed = file.manifest ? filesNamedBy(file.manifest) : [];
    this.#named = new Set(manifest === file.manifest ? listed : [...listed, ...filesNamedBy(manifest)]);
    this.#flushed = new Set(file.manifest?.layout === LAYOUT ? listed : []);
    this.#parsedSubjects = new Set(Array.from(manifest.containers.values(), folderOf));
    this.#overwritten = overwrittenParts(root);
    this.diagnostics.push(...this.#overwritten.map((path) => overwrittenError(root, path)));
  }

  static async open(
    root: string,
    { create, wait = LOCK_WAIT_SECONDS, isNeeded }: WriterOptions = {},
  ): Promise<BundleWriter> {
    let lock: Lock | undefined;
    try {
      if (!isBundle(root)) {
        if (!create) throw refusalOf(root, readManifest(root));
        requireEmpty(root);
        makeDir(root);
      }
      lock = await Lock.take(root, wait);
      for (const name of [...OWNED_FOLDERS, STAGING]) {
        if (entryAt(join(root, name))?.isDirectory() === false)
          throw new UsageError(`${join(root, name)} is not a plain folder`);
      }
      if (create && !isBundle(root)) {
        const via = join(root, STAGING);
        makeDir(via);
        const text = formatManifest({ ...emptyManifest(create), parts: digestOfParts([]) });
        replaceFile(join(root, BUNDLE_MANIFEST), text, { via, durable: true });
        unlessFileFault(() => syncToDisk(dirname(root), 'folder'));
      }
      const [file, contents] = readForWriting(root, isNeeded);
      const writer = new BundleWriter(root, file, contents, lock);
      if (contents.rebuiltFrom) await writer.#takeUp(contents, file);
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

  /** Call it before any file is added. `targets` are the containers that may gain one. */
  begin(targets: readonly ContainerName[] = []): void {
    if (this.#hasBegun && targets.length === 0) return;
    makeDir(join(this.root, STAGING));
    const isPartial = Boolean(this.manifest.others?.size);
    const found = isPartial ? streamFilesOf(this.root, targets) : this.#hasBegun ? [] : ownedFilesIn(this.root);
    const [removable, forgotten] = [new Set(readRemovable(this.root)), new Set(this.manifest.forgotten)];
    const unlisted = found.filter((path) => !this.#named.has(path) && !this.#parts.has(path) && !removable.has(path));
    const isForgotten = (path: string): boolean => {
      const container = containerOfStream(path);
      return container !== undefined && forgettingOf(forgotten, container).length > 0;
    };
    noteRemovable(this.root, unlisted.filter(isForgotten));
    const strays = unlisted.filter((path) => !isForgotten(path) && !this.#overwritten.includes(path));
    if (strays.length > 0) this.diagnostics.push(setAside(this.root, strays));
    this.#hasBegun = true;
  }

  /** Takes a container into the manifest, and has the disk begin on its files. */
  put(container: StoredContainer): void {
    // Packing or cleaning two versions can make them the same, and they would then claim one place.
    container.superseded = uniqueBy(container.superseded, ({ sha256: digest }) => digest);
    const forgetting = forgettingOf(new Set(this.manifest.forgotten), container);
    if (forgetting.length > 0) {
      container.recalled = true;
      this.manifest.forgotten = this.manifest.forgotten.filter((key) => !forgetting.includes(key));
    }
    this.manifest.containers.set(keyOf(container), container);
    for (const path of this.#unflushed(pathsOf(container))) void this.#flusher.start(path);
    this.#pathOfPart(container);
  }

  /** Takes a container out of the manifest, and out of the places that no manifest knows of. */
  forget(container: ContainerName): void {
    this.manifest.containers.delete(keyOf(container));
    noteRemovable(
      this.root,
      this.#overwritten.filter((path) => subjectOfPart(path) === folderOf(container)),
    );
    removeFromAside(this.root, container);
    clearCaches(container.id);
  }

  async commit(): Promise<void> {
    this.begin();
    protectFromGit(this.root);
    for (let isWaiting = true; isWaiting;) {
      await this.#flusher.files(this.#unflushed(filesNamedBy(this.manifest)));
      this.lock.renew();
      const unsettled = [...this.manifest.containers.values()].filter((container) => !this.#written.has(container));
      const moves = unsettled.flatMap(placesOf).filter(({ stream, place }) => stream.path !== place);
      const free = moves.filter(({ place }) => !this.#named.has(place));
      const blocked = moves.filter(({ place }) => this.#named.has(place));
      noteRemovable(
        this.root,
        free.map(({ place }) => place),
      );
      // The manifest on the disk may still name a stream where it is, and two versions of a lane can be one file.
      const users = groupBy(moves, ({ stream }) => stream.path);
      for (const { stream, place } of free) {
        this.#place(stream.path, place, this.#named.has(stream.path) || users.get(stream.path)?.length !== 1);
        stream.path = place;
      }
      const named = new Set(filesNamedBy(this.manifest));
      const released = [...this.#named].filter((path) => !named.has(path));
      await this.#flusher.folders(
        foldersAbove(
          this.root,
          [...named].filter((path) => !this.#flushed.has(path)),
        ),
      );
      noteRemovable(this.root, released);
      const replaced = await this.#writeParts();
      this.#writeManifest(new Set(blocked.map(({ stream }) => stream)));
      this.#named = this.#flushed = named;
      for (const path of replaced) removeWithFolders(this.root, path);
      if (replaced.length > 0) await this.#flusher.folders([join(this.root, PARTS), this.root]);
      this.#isHalfWay = false; // Two streams that a foreign manifest has in each other's place stay where they are.
      isWaiting = released.length > 0 && blocked.length > 0;
    }
  }

  /** Removes replaced files, and the leftovers of this run and of any that was cut short. */
  sweep(): void {
    this.lock.renew();
    const others = [...(this.manifest.others?.values() ?? [])];
    const isNeeded = (path: string): boolean =>
      this.#named.has(path) ||
      this.#parts.has(path) ||
      (path.startsWith('blobs/') && others.some(({ entry }) => entry.includes(basename(path))));
    // After a commit that failed half-way, the next run needs its note, and the files that its parts name.
    if (this.#isHalfWay) return;
    const removable = new Set(readRemovable(this.root).filter((each) => isOwnedFile(each) && !isNeeded(each)));
    // Streams go last, since their paths tell the retry of a killed `forget` which session was meant.
    for (const path of [...removable].sort()) removeWithFolders(this.root, path);
    const waiting = listDir(join(this.root, STAGING)).map(({ name }) => `${STAGING}/${name}`);
    const isInUse = waiting.some((path) => this.#named.has(path));
    for (const path of waiting.filter((each) => !this.#named.has(each)))
      remove(join(this.root, path), { recursive: true });
    if (!isInUse) remove(join(this.root, STAGING), { recursive: true, force: true });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#flusher[Symbol.asyncDispose]();
    this.lock[Symbol.dispose]();
  }

  /** Writes a manifest that was rebuilt from its parts. */
  async #takeUp({ rebuiltFrom = [], problem }: Contents, file: ParsedManifest): Promise<void> {
    const all = [...(file.manifest ? [file.manifest] : []), ...rebuiltFrom];
    makeDir(join(this.root, STAGING));
    noteRemovable(
      this.root,
      all.flatMap(filesNamedBy).filter((path) => !this.#named.has(path)),
    );
    for (const [key, container] of all.flatMap(({ containers }) => [...containers]))
      if (!this.manifest.containers.has(key)) this.forget(container);
    await this.commit();
    if (problem !== undefined)
      this.diagnostics.push(
        diagnostic('manifest-recovered', join(this.root, BUNDLE_MANIFEST), `${problem}; it has been rebuilt`),
      );
  }

  #unflushed(paths: readonly string[]): string[] {
    return paths.filter((path) => !this.#flushed.has(path)).map((path) => inside(this.root, path));
  }

  #place(from: string, to: string, mustStay: boolean): void {
    const [source, target] = [inside(this.root, from), inside(this.root, to)];
    makeDir(dirname(target));
    rename(mustStay ? this.#twinOf(source) : source, target);
    this.#flusher.renamed(source, target);
  }

  #twinOf(source: string): string {
    const twin = join(this.root, STAGING, 'twin');
    remove(twin, { force: true });
    try {
      linkSync(source, twin);
    } catch (error) {
      if (!isFileFault(error)) throw error;
      // FAT and some network file systems have no hard links.
      copyFileSync(source, twin);
      syncToDisk(twin);
    }
    return twin;
  }

  #pathOfPart(container: StoredContainer): string {
    const path = this.#partOf.get(container) ?? this.#stagePart(containerPart(container, this.manifest.options));
    this.#partOf.set(container, path);
    return path;
  }

  #stagePart({ path, text }: Part): string {
    if (this.#parts.has(path) || this.#waitingParts.has(path)) return path;
    using file = new OutputFile(join(this.root, STAGING));
    file.write(text);
    file.end();
    file.keep();
    this.#waitingParts.set(path, file.path);
    void this.#flusher.start(file.path);
    return path;
  }

  /** Returns the parts that the new ones replace. */
  async #writeParts(): Promise<string[]> {
    const { containers, others } = this.manifest;
    const isUnparsed = (path: string): boolean =>
      !path.includes('/+') && !this.#parsedSubjects.has(subjectOfPart(path));
    for (const container of containers.values()) this.#parsedSubjects.add(folderOf(container));
    const wanted = new Set([
      ...(others?.size ? [...this.#parts].filter(isUnparsed) : []),
      ...Array.from(containers.values(), (container) => this.#pathOfPart(container)),
      ...otherParts(this.manifest).map((part) => this.#stagePart(part)),
    ]);
    const replaced = [...this.#parts].filter((path) => !wanted.has(path));
    const changed = new Set(replaced.map(subjectOfPart));
    const fresh = [...this.#waitingParts].filter(([path]) => wanted.has(path));
    const added = [...wanted].filter((path) => !this.#parts.has(path) || changed.has(subjectOfPart(path)));
    await this.#flusher.files(fresh.map(([, waiting]) => waiting));
    noteCommit(this.root, { base: this.#digest, added, replaced });
    this.#isHalfWay = true;
    makeDir(join(this.root, PARTS));
    for (const [path, waiting] of fresh) {
      rename(waiting, join(this.root, path));
      this.#waitingParts.delete(path);
    }
    if (fresh.length > 0) await this.#flusher.folders([join(this.root, PARTS), this.root]);
    this.#parts = wanted;
    return replaced;
  }

  #writeManifest(waiting: ReadonlySet<StoredStream>): void {
    const text = formatManifest({ ...this.manifest, parts: digestOfParts([...this.#parts]) }, (container) => {
      const formatted = this.#written.get(container) ?? formatContainer(container);
      if (!streamsOf(container).some((stream) => waiting.has(stream))) this.#written.set(container, formatted);
      return formatted;
    });
    const [digest, via] = [sha256(text), join(this.root, STAGING)];
    if (digest !== this.#digest) replaceFile(join(this.root, BUNDLE_MANIFEST), text, { via, durable: true });
    this.#digest = digest;
    syncToDisk(this.root, 'folder');
  }
}

/** Only some containers are parsed if bundle.json is in order and no run is pending. */
function readForWriting(root: string, isNeeded: IsNeeded | undefined): [ParsedManifest, Contents] {
  const some = isNeeded && !entryAt(join(root, STAGING)) ? readManifest(root, isNeeded) : undefined;
  const parts = some?.manifest?.layout === LAYOUT ? listParts(root) : [];
  if (some?.manifest?.parts === digestOfParts(parts)) return [some, { manifest: some.manifest, parts }];
  const file = readManifest(root);
  return [file, readContents(root, file, { checksParts: true })];
}
