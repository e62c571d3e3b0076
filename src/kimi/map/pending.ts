// What the mapper holds until later lines settle it. These refer to each other, so they stand together.
import type { ContentPart, Inference, ToolCall, Usage } from '../../asr/model.js';
import type { JsonObject } from '../../base/json.js';
import type { CommitRun } from './git-runs.js';
import type { Slot } from './slot.js';

export type Failure = 'failed' | 'interrupted';

export interface Step {
  uuid: string;
  /** The ID of the slot that opened it. */
  openedAt: string;
  opening?: Slot;
  turnId?: string;
  /** `<turnId>.<step>`, as requests name it. It can repeat in a lane. */
  turnStep: string;
  /** The configured model when it began. */
  modelAlias?: string;
  attempts: Attempt[];
  parts: ContentPart[];
  lastPart?: Slot;
  calls: OpenCall[];
  end?: { event: JsonObject; slot: Slot };
  /** A record after the step may say why it stopped. */
  failure?: Failure;
  error?: Inference['error'];
  /** A damaged line may have been its end. */
  hasGap?: boolean;
  inferenceId?: string;
}

export interface Attempt {
  id: string;
  /** `loop` for a step's call, else what it was for. */
  kind: string;
  request?: JsonObject;
  requestSlot?: Slot;
  step?: Step;
  end?: JsonObject;
  /** The last line that tells of it, which is where its record goes. */
  last: Slot;
  usage?: Usage;
  usageRecord?: 'joined' | 'alone';
  modelAlias?: string;
  failure?: Failure;
  error?: Inference['error'];
}

/** A call that waits for its result. */
export interface OpenCall {
  id: string;
  /** What its result's `parentUuid` repeats. */
  uuid?: string;
  isAnswered?: boolean;
  name?: string;
  args: JsonObject;
  path?: string;
  cwd?: string;
  baseline?: Baseline;
  step?: Step;
  /** Kimi runs identical calls of one step once, and answers each. */
  twin: boolean;
  /** The record, for a spawn to add to. */
  record?: ToolCall;
  children?: Set<string>;
}

/** A file just before an edit. One that was too large to copy has no digest. */
export interface Baseline {
  existed: boolean;
  sha256?: string;
}

/** A background command or subagent of which only the start, or only the end, has been met. */
export interface Task {
  callId?: string;
  agentId?: string;
  /** The runs of Git that no output has confirmed yet. */
  commits: CommitRun[];
  exitCode?: number;
}

/** An input that Kimi took, and that no message has delivered yet. */
export interface Accepted {
  /** This is the type of the last record that told of the input. */
  type: string;
  ids: string[];
  texts: string[];
  place: Pick<Slot, 'id' | 'line' | 'ts' | 'copiedFrom' | 'shared'>;
}
