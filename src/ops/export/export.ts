// An export has four stages. It finds and selects the containers. It learns the secrets that any session gives away.
// Under the bundle's lock, `plan.ts` then says which containers need a look, and `container-job.ts` takes each on a
// worker: `convert.ts` turns its folder into staged streams and blobs, `merge.ts` joins those to what the bundle
// holds, and `refresh.ts` brings up to date what only the bundle has. Last come the facts that no stream owns, and
// the commit.
import { requireEmpty } from '../../archive/folder.js';
import type { BundleOptions } from '../../archive/manifest.js';
import { isBundle } from '../../archive/parts.js';
import { BundleWriter } from '../../archive/writer.js';
import { diagnostic, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { contains, realPath } from '../../base/paths.js';
import { checkRunOptions } from '../../base/pool.js';
import { storedSource } from '../../catalog/bundle/stored-copy.js';
import { Exclusion } from '../../catalog/exclusion.js';
import { homeSource, selectContainers, sourcesOf } from '../../catalog/home/list.js';
import { findKimiInputs } from '../../catalog/inputs.js';
import { KnownValues } from '../../catalog/known-values.js';
import type { SessionSource } from '../../catalog/reader.js';
import { loadReaders } from '../../catalog/readers.js';
import { Selection } from '../../catalog/selection.js';
import { homeOf, type Container } from '../../kimi/home/container.js';
import { Sources } from '../../kimi/home/sources.js';
import { leftOutOf } from '../../kimi/home/without-journal.js';
import { versionOf, type Known } from '../../redact/known.js';
import { BundleUpdate } from './bundle-update.js';
import { gatherFacts, type HomeFacts } from './facts.js';
import { bundleOptionsFor, refuseMixing, rulesInForce, type ExportOptions } from './options.js';
import { Plan } from './plan.js';
import { newRun, NothingToExport, reportOn, type ExportReport, type RunFacts } from './report.js';

export type { ExportOptions, Progress } from './options.js';

/** Writes or updates a bundle. Throws `UsageError` for a wrong call; other problems are in the report. */
export async function exportBundle(options: ExportOptions): Promise<ExportReport> {
  checkRunOptions(options);
  if (!options.output) throw new UsageError('no output folder given');
  const root = realPath(options.output);
  const settings = bundleOptionsFor(root, options);
  const values = new KnownValues(options);
  const selection = new Selection(options);
  using sources = await findKimiInputs(options.sources, values.rows.knownLanes);
  sources.refuseOutput(root);
  const enclosed = sources.roots.find((source) => contains(root, source));
  if (enclosed) throw new UsageError(`the source ${enclosed} is inside the output ${root}; choose a separate folder`);
  if (!isBundle(root)) requireEmpty(root);
  const { selected, facts, run } = select(sources, selection, root, settings, options);

  await loadReaders([]);
  const copies = sourcesOf(sources.containers);
  const ownHomes = [...new Set(copies.flatMap(({ dir }) => homeOf(dir) ?? []))];
  const known = await values.learn(copies, [], ownHomes, run.diagnostics);
  // A value may be new, and the rows must lose it even if this run is cut short.
  values.rows.save(sources.roots, copies);
  const plan = new Plan(root, options.installation, settings.verbatim, versionOf(known), options.cache !== false);
  const isAboutFew = selection.isFiltered && options.compress === undefined && options.unassigned !== 'all';
  const isNeeded = isAboutFew ? plan.isNeeded(selected, rulesInForce({ options: settings, known })) : undefined;
  await using writer = await BundleWriter.open(root, { create: settings, wait: options.wait, isNeeded });
  refuseMixing(root, writer.manifest, settings, options.installation);
  const learnAgain = async (isFromScratch: boolean): Promise<Known> => {
    const learner = isFromScratch ? new KnownValues(options) : values;
    if (isFromScratch) await learner.learn(copies, [], ownHomes, run.diagnostics);
    return withBundleValues(learner, copies, writer, run.diagnostics);
  };
  const { rows } = values;
  const report = await new BundleUpdate(writer, { options, settings, plan, run, rows, learnAgain }, known).apply(
    selected,
    facts,
  );
  // The conversion has summarised most sessions. With the rest, the next `list` or `usage` has nothing to read.
  if (options.cache !== false) await values.learn(copies, selected.map(homeSource), ownHomes, []);
  rows.save(sources.roots, copies);
  return report;
}

/** Throws `NothingToExport` if that is so. */
function select(
  sources: Sources,
  selection: Selection,
  root: string,
  settings: BundleOptions,
  options: ExportOptions,
): { selected: Container[]; facts: HomeFacts; run: RunFacts } {
  const { containers, homes } = sources;
  const [diagnostics, exclusion] = [[...sources.diagnostics], new Exclusion(options)];
  const factsWanted = options.unassigned === 'all';
  const matching = containers.length > 0 ? selectContainers(containers, selection, diagnostics, factsWanted) : [];
  const selected = matching.filter((container) => !exclusion.covers(container));
  if (!selection.isFiltered)
    diagnostics.push(
      ...containers.flatMap((each) => (each.lanes.length > 0 || exclusion.covers(each) ? [] : leftOutOf(each))),
    );
  const facts = gatherFacts(sources, selected, exclusion, diagnostics);
  const run = newRun(root, settings, options, selection, facts, sources.unidentified, diagnostics);
  run.excluded = matching.length - selected.length;
  const isRoutine = !selection.isFiltered && (facts.unassigned.length > 0 || (isBundle(root) && homes.length > 0));
  if (matching.length > 0 || isRoutine || (factsWanted && homes.length + containers.length > 0))
    return { selected, facts, run };
  const isFiltered = containers.length > 0 && selection.isFiltered;
  throw new NothingToExport(
    isFiltered ? 'no session matches the selection' : sources.nothingFound().message,
    reportOn([], run),
  );
}

/** The bundle's sessions give values away too, to a new rule, and they list the markers of those found earlier. */
async function withBundleValues(
  values: KnownValues,
  copies: readonly SessionSource[],
  { root, manifest: { containers, options } }: BundleWriter,
  diagnostics: Diagnostic[],
): Promise<Known> {
  await loadReaders(['bundle']);
  const stored = Array.from(containers.values(), (container) => storedSource(root, { options, container }));
  const known = await values.learn([...copies, ...stored], [], [], diagnostics);
  const withText = values.withFalseHits(known, copies);
  const listed = new Set(stored.flatMap(({ redacted }) => redacted?.markers ?? []));
  for (const marker of known.exempt.filter((each) => listed.has(each) && !Object.hasOwn(withText.swaps, each)))
    diagnostics.push(
      diagnostic(
        'not-put-back',
        root,
        `keeps ${marker}, although not_secret lists it: no session that was read has its text any more`,
      ),
    );
  return withText;
}
