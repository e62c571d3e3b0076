// What makes the entries of several lanes one ASR stream: a header, and IDs that are unique across the lanes.
import { EXCERPT_SUFFIX, FORMAT_VERSION, KIMI, NATIVE_FORMAT, type AsrRecord, type Loss, type Session } from '../../asr/model.js';
import { sessionRef } from '../../asr/reference.js';
import { percentEncode } from '../../base/paths.js';
import { PRODUCER, VERSION } from '../../base/version.js';
import type { Entry } from './conversation.js';
import type { Transcript } from './transcript.js';

/** Whether a lane declares these depends on when it was redacted. In a view, `excerpt` stands for them. */
const REDACTIONS = new Set<Loss>(['secrets', 'provider_state']);

export function excerptHeader({ session, agentId, entries: all }: Transcript, shown: readonly Entry[]): Session {
  const own = all.find(({ frame }) => frame)?.frame;
  const frames = [...new Set([own, ...shown.map(({ frame }) => frame)])];
  const losses = frames.flatMap((frame) => frame?.missing ?? []).filter((loss) => !REDACTIONS.has(loss));
  const repos = new Map(frames.flatMap((frame) => frame?.repos ?? []).map(({ path }) => [path, { path }]));
  return {
    type: 'session',
    id: 'session',
    formatVersion: FORMAT_VERSION,
    agent: { name: KIMI },
    sessionId: agentId,
    // A lane with nothing to show has no entry to bring its header.
    namespace: session.id,
    ...own?.header,
    producer: { name: PRODUCER + EXCERPT_SUFFIX, version: VERSION, method: 'converter', source: NATIVE_FORMAT },
    repos: repos.size > 0 ? [...repos.values()] : undefined,
    missing: [...new Set<Loss>(['excerpt', ...losses])].sort(),
  };
}

/** A stream is one agent's. A subagent's record stands in it as a copy, with the agent's ID before its own IDs. */
export function inExcerpt(record: AsrRecord, agentId: string, header: Session): AsrRecord {
  if (agentId === header.sessionId) return record;
  const prefix = agentId.replace(/[%/\p{Cc}]/gu, percentEncode);
  const qualified = (id: string | undefined): string | undefined => (id === undefined ? undefined : `${prefix}/${id}`);
  return {
    ...record,
    id: qualified(record.id),
    turnId: qualified(record.turnId),
    inferenceId: qualified(record.inferenceId),
    ...('callId' in record && { callId: qualified(record.callId) }),
    copiedFrom: record.copiedFrom ?? { session: sessionRef(header.namespace, agentId), record: record.id },
  } as AsrRecord;
}
