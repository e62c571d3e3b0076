// A transcript for programs: its records in the order of the page, without their native lines.
import { putMeta } from '../../asr/meta.js';
import { LOCAL, type AsrRecord } from '../../asr/model.js';
import { spell } from '../../asr/profile.js';
import { asObject, type JsonObject } from '../../base/json.js';
import { safeJson } from '../../base/printable.js';
import type { Transcript } from '../../query/transcript.js';
import { allEntries, entriesInFocus, isRemark, type Entry } from '../../session/entry.js';
import { excerptHeader, inExcerpt } from './excerpt.js';

/** A call's status goes on its first record, a turn's on the message that opens it, and a run's on what started it. */
function statusesOf(entry: Entry): JsonObject {
  const runs = entry.runs.map(({ agentId, status, unlinked }) => ({ agentId, status, unlinked }));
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

/** One valid ASR stream. */
export function* renderJsonl(transcript: Transcript): Generator<string> {
  const { agentId } = transcript;
  const entries = [...allEntries(entriesInFocus(transcript))];
  const header = excerptHeader(transcript, entries);
  yield `${lineOf(header, { agentId, undone: false })}\n`;
  for (const entry of entries) {
    if (isRemark(entry)) continue;
    for (const [index, record] of [...entry.records, ...(entry.related ?? [])].entries()) {
      const own = entry.agentId === agentId ? record : inExcerpt(record, entry, header);
      yield `${lineOf(own, entry, index === 0 ? statusesOf(entry) : undefined)}\n`;
    }
  }
}

export function* renderJson(transcript: Transcript): Generator<string> {
  const { session, agentId, folded, diagnostics } = transcript;
  const entries = [...allEntries(entriesInFocus(transcript))];
  const runs = entries
    .flatMap((entry) => entry.runs)
    .map(({ agentId: id, status, unlinked, resumed }) => ({ agentId: id, status, unlinked, resumed }));
  yield `${safeJson({ session, agentId, folded, runs, diagnostics }).slice(0, -1)},"records":[`;
  let separator = '\n';
  for (const entry of entries) {
    for (const [index, record] of isRemark(entry) ? [] : entry.records.entries()) {
      yield separator + lineOf(record, entry, index === 0 ? statusesOf(entry) : undefined);
      separator = ',\n';
    }
  }
  yield '\n]}\n';
}
