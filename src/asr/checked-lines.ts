// The lines of a stream from any producer. One that breaks the format's rules is named and passed over (ASR-005).
import { isUtf8 } from 'node:buffer';
import { FileError } from '../base/diagnostics.js';
import { openLines } from '../base/gzip.js';
import type { RawLine } from '../base/input-file.js';
import { isObject, tryParse, type JsonObject } from '../base/json.js';
import { valueOf } from '../base/json-scan.js';
import { getMeta } from './meta.js';
import { LOCAL } from './model.js';
import { STREAM_LINE_BYTES } from './stream.js';
import { content, isCoreType, publishedRecord, usage } from './validate/records.js';
import { check, integer, list, object, required, string, type Shape } from './validate/shape.js';
import { count, timestamp } from './validate/values.js';

export interface CheckedLine {
  number: number;
  /** It is absent if the line is not a JSON object. */
  json?: JsonObject;
  /** Why it is no record. It quotes nothing of the line, which may hold a secret. */
  fault?: string;
}

/** Blank lines lose nothing and are left out, as is a last line that has no LF yet. */
export function* rawLines(path: string): Generator<RawLine> {
  using file = openLines(path);
  for (const line of file.lines({ limit: STREAM_LINE_BYTES })) {
    const bytes = valueOf(line);
    if (bytes) yield { ...line, bytes };
  }
}

export function checkLine({ number, bytes, overflow }: RawLine): CheckedLine {
  if (overflow) return { number, fault: 'is too long to be read' };
  if (!isUtf8(bytes)) return { number, fault: 'is not valid UTF-8' };
  const json = tryParse(bytes.toString());
  if (!isObject(json)) return { number, fault: json === undefined ? 'is not valid JSON' : 'is not a JSON object' };
  if (typeof json.type !== 'string' || typeof json.id !== 'string')
    return { number, json, fault: 'has no type or no ID' };
  // A reader ignores what it does not know, whatever its shape (ASR-016).
  const known: JsonObject = isCoreType(json.type) ? json : { type: 'com.example/other', id: json.id };
  const { _meta, ...fields } = known;
  return { number, json, fault: faultIn(publishedRecord, fields) };
}

export function* checkedLines(path: string): Generator<CheckedLine> {
  for (const line of rawLines(path)) yield checkLine(line);
}

/** Throws `FileError` unless the stream begins with a valid header. */
export function readHeader(path: string): JsonObject {
  for (const { number, json, fault } of checkedLines(path)) {
    if (json?.type === 'session' && fault === undefined) return json;
    throw new FileError(
      path,
      `${fault ?? 'is not a session record'}; a stream without a valid header is skipped`,
      number,
    );
  }
  throw new FileError(path, 'has no complete line, and is skipped');
}

const CHANGE = object(
  {
    path: string,
    edits: list(object({ oldText: string, newText: string }, required('oldText', 'newText'))),
    before: object({ objectId: string }),
    after: object({ text: string }),
  },
  required('path'),
);

const NOTES = object({
  line: count,
  agents: list(string),
  listedAgents: list(string),
  source: string,
  slashCommand: string,
  modelAlias: string,
  forkOf: string,
  formerCwd: string,
  updatedAt: timestamp,
  usage,
  subagent: object({ session: string }),
  event: object({ kind: string, from: string, reason: string, message: string, path: string, count }, required('kind')),
  answers: object({ record: string, exitCode: integer(), change: CHANGE }),
  replaced: count,
  read: object({ totalLines: count }, required('totalLines')),
  printed: object({ path: string, totalLines: count }, required('path', 'totalLines')),
  moves: list(object({ oldPath: string, path: string }, required('oldPath', 'path'))),
  files: list(object({ path: string, sha256: string, copy: string }, required('path'))),
  unnamedCommits: object(
    { callId: string, runs: list(object({ action: string, repo: string, subject: string }, required('action'))) },
    required('runs'),
  ),
  callOutcome: string,
  savedOutput: string,
  endings: list(object({ agentId: string, callId: string, outcome: string }, required('outcome'))),
  compaction: object({
    summary: string,
    trigger: string,
    instruction: string,
    messages: count,
    tokensBefore: count,
    tokensAfter: count,
    keptInputs: count,
    keptOldest: count,
    keptBefore: list(string),
    keptPieces: list(object({ id: string, from: count, to: count }, required('id', 'from'))),
  }),
  reminderLength: count,
  undelivered: object({ line: count, text: string }, required('line', 'text')),
  taskExit: object({ exitCode: integer() }),
  redacted: object({ secrets: object({}), kinds: object({}) }, required('secrets')),
});

/** What is wrong with the fields that only our own streams have. */
export function faultInNotes(json: JsonObject): string | undefined {
  const notes = getMeta(json._meta, LOCAL);
  if (notes.parentCallId !== undefined && !isObject(json.parent)) return 'names the call of a parent that it lacks';
  if ((notes.parentCallId ?? notes.hasUsageRecords) && !Array.isArray(json.missing)) return 'lacks its list of losses';
  return faultIn(NOTES, notes) ?? faultIn(object({ displayContent: content, ts: timestamp }), json);
}

function faultIn(shape: Shape, json: JsonObject): string | undefined {
  const [fault] = check(shape, json);
  return (
    fault && `${fault.pointer || 'the record'} ${fault.message}${fault.requirement ? ` (${fault.requirement})` : ''}`
  );
}
