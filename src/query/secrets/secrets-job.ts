// A worker's job: the secrets of one session, and where each can be seen.
import { isCopy, type AsrRecord } from '../../asr/model.js';
import { upsert } from '../../base/collections.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { toMillis } from '../../base/time.js';
import { readLanes } from '../../catalog/lanes.js';
import type { SessionSource } from '../../catalog/reader.js';
import { loadReaders } from '../../catalog/readers.js';
import { isRedacted, passagesOf, rulesFor, secretsIn } from '../../catalog/secrets-scan.js';
import { MARKER } from '../../redact/marker.js';
import { Conversation } from '../../session/conversation.js';
import { kindsIn } from './kinds.js';

await loadReaders();

export interface SecretsTask {
  source: SessionSource;
  bytes: number;
  redact: readonly string[];
}

/** A marker in one line or file. */
export interface Sighting {
  marker: string;
  kind?: string;
  path: string;
  agentId?: string;
  superseded: boolean;
  at?: number;
}

/** A marker in what `show` prints for a reference. */
export interface Showing {
  marker: string;
  ref: string;
  at?: number;
  inherited: boolean;
}

export interface SessionFindings {
  sightings: Sighting[];
  showings: Showing[];
  diagnostics: Diagnostic[];
}

export default function findInSession({ source, redact }: SecretsTask): SessionFindings {
  const rules = rulesFor(source, redact);
  const found: SessionFindings = { sightings: [], showings: [], diagnostics: [] };
  const known = isRedacted(source, rules) ? undefined : secretsIn(source, rules, found);
  if (known?.allMarkers.size === 0) return found;

  const redactor = known ? rules.knowing(known) : rules;
  for (const passage of passagesOf(source, redactor, known ? [] : found.diagnostics)) {
    const { path, agentId, superseded = false } = passage;
    const [kinds, at] = [kindsIn(passage), passage.time?.()];
    for (const marker of passage.markers)
      found.sightings.push({ marker, kind: kinds.get(marker), path, agentId, superseded, at });
  }
  const only = [...new Set(found.sightings.flatMap(({ agentId, superseded }) => (superseded ? [] : (agentId ?? []))))];
  if (only.length === 0) return found;
  // What cannot be read was named above.
  const { sinks } = readLanes(source, { redactor, only }, (agentId) => new Conversation(agentId, () => true));
  found.showings = only.sort().flatMap((agentId) => showingsIn(source.id, sinks.get(agentId)));
  return found;
}

function showingsIn(sessionId: string, lane: Conversation | undefined): Showing[] {
  const showings: Showing[] = [];
  for (const entry of lane?.entries ?? []) {
    const firstWith = new Map<string, AsrRecord>();
    for (const record of entry.records) {
      const text = entry.kind === 'note' ? entry.text : JSON.stringify({ ...record, local: undefined });
      for (const marker of text.match(MARKER) ?? []) upsert(firstWith, marker, () => record);
    }
    for (const [marker, record] of firstWith) {
      const ref = `${sessionId}/${entry.agentId}#${record.id}`;
      showings.push({ marker, ref, at: toMillis(record.ts), inherited: isCopy(record) });
    }
  }
  return showings;
}
