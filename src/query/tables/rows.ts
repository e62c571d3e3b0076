// The rows that a lane's records give.
import { isCopy, textOf, type AsrRecord, type Message, type Usage } from '../../asr/model.js';
import { isCommit } from '../../session/commits.js';
import type { Verdict } from '../../session/entry.js';
import { isLimit } from '../../session/limits.js';
import { isPrompt, ownParts } from '../../session/messages.js';
import { hasUsage } from '../../session/request.js';
import type { RecordSink } from '../../session/sink.js';
import { callOutcome, exitCodeOf, statusOf } from '../../session/status.js';
import { WaitingCalls, type KnownCall } from '../../session/waiting-calls.js';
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
    last_turn_status: session.status,
    is_app_job: session.appJob,
  };
}

const tokenCells = (usage: Usage = {}): Record<keyof typeof TOKENS, Cell> => ({
  input_tokens: usage.inputTokens,
  cache_read_tokens: usage.cacheReadTokens,
  cache_write_tokens: usage.cacheWriteTokens,
  output_tokens: usage.outputTokens,
});

export class LaneRows implements RecordSink {
  readonly #calls = new WaitingCalls<Verdict | undefined>((known) => this.#call(known));

  /** `turnOf` is given every record, and says what became of its turn. */
  constructor(
    private readonly sessionId: string,
    private readonly agentId: string,
    private readonly turnOf: (record: AsrRecord) => Verdict | undefined,
    private readonly put: Put,
  ) {}

  add(record: AsrRecord): void {
    const common = (): Record<keyof typeof COMMON, Cell> => this.#common(record);
    const turn = this.turnOf(record);
    this.#calls.add(record);
    switch (record.type) {
      case 'message':
        this.#message(record, turn);
        break;
      case 'tool_call':
        this.#calls.open(record, turn);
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
          is_limit_hit: isLimit(record.error),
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
    this.#calls.end();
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

  #message(message: Message, turn: Verdict | undefined): void {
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
      turn_status: turn?.status,
    });
  }

  #call(known: KnownCall<Verdict | undefined>): void {
    const { call, result, extra: turn } = known;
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
      exit_code: exitCodeOf(known),
      duration_ms: result?.durationMs,
      call_status: statusOf({ outcome: callOutcome(known, turn?.outcome), undone: turn?.status === 'undone' }),
    });
  }
}
