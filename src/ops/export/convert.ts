// One container, from its folder into the staging folder.
import { join } from 'node:path';
import {
  originalOf,
  streamsOf,
  type BundleOptions,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from '../../archive/manifest.js';
import { isSameDigest } from '../../archive/source-digest.js';
import { sortedBy } from '../../base/collections.js';
import { diagnostic, errorCode, fromError, isWriteFailure, type Diagnostic } from '../../base/diagnostics.js';
import { digestsAside } from '../../base/digests-aside.js';
import { ChangedError, InputFile, sha256, type Extent } from '../../base/input-file.js';
import { MiB } from '../../base/limits.js';
import { STREAM_BUILD, VERSION } from '../../base/version.js';
import { CheckpointFile, isWorthCheckpoint } from '../../catalog/checkpoint.js';
import { fingerprintOf, sideFilesOf } from '../../catalog/inventory.js';
import { basisOf, fileExtends, storedFiles, storedState } from '../../catalog/stored-lane.js';
import { divergedCopies, repairedLanes, repairWarning } from '../../kimi/home/backup.js';
import {
  backupPath,
  describe,
  journalPath,
  lastWritten,
  workDirKeyOf,
  type Container,
} from '../../kimi/home/container.js';
import { cleanerOfState, ContainerReader } from '../../kimi/home/reader.js';
import { readState, type StateFile } from '../../kimi/home/state-file.js';
import { tailNotice } from '../../kimi/home/tail-notice.js';
import { convertFrom, lastStepIn, type Checkpoint } from '../../kimi/lines/resume.js';
import type { LaneContext } from '../../kimi/map/context.js';
import { agentEntry, listedAgents } from '../../kimi/state.js';
import type { Cleaner } from '../../redact/cleaner.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { Summariser, type Shortener } from '../../session/summariser.js';
import { cleanEntry } from './secrets.js';
import { storeFile } from './side-files.js';
import { StreamSink, type SavedSink, type Target } from './stream-sink.js';

const ATTEMPTS = 3;
const SHARED_HASHING_BYTES = 32 * MiB;

export interface Conversion {
  /**
   * As if the bundle held nothing of it yet. Its `superseded` are made from backups and conflict copies, and its
   * `supersededFiles` are its own state, if that was not used.
   */
  stored: StoredContainer;
  /** For each new stream and file, those of the bundle whose source it begins with. */
  extended: Map<StoredStream | StoredFile, (StoredStream | StoredFile)[]>;
  /** Whether its streams have the state that the bundle held, and not the container's own. */
  hasHeldState: boolean;
  /** The agents that the state names, if it is sound. */
  listedAgents?: string[];
  /** How many streams went on from a checkpoint. */
  resumed: number;
  /** Of the journals that were read whole, with the container's own state. */
  summaries: LaneSummary[];
  diagnostics: Diagnostic[];
}

export interface ConvertOptions extends BundleOptions {
  installation?: string;
  held?: StoredContainer;
  /** Use the state that the bundle holds, because it is later than the container's. */
  preferHeldState?: boolean;
  /** Whether a long journal is read from a checkpoint on, and leaves one. */
  hasCheckpoints?: boolean;
  /** Whether what `held` has was made just as it would be now, so that it may be used again. */
  mayReuse?: boolean;
  /** With it, short journals are summarised on the way. A long one needs a checkpoint of its summary too. */
  shorten?: Shortener;
}

/** A file that cannot be read is reported and left out. A failure to write is thrown. */
export const convertContainer = (container: Container, target: Target, options: ConvertOptions): Conversion =>
  new Converter(container, target, options).run();

class Converter {
  readonly #diagnostics: Diagnostic[] = [];
  readonly #read = new Map<string, Extent>();
  readonly #files = new Map<string, StoredFile>();
  readonly #extended: Conversion['extended'] = new Map();
  readonly #heldFiles: Map<string, StoredFile>;
  readonly #summaries: LaneSummary[] = [];
  #isWhole = true;
  #hasMetWriter = false;
  #resumed = 0;

  constructor(
    private readonly container: Container,
    private readonly target: Target,
    private readonly options: ConvertOptions,
  ) {
    this.#heldFiles = new Map(options.held?.files.map((file) => [file.path, file]));
  }

  run(): Conversion {
    const { container, target, options } = this;
    const { held } = options;
    const clean = target.redactor && cleanerOfState(container, target.redactor.clean);
    const own = readState(container.dir, clean);
    // On Windows, Kimi deletes the state before it puts the next one in its place.
    const heldState =
      held && (!own.bytes || options.preferHeldState) ? storedState(target.store, held, options, clean) : undefined;
    const state = heldState ?? own;
    if (own.bytes) this.#read.set(own.path, { size: own.bytes.length, sha256: sha256(own.bytes) });
    if (heldState && own.problem?.code === 'unreadable') this.#diagnostics.push(own.problem);
    const ownBlob = heldState || !own.fitsInline || options.verbatim ? this.#storeState(own, clean) : undefined;
    if (ownBlob && !heldState) this.#files.set(own.path, ownBlob);
    const stateBlob = heldState ? this.#heldFiles.get(state.path) : ownBlob;
    this.#storeSideFiles(own.path);

    // The mapper reads the bundle's files, so that the bundle alone gives the same records again. They are redacted,
    // and include what Kimi has deleted since an earlier export.
    const files = [...new Map([...this.#heldFiles, ...this.#files]).values()];
    const reader = new ContainerReader(container, {
      installation: options.installation,
      clean: target.redactor?.clean,
      files: storedFiles(target.store, files),
      state,
      stateFile: state.fitsInline ? undefined : stateBlob,
    });
    const streams = reader.agentIds.flatMap(
      (agentId) => this.#withFile(journalPath(agentId), (file) => this.#convertJournal(reader, agentId, file)) ?? [],
    );
    const backups = repairedLanes(container).flatMap(
      (agentId) => this.#withFile(backupPath(agentId), (file) => this.#convertBackup(reader, agentId, file)) ?? [],
    );

    const conflictCopies = divergedCopies(container).flatMap(
      ({ agentId, path }) =>
        this.#withFile(path, (file) => this.#convertLines(reader, agentId, file, path).stream) ?? [],
    );
    const diagnostics = [...this.#diagnostics, ...reader.diagnostics];
    const { cwd, createdAt, updatedAt } = describe(container, state.value ?? {});
    const ownExtent = this.#read.get(own.path);
    const isWhole = this.#isWhole && diagnostics.every(({ code }) => code !== 'unreadable');
    const stored = cleanEntry(target.redactor, {
      id: container.id,
      installation: options.installation,
      workDirKey: container.workDirKey ?? (cwd === undefined ? undefined : workDirKeyOf(cwd)),
      cwd,
      createdAt,
      updatedAt,
      lastWritten: lastWritten(container),
      indexRows: container.indexRows,
      exportManifest: container.exportManifest,
      state: heldState ? held?.state : ownExtent && { path: own.path, ...ownExtent, sound: own.value !== undefined },
      fingerprint: isWhole ? fingerprintOf(container, this.#read) : undefined,
      rules: target.redactor?.ruleIds ?? [],
      writtenBy: VERSION,
      build: STREAM_BUILD,
      files: sortedBy(this.#files.values(), ({ path }) => path),
      streams: sortedBy(streams, ({ agentId }) => agentId),
      superseded: [...backups, ...conflictCopies],
      supersededFiles: heldState && ownBlob ? [ownBlob] : [],
    });
    const basis = basisOf({ ...stored, files });
    for (const stream of streamsOf(stored)) stream.basis = basis;
    return {
      stored,
      extended: this.#extended,
      hasHeldState: heldState !== undefined,
      listedAgents: state.value && listedAgents(state.value),
      resumed: this.#resumed,
      summaries: heldState || !isWhole ? [] : this.#summaries,
      diagnostics,
    };
  }

  #withFile<T>(path: string, use: (file: InputFile) => T): T | undefined {
    const fullPath = join(this.container.dir, path);
    for (let attempt = 1; ; attempt++) {
      try {
        using file = new InputFile(fullPath);
        return use(file);
      } catch (error) {
        if (isWriteFailure(error)) throw error;
        if (error instanceof ChangedError && attempt < ATTEMPTS) continue;
        const isGone = errorCode(error) === 'ENOENT' && (error as NodeJS.ErrnoException).path === fullPath;
        this.#diagnostics.push(
          isGone
            ? diagnostic('deleted', fullPath, 'was deleted during the export; what the archive held of it stays')
            : fromError('unreadable', fullPath, error),
        );
        this.#isWhole = false;
        return undefined;
      }
    }
  }

  /** From the bytes that the streams are made of, whatever Kimi has written since. */
  #storeState({ path, bytes }: StateFile, clean: Cleaner | undefined): StoredFile | undefined {
    if (!bytes) return undefined;
    const cleaned = clean?.(bytes);
    const ref = this.target.store.putBlob([cleaned?.bytes ?? bytes], 'application/json');
    return { path, ...ref, redacted: cleaned?.redaction, original: cleaned && this.#read.get(path) };
  }

  #storeSideFiles(statePath: string): void {
    for (const path of sideFilesOf(this.container, this.options.verbatim, this.#diagnostics)) {
      const file = path === statePath ? undefined : this.#withFile(path, (input) => this.#storeFile(path, input));
      if (!file) continue;
      this.#files.set(file.path, file);
      this.#read.set(path, originalOf(file));
    }
  }

  #storeFile(path: string, input: InputFile): StoredFile {
    const file = this.#unchangedFile(path, input) ?? storeFile(this.target, path, input);
    const isExtended = (old: StoredFile): boolean =>
      old.path === file.path &&
      (isSameDigest(originalOf(old).sha256, originalOf(file).sha256) || fileExtends(input, this.target.store, old));
    const earlier = [this.#heldFiles.get(file.path) ?? [], this.options.held?.supersededFiles ?? []].flat();
    this.#extended.set(file, earlier.filter(isExtended));
    return file;
  }

  /** One that had a secret is read again all the same, so that its digest is hidden in the journal. */
  #unchangedFile(path: string, input: InputFile): StoredFile | undefined {
    const held = this.options.mayReuse ? this.#heldFiles.get(path) : undefined;
    const isSame = held && !held.redacted && held.size === input.size && input.startsWith(originalOf(held));
    return isSame && this.target.store.hasBlob(held.blob) ? { ...held } : undefined;
  }

  #convertJournal(reader: ContainerReader, agentId: string, file: InputFile): StoredStream {
    const path = journalPath(agentId);
    const { stream, context, raw } = this.#convertLines(reader, agentId, file, path);
    if (raw) this.#files.set(path, raw);
    if (stream.uncommittedBytes > 0) this.#diagnostics.push(tailNotice(file.path, stream.uncommittedBytes));
    const isChild = agentEntry(reader.state.value, agentId).parentId !== undefined;
    if (isChild && (this.options.profile === 'registry' || !context.spawn)) {
      const why = context.spawn
        ? "is kept outside ASR's standard fields; --profile 0.1 puts it in them"
        : 'is not recorded';
      const message = `the call that started this subagent ${why}`;
      this.#diagnostics.push(diagnostic('spawn-call-unidentified', file.path, message));
    }
    return stream;
  }

  /** What the stream has before a checkpoint has been searched for the known values, so only the rules must be the same. */
  #checkpointOf(journal: InputFile): CheckpointFile<Checkpoint<SavedSink>> | undefined {
    const { hasCheckpoints, held, installation, verbatim } = this.options;
    const { store, profile, compress, redactor } = this.target;
    if (!hasCheckpoints || !isWorthCheckpoint(journal.size, held !== undefined)) return undefined;
    const conditions = [profile, installation, verbatim, compress, redactor?.ruleIds, redactor?.known.exempt];
    return new CheckpointFile(this.container.id, journal, ['export', store.root], conditions);
  }

  #convertBackup(reader: ContainerReader, agentId: string, file: InputFile): StoredStream {
    const { stream } = this.#convertLines(reader, agentId, file, backupPath(agentId));
    this.#diagnostics.push(repairWarning(file.path, true));
    return Object.assign(stream, { backup: true });
  }

  #convertLines(
    reader: ContainerReader,
    agentId: string,
    file: InputFile,
    path: string,
  ): { stream: StoredStream; context: LaneContext; raw?: StoredFile } {
    const { held, verbatim, shorten, mayReuse = false } = this.options;
    const isJournal = path === journalPath(agentId);
    const versions = [
      ...(held ? streamsOf(held) : []).flatMap((old) => (old.agentId === agentId ? { old, extent: old.journal } : [])),
      ...[this.#heldFiles.get(path) ?? []].flat().map((old) => ({ old, extent: originalOf(old) })),
    ];
    const committed = file.committedSize();
    const sizes = [file.size, committed, ...versions.map(({ extent }) => extent.size)];
    const checkpoint = isJournal ? this.#checkpointOf(file) : undefined;
    const from = held && mayReuse ? checkpoint?.load() : undefined;
    // Going on from a checkpoint is mostly hashing, which two threads can share. Otherwise the digests come
    // first, so that the check below covers every other read.
    const isShared = from !== undefined && file.size >= SHARED_HASHING_BYTES && !this.#hasMetWriter;
    const early = isShared ? undefined : file.digestsAt(sizes);
    const getDigests = early ? (): typeof early => early : digestsAside(file, sizes);

    const input = reader.input(agentId, file);
    const current = held?.streams.find((stream) => stream.agentId === agentId);
    const converted = convertFrom(input, {
      from,
      saveFrom: checkpoint && lastStepIn(file, from?.position),
      open: () =>
        new StreamSink(
          this.target,
          input.context,
          isJournal && !checkpoint && shorten ? new Summariser(agentId, shorten) : undefined,
        ),
      reopen: (saved: SavedSink) => current && StreamSink.reopen(this.target, input.context, current, saved),
    });
    using sink = converted.sink;
    const digests = getDigests();
    const extentAt = (size: number): Extent => ({ size, sha256: digests.get(size) ?? '' });
    const [whole, journal] = [extentAt(file.size), extentAt(committed)];
    const extended = versions
      .filter(({ extent }) => isSameDigest(digests.get(extent.size), extent.sha256))
      .map(({ old }) => old);
    const raw = isJournal && verbatim && sink.rebuiltSize !== file.size ? this.#storeFile(path, file) : undefined;
    // An append is harmless, but the first engine rewrites a journal in place.
    if (file.touched && (isShared || !file.startsWith(whole))) {
      this.#hasMetWriter = true;
      throw new ChangedError(file.path);
    }

    this.#read.set(path, whole);
    if (converted.next) checkpoint?.save(converted.next.position.offset, converted.next);
    if (converted.resumed) this.#resumed++;
    // A backup's damage is why it was made, and is no news.
    if (isJournal) reader.finish(agentId, converted.outcome);
    const stream = sink.finish(journal, file.size - committed, converted.outcome);
    this.#extended.set(stream, extended);
    const { uncommittedBytes } = stream;
    if (sink.summariser)
      this.#summaries.push({ ...sink.summariser.end(), ...(uncommittedBytes > 0 && { uncommittedBytes }) });
    return { stream, context: input.context, raw };
  }
}
