// The columns of the Parquet tables, and the rows that a lane's records give.
import { AGENT_LANE, isCopy, type AsrRecord, type Message, type ToolCall, type ToolResult } from '../asr/model.js';
import type { Sink } from '../kimi/lines/lane.js';
import type { ListedSession } from './list.js';
import { isPrompt, ownParts, textOf } from './text.js';

export type ColumnType = 'STRING' | 'BOOLEAN' | 'INT64' | 'DOUBLE' | 'TIMESTAMP';
export type Cell = string | number | boolean | null | undefined;

const COMMON = {
  session_id: 'STRING',
  agent_id: 'STRING',
  record_id: 'STRING',
  ts: 'TIMESTAMP',
  turn_id: 'STRING',
  is_copy: 'BOOLEAN',
} as const;
const TOKENS = {
  input_tokens: 'INT64',
  cache_read_tokens: 'INT64',
  cache_write_tokens: 'INT64',
  output_tokens: 'INT64',
} as const;

export const TABLES = {
  sessions: {
    session_id: 'STRING',
    title: 'STRING',
    project: 'STRING',
    started_at: 'TIMESTAMP',
    last_activity: 'TIMESTAMP',
    forked_from: 'STRING',
    may_hold_unmarked_copies: 'BOOLEAN',
    prompts: 'INT64',
    subagents: 'INT64',
    requests: 'INT64',
    requests_without_usage: 'INT64',
    ...TOKENS,
    gaps: 'INT64',
    is_damaged: 'BOOLEAN',
    is_incomplete: 'BOOLEAN',
  },
  messages: {
    ...COMMON,
    inference_id: 'STRING',
    role: 'STRING',
    author: 'STRING',
    origin: 'STRING',
    status: 'STRING',
    is_prompt: 'BOOLEAN',
    text: 'STRING',
    thinking: 'STRING',
    media_parts: 'INT64',
  },
  tool_calls: {
    ...COMMON,
    inference_id: 'STRING',
    call_id: 'STRING',
    name: 'STRING',
    kind: 'STRING',
    input: 'STRING',
    path: 'STRING',
    outcome: 'STRING',
    output: 'STRING',
    truncated: 'BOOLEAN',
    exit_code: 'INT64',
    duration_ms: 'DOUBLE',
  },
  inferences: {
    ...COMMON,
    model: 'STRING',
    model_alias: 'STRING',
    purpose: 'STRING',
    has_usage: 'BOOLEAN',
    ...TOKENS,
    outcome: 'STRING',
    stop_reason: 'STRING',
    error: 'STRING',
    duration_ms: 'DOUBLE',
    message_id: 'STRING',
  },
  file_changes: {
    ...COMMON,
    call_id: 'STRING',
    path: 'STRING',
    op: 'STRING',
    status: 'STRING',
    old_text: 'STRING',
    new_text: 'STRING',
  },
  approvals: { ...COMMON, call_id: 'STRING', decision: 'STRING', decided_by: 'STRING', scope: 'STRING' },
  commits: {
    ...COMMON,
    call_id: 'STRING',
    action: 'STRING',
    commit_id: 'STRING',
    branch: 'STRING',
    subject: 'STRING',
    repo: 'STRING',
  },
} as const satisfies Record<string, Record<string, ColumnType>>;

export type TableName = keyof typeof TABLES;
export type Row<T extends TableName> = Record<keyof (typeof TABLES)[T], Cell>;
export type Put = <T extends TableName>(table: T, row: Row<T>) => void;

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
  };
}

const tokenCells = (
  usage: { inputTokens?: number; cacheReadTokens?: number; cacheWriteTokens?: number; outputTokens?: number } = {},
): Record<keyof typeof TOKENS, Cell> => ({
  input_tokens: usage.inputTokens,
  cache_read_tokens: usage.cacheReadTokens,
  cache_write_tokens: usage.cacheWriteTokens,
  output_tokens: usage.outputTokens,
});

export class LaneRows implements Sink {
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
          has_usage: usage?.inputTokens !== undefined && usage.outputTokens !== undefined,
          ...tokenCells(usage),
          outcome: local?.outcome,
          stop_reason: record.stopReason,
          error: record.error?.message,
          duration_ms: record.durationMs,
          message_id: record.kimi?.messageId,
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
      case AGENT_LANE:
        // The last record: what is still open was never answered.
        for (const callId of this.#running.keys()) this.#taskEnded(callId, undefined);
        for (const call of this.#open.values()) this.#call(call);
        break;
      default:
    }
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
