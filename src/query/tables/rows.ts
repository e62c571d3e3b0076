// The rows that a lane's records give.
import { isCopy, type AsrRecord, type Message, type ToolCall, type ToolResult, type Usage } from '../../asr/model.js';
import { isCommit } from '../../session/commits.js';
import { isPrompt, ownParts, textOf } from '../../session/messages.js';
import { hasUsage } from '../../session/request.js';
import type { RecordSink } from '../../session/sink.js';
import type { ListedSession } from '../list.js';
import type { Cell, COMMON, Put, Row, TOKENS } from './columns.js';

export function sessionRow(session: ListedSession): Row<'sessions'> {
  const { tokens } = session;
  return {
    session_id: session.id,
    title: session.title,
    project: session.project,
    started_at: session.startedAt,
    last_activity: session.lastActivity,
    forked_from: session.forkedFrom,
    may_hold_unmarked_copies: session.mayHoldUnmarkedCopies,
    prompts: session.prompts,
    subagents: session.subagents,
    requests: tokens.requests,
    requests_without_usage: tokens.requestsWithoutUsage,
    ...tokenCells(tokens),
    gaps: session.damage.gaps,
    is_damaged: session.damaged,
    is_incomplete: session.incomplete,
    agent_name: session.agentName,
  };
}

const tokenCells = (usage: Usage = {}): Record<keyof typeof TOKENS, Cell> => ({
  input_tokens: usage.inputTokens,
  cache_read_tokens: usage.cacheReadTokens,
  cache_write_tokens: usage.cacheWriteTokens,
  output_tokens: usage.outputTokens,
});

export class LaneRows implements RecordSink {
  /** Calls that wait for their result. */
  readonly #open = new Map<string, ToolCall>();
  /** Background commands that wait for their exit code, by call. */
  readonly #running = new Map<string | undefined, { call: ToolCall; result: ToolResult }>();

  constructor(
    private readonly sessionId: string,
    private readonly agentId: string,
    private readonly put: Put,
  ) {}

  add(record: AsrRecord): void {
    const common = (): Record<keyof typeof COMMON, Cell> => this.#common(record);
    if (record.local?.taskExit) this.#taskEnded(record.local.taskExit.callId, record.local.taskExit.exitCode);
    switch (record.type) {
      case 'message':
        this.#message(record);
        break;
      case 'tool_call':
        // A repeated ID joins nothing, so the earlier call need not wait.
        this.#call(this.#open.get(record.callId));
        this.#open.set(record.callId, { ...record, native: undefined });
        break;
      case 'tool_result':
        if (record.callId !== undefined) this.#result(this.#open.get(record.callId), record);
        break;
      case 'inference': {
        const { usage, local } = record;
        this.put('inferences', {
          ...common(),
          model: record.model?.requested,
          model_alias: local?.modelAlias,
          purpose: local?.purpose ?? 'step',
          has_usage: hasUsage(usage),
          ...tokenCells(usage),
          outcome: local?.outcome,
          stop_reason: record.stopReason,
          error: record.error?.message,
          duration_ms: record.durationMs,
          message_id: record.kimi?.messageId,
          served_model: local?.servedModel,
          reported_cost: record.cost?.amount,
          currency: record.cost?.currency,
        });
        break;
      }
      case 'file_change': {
        const { callId, path, op, status, edits, after } = record;
        this.put('file_changes', {
          ...common(),
          call_id: callId,
          path,
          op,
          status,
          old_text: edits?.[0]?.oldText,
          new_text: edits?.[0]?.newText ?? after?.text,
        });
        break;
      }
      case 'approval':
        this.put('approvals', {
          ...common(),
          call_id: record.callId,
          decision: record.decision,
          decided_by: record.by,
          scope: record.scope,
        });
        break;
      case 'vcs': {
        const { callId, action, repo, commit, commitPrefix, branch, subject } = record;
        if (!isCommit(record)) break;
        this.put('commits', {
          ...common(),
          call_id: callId,
          action,
          commit_id: commit ?? commitPrefix,
          branch,
          subject,
          repo,
        });
        break;
      }
      default:
    }
  }

  /** After the last record: what is still open was never answered. */
  end(): void {
    for (const callId of this.#running.keys()) this.#taskEnded(callId, undefined);
    for (const call of this.#open.values()) this.#call(call);
  }

  #common(record: AsrRecord): Record<keyof typeof COMMON, Cell> {
    return {
      session_id: this.sessionId,
      agent_id: this.agentId,
      record_id: record.id,
      ts: record.ts,
      turn_id: record.turnId,
      is_copy: isCopy(record),
    };
  }

  #message(message: Message): void {
    const { inferenceId, role, author, origin, status, content } = message;
    const thinking = content.flatMap((part) => (part.type === 'reasoning' && part.text ? [part.text] : [])).join('\n');
    this.put('messages', {
      ...this.#common(message),
      inference_id: inferenceId,
      role,
      author,
      origin,
      status,
      is_prompt: isPrompt(message),
      // What Kimi added to a prompt is not its text.
      text: textOf(isPrompt(message) ? ownParts(message) : content),
      thinking: thinking || null,
      media_parts: content.filter(({ type }) => type !== 'text' && type !== 'reasoning').length,
    });
  }

  #result(call: ToolCall | undefined, result: ToolResult): void {
    if (call && result.local?.taskId !== undefined && result.exec?.exitCode === undefined)
      this.#running.set(call.callId, { call, result: { ...result, native: undefined } });
    else this.#call(call, result);
  }

  #taskEnded(callId: string | undefined, exitCode: number | undefined): void {
    const task = this.#running.get(callId);
    this.#running.delete(callId);
    if (task) this.#call(task.call, task.result, exitCode);
  }

  #call(call: ToolCall | undefined, result?: ToolResult, exitCode = result?.exec?.exitCode): void {
    if (!call) return;
    this.#open.delete(call.callId);
    const { inferenceId, callId, name, kind, input, inputText, locations } = call;
    this.put('tool_calls', {
      ...this.#common(call),
      inference_id: inferenceId,
      call_id: callId,
      name,
      kind,
      input: inputText ?? JSON.stringify(input),
      path: locations?.[0]?.path,
      outcome: result?.status ?? 'unknown',
      output: result?.content && textOf(result.content),
      truncated: result && (result.truncated ?? false),
      exit_code: exitCode,
      duration_ms: result?.durationMs,
    });
  }
}
