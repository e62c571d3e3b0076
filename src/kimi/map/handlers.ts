// What becomes of each native record type: mapped, kept as a vendor record on purpose, or unknown.
import { LOST_RECORD } from '../../asr/model.js';
import { approvalRequest, approvalResult } from './approval.js';
import { taskTerminated } from './commands.js';
import { applyCompaction, compactionBegin, compactionEnd, contextClear, contextUndo } from './context-changes.js';
import { accept } from './delivery.js';
import { fileCheckpoint, fileTracked } from './file-changes.js';
import { forked } from './fork.js';
import { llmRequest, loopEvent, usageRecord } from './loop-event.js';
import { lostRecord } from './lost-record.js';
import { appendMessage } from './message.js';
import { metadata } from './metadata.js';
import { planRevision } from './plan.js';
import { configUpdate, environmentBinding, permissionMode, planEnter, planExit, toolsSnapshot } from './settings.js';
import type { Handler } from './state.js';
import { subagentEnded, subagentSpawned, taskStarted } from './subagent.js';
import { promptBlocked, stepFailed, turnCancel, turnEnded, turnPrompt, turnSteer } from './turn.js';

const MAPPED: Record<string, Handler> = {
  metadata,
  forked,
  'context.append_message': appendMessage,
  'context.append_loop_event': loopEvent,
  'context.apply_compaction': applyCompaction,
  'context.undo': contextUndo,
  'context.clear': contextClear,
  'full_compaction.begin': compactionBegin,
  'full_compaction.complete': compactionEnd,
  'full_compaction.cancel': compactionEnd,
  'llm.request': llmRequest,
  'llm.tools_snapshot': toolsSnapshot,
  'usage.record': usageRecord,
  'turn.prompt': turnPrompt,
  'turn.steer': turnSteer,
  'prompt.steered': accept,
  'turn.cancel': turnCancel,
  'turn.ended': turnEnded,
  'context.mark_last_user_prompt_blocked': promptBlocked,
  'turn.step.retrying': stepFailed,
  'turn.step.interrupted': stepFailed,
  'config.update': configUpdate,
  'profile.bind': configUpdate,
  'environment.set_binding': environmentBinding,
  'permission.set_mode': permissionMode,
  'interaction.request': approvalRequest,
  'permission.record_approval_result': approvalResult,
  'plan_mode.enter': planEnter,
  'plan_mode.exit': planExit,
  'plan_mode.cancel': planExit,
  'subagent.spawned': subagentSpawned,
  'subagent.completed': subagentEnded,
  'subagent.failed': subagentEnded,
  'subagent.cancelled': subagentEnded,
  'task.started': taskStarted,
  'task.terminated': taskTerminated,
  'plan.revision': planRevision,
  'file_history.tracked': fileTracked,
  'file_history.checkpoint': fileCheckpoint,
  [LOST_RECORD]: lostRecord,
};

/** Second copies of what other records say. */
const REPEATS = `agent.message.appended agent.turn.started agent.turn.ended agent.switched context.undone
  human.message.appended human.turn.started human.turn.ended interaction.resolved
  prompt.accepted prompt.completed prompt.aborted subagent.started`;

/** The size of the context, which is not spending. */
const MEASURES = `token_counting.measured token_counting.rebased token_counting.truncated token_counting.turn_recorded
  context.update_token_count micro_compaction.apply`;

/** Facts that have no core record. */
const OTHERS = `task.waitDelivered background.stop
  tools.set_active_tools tools.reset_active_tools tools.register_user_tool tools.unregister_user_tool tools.update_store
  tool_select.initialized tool_select.tools_changed mcp.tools_discovered mcp.server_failed mcp.server_failure_resolved
  goal.create goal.update goal.clear goal.account_usage goal.continuation
  swarm_mode.enter swarm_mode.exit tower_mode.enter tower_mode.exit cron.add cron.delete cron.cursor
  staleGuard.recorded staleGuard.cleared changeNotifier.snapshot
  runtime.set_binding plugin.session_start interruptionReminder.recorded interruptionReminder.requested
  auto_review.decision auto_review.ancestry_recorded`;

const KEPT = [REPEATS, MEASURES, OTHERS].flatMap((types) => types.split(/\s+/));

const keep: Handler = () => undefined;
const HANDLERS = new Map<string, Handler>([...KEPT.map((type) => [type, keep] as const), ...Object.entries(MAPPED)]);

export const handlerFor = (type: string): Handler | undefined => HANDLERS.get(type);
export const isOnlyKept = (type: unknown): boolean => HANDLERS.get(type as string) === keep;
export const isKnownType = (type: string): boolean => HANDLERS.has(type);
