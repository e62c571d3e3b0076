// What leaked, where and when, so that people know what to rotate.
import { MAIN } from '../../asr/reference.js';
import { compare, sum, upsert } from '../../base/collections.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { runAll } from '../../base/pool.js';
import { toTimestamp } from '../../base/time.js';
import { withCatalog, type Catalog, type ViewOptions } from '../../catalog/catalog.js';
import type { SessionSource } from '../../catalog/reader.js';
import { moreTelling, UNKNOWN_KIND } from './kinds.js';
import type { default as findInSession, SessionFindings, Showing, Sighting } from './secrets-job.js';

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
  files: SecretFile[];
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
  sightings: { source: SessionSource; sighting: Sighting }[];
  showings: { source: SessionSource; showing: Showing }[];
}

export const findSecrets = (options: ViewOptions = {}): Promise<SecretsReport> =>
  withCatalog(options, (catalog) => findIn(catalog, options));

async function findIn(catalog: Catalog, { redact = [], jobs, signal }: ViewOptions): Promise<SecretsReport> {
  const tasks = catalog.select().map((source) => ({ source, redact, bytes: sum(source.lanes, ({ size }) => size) }));
  const results = new Map<SessionSource, SessionFindings>();
  const job = import.meta.resolve('./secrets-job.js');
  await runAll<typeof findInSession>(job, tasks, { jobs, signal, bytes: ({ bytes }) => bytes }, (result, { source }) =>
    results.set(source, result),
  );

  const byMarker = new Map<string, Evidence>();
  const evidenceOf = (marker: string): Evidence =>
    upsert(byMarker, marker, () => ({ kind: UNKNOWN_KIND, sightings: [], showings: [] }));
  // What has no time may lie in the range.
  const inRange = (at: number | undefined): boolean => at === undefined || catalog.selection.covers(at);
  for (const { source } of tasks) {
    const { sightings, showings, diagnostics } = results.get(source) as SessionFindings;
    catalog.diagnostics.push(...diagnostics);
    for (const sighting of sightings) {
      const evidence = evidenceOf(sighting.marker);
      evidence.kind = moreTelling(evidence.kind, sighting.kind ?? UNKNOWN_KIND);
      if (inRange(sighting.at)) evidence.sightings.push({ source, sighting });
    }
    for (const showing of showings)
      if (inRange(showing.at)) evidenceOf(showing.marker).showings.push({ source, showing });
  }
  const findings = [...byMarker]
    .filter(([, { sightings }]) => sightings.length > 0)
    .map(([marker, evidence]) => findingOf(marker, evidence))
    .sort((a, b) => compare(b.lastSeen ?? '', a.lastSeen ?? '') || compare(a.marker, b.marker));
  return { findings, diagnostics: catalog.diagnostics };
}

function findingOf(marker: string, { kind, sightings, showings }: Evidence): SecretFinding {
  const times = sightings.flatMap(({ sighting }) => sighting.at ?? []).sort((a, b) => a - b);
  const shown = showings
    .map(({ showing }) => showing)
    .sort((a, b) => Number(a.inherited) - Number(b.inherited) || (a.at ?? 0) - (b.at ?? 0));
  const showing = new Set(showings.map(({ source }) => source));
  const hidden = sightings
    .filter(({ source }) => !showing.has(source))
    .map(({ source, sighting }) => nearest(source, sighting));
  const files = new Map<string, SecretFile>();
  for (const {
    source,
    sighting: { path, superseded },
  } of sightings)
    files.set(`${source.id}\n${path}\n${superseded}`, { sessionId: source.id, path, superseded });
  return {
    marker,
    kind,
    refs: [...shown.map(({ ref }) => ref), ...[...new Set(hidden)].sort()],
    files: [...files].sort(([a], [b]) => compare(a, b)).map(([, file]) => file),
    firstSeen: toTimestamp(times[0]) ?? null,
    lastSeen: toTimestamp(times.at(-1)) ?? null,
  };
}

/** The subagent whose folder has the file, else the session. */
function nearest(source: SessionSource, { path, agentId: own }: Sighting): string {
  const agent = own ?? /^agents\/([^/]+)\//.exec(path)?.[1];
  return agent !== MAIN && source.lanes.some(({ agentId }) => agentId === agent) ? `${source.id}/${agent}` : source.id;
}
