// A worker's job: bring one container of the bundle up to date. A bundle only grows.
import { isDeepStrictEqual } from 'node:util';
import { blobsOf, streamsOf, type BundleOptions, type StoredContainer } from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { diagnostic, fromError, isWriteFailure, type Diagnostic } from '../../base/diagnostics.js';
import { isNewerVersion } from '../../base/version.js';
import { currentFingerprint } from '../../catalog/inventory.js';
import { relabel, type Container } from '../../kimi/home/container.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { convertContainer, type ConvertOptions } from './convert.js';
import { withKnownSecrets, type Pass } from './known-secrets.js';
import { mergeCopy } from './merge.js';
import { needsRecoding, recode } from './recode.js';
import { isStale, refreshContainer } from './refresh.js';
import { Resumption } from './resumption.js';
import { standingOf } from './standing.js';
import type { Target } from './stream-sink.js';

export interface UpdateTask {
  root: string;
  options: BundleOptions;
  redact: readonly string[];
  /** The bundle was redacted with a rule that this run lacks, so nothing new may enter it. */
  lacksRule: boolean;
  /** Whether checkpoints may be read and written. */
  useCache: boolean;
  /** Absent when only the bundle has the container. */
  container?: Container;
  earlier?: StoredContainer;
}

export interface Update {
  /** Absent when the bundle's entry stays as it is. */
  stored?: StoredContainer;
  /** Whether the bundle now holds all that the source has, as its current version. */
  current: boolean;
  /** How many streams went on from a checkpoint. */
  resumed?: number;
  diagnostics: Diagnostic[];
}

export default function updateContainer(task: UpdateTask): Update {
  const { root, container, earlier } = task;
  try {
    const target = targetOf(task);
    const done = update(task, target);
    const entry = done.stored ?? earlier;
    if (!entry || !needsRecoding(entry, target.compress)) return done;
    return { ...done, stored: recode(entry, target, done.diagnostics) };
  } catch (error) {
    const failure = fromError(isWriteFailure(error) ? 'unwritable' : 'bundle-damaged', root, error);
    const message = `${failure.message}; session ${(container ?? earlier)?.id} is left as it was in the bundle`;
    return { current: false, diagnostics: [{ ...failure, message }] };
  }
}

const targetOf = ({ root, options: { profile, compress, verbatim }, redact }: UpdateTask): Target => ({
  store: new Store(root),
  profile,
  compress,
  redactor: verbatim ? undefined : kimiRedactor(redact),
});

function update(task: UpdateTask, target: Target): Update {
  const { root, options, lacksRule, useCache, container, earlier } = task;
  const rules = target.redactor?.ruleIds ?? [];
  const stale = earlier !== undefined && isStale(earlier, rules);
  const unchanged = container !== undefined && isUnchanged(container, earlier, target.store, options);
  const diagnostics: Diagnostic[] = [];

  if (earlier && isNewerVersion(earlier.writtenBy)) {
    const message = `session ${earlier.id} was written by kimi-asr ${earlier.writtenBy}, and this older release does not convert it again; update kimi-asr`;
    const code = stale || (container && !hasSameSizes(container, earlier)) ? 'newer-release' : 'not-converted';
    if (stale || !unchanged) diagnostics.push(diagnostic(code, container?.zip ?? container?.dir ?? root, message));
    return { current: unchanged && !stale, diagnostics };
  }
  if (container && lacksRule && (!unchanged || container.otherCopies)) {
    const message =
      'is not exported: the bundle was redacted with a --redact rule that this run lacks. Give it again, or export to a new folder';
    diagnostics.push(diagnostic('redaction-rule-missing', container.zip ?? container.dir, message));
  }
  const copies = !container || lacksRule || (unchanged && !stale) ? [] : [container];
  if (!lacksRule) copies.push(...(container?.otherCopies ?? []));
  if (copies.length === 0 && !stale) return { current: unchanged, diagnostics };

  const resumes = useCache && container && !container.zip && copies.includes(container);
  const resumption = resumes
    ? new Resumption(container, stale ? undefined : earlier, { root, options, rules })
    : undefined;
  const pass = withKnownSecrets(target, earlier, resumption?.values, (knowing, { isFirst, hasNewSecrets }) => {
    const taken = takeCopies(copies, task, knowing, { resumption, mayReuse: isFirst && !stale });
    if (!taken.stored || !(stale || hasNewSecrets) || !holdsSomeOf(earlier, taken.stored)) return taken;
    return { ...taken, stored: refreshContainer(taken.stored, knowing, options, taken.diagnostics) };
  });
  resumption?.save({ markers: pass.markers, values: pass.values });
  return {
    stored: isSameEntry(pass, earlier) ? undefined : pass.stored,
    current: unchanged || (copies.length > 0 && !pass.diagnostics.some(({ code }) => code === 'older-copy')),
    resumed: pass.resumed,
    diagnostics: [...diagnostics, ...pass.diagnostics],
  };
}

/** Only the chosen copy can become current. */
function takeCopies(
  copies: readonly Container[],
  { container: chosen, earlier, options }: UpdateTask,
  target: Target,
  reuse: Pick<ConvertOptions, 'resumption' | 'mayReuse'>,
): Pass {
  const diagnostics: Diagnostic[] = [];
  let [held, resumed] = [earlier, 0];
  for (const container of copies) {
    const standing = !held ? 'leads' : container === chosen ? standingOf(container, held) : 'trails';
    const conversion = convertContainer(container, target, {
      ...options,
      ...(container === chosen && reuse),
      held,
      preferHeldState: standing === 'adds',
    });
    resumed += conversion.resumed;
    const merged = held && mergeCopy(held, { container, conversion, standing }, target);
    held = merged?.stored ?? (conversion.stored.streams.length > 0 ? conversion.stored : undefined);

    const said = conversion.diagnostics.filter(({ code }) => standing !== 'trails' || code === 'unreadable');
    if (standing !== 'leads' && container === chosen) {
      const what = standing === 'adds' ? 'has an older state than' : 'is older than';
      said.push(diagnostic('older-copy', container.dir, `${what} the copy in the bundle, which stays current`));
    }
    diagnostics.push(...relabel(container, [...said, ...(merged?.diagnostics ?? [])]));
  }
  return { stored: held, markersMet: [...(target.redactor?.met ?? [])], resumed, diagnostics };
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
