// The lines of a stream from any producer. One that breaks the format's rules is named and passed over (ASR-005).
import { isUtf8 } from 'node:buffer';
import { FileError, groupDigits } from '../base/diagnostics.js';
import { openLines } from '../base/gzip.js';
import type { RawLine } from '../base/input-file.js';
import { isObject, tryParse, type JsonObject } from '../base/json.js';
import { countKeys, outline, valueOf, withNumbersAsStrings } from '../base/json-scan.js';
import { LIMITS } from '../base/limits.js';
import { getMeta } from './meta.js';
import { LOCAL } from './model.js';
import { STREAM_DEPTH, STREAM_LINE_BYTES } from './stream.js';
import { content, isCoreType, publishedRecord, usage, usageFields } from './validate/records.js';
import { check, integer, list, must, object, required, string, type Shape } from './validate/shape.js';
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
  const text = bytes.toString();
  const { keys, depth, inexact } = outline(text);
  if (depth > STREAM_DEPTH)
    return { number, fault: `is nested deeper than the limit of ${groupDigits(STREAM_DEPTH)} levels` };
  const json = tryParse(text);
  if (!isObject(json)) return { number, fault: json === undefined ? 'is not valid JSON' : 'is not a JSON object' };
  if (typeof json.type !== 'string' || typeof json.id !== 'string')
    return { number, json, fault: 'has no type or no ID' };
  // A reader ignores what it does not know, whatever its shape (ASR-016).
  if (!isCoreType(json.type)) return { number, json, fault: faultInRecord({ type: 'com.example/other', id: json.id }) };
  const fault =
    countKeys(json) === keys
      ? (faultInRecord(json) ?? faultIn(WITHIN_LIMITS, json))
      : 'has a key twice, so its value is in doubt (ASR-001)';
  if (fault === undefined && inexact.length > 0) keepDigits(json, withNumbersAsStrings(text, inexact) as JsonObject);
  return { number, json, fault };
}

const faultInRecord = ({ _meta, ...fields }: JsonObject): string | undefined => faultIn(publishedRecord, fields);

/** These may hold any JSON. */
const FREE_FIELDS = ['input', 'error', 'tools', 'agentSettings'];

/** A number that a double would round becomes a string of its digits, unless the format demands a number (ASR-077). */
function keepDigits(json: JsonObject, exact: JsonObject): void {
  for (const name of FREE_FIELDS)
    if (name in json && faultInRecord({ ...json, [name]: exact[name] }) === undefined) json[name] = exact[name];
}

/** The format sets no bound, but no sum or table could hold such a figure. */
const atMost = (limit: number): Shape =>
  must(
    'maximum',
    (value) => typeof value !== 'number' || Math.abs(value) <= limit,
    `is past the limit of ${groupDigits(limit)}`,
  );

/** A record of another type may have a field of that name and of any shape. */
function onlyIfObject(shapes: Record<string, Shape>): Shape {
  const shape = object(shapes);
  return (value, at) => (isObject(value) ? shape(value, at) : undefined);
}

const WITHIN_LIMITS = object({
  usage: onlyIfObject(Object.fromEntries(Object.keys(usageFields).map((name) => [name, atMost(LIMITS.tokens)]))),
  cost: onlyIfObject({ amount: atMost(LIMITS.tokens) }),
  exec: onlyIfObject({ exitCode: atMost(Number.MAX_SAFE_INTEGER) }),
});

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
  item: string,
  parentSession: object({ kind: string, session: string }, required('kind', 'session')),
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
