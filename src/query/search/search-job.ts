// A worker's job: find the hits in the lanes of one session.
import type { Diagnostic } from '../../base/diagnostics.js';
import { readLanes } from '../../catalog/lanes.js';
import type { SessionSource } from '../../catalog/reader.js';
import { loadReaders } from '../../catalog/readers.js';
import { isRedacted, rulesFor, secretsIn } from '../../catalog/secrets-scan.js';
import { markerFor } from '../../redact/marker.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { withSummariser } from '../../session/summariser.js';
import { HitFinder, type LaneHits } from './finder.js';
import { patternOf, type Query } from './pattern.js';

await loadReaders();

export interface SearchTask {
  source: SessionSource;
  agentIds: string[];
  bytes: number;
  query: Query;
  redact: readonly string[];
}

export interface SearchResult extends LaneHits {
  /** The markers of the session's secrets that the text is or holds, and of those that it is only a part of. */
  secrets: { whole: string[]; partial: string[] };
  /** Of the lanes that were read, for telling where they are damaged. */
  summaries: LaneSummary[];
  diagnostics: Diagnostic[];
}

export default function searchLanes({ source, agentIds, query, redact }: SearchTask): SearchResult {
  const rules = rulesFor(source, redact);
  const isClean = isRedacted(source, rules);
  const known = isClean && !query.mayBeSecret ? undefined : secretsIn(source, rules);
  const options = { redactor: known && !isClean ? rules.knowing(known) : rules, only: agentIds };
  const { sinks, diagnostics } = readLanes(source, options, (agentId) =>
    withSummariser(agentId, new HitFinder(source.id, agentId, query)),
  );
  const lanes = agentIds.flatMap((agentId) => sinks.get(agentId)?.sink ?? []);
  const isAsked = (marker: string): boolean =>
    lanes.some(({ markers }) => markers.has(marker)) || (query.mayBeSecret && known?.allMarkers.has(marker) === true);
  const pattern = patternOf({ ...query, readings: [] });
  const partOf = query.text === '' ? [] : (known?.values ?? []).filter((value) => value.search(pattern) >= 0);
  return {
    secrets: { whole: query.readings.map(({ marker }) => marker).filter(isAsked), partial: partOf.map(markerFor) },
    hits: lanes.flatMap(({ hits }) => hits),
    touchesFile: lanes.some((lane) => lane.touchesFile),
    isFork: lanes.some((lane) => lane.isFork),
    summaries: Array.from(sinks.values(), ({ summariser }) => ({ ...summariser.end(), turns: [], requests: [] })),
    diagnostics,
  };
}
