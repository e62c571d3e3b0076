// The one model: ASR 0.1's core records, with vendor data in plain fields. `profile.ts` spells it.
import type { Counts } from '../base/collections.js';
import type { Json, JsonObject } from '../base/json.js';

export const FORMAT_VERSION = '0.1';
export const KIMI = 'com.moonshot.kimi-code';
export const KIMI_ALIAS = 'kimi-code';
export const LOCAL = 'local.kimi-asr';
export const NATIVE_FORMAT = 'kimi-code-wire-jsonl';

/** Follows the producer's name in a stream that `show` wrote, which is a view and holds no native lines. */
export const EXCERPT_SUFFIX = '-show';

export const VENDOR_RECORD = `${KIMI}/record`;
export const AGENT_LANE = `${KIMI}/agent_lane`;
export const VENDOR_PART = `${KIMI}/part`;
export const LOCAL_INFERENCE = `${LOCAL}/inference`;
export const SALVAGED = `${LOCAL}/salvaged`;
export const UNDELIVERED = `${LOCAL}/undelivered`;
export const OWN_TYPES = new Set([VENDOR_RECORD, AGENT_LANE, LOCAL_INFERENCE, SALVAGED, UNDELIVERED]);

/** The `source` of a compaction's summary in a session that was imported. */
export const IMPORTED_SUMMARY = 'imported_summary';

/** Marks what `resume` has carried from another session into a new one of Kimi's. */
export const CARRIED_OVER = 'carried_over';

/** What `doctor` and `resume` write into a journal of Kimi's in the place of records that are gone. */
export const LOST_RECORD = 'kimi_asr.lost_record';

export type Loss =
  | 'request_projection'
  | 'model'
  | 'usage'
  | 'accounting_joins'
  | 'approvals'
  | 'copies'
  | 'subagents'
  | 'compaction_extent'
  | 'tools'
  | 'tool_output'
  | 'exit_codes'
  | 'file_changes'
  | 'commits'
  | 'media'
  | 'attachments'
  | 'plans'
  | 'file_history'
  | 'secrets'
  | 'provider_state'
  | 'excerpt';

export interface BlobRef {
  /** `sha256:<hex>` */
  blob: string;
  size: number;
  mimeType: string;
}

/** The journal line that rides on a record. */
export interface Native {
  /** The line without BOM and line end. Absent past the line limit, and where `stored` names it. */
  bytes?: Buffer;
  /** The parsed line, when it can stand in the stream as it is. */
  record?: JsonObject;
  /** Reads a line that is past the limit in pieces. */
  overflow?: () => Iterable<Buffer>;
  /** The blob that holds the line in a bundle. */
  stored?: BlobRef;
}

/** What was taken out of one line or file. */
export interface Redaction {
  /** Secrets by kind. */
  secrets: Counts;
  signatures: number;
  /** The kind of each marker that a built-in rule made. Bundles of 0.1.0 lack it. */
  kinds?: Record<string, string>;
}

/** What became of a turn, a call or a subagent's run. */
export type Outcome = 'completed' | 'failed' | 'cancelled' | 'rejected' | 'blocked' | 'unfinished' | 'unknown';

/** How a subagent's run or a background task ended, as its caller was told. */
export interface Ending {
  agentId?: string;
  /** The call that left it running. */
  callId?: string;
  outcome: Outcome;
}

/** What Kimi records of a compaction besides the text that the model got. The token counts are its estimates. */
export interface Compaction {
  /** The model's own words, where Kimi wrapped them in more. */
  summary?: string;
  trigger?: string;
  instruction?: string;
  messages?: number;
  tokensBefore?: number;
  tokensAfter?: number;
  /** How many of the person's inputs Kimi kept before the summary. Before 0.21 it kept all that follows `messages`. */
  keptInputs?: number;
  /** How many of those are the oldest ones, where not all had room. */
  keptOldest?: number;
  /** The IDs of the earlier records that stay in the model's context, before the summary. */
  keptBefore?: string[];
  /** Of some of those, only these stretches of the text stay, by the weights of `base/text-weight.ts`. Without `to`, to its end. */
  keptPieces?: { id: string; from: number; to?: number }[];
  /** The ID of the earlier record from which on everything stays in the model's context, after the summary. */
  keptFrom?: string;
}

/** What a record means to a reader of the conversation. */
export type LaneEvent =
  /** Everything from the record `from` up to this one was taken back. */
  | { kind: 'undo'; count?: number; from?: string }
  | { kind: 'turn-completed' }
  /** In any other way. */
  | { kind: 'turn-ended'; reason: string; message?: string; code?: Json }
  /** A request to stop, which may find no turn running. */
  | { kind: 'turn-cancel' }
  | { kind: 'step-failed'; message?: string; code?: Json }
  /** Kimi records a call only once it is approved, so this may be all that shows it. */
  | { kind: 'approval-asked'; callId?: string; message?: string }
  | { kind: 'plan-missing'; path: string }
  | { kind: 'context-cleared' }
  | { kind: 'forked' }
  | { kind: 'newer-protocol'; version: string };

/** How a background command ended. Its call's result was written when it began. */
export interface TaskExit {
  taskId: string;
  /** Absent when no single call is known to have started it. */
  callId?: string;
  exitCode: number;
}

/** A file as Kimi's file history found it. */
export interface SeenFile {
  path: string;
  /** Absent if there was no such file, and then there is no copy; or if it would test a guess at a secret. */
  sha256?: string;
  /** Where in the session's folder Kimi put a copy. It may have pruned it since, and given its name to another. */
  copy?: string;
}

export interface Move {
  oldPath: string;
  path: string;
}

/** A run of Git that makes commits, in a command whose output does not name them all. */
export interface UnnamedCommit {
  action: Vcs['action'];
  /** The folder in which Git ran. */
  repo?: string;
  /** The first line of the message, where the command spells it out. */
  subject?: string;
  /** It can make any number of commits. */
  several?: true;
}

export interface ParentSession {
  /** ASR knows `subagent`, `fork` and `continues`. */
  kind: string;
  /** The ID under which it is listed, or its whole reference if it is absent. */
  session: string;
  isAbsent: boolean;
}

/** Our own bookkeeping, spelled under `local.kimi-asr`. */
export interface Notes {
  /** The physical line of the native value, from 1. */
  line?: number;
  redacted?: Redaction;
  /** Read from the end of a damaged line. */
  salvaged?: true;
  /** Precedes a fork marker whose source is not recorded, or is work that `resume` carried over from another session. */
  inherited?: true;
  event?: LaneEvent;
  /** Agents that this record names as started or resumed, also where that is too weak for a link. */
  agents?: string[];
  /** On a record that starts a subagent: the ID of the call that it names. */
  callId?: string;
  /** On a result that ASR cannot join, because its ID repeats: the record of the call that it certainly answers. */
  answers?: { record: string; exitCode?: number; change?: Omit<FileChange, keyof Envelope | 'type'> };
  /** On the result of an edit: how many places it changed, if more than one. */
  replaced?: number;
  /** On the result of a write that added its `content` to the file's end. */
  appended?: true;
  /** On the result of a read whose output is whole lines of the file, each after its number and a tab. */
  read?: { totalLines: number };
  /** On the result of a command whose output begins with all the lines of this file. */
  printed?: { path: string; totalLines: number };
  /** On the result of a command: the files that its words would rename. A lead, which only their text can confirm. */
  moves?: Move[];
  files?: SeenFile[];
  /** On the record that ends a command. `callId` is absent where `answers` names the call. */
  unnamedCommits?: { callId?: string; runs: UnnamedCommit[] };
  /** On a result: what Kimi's wording shows, where the status says less. */
  callOutcome?: Outcome;
  /** On a result that was cut: the file of the session that has all of it. */
  savedOutput?: string;
  endings?: Ending[];
  compaction?: Compaction;
  /** On the message of a step that was interrupted: the reply had ended, and only its calls were stopped. */
  replyEnded?: true;
  /** On the opening of a step that left nothing. A compaction before 0.21 counts it as a message. */
  emptyStep?: true;
  /** On a result or a summary: how many characters at the end of its text are a reminder of Kimi's. */
  reminderLength?: number;
  /** On an injected message that belongs to the work, such as a skill's text, and is no reminder. */
  isContent?: true;
  /** On a summary that came with copied or imported history, and so replaces none of the records before it. */
  replacesNothing?: true;
  /** On a message of the agent's own, with which it may start a turn. */
  mayStartTurn?: true;
  /** On a message that a slash command made from a template: the name that the person typed. */
  slashCommand?: string;
  /** On an input that joined a running turn, where its origin does not say so. */
  steers?: true;
  /** Input that Kimi accepted on this line of the journal, and that never reached the model. */
  undelivered?: { line: number; text: string };
  /** The native origin of a message that is not a prompt, such as `injection:plan_mode`. */
  source?: string;
  /** On the result of a command or subagent that goes on in the background. */
  taskId?: string;
  /** On the record that states a background command's exit code. */
  taskExit?: TaskExit;
  /** On an inference outside a step: `compaction`, `prediction`, … */
  purpose?: string;
  outcome?: 'failed' | 'interrupted';
  /** Kimi's own word for why the step ended. */
  finishReason?: string;
  modelAlias?: string;
  /** ASR's `model.id`: the model that answered. Other producers record it, and some record no requested model. */
  servedModel?: string;
  /** Only a `usage.record` states the tokens: of a known request or step, or with neither. */
  usageRecord?: 'joined' | 'alone';
  /** On the last `session_info`: some inference of this stream has `usageRecord`. */
  hasUsageRecords?: true;
  /** On the header: the stream states in these notes how its requests and turns ended, and closes with a snapshot. */
  hasNotes?: true;
  /** On the header of a forked container's `main`: the source's ID, whether or not a link is established. */
  forkOf?: string;
  /** On the header of `main`: the folder that the journal begins in, where the state names another. */
  formerCwd?: string;
  /** On the header of another producer's subagent, as it is read: the agent ID of its parent. */
  parentId?: string;
  /** On a call or result of another producer, as it is read: subagents that it names, and whose streams are not here. */
  absentAgents?: string[];
  /** On the header of another producer's stream, as it is read: its parent, if that is another session. */
  parentSession?: ParentSession;
  /** On a call of another producer, as it is read: why no result is its own, so that its outcome is unknown (ASR-026). */
  unpaired?: 'repeats' | 'unanswered';
  /** On a gap that stands for a line of a stream: why that line is not valid. */
  fault?: string;
  /** On the snapshot tail: the session's state could be read. */
  hasState?: true;
  /** On the snapshot tail of a member of a swarm: what it was given to work on. */
  item?: string;
  /** On the snapshot tail of `main`: the agents that the state lists. */
  listedAgents?: string[];
  /** On the snapshot tail of `main`: the state names another session than its folder does. */
  isCopiedFolder?: true;
  /** On the snapshot tail: when Kimi last wrote the state. */
  updatedAt?: string;
  /** On the snapshot tail: the whole state.json, where the tail cannot hold it exactly. */
  stateFile?: BlobRef;
}

/** Kimi's destinations in `_meta`. */
export interface KimiMeta {
  partCount?: number;
  lane?: { sessionId: string; agentId: string; state?: JsonObject };
  /** The provider's ID for a response. */
  messageId?: string;
}

export interface Envelope {
  id: string;
  ts?: string;
  turnId?: string;
  inferenceId?: string;
  copiedFrom?: { session: string; record?: string };
  truncated?: boolean;
  native?: Native;
  kimi?: KimiMeta;
  local?: Notes;
}

export type Author = 'human' | 'model' | 'harness' | 'hook' | 'tool' | 'agent';
export type Origin =
  'prompt' | 'queued' | 'command' | 'injected' | 'instructions' | 'compaction' | 'notice' | 'scheduled';

export interface Authorship {
  author?: Author;
  origin?: Origin;
}

export type ContentPart = Authorship &
  (
    | { type: 'text'; text: string }
    | { type: 'reasoning'; text?: string; visibility?: 'encrypted' }
    | { type: 'image' | 'audio'; mimeType: string; data?: string }
    | { type: 'resource'; resource: { uri: string; mimeType: string; blob: string } }
    | { type: 'resource_link'; uri: string; name: string; mimeType?: string }
    /** A part with no core form; it stands whole in the native line. */
    | { type: typeof VENDOR_PART; nativeType?: string }
  );

export interface Usage {
  /** Includes cache reads and writes. */
  inputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  outputTokens?: number;
}

/** What a producer says that a request, or a whole session, cost. */
export interface Cost {
  amount: number;
  /** An ISO 4217 code. */
  currency: string;
}

export interface Repo {
  /** A folder in the work tree, not always its root. */
  path: string;
  remote?: string;
  branch?: string;
}

export interface Session extends Envelope {
  type: 'session';
  formatVersion: string;
  agent: { name: string; version?: string };
  sessionId: string;
  namespace: string;
  producer: { name: string; version: string; method: 'converter'; source: string };
  startedAt?: string;
  endedAt?: string;
  title?: string;
  cwd?: string;
  repos?: Repo[];
  parent?: { session: string; kind: 'subagent' | 'fork'; role?: string; callId?: string };
  missing: Loss[];
}

export interface SessionInfo extends Envelope {
  type: 'session_info';
  title?: string;
  endedAt?: string;
  /** The session's totals so far. They replace earlier ones, and are never added to those of requests. */
  usage?: Usage & { includesSubagents?: boolean };
  cost?: Cost;
  agentSettings?: { mode?: string | null; approval?: Json; modelSettings?: { reasoningEffort: string } };
  tools?: { name: string; description?: string; inputSchema?: Json }[];
  repos?: Repo[];
  missing?: Loss[];
}

export interface Message extends Envelope, Authorship {
  type: 'message';
  role: string;
  status?: 'complete' | 'interrupted' | 'error';
  /** The session that sent it, where another producer records that. */
  from?: string;
  content: ContentPart[];
}

export type ToolKind = 'read' | 'edit' | 'search' | 'execute' | 'think' | 'fetch' | 'switch_mode' | 'other';

export interface ToolCall extends Envelope {
  type: 'tool_call';
  callId: string;
  name?: string;
  kind?: ToolKind;
  requestedBy?: 'model';
  input?: Json;
  inputText?: string;
  locations?: { path: string; line?: number }[];
  subagent?: { session?: string; role?: string; description?: string };
}

export interface ToolResult extends Envelope {
  type: 'tool_result';
  callId?: string;
  /** The recorded ID of a result that cannot be joined to one call. */
  nativeCallId?: string;
  status: 'completed' | 'failed' | 'unknown';
  /** The output as stored, which is not exactly what the model was sent. */
  content?: ContentPart[];
  exec?: { command: string; cwd?: string; exitCode?: number };
  durationMs?: number;
}

export interface Approval extends Envelope {
  type: 'approval';
  callId?: string;
  decision: string;
  by?: 'user';
  scope?: 'session';
  subject?: string;
}

export interface FileState {
  /** The digest of the whole file. */
  objectId: string;
  objectIdType: 'sha256';
}

export interface FileChange extends Envelope {
  type: 'file_change';
  path: string;
  op: 'add' | 'modify' | 'unknown';
  status: 'applied' | 'failed' | 'unknown';
  callId: string;
  edits?: { oldText: string; newText: string }[];
  before?: FileState;
  after?: { text: string };
}

export interface Vcs extends Envelope {
  type: 'vcs';
  action: 'commit' | 'amend' | 'revert' | 'cherry_pick' | 'merge' | 'rebase';
  status: 'completed';
  evidence: 'parsed_output';
  callId: string;
  /** The folder in which Git ran. */
  repo?: string;
  commit?: string;
  commitPrefix?: string;
  subject: string;
  branch?: string;
}

export interface Inference extends Envelope {
  type: 'inference';
  model?: { requested: string };
  cost?: Cost;
  settings?: { reasoningEffort?: string; maxOutputTokens?: number; temperature?: number };
  usage?: Usage;
  stopReason?: string;
  durationMs?: number;
  error?: { message?: string; code?: Json };
}

export interface Gap extends Envelope {
  type: 'gap';
  reason: 'unparseable' | 'not_retained';
  count?: number;
  detail: string;
}

export interface VendorRecord extends Envelope {
  type: typeof VENDOR_RECORD | typeof AGENT_LANE | typeof SALVAGED | typeof UNDELIVERED;
}

export type AsrRecord =
  | Session
  | SessionInfo
  | Message
  | ToolCall
  | ToolResult
  | Approval
  | FileChange
  | Vcs
  | Inference
  | Gap
  | VendorRecord;

/** History that another stream is credited with. */
export const isCopy = (record: AsrRecord): boolean =>
  record.copiedFrom !== undefined || record.local?.inherited === true;

export const textOf = (content: readonly ContentPart[] = []): string =>
  content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');

export const BUNDLE_MANIFEST = 'bundle.json';

const MAKES_COMMIT = new Set<string>(['commit', 'amend', 'revert', 'cherry_pick', 'merge', 'rebase']);

/** Other producers also record pushes, checkouts and attempts that failed. */
export const isCommit = ({ action, status }: { action: string; status: string }): boolean =>
  status === 'completed' && MAKES_COMMIT.has(action);
