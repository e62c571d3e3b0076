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
import { isKeyed, isSameDigest } from '../../archive/source-digest.js';
import { MAIN, mainFirst } from '../../asr/reference.js';
import { sortedBy, uniqueBy } from '../../base/collections.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { fileStartsWith } from '../../base/input-file.js';
import { entryAt } from '../../base/paths.js';
import { credibleTime } from '../../base/time.js';
import { chooseCopy, isLater } from '../../catalog/choose-copy.js';
import { beginsWith, isSameLine, standsFor } from '../../catalog/same-lines.js';
import { journalExtends, nativeLines } from '../../catalog/stored-lane.js';
import { describe, journalPath, type Container } from '../../kimi/home/container.js';
import { isReplacedCopy } from '../../kimi/home/copies.js';
import { readState } from '../../kimi/home/state-file.js';
import type { SourceLine } from '../../kimi/lines/journal.js';
import { listedAgents } from '../../kimi/state.js';
import { MARKER_START } from '../../redact/marker.js';
import type { Conversion } from './convert.js';
import { rescueLines } from './damaged-stream.js';
import type { Target } from './stream-sink.js';

/**
 * `current`: the copy takes the place of the bundle's. `older-state`: its journals have all that the bundle's have, but
 * the bundle's state is later. `older`: the bundle's stays current, and whatever only the copy has is kept beside it.
 */
export type Rank = 'current' | 'older-state' | 'older';

export function rankOf(copy: Container, held: StoredContainer, { store, profile }: Target): Rank {
  if (isReplacedCopy(copy)) return 'older';
  const state = readState(copy.dir).value;
  const { updatedAt } = describe(copy, state);
  // Kimi cuts its journals, so a copy that is not behind in time is current whatever it lacks.
  if (updatedAt === undefined || !isLater(held.updatedAt, updatedAt)) return 'current';
  const present = new Set(copy.lanes.map(({ agentId }) => agentId));
  const isExtended = (stream: StoredStream): boolean =>
    !present.has(stream.agentId) || journalExtends(join(copy.dir, journalPath(stream.agentId)), store, stream, profile);
  const { used } = chooseCopy<'held' | 'copy'>('held', 'copy', {
    holds: (whole) => whole === 'copy' && held.streams.every(isExtended),
    timeOf: (each) => (each === 'held' ? held.updatedAt : updatedAt),
  });
  if (used === 'held') return 'older';
  // A state that knows of an agent which the bundle has never seen cannot be the earlier one.
  const known = new Set(held.streams.map(({ agentId }) => agentId));
  const isAhead = listedAgents(state).some((agentId) => present.has(agentId) && !known.has(agentId));
  return isAhead || credibleTime(updatedAt) === undefined ? 'current' : 'older-state';
}

export interface Merge {
  stored: StoredContainer;
  diagnostics: Diagnostic[];
}

export function mergeCopy(
  held: StoredContainer,
  copy: { container: Container; conversion: Conversion; rank: Rank },
  target: Target,
): Merge {
  return new Merger(held, copy.container, copy.conversion, copy.rank, target).run();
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
    private readonly rank: Rank,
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
    if (this.#isOtherHistory && this.rank === 'current') this.#supersedeUnlisted();
    for (const backup of fresh.superseded) this.#addVersion(backup);
    for (const file of fresh.files) this.#addFile(file);
    // A state that is merely older is no history. One that came with new lines may be later than its clock says.
    if (
      fresh.streams.some(({ journal }) =>
        held.streams.every((old) => !isSameDigest(old.journal.sha256, journal.sha256)),
      )
    )
      this.#supersededFiles.push(...fresh.supersededFiles);
    const isCurrent = this.rank === 'current' && fresh.streams.length > 0;
    if (isCurrent && fresh.state?.sound && !this.conversion.hasHeldState && !this.#isNew(fresh.state.path))
      this.#files.delete(fresh.state.path);

    const lost = held.lost?.filter((stream) => !this.#bringsBack(stream));
    const entry = isCurrent ? fresh : held;
    const stored: StoredContainer = {
      ...entry,
      // An archive has no index row, and must not take away the one that a home gave.
      indexRows: entry.indexRows.length > 0 ? entry.indexRows : held.indexRows,
      lastWritten: this.rank === 'older' ? held.lastWritten : (fresh.lastWritten ?? held.lastWritten),
      markers: held.markers,
      recalled: held.recalled,
      files: sortedBy(this.#files.values(), ({ path }) => path),
      streams: sortedBy(this.#streams.values(), ({ agentId }) => agentId),
      superseded: uniqueBy(this.#superseded, ({ sha256 }) => sha256),
      supersededFiles: uniqueBy(this.#supersededFiles, ({ path, blob }) => path + blob),
      lost: lost?.length ? lost : undefined,
    };
    return { stored, diagnostics: this.#diagnostics };
  }

  /** Whether the copy has the lines of a stream that a merge lost. */
  #bringsBack(lost: StoredStream): boolean {
    const { store, profile } = this.target;
    return (
      this.#fresh.streams.some(({ agentId }) => agentId === lost.agentId) &&
      journalExtends(join(this.container.dir, journalPath(lost.agentId)), store, lost, profile)
    );
  }

  #isNew(path: string): boolean {
    return this.#fresh.files.some((file) => file.path === path);
  }

  #extends(fresh: StoredStream | StoredFile, old: StoredStream | StoredFile): boolean {
    if (this.conversion.extended.get(fresh)?.includes(old)) return true;
    // Another machine's key may have made the digest.
    const isLane = 'journal' in fresh && 'journal' in old && fresh.agentId === old.agentId;
    return isLane && isKeyed(old.journal.sha256) && this.#holdsLinesOf(fresh, old);
  }

  /** One of the two is the copy's. That has a marker for all that is known to be secret, so its plain text is other text. */
  #holdsLinesOf(whole: StoredStream, part: StoredStream): boolean {
    const { store, profile, redactor } = this.target;
    const isWholeFresh = this.conversion.extended.has(whole);
    const agree = (one: SourceLine, other: SourceLine): boolean => {
      const [fresh, held] = isWholeFresh ? [one, other] : [other, one];
      const displaced: string[] = [];
      standsFor(held, fresh, (marker, text) => text.includes(MARKER_START) || displaced.push(marker));
      return isSameLine(one, other) && displaced.every((marker) => redactor?.known.exempt.includes(marker));
    };
    return (
      [whole, part].every((stream) => store.hasStream(stream)) &&
      beginsWith(nativeLines(store, whole, profile), nativeLines(store, part, profile), agree)
    );
  }

  #addStream(fresh: StoredStream): void {
    const current = this.#streams.get(fresh.agentId);
    if (this.rank === 'older' && (current || this.#isOtherHistory)) {
      if (current && this.#holdsLinesOf(current, fresh)) return;
      this.#isOtherHistory ||= fresh.agentId === MAIN;
      const versions = this.#superseded.filter(({ agentId }) => agentId === fresh.agentId);
      if (versions.some((version) => this.#holdsLinesOf(version, fresh))) return;
      this.#addVersion(fresh);
      this.#tell(fresh, 'has lines that the later copy in the archive has not; they are kept as an earlier version');
      return;
    }
    if (this.rank === 'older-state' && current?.sha256 === fresh.sha256 && this.target.store.hasStream(current)) return;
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
      this.#tell(fresh, `${why} since the last export; the earlier version is kept`);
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
    const message = `was not the file that bundle.json named, and had lines of its own; it is kept as ${blobPath(rescued.blob)}`;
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
      : this.rank === 'current' || (!isState && (!current || this.#extends(fresh, current)));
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
    const isNewer = this.rank === 'current' && this.#fresh.updatedAt !== this.held.updatedAt;
    const { store } = this.target;
    return (
      !isNewer &&
      originalOf(fresh).size < originalOf(current).size &&
      store.hasBlob(current.blob) &&
      fileStartsWith(store.locate(blobPath(current.blob)), { size: fresh.size, sha256: hexOf(fresh.blob) })
    );
  }

  #tell({ agentId }: StoredStream, message: string): void {
    this.#diagnostics.push(diagnostic('superseded', join(this.container.dir, journalPath(agentId)), message));
  }
}
