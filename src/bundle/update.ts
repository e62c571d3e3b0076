// A worker's job: bring one container of the bundle up to date. A bundle only grows.
import { join } from 'node:path';
import { sortedBy, uniqueBy } from '../base/collections.js';
import { diagnostic, fromError, type Diagnostic } from '../base/diagnostics.js';
import { fileStartsWith } from '../base/input-file.js';
import { entryAt } from '../base/paths.js';
import { journalPath, relabel, type Container } from '../kimi/container.js';
import { convertContainer, isWriteFailure, type Conversion } from './convert.js';
import { currentFingerprint } from './inventory.js';
import { blobsOf, originalOf, type BundleOptions, type StoredContainer, type StoredFile } from './manifest.js';
import { isStale, refreshContainer } from './refresh.js';
import { Redactor } from './secrets/redactor.js';
import { Store } from './store.js';
import type { Target } from './stream-sink.js';

export interface UpdateTask {
  root: string;
  options: BundleOptions;
  redact: readonly string[];
  /** The bundle was redacted with a rule that this run lacks, so nothing new may enter it. */
  lacksRule: boolean;
  /** Absent when only the bundle has the container. */
  container?: Container;
  earlier?: StoredContainer;
}

export interface Update {
  /** Absent when the bundle's entry stays as it is. */
  stored?: StoredContainer;
  /** Whether the bundle now holds all that the source has. */
  current: boolean;
  diagnostics: Diagnostic[];
}

export default function updateContainer({ root, options, redact, lacksRule, container, earlier }: UpdateTask): Update {
  const target: Target = {
    store: new Store(root),
    profile: options.profile,
    redactor: options.verbatim ? undefined : new Redactor(redact),
  };
  const stale = earlier !== undefined && isStale(earlier, target.redactor?.ruleIds ?? []);
  const diagnostics: Diagnostic[] = [];
  const result = (stored: StoredContainer | undefined, current: boolean): Update => ({
    stored,
    current,
    diagnostics: container ? relabel(container, diagnostics) : diagnostics,
  });
  try {
    const unchanged =
      container !== undefined && earlier !== undefined && isUnchanged(container, earlier, target.store, options);
    if (container && !unchanged && lacksRule) {
      const message =
        'is not exported: the bundle was redacted with a --redact rule that this run lacks. Give it again, or export to a new folder';
      diagnostics.push(diagnostic('redaction-rule-missing', container.dir, message));
    }
    if (!container || lacksRule || (unchanged && !stale))
      return result(stale ? refreshContainer(earlier, target, options) : undefined, unchanged);

    const conversion = convertContainer(container, target, options, earlier);
    const fresh = conversion.stored;
    if (conversion.rewritten.size > 0 && (fresh.updatedAt ?? Infinity) < (earlier?.updatedAt ?? 0)) {
      diagnostics.push(diagnostic('older-copy', container.dir, 'is older than the copy in the bundle, which stays'));
      return result(stale ? refreshContainer(earlier, target, options) : undefined, false);
    }
    diagnostics.push(...conversion.diagnostics);
    if (!earlier) return result(fresh.streams.length > 0 ? fresh : undefined, true);
    const kept = whatToKeep(container, conversion, earlier, target.store, diagnostics);
    return result(merge(fresh, stale ? refreshContainer(kept, target, options) : kept), true);
  } catch (error) {
    const failure = fromError(isWriteFailure(error) ? 'unwritable' : 'bundle-damaged', root, error);
    const id = (container ?? earlier)?.id;
    diagnostics.push({ ...failure, message: `${failure.message}; session ${id} is left as it was in the bundle` });
    return result(undefined, false);
  }
}

const isUnchanged = (
  container: Container,
  earlier: StoredContainer,
  store: Store,
  { verbatim }: BundleOptions,
): boolean =>
  earlier.fingerprint !== undefined &&
  container.lanes.every(({ agentId, size }) =>
    earlier.streams.some((old) => old.agentId === agentId && old.journal.size + old.uncommittedBytes === size),
  ) &&
  earlier.fingerprint === currentFingerprint(container, verbatim) &&
  earlier.streams.every((stream) => store.hasStream(stream)) &&
  blobsOf(earlier).every((blob) => store.hasBlob(blob));

/** The part of the earlier export that the new one does not hold. */
function whatToKeep(
  container: Container,
  { stored: fresh, rewritten }: Conversion,
  earlier: StoredContainer,
  store: Store,
  diagnostics: Diagnostic[],
): StoredContainer {
  const kept: StoredContainer = {
    ...earlier,
    streams: [],
    files: [],
    superseded: [...earlier.superseded],
    supersededFiles: [...earlier.supersededFiles],
  };
  const converted = new Set(fresh.streams.map(({ agentId }) => agentId));
  const stateLost = earlier.state?.sound === true && fresh.state?.sound !== true;

  for (const stream of earlier.streams) {
    const path = join(container.dir, journalPath(stream.agentId));
    if (!converted.has(stream.agentId)) kept.streams.push(stream);
    else if (!stateLost && !rewritten.has(stream.agentId)) continue;
    else if (!entryAt(store.locate(stream.path)))
      diagnostics.push(
        diagnostic('bundle-damaged', store.locate(stream.path), 'is missing, so its history cannot be kept'),
      );
    else {
      kept.superseded.push(stream);
      const why = rewritten.has(stream.agentId) ? 'was rewritten or cut' : 'has lost its state';
      diagnostics.push(
        diagnostic('superseded', path, `${why} since the last export; the earlier stream is kept as superseded`),
      );
    }
  }

  const readNow = new Set([
    ...fresh.files.map(({ path }) => path),
    ...[...converted].map(journalPath),
    fresh.state?.path,
  ]);
  const isOutgrown = (file: StoredFile): boolean =>
    (file.path === fresh.state?.path && fresh.state.sound) ||
    fileStartsWith(join(container.dir, file.path), originalOf(file));
  for (const file of earlier.files) {
    if (!readNow.has(file.path)) kept.files.push(file);
    else if (!isOutgrown(file)) kept.supersededFiles.push(file);
  }
  return kept;
}

const merge = (fresh: StoredContainer, kept: StoredContainer): StoredContainer => ({
  ...fresh,
  // An archive has no index row, and must not take away the one that a home gave.
  indexRows: fresh.indexRows.length > 0 ? fresh.indexRows : kept.indexRows,
  files: sortedBy([...fresh.files, ...kept.files], ({ path }) => path),
  streams: sortedBy([...fresh.streams, ...kept.streams], ({ agentId }) => agentId),
  superseded: uniqueBy(kept.superseded, ({ sha256 }) => sha256),
  supersededFiles: uniqueBy(kept.supersededFiles, ({ path, blob }) => path + blob),
});
