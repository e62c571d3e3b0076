import { blobPath, factBlobsOf, forgottenKey, hexOf } from '../../archive/manifest.js';
import { readOneVersion } from '../../archive/one-version.js';
import { Snapshot } from '../../archive/snapshot.js';
import { Store } from '../../archive/store.js';
import { compare, sum } from '../../base/collections.js';
import { countSeverity, fromError, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { realPath } from '../../base/paths.js';
import { runAll, type RunOptions } from '../../base/pool.js';
import { selectStored } from '../../catalog/bundle/stored-copy.js';
import { selectContainers } from '../../catalog/home/list.js';
import { findKimiInputs, refuseOtherAsr } from '../../catalog/inputs.js';
import { Selection, type SelectionOptions } from '../../catalog/selection.js';
import { leftOutOf } from '../../kimi/home/without-journal.js';
import type { RedactOptions } from '../../redact/known.js';
import type { Comparison, Status } from './compare.js';
import type compareContainer from './compare.js';

export interface VerifyOptions extends SelectionOptions, RunOptions, RedactOptions {
  bundle: string;
  /** Also fail when the sources have anything that the bundle lacks: for a check before they are deleted. */
  strict?: boolean;
  /** The default home if empty. */
  sources?: readonly string[];
}

export interface VerifyReport {
  /** Nothing differs, and everything could be read. */
  ok: boolean;
  /** The bundle also has all that the sources have. */
  complete: boolean;
  /** Lanes by status, and the totals over lanes and files. */
  summary: Record<Status, number> & { filesDiffering: number; lines: number; redactedLines: number };
  lanes: Comparison[];
  files: Comparison[];
  /** Selected sessions of the source that the bundle does not hold. */
  notExported: string[];
  /** Selected sessions of the source that were forgotten in the bundle. */
  forgotten: string[];
  diagnostics: Diagnostic[];
}

/** Compares a bundle with the native files, line by line. */
export async function verifyBundle(options: VerifyOptions): Promise<VerifyReport> {
  const root = realPath(options.bundle);
  await refuseOtherAsr(root);
  return readOneVersion(
    (attempt) => verify(new Snapshot(root, attempt), options),
    ({ ok }) => ok,
  );
}

async function verify(bundle: Snapshot, options: VerifyOptions): Promise<VerifyReport> {
  const { root, manifest } = bundle;
  const selection = new Selection(options);
  const selected = selectStored(manifest, selection);
  using sources = await findKimiInputs(options.sources);
  const diagnostics = [...sources.diagnostics, ...bundle.checkComplete()];
  const found = selectContainers(sources.containers, new Selection({}), diagnostics);
  const leftOut = selection.isFiltered ? [] : sources.containers.flatMap(leftOutOf);
  diagnostics.push(...leftOut);
  const byId = new Map(found.map((container) => [container.id, container]));

  const results: Comparison[] = [];
  const tasks = selected.map((stored) => ({
    root: bundle.rootOf(stored.id),
    options: manifest.options,
    stored,
    container: byId.get(stored.id),
  }));
  await runAll<typeof compareContainer>(
    import.meta.resolve('./compare.js'),
    tasks,
    { jobs: options.jobs, signal: options.signal, bytes: ({ stored }) => sum(stored.streams, ({ size }) => size) },
    (some) => {
      for (const result of some) results.push(result);
    },
  );
  for (const { blob } of factBlobsOf(manifest)) {
    const damage = new Store(root).damageTo(blobPath(blob), hexOf(blob));
    if (!damage) continue;
    bundle.doubt();
    diagnostics.push(fromError('bundle-damaged', root, damage));
  }

  results.sort((a, b) => compare(a.sessionId, b.sessionId) || compare(a.path, b.path));
  const [lanes, files] = [
    results.filter(({ agentId }) => agentId !== null),
    results.filter(({ agentId }) => agentId === null),
  ];
  const count = (some: Comparison[], wanted: Status): number => some.filter(({ status }) => status === wanted).length;
  const ok = count(results, 'differs') === 0 && countSeverity(diagnostics, 'error') === 0;
  if (ok && !tasks.some(({ container }) => container)) {
    throw new UsageError(
      `nothing to compare: no selected session of the bundle is in ${sources.roots.join(', ')}`,
      diagnostics,
    );
  }
  const isForgotten = (id: string): boolean => manifest.forgotten.includes(forgottenKey(id));
  const unheld = found.filter(({ id }) => !manifest.containers.has(id));
  const absent = selectContainers(unheld, selection, [], true).map(({ id }) => id);
  const complete = ok && count(results, 'behind') + absent.length + leftOut.length === 0;
  return {
    ok: options.strict ? complete : ok,
    complete,
    summary: {
      same: count(lanes, 'same'),
      behind: count(lanes, 'behind'),
      gone: count(lanes, 'gone'),
      differs: count(lanes, 'differs'),
      filesDiffering: count(files, 'differs'),
      lines: sum(lanes, ({ lines }) => lines),
      redactedLines: sum(lanes, ({ redactedLines }) => redactedLines),
    },
    lanes,
    files,
    notExported: absent.filter((id) => !isForgotten(id)),
    forgotten: absent.filter(isForgotten),
    diagnostics,
  };
}
