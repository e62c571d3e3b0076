// Without a copy of the last manifest, as in layout 1, an older bundle.json leaves streams that nothing names.
// A stream says what it is, so each one that is whole and agrees with its own lines is listed again.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import {
  forgottenKey,
  streamsOf,
  type Manifest,
  type StoredContainer,
  type StoredStream,
} from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { ownedFilesIn, sessionOfStream } from '../../archive/strays.js';
import { AGENT_LANE, BUNDLE_MANIFEST, type AsrRecord, type Session } from '../../asr/model.js';
import { namespaceOf } from '../../asr/reference.js';
import { readStream } from '../../asr/stream.js';
import { sortedBy } from '../../base/collections.js';
import { diagnostic, plural, unlessFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { extentOf } from '../../base/input-file.js';
import { entryAt } from '../../base/paths.js';
import { toMillis } from '../../base/time.js';
import { nativeLines } from '../../catalog/stored-lane.js';
import { workDirKeyOf } from '../../kimi/home/container.js';
import { checkProjections } from '../verify/projections.js';

/** Changes the manifest, and returns a warning if it did. What it adds is stale, so the export converts it again. */
export function adoptStreams(root: string, manifest: Manifest): Diagnostic[] {
  const store = new Store(root);
  const listed = new Map([...manifest.containers.values()].flatMap(streamsOf).map((stream) => [stream.path, stream]));
  const paths = ownedFilesIn(root).filter((path) => sessionOfStream(path) !== undefined);
  const unlisted = paths.filter((path) => !listed.has(path)).flatMap((path) => describe(store, path, manifest) ?? []);
  // A stream that took a listed one's place has grown, or else the listed one was moved away. A shorter one is damaged.
  const wasReplaced = ({ path, size, sha256 }: StoredStream): boolean =>
    (entryAt(store.locate(path))?.size ?? 0) > size || unlisted.some(({ stream }) => stream.sha256 === sha256);
  const replacements = paths.flatMap((path) => {
    const stream = listed.get(path);
    return (stream && wasReplaced(stream) && describe(store, path, manifest)) || [];
  });

  const adopted = [...unlisted, ...replacements];
  for (const { stream, entry } of adopted) {
    const held = manifest.containers.get(entry.id) ?? entry;
    const others = (streams: StoredStream[]): StoredStream[] => streams.filter(({ path }) => path !== stream.path);
    const [streams, superseded] = [others(held.streams), others(held.superseded)];
    const isCurrent = stream.path.startsWith('sessions/') && streams.every(({ agentId }) => agentId !== stream.agentId);
    (isCurrent ? streams : superseded).push(stream);
    manifest.containers.set(entry.id, {
      ...held,
      updatedAt: isCurrent ? (entry.updatedAt ?? held.updatedAt) : held.updatedAt,
      streams: sortedBy(streams, ({ agentId }) => agentId),
      superseded,
      fingerprint: undefined,
      build: undefined,
    });
  }
  const message = `did not list ${plural(adopted.length, 'stream')} of the bundle, as after a sync conflict; they are listed again`;
  return adopted.length > 0 ? [diagnostic('manifest-recovered', join(root, BUNDLE_MANIFEST), message)] : [];
}

/** The stream, and an entry for a container that has nothing else. */
function describe(
  store: Store,
  path: string,
  manifest: Manifest,
): { stream: StoredStream; entry: StoredContainer } | undefined {
  const { options } = manifest;
  const id = sessionOfStream(path) ?? '';
  if (manifest.forgotten.includes(forgottenKey(id))) return undefined;
  return unlessFileFault(() => {
    const { header, last, recordCount, blobs } = outlineOf(readStream(store.locate(path), options.profile));
    if (header?.namespace !== namespaceOf(id, options.installation) || last?.type !== AGENT_LANE) return undefined;
    const counts = { uncommittedBytes: 0, gaps: 0, secrets: {}, signatures: 0, losses: [], unknownTypes: {} };
    const file = { path, ...extentOf(store.locate(path)), compressed: path.endsWith('.gz') || undefined };
    const stream: StoredStream = { agentId: header.sessionId, ...file, recordCount, journal: file, ...counts, blobs };
    stream.journal = journalOf(nativeLines(store, stream, options.profile));
    const entry: StoredContainer = {
      id,
      workDirKey: header.cwd === undefined ? undefined : workDirKeyOf(header.cwd),
      cwd: header.cwd,
      createdAt: toMillis(header.startedAt),
      updatedAt: toMillis(last.local?.updatedAt),
      writtenBy: header.producer.version,
      ...{ indexRows: [], rules: [], files: [], streams: [], superseded: [], supersededFiles: [] },
    };
    checkProjections(store, entry, stream, options);
    return { stream, entry };
  });
}

function outlineOf(records: Iterable<AsrRecord>): {
  header?: Session;
  last?: AsrRecord;
  recordCount: number;
  blobs: string[];
} {
  const outline: ReturnType<typeof outlineOf> = { recordCount: 0, blobs: [] };
  for (const record of records) {
    if (outline.recordCount++ === 0 && record.type === 'session') outline.header = record;
    outline.last = record;
    for (const ref of [record.native?.stored, record.local?.stateFile]) if (ref) outline.blobs.push(ref.blob);
  }
  return outline;
}

/** The journal that the lines rebuild. The real one is unknown where they were redacted. */
function journalOf(lines: ReturnType<typeof nativeLines>): StoredStream['journal'] {
  const hash = createHash('sha256');
  let size = 0;
  for (const { bytes, overflow } of lines) {
    for (const chunk of overflow?.() ?? [bytes]) {
      hash.update(chunk);
      size += chunk.length;
    }
    hash.update('\n');
    size++;
  }
  return { size, sha256: hash.digest('hex') };
}
