// Tool calls and their results, from loop events and from whole messages alike.
import { isDeepStrictEqual } from 'node:util';
import type { ContentPart, ToolKind, ToolResult } from '../../asr/model.js';
import { asCount, asName, asNumber, asObject, asString, type JsonObject } from '../../base/json.js';
import { asAbsolutePath, resolveRecorded } from '../../base/recorded-path.js';
import type { OpenCall } from './calls.js';
import { contentOf } from './content.js';
import { commitsOf, execOf, fileChangeOf } from './effects.js';
import type { Slot } from './slot.js';
import type { LaneState } from './state.js';

const KINDS = new Map<string | undefined, ToolKind>([
  ['Read', 'read'],
  ['ReadMediaFile', 'read'],
  ['Write', 'edit'],
  ['Edit', 'edit'],
  ['Glob', 'search'],
  ['Grep', 'search'],
  ['WebSearch', 'search'],
  ['Bash', 'execute'],
  ['FetchURL', 'fetch'],
  ['TodoList', 'think'],
  ['EnterPlanMode', 'switch_mode'],
  ['ExitPlanMode', 'switch_mode'],
]);
const TAKES_PATH = new Set<string | undefined>(['Read', 'ReadMediaFile', 'Write', 'Edit', 'Glob', 'Grep']);

export function toolCall(native: JsonObject, slot: Slot, lane: LaneState): void {
  const name = asString(native.name);
  const args = asObject(native.args) ?? {};
  const display = asObject(native.display);
  const resolve = (value: unknown): string | undefined =>
    asName(value) === undefined ? undefined : resolveRecorded(value as string, lane.cwd);
  const path =
    TAKES_PATH.has(name) && args.path !== undefined ? (asAbsolutePath(display?.path) ?? resolve(args.path)) : undefined;
  const line = asCount(args.line_offset);

  const record = slot.project({
    type: 'tool_call',
    callId: asString(native.toolCallId) ?? '',
    name,
    kind: name === undefined ? undefined : (KINDS.get(name) ?? 'other'),
    requestedBy: slot.step ? 'model' : undefined,
    ...(typeof native.args === 'string' ? { inputText: native.args } : { input: native.args }),
    locations: path === undefined ? undefined : [line ? { path, line } : { path }],
  });
  if (typeof native.toolCallId !== 'string') record.callId = `call-${record.id}`;

  const { step } = slot;
  const cwd = asAbsolutePath(display?.cwd ?? (args.cwd === undefined ? lane.cwd : resolve(args.cwd)));
  const twin =
    step?.calls.slice(-32).some((other) => other.name === name && isDeepStrictEqual(other.args, args)) ?? false;
  const call: OpenCall = { id: record.callId, name, args, path, cwd, step, twin, record };
  step?.calls.push(call);
  lane.calls.add(call);
}

/** `unflagged` is the status of a result without `isError`: only loop events leave the flag out on success. */
export function toolResult(
  result: JsonObject,
  nativeCallId: string | undefined,
  unflagged: ToolResult['status'],
  slot: Slot,
  lane: LaneState,
): void {
  const call = nativeCallId === undefined ? undefined : lane.calls.answer(nativeCallId);
  slot.step ??= call?.step;
  const { isError } = result;
  const status =
    isError === true ? 'failed' : isError === false ? 'completed' : isError === undefined ? unflagged : 'unknown';
  const content = result.output === undefined ? undefined : contentOf(result.output, slot, lane);
  const text = textOf(content ?? []);
  const duration = asNumber(result.durationMs);
  const agents = agentsNamedIn(text);
  if (agents.length > 0) slot.notes.agents = agents;

  slot.project({
    type: 'tool_result',
    ...(call ? { callId: call.id } : { nativeCallId }),
    status,
    truncated: result.truncated === true || isCut(text, asString(result.note)) || undefined,
    content,
    exec: call && execOf(call, status, text),
    durationMs: duration !== undefined && duration >= 0 ? duration : undefined,
  });
  if (!call || call.twin) return;
  const change = fileChangeOf(call, status, text);
  if (change) slot.derive(change);
  for (const commit of commitsOf(call, text)) slot.derive(commit);
}

const textOf = (content: ContentPart[]): string =>
  content.length === 1 && content[0]?.type === 'text'
    ? content[0].text
    : content.map((part) => (part.type === 'text' ? part.text : '')).join('');

/** Kimi's own notices stand at the very start or near the end; the same words in between are just output. */
const isCut = (text: string, note = ''): boolean =>
  /^Tool output exceeded \d+ characters/.test(text) ||
  /Output is truncated to fit in the message\.\s*(?:\[Full output saved\]\n[^]*)?$/.test(text.slice(-1500)) ||
  /\btruncated\b/i.test(note);

/** Before 2.1 only the result's text names the child. That is enough to show it in place, and too little for a link. */
function agentsNamedIn(text: string): string[] {
  const single = /^(?:task_id: .*\nstatus: .*\n)?agent_id: (\S+)/.exec(text);
  if (single) return [single[1] as string];
  return text.startsWith('<')
    ? Array.from(text.matchAll(/^<subagent [^>\n]*?agent_id="([^"]+)"/gm), (match) => match[1] as string)
    : [];
}
