// Where a session has secrets: in all that an export of it would hold, wherever it comes from.
import { join } from 'node:path';
import { blobPath, type StoredFile, type StoredStream } from '../archive/manifest.js';
import { Store } from '../archive/store.js';
import { AGENT_LANE, type Redaction } from '../asr/model.js';
import { readStream } from '../asr/stream.js';
import { fromError, isFileFault, type Diagnostic } from '../base/diagnostics.js';
import { InputFile, withoutBom } from '../base/input-file.js';
import { LIMITS } from '../base/limits.js';
import { inputsOf } from '../catalog/inventory.js';
import { journalPath, relabel, type Container } from '../kimi/home/container.js';
import { findState, STATE_FILE } from '../kimi/home/state-file.js';
import { isUntouched, isWholeJson } from '../kimi/redaction/files.js';
import { isHistoryFile } from '../kimi/side-files.js';
import { mergeRedactions } from '../redact/cleaner.js';
import { markersIn, type KnownSecrets } from '../redact/known.js';
import { MARKER_START } from '../redact/marker.js';
import type { Redactor } from '../redact/redactor.js';
import { newTally } from '../redact/text.js';
import type { SessionSource, StoredCopy } from './shelf.js';

interface Origin {
  /** Relative to the session's folder. */
  path: string;
  /** For a line of a journal. */
  agentId?: string;
  /** In an earlier version of the file. */
  superseded?: boolean;
}

/** A journal's line, or another file, that has markers once it is redacted. */
export interface Passage extends Origin {
  markers: Set<string>;
  removal?: Redaction;
  /** A line's redacted bytes. */
  bytes?: Buffer;
}

type Marked = Omit<Passage, keyof Origin>;

/** Whether a bundle's copy has yet to pass some of the rules. */
export const needsCleaning = ({ container }: StoredCopy, { ruleIds }: Redactor): boolean =>
  ruleIds.some((rule) => !container.rules.includes(rule));

/** Files that cannot be read are named in `diagnostics`, and left out. */
export function* passagesOf(source: SessionSource, redactor: Redactor, diagnostics: Diagnostic[]): Generator<Passage> {
  const problems: Diagnostic[] = [];
  const parts = source.live
    ? liveParts(source.live, redactor, problems)
    : storedParts(source.stored, needsCleaning(source.stored, redactor) ? redactor : undefined);
  for (const { file, read } of parts) {
    try {
      for (const passage of read()) if (passage.markers.size > 0) yield passage;
    } catch (error) {
      if (!isFileFault(error)) throw error;
      problems.push(fromError('unreadable', file, error));
    }
  }
  diagnostics.push(...(source.live ? relabel(source.live, problems) : problems));
}

export interface SessionSecrets extends KnownSecrets {
  /** Those of all its secrets, distinctive or not. */
  allMarkers: ReadonlySet<string>;
}

/** What must be replaced throughout a session, beyond what each line gives away by itself. */
export function secretsIn(source: SessionSource, rules: Redactor, diagnostics: Diagnostic[] = []): SessionSecrets {
  const redactor = rules.knowing({ values: [], markers: [] });
  const allMarkers = new Set<string>();
  for (const { markers } of passagesOf(source, redactor, diagnostics))
    for (const marker of markers) allMarkers.add(marker);
  const markers = [...allMarkers].filter((marker) => !redactor.markers.has(marker));
  return { values: [...redactor.found.values()], markers, allMarkers };
}

/** A bundle's copy that has passed all the rules has no secret left to know. */
export const redactorFor = (source: SessionSource, rules: Redactor): Redactor =>
  source.stored && !needsCleaning(source.stored, rules) ? rules : rules.knowing(secretsIn(source, rules));

interface Part {
  file: string;
  read: () => Iterable<Passage>;
}

function liveParts(container: Container, redactor: Redactor, diagnostics: Diagnostic[]): Part[] {
  const state = findState(container.dir);
  return inputsOf(container, false, diagnostics).map((path) => ({
    file: join(container.dir, path),
    *read(): Generator<Passage> {
      using file = new InputFile(join(container.dir, path));
      const agentId = /^agents\/([^/]+)\/wire\.jsonl(?:\.bak)?$/.exec(path)?.[1];
      if (agentId === undefined) {
        yield { path: path === state ? STATE_FILE : path, ...inFile(path, file, redactor) };
        return;
      }
      const origin = { path: journalPath(agentId), agentId, superseded: path !== journalPath(agentId) };
      for (const { bytes, overflow } of file.lines()) {
        const marked = overflow ? inText(overflow(), redactor) : inJson(withoutBom(bytes), redactor);
        if (marked.markers.size > 0) yield { ...origin, ...marked };
      }
    },
  }));
}

function storedParts({ root, container, options }: StoredCopy, redactor: Redactor | undefined): Part[] {
  const store = new Store(root);
  const ofStream = (stream: StoredStream, superseded: boolean): Part => ({
    file: join(root, stream.path),
    *read(): Generator<Passage> {
      const origin = { path: journalPath(stream.agentId), agentId: stream.agentId, superseded };
      for (const { type, native, kimi, local } of readStream(store.locate(stream.path), options.profile)) {
        const [blob, state] = [native?.stored, type === AGENT_LANE ? kimi?.lane?.state : undefined];
        if (state) yield { path: STATE_FILE, ...inJson(Buffer.from(JSON.stringify(state)), redactor, local?.redacted) };
        else if (blob && blob.size > LIMITS.lineBytes)
          yield { ...origin, ...inText(store.blobChunks(blob.blob), redactor, local?.redacted) };
        else if (native) {
          const bytes = blob ? store.readBlob(blob.blob) : (native.bytes as Buffer);
          yield { ...origin, ...inJson(bytes, redactor, local?.redacted) };
        }
      }
    },
  });
  const ofFile = ({ path, blob, redacted }: StoredFile, superseded: boolean): Part => ({
    file: join(root, blobPath(blob)),
    *read(): Generator<Passage> {
      using file = new InputFile(store.locate(blobPath(blob)));
      const name = path === container.state?.path ? STATE_FILE : path;
      yield { path: name, superseded, ...inFile(path, file, redactor, redacted) };
    },
  });
  // A verbatim bundle has logs and raw journals too.
  const counts = ({ path }: StoredFile): boolean => isHistoryFile(path) || path === container.state?.path;
  return [
    ...container.streams.map((stream) => ofStream(stream, false)),
    ...container.superseded.map((stream) => ofStream(stream, true)),
    ...container.files.filter(counts).map((file) => ofFile(file, false)),
    ...container.supersededFiles.filter(counts).map((file) => ofFile(file, true)),
  ];
}

const NONE = new Set<string>();
const MARKER_WORD = Buffer.from(MARKER_START.slice(1));

function inJson(original: Buffer, redactor: Redactor | undefined, earlier?: Redaction): Marked {
  const cleaned = redactor?.clean(original);
  const bytes = cleaned?.bytes ?? original;
  const markers = bytes.includes(MARKER_WORD) ? markersIn([bytes]) : NONE;
  return { markers, bytes, removal: mergeRedactions(earlier, cleaned?.redaction) };
}

function inText(chunks: Iterable<Buffer>, redactor: Redactor | undefined, earlier?: Redaction): Marked {
  const tally = newTally();
  const markers = markersIn(redactor ? redactor.stream(chunks, tally) : chunks);
  return { markers, removal: mergeRedactions(earlier, { ...tally, original: '' }) };
}

function inFile(path: string, file: InputFile, redactor: Redactor | undefined, earlier?: Redaction): Marked {
  if (isUntouched(path, file)) return { markers: NONE };
  return isWholeJson(path, file)
    ? { ...inJson(withoutBom(file.read(0, file.size)), redactor, earlier), bytes: undefined }
    : inText(file.chunks(), redactor, earlier);
}
