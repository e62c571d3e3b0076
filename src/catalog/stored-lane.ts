// A lane read back from its stream.
import {
  blobPath,
  hexOf,
  originalOf,
  streamsOf,
  type BundleOptions,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from '../archive/manifest.js';
import { beginsWithSource, isKeyed } from '../archive/source-digest.js';
import type { Store } from '../archive/store.js';
import type { Profile } from '../asr/meta.js';
import { AGENT_LANE, type AsrRecord, type Loss, type Redaction, type Session } from '../asr/model.js';
import { MAIN, mainFirst } from '../asr/reference.js';
import { readStream } from '../asr/stream.js';
import { FileError, unlessFileFault } from '../base/diagnostics.js';
import { openLines } from '../base/gzip.js';
import { InputFile, sha256 } from '../base/input-file.js';
import { tryParse, type JsonObject } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { parseState, STATE_FILE, type StateFile } from '../kimi/home/state-file.js';
import type { SourceLine } from '../kimi/lines/journal.js';
import type { LaneContext } from '../kimi/map/context.js';
import { stateCleaner } from '../kimi/redaction/cut-prompts.js';
import { bytesAreRedactionOf } from '../kimi/redaction/redaction-of.js';
import { fileSetOf, isHistoryFile, type FileSet } from '../kimi/side-files.js';
import { mergeRedactions, type Cleaner } from '../redact/cleaner.js';
import { redactionOf, Redactor } from '../redact/redactor.js';
import { beginsWith, isSameLine, valuesAt } from './same-lines.js';

/** The journal's lines, with their original numbers. */
export function* nativeLines(store: Store, stream: StoredStream, profile: Profile): Generator<SourceLine> {
  const path = store.locate(stream.path);
  let last = 0;
  for (const { native, local, id } of readStream(path, profile)) {
    if (!native) continue;
    const [number, redacted] = [local?.line ?? 0, withoutDigest(local?.redacted)];
    const { bytes, stored } = native;
    if (!Number.isSafeInteger(number) || number <= last || !(bytes ?? stored))
      throw new FileError(path, `record ${id} has no usable native line`);
    last = number;
    if (!stored) yield { number, redacted, bytes: bytes as Buffer };
    else if (stored.size <= LIMITS.lineBytes) yield { number, redacted, bytes: store.readBlob(stored.blob) };
    else yield { number, redacted, bytes: Buffer.alloc(0), overflow: () => store.blobChunks(stored.blob) };
  }
}

/** In layouts 1 and 2, a note also has the digest of the original, which would test a guess at what was taken out. */
const withoutDigest = (note: Redaction | undefined): Redaction | undefined =>
  note && redactionOf({ kinds: {}, ...note });

export function storedFiles(store: Store, files: readonly StoredFile[]): FileSet {
  const blobs = new Map(files.map(({ path, blob }) => [path, blob]));
  return fileSetOf(
    () => [...blobs.keys()].filter(isHistoryFile),
    (path) => store.readBlob(blobs.get(path) ?? '', LIMITS.mediaBytes),
  );
}

/** What the mapper was given when it wrote the stream, recovered from the header and the tail. */
export function storedContext(
  store: Store,
  container: StoredContainer,
  stream: StoredStream,
  options: BundleOptions,
): LaneContext {
  const frame: { header?: Session; tail?: AsrRecord; losses?: Loss[] } = {};
  for (const record of readStream(store.locate(stream.path), options.profile)) {
    if (record.type === 'session') frame.header = record;
    else if (record.type === AGENT_LANE) frame.tail = record;
    else if (record.type === 'session_info' && record.missing) frame.losses = record.missing;
  }
  const { callId, role } = frame.header?.parent ?? {};
  return {
    containerId: container.id,
    installation: container.installation,
    agentId: stream.agentId,
    state: frame.tail?.kimi?.lane?.state,
    stateRedacted: withoutDigest(frame.tail?.local?.redacted),
    stateFile: frame.tail?.local?.stateFile,
    cwd: container.cwd,
    spawn: callId === undefined ? undefined : { callId, role },
    files: storedFiles(store, container.files),
    losses: new Set(frame.losses?.filter((loss) => loss === 'subagents')),
  };
}

/** The container's state, if the bundle has a sound one: its own file, else what the first stream's last record says. */
export function storedState(
  store: Store,
  container: StoredContainer,
  options: BundleOptions,
  clean?: Cleaner,
): StateFile | undefined {
  const path = container.state?.path ?? STATE_FILE;
  const file = container.files.find((candidate) => candidate.path === path);
  const [first] = mainFirst(container.streams);
  if (!first || container.state?.sound === false) return undefined;
  return unlessFileFault(() => {
    store.requireIntact(file ? blobPath(file.blob) : first.path, file ? hexOf(file.blob) : first.sha256);
    const tail = file ? undefined : storedContext(store, container, first, options);
    const bytes = file ? store.readBlob(file.blob) : tail?.state && Buffer.from(JSON.stringify(tail.state));
    const state = bytes && parseState(store.root, path, bytes, clean);
    return state && { ...state, redacted: mergeRedactions(file?.redacted ?? tail?.stateRedacted, state.redacted) };
  });
}

/** While a stream's `basis` is its container's, mapping its lines again gives the very same records. */
export function basisOf({ cwd, state, files }: Pick<StoredContainer, 'cwd' | 'state' | 'files'>): string {
  const history = files.filter(({ path }) => isHistoryFile(path)).map(({ path, blob }) => path + blob);
  return sha256(JSON.stringify([cwd, state?.sha256, history.sort()])).slice(0, 16);
}

/** Whether a home's journal begins with all that a stream was made from. */
export function journalExtends(journal: string, store: Store, stream: StoredStream, profile: Profile): boolean {
  const hasBytes = unlessFileFault(() => {
    using file = new InputFile(journal);
    return beginsWithSource(file, stream.journal);
  });
  if (hasBytes !== false || !isKeyed(stream.journal.sha256)) return hasBytes === true;
  return beginsWith(valuesAt(journal), nativeLines(store, stream, profile));
}

/** The context of a stored lane, as a redactor would have left it that had seen the container's own files. */
export function cleanContext(
  context: LaneContext,
  { store, container, options }: { store: Store; container: StoredContainer; options: BundleOptions },
  redactor: Redactor,
): LaneContext {
  const main = container.streams.find(({ agentId }) => agentId === MAIN);
  const lines = (): Iterable<SourceLine> =>
    main && store.hasStream(main) ? nativeLines(store, main, options.profile) : [];
  const { cwd, state, spawn, stateRedacted } = context;
  const cleaned = state && stateCleaner(redactor.clean, lines)(Buffer.from(JSON.stringify(state)));
  return {
    ...context,
    cwd: redactor.value({ cwd }).cwd,
    state: cleaned ? (JSON.parse(cleaned.bytes.toString()) as JsonObject) : state,
    stateRedacted: mergeRedactions(stateRedacted, cleaned?.redaction),
    spawn: spawn && { ...spawn, role: redactor.value(spawn.role) },
  };
}

/** Whether a stream or blob holds a known value. One that cannot be read is for its reader to report. */
export const fileMayChange = (path: string, redactor: Redactor): boolean =>
  redactor.knowsValues &&
  unlessFileFault(() => {
    using file = openLines(path);
    return redactor.mayChange(file.chunks());
  }) === true;

/** Whether a home's file begins with all that a blob was made from. */
export function fileExtends(file: InputFile, store: Store, stored: StoredFile): boolean {
  const original = originalOf(stored);
  if (beginsWithSource(file, original)) return true;
  if (!isKeyed(original.sha256) || file.size < original.size || original.size > LIMITS.lineBytes) return false;
  return unlessFileFault(() => bytesAreRedactionOf(store.readBlob(stored.blob), file.read(0, original.size))) === true;
}

/** Whether some version of a lane has, in their order, all the lines of a file that can be read. It may have others between. */
export const holdsRecordsOf = (
  path: string,
  agentId: string,
  store: Store,
  container: StoredContainer,
  { profile }: BundleOptions,
): boolean =>
  streamsOf(container).some((stream) => {
    if (stream.agentId !== agentId || !store.hasStream(stream)) return false;
    const kept = nativeLines(store, stream, profile);
    try {
      for (const line of valuesAt(path)) {
        if (!line.overflow && tryParse(line.bytes.toString()) === undefined) continue;
        let next = kept.next();
        while (!next.done && !isSameLine(next.value, line)) next = kept.next();
        if (next.done) return false;
      }
      return true;
    } finally {
      kept.return(undefined);
    }
  });
