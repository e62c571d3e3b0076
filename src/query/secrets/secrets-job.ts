// A worker's job: the secrets of one copy of a session, or of a file outside any, and where each can be seen.
import { isCopy, type AsrRecord } from '../../asr/model.js';
import { upsert } from '../../base/collections.js';
import { fromError, isFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { toMillis } from '../../base/time.js';
import { inLooseFile } from '../../catalog/loose-files.js';
import type { MarkedText } from '../../catalog/marked-text.js';
import { kindsIn } from '../../catalog/marker-kinds.js';
import { readSession } from '../../catalog/read-session.js';
import type { SessionFile, SessionSource } from '../../catalog/reader.js';
import { loadReaders, redactorFor } from '../../catalog/readers.js';
import { forEachFile } from '../../catalog/secrets-scan.js';
import { streamRedactor } from '../../catalog/stream/grammar.js';
import type { Known } from '../../redact/known.js';
import { MARKER } from '../../redact/marker.js';
import { Conversation } from '../../session/conversation.js';

await loadReaders();

export type SecretsTask = { known: Known } & (
  | { source: SessionSource; /** It is the copy that `show` prints. */ isShown: boolean }
  | { source?: undefined; file: string }
);

/** A marker in one line or file. */
export interface Sighting extends Pick<SessionFile, 'path' | 'agentId' | 'superseded'> {
  marker: string;
  kind?: string;
  at?: number;
  /** The file on the disk, if the value itself stands in that. */
  inClear?: string;
}

/** A marker in what `show` prints for a reference. */
export interface Showing {
  marker: string;
  ref: string;
  at?: number;
  inherited: boolean;
}

export interface Findings {
  sightings: Sighting[];
  showings: Showing[];
  diagnostics: Diagnostic[];
}

export default function findSecretsIn(task: SecretsTask): Findings {
  const { source, known } = task;
  const found: Findings = { sightings: [], showings: [], diagnostics: [] };
  const note = (texts: Iterable<MarkedText>, file: Omit<SessionFile, 'marked'>): void => {
    for (const text of texts) {
      const [kinds, at] = [kindsIn(text), text.time?.()];
      const { path, agentId, superseded } = text.path === undefined ? file : ({ path: text.path } as typeof file);
      for (const marker of text.markers) {
        const inClear = text.inClear.includes(marker) ? (source?.zip ?? file.file) : undefined;
        found.sightings.push({ marker, kind: kinds.get(marker), path, agentId, superseded, at, inClear });
      }
    }
  };
  if (!source) {
    try {
      note(inLooseFile(task.file, streamRedactor(known)), { path: task.file, file: task.file });
    } catch (error) {
      if (!isFileFault(error)) throw error;
      found.diagnostics.push(fromError('unreadable', task.file, error));
    }
    return found;
  }

  const redactor = redactorFor(source, known);
  forEachFile(source, found.diagnostics, (file) => note(file.marked(redactor), file));
  const only = [...new Set(found.sightings.flatMap(({ agentId, superseded }) => (superseded ? [] : (agentId ?? []))))];
  if (only.length === 0 || !task.isShown) return found;
  // The session's summary has told of its damage already.
  const { sinks } = readSession(source, known, (agentId) => new Conversation(agentId, () => true), { only });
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
