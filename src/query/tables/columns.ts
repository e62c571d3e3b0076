// The tables: each column's name, its type, and where its value comes from.
import {
  isCopy,
  textOf,
  type Approval,
  type AsrRecord,
  type FileChange,
  type Inference,
  type Message,
  type ToolCall,
  type Usage,
  type Vcs,
} from '../../asr/model.js';
import type { Verdict } from '../../session/entry.js';
import { isLimit } from '../../session/limits.js';
import type { ListedSession } from '../../session/listing.js';
import { isPrompt, ownParts } from '../../session/messages.js';
import { hasUsage } from '../../session/request.js';
import { callOutcome, exitCodeOf, statusOf, type CallFacts } from '../../session/status.js';

export type ColumnType = 'STRING' | 'BOOLEAN' | 'INT64' | 'DOUBLE' | 'TIMESTAMP';
export type Cell = string | number | boolean | null | undefined;
export type Columns<Source> = Record<string, [type: ColumnType, cell: (source: Source) => Cell]>;

/** Says where a record stands, and what became of its turn. */
export interface Place {
  sessionId: string;
  agentId: string;
  turn?: Verdict;
}

const PLACE: Columns<AsrRecord & Place> = {
  session_id: ['STRING', ({ sessionId }) => sessionId],
  agent_id: ['STRING', ({ agentId }) => agentId],
  record_id: ['STRING', ({ id }) => id],
  ts: ['TIMESTAMP', ({ ts }) => ts],
  turn_id: ['STRING', ({ turnId }) => turnId],
  is_copy: ['BOOLEAN', isCopy],
};

const tokenColumns = <Source>(usageOf: (source: Source) => Usage | undefined): Columns<Source> => ({
  input_tokens: ['INT64', (source) => usageOf(source)?.inputTokens],
  cache_read_tokens: ['INT64', (source) => usageOf(source)?.cacheReadTokens],
  cache_write_tokens: ['INT64', (source) => usageOf(source)?.cacheWriteTokens],
  output_tokens: ['INT64', (source) => usageOf(source)?.outputTokens],
});

const sessions: Columns<ListedSession> = {
  session_id: ['STRING', ({ id }) => id],
  title: ['STRING', ({ title }) => title],
  project: ['STRING', ({ project }) => project],
  started_at: ['TIMESTAMP', ({ startedAt }) => startedAt],
  last_activity: ['TIMESTAMP', ({ lastActivity }) => lastActivity],
  forked_from: ['STRING', ({ forkedFrom }) => forkedFrom],
  may_hold_unmarked_copies: ['BOOLEAN', ({ mayHoldUnmarkedCopies }) => mayHoldUnmarkedCopies],
  prompts: ['INT64', ({ prompts }) => prompts],
  subagents: ['INT64', ({ subagents }) => subagents],
  requests: ['INT64', ({ tokens }) => tokens.requests],
  requests_without_usage: ['INT64', ({ tokens }) => tokens.requestsWithoutUsage],
  ...tokenColumns(({ tokens }: ListedSession) => tokens),
  gaps: ['INT64', ({ damage }) => damage.gaps],
  is_damaged: ['BOOLEAN', ({ damaged }) => damaged],
  is_incomplete: ['BOOLEAN', ({ incomplete }) => incomplete],
  agent_name: ['STRING', ({ agentName }) => agentName],
  last_turn_status: ['STRING', ({ status }) => status],
  is_app_job: ['BOOLEAN', ({ appJob }) => appJob],
};

const thinkingOf = ({ content }: Message): string =>
  content.flatMap((part) => (part.type === 'reasoning' && part.text ? [part.text] : [])).join('\n');

const messages: Columns<Message & Place> = {
  ...PLACE,
  inference_id: ['STRING', ({ inferenceId }) => inferenceId],
  role: ['STRING', ({ role }) => role],
  author: ['STRING', ({ author }) => author],
  origin: ['STRING', ({ origin }) => origin],
  status: ['STRING', ({ status }) => status],
  is_prompt: ['BOOLEAN', isPrompt],
  // What Kimi added to a prompt is not its text.
  text: ['STRING', (message) => textOf(isPrompt(message) ? ownParts(message) : message.content)],
  thinking: ['STRING', (message) => thinkingOf(message) || null],
  media_parts: ['INT64', ({ content }) => content.filter(({ type }) => type !== 'text' && type !== 'reasoning').length],
  turn_status: ['STRING', ({ turn }) => turn?.status],
};

const callStatus = (call: CallFacts & Place): string =>
  statusOf({ outcome: callOutcome(call, call.turn?.outcome), undone: call.turn?.status === 'undone' });

const toolCalls: Columns<ToolCall & CallFacts & Place> = {
  ...PLACE,
  inference_id: ['STRING', ({ inferenceId }) => inferenceId],
  call_id: ['STRING', ({ callId }) => callId],
  name: ['STRING', ({ name }) => name],
  kind: ['STRING', ({ kind }) => kind],
  input: ['STRING', ({ input, inputText }) => inputText ?? JSON.stringify(input)],
  path: ['STRING', ({ locations }) => locations?.[0]?.path],
  outcome: ['STRING', ({ result }) => result?.status ?? 'unknown'],
  output: ['STRING', ({ result }) => result?.content && textOf(result.content)],
  truncated: ['BOOLEAN', ({ result }) => result && (result.truncated ?? false)],
  exit_code: ['INT64', exitCodeOf],
  duration_ms: ['DOUBLE', ({ result }) => result?.durationMs],
  call_status: ['STRING', callStatus],
};

const inferences: Columns<Inference & Place> = {
  ...PLACE,
  model: ['STRING', ({ model }) => model?.requested],
  model_alias: ['STRING', ({ local }) => local?.modelAlias],
  purpose: ['STRING', ({ local }) => local?.purpose ?? 'step'],
  has_usage: ['BOOLEAN', ({ usage }) => hasUsage(usage)],
  ...tokenColumns(({ usage }: Inference) => usage),
  outcome: ['STRING', ({ local }) => local?.outcome],
  stop_reason: ['STRING', ({ stopReason }) => stopReason],
  error: ['STRING', ({ error }) => error?.message],
  duration_ms: ['DOUBLE', ({ durationMs }) => durationMs],
  message_id: ['STRING', ({ kimi }) => kimi?.messageId],
  served_model: ['STRING', ({ local }) => local?.servedModel],
  reported_cost: ['DOUBLE', ({ cost }) => cost?.amount],
  currency: ['STRING', ({ cost }) => cost?.currency],
  is_limit_hit: ['BOOLEAN', ({ error }) => isLimit(error)],
};

const fileChanges: Columns<FileChange & Place> = {
  ...PLACE,
  call_id: ['STRING', ({ callId }) => callId],
  path: ['STRING', ({ path }) => path],
  op: ['STRING', ({ op }) => op],
  status: ['STRING', ({ status }) => status],
  old_text: ['STRING', ({ edits }) => edits?.[0]?.oldText],
  new_text: ['STRING', ({ edits, after }) => edits?.[0]?.newText ?? after?.text],
};

const approvals: Columns<Approval & Place> = {
  ...PLACE,
  call_id: ['STRING', ({ callId }) => callId],
  decision: ['STRING', ({ decision }) => decision],
  decided_by: ['STRING', ({ by }) => by],
  scope: ['STRING', ({ scope }) => scope],
};

const commits: Columns<Vcs & Place> = {
  ...PLACE,
  call_id: ['STRING', ({ callId }) => callId],
  action: ['STRING', ({ action }) => action],
  commit_id: ['STRING', ({ commit, commitPrefix }) => commit ?? commitPrefix],
  branch: ['STRING', ({ branch }) => branch],
  subject: ['STRING', ({ subject }) => subject],
  repo: ['STRING', ({ repo }) => repo],
};

export const TABLES = {
  sessions,
  messages,
  tool_calls: toolCalls,
  inferences,
  file_changes: fileChanges,
  approvals,
  commits,
};
export type TableName = keyof typeof TABLES;

/** Takes one row, as its cells in the order of the table's columns. */
export type Put = (table: TableName, row: Cell[]) => void;
