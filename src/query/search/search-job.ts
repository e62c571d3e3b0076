// A worker's job: find the hits in the lanes of one session.
import { MAIN } from '../../asr/reference.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { assess } from '../../catalog/damage.js';
import { readSession, skimSession } from '../../catalog/read-session.js';
import type { SessionSource } from '../../catalog/reader.js';
import { loadReaders } from '../../catalog/readers.js';
import { scanForValues } from '../../catalog/secrets-scan.js';
import { savedOutputReader } from '../../catalog/session-files.js';
import type { Known } from '../../redact/known.js';
import { isDistinctive } from '../../redact/words.js';
import type { LaneSummary } from '../../session/lane-summary.js';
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
  known: Known;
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
  diagnostics: Diagnostic[];
}

export default function searchLanes({ source, agentIds, query, known }: SearchTask): SearchResult {
  const unread: Diagnostic[] = [];
  const readSaved = savedOutputReader(source, known, unread);
  const open = (agentId: string): HitFinder => new HitFinder(source.id, agentId, query, readSaved);
  const read = readSession(source, known, open, { only: agentIds });
  const lanes = agentIds.flatMap((agentId) => read.sinks.get(agentId) ?? []);
  read.sinks.get(MAIN)?.addTitle(read.summary);
  const isWanted = query.file === undefined || query.terms.length === 0 || lanes.some(({ uses }) => uses?.isTouched);
  const withFindings = lanes.filter(({ hasFindings }) => isWanted && hasFindings);
  const summary =
    withFindings.length > 0 ? assess(source, withParents(source, read.summary.lanes, known)).summary : read.summary;
  const found = withFindings.map((lane) => lane.end(summary)).filter(({ findings }) => findings.length > 0);

  // The text may be a secret that only a side file has, or a part of one, which is why nothing was found.
  const held = query.mayBeSecret || found.length === 0 ? scanForValues(source, known) : undefined;
  const isAsked = (marker: string): boolean =>
    lanes.some(({ matcher }) => matcher.markers.has(marker)) ||
    (query.mayBeSecret && held?.markers.has(marker) === true);
  const patterns = query.terms.map((term) => patternOf({ ...term, readings: [] }));
  const partial = [...(held?.values ?? [])].flatMap(([marker, { value }]) =>
    isDistinctive(value) && patterns.some((pattern) => value.match(pattern)?.[0]) ? marker : [],
  );
  const asked = query.terms.flatMap(({ readings }) => readings.map(({ marker }) => marker));
  return {
    id: source.id,
    title: titleOf(summary),
    project: cwdOf(summary),
    isFork: lanes.some((lane) => lane.isFork),
    findings: found.flatMap(({ findings }) => findings),
    spreads: found.map(({ spread }) => spread),
    secrets: { whole: asked.filter(isAsked), partial },
    diagnostics: [...read.diagnostics, ...unread],
  };
}

/** They have the session's title, and tell whether a subagent's turn was undone. */
function withParents(source: SessionSource, lanes: LaneSummary[], known: Known): LaneSummary[] {
  const read = new Set(lanes.map(({ agentId }) => agentId));
  const only = lanes.map(({ parentId = MAIN }) => parentId).filter((agentId) => !read.has(agentId));
  const parents = only.length === 0 ? [] : skimSession(source, known, only);
  return parents.length === 0 ? lanes : withParents(source, [...lanes, ...parents], known);
}
