// find → select → convert on workers → commit.
import { isBundle } from '../../archive/manifest-file.js';
import { Store } from '../../archive/store.js';
import { asideFolders } from '../../archive/strays.js';
import { BundleWriter } from '../../archive/writer.js';
import { evictFromCaches } from '../../base/cache.js';
import { newCounts } from '../../base/collections.js';
import { diagnostic, fromError, UsageError } from '../../base/diagnostics.js';
import { contains, realPath } from '../../base/paths.js';
import { checkRunOptions } from '../../base/pool.js';
import { findKimiInputs } from '../../catalog/inputs.js';
import { selectContainers } from '../../catalog/select-containers.js';
import { Selection } from '../../catalog/selection.js';
import { leftOutOf } from '../../kimi/home/without-journal.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { isCustomRule } from '../../redact/rule.js';
import { adoptStreams } from './adopt.js';
import { gatherFacts, mergeFacts } from './facts.js';
import { hasOtherRule, refuseMixing, settingsOf, type ExportOptions } from './options.js';
import { namedOrStale, plan, withoutForgotten } from './plan.js';
import { NothingToExport, reportOn, type ExportReport } from './report.js';
import { newRun } from './run.js';
import { KnownUnchanged } from './unchanged.js';
import { work } from './work.js';

export type { ExportOptions, Progress } from './options.js';

/** Writes or updates a bundle. Throws `UsageError` for a wrong call; other problems are in the report. */
export async function exportBundle(options: ExportOptions): Promise<ExportReport> {
  checkRunOptions(options);
  const settings = settingsOf(options);
  const redactor = settings.verbatim ? undefined : kimiRedactor(options.redact);
  const selection = new Selection(options);
  const root = realPath(options.output);
  using sources = await findKimiInputs(options.sources, options.unassigned === 'all' ? undefined : selection.mayName);
  sources.refuseOutput(root);
  const enclosed = sources.roots.find((source) => contains(root, source));
  if (enclosed) throw new UsageError(`the source ${enclosed} is inside the output ${root}; choose a separate folder`);

  const diagnostics = [...sources.diagnostics];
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
      sources.containers.length + sources.passedOver.length > 0 && selection.isFiltered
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
    const current = await work(writer, tasks, options, run, () => (held = new Map(manifest.containers)));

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
