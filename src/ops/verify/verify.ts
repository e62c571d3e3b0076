import { join } from 'node:path';
import { flushBundle } from '../../archive/folder.js';
import { blobPath, factBlobsOf, forgettingOf, hexOf, pathsOf, type StoredContainer } from '../../archive/manifest.js';
import { lossesIn } from '../../archive/merge-entries.js';
import { readOneVersion } from '../../archive/one-version.js';
import { Snapshot } from '../../archive/snapshot.js';
import { Store } from '../../archive/store.js';
import { compare, groupBy, sum } from '../../base/collections.js';
import { countSeverity, diagnostic, fromError, plural, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { realPath } from '../../base/paths.js';
import { runAll, type RunOptions } from '../../base/pool.js';
import { selectStored } from '../../catalog/bundle/stored-copy.js';
import { Exclusion, type ExcludeOption } from '../../catalog/exclusion.js';
import { selectContainers } from '../../catalog/home/list.js';
import { findKimiInputs, refuseOtherAsr } from '../../catalog/inputs.js';
import { Selection, type SelectionOptions } from '../../catalog/selection.js';
import type { Container } from '../../kimi/home/container.js';
import { REPLACED } from '../../kimi/home/home-files.js';
import { leftOutOf } from '../../kimi/home/without-journal.js';
import type { RedactOptions } from '../../redact/known.js';
import type compareContainer from './compare.js';
import type { Comparison, Status } from './compare.js';
import { unarchivedReplaced } from './replaced.js';

export interface VerifyOptions extends SelectionOptions, RunOptions, RedactOptions, ExcludeOption {
  bundle: string;
  /** In a bundle that several machines share, the one that the sources belong to. */
  installation?: string;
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
  /** Selected sessions of the source that `exclude` keeps out. They are not compared, and fail nothing. */
  excluded: string[];
  diagnostics: Diagnostic[];
}

/** Compares a bundle with the native files, line by line. */
export async function verifyBundle(options: VerifyOptions): Promise<VerifyReport> {
  const root = realPath(options.bundle);
  await refuseOtherAsr(root);
  return readOneVersion(
    (attempt) => verify(new Snapshot(root, attempt, true), options),
    ({ ok }) => ok,
  );
}

async function verify(bundle: Snapshot, options: VerifyOptions): Promise<VerifyReport> {
  const { root, manifest } = bundle;
  const selection = new Selection(options);

  using sources = await findKimiInputs(options.sources);
  const diagnostics = [...sources.diagnostics, ...bundle.checkComplete()];
  const exclusion = new Exclusion(options);
  const all = selectContainers(sources.containers, new Selection({}), diagnostics);
  const excluded = all.filter((container) => exclusion.covers(container));
  const byId = new Map(all.map((container) => [container.id, container]));
  for (const { id } of excluded) byId.delete(id);
  const held = groupBy(manifest.containers.values(), ({ id }) => id);
  // Which machine the sources belong to matters only where several have exported the same ID.
  const sourceOf = ({ id, installation }: StoredContainer): Container | undefined =>
    held.get(id)?.length === 1 || installation === options.installation ? byId.get(id) : undefined;
  const selected = selectStored(manifest.containers.values(), selection);
  const leftOut = (selection.isFiltered ? [] : sources.containers).flatMap((each) =>
    each.lanes.length > 0 || exclusion.covers(each) ? [] : leftOutOf(each),
  );
  diagnostics.push(...leftOut, ...selected.flatMap((stored) => lossesIn(root, stored)));

  const results: Comparison[] = [];
  const tasks = selected.map((stored) => ({
    root: bundle.rootOf(stored),
    options: manifest.options,
    stored,
    container: sourceOf(stored),
  }));
  await runAll<typeof compareContainer>(
    import.meta.resolve('./compare.js'),
    tasks,
    { jobs: options.jobs, signal: options.signal, bytes: ({ stored }) => sum(stored.streams, ({ size }) => size) },
    (some) => {
      for (const result of some) results.push(result);
    },
  );
  const forgottenKeys = new Set(manifest.forgotten);
  const isForgotten = (id: string): boolean =>
    forgettingOf(forgottenKeys, { id, installation: options.installation }).length > 0;
  const isSelected = (id: string): boolean =>
    selection.isFiltered ? selected.some((each) => each.id === id) : !excluded.some((each) => each.id === id);
  for (const home of sources.homes) {
    const replaced = unarchivedReplaced(home, bundle, isSelected);
    results.push(...replaced);
    const message = `has turns of ${plural(new Set(replaced.map(({ sessionId }) => sessionId)).size, 'session')} that the archive lacks; export this folder too, and they are kept as an earlier version`;
    if (replaced.length > 0) diagnostics.push(diagnostic('not-archived', join(home, REPLACED), message));
  }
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
  if (ok && excluded.length === 0 && !tasks.some(({ container }) => container)) {
    throw new UsageError(
      `nothing to compare: no selected session of the archive is in ${sources.roots.join(', ')}`,
      diagnostics,
    );
  }
  const selectedIds = (containers: Container[]): string[] =>
    selectContainers(containers, selection, [], true).map(({ id }) => id);
  const absent = selectedIds([...byId.values()].filter(({ id }) => !held.get(id)?.some(sourceOf)));
  const complete = ok && count(results, 'behind') + absent.length + leftOut.length === 0;
  // People delete their originals on this answer, and the bundle may be a copy that has only just been made.
  if (options.strict && complete) await flushBundle(root, selected.flatMap(pathsOf));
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
    excluded: selectedIds(excluded),
    diagnostics,
  };
}
