// Joins a converted copy of a container to what the bundle holds. A stream or file goes only if another has all of it.
import { join } from 'node:path';
import {
  blobPath,
  hexOf,
  originalOf,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from '../../archive/manifest.js';
import { MAIN, mainFirst } from '../../asr/reference.js';
import { sortedBy, uniqueBy } from '../../base/collections.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { fileStartsWith } from '../../base/input-file.js';
import { entryAt } from '../../base/paths.js';
import { beginsWith } from '../../catalog/same-lines.js';
import { nativeLines } from '../../catalog/stored-lane.js';
import { journalPath, type Container } from '../../kimi/home/container.js';
import type { Conversion } from './convert.js';
import { rescueLines } from './damaged-stream.js';
import type { Standing } from './standing.js';
import type { Target } from './stream-sink.js';

export interface Merge {
  stored: StoredContainer;
  diagnostics: Diagnostic[];
}

export function mergeCopy(
  held: StoredContainer,
  copy: { container: Container; conversion: Conversion; standing: Standing },
  target: Target,
): Merge {
  return new Merger(held, copy.container, copy.conversion, copy.standing, target).run();
}

class Merger {
  readonly #diagnostics: Diagnostic[] = [];
  readonly #fresh: StoredContainer;
  readonly #streams: Map<string, StoredStream>;
  readonly #files: Map<string, StoredFile>;
  /** Whether the copy's `main` and the bundle's have gone different ways. Each then has subagents of its own. */
  #isOtherHistory = false;
  #superseded: StoredStream[];
  #supersededFiles: StoredFile[];

  constructor(
    private readonly held: StoredContainer,
    private readonly container: Container,
    private readonly conversion: Conversion,
    private readonly standing: Standing,
    private readonly target: Target,
  ) {
    this.#fresh = conversion.stored;
    this.#streams = new Map(held.streams.map((stream) => [stream.agentId, stream]));
    this.#files = new Map(held.files.map((file) => [file.path, file]));
    this.#superseded = [...held.superseded];
    this.#supersededFiles = [...held.supersededFiles];
  }

  run(): Merge {
    const [held, fresh] = [this.held, this.#fresh];
    for (const stream of mainFirst(fresh.streams)) this.#addStream(stream);
    if (this.#isOtherHistory && this.standing === 'leads') this.#supersedeUnlisted();
    for (const backup of fresh.superseded) this.#addVersion(backup);
    for (const file of fresh.files) this.#addFile(file);
    // A state that is merely older is no history. One that came with new lines may be later than its clock says.
    if (fresh.streams.some(({ journal }) => held.streams.every((old) => old.journal.sha256 !== journal.sha256)))
      this.#supersededFiles.push(...fresh.supersededFiles);
    const leads = this.standing === 'leads' && fresh.streams.length > 0;
    if (leads && fresh.state?.sound && !this.conversion.hasHeldState && !this.#isNew(fresh.state.path))
      this.#files.delete(fresh.state.path);

    const entry = leads ? fresh : held;
    const stored: StoredContainer = {
      ...entry,
      // An archive has no index row, and must not take away the one that a home gave.
      indexRows: entry.indexRows.length > 0 ? entry.indexRows : held.indexRows,
      lastWritten: this.standing === 'trails' ? held.lastWritten : (fresh.lastWritten ?? held.lastWritten),
      markers: held.markers,
      recalled: held.recalled,
      files: sortedBy(this.#files.values(), ({ path }) => path),
      streams: sortedBy(this.#streams.values(), ({ agentId }) => agentId),
      superseded: uniqueBy(this.#superseded, ({ sha256 }) => sha256),
      supersededFiles: uniqueBy(this.#supersededFiles, ({ path, blob }) => path + blob),
    };
    return { stored, diagnostics: this.#diagnostics };
  }

  #isNew(path: string): boolean {
    return this.#fresh.files.some((file) => file.path === path);
  }

  #extends(fresh: StoredStream | StoredFile, old: StoredStream | StoredFile): boolean {
    return this.conversion.extended.get(fresh)?.includes(old) === true;
  }

  #holdsLinesOf(whole: StoredStream, part: StoredStream): boolean {
    const { store, profile } = this.target;
    return (
      [whole, part].every((stream) => store.hasStream(stream)) &&
      beginsWith(nativeLines(store, whole, profile), nativeLines(store, part, profile))
    );
  }

  #addStream(fresh: StoredStream): void {
    const current = this.#streams.get(fresh.agentId);
    if (this.standing === 'trails' && (current || this.#isOtherHistory)) {
      if (current && this.#holdsLinesOf(current, fresh)) return;
      this.#isOtherHistory ||= fresh.agentId === MAIN;
      const versions = this.#superseded.filter(({ agentId }) => agentId === fresh.agentId);
      if (versions.some((version) => this.#holdsLinesOf(version, fresh))) return;
      this.#addVersion(fresh);
      this.#tell(fresh, 'has lines that the later copy in the bundle has not; they are kept as superseded');
      return;
    }
    if (this.standing === 'adds' && current?.sha256 === fresh.sha256 && this.target.store.hasStream(current)) return;
    this.#streams.set(fresh.agentId, fresh);
    this.#dropVersionsWithin(fresh);
    const raw = this.#files.get(journalPath(fresh.agentId));
    if (raw && !this.#isNew(raw.path)) {
      this.#files.delete(raw.path);
      if (!this.#extends(fresh, raw)) this.#supersededFiles.push(raw);
    }
    if (!current) return;

    const hasLines = this.#extends(fresh, current) || this.#holdsLinesOf(fresh, current);
    this.#isOtherHistory ||= !hasLines && fresh.agentId === MAIN;
    if (hasLines && !(this.held.state?.sound && !this.#fresh.state?.sound)) this.#drop(current, fresh);
    else if (entryAt(this.target.store.locate(current.path))) {
      this.#superseded.push(current);
      const why = hasLines ? 'has lost its state' : 'was rewritten or cut';
      this.#tell(fresh, `${why} since the last export; the earlier stream is kept as superseded`);
    } else {
      const path = this.target.store.locate(current.path);
      this.#diagnostics.push(diagnostic('bundle-damaged', path, 'is missing, so its history cannot be kept'));
    }
  }

  #supersedeUnlisted(): void {
    const { listedAgents } = this.conversion;
    for (const stream of listedAgents ? this.held.streams : []) {
      if (listedAgents?.includes(stream.agentId) || this.#streams.get(stream.agentId) !== stream) continue;
      this.#streams.delete(stream.agentId);
      this.#superseded.push(stream);
    }
  }

  /** It takes the place of an earlier version that it extends, so that each version keeps its number. */
  #addVersion(fresh: StoredStream): void {
    const at = this.#superseded.findIndex((old) => this.#extends(fresh, old));
    const before = this.#superseded;
    this.#dropVersionsWithin(fresh);
    if (before.some((old) => old.backup && !this.#superseded.includes(old))) fresh.backup = true;
    this.#superseded.splice(at < 0 ? this.#superseded.length : at, 0, fresh);
  }

  /** While the state is broken, an earlier stream may have the only sound one. */
  #dropVersionsWithin(fresh: StoredStream): void {
    const isWithin = (old: StoredStream): boolean =>
      this.#extends(fresh, old) && (this.#fresh.state?.sound === true || old.backup === true);
    for (const old of this.#superseded.filter(isWithin)) this.#drop(old, fresh);
    this.#superseded = this.#superseded.filter((old) => !isWithin(old));
  }

  /** The manifest says that `fresh` has all of `old`. The file itself has the last word. */
  #drop(old: StoredStream, fresh: StoredStream): void {
    const rescued = rescueLines(old, fresh, this.target);
    if (!rescued) return;
    this.#supersededFiles.push(rescued);
    const message = `was not the stream that the manifest named, and had lines of its own; it is kept as ${blobPath(rescued.blob)}`;
    this.#diagnostics.push(diagnostic('set-aside', this.target.store.locate(old.path), message));
  }

  #addFile(fresh: StoredFile): void {
    const { path } = fresh;
    const current = this.#files.get(path);
    // A restored file has the markers, and the entry knows what they stand for.
    if (current?.redacted && current.blob === fresh.blob && !fresh.redacted) return;
    const isState = path === this.#fresh.state?.path && this.#fresh.state.sound;
    // A journal travels as a file only beside its own stream.
    const lane = this.#fresh.streams.find(({ agentId }) => journalPath(agentId) === path);
    const replaces = lane
      ? this.#streams.get(lane.agentId) === lane
      : this.standing === 'leads' || (!isState && (!current || this.#extends(fresh, current)));
    if (current && !lane && !(isState && replaces) && this.#hasMoreThan(current, fresh)) return;
    if (!replaces && isState) return;

    this.#supersededFiles = this.#supersededFiles.filter((old) => !this.#extends(fresh, old) || !replaces);
    if (!replaces) this.#supersededFiles.push(fresh);
    else {
      this.#files.set(path, fresh);
      if (current && !isState && !this.#extends(fresh, current)) this.#supersededFiles.push(current);
    }
  }

  /** Whether the copy's file is only the start of the bundle's, and nothing says that it is the later one. */
  #hasMoreThan(current: StoredFile, fresh: StoredFile): boolean {
    const isLater = this.standing === 'leads' && this.#fresh.updatedAt !== this.held.updatedAt;
    const { store } = this.target;
    return (
      !isLater &&
      originalOf(fresh).size < originalOf(current).size &&
      store.hasBlob(current.blob) &&
      fileStartsWith(store.locate(blobPath(current.blob)), { size: fresh.size, sha256: hexOf(fresh.blob) })
    );
  }

  #tell({ agentId }: StoredStream, message: string): void {
    this.#diagnostics.push(diagnostic('superseded', join(this.container.dir, journalPath(agentId)), message));
  }
}
