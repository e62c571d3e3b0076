// Brings what is only in the bundle up to the present exporter and redaction rules, from its own native lines.
import { InputFile } from '../base/input-file.js';
import type { JsonObject } from '../base/json.js';
import { VERSION } from '../base/version.js';
import { mergeRedactions } from '../kimi/journal.js';
import { convertLane } from '../kimi/lane.js';
import { STATE_FILE } from '../kimi/state.js';
import {
  blobPath,
  hexOf,
  type BundleOptions,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from './manifest.js';
import { storeFile } from './side-files.js';
import { nativeLines, storedContext } from './stored-lane.js';
import { StreamSink, type Target } from './stream-sink.js';

export const isStale = (container: StoredContainer, rules: readonly string[]): boolean =>
  container.writtenBy !== VERSION || rules.some((rule) => !container.rules.includes(rule));

export function refreshContainer(container: StoredContainer, target: Target, options: BundleOptions): StoredContainer {
  const { redactor } = target;
  const { workDirKey, cwd, indexRows, exportManifest } = container;
  const texts = { workDirKey, cwd, indexRows, exportManifest };
  const refreshed: StoredContainer = {
    ...container,
    ...Object.fromEntries(
      Object.entries(texts).map(([name, value]) => [name, redactor ? redactor.value(value) : value]),
    ),
    rules: [...new Set([...container.rules, ...(redactor?.ruleIds ?? [])])].sort(),
    writtenBy: VERSION,
    files: container.files.map((file) => refreshFile(file, target)),
    supersededFiles: container.supersededFiles.map((file) => refreshFile(file, target)),
  };
  const again = (stream: StoredStream): StoredStream => refreshStream(refreshed, stream, target, options);
  return { ...refreshed, streams: container.streams.map(again), superseded: container.superseded.map(again) };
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
  store.requireIntact(stream.path, stream.sha256);
  for (const blob of stream.blobs) store.requireIntact(blobPath(blob), hexOf(blob));

  const context = storedContext(store, container, stream, options);
  const cleaned = context.state && redactor?.clean(Buffer.from(JSON.stringify(context.state)));
  if (cleaned) context.state = JSON.parse(cleaned.bytes.toString()) as JsonObject;
  context.stateRedacted = mergeRedactions(context.stateRedacted, cleaned?.redaction);
  context.spawn = redactor ? redactor.value(context.spawn) : context.spawn;
  if (context.stateFile) {
    const { blob, size, mimeType } = refreshFile({ path: STATE_FILE, ...context.stateFile }, target);
    context.stateFile = { blob, size, mimeType };
  }
  const lines = (): ReturnType<typeof nativeLines> => nativeLines(store, stream, options.profile);
  const converted = convertLane({ context, lines, clean: redactor?.clean }, () => new StreamSink(target, context));
  using sink = converted.sink;
  return sink.finish(stream.journal, stream.uncommittedBytes, converted.outcome);
}
