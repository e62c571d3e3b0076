// What the handlers of one lane share.
import type { Loss, Session, SessionInfo } from '../../asr/model.js';
import { namespaceOf, sessionRef } from '../../asr/reference.js';
import { upsert } from '../../base/collections.js';
import type { JsonObject } from '../../base/json.js';
import { Calls } from './calls.js';
import type { Task } from './commands.js';
import { noHindsight, type Hindsight, type LaneContext, type Problem } from './context.js';
import type { Baseline } from './file-changes.js';
import { header } from './header.js';
import { NamedFiles } from './named-files.js';
import type { Slot } from './slot.js';
import { Steps } from './steps.js';

const MOST_UNKNOWN_TYPES = 100;

export type Handler = (record: JsonObject, slot: Slot, lane: LaneState) => void;

export class LaneState {
  /** What this pass finds out, for the next one. */
  readonly found = noHindsight();
  readonly losses = new Set<Loss>();
  readonly problems: Problem[] = [];
  /** With the line on which each was first met. */
  readonly unknownTypes = new Map<string, { line: number; count: number }>();
  readonly steps = new Steps(this.losses);
  readonly calls: Calls;
  readonly named: NamedFiles;
  /** Until it is handed out, the first lines may add to it. */
  header?: Session;
  /** Set when the journal demands a newer protocol: nothing further is projected. */
  opaque = false;

  cwd?: string;
  modelAlias?: string;
  profileName?: string;
  planning = false;
  readonly toolTables = new Map<string, SessionInfo['tools']>();
  toolsHash?: string;

  /** Background commands, by task ID. */
  readonly tasks = new Map<string, Task>();
  /** The `pathKey` of each repository that is listed. */
  readonly repos = new Set<string>();
  /** By `pathKey`, from a line of the file history until the call that it precedes. */
  readonly baselines = new Map<string, Baseline>();
  /** The digest that each copy in the file history should have. */
  readonly copies = new Map<string, string | undefined>();

  /** Until the first turn: the lane's first settings, and what an agent-level fork inherits. */
  inOpening = true;
  openingMarked = false;
  /** The turn that the last `turn.prompt` ties its input to. */
  announced?: { messageId: string; turnId: string };
  lastMessage?: { messageId: string; slot: Slot };
  /** The record IDs of the inputs that an undo can take back. */
  undoable: string[] = [];

  constructor(
    readonly context: LaneContext,
    readonly known: Hindsight,
  ) {
    this.calls = new Calls(known, this.found);
    this.named = new NamedFiles(context.files, this.losses);
    this.header = header(context, known);
    this.cwd = context.cwd;
  }

  countUnknown(type: string, line: number): void {
    const name =
      this.unknownTypes.size < MOST_UNKNOWN_TYPES || this.unknownTypes.has(type) ? type.slice(0, 80) : '(others)';
    upsert(this.unknownTypes, name, () => ({ line, count: 0 })).count++;
  }

  /** A reference to an agent of this container, or of another. */
  refTo(agentId: string, containerId = this.context.containerId): string {
    return sessionRef(namespaceOf(containerId, this.context.installation), agentId);
  }
}
