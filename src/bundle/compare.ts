// A worker's job: compare one container of a bundle with the native files.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { readStream, STREAM_LINE_BYTES, writeRecord } from '../asr/stream.js';
import { causeOf, FileError } from '../base/diagnostics.js';
import { InputFile, type Extent, type RawLine } from '../base/input-file.js';
import { isObject, type Json } from '../base/json.js';
import { parseJson, valueOf } from '../base/json-scan.js';
import { entryAt, inside } from '../base/paths.js';
import { journalPath, type Container } from '../kimi/container.js';
import type { SourceLine } from '../kimi/journal.js';
import { streamLane } from '../kimi/lane.js';
import { isOverwritten } from '../kimi/side-files.js';
import { isSignatureKey } from '../kimi/vocabulary.js';
import { sideFilesOf } from './inventory.js';
import {
  blobPath,
  hexOf,
  originalOf,
  type BundleOptions,
  type StoredContainer,
  type StoredStream,
} from './manifest.js';
import { digestOfOriginal } from './secrets/redactor.js';
import { MARKER } from './secrets/text.js';
import { Store } from './store.js';
import { nativeLines, storedContext } from './stored-lane.js';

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
  /** The first one. */
  difference?: Difference;
}

export interface CompareTask {
  root: string;
  options: BundleOptions;
  stored: StoredContainer;
  container?: Container;
}

export default function compareContainer({ root, options, stored, container }: CompareTask): Comparison[] {
  const store = new Store(root);
  const results: Comparison[] = [];
  const judge = (path: string, agentId: string | null, verdict: (result: Comparison) => Status): void => {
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
    results.push(result);
  };
  const sourceOf = (path: string): string | undefined =>
    container && entryAt(inside(container.dir, path)) ? join(container.dir, path) : undefined;
  const requireBlobs = (blobs: string[]): void => {
    for (const blob of blobs) store.requireIntact(blobPath(blob), hexOf(blob));
  };

  for (const stream of stored.streams) {
    judge(journalPath(stream.agentId), stream.agentId, (result) => {
      requireBlobs(stream.blobs);
      const source = sourceOf(result.path);
      const damage = store.damageTo(stream.path, stream.sha256);
      if (damage) throw explainDamage(store, stored, stream, options, source, result) ?? damage;
      return source === undefined
        ? 'gone'
        : compareLane(nativeLines(store, stream, options.profile), source, stream.journal, result);
    });
  }
  for (const file of stored.files) {
    judge(file.path, null, () => {
      requireBlobs([file.blob]);
      return compareFile(sourceOf(file.path), originalOf(file), isOverwritten(file.path));
    });
  }
  const { state } = stored;
  if (state && !stored.files.some(({ path }) => path === state.path))
    judge(state.path, null, () => compareFile(sourceOf(state.path), state, true));
  // Superseded history has no source any more; it can only be intact or not.
  for (const stream of stored.superseded) {
    judge(
      stream.path,
      null,
      () => (store.requireIntact(stream.path, stream.sha256), requireBlobs(stream.blobs), 'gone'),
    );
  }
  for (const { path, blob } of stored.supersededFiles)
    judge(`${path} (superseded)`, null, () => (requireBlobs([blob]), 'gone'));

  const held = new Set(results.map(({ path }) => path));
  for (const { agentId } of container?.lanes ?? [])
    if (!held.has(journalPath(agentId))) judge(journalPath(agentId), agentId, () => 'behind');
  for (const path of container ? sideFilesOf(container, options.verbatim, []) : [])
    if (!held.has(path)) judge(path, null, () => 'behind');
  return results;
}

function compareFile(source: string | undefined, exported: Extent, overwritten: boolean): Status {
  if (source === undefined) return 'gone';
  using file = new InputFile(source);
  if (file.startsWith(exported)) return file.size === exported.size ? 'same' : 'behind';
  if (overwritten) return 'behind';
  throw new FileError(source, 'differs from the file that was exported');
}

function compareLane(exported: Iterable<SourceLine>, source: string, extent: Extent, result: Comparison): Status {
  using file = new InputFile(source);
  const journal = file.lines();
  const nextLine = (): RawLine | undefined => {
    for (let next = journal.next(); !next.done; next = journal.next()) {
      const bytes = valueOf(next.value);
      if (bytes) return { ...next.value, bytes };
    }
    return undefined;
  };
  for (const kept of exported) {
    const native = nextLine();
    if (!native || native.number > kept.number)
      throw new FileError(source, 'the bundle has this line and the journal has not', kept.number);
    if (native.number < kept.number)
      throw new FileError(source, 'the journal has this line and the bundle has not', native.number);
    if (!agree(kept, native))
      throw new FileError(source, `this line differs from the bundle's${whereAbout(kept, native)}`, native.number);
    result.lines++;
    if (kept.redacted) result.redactedLines++;
  }
  const more = nextLine();
  const committed = file.committedSize();
  if (more && committed <= extent.size)
    throw new FileError(source, 'the journal has this line and the bundle has not', more.number);
  if (!file.startsWith(extent))
    throw new FileError(source, 'has the same lines, but its line ends, blank lines or byte order mark differ');
  return committed > extent.size ? 'behind' : 'same';
}

function digestOf({ bytes, overflow }: RawLine): string {
  const hash = createHash('sha256');
  for (const chunk of overflow?.() ?? [bytes]) hash.update(chunk);
  return hash.digest('hex');
}

/** A redacted line must come from this very line, and differ from it only where it has markers. */
function agree(kept: SourceLine, native: RawLine): boolean {
  if (!kept.redacted)
    return kept.overflow || native.overflow ? digestOf(kept) === digestOf(native) : kept.bytes.equals(native.bytes);
  if (digestOfOriginal(digestOf(native)) !== kept.redacted.original) return false;
  const original = parseJson(native.bytes).value;
  return original === undefined || isRedactionOf(parseJson(kept.bytes).value, original);
}

function isRedactionOf(kept: Json | undefined, original: Json | undefined): boolean {
  if (typeof kept === 'string' && typeof original === 'string') return kept === original || textAgrees(kept, original);
  if (Array.isArray(kept) && Array.isArray(original)) {
    return kept.length === original.length && kept.every((item, index) => isRedactionOf(item, original[index]));
  }
  if (!isObject(kept) || !isObject(original)) return kept === original;
  // A redacted key is a new key, so those are paired by their order.
  const [added, lost] = [
    Object.keys(kept).filter((key) => !Object.hasOwn(original, key)),
    Object.keys(original).filter((key) => !Object.hasOwn(kept, key)),
  ];
  const renamed = lost.filter((key) => !isSignatureKey(key, () => Object.keys(original)));
  const originalKey = (key: string): string =>
    Object.hasOwn(original, key) ? key : (renamed[added.indexOf(key)] ?? '');
  return (
    added.length === renamed.length &&
    Object.keys(kept).every(
      (key) => isRedactionOf(key, originalKey(key)) && isRedactionOf(kept[key], original[originalKey(key)]),
    )
  );
}

function textAgrees(kept: string, original: string): boolean {
  const [head = '', ...rest] = kept.split(MARKER);
  const tail = rest.pop();
  let at = original.startsWith(head) ? head.length : -1;
  for (const piece of rest) {
    const found = at < 0 ? -1 : original.indexOf(piece, at);
    at = found < 0 ? -1 : found + piece.length;
  }
  if (tail !== undefined && at >= 0 && at <= original.length - tail.length && original.endsWith(tail)) return true;
  // JSON inside a string may have been escaped anew around its marker.
  const inner = parseJson(Buffer.from(original)).value;
  return typeof inner === 'object' && isRedactionOf(parseJson(Buffer.from(kept)).value, inner);
}

/** The place but not the text, which may be secret. */
function whereAbout(kept: SourceLine, native: RawLine): string {
  if (kept.redacted || kept.overflow || native.overflow) return '';
  const index = kept.bytes.findIndex((byte, at) => byte !== native.bytes[at]);
  return `, from byte ${(index < 0 ? kept.bytes.length : index) + 1}`;
}

/** Finds where a stream that fails its digest was changed: in a native line, or in what was made of one. */
function explainDamage(
  store: Store,
  stored: StoredContainer,
  stream: StoredStream,
  options: BundleOptions,
  source: string | undefined,
  result: Comparison,
): FileError | undefined {
  const lines = (): Iterable<SourceLine> => nativeLines(store, stream, options.profile);
  try {
    const path = store.locate(stream.path);
    try {
      if (source !== undefined) compareLane(lines(), source, stream.journal, result);
    } catch (error) {
      if (!(error instanceof FileError) || error.path !== source || error.line === undefined) throw error;
      return new FileError(
        path,
        `does not match its SHA-256 digest, and its copy of line ${error.line} differs from ${source}`,
      );
    }
    using file = new InputFile(path);
    const [written, records] = [file.lines({ limit: STREAM_LINE_BYTES }), readStream(path, options.profile)];
    using _closing = { [Symbol.dispose]: () => void records.return(undefined) };
    for (const record of streamLane({ context: storedContext(store, stored, stream, options), lines })) {
      const [line, old] = [
        written.next().value as RawLine | undefined,
        records.next().value as typeof record | undefined,
      ];
      const pieces: Uint8Array[] = [];
      const out = { write: (data: string | Uint8Array): void => void pieces.push(Buffer.from(data)) };
      writeRecord(out, record, options.profile, () => old?.native?.stored ?? { blob: '', size: 0, mimeType: '' });
      if (!line || !Buffer.concat(pieces).subarray(0, -1).equals(line.bytes)) {
        return new FileError(
          path,
          'does not match its SHA-256 digest; this record is not what the native lines give',
          line?.number,
        );
      }
    }
  } catch (error) {
    if (error instanceof FileError) return error;
  }
  return undefined;
}
