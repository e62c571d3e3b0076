// One container, from its folder into the staging folder.
import { join } from 'node:path';
import type { BlobRef } from '../asr/model.js';
import { sortedBy } from '../base/collections.js';
import { diagnostic, errorCode, fromError, plural, type Diagnostic } from '../base/diagnostics.js';
import { ChangedError, InputFile, sha256, type Extent } from '../base/input-file.js';
import { VERSION } from '../base/version.js';
import { describe, journalPath, lastWritten, workDirKeyOf, type Container } from '../kimi/container.js';
import { convertLane } from '../kimi/lane.js';
import { ContainerReader } from '../kimi/reader.js';
import { filesOnDisk, type FileSet } from '../kimi/side-files.js';
import { agentEntry } from '../kimi/state.js';
import { fingerprintOf, sideFilesOf } from './inventory.js';
import {
  originalOf,
  type BundleOptions,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from './manifest.js';
import { storeFile } from './side-files.js';
import { StreamSink, type Target } from './stream-sink.js';

const ATTEMPTS = 3;

export const isWriteFailure = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT', 'EFBIG', 'EROFS'].includes(errorCode(error) ?? '') ||
  /^(?:write|mkdir|rename|fsync)$/.test((error as NodeJS.ErrnoException).syscall ?? '');

export interface Conversion {
  /** As if the bundle held nothing of it yet. */
  stored: StoredContainer;
  /** The lanes whose journal no longer begins with what the earlier stream holds. */
  rewritten: Set<string>;
  diagnostics: Diagnostic[];
}

/** A file that cannot be read is reported and left out. A failure to write is thrown. */
export function convertContainer(
  container: Container,
  target: Target,
  options: BundleOptions,
  earlier?: StoredContainer,
): Conversion {
  const { store, redactor } = target;
  const media = either(filesOnDisk(container.dir), store.fileSet(earlier?.files ?? []));
  const reader = new ContainerReader(container, {
    installation: options.installation,
    clean: redactor?.clean,
    files: media,
  });
  const { state, diagnostics } = reader;
  const read = new Map<string, Extent>();
  const files = new Map<string, StoredFile>();
  const rewritten = new Set<string>();

  const withFile = <T>(path: string, use: (file: InputFile) => T): T | undefined => {
    for (let attempt = 1; ; attempt++) {
      try {
        using file = new InputFile(join(container.dir, path));
        return use(file);
      } catch (error) {
        if (isWriteFailure(error)) throw error;
        if (error instanceof ChangedError && attempt < ATTEMPTS) continue;
        diagnostics.push(fromError('unreadable', join(container.dir, path), error));
        return undefined;
      }
    }
  };

  const stateExtent = state.bytes && { size: state.bytes.length, sha256: sha256(state.bytes) };
  let stateFile: BlobRef | undefined;
  if (state.bytes && stateExtent) {
    read.set(state.path, stateExtent);
    if (options.verbatim || !state.fitsInline) {
      // From the bytes that the streams were made of, whatever Kimi has written since.
      const cleaned = redactor?.clean(state.bytes);
      const ref = store.putBlob([cleaned?.bytes ?? state.bytes], 'application/json');
      files.set(state.path, {
        path: state.path,
        ...ref,
        redacted: cleaned?.redaction,
        original: cleaned && stateExtent,
      });
      if (!state.fitsInline) stateFile = ref;
    }
  }

  const convert = (agentId: string, file: InputFile): StoredStream => {
    const path = journalPath(agentId);
    // The digest comes first, so that the check below covers every other read.
    const whole = file.extent();
    const committed = file.committedSize();
    const journal = committed === file.size ? whole : file.extent(committed);
    const input = reader.input(agentId, file);
    input.context.stateFile = stateFile;
    const converted = convertLane(input, () => new StreamSink(target, input.context));
    using sink = converted.sink;
    const raw = options.verbatim && sink.rebuiltSize !== file.size ? storeFile(target, path, file) : undefined;
    const before = earlier?.streams.find((stream) => stream.agentId === agentId);
    const extendsBefore = !before || file.startsWith(before.journal);
    // An append is harmless, but the first engine rewrites a journal in place.
    if (file.touched && !file.startsWith(whole)) throw new ChangedError(file.path);

    if (!extendsBefore) rewritten.add(agentId);
    if (raw) files.set(path, raw);
    read.set(path, whole);
    reader.finish(agentId, converted.outcome);
    if (committed < file.size) {
      const message = `ends in ${plural(file.size - committed, 'byte')} without a line feed, which Kimi has not committed`;
      diagnostics.push(diagnostic('uncommitted-tail', file.path, message));
    }
    if (
      agentEntry(state.value, agentId).parentId !== undefined &&
      (options.profile === 'registry' || !input.context.spawn)
    ) {
      const why = input.context.spawn ? 'is only in _meta; --profile 0.1 links it' : 'is not recorded';
      diagnostics.push(diagnostic('spawn-call-unidentified', file.path, `the call that started this subagent ${why}`));
    }
    return sink.finish(journal, file.size - committed, converted.outcome);
  };
  const streams = reader.agentIds.flatMap(
    (agentId) => withFile(journalPath(agentId), (file) => convert(agentId, file)) ?? [],
  );

  for (const path of sideFilesOf(container, options.verbatim, diagnostics)) {
    const file = path === state.path ? undefined : withFile(path, (input) => storeFile(target, path, input));
    if (!file) continue;
    files.set(path, file);
    read.set(path, originalOf(file));
  }

  const { cwd, createdAt, updatedAt } = describe(container, state.value ?? {});
  const clean = <T>(value: T): T => (redactor ? redactor.value(value) : value);
  const stored: StoredContainer = {
    id: container.id,
    workDirKey: clean(container.workDirKey ?? (cwd === undefined ? undefined : workDirKeyOf(cwd))),
    cwd: clean(cwd),
    createdAt,
    updatedAt,
    lastWritten: lastWritten(container),
    indexRows: clean(container.indexRows),
    exportManifest: clean(container.exportManifest),
    state: stateExtent && { path: state.path, ...stateExtent, sound: state.value !== undefined },
    fingerprint: diagnostics.some(({ code }) => code === 'unreadable') ? undefined : fingerprintOf(container, read),
    rules: redactor?.ruleIds ?? [],
    writtenBy: VERSION,
    files: sortedBy(files.values(), ({ path }) => path),
    streams: sortedBy(streams, ({ agentId }) => agentId),
    superseded: [],
    supersededFiles: [],
  };
  return { stored, rewritten, diagnostics };
}

/** Media that Kimi has deleted since an earlier export are still in the bundle. */
function either(first: FileSet, second: FileSet): FileSet {
  return {
    list: (folder) => [...first.list(folder), ...second.list(folder)],
    read(path) {
      try {
        return first.read(path);
      } catch {
        return second.read(path);
      }
    },
  };
}
