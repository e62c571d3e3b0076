// Brings what is only in the bundle up to the present exporter and redaction rules, from its own native lines.
import {
  blobPath,
  hexOf,
  type BundleOptions,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from '../../archive/manifest.js';
import { sortedBy, uniqueBy } from '../../base/collections.js';
import { fromError, isFileFault, isWriteFailure, type Diagnostic } from '../../base/diagnostics.js';
import { InputFile } from '../../base/input-file.js';
import type { JsonObject } from '../../base/json.js';
import { isNewerVersion, STREAM_BUILD, VERSION } from '../../base/version.js';
import { basisOf, nativeLines, storedContext } from '../../catalog/stored-lane.js';
import { STATE_FILE } from '../../kimi/home/state-file.js';
import { convertLane } from '../../kimi/lines/lane.js';
import { mergeRedactions } from '../../redact/cleaner.js';
import { isCustomRule } from '../../redact/rule.js';
import { cleanEntry } from './clean-entry.js';
import { scrubStream } from './damaged-stream.js';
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
    rules: [...new Set([...container.rules.filter(isCustomRule), ...(target.redactor?.ruleIds ?? [])])].sort(),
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

  const context = storedContext(store, container, stream, options);
  const cleaned = context.state && redactor?.clean(Buffer.from(JSON.stringify(context.state)));
  if (cleaned) context.state = JSON.parse(cleaned.bytes.toString()) as JsonObject;
  context.stateRedacted = mergeRedactions(context.stateRedacted, cleaned?.redaction);
  context.spawn = context.spawn && {
    ...context.spawn,
    role: redactor?.value(context.spawn.role) ?? context.spawn.role,
  };
  if (context.stateFile) {
    const { blob, size, mimeType } = refreshFile({ path: STATE_FILE, ...context.stateFile }, target);
    context.stateFile = { blob, size, mimeType };
  }
  const lines = (): ReturnType<typeof nativeLines> => nativeLines(store, stream, options.profile);
  const converted = convertLane({ context, lines, clean: redactor?.clean }, () => new StreamSink(target, context));
  using sink = converted.sink;
  return sink.finish(stream.journal, stream.uncommittedBytes, converted.outcome);
}
