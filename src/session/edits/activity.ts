// What a session did to files and repositories, and what it saw of them. Plain data, with paths as recorded.
import type { Vcs } from '../../asr/model.js';

/** Who did something, and what had been asked. */
export interface Author {
  /** `show` takes this reference to the record of the edit or commit. */
  ref: string;
  sessionId: string;
  agentId: string;
  ts: string | null;
  model: string | null;
  /** Whether `model` is the one that answered, or only the one that was asked for. Kimi records the second. */
  modelIs: 'served' | 'requested' | null;
  /** What the person typed for the main agent's turn. Null if no person began that turn. */
  prompt: string | null;
  /** The reference of that turn, which tells two prompts with the same words apart. */
  turn: string | null;
  /** The agent's last reply, if the prompt is only an answer to it, such as "yes, go ahead". */
  answered: string | null;
}

/** A whole file, by its text or by a digest of it. */
export interface Content {
  text?: string;
  /** `sha256:<hex>` of its bytes, or `git:<hex>`, the ID of its blob. */
  digest?: string;
}

export interface Replacement {
  oldText: string;
  newText: string;
  /** How many places it changed. */
  count: number;
  /** Where a hunk of a patch says that it begins, from 1. */
  line?: number;
}

export type Change =
  | ({ kind: 'replace' } & Replacement)
  | {
      kind: 'write';
      text: string;
      /** It is absent where the record does not say. */
      existed?: boolean;
      /** What the agent could repeat of the file is on record, as when it had read or written it. */
      mayRepeatOnlyKnown: boolean;
    }
  | { kind: 'append'; text: string }
  | { kind: 'delete' }
  | { kind: 'move' | 'copy'; from: string }
  /** It may have changed the file, and the record does not say whether, or not how. */
  | { kind: 'unknown' };

export type CommandChange = Change & { path: string };

export type Observation =
  | ({ kind: 'content' } & Content)
  | { kind: 'absent' }
  /** Lines from `first` on, counted from 1. They show neither the kind of line end, nor whether the last has one. */
  | { kind: 'lines'; first: number; lines: string[]; total: number }
  /** Output that may hold some of the file's lines, in an unknown form. */
  | { kind: 'output'; text: string };

export interface EventBase {
  path: string;
  /** It is never less than that of an earlier event of the lane, and is zero if the stream has no times. */
  at: number;
  /** A fork's copy of what another session did. */
  isCopy: boolean;
  /** An observation has none, and nor has a change that no agent made. */
  author?: Author;
  /** It is what the words of a shell command say, and no tool reported it. */
  byCommand?: boolean;
}

export type FileEvent = EventBase & (Change | Observation);

export const isChange = (event: FileEvent): event is EventBase & Change =>
  !['content', 'absent', 'lines', 'output'].includes(event.kind);

/** A session's word that it made a commit, which only the repository can confirm. */
export interface CommitClaim {
  author: Author;
  action: Vcs['action'];
  /** The folder in which Git ran, else the session's. */
  dir?: string;
  /** When its command began and ended. */
  from?: number;
  to?: number;
  /** The commit's ID or the start of it, where the record has that. */
  id?: string;
  /** The ID was read from what a command printed. */
  isFromOutput?: boolean;
  subject?: string;
  parents?: string[];
  parentCount?: number;
  /** Describes the command, for a commit with no ID on record. */
  run?: { succeeded: boolean; several: boolean; command?: string };
}

/** A recorded action, by anyone, made the commit `to` from the commit `from`. */
export interface Rewrite {
  from: string;
  to: string;
}

/** The times at which commands began that may have written lines there, or threw uncommitted ones away. */
export interface CommandsAt {
  effect: 'writes' | 'restores' | 'removes';
  /** A file or a folder. */
  path: string;
  /** They reached all of the work tree that holds `path`. */
  isWholeTree: boolean;
  times: number[];
}

/** A turn that a person began, and what came of it. */
export interface PromptedTurn {
  /** Its `ref` is that of the prompt. */
  author: Author;
  changed: string[];
  commits: boolean;
}

export interface Activity {
  /** They are in the order in which they happened. */
  events: FileEvent[];
  claims: CommitClaim[];
  rewrites: Rewrite[];
  commands: CommandsAt[];
  turns: PromptedTurn[];
  cwd?: string;
}
