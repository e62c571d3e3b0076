// Tool calls and their results, from loop events and from whole messages alike.
import { isDeepStrictEqual } from 'node:util';
import type { ToolKind, ToolResult } from '../../asr/model.js';
import { asCount, asName, asNumber, asObject, asString, type JsonObject } from '../../base/json.js';
import { asAbsolutePath, resolveRecorded } from '../../base/recorded-path.js';
import { commandEnded, commandOf, commandUnseen, exitOf, taskReported } from './commands.js';
import { noteUnnamed } from './commits.js';
import { contentOf, textOf } from './content.js';
import { fileChangeOf, isEdit, noteFileFacts, takeBaseline } from './file-changes.js';
import { gitRunsIn } from './git-runs.js';
import { pathInContainer } from './named-files.js';
import { agentReportsIn, callOutcomeOf, isCut, isMcpTool, savedOutputOf, withoutReminder } from './output.js';
import type { OpenCall, Step } from './pending.js';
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

export function toolCall(native: JsonObject, slot: Slot, lane: LaneState, step?: Step): void {
  const name = asString(native.name);
  const args = asObject(native.args) ?? {};
  const display = asObject(native.display);
  const resolve = (value: unknown): string | undefined =>
    asName(value) === undefined ? undefined : resolveRecorded(value as string, lane.cwd);
  const path =
    TAKES_PATH.has(name) && args.path !== undefined ? resolve(asAbsolutePath(display?.path) ?? args.path) : undefined;
  const line = asCount(args.line_offset);

  const record = slot.project({
    type: 'tool_call',
    callId: asString(native.toolCallId) ?? '',
    name,
    kind: name === undefined ? undefined : (KINDS.get(name) ?? 'other'),
    requestedBy: step ? 'model' : undefined,
    ...(typeof native.args === 'string' ? { inputText: native.args } : { input: native.args }),
    locations: path === undefined ? undefined : [line ? { path, line } : { path }],
  });
  if (typeof native.toolCallId !== 'string') record.callId = `call-${record.id}`;

  // The display repeats a relative folder as it was given.
  const stated = display?.cwd ?? args.cwd;
  const cwd = asAbsolutePath(stated === undefined ? lane.cwd : resolve(stated));
  const twin =
    step?.calls.slice(-32).some((other) => other.name === name && isDeepStrictEqual(other.args, args)) ?? false;
  const call: OpenCall = { id: record.callId, uuid: asString(native.uuid), name, args, path, cwd, step, twin, record };
  call.baseline = takeBaseline(call, lane);
  step?.calls.push(call);
  lane.calls.add(call);
  if (lane.known.ambiguousCalls.has(call.id)) declareUnseen(call, lane);
}

/** A call that joins no result may have had effects all the same. */
function declareUnseen(call: OpenCall, lane: LaneState): void {
  const command = commandOf(call);
  if (command !== undefined) commandUnseen(command, lane);
  else if (isEdit(call) || isMcpTool(call.name)) lane.losses.add('file_changes');
}

/** At the end of the lane: the calls and background commands of whose end it says nothing. */
export function declareUnfinished(lane: LaneState): void {
  for (const call of lane.calls.unanswered()) declareUnseen(call, lane);
  for (const { commits } of lane.tasks.values()) if (commits.length > 0) lane.losses.add('commits');
}

/** `unflagged` is the status of a result without `isError`: only loop events leave the flag out on success. */
export function toolResult(
  result: JsonObject,
  { toolCallId, parentUuid }: JsonObject,
  unflagged: ToolResult['status'],
  slot: Slot,
  lane: LaneState,
): void {
  const nativeCallId = asString(toolCallId);
  const call = nativeCallId === undefined ? undefined : lane.calls.answer(nativeCallId);
  const paired = call ?? lane.steps.callAnswered(nativeCallId, parentUuid);
  slot.step ??= call?.step;
  const { isError } = result;
  const status =
    isError === true ? 'failed' : isError === false ? 'completed' : isError === undefined ? unflagged : 'unknown';
  const content = result.output === undefined ? undefined : contentOf(result.output, slot, lane);
  const whole = textOf(content ?? []);
  const text = withoutReminder(whole);
  if (text.length < whole.length) slot.notes.reminderLength = whole.length - text.length;
  const note = asString(result.note);
  const duration = asNumber(result.durationMs);
  const outcome = callOutcomeOf(paired?.name, status, text);
  if (outcome) slot.notes.callOutcome = outcome;
  noteAgents(text, paired, slot, lane);

  const record: ToolResult = slot.project({
    type: 'tool_result',
    ...(call ? { callId: call.id } : { nativeCallId }),
    status,
    truncated: result.truncated === true || isCut(call?.name, text, note) || undefined,
    content,
    exec: undefined,
    durationMs: duration !== undefined && duration >= 0 ? duration : undefined,
  });
  const saved = record.truncated ? savedOutputOf(text) : undefined;
  lane.named.expect(saved, 'tool_output');
  const savedOutput = saved && pathInContainer(saved);
  if (savedOutput) slot.notes.savedOutput = savedOutput;
  if (paired && status === 'completed') noteFileFacts(paired, text, note, slot);
  if (!call) {
    if (paired) noteAnswer(paired, status, text, slot, lane);
    return;
  }
  if (call.name === 'TaskOutput' || call.name === 'WaitFor') taskReported(text, slot, lane);
  else if (isMcpTool(call.name)) mcpToolEnded(`${text}\n${note ?? ''}`, lane);
  commandEnded(call, record, text, slot, lane);
  const change = call.twin ? undefined : fileChangeOf(call, status, text);
  if (change) slot.derive(change);
}

/** ASR lets a result with a repeated ID have no effects, so what it certainly did goes in our notes. */
function noteAnswer(call: OpenCall, status: ToolResult['status'], text: string, slot: Slot, lane: LaneState): void {
  if (!call.record) return;
  const made = call.twin ? undefined : fileChangeOf(call, status, text);
  const change = made && (({ type: _type, ...fields }) => fields)(made);
  slot.notes.answers = { record: call.record.id, exitCode: exitOf(call, status, text, slot, lane), change };
  noteUnnamed(gitRunsIn(commandOf(call) ?? '', call.cwd).commits, undefined, text, slot);
}

/** Kimi stores the files that a server returns, and does not watch what the server does to others. */
function mcpToolEnded(text: string, lane: LaneState): void {
  lane.losses.add('file_changes');
  lane.named.expectOriginals(text);
  for (const [, path] of text.matchAll(/^Session-relative attachment(?: details)?: "(.+)"$/gm))
    lane.named.expect(path, 'attachments');
}

/** A child that only the result's text names is shown in place, but that is too little for a link. */
function noteAgents(text: string, call: OpenCall | undefined, slot: Slot, lane: LaneState): void {
  const reports = agentReportsIn(text);
  if (reports.length === 0) return;
  slot.notes.agents = reports.map(({ agentId }) => agentId);
  // The same words from another tool are just output.
  if (call && call.name !== 'Agent' && call.name !== 'AgentSwarm') return;
  for (const { agentId, taskId, outcome } of reports) {
    if (outcome) (slot.notes.endings ??= []).push({ agentId, outcome });
    else if (taskId !== undefined) {
      slot.notes.taskId = taskId;
      lane.tasks.set(taskId, { callId: call?.id, agentId, commits: [] });
    }
  }
}
