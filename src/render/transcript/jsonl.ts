// A transcript for programs: its records in the order of the page, without their native lines.
import { putMeta } from '../../asr/meta.js';
import {
  EXCERPT_SUFFIX,
  FORMAT_VERSION,
  LOCAL,
  NATIVE_FORMAT,
  type AsrRecord,
  type Loss,
  type Session,
} from '../../asr/model.js';
import { spell } from '../../asr/profile.js';
import { referenceTo } from '../../asr/reference.js';
import { asObject, asString, type JsonObject } from '../../base/json.js';
import { percentEncode } from '../../base/paths.js';
import { safeJson } from '../../base/printable.js';
import { PRODUCER, VERSION } from '../../base/version.js';
import type { Transcript } from '../../query/transcript.js';
import { allEntries, entriesInFocus, isOwnNote, type Entry } from '../../session/entry.js';

/** A call's status goes on its first record, a turn's on the message that opens it, and a run's on what started it. */
function statusesOf(entry: Entry): JsonObject {
  const runs = entry.runs.map(({ agentId, item, status, unlinked }) => ({ agentId, item, status, unlinked }));
  return {
    status: entry.kind === 'tool' ? entry.status : entry.kind === 'message' ? entry.turn?.status : undefined,
    runs: runs.length > 0 ? runs : undefined,
  };
}

function lineOf(
  record: AsrRecord,
  { agentId, undone }: Pick<Entry, 'agentId' | 'undone'>,
  statuses?: JsonObject,
): string {
  // Whether a line was redacted on the way in or on the way out is no part of the conversation,
  // and an excerpt does not have all the notes that its header's `hasNotes` would promise.
  const { redacted: _redacted, hasNotes: _hasNotes, servedModel, ...local } = record.local ?? {};
  const json = spell({ ...record, local }, '0.1');
  if (servedModel !== undefined) json.model ??= { id: servedModel };
  const _meta = putMeta(asObject(json._meta) ?? {}, '0.1', LOCAL, {
    agentId,
    undone: undone || undefined,
    ...statuses,
  });
  return safeJson(sorted({ ...json, _meta }));
}

/** Key order must not show which profile the record was read from. */
function sorted({ type, id, _meta, ...rest }: JsonObject): JsonObject {
  const byKey = (object: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.keys(object)
        .sort()
        .map((key) => [key, object[key]]),
    );
  const owners = Object.entries(byKey(asObject(_meta) ?? {})).map(
    ([owner, fields]) => [owner, byKey(asObject(fields) ?? {})] as const,
  );
  return { type, id, ...byKey(rest), _meta: Object.fromEntries(owners) };
}

/** Writes one valid ASR stream. */
export function* renderJsonl(transcript: Transcript): Generator<string> {
  const { agentId } = transcript;
  const entries = [...allEntries(entriesInFocus(transcript))];
  const header = excerptHeader(transcript, entries);
  yield `${lineOf(header, { agentId, undone: false })}\n`;
  for (const entry of entries) {
    if (isOwnNote(entry)) continue;
    for (const [index, record] of [...entry.records, ...(entry.related ?? [])].entries()) {
      const own = entry.agentId === agentId ? record : inExcerpt(record, entry, header);
      yield `${lineOf(own, entry, index === 0 ? statusesOf(entry) : undefined)}\n`;
    }
  }
}

export function* renderJson(transcript: Transcript): Generator<string> {
  const { session, parent, agentId, folded, diagnostics } = transcript;
  const entries = [...allEntries(entriesInFocus(transcript))];
  const runs = entries
    .flatMap((entry) => entry.runs)
    .map(({ agentId: id, item, status, unlinked, resumed }) => ({ agentId: id, item, status, unlinked, resumed }));
  yield `${safeJson({ session, parent, agentId, folded, runs, diagnostics }).slice(0, -1)},"records":[`;
  let separator = '\n';
  for (const entry of entries) {
    for (const [index, record] of isOwnNote(entry) ? [] : entry.records.entries()) {
      yield separator + lineOf(record, entry, index === 0 ? statusesOf(entry) : undefined);
      separator = ',\n';
    }
  }
  yield '\n]}\n';
}

/** Whether a lane declares these depends on when it was redacted. In a view, `excerpt` stands for them. */
const REDACTIONS = new Set<Loss>(['secrets', 'provider_state']);

const EMPTY_HEADER = { type: 'session', id: 'session', formatVersion: FORMAT_VERSION } as const;

/** The entries of several lanes become one stream, under a header that declares the losses of them all. */
function excerptHeader({ session, agentId, entries: all }: Transcript, shown: readonly Entry[]): Session {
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
function inExcerpt(record: AsrRecord, { agentId, frame }: Entry, header: Session): AsrRecord {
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
