// What makes the entries of several lanes one ASR stream: a header, and IDs that are unique across the lanes.
import {
  EXCERPT_SUFFIX,
  FORMAT_VERSION,
  NATIVE_FORMAT,
  type AsrRecord,
  type Loss,
  type Session,
} from '../../asr/model.js';
import { referenceTo } from '../../asr/reference.js';
import { asString, type JsonObject } from '../../base/json.js';
import { percentEncode } from '../../base/paths.js';
import { PRODUCER, VERSION } from '../../base/version.js';
import type { Transcript } from '../../query/transcript.js';
import type { Entry } from '../../session/entry.js';

/** Whether a lane declares these depends on when it was redacted. In a view, `excerpt` stands for them. */
const REDACTIONS = new Set<Loss>(['secrets', 'provider_state']);

const EMPTY_HEADER = { type: 'session', id: 'session', formatVersion: FORMAT_VERSION } as const;

export function excerptHeader({ session, agentId, entries: all }: Transcript, shown: readonly Entry[]): Session {
  const own = all.find(({ frame }) => frame)?.frame;
  const frames = [...new Set([own, ...shown.map(({ frame }) => frame)])];
  const losses = frames.flatMap((frame) => frame?.missing ?? []).filter((loss) => !REDACTIONS.has(loss));
  const repos = new Map(frames.flatMap((frame) => frame?.repos ?? []).map(({ path }) => [path, { path }]));
  return {
    // A lane with nothing to show has no entry to bring its header.
    ...(own?.header
      ? own.header
      : { ...EMPTY_HEADER, agent: { name: session.agentName }, sessionId: agentId, namespace: session.id }),
    producer: {
      name: PRODUCER + EXCERPT_SUFFIX,
      version: VERSION,
      method: 'converter',
      source: own?.header && !own.header.local?.hasNotes ? 'agent-session' : NATIVE_FORMAT,
    },
    repos: repos.size > 0 ? [...repos.values()] : undefined,
    missing: [...new Set<Loss>(['excerpt', ...losses])].sort(),
  };
}

const LINKS = ['callId', 'parentCallId', 'approvalId'];

/** A stream is one agent's. A subagent's record stands in it as a copy, with the agent's ID before its own IDs. */
export function inExcerpt(record: AsrRecord, { agentId, frame }: Entry, header: Session): AsrRecord {
  const prefix = agentId.replace(/[%/\p{Cc}]/gu, percentEncode);
  const qualified = (id: string | undefined): string | undefined => (id === undefined ? undefined : `${prefix}/${id}`);
  return {
    ...record,
    id: qualified(record.id),
    turnId: qualified(record.turnId),
    inferenceId: qualified(record.inferenceId),
    ...Object.fromEntries(
      LINKS.flatMap((name) =>
        name in record ? [[name, qualified(asString((record as unknown as JsonObject)[name]))]] : [],
      ),
    ),
    copiedFrom: record.copiedFrom ?? {
      session: referenceTo(frame?.header ?? { ...header, sessionId: agentId }),
      record: record.id,
    },
  } as AsrRecord;
}
