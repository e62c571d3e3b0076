// A worker's job: compare one container of a bundle with the native files.
import { join, relative } from 'node:path';
import {
  blobPath,
  hexOf,
  originalOf,
  type BundleOptions,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from '../../archive/manifest.js';
import { beginsWithSource, isKeyed, isSameDigest } from '../../archive/source-digest.js';
import { Store } from '../../archive/store.js';
import { causeOf, FileError, type Diagnostic } from '../../base/diagnostics.js';
import { InputFile, sha256, type Extent } from '../../base/input-file.js';
import { entryAt, inside } from '../../base/paths.js';
import { isNewerVersion } from '../../base/version.js';
import { isLater } from '../../catalog/choose-copy.js';
import { sideFilesOf } from '../../catalog/inventory.js';
import { hasSameBytes, standsFor, valuesOf } from '../../catalog/same-lines.js';
import {
  basisOf,
  fileExtends,
  holdsRecordsOf,
  journalExtends,
  nativeLines,
  storedContext,
  storedState,
} from '../../catalog/stored-lane.js';
import { divergedCopies, repairedLanes } from '../../kimi/home/backup.js';
import { backupPath, describe, journalPath, type Container } from '../../kimi/home/container.js';
import { readState, stateForLane } from '../../kimi/home/state-file.js';
import type { SourceLine } from '../../kimi/lines/journal.js';
import { realPathOf } from '../../kimi/redaction/files.js';
import { isRedactionOf } from '../../kimi/redaction/redaction-of.js';
import { isOverwritten } from '../../kimi/side-files.js';
import { checkProjections, WrongProjection } from './projections.js';

/**
 * `behind`: the source has more, and the bundle has all that it had. `gone`: only the bundle has it, intact.
 * `differs`: the two disagree, or the bundle is damaged.
 */
export type Status = 'same' | 'behind' | 'gone' | 'differs';

export interface Difference {
  file: string;
  line: number | null;
  message: string;
}

export interface Comparison {
  sessionId: string;
  /** Null for a side file or the state. */
  agentId: string | null;
  /** Relative to the container. */
  path: string;
  status: Status;
  /** Lines that were compared and agree. */
  lines: number;
  /** Those of them that agree apart from redactions. */
  redactedLines: number;
  /** Set where the source agrees with a superseded version, and not with the current one. */
  superseded?: true;
  /** The first one. */
  difference?: Difference;
}

export interface CompareTask {
  root: string;
  options: BundleOptions;
  stored: StoredContainer;
  container?: Container;
}

export default function compareContainer(task: CompareTask): Comparison[] {
  return new Comparer(task).run();
}

class Comparer {
  readonly #store: Store;
  readonly #results: Comparison[] = [];
  readonly #sideFiles: string[];
  readonly #unlistable: Diagnostic[] = [];

  constructor(private readonly task: CompareTask) {
    this.#store = new Store(task.root);
    this.#sideFiles = task.container ? sideFilesOf(task.container, task.options.verbatim, this.#unlistable) : [];
  }

  run(): Comparison[] {
    const { stored, container } = this.task;
    const { state } = stored;
    for (const stream of stored.streams)
      this.#judge(journalPath(stream.agentId), stream.agentId, (result) => this.#lane(stream, result));
    for (const file of stored.files) this.#judge(file.path, null, (result) => this.#file(file, result));
    if (state && !stored.files.some(({ path }) => path === state.path))
      this.#judge(state.path, null, () => this.#state(state.path, state));
    // Superseded history has no source any more; it can only be sound or not.
    for (const stream of stored.superseded) this.#judge(stream.path, null, () => (this.#requireSound(stream), 'gone'));
    for (const { path, blob } of stored.supersededFiles)
      this.#judge(
        `${path} (earlier version)`,
        null,
        () => (this.#store.requireIntact(blobPath(blob), hexOf(blob)), 'gone'),
      );
    if (!container) return this.#results;

    const held = new Set(this.#results.map(({ path }) => path));
    const unheld = (path: string, agentId: string | null, verdict: (result: Comparison) => Status): void => {
      if (!held.has(path)) this.#judge(path, agentId, verdict);
      held.add(path);
    };
    for (const { agentId } of container.lanes)
      unheld(journalPath(agentId), agentId, (result) => (this.#isSuperseded(agentId, result) ? 'same' : 'behind'));
    for (const agentId of repairedLanes(container))
      unheld(backupPath(agentId), null, (result) => (this.#isSuperseded(agentId, result) ? 'same' : 'behind'));
    for (const { agentId, path } of divergedCopies(container))
      unheld(path, null, () =>
        holdsRecordsOf(join(container.dir, path), agentId, this.#store, stored, this.task.options) ? 'same' : 'behind',
      );
    for (const { path } of stored.files) held.add(this.#realPathOf(path));
    for (const path of this.#sideFiles) unheld(path, null, () => 'behind');
    for (const { file, message } of this.#unlistable.filter(({ severity }) => severity === 'error'))
      this.#judge(relative(container.dir, file), null, () => {
        throw new FileError(file, message);
      });
    return this.#results;
  }

  #judge(path: string, agentId: string | null, verdict: (result: Comparison) => Status): void {
    const { root, stored, container } = this.task;
    const result: Comparison = { sessionId: stored.id, agentId, path, status: 'differs', lines: 0, redactedLines: 0 };
    try {
      result.status = verdict(result);
    } catch (error) {
      const { path: file = root, line = null } = error as Partial<FileError>;
      result.difference = {
        file: container?.zip ? file.replace(container.dir, () => container.zip ?? '') : file,
        line,
        message: causeOf(error),
      };
    }
    this.#results.push(result);
  }

  #realPathOf(path: string): string {
    return realPathOf(path, () => this.#sideFiles);
  }

  /** A copy with an older state has nothing that an export would catch up with. */
  #state(path: string, exported: Extent): Status {
    const { container, stored, options } = this.task;
    const hasSameText = (file: InputFile): boolean =>
      isKeyed(exported.sha256) &&
      file.size === exported.size &&
      isRedactionOf(
        storedState(this.#store, stored, options)?.value ?? null,
        container && readState(container.dir).value,
      );
    const begins = (file: InputFile): boolean => beginsWithSource(file, exported) || hasSameText(file);
    const blob = stored.files.find((file) => file.path === path);
    const status = blob
      ? this.#compareBlob(this.#sourceOf(path), blob, true)
      : compareFile(this.#sourceOf(path), exported.size, begins, true);
    return status === 'behind' && this.#isOlderCopy() ? 'gone' : status;
  }

  #isOlderCopy(): boolean {
    const { container, stored } = this.task;
    return container !== undefined && isLater(stored.updatedAt, describe(container).updatedAt ?? stored.updatedAt);
  }

  #compareBlob(source: string | undefined, stored: StoredFile, overwritten: boolean): Status {
    return compareFile(source, originalOf(stored).size, (file) => fileExtends(file, this.#store, stored), overwritten);
  }

  #sourceOf(path: string): string | undefined {
    const { container } = this.task;
    return container && entryAt(inside(container.dir, path)) ? join(container.dir, path) : undefined;
  }

  #linesOf(stream: StoredStream): Iterable<SourceLine> {
    return nativeLines(this.#store, stream, this.task.options.profile);
  }

  /** A newer release may map a line in ways that this one does not know. */
  #requireSound(stream: StoredStream): void {
    const { stored, options } = this.task;
    this.#store.requireWhole(stream);
    if (!isNewerVersion(stored.writtenBy)) checkProjections(this.#store, stored, stream, options);
  }

  #lane(stream: StoredStream, result: Comparison): Status {
    const source = this.#sourceOf(result.path);
    const damage = this.#store.damageTo(stream.path, stream.sha256);
    if (damage) throw this.#explainDamage(stream, source, result) ?? damage;
    this.#requireSound(stream);
    if (source === undefined) return 'gone';
    try {
      const status = compareLane(this.#linesOf(stream), source, stream.journal, result);
      this.#checkState(stream);
      return status;
    } catch (error) {
      if (error instanceof FileError && error.path === source && this.#isSuperseded(stream.agentId, result))
        return 'same';
      throw error;
    }
  }

  /** Whether the file of `result` is one of a lane's superseded versions. If so, `result` counts its lines. */
  #isSuperseded(agentId: string, result: Comparison): boolean {
    const source = this.#sourceOf(result.path) ?? '';
    using file = new InputFile(source);
    const { stored, options } = this.task;
    const version = stored.superseded.find(
      (old) =>
        old.agentId === agentId &&
        old.journal.size === file.committedSize() &&
        journalExtends(source, this.#store, old, options.profile),
    );
    if (!version) return false;
    Object.assign(result, { lines: 0, redactedLines: 0, superseded: true });
    return compareLane(this.#linesOf(version), source, version.journal, result) === 'same';
  }

  /** While state.json is the one that was exported, the stream's copy of it must agree. */
  #checkState(stream: StoredStream): void {
    const { stored, container, options } = this.task;
    const state = container && readState(container.dir);
    if (!state?.bytes || !isSameDigest(sha256(state.bytes), stored.state?.sha256) || stream.basis !== basisOf(stored))
      return;
    if (!isRedactionOf(storedContext(this.#store, stored, stream, options).state, stateForLane(state, stream.agentId)))
      throw new FileError(this.#store.locate(stream.path), `its copy of ${state.path} differs`, stream.recordCount);
  }

  #file(file: StoredFile, result: Comparison): Status {
    this.#store.requireIntact(blobPath(file.blob), hexOf(file.blob));
    if (file.path === this.task.stored.state?.path) return this.#state(file.path, originalOf(file));
    const source = this.#sourceOf(this.#realPathOf(file.path));
    const isSource = (old: StoredFile): boolean =>
      old.path === file.path && this.#compareBlob(source, old, true) === 'same';
    // A restored file has the markers.
    if (isSource(file) || isSource({ ...file, original: undefined })) return 'same';
    if (!this.task.stored.supersededFiles.some(isSource))
      return this.#compareBlob(source, file, isOverwritten(file.path));
    result.superseded = true;
    // Unless the copy is an older one, the file has gone back to that version, and a restore would give another.
    return this.#isOlderCopy() ? 'same' : 'behind';
  }

  /** Finds where a stream that fails its digest was changed: in a native line, or in what was made of one. */
  #explainDamage(stream: StoredStream, source: string | undefined, result: Comparison): FileError | undefined {
    const { stored, options } = this.task;
    const mismatch = 'does not match its SHA-256 digest';
    try {
      if (source !== undefined) compareLane(this.#linesOf(stream), source, stream.journal, result);
      checkProjections(this.#store, stored, stream, options);
    } catch (error) {
      if (error instanceof WrongProjection)
        return new FileError(error.path, `${mismatch}; ${error.message}`, error.line);
      if (!(error instanceof FileError)) return undefined;
      if (error.path !== source || error.line === undefined) return error;
      const path = this.#store.locate(stream.path);
      return new FileError(path, `${mismatch}, and its copy of line ${error.line} differs from ${source}`);
    }
    return undefined;
  }
}

function compareFile(
  source: string | undefined,
  size: number,
  begins: (file: InputFile) => boolean,
  overwritten: boolean,
): Status {
  if (source === undefined) return 'gone';
  using file = new InputFile(source);
  if (begins(file)) return file.size === size ? 'same' : 'behind';
  if (overwritten) return 'behind';
  throw new FileError(source, 'differs from the file that was exported');
}

function compareLane(exported: Iterable<SourceLine>, source: string, extent: Extent, result: Comparison): Status {
  using file = new InputFile(source);
  const journal = valuesOf(file);
  const nextLine = (): SourceLine | undefined => journal.next().value as SourceLine | undefined;
  let isRestored = false;
  for (const kept of exported) {
    const native = nextLine();
    if (!native || native.number > kept.number)
      throw new FileError(source, 'the archive has this line and the journal has not', kept.number);
    if (native.number < kept.number)
      throw new FileError(source, 'the journal has this line and the archive has not', native.number);
    isRestored ||= kept.redacted !== undefined && hasSameBytes(kept, native);
    if (!(kept.redacted ? standsFor : hasSameBytes)(kept, native))
      throw new FileError(source, `this line differs from the archive's${whereAbout(kept, native)}`, native.number);
    result.lines++;
    if (kept.redacted) result.redactedLines++;
  }
  const more = nextLine();
  // A journal that was restored from the bundle never had the bytes that were exported.
  if (isRestored) return more ? 'behind' : 'same';
  const committed = file.committedSize();
  if (more && committed <= extent.size)
    throw new FileError(source, 'the journal has this line and the archive has not', more.number);
  // A keyed digest may be another machine's, and then the lines are all that there is to go by.
  if (!isKeyed(extent.sha256) && !file.startsWith(extent))
    throw new FileError(source, 'has the same lines, but its line ends, blank lines or byte order mark differ');
  return committed > extent.size ? 'behind' : 'same';
}

/** The place but not the text, which may be secret. */
function whereAbout(kept: SourceLine, native: SourceLine): string {
  if (kept.redacted || kept.overflow || native.overflow) return '';
  const index = kept.bytes.findIndex((byte, at) => byte !== native.bytes[at]);
  return `, from byte ${(index < 0 ? kept.bytes.length : index) + 1}`;
}
