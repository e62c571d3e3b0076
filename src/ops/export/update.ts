// A worker's job: bring one container of the bundle up to date. A bundle only grows.
import { isDeepStrictEqual } from 'node:util';
import { blobsOf, streamsOf, type BundleOptions, type StoredContainer } from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { diagnostic, fromError, isWriteFailure, type Diagnostic } from '../../base/diagnostics.js';
import { isNewerVersion } from '../../base/version.js';
import { currentFingerprint } from '../../catalog/inventory.js';
import { relabel, type Container } from '../../kimi/home/container.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { convertContainer } from './convert.js';
import { withKnownSecrets, type Pass } from './known-secrets.js';
import { mergeCopy } from './merge.js';
import { isStale, refreshContainer } from './refresh.js';
import { standingOf } from './standing.js';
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
  /** Whether the bundle now holds all that the source has, as its current version. */
  current: boolean;
  diagnostics: Diagnostic[];
}

export default function updateContainer(task: UpdateTask): Update {
  const { root, container, earlier } = task;
  try {
    return update(task);
  } catch (error) {
    const failure = fromError(isWriteFailure(error) ? 'unwritable' : 'bundle-damaged', root, error);
    const message = `${failure.message}; session ${(container ?? earlier)?.id} is left as it was in the bundle`;
    return { current: false, diagnostics: [{ ...failure, message }] };
  }
}

function update({ root, options, redact, lacksRule, container, earlier }: UpdateTask): Update {
  const redactor = options.verbatim ? undefined : kimiRedactor(redact);
  const target: Target = { store: new Store(root), profile: options.profile, redactor };
  const stale = earlier !== undefined && isStale(earlier, redactor?.ruleIds ?? []);
  const unchanged = container !== undefined && isUnchanged(container, earlier, target.store, options);
  const diagnostics: Diagnostic[] = [];

  if (earlier && isNewerVersion(earlier.writtenBy)) {
    const message = `session ${earlier.id} was written by kimi-asr ${earlier.writtenBy}, and this older release does not convert it again; update kimi-asr`;
    const code = stale || (container && !hasSameSizes(container, earlier)) ? 'newer-release' : 'not-converted';
    if (stale || !unchanged) diagnostics.push(diagnostic(code, container?.zip ?? container?.dir ?? root, message));
    return { current: unchanged && !stale, diagnostics };
  }
  if (container && !unchanged && lacksRule) {
    const message =
      'is not exported: the bundle was redacted with a --redact rule that this run lacks. Give it again, or export to a new folder';
    diagnostics.push(diagnostic('redaction-rule-missing', container.zip ?? container.dir, message));
  }
  const copies = !container || lacksRule || (unchanged && !stale) ? [] : [container];
  if (!lacksRule) copies.push(...(container?.otherCopies ?? []));
  if (copies.length === 0 && !stale) return { current: unchanged, diagnostics };

  const pass = withKnownSecrets(target, earlier, (knowing, hasNewSecrets) => {
    const found: Diagnostic[] = [];
    const taken = takeCopies(copies, container, earlier, knowing, options, found);
    const needsRefresh = taken && (stale || hasNewSecrets) && holdsSomeOf(earlier, taken);
    const stored = needsRefresh ? refreshContainer(taken, knowing, options, found) : taken;
    return { stored, diagnostics: found };
  });
  return {
    stored: isSameEntry(pass, earlier) ? undefined : pass.stored,
    current: unchanged || (copies.length > 0 && !pass.diagnostics.some(({ code }) => code === 'older-copy')),
    diagnostics: [...diagnostics, ...pass.diagnostics],
  };
}

/** Only the chosen copy can become current. */
function takeCopies(
  copies: readonly Container[],
  chosen: Container | undefined,
  earlier: StoredContainer | undefined,
  target: Target,
  options: BundleOptions,
  diagnostics: Diagnostic[],
): StoredContainer | undefined {
  let held = earlier;
  for (const container of copies) {
    const standing = !held ? 'leads' : container === chosen ? standingOf(container, held) : 'trails';
    const conversion = convertContainer(container, target, { ...options, held, preferHeldState: standing === 'adds' });
    const merged = held && mergeCopy(held, { container, conversion, standing }, target);
    held = merged?.stored ?? (conversion.stored.streams.length > 0 ? conversion.stored : undefined);

    const said = conversion.diagnostics.filter(({ code }) => standing !== 'trails' || code === 'unreadable');
    if (standing !== 'leads' && container === chosen) {
      const what = standing === 'adds' ? 'has an older state than' : 'is older than';
      said.push(diagnostic('older-copy', container.dir, `${what} the copy in the bundle, which stays current`));
    }
    diagnostics.push(...relabel(container, [...said, ...(merged?.diagnostics ?? [])]));
  }
  return held;
}

/** Whether anything of the earlier entry was carried over as it was. */
function holdsSomeOf(earlier: StoredContainer | undefined, stored: StoredContainer): boolean {
  if (!earlier) return false;
  const partsOf = (entry: StoredContainer): unknown[] => [
    entry.rules,
    ...(entry.indexRows.length > 0 ? [entry.indexRows] : []),
    ...streamsOf(entry),
    ...entry.files,
    ...entry.supersededFiles,
  ];
  const old = new Set(partsOf(earlier));
  return partsOf(stored).some((part) => old.has(part));
}

/** As the manifest would spell them. */
const isSameEntry = ({ stored }: Pass, earlier: StoredContainer | undefined): boolean =>
  !stored || isDeepStrictEqual(JSON.parse(JSON.stringify(stored)), JSON.parse(JSON.stringify(earlier ?? null)));

const hasSameSizes = (container: Container, earlier: StoredContainer): boolean =>
  container.lanes.every(({ agentId, size }) =>
    earlier.streams.some((old) => old.agentId === agentId && old.journal.size + old.uncommittedBytes === size),
  );

const isUnchanged = (
  container: Container,
  earlier: StoredContainer | undefined,
  store: Store,
  { verbatim }: BundleOptions,
): boolean =>
  earlier?.fingerprint !== undefined &&
  hasSameSizes(container, earlier) &&
  earlier.fingerprint === currentFingerprint(container, verbatim) &&
  earlier.streams.every((stream) => store.hasStream(stream)) &&
  blobsOf(earlier).every((blob) => store.hasBlob(blob));
