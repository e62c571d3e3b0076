// What leaked, where and when, so that people know what to rotate.
import { MAIN } from '../../asr/reference.js';
import { compare, sum, uniqueBy, upsert } from '../../base/collections.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { runAll } from '../../base/pool.js';
import { toTimestamp } from '../../base/time.js';
import { withCatalog, type Catalog, type ViewOptions } from '../../catalog/catalog.js';
import { moreTelling, UNKNOWN_KIND } from '../../catalog/marker-kinds.js';
import type { SessionSource } from '../../catalog/reader.js';
import { textHider } from '../../catalog/safe-messages.js';
import type findSecretsIn from './secrets-job.js';
import type { Findings, SecretsTask, Showing, Sighting } from './secrets-job.js';

export interface SecretFile {
  sessionId: string;
  /** Relative to the session's folder. */
  path: string;
  /** In an earlier version of the file. */
  superseded: boolean;
}

export interface SecretFinding {
  marker: string;
  /** The rule that found it. `unknown` where the marker was there before, and nothing says why. */
  kind: string;
  /**
   * References that `show` accepts: first the records that show the marker, oldest first, and then
   * each session that has it only in what `show` leaves out, such as a side file.
   */
  refs: string[];
  /** The files of sessions that hold it, as a value or as its marker. */
  files: SecretFile[];
  /** The files on the disk in which the value itself still stands, those outside any session too. */
  inClear: string[];
  /** Null if it stands only in files other than journals. */
  firstSeen: string | null;
  lastSeen: string | null;
}

export interface SecretsReport {
  /** The last seen first. */
  findings: SecretFinding[];
  diagnostics: Diagnostic[];
}

interface Evidence {
  kind: string;
  sightings: { source?: SessionSource; sighting: Sighting }[];
  showings: { source: SessionSource; showing: Showing }[];
}

export const findSecrets = (options: ViewOptions = {}): Promise<SecretsReport> =>
  withCatalog(options, (catalog) => findIn(catalog, options));

async function findIn(catalog: Catalog, { jobs, signal }: ViewOptions): Promise<SecretsReport> {
  // No secret is found in what cannot be read, so the answer must come with each session's damage.
  await catalog.summaries(true);
  const [known, shown] = [await catalog.known(), catalog.select()];
  const shownAs = new Map(shown.map((source) => [source.nativeId, source.id]));
  const isShown = new Set(shown.map(({ origin, key }) => origin + key));
  const tasks: SecretsTask[] = [
    ...shown.map((source) => ({ known, source, isShown: true })),
    ...catalog.copies.flatMap((copy) => {
      const id = isShown.has(copy.origin + copy.key) ? undefined : shownAs.get(copy.nativeId);
      return id === undefined ? [] : { known, source: { ...copy, id }, isShown: false };
    }),
    ...catalog.listLooseFiles().map((file) => ({ known, file })),
  ];
  const results = new Map<SecretsTask, Findings>();
  const pool = { jobs, signal, bytes: ({ source }: SecretsTask) => sum(source?.lanes ?? [], ({ size }) => size) };
  await runAll<typeof findSecretsIn>(import.meta.resolve('./secrets-job.js'), tasks, pool, (result, task) =>
    results.set(task, result),
  );

  const byMarker = new Map<string, Evidence>();
  const evidenceOf = (marker: string): Evidence =>
    upsert(byMarker, marker, () => ({ kind: UNKNOWN_KIND, sightings: [], showings: [] }));
  // What has no time may lie in the range.
  const inRange = (at: number | undefined): boolean => at === undefined || catalog.selection.covers(at);
  for (const task of tasks) {
    const { source } = task;
    const { sightings, showings, diagnostics } = results.get(task) as Findings;
    catalog.diagnostics.push(...diagnostics);
    for (const sighting of sightings) {
      const evidence = evidenceOf(sighting.marker);
      evidence.kind = moreTelling(evidence.kind, sighting.kind ?? UNKNOWN_KIND);
      if (inRange(sighting.at)) evidence.sightings.push({ source, sighting });
    }
    for (const showing of showings)
      if (source && inRange(showing.at)) evidenceOf(showing.marker).showings.push({ source, showing });
  }
  const hide = textHider(known);
  const findings = [...byMarker]
    // A file outside the sessions is in no selection.
    .filter(([, { sightings }]) => sightings.some(({ source }) => source ?? !catalog.selection.isFiltered))
    .map(([marker, evidence]) => findingOf(marker, evidence, hide))
    .sort((a, b) => compare(b.lastSeen ?? '', a.lastSeen ?? '') || compare(a.marker, b.marker));
  return { findings, diagnostics: uniqueBy(catalog.diagnostics, (entry) => JSON.stringify(entry)) };
}

function findingOf(
  marker: string,
  { kind, sightings, showings }: Evidence,
  hide: (text: string) => string,
): SecretFinding {
  const times = sightings.flatMap(({ sighting }) => sighting.at ?? []).sort((a, b) => a - b);
  const shown = showings
    .map(({ showing }) => showing)
    .sort((a, b) => Number(a.inherited) - Number(b.inherited) || (a.at ?? 0) - (b.at ?? 0));
  const showing = new Set(showings.map(({ source }) => source.id));
  const [files, hidden] = [new Map<string, SecretFile>(), new Set<string>()];
  for (const { source, sighting } of sightings) {
    if (!source) continue;
    const { path, superseded = false } = sighting;
    files.set(`${source.id}\n${path}\n${superseded}`, { sessionId: source.id, path: hide(path), superseded });
    if (!showing.has(source.id)) hidden.add(nearest(source, sighting));
  }
  return {
    marker,
    kind,
    refs: [...shown.map(({ ref }) => ref), ...[...hidden].sort()],
    files: [...files].sort(([a], [b]) => compare(a, b)).map(([, file]) => file),
    inClear: [...new Set(sightings.flatMap(({ sighting }) => sighting.inClear ?? []))].sort().map(hide),
    firstSeen: toTimestamp(times[0]) ?? null,
    lastSeen: toTimestamp(times.at(-1)) ?? null,
  };
}

/** The subagent whose folder has the file, else the session. */
function nearest(source: SessionSource, { path, agentId: own }: Sighting): string {
  const agent = own ?? /^agents\/([^/]+)\//.exec(path)?.[1];
  return agent !== MAIN && source.lanes.some(({ agentId }) => agentId === agent) ? `${source.id}/${agent}` : source.id;
}
