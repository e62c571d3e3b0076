// The columns of the tables.
export type ColumnType = 'STRING' | 'BOOLEAN' | 'INT64' | 'DOUBLE' | 'TIMESTAMP';
export type Cell = string | number | boolean | null | undefined;

export const COMMON = {
  session_id: 'STRING',
  agent_id: 'STRING',
  record_id: 'STRING',
  ts: 'TIMESTAMP',
  turn_id: 'STRING',
  is_copy: 'BOOLEAN',
} as const;
export const TOKENS = {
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
    agent_name: 'STRING',
    last_turn_status: 'STRING',
    is_app_job: 'BOOLEAN',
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
    turn_status: 'STRING',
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
    call_status: 'STRING',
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
    served_model: 'STRING',
    reported_cost: 'DOUBLE',
    currency: 'STRING',
    is_limit_hit: 'BOOLEAN',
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
