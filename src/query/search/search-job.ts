// A worker's job: find the hits in the lanes of one session.
import { MAIN } from '../../asr/reference.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { assess } from '../../catalog/damage.js';
import { readLanes, withFileFacts } from '../../catalog/lanes.js';
import type { SessionSource } from '../../catalog/reader.js';
import { loadReaders } from '../../catalog/readers.js';
import { savedOutputReader } from '../../catalog/saved-output.js';
import { isRedacted, rulesFor, secretsIn } from '../../catalog/secrets-scan.js';
import { markerFor } from '../../redact/marker.js';
import type { Redactor } from '../../redact/redactor.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { Summariser, withSummariser } from '../../session/summariser.js';
import { cwdOf, titleOf } from '../../session/summary.js';
import { HitFinder } from './finder.js';
import type { Finding, Spread } from './hit.js';
import { patternOf, type Query } from './pattern.js';

await loadReaders();

export interface SearchTask {
  source: SessionSource;
  agentIds: string[];
  bytes: number;
  query: Query;
  redact: readonly string[];
}

export interface SearchResult {
  id: string;
  title?: string;
  project?: string;
  isFork: boolean;
  findings: Finding[];
  spreads: Spread[];
  /** The markers of the session's secrets that a text is or holds, and of those that it is only a part of. */
  secrets: { whole: string[]; partial: string[] };
  /** Of the lanes that were read, for telling where they are damaged. */
  summaries: LaneSummary[];
  diagnostics: Diagnostic[];
}

export default function searchLanes({ source, agentIds, query, redact }: SearchTask): SearchResult {
  const rules = rulesFor(source, redact);
  const isClean = isRedacted(source, rules);
  const known = isClean && !query.mayBeSecret ? undefined : secretsIn(source, rules);
  const redactor = known && !isClean ? rules.knowing(known) : rules;
  const unread: Diagnostic[] = [];
  const readSaved = savedOutputReader(source, isClean ? undefined : redactor, unread);
  const { sinks, diagnostics } = readLanes(source, { redactor, only: agentIds }, (agentId) =>
    withSummariser(agentId, new HitFinder(source.id, agentId, query, readSaved)),
  );
  const lanes = agentIds.flatMap((agentId) => sinks.get(agentId)?.sink ?? []);
  const summaries = Array.from(sinks.values(), ({ summariser }) => withFileFacts(source, summariser.end()));
  const isWanted = query.file === undefined || query.terms.length === 0 || lanes.some(({ uses }) => uses?.isTouched);
  const withFindings = lanes.filter(({ hasFindings }) => isWanted && hasFindings);
  const { summary } = assess(source, withFindings.length > 0 ? withParents(source, summaries, redactor) : summaries);
  const found = withFindings.map((lane) => lane.end(summary)).filter(({ findings }) => findings.length > 0);

  const isAsked = (marker: string): boolean =>
    lanes.some(({ matcher }) => matcher.markers.has(marker)) ||
    (query.mayBeSecret && known?.allMarkers.has(marker) === true);
  const patterns = query.terms.map((term) => patternOf({ ...term, readings: [] }));
  const partOf = (known?.values ?? []).filter((value) => patterns.some((pattern) => value.match(pattern)?.[0]));
  const asked = query.terms.flatMap(({ readings }) => readings.map(({ marker }) => marker));
  return {
    id: source.id,
    title: titleOf(summary),
    project: cwdOf(summary),
    isFork: lanes.some((lane) => lane.isFork),
    findings: found.flatMap(({ findings }) => findings),
    spreads: found.map(({ spread }) => spread),
    secrets: { whole: asked.filter(isAsked), partial: partOf.map(markerFor) },
    summaries: summaries.map((lane) => ({ ...lane, turns: [], requests: [] })),
    diagnostics: [...diagnostics, ...unread],
  };
}

/** They have the session's title, and tell whether a subagent's turn was undone. */
function withParents(source: SessionSource, lanes: LaneSummary[], redactor: Redactor): LaneSummary[] {
  const isUnread = (agentId: string): boolean => !lanes.some((lane) => lane.agentId === agentId);
  const only = lanes.map(({ parentId = MAIN }) => parentId).filter(isUnread);
  if (only.length === 0) return lanes;
  const { sinks } = readLanes(source, { redactor, skim: true, only }, (agentId) => new Summariser(agentId));
  const parents = Array.from(sinks.values(), (summariser) => summariser.end());
  return parents.length === 0 ? lanes : withParents(source, [...lanes, ...parents], redactor);
}
