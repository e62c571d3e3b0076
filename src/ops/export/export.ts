// find → select → convert on workers → commit.
import {
  forgottenKey,
  streamsOf,
  type BundleOptions,
  type Manifest,
  type StoredContainer,
} from '../../archive/manifest.js';
import { isBundle } from '../../archive/manifest-file.js';
import type { IsNeeded } from '../../archive/manifest-lines.js';
import { Store } from '../../archive/store.js';
import { asideFolders } from '../../archive/strays.js';
import { BundleWriter } from '../../archive/writer.js';
import { PROFILES, type Profile } from '../../asr/meta.js';
import { evictFromCaches } from '../../base/cache.js';
import { newCounts, sum } from '../../base/collections.js';
import { diagnostic, fromError, plural, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { contains, realPath } from '../../base/paths.js';
import { checkRunOptions, runAll, type RunOptions } from '../../base/pool.js';
import { STREAM_BUILD } from '../../base/version.js';
import { selectContainers } from '../../catalog/select-containers.js';
import { Selection, type SelectionOptions } from '../../catalog/selection.js';
import type { Container } from '../../kimi/home/container.js';
import { Sources } from '../../kimi/home/sources.js';
import { leftOutOf } from '../../kimi/home/without-journal.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { isCustomRule } from '../../redact/rule.js';
import { adoptStreams } from './adopt.js';
import { gatherFacts, mergeFacts, type HomeFacts } from './facts.js';
import { needsRecoding } from './recode.js';
import { isStale } from './refresh.js';
import { NothingToExport, reportOn, type ExportReport, type RunFacts, type UnassignedPolicy } from './report.js';
import { KnownUnchanged } from './unchanged.js';
import type { default as updateContainer, UpdateTask } from './update.js';

export interface ExportOptions extends SelectionOptions, RunOptions {
  /** Homes, folders above or inside one, containers, journals or `kimi export` archives. The default home if empty. */
  sources?: readonly string[];
  output: string;
  /** `registry` by default. */
  profile?: Profile;
  /** Scopes the session IDs, for archives that hold several machines. */
  installation?: string;
  /** For private backup: nothing is redacted, and every file travels. */
  verbatim?: boolean;
  /** Store the streams as gzip, or with `false` as plain text. By default the bundle stays as it is. */
  compress?: boolean;
  /** Further secrets, as regular expressions. */
  redact?: readonly string[];
  /** `all` by default, or `none` when a filter is given. */
  unassigned?: UnassignedPolicy;
  /** With `false`, a session that was forgotten stays out even when `sessions` names it. */
  recall?: boolean;
  /** With `false`, unchanged containers are known by their content alone. */
  cache?: boolean;
  /** Seconds to wait for another writer of the same bundle. 20 by default. */
  wait?: number;
  onProgress?: (progress: Progress) => void;
}

export interface Progress {
  bytesDone: number;
  bytesTotal: number;
}

/** A long run commits this often, so that one which is cut short has not worked in vain. */
const CHECKPOINT_MS = 10_000;

/** Writes or updates a bundle. Throws `UsageError` for a wrong call; other problems are in the report. */
export async function exportBundle(options: ExportOptions): Promise<ExportReport> {
  checkRunOptions(options);
  const settings = settingsOf(options);
  const redactor = settings.verbatim ? undefined : kimiRedactor(options.redact);
  const selection = new Selection(options);
  const root = realPath(options.output);
  using sources = await Sources.find(options.sources, options.unassigned === 'all' ? undefined : selection.mayName);
  sources.refuseOutput(root);
  const enclosed = sources.roots.find((source) => contains(root, source));
  if (enclosed) throw new UsageError(`the source ${enclosed} is inside the output ${root}; choose a separate folder`);

  const diagnostics = [...sources.diagnostics];
  for (const bundle of sources.bundles)
    diagnostics.push(diagnostic('nothing-found', bundle, 'is a bundle, not a Kimi Code home, and is skipped'));
  const factsWanted = options.unassigned === 'all';
  const selected =
    sources.containers.length + sources.passedOver.length > 0
      ? selectContainers(sources.containers, selection, diagnostics, factsWanted)
      : [];
  if (!selection.isFiltered) diagnostics.push(...sources.containers.flatMap(leftOutOf));
  const facts = gatherFacts(sources, selected, diagnostics);
  const run = newRun(root, settings, options, selection, facts, sources.unidentified, diagnostics);
  const isRoutine =
    !selection.isFiltered && (facts.unassigned.length > 0 || (isBundle(root) && sources.homes.length > 0));
  if (selected.length === 0 && !isRoutine && !(factsWanted && sources.homes.length + sources.containers.length > 0)) {
    const message =
      sources.containers.length > 0 && selection.isFiltered
        ? 'no session matches the selection'
        : sources.nothingFound().message;
    throw new NothingToExport(message, reportOn([], run));
  }

  const rules = redactor?.ruleIds ?? [];
  const isAboutFew = selection.isFiltered && options.compress === undefined && !factsWanted;
  const isNeeded = isAboutFew ? namedOrStale(selected, rules) : undefined;
  using writer = await BundleWriter.open(root, settings, { wait: options.wait, isNeeded });
  const { manifest } = writer;
  refuseMixing(root, manifest.options, settings);
  const lacksRule = hasOtherRule(manifest.rules, rules);
  // It may be a slip of the finger, and a rule can neither be undone nor left out later.
  if (lacksRule && hasOtherRule(rules, manifest.rules))
    throw new UsageError(
      `${root} was redacted with a --redact rule that this run lacks; to add a rule, give the earlier ones too`,
    );
  const forgottenBefore = new Set(manifest.forgotten);
  const wanted = withoutForgotten(selected, manifest, options, diagnostics);
  const known = options.cache === false ? undefined : new KnownUnchanged(root, settings.verbatim);
  const secrets = newCounts();
  const hasNewRule = hasOtherRule(rules, manifest.rules);
  const compress = (options.compress ?? manifest.options.compress) || undefined;
  let held = new Map(manifest.containers);

  try {
    const adopted = writer.hasManifestCopy ? [] : adoptStreams(root, manifest);
    diagnostics.push(...adopted);
    if (adopted.length > 0) writer.adopt();
    if (rules.some((rule) => !manifest.rules.includes(rule))) writer.begin();
    if (compress !== manifest.options.compress) writer.begin();
    manifest.options = { ...settings, compress };
    if (hasNewRule) evictFromCaches([...manifest.containers.keys()]);
    manifest.rules = [...new Set([...manifest.rules.filter(isCustomRule), ...rules])].sort();
    const tasks = plan(wanted, manifest, rules, known, run).map((task) => ({
      ...task,
      root,
      options: manifest.options,
      useCache: known !== undefined,
      redact: options.redact ?? [],
      lacksRule,
    }));
    const current = await work(
      writer,
      tasks,
      options,
      run,
      () => (held = new Map(manifest.containers)),
      forgottenBefore,
    );

    const target = { store: new Store(root), profile: settings.profile, redactor };
    const begin = writer.begin.bind(writer);
    if (mergeFacts(manifest, lacksRule ? { unassigned: [], workspaces: [] } : facts, target, secrets, begin)) begin();
    if (writer.busy) writer.commit();
    held = manifest.containers;
    known?.save(current, (id) => manifest.containers.has(id) || manifest.others?.has(id) === true);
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
  for (const aside of hasNewRule ? asideFolders(root) : [])
    diagnostics.push(diagnostic('set-aside', aside, 'is no part of the bundle, so a new rule does not clean it'));
  return reportOn(
    wanted.flatMap(({ id }) => held.get(id) ?? []),
    { ...run, containersInBundle: held.size + (manifest.others?.size ?? 0) },
    secrets,
  );
}

function settingsOf({
  profile = 'registry',
  installation,
  verbatim = false,
  redact = [],
  output,
}: ExportOptions): BundleOptions {
  if (!output) throw new UsageError('no output folder given');
  if (!PROFILES.includes(profile))
    throw new UsageError(`unknown profile ${JSON.stringify(profile)}; use ${PROFILES.join(' or ')}`);
  if (installation === '') throw new UsageError('--installation must not be empty');
  if (verbatim && redact.length > 0)
    throw new UsageError('--verbatim changes nothing, so it cannot be combined with --redact');
  return { profile, installation, verbatim };
}

const hasOtherRule = (rules: string[], than: string[]): boolean =>
  rules.some((rule) => isCustomRule(rule) && !than.includes(rule));

function refuseMixing(root: string, has: BundleOptions, asked: BundleOptions): void {
  const named = ({ installation }: BundleOptions): string =>
    installation === undefined ? 'no --installation' : `--installation ${JSON.stringify(installation)}`;
  const mode = ({ verbatim }: BundleOptions): string => (verbatim ? '--verbatim' : 'redaction (no --verbatim)');
  for (const describe of [({ profile }: BundleOptions): string => `--profile ${profile}`, named, mode]) {
    if (describe(has) === describe(asked)) continue;
    throw new UsageError(
      `${root} was written with ${describe(has)}, and this run has ${describe(asked)}; one bundle cannot mix them`,
    );
  }
}

function newRun(
  root: string,
  { profile, verbatim }: BundleOptions,
  options: ExportOptions,
  selection: Selection,
  facts: HomeFacts,
  unidentifiedSources: number,
  diagnostics: Diagnostic[],
): RunFacts {
  const unassigned = options.unassigned ?? (selection.isFiltered ? 'none' : 'all');
  const omitted = unassigned === 'none' ? facts.unassigned.splice(0).length : 0;
  if (omitted > 0) {
    diagnostics.push(
      diagnostic(
        'unassigned-omitted',
        root,
        `${plural(omitted, 'fact')} that no session owns left out; --unassigned all keeps them`,
      ),
    );
  }
  if (verbatim) {
    diagnostics.push(
      diagnostic(
        'verbatim',
        root,
        'keeps secrets and provider signatures, knowingly against ASR-015 and ASR-060; keep it private',
      ),
    );
  }
  const { sessions = [], project = null, since = null, until = null } = options;
  return {
    bundle: root,
    profile,
    verbatim,
    unchanged: 0,
    resumed: 0,
    refreshed: 0,
    unidentifiedSources,
    diagnostics,
    selection: {
      sessions,
      project,
      since,
      until,
      unassigned,
      unassignedFacts: facts.unassigned.length,
      unassignedOmitted: omitted,
    },
  };
}

/** By its line of the manifest, whether a container may have to change. It may say yes in vain. */
function namedOrStale(selected: readonly Container[], rules: readonly string[]): IsNeeded {
  const ids = new Set(selected.map(({ id }) => id));
  const upToDate = [`"rules":${JSON.stringify(rules)}`, `"build":"${STREAM_BUILD}"`];
  return (id, entry) =>
    ids.has(id) || entry.includes('"writtenBy":') || !upToDate.every((field) => entry.includes(field));
}

/** A forgotten session comes back only when it is asked for by name. */
function withoutForgotten(
  selected: Container[],
  manifest: Manifest,
  { sessions = [], recall = true }: ExportOptions,
  diagnostics: Diagnostic[],
): Container[] {
  if (manifest.forgotten.length === 0) return selected;
  const forgotten = new Set(manifest.forgotten);
  const wanted = selected.filter(({ id, dir, zip }) => {
    if (sessions.length > 0 && recall) forgotten.delete(forgottenKey(id));
    if (!forgotten.has(forgottenKey(id))) return true;
    diagnostics.push(
      diagnostic('forgotten', zip ?? dir, 'was forgotten in this bundle; name it with --session to export it again'),
    );
    return false;
  });
  manifest.forgotten = [...forgotten];
  return wanted;
}

type Pairing = Pick<UpdateTask, 'container' | 'earlier'>;

/** The containers that may have changed, and those of the bundle that a new version or rule makes stale. */
function plan(
  wanted: Container[],
  manifest: Manifest,
  rules: string[],
  known: KnownUnchanged | undefined,
  run: RunFacts,
): Pairing[] {
  const others = new Map(manifest.containers);
  const isBehind = (held: StoredContainer): boolean =>
    isStale(held, rules) || needsRecoding(held, manifest.options.compress);
  const tasks = wanted.flatMap((container): Pairing[] => {
    const earlier = others.get(container.id);
    others.delete(container.id);
    if (!known?.has(container, earlier) || !earlier || container.otherCopies || isBehind(earlier))
      return [{ container, earlier }];
    run.unchanged += earlier.streams.length;
    return [];
  });
  return [...tasks, ...[...others.values()].filter((earlier) => isBehind(earlier)).map((earlier) => ({ earlier }))];
}

/** Returns the containers that now hold all that their source has. */
async function work(
  writer: BundleWriter,
  tasks: UpdateTask[],
  { jobs, signal, onProgress }: ExportOptions,
  run: RunFacts,
  onCommit: () => void,
  onceForgotten: ReadonlySet<string>,
): Promise<StoredContainer[]> {
  const bytes = ({ container, earlier }: UpdateTask): number =>
    sum(container?.lanes ?? earlier?.streams ?? [], ({ size }) => size);
  const progress = { bytesDone: 0, bytesTotal: sum(tasks, bytes) };
  const current: StoredContainer[] = [];
  const withNewSecrets: string[] = [];
  let nextCheckpoint = performance.now() + CHECKPOINT_MS;
  if (tasks.length > 0) {
    writer.begin();
    onProgress?.({ ...progress });
  }

  await runAll<typeof updateContainer>(
    import.meta.resolve('./update.js'),
    tasks,
    { jobs, signal, bytes },
    (update, task) => {
      const stored = update.stored ?? task.earlier;
      for (const entry of update.diagnostics) run.diagnostics.push(entry);
      if (update.stored) {
        const { id, markers = [] } = update.stored;
        if (onceForgotten.size > 0 && onceForgotten.has(forgottenKey(id))) update.stored.recalled = true;
        if (markers.some((marker) => !task.earlier?.markers?.includes(marker))) withNewSecrets.push(id);
        writer.manifest.containers.set(id, update.stored);
      }
      if (update.stored && !task.container) run.refreshed += streamsOf(update.stored).length;
      run.resumed += update.resumed ?? 0;
      if (stored && update.current) current.push(stored);
      if (stored && update.current && !update.stored) run.unchanged += stored.streams.length;

      progress.bytesDone += bytes(task);
      onProgress?.({ ...progress });
      if (performance.now() < nextCheckpoint) return;
      const began = performance.now();
      writer.commit();
      onCommit();
      // Committing a huge manifest must not become most of the run.
      nextCheckpoint = performance.now() + Math.max(CHECKPOINT_MS, 10 * (performance.now() - began));
    },
  );
  // A title or prompt may have been cached before it was known to hold a secret.
  evictFromCaches(withNewSecrets);
  return current;
}
