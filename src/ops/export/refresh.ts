// Brings what is only in the bundle up to the present exporter and redaction rules, from its own native lines.
import {
  blobPath,
  hexOf,
  streamsOf,
  type BundleOptions,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from '../../archive/manifest.js';
import { StreamFile } from '../../archive/stream-file.js';
import type { Redaction } from '../../asr/model.js';
import { sortedBy, uniqueBy } from '../../base/collections.js';
import { fromError, isFileFault, isWriteFailure, type Diagnostic } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { InputFile } from '../../base/input-file.js';
import { isNewerVersion, STREAM_BUILD, VERSION } from '../../base/version.js';
import { basisOf, cleanContext, nativeLines, storedContext } from '../../catalog/stored-lane.js';
import { STATE_FILE } from '../../kimi/home/state-file.js';
import type { SourceLine } from '../../kimi/lines/journal.js';
import { convertLane } from '../../kimi/lines/lane.js';
import { isCustomRule, keyedRule } from '../../redact/known.js';
import { markersIn } from '../../redact/marker.js';
import { scrubStream } from './damaged-stream.js';
import { cleanEntry, noteAfterSwaps } from './secrets.js';
import { storeFile } from './side-files.js';
import { StreamSink, type Target } from './stream-sink.js';

/** What a newer release wrote is behind only on a rule of the person's own. */
export const isStale = ({ writtenBy, build, rules: passed }: StoredContainer, rules: readonly string[]): boolean =>
  isNewerVersion(writtenBy)
    ? rules.some((rule) => isCustomRule(rule) && !passed.includes(rule))
    : writtenBy !== VERSION || build !== STREAM_BUILD || rules.some((rule) => !passed.includes(rule));

/** A stream or file that is damaged is reported and stays listed, and the others go on. */
export function refreshContainer(
  container: StoredContainer,
  target: Target,
  options: BundleOptions,
  diagnostics: Diagnostic[],
): StoredContainer {
  const orElse = <T>(refresh: () => T, fallback: () => T): T => {
    try {
      return refresh();
    } catch (error) {
      if (isWriteFailure(error) || !isFileFault(error)) throw error;
      const fault = fromError('bundle-damaged', target.store.root, error);
      diagnostics.push({ ...fault, message: `${fault.message}; what is left of it is kept (session ${container.id})` });
      return fallback();
    }
  };
  const file = (earlier: StoredFile): StoredFile =>
    orElse(
      () => refreshFile(earlier, target),
      () => earlier,
    );
  // A name that is redacted now may be one that the container has already.
  const all = container.files.map(file);
  const wasRenamed = ({ path }: StoredFile, index: number): boolean => path !== container.files[index]?.path;
  const files = uniqueBy([...all.filter((each, index) => !wasRenamed(each, index)), ...all], ({ path }) => path);
  const others = uniqueBy([...files, ...container.supersededFiles.map(file), ...all], ({ path, blob }) => path + blob);
  const refreshed = cleanEntry(target.redactor, {
    ...container,
    rules: [
      ...new Set([...container.rules.filter(isCustomRule).map(keyedRule), ...(target.redactor?.ruleIds ?? [])]),
    ].sort(),
    writtenBy: VERSION,
    build: STREAM_BUILD,
    files: sortedBy(files, ({ path }) => path),
    supersededFiles: others.slice(files.length),
  });
  const [before, after] = [basisOf(container), basisOf(refreshed)];
  const stream = (earlier: StoredStream): StoredStream =>
    orElse(
      () => ({
        ...refreshStream(refreshed, earlier, target, options),
        basis: earlier.basis === before ? after : undefined,
        backup: earlier.backup,
      }),
      () => scrubStream(earlier, target),
    );
  return { ...refreshed, streams: container.streams.map(stream), superseded: container.superseded.map(stream) };
}

function refreshFile(earlier: StoredFile, target: Target): StoredFile {
  if (!target.redactor) return earlier;
  target.store.requireIntact(blobPath(earlier.blob), hexOf(earlier.blob));
  using file = new InputFile(target.store.locate(blobPath(earlier.blob)));
  return storeFile(target, earlier.path, file, earlier);
}

function refreshStream(
  container: StoredContainer,
  stream: StoredStream,
  target: Target,
  options: BundleOptions,
): StoredStream {
  const { store, redactor } = target;
  // A new digest must not vouch for damage.
  store.requireWhole(stream);

  let context = storedContext(store, container, stream, options);
  const noted = (note: Redaction | undefined, bytes: Buffer): Redaction | undefined =>
    redactor && note ? noteAfterSwaps(note, markersIn([bytes]), redactor.known) : note;
  context.stateRedacted = noted(context.stateRedacted, Buffer.from(JSON.stringify(context.state ?? null)));
  if (redactor) context = cleanContext(context, { store, container, options }, redactor);
  if (context.stateFile) {
    const { blob, size, mimeType } = refreshFile({ path: STATE_FILE, ...context.stateFile }, target);
    context.stateFile = { blob, size, mimeType };
  }
  function* lines(): Generator<SourceLine> {
    for (const line of nativeLines(store, stream, options.profile))
      yield { ...line, redacted: noted(line.redacted, line.bytes) };
  }
  const converted = convertLane({ context, lines, clean: redactor?.clean }, () => new StreamSink(target, context));
  using sink = converted.sink;
  return sink.finish(stream.journal, stream.uncommittedBytes, converted.outcome);
}

export const isPackedAsAsked = ({ compressed }: StoredStream, compress: boolean | undefined): boolean =>
  Boolean(compressed) === Boolean(compress);

export const needsRepacking = (container: StoredContainer, compress: boolean | undefined): boolean =>
  !streamsOf(container).every((stream) => isPackedAsAsked(stream, compress));

/** `--compress` and `--no-compress` for the streams that a bundle already has. Their text stays as it is. */
export function repack(
  container: StoredContainer,
  { store, compress }: Target,
  diagnostics: Diagnostic[],
): StoredContainer {
  const repacked = (stream: StoredStream): StoredStream => {
    if (isPackedAsAsked(stream, compress)) return stream;
    // A new digest must not vouch for damage.
    const damage = store.damageTo(stream.path, stream.sha256);
    if (damage) {
      diagnostics.push(fromError('bundle-damaged', store.root, damage));
      return stream;
    }
    using text = openLines(store.locate(stream.path));
    using file = new StreamFile(store, compress);
    for (const chunk of text.chunks()) file.write(chunk);
    return { ...stream, ...file.finish() };
  };
  return { ...container, streams: container.streams.map(repacked), superseded: container.superseded.map(repacked) };
}
