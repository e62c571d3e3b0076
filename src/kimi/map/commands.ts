// What a joined `Bash` call did, at once or as a background task.
import type { TaskExit, ToolResult } from '../../asr/model.js';
import { asCount, asName, asObject, asString, type JsonObject } from '../../base/json.js';
import { movesBy } from '../../base/shell/moves.js';
import { stepsOf } from '../../base/shell/steps.js';
import { deriveCommits, noteRepos } from './commits.js';
import { isCutShort, notePrinted } from './file-changes.js';
import { gitRunsIn } from './git-runs.js';
import { fieldIn, isSpilled, taskOutcomeOf, taskReportIn } from './output.js';
import type { OpenCall } from './pending.js';
import type { Slot } from './slot.js';
import type { Handler, LaneState } from './state.js';

export const commandOf = ({ name, args }: OpenCall): string | undefined =>
  name === 'Bash' ? asString(args.command) : undefined;

const NEVER_RAN =
  /^(?:Tool "Bash" was (?:not run|denied)|Invalid args for tool|Aborted before command started|Command cannot be empty)/;

const isDetached = (call: OpenCall, status: ToolResult['status'], text: string): boolean =>
  status === 'completed' && (call.args.run_in_background === true || opensWithTask(text));

/** A command's exit code, if it is known by now. Of one that goes on in the background, it notes the task. */
export function exitOf(
  call: OpenCall,
  status: ToolResult['status'],
  text: string,
  slot: Slot,
  lane: LaneState,
): number | undefined {
  if (commandOf(call) === undefined) return undefined;
  if (!isDetached(call, status, text)) return exitCodeOf(status, text);
  const taskId = fieldIn(text.slice(0, 4000), 'task_id');
  if (taskId === undefined) return undefined;
  slot.notes.taskId = taskId;
  // A short command can end before its start is reported.
  return lane.tasks.get(taskId)?.exitCode;
}

/** Completes the result's record, and derives the commits. */
export function commandEnded(call: OpenCall, result: ToolResult, text: string, slot: Slot, lane: LaneState): void {
  const command = commandOf(call);
  if (command === undefined) return;
  const { status, truncated = false } = result;
  const detached = isDetached(call, status, text);
  const exitCode = exitOf(call, status, text, slot, lane);
  const { taskId } = slot.notes;
  const early = taskId === undefined ? undefined : lane.tasks.get(taskId);
  result.exec = { command, cwd: call.cwd, exitCode };
  if (status === 'failed' && NEVER_RAN.test(text)) return;

  // Kimi does not watch what a command does to files.
  lane.losses.add('file_changes');
  const unknown = status === 'unknown' || isCutShort(text);
  const codeIsLost = detached || unknown || (isSpilled(text) && !text.includes(FAILURE));
  if (exitCode === undefined && codeIsLost) lane.losses.add('exit_codes');
  if (call.twin) return;
  if (exitCode === 0 && !detached && !truncated) notePrinted(call, command, text, slot);
  const moves = /\bmv\s/.test(command) ? stepsOf(command, call.cwd).flatMap(movesBy) : [];
  if (moves.length > 0) slot.notes.moves = moves;

  const { commits, repos } = gitRunsIn(command, call.cwd);
  if (taskId !== undefined && !early && !text.includes('\nforeground_output:\n'))
    lane.tasks.set(taskId, { callId: call.id, commits });
  else {
    const mayHideCommits = status === 'completed' || unknown || truncated;
    deriveCommits({ callId: call.id, runs: commits, text, mayHideCommits }, slot, lane);
    if (taskId !== undefined && early) lane.tasks.delete(taskId);
    else if (taskId !== undefined) lane.tasks.set(taskId, { callId: call.id, commits: [] });
  }
  if (exitCode === 0) noteRepos(repos, slot, lane);
}

/** Declares the losses of a command whose output is missing, or is not a tool's. */
export function commandUnseen(command: string, lane: LaneState): void {
  lane.losses.add('exit_codes').add('file_changes');
  if (gitRunsIn(command, undefined).commits.length > 0) lane.losses.add('commits');
}

const opensWithTask = (text: string): boolean =>
  text.startsWith('task_id: ') || (isSpilled(text) && /^task_id: \S+\npid: /m.test(text.slice(0, 4000)));

const FAILURE = 'Command failed with exit code: ';
/** The code, and then nothing but Kimi's notices about long output. A killed command has -1, which is no status. */
const FAILURE_END =
  /^(\d{1,10})\.(?: Output is truncated.*)?\s*(?:$|\[Full output saved\]\n|\[Per-line truncation occurred; |task_id: )/;

/** Kimi reports success only for exit code 0. */
function exitCodeOf(status: ToolResult['status'], text: string): number | undefined {
  if (status !== 'failed') return status === 'completed' ? 0 : undefined;
  const tail = text.slice(-2500);
  const at = tail.lastIndexOf(FAILURE);
  const code = at < 0 ? undefined : FAILURE_END.exec(tail.slice(at + FAILURE.length))?.[1];
  return code === undefined ? undefined : Number(code);
}

export const taskTerminated: Handler = (record, slot, lane) => {
  const info = asObject(record.info);
  const taskId = asName(info?.taskId);
  if (!info || taskId === undefined) return;
  const exitCode = asCount(info.exitCode);
  if (exitCode === undefined) noteTaskEnd(info, slot, lane);
  if (info.kind !== 'process') return;
  const task = lane.tasks.get(taskId);
  if (task?.callId !== undefined) {
    const text = asString(record.outputTail) ?? '';
    // Only the end of the output is here.
    deriveCommits({ callId: task.callId, runs: task.commits, text, mayHideCommits: true }, slot, lane);
    lane.tasks.delete(taskId);
  } else if (lane.steps.current) lane.tasks.set(taskId, { commits: [], exitCode });
  if (exitCode !== undefined) slot.notes.taskExit = { taskId, callId: task?.callId, exitCode };
};

/** Notes the end of a task that has no exit code: a subagent, or a command that was killed or lost. */
export function noteTaskEnd(info: JsonObject, slot: Slot, lane: LaneState): void {
  const task = lane.tasks.get(asName(info.taskId) ?? '');
  const callId = task?.callId ?? asName(info.parentToolCallId);
  const [agentId, outcome] = [task?.agentId ?? asName(info.agentId), taskOutcomeOf(info.status)];
  if (outcome && (callId ?? agentId) !== undefined) slot.notes.endings = [{ agentId, callId, outcome }];
}

/** The first engine has no record of a task's end. It tells the model, in a notice or in a tool's result. */
export function taskExitOf(taskId: string | undefined, exitCode: number, lane: LaneState): TaskExit | undefined {
  const { callId, agentId } = lane.tasks.get(taskId ?? '') ?? {};
  return taskId === undefined || callId === undefined || agentId !== undefined
    ? undefined
    : { taskId, callId, exitCode };
}

/** The result of `TaskOutput` or `WaitFor`. */
export function taskReported(text: string, slot: Slot, lane: LaneState): void {
  const report = taskReportIn(text);
  const field = (name: string): string | undefined => fieldIn(report, name);
  if (field('full_output_available') !== 'false' && field('output_size_bytes') !== '0')
    lane.named.expect(field('output_path'), 'tool_output');
  const code = field('exit_code') ?? '';
  const exit = /^\d{1,10}$/.test(code) ? taskExitOf(field('task_id'), Number(code), lane) : undefined;
  if (exit) slot.notes.taskExit = exit;
  else noteTaskEnd({ taskId: field('task_id'), status: field('status') }, slot, lane);
}
