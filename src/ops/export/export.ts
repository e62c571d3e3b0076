// An export finds and selects the containers, and learns the secrets that any session gives away. Under the bundle's
// lock, `plan.ts` then says which containers need a look, and `container-job.ts` takes each on a worker: `convert.ts`
// turns its folder into staged streams and blobs, `merge.ts` joins those to what the bundle holds, and `refresh.ts`
// brings up to date what only the bundle has. Last come the facts that no stream owns, and the commit.
import { basename, join } from 'node:path';
import { isBundle } from '../../archive/manifest-file.js';
import { forgottenKey, LAYOUT, streamsOf, type Manifest, type StoredStream } from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { asideFolders } from '../../archive/strays.js';
import { BundleWriter } from '../../archive/writer.js';
import { newCounts, sum } from '../../base/collections.js';
import { diagnostic, fromError, unlessFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { contains, realPath } from '../../base/paths.js';
import { checkRunOptions, runAll } from '../../base/pool.js';
import { STREAM_BUILD } from '../../base/version.js';
import { storedSource } from '../../catalog/bundle/stored-copy.js';
import { homeSource, selectContainers, sourcesOf } from '../../catalog/home/list.js';
import { findKimiInputs } from '../../catalog/inputs.js';
import { KnownValues } from '../../catalog/known-values.js';
import { filesBelow, inLooseFile } from '../../catalog/loose-files.js';
import type { SessionSource } from '../../catalog/reader.js';
import { loadReaders } from '../../catalog/readers.js';
import { Selection } from '../../catalog/selection.js';
import { streamRedactor } from '../../catalog/stream/grammar.js';
import { homeOf, type Container } from '../../kimi/home/container.js';
import { leftOutOf } from '../../kimi/home/without-journal.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { isCustomRule, keyedRule, lacksRuleOf, versionOf, type Known } from '../../redact/known.js';
import { adoptStreams } from './adopt.js';
import type updateContainer from './container-job.js';
import type { ContainerTask, Update } from './container-job.js';
import { gatherFacts, mergeFacts, textOfFacts, type HomeFacts } from './facts.js';
import { refuseMixing, rulesInForce, settingsOf, type ExportOptions } from './options.js';
import { Plan, withoutForgotten } from './plan.js';
import { isPackedAsAsked } from './refresh.js';
import { newRun, NothingToExport, reportOn, type ExportReport, type RunFacts } from './report.js';
import { keyedMarkersFor } from './secrets.js';

export type { ExportOptions, Progress } from './options.js';

/** Writes or updates a bundle. Throws `UsageError` for a wrong call; other problems are in the report. */
export async function exportBundle(options: ExportOptions): Promise<ExportReport> {
  checkRunOptions(options);
  const settings = settingsOf(options);
  const values = new KnownValues(options);
  const selection = new Selection(options);
  const root = realPath(options.output);

  using sources = await findKimiInputs(options.sources);
  sources.refuseOutput(root);
  const enclosed = sources.roots.find((source) => contains(root, source));
  if (enclosed) throw new UsageError(`the source ${enclosed} is inside the output ${root}; choose a separate folder`);

  const diagnostics = [...sources.diagnostics];
  const factsWanted = options.unassigned === 'all';
  const { containers, homes } = sources;
  const selected = containers.length > 0 ? selectContainers(containers, selection, diagnostics, factsWanted) : [];
  if (!selection.isFiltered) diagnostics.push(...containers.flatMap(leftOutOf));
  const facts = gatherFacts(sources, selected, diagnostics);
  const run = newRun(root, settings, options, selection, facts, sources.unidentified, diagnostics);

  const isRoutine = !selection.isFiltered && (facts.unassigned.length > 0 || (isBundle(root) && homes.length > 0));
  if (selected.length === 0 && !isRoutine && !(factsWanted && homes.length + containers.length > 0)) {
    const isFiltered = containers.length > 0 && selection.isFiltered;
    const message = isFiltered ? 'no session matches the selection' : sources.nothingFound().message;
    throw new NothingToExport(message, reportOn([], run));
  }

  await loadReaders([]);
  const copies = sourcesOf(containers);
  const ownHomes = [...new Set(copies.flatMap(({ dir }) => homeOf(dir) ?? []))];
  // The same reading leaves the rows from which the next `list` or `usage` answers.
  const toSummarise = options.cache === false ? [] : selected.map(homeSource);
  let known = await values.learn(copies, toSummarise, ownHomes, diagnostics);
  values.rows.save(sources.roots, copies);

  const rules = rulesInForce({ options: settings, known });
  const plan = new Plan(root, settings.verbatim, versionOf(known), options.cache !== false);
  const isAboutFew = selection.isFiltered && options.compress === undefined && !factsWanted;
  const isNeeded = isAboutFew ? plan.isNeeded(selected, rules) : undefined;
  using writer = await BundleWriter.open(root, settings, { wait: options.wait, isNeeded });
  const { manifest } = writer;
  refuseMixing(root, manifest.options, settings);
  const lacksRule = lacksRuleOf(manifest.rules, rules);
  const applied = manifest.rules.map(keyedRule);
  // It may be a slip of the finger, and a rule can neither be undone nor left out later.
  if (lacksRule && rules.some((rule) => isCustomRule(rule) && !applied.includes(rule)))
    throw new UsageError(
      `${root} was redacted with a --redact rule that this run lacks; to add a rule, give the earlier ones too`,
    );

  const wanted = withoutForgotten(selected, manifest, options, diagnostics);
  const secrets = newCounts();
  const compress = (options.compress ?? manifest.options.compress) || undefined;
  let held = new Map(manifest.containers);
  try {
    const adopted = writer.hasManifestCopy ? [] : adoptStreams(root, manifest);
    diagnostics.push(...adopted);
    if (adopted.length > 0) writer.adopt();
    if (!settings.verbatim) known = await withBundleValues(values, copies, root, manifest, diagnostics);
    const isNewRule = rules.some((rule) => !manifest.rules.includes(rule));
    if (isNewRule || compress !== manifest.options.compress || manifest.layout < LAYOUT) writer.begin();
    manifest.options = { ...settings, compress };
    manifest.rules = [...new Set([...applied.filter(isCustomRule), ...rules])].sort();

    const store = new Store(root);
    const begin = writer.begin.bind(writer);
    const addFacts = (found: HomeFacts, rulesOfFacts: Known): void => {
      const redactor = settings.verbatim ? undefined : kimiRedactor(rulesOfFacts);
      if (mergeFacts(manifest, found, { store, profile: settings.profile, redactor }, secrets, begin)) begin();
    };
    if (manifest.layout < LAYOUT) {
      const swaps = keyedMarkersFor(textOfFacts(manifest, store), known);
      addFacts(NO_FACTS, { ...known, swaps: { ...swaps, ...known.swaps } });
    }

    const runRound = (containers: readonly Container[]): ReturnType<typeof runTasks> => {
      const common = { root, options: manifest.options, known, useCache: options.cache !== false, lacksRule };
      const tasks = plan.tasks(containers, manifest, known, run).map((task) => ({ ...task, ...common }));
      return runTasks(writer, tasks, options, run, () => (held = new Map(manifest.containers)));
    };
    let results = await runRound(wanted);
    if (results.some(([, { hadNewValue }]) => hadNewValue)) {
      // The other containers may hold that value too.
      const again = new KnownValues(options);
      await again.learn(copies, [], ownHomes, diagnostics);
      known = await withBundleValues(again, copies, root, manifest, diagnostics);
      results = await runRound([]);
    }
    addFacts(lacksRule ? NO_FACTS : facts, known);
    if (writer.busy) writer.commit();
    held = manifest.containers;
    plan.save(results, manifest);
  } catch (error) {
    const failure = fromError('unwritable', root, error);
    diagnostics.push({ ...failure, message: `${failure.message}; the bundle keeps all that it held` });
  }
  try {
    if (writer.busy) writer.sweep();
  } catch (error) {
    diagnostics.push(fromError('unwritable', root, error));
  }
  options.signal?.throwIfAborted();

  diagnostics.push(...writer.diagnostics);
  if (!settings.verbatim) diagnostics.push(...secretsSetAside(root, known));
  return reportOn(
    wanted.flatMap(({ id }) => held.get(id) ?? []),
    { ...run, containersInBundle: held.size + (manifest.others?.size ?? 0) },
    secrets,
  );
}

const NO_FACTS: HomeFacts = { unassigned: [], workspaces: [] };

/** The bundle's sessions give values away too, to a new rule, and they list the markers of those found earlier. */
async function withBundleValues(
  values: KnownValues,
  copies: readonly SessionSource[],
  root: string,
  { containers, options }: Manifest,
  diagnostics: Diagnostic[],
): Promise<Known> {
  await loadReaders(['bundle']);
  const stored = Array.from(containers.values(), (container) => storedSource(root, { options, container }));
  const known = await values.learn([...copies, ...stored], [], [], diagnostics);
  return values.withFalseHits(known, copies);
}

/** Files that were set aside may be the only copy of something, so no rule changes them. */
function secretsSetAside(root: string, known: Known): Diagnostic[] {
  const redactor = streamRedactor(known);
  const holdsSecret = (path: string): boolean =>
    unlessFileFault(() => [...inLooseFile(path, redactor)].some(({ inClear }) => inClear.length > 0)) === true;
  const message =
    'holds a secret in the clear, since it is no part of the bundle and is not redacted; delete what you do not need of it';
  return asideFolders(root)
    .filter((aside) => filesBelow(root, [basename(aside)]).some((path) => holdsSecret(join(root, path))))
    .map((aside) => diagnostic('set-aside', aside, message));
}

/** A long run commits this often, so that one which is cut short has not worked in vain. */
const COMMIT_MS = 10_000;

/** Runs the containers' jobs, and takes their results into the manifest. */
async function runTasks(
  writer: BundleWriter,
  tasks: ContainerTask[],
  { jobs, signal, onProgress }: ExportOptions,
  run: RunFacts,
  onCommit: () => void,
): Promise<[id: string, Update][]> {
  const bytes = ({ container, earlier }: ContainerTask): number =>
    sum(container?.lanes ?? earlier?.streams ?? [], ({ size }) => size);
  const newBytes = (task: ContainerTask): number =>
    task.container && task.earlier?.build === STREAM_BUILD
      ? Math.abs(bytes(task) - sum(task.earlier.streams, ({ journal }) => journal.size))
      : bytes(task);
  const progress = { bytesDone: 0, bytesTotal: sum(tasks, bytes) };
  const results: [string, Update][] = [];
  const forgotten = new Set(writer.manifest.forgotten);
  let nextCommit = performance.now() + COMMIT_MS;
  if (tasks.length > 0) {
    writer.begin();
    onProgress?.({ ...progress });
  }

  // A lone session mostly goes on from a checkpoint, which is not worth a worker.
  const pool = { jobs, signal, bytes: tasks.length === 1 ? newBytes : bytes };
  await runAll<typeof updateContainer>(import.meta.resolve('./container-job.js'), tasks, pool, (update, task) => {
    const { stored, current, resumed = 0 } = update;
    for (const entry of update.diagnostics) run.diagnostics.push(entry);
    results.push([(task.container ?? task.earlier)?.id ?? '', update]);
    if (stored) {
      // Only now, or an older manifest could bring back an entry whose files are gone.
      if (forgotten.size > 0 && forgotten.delete(forgottenKey(stored.id))) {
        stored.recalled = true;
        writer.manifest.forgotten = [...forgotten];
      }
      writer.manifest.containers.set(stored.id, stored);
    }
    // A damaged stream stays packed or plain as it was.
    const isAsAsked = (stream: StoredStream): boolean => isPackedAsAsked(stream, task.options.compress);
    if (stored && !task.container) run.refreshed += streamsOf(stored).filter(isAsAsked).length;
    if (!stored && current) run.unchanged += task.earlier?.streams.length ?? 0;
    run.resumed += resumed;
    progress.bytesDone += bytes(task);
    onProgress?.({ ...progress });

    if (performance.now() < nextCommit) return;
    const began = performance.now();
    writer.commit();
    onCommit();
    // Committing a huge manifest must not become most of the run.
    nextCommit = performance.now() + Math.max(COMMIT_MS, 10 * (performance.now() - began));
  });
  return results;
}
