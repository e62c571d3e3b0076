// A transcript for programs: its records in the order of the page, without their native lines.
import { putMeta } from '../../asr/meta.js';
import { LOCAL, type AsrRecord } from '../../asr/model.js';
import { spell } from '../../asr/profile.js';
import { asObject, type JsonObject } from '../../base/json.js';
import { safeJson } from '../../base/printable.js';
import type { Transcript } from '../../query/transcript.js';
import { allEntries, entriesInFocus, type Entry } from '../../session/entry.js';
import { excerptHeader, inExcerpt } from './excerpt.js';

function lineOf(record: AsrRecord, { agentId, undone }: Pick<Entry, 'agentId' | 'undone'>): string {
  // Whether a line was redacted on the way in or on the way out is no part of the conversation.
  const { redacted: _redacted, servedModel, ...local } = record.local ?? {};
  const json = spell({ ...record, local }, '0.1');
  if (servedModel !== undefined) json.model ??= { id: servedModel };
  const _meta = putMeta(asObject(json._meta) ?? {}, '0.1', LOCAL, { agentId, undone: undone || undefined });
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
    // An entry that only marks where a subagent ran has no record of the lane's.
    const records = [...entry.records, ...(entry.related ?? [])].filter(({ type }) => type !== 'session_info');
    for (const record of records)
      yield `${lineOf(entry.agentId === agentId ? record : inExcerpt(record, entry, header), entry)}\n`;
  }
}

export function* renderJson(transcript: Transcript): Generator<string> {
  const { session, agentId, folded, diagnostics } = transcript;
  yield `${safeJson({ session, agentId, folded, diagnostics }).slice(0, -1)},"records":[`;
  let separator = '\n';
  for (const entry of allEntries(entriesInFocus(transcript))) {
    for (const record of entry.records) {
      yield separator + lineOf(record, entry);
      separator = ',\n';
    }
  }
  yield '\n]}\n';
}
