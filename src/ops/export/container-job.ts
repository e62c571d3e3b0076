// A worker's job: bring one container of the bundle up to date. A bundle only grows.
import { isDeepStrictEqual } from 'node:util';
import { blobsOf, streamsOf, type BundleOptions, type StoredContainer } from '../../archive/manifest.js';
import { isKeyed, isSameDigest } from '../../archive/source-digest.js';
import { Store } from '../../archive/store.js';
import { diagnostic, fromError, isWriteFailure, type Diagnostic } from '../../base/diagnostics.js';
import { isNewerVersion } from '../../base/version.js';
import { currentFingerprint } from '../../catalog/inventory.js';
import { openingBy, rowSummary } from '../../catalog/rows/summary-text.js';
import { relabel, type Container } from '../../kimi/home/container.js';
import { isReplacedCopy } from '../../kimi/home/copies.js';
import { isRedactionOf } from '../../kimi/redaction/redaction-of.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { knowing, type Known } from '../../redact/known.js';
import { keepSealed } from '../../redact/remembered.js';
import { CUSTOM_KIND } from '../../redact/text.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import compareContainer from '../verify/compare.js';
import type { Comparison } from '../verify/compare.js';
import { convertContainer } from './convert.js';
import { mergeCopy, rankOf } from './merge.js';
import { rulesInForce } from './options.js';
import { isStale, needsRepacking, refreshContainer, repack } from './refresh.js';
import { holdsKnownValue, knownFor, publicEntry, unknownValuesOf } from './secrets.js';
import type { Target } from './stream-sink.js';

export interface ContainerTask {
  root: string;
  options: BundleOptions;
  installation?: string;
  known: Known; /** The bundle was redacted with a rule that this run lacks, so nothing new may enter it. */
  lacksRule: boolean;
  /** Whether checkpoints may be read and written. */
  useCache: boolean;
  /** Absent when only the bundle has the container. */
  container?: Container;
  earlier?: StoredContainer;
  /** Which of the known values `earlier` has yet to be searched for. The search by markers is the slow one. */
  unsearched?: 'fingerprints' | 'all';
}

export interface Update {
  /** Absent when the bundle's entry stays as it is. */
  stored?: StoredContainer;
  /** Whether the bundle now holds all that the source has, as its current version. */
  current: boolean;
  /** Whether the bundle's copy now holds no known value. */
  isClean: boolean;
  /** How many streams went on from a checkpoint. */
  resumed?: number;
  /** For the session's row, so that the next `list` need not read it again. */
  summaries?: LaneSummary[];
  /** It gave a value away that the run did not know, as when Kimi wrote to it after it was scanned. */
  hadNewValue?: boolean;
  diagnostics: Diagnostic[];
}

export default function updateContainer(task: ContainerTask): Update {
  const { root, container, earlier, options } = task;
  try {
    const target = { store: new Store(root), profile: options.profile, compress: options.compress };
    const done = update(task, target);
    const entry = done.stored ?? earlier;
    if (!entry || !needsRepacking(entry, target.compress)) return done;
    return { ...done, stored: repack(entry, target, done.diagnostics) };
  } catch (error) {
    const failure = fromError(isWriteFailure(error) ? 'unwritable' : 'bundle-damaged', root, error);
    const message = `${failure.message}; session ${(container ?? earlier)?.id} is left as it was in the archive`;
    return { current: false, isClean: false, diagnostics: [{ ...failure, message }] };
  }
}

function update(task: ContainerTask, target: Target): Update {
  const { root, options, known, lacksRule, container, earlier, unsearched } = task;
  const sought = unsearched === 'all' ? known : { ...known, markers: [] };
  const holdsValue = earlier && unsearched && holdsKnownValue(earlier, target.store, kimiRedactor(sought));
  const stale = earlier !== undefined && (holdsValue === true || isStale(earlier, rulesInForce(task)));
  const unchanged = container !== undefined && earlier !== undefined && isUnchanged(container, earlier, task);
  const diagnostics: Diagnostic[] = [];

  if (earlier && isNewerVersion(earlier.writtenBy)) {
    const message = `session ${earlier.id} was written by kimi-asr ${earlier.writtenBy}, and this older release does not convert it again; update kimi-asr`;
    const code = stale || (container && !hasSameSizes(container, earlier)) ? 'newer-release' : 'not-converted';
    if (stale || !unchanged) diagnostics.push(diagnostic(code, container?.zip ?? container?.dir ?? root, message));
    return { current: unchanged && !stale, isClean: !stale, diagnostics };
  }
  if (container && lacksRule && (!unchanged || container.otherCopies)) {
    const message =
      'is not exported: the archive was redacted with a --redact rule that this run lacks. Give it again, or export to a new folder';
    diagnostics.push(diagnostic('redaction-rule-missing', container.zip ?? container.dir, message));
  }
  const copies = !container || lacksRule || (unchanged && !stale) ? [] : [container];
  if (!lacksRule) copies.push(...(container?.otherCopies ?? []));
  if (copies.length === 0 && !stale) return { current: unchanged, isClean: true, diagnostics };

  const redactor = options.verbatim ? undefined : kimiRedactor(knownFor(copies, earlier, target.store, task));
  const taken = takeCopies(copies, task, { ...target, redactor }, !stale);
  diagnostics.push(...taken.diagnostics);
  const late = redactor ? unknownValuesOf(redactor) : [];
  if (late.length > 0)
    return {
      ...update(
        { ...task, known: knowing(known, late), unsearched: unsearched ?? 'fingerprints', useCache: false },
        target,
      ),
      hadNewValue: true,
    };
  let { stored } = taken;
  const ofKept = redactor && kimiRedactor(redactor.known);
  if (stored && stale && holdsSomeOf(earlier, stored)) {
    stored = refreshContainer(stored, { ...target, redactor: ofKept }, options, diagnostics);
    // No home has this text any more, and the hit may be a false one.
    keepSealed([...(ofKept?.found ?? [])].filter(([, { kind }]) => kind !== CUSTOM_KIND));
  }
  if (stored && redactor && ofKept) stored = publicEntry(stored, earlier, [redactor, ofKept]);
  return {
    stored: isSameEntry(stored, earlier) ? undefined : stored,
    current: unchanged || (copies.length > 0 && !diagnostics.some(({ code }) => code === 'older-copy')),
    isClean: true,
    resumed: taken.resumed,
    summaries: taken.summaries,
    diagnostics,
  };
}

/** Only the chosen copy can become current. With `mayReuse`, what the bundle has was made just as it would be now. */
function takeCopies(
  copies: readonly Container[],
  { container: chosen, earlier, options, installation, useCache, known }: ContainerTask,
  target: Target,
  mayReuse: boolean,
): Pick<Update, 'stored' | 'resumed' | 'summaries' | 'diagnostics'> {
  const diagnostics: Diagnostic[] = [];
  const ofRow = kimiRedactor(known);
  let summaries: LaneSummary[] = [];
  let [held, resumed] = [earlier, 0];
  for (const container of copies) {
    const rank = !held ? 'current' : container === chosen ? rankOf(container, held, target) : 'older';
    const conversion = convertContainer(container, target, {
      ...options,
      installation,
      ...(container === chosen && {
        mayReuse,
        hasCheckpoints: useCache && !container.zip,
        shorten: useCache ? openingBy(ofRow) : undefined,
      }),
      held,
      preferHeldState: rank === 'older-state',
    });
    resumed += conversion.resumed;
    if (container === chosen) summaries = conversion.summaries.map((each) => rowSummary(each, ofRow));
    const merged = held && mergeCopy(held, { container, conversion, rank }, target);
    held = merged?.stored ?? (conversion.stored.streams.length > 0 ? conversion.stored : undefined);

    const said = conversion.diagnostics.filter(({ code }) => rank !== 'older' || code === 'unreadable');
    if (rank !== 'current' && container === chosen && !isReplacedCopy(container)) {
      const what = rank === 'older-state' ? 'has an older state than' : 'is older than';
      said.push(diagnostic('older-copy', container.dir, `${what} the copy in the archive, which stays current`));
    }
    diagnostics.push(...relabel(container, [...said, ...(merged?.diagnostics ?? [])]));
  }
  return { stored: held, resumed, summaries, diagnostics };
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
const isSameEntry = (stored: StoredContainer | undefined, earlier: StoredContainer | undefined): boolean =>
  !stored || isDeepStrictEqual(JSON.parse(JSON.stringify(stored)), JSON.parse(JSON.stringify(earlier ?? null)));

const hasSameSizes = (container: Container, earlier: StoredContainer): boolean =>
  container.lanes.every(({ agentId, size }) =>
    earlier.streams.some((old) => old.agentId === agentId && old.journal.size + old.uncommittedBytes === size),
  );

function isUnchanged(container: Container, stored: StoredContainer, { root, options }: ContainerTask): boolean {
  if (stored.fingerprint === undefined || !hasSameSizes(container, stored)) return false;
  const store = new Store(root);
  if (isSameDigest(stored.fingerprint, currentFingerprint(container, options.verbatim)))
    return (
      stored.streams.every((stream) => store.hasStream(stream)) && blobsOf(stored).every((blob) => store.hasBlob(blob))
    );
  // Two machines with a key each must not take turns at rewriting a session that both have.
  const isAsStored = ({ status, superseded }: Comparison): boolean =>
    status === 'gone' || (status === 'same' && !superseded);
  return (
    isKeyed(stored.fingerprint) &&
    (container.indexRows.length === 0 || isRedactionOf(stored.indexRows, container.indexRows)) &&
    compareContainer({ root, options, stored, container }).every(isAsStored)
  );
}
