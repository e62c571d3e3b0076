// A stream from any producer as records of the model.
import { asList, asObject, asString, type JsonObject } from '../base/json.js';
import { toMillis, toTimestamp } from '../base/time.js';
import { checkedLines, faultInNotes } from './checked-lines.js';
import type { AsrRecord, Gap } from './model.js';
import { fromAsrJson } from './profile.js';
import { isCoreType } from './validate/records.js';
import { isOurs } from './validate/registry.js';

/** What a record's meaning depends on, and only later lines tell. */
interface Survey {
  /** The line on which the copied prefix ends (ASR-041). */
  copiedThrough?: number;
  /** Maps each record ID to the last line that has it. */
  lastLineOf: Map<string, number>;
  /** IDs that several calls or several results have, and which therefore pair nothing (ASR-026). */
  repeatedCalls: Set<string>;
  /** The IDs of the calls that some result names. */
  answered: Set<string>;
  /** Maps a call ID to the arguments that only its result states (ASR-076). */
  inputs: Map<string, JsonObject>;
}

/** Throws `FileError` if the file cannot be read. A line that is not valid comes as a gap that says why. */
export function* readAnyStream(path: string, header: JsonObject): Generator<AsrRecord> {
  if (isOurs(header)) {
    for (const { number, json = {}, fault = faultInNotes(json) } of checkedLines(path))
      yield fault === undefined ? fromAsrJson(json) : gapFor(number, fault);
    return;
  }
  const parent = asObject(header.parent);
  const survey = surveyOf(path, parent?.copiedThrough);
  let isFirst = true;
  for (const { number, json = {}, fault } of checkedLines(path)) {
    if (fault !== undefined) yield gapFor(number, fault);
    else if (isFirst) yield* headerOf(json, number, survey);
    else if (json.type === 'session') yield gapFor(number, 'is a second session record (ASR-002)');
    else if (survey.lastLineOf.get(json.id as string) !== number)
      yield gapFor(number, 'has the ID of a later record, which counts in its place (ASR-007)');
    else if (isCoreType(json.type as string)) {
      const record = coreOf(json, number);
      if (number <= (survey.copiedThrough ?? 0)) record.copiedFrom ??= { session: parent?.session };
      complete(record, survey);
      yield record as unknown as AsrRecord;
    }
    isFirst = false;
  }
}

function surveyOf(path: string, copiedThrough: unknown): Survey {
  const survey: Survey = { lastLineOf: new Map(), repeatedCalls: new Set(), answered: new Set(), inputs: new Map() };
  const owners = new Map<string, string>();
  for (const { number, json = {}, fault } of checkedLines(path)) {
    const { type, id, callId, input, inputText } = json;
    if (typeof id !== 'string' || type === 'session') continue;
    if (id === copiedThrough) survey.copiedThrough = number;
    if (fault !== undefined) continue;
    survey.lastLineOf.set(id, number);
    if (typeof callId !== 'string' || (type !== 'tool_call' && type !== 'tool_result')) continue;
    if ((owners.get(`${type} ${callId}`) ?? id) !== id) survey.repeatedCalls.add(callId);
    owners.set(`${type} ${callId}`, id);
    if (type === 'tool_result') survey.answered.add(callId);
    if (type === 'tool_result' && (input !== undefined || inputText !== undefined))
      survey.inputs.set(callId, { input, inputText });
  }
  return survey;
}

const gapFor = (line: number, fault: string): Gap => ({
  type: 'gap',
  id: `invalid-line-${line}`,
  reason: 'unparseable',
  count: 1,
  detail: `line ${line}: ${fault}`,
  local: { line, fault },
});

/** Gives a time in UTC, so that times from several producers sort as text. */
export const utcOf = (ts: unknown): string | undefined => toTimestamp(toMillis(asString(ts)?.toUpperCase()));

/** Drops vendor data, and any field that the model keeps for our own notes. */
function coreOf(json: JsonObject, line: number): JsonObject {
  const { _meta, native: _native, kimi: _kimi, nativeCallId: _nativeCallId, ...core } = json;
  for (const name of ['ts', 'startedAt', 'endedAt']) if (name in core) core[name] = utcOf(core[name]);
  return { ...core, local: { line } };
}

/** The copies are marked one by one, so the header no longer names where they end. */
function* headerOf(json: JsonObject, line: number, survey: Survey): Generator<AsrRecord> {
  const { copiedThrough, ...parent } = asObject(json.parent) ?? {};
  const isLost = copiedThrough !== undefined && survey.copiedThrough === undefined;
  const missing = [...asList(json.missing), ...(isLost ? ['copies'] : [])];
  yield { ...coreOf(json, line), parent: json.parent && parent, missing } as unknown as AsrRecord;
  if (isLost) yield gapFor(line, '/parent/copiedThrough names no record of this file (ASR-041)');
}

/** Fills in what the model has in one place, and the format allows in several. */
function complete(record: JsonObject, { repeatedCalls, answered, inputs }: Survey): void {
  const callId = asString(record.callId);
  const isRepeated = callId !== undefined && repeatedCalls.has(callId);
  // Nothing joins a call by being near it.
  if (isRepeated && record.type !== 'tool_call') Object.assign(record, { callId: undefined, nativeCallId: callId });
  if (record.type === 'tool_call') {
    const unpaired = isRepeated ? 'repeats' : answered.has(callId ?? '') ? undefined : 'unanswered';
    if (unpaired) Object.assign(record.local as JsonObject, { unpaired });
    else Object.assign(record, inputs.get(callId ?? ''));
  } else if (record.type === 'tool_result') {
    const { output, stdout, stderr } = asObject(record.exec) ?? {};
    const texts = [...(output === undefined ? [stdout, stderr] : [output]), asObject(record.error)?.message].filter(
      Boolean,
    );
    if (texts.length > 0) record.content ??= texts.map((text) => ({ type: 'text', text }));
  } else if (record.type === 'inference') {
    const { id: servedModel, requested } = asObject(record.model) ?? {};
    Object.assign(record.local as JsonObject, { servedModel, outcome: record.error && 'failed' });
    if (requested === undefined) record.model = undefined;
  } else if (record.type === 'gap') record.detail ??= asString(record.reason)?.replaceAll('_', ' ');
  else if (record.type === 'message')
    for (const part of asList(record.content) as JsonObject[])
      if (part.type === 'reasoning' && part.summary) part.text ??= (part.summary as string[]).join('\n');
}
