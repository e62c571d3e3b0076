// The part of an export that runs under the bundle's lock.
import { basename, join } from 'node:path';
import {
  keyOf,
  LAYOUT,
  streamsOf,
  type BundleOptions,
  type ContainerName,
  type Manifest,
  type StoredStream,
} from '../../archive/manifest.js';
import { lossesIn } from '../../archive/merge-entries.js';
import { Store } from '../../archive/store.js';
import { asideFolders } from '../../archive/strays.js';
import { BundleWriter } from '../../archive/writer.js';
import { newCounts, sum } from '../../base/collections.js';
import { diagnostic, fromError, unlessFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { runAll } from '../../base/pool.js';
import { STREAM_BUILD } from '../../base/version.js';
import { homeSource } from '../../catalog/home/list.js';
import { filesBelow, inLooseFile } from '../../catalog/loose-files.js';
import type { Rows } from '../../catalog/rows/rows.js';
import { streamRedactor } from '../../catalog/stream/grammar.js';
import type { Container } from '../../kimi/home/container.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { isCustomRule, keyedRule, lacksRuleOf, type Known } from '../../redact/known.js';
import type updateContainer from './container-job.js';
import type { ContainerTask, Update } from './container-job.js';
import { mergeFacts, textOfFacts, type HomeFacts } from './facts.js';
import { rulesInForce, type ExportOptions } from './options.js';
import { Plan, withoutForgotten } from './plan.js';
import { isPackedAsAsked } from './refresh.js';
import { reportOn, type ExportReport, type RunFacts } from './report.js';
import { keyedMarkersFor } from './secrets.js';

export interface UpdateContext {
  options: ExportOptions;
  settings: BundleOptions;
  plan: Plan;
  run: RunFacts;
  rows: Rows;
  /** Gives the known values with those of the bundle. From scratch, it also scans again what has changed in the sources. */
  learnAgain(isFromScratch: boolean): Promise<Known>;
}

const NO_FACTS: HomeFacts = { unassigned: [], workspaces: [] };
/** A long run commits this often, so that one which is cut short has not worked in vain. */
const COMMIT_MS = 10_000;

export class BundleUpdate {
  readonly #secretsInFacts = newCounts();
  /** The bundle was redacted with a rule that this run lacks, so nothing new may enter it. */
  readonly #lacksRule: boolean;
  /** The containers as they were last committed. */
  #held: Manifest['containers'];

  constructor(
    private readonly writer: BundleWriter,
    private readonly context: UpdateContext,
    private known: Known,
  ) {
    const { manifest, root } = writer;
    const applied = manifest.rules.map(keyedRule);
    this.#lacksRule = lacksRuleOf(applied, this.#rules);
    this.#held = new Map(manifest.containers);
    // It may be a slip of the finger, and a rule can neither be undone nor left out later.
    if (this.#lacksRule && this.#rules.some((rule) => isCustomRule(rule) && !applied.includes(rule)))
      throw new UsageError(
        `${root} was redacted with a --redact rule that this run lacks; to add a rule, give the earlier ones too`,
      );
  }

  async apply(selected: Container[], facts: HomeFacts): Promise<ExportReport> {
    const { writer } = this;
    const { options, settings, run } = this.context;
    const wanted = withoutForgotten(selected, writer.manifest, options, run.diagnostics);
    try {
      await this.#update(wanted, facts);
    } catch (error) {
      const failure = fromError('unwritable', writer.root, error);
      run.diagnostics.push({ ...failure, message: `${failure.message}; the archive keeps all that it held` });
    }
    try {
      if (writer.busy) writer.sweep();
    } catch (error) {
      run.diagnostics.push(fromError('unwritable', writer.root, error));
    }
    options.signal?.throwIfAborted();
    run.diagnostics.push(...writer.diagnostics, ...(settings.verbatim ? [] : secretsSetAside(writer.root, this.known)));
    for (const container of this.#held.values()) run.diagnostics.push(...lossesIn(writer.root, container));
    return reportOn(
      wanted.flatMap(({ id }) => this.#held.get(keyOf({ id, installation: options.installation })) ?? []),
      { ...run, containersInBundle: this.#held.size + (writer.manifest.others?.size ?? 0) },
      this.#secretsInFacts,
    );
  }

  get #rules(): string[] {
    return rulesInForce({ options: this.context.settings, known: this.known });
  }

  async #update(wanted: readonly Container[], facts: HomeFacts): Promise<void> {
    const { writer, context } = this;
    const { manifest } = writer;
    if (!context.settings.verbatim) this.known = await context.learnAgain(false);
    const isNewRule = this.#rules.some((rule) => !manifest.rules.includes(rule));
    if (isNewRule || context.settings.compress !== manifest.options.compress || manifest.layout < LAYOUT)
      writer.begin();
    manifest.options = context.settings;
    manifest.rules = [...new Set([...manifest.rules.filter(isCustomRule).map(keyedRule), ...this.#rules])].sort();
    if (manifest.layout < LAYOUT) {
      const swaps = keyedMarkersFor(textOfFacts(manifest, new Store(writer.root)), this.known);
      this.#addFacts(NO_FACTS, { ...this.known, swaps: { ...swaps, ...this.known.swaps } });
    }
    let results = await this.#runJobs(wanted);
    if (results.some(([, { hadNewValue }]) => hadNewValue)) {
      // The other containers may hold that value too.
      this.known = await context.learnAgain(true);
      results = await this.#runJobs([]);
    }
    this.#addFacts(this.#lacksRule ? NO_FACTS : facts, this.known);
    if (writer.busy) await this.#commit();
    context.plan.save(results, manifest);
  }

  #addFacts(facts: HomeFacts, known: Known): void {
    const { manifest, root } = this.writer;
    const { options, settings } = this.context;
    const redactor = settings.verbatim ? undefined : kimiRedactor(known);
    const target = { store: new Store(root), profile: settings.profile, redactor, installation: options.installation };
    const begin = (): void => this.writer.begin();
    if (mergeFacts(manifest, facts, target, this.#secretsInFacts, begin)) begin();
  }

  async #commit(): Promise<void> {
    await this.writer.commit();
    this.#held = new Map(this.writer.manifest.containers);
  }

  /** Runs the jobs of the containers that need one, and takes their results into the manifest. */
  async #runJobs(wanted: readonly Container[]): Promise<[key: string, Update][]> {
    const { writer, known } = this;
    const { options, settings, plan, run, rows } = this.context;
    const { installation, jobs, signal, onProgress } = options;
    const common = {
      root: writer.root,
      options: settings,
      installation,
      known,
      useCache: options.cache !== false,
      lacksRule: this.#lacksRule,
    };
    const tasks = plan
      .tasks(wanted, writer.manifest, known, run)
      .map((task): ContainerTask => ({ ...task, ...common }));
    const nameOf = ({ container, earlier }: ContainerTask): ContainerName =>
      earlier ?? { id: container?.id ?? '', installation };
    const progress = { bytesDone: 0, bytesTotal: sum(tasks, bytesOf) };
    if (tasks.length > 0) {
      writer.begin(tasks.map(nameOf));
      onProgress?.({ ...progress });
    }
    const results: [string, Update][] = [];
    let nextCommit = performance.now() + COMMIT_MS;
    // The manifest must not change under a commit, so the results are taken in one after another.
    let taking = Promise.resolve();
    const take = async (update: Update, task: ContainerTask): Promise<void> => {
      if (task.container && update.summaries) rows.addSummaries(homeSource(task.container), update.summaries);
      results.push([keyOf(nameOf(task)), update]);
      if (update.stored) writer.put(update.stored);
      count(update, task, run);
      progress.bytesDone += bytesOf(task);
      onProgress?.({ ...progress });
      const began = performance.now();
      if (began < nextCommit) return;
      await this.#commit();
      // Committing a huge manifest must not become most of the run.
      nextCommit = performance.now() + Math.max(COMMIT_MS, 10 * (performance.now() - began));
    };
    // A lone session mostly goes on from a checkpoint, which is not worth a worker.
    const pool = { jobs, signal, bytes: tasks.length === 1 ? newBytesOf : bytesOf };
    await runAll<typeof updateContainer>(
      import.meta.resolve('./container-job.js'),
      tasks,
      pool,
      (update, task) => (taking = taking.then(() => take(update, task))),
    ).finally(() => taking);
    return results;
  }
}

const bytesOf = ({ container, earlier }: ContainerTask): number =>
  sum(container?.lanes ?? earlier?.streams ?? [], ({ size }) => size);

const newBytesOf = (task: ContainerTask): number =>
  task.container && task.earlier?.build === STREAM_BUILD
    ? Math.abs(bytesOf(task) - sum(task.earlier.streams, ({ journal }) => journal.size))
    : bytesOf(task);

function count({ stored, current, resumed = 0, diagnostics }: Update, task: ContainerTask, run: RunFacts): void {
  for (const entry of diagnostics) run.diagnostics.push(entry);
  // A damaged stream stays packed or plain as it was.
  const isAsAsked = (stream: StoredStream): boolean => isPackedAsAsked(stream, task.options.compress);
  if (stored && !task.container) run.refreshed += streamsOf(stored).filter(isAsAsked).length;
  if (!stored && current) run.unchanged += task.earlier?.streams.length ?? 0;
  run.resumed += resumed;
}

/** Files that were set aside may be the only copy of something, so no rule changes them. */
function secretsSetAside(root: string, known: Known): Diagnostic[] {
  const redactor = streamRedactor(known);
  const holdsSecret = (path: string): boolean =>
    unlessFileFault(() => [...inLooseFile(path, redactor)].some(({ inClear }) => inClear.length > 0)) === true;
  const message =
    'holds a secret in the clear, since it is no part of the archive and is not redacted; delete what you do not need of it';
  return asideFolders(root)
    .filter((aside) => filesBelow(root, [basename(aside)]).some((path) => holdsSecret(join(root, path))))
    .map((aside) => diagnostic('set-aside', aside, message));
}
