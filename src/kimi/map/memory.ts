// All that the mapper carries from one settled step to the next. It is plain data, so that it can be saved.
import type { Compaction, Loss, SessionInfo } from '../../asr/model.js';
import type { ContextItem } from './annotate.js';
import { noCalls } from './calls.js';
import { noLaterFacts, type Problem } from './context.js';
import type { Accepted, Baseline, Task } from './pending.js';
import type { StepMemory } from './steps.js';

export class LaneMemory {
  /** What this pass finds out, for the next one. */
  readonly found = noLaterFacts();
  readonly losses = new Set<Loss>();
  readonly problems: Problem[] = [];
  /** Each type comes with the line on which it was first met. */
  readonly unknownTypes = new Map<string, { line: number; count: number }>();
  readonly callMemory = noCalls();
  readonly stepMemory: StepMemory = { hasUsageRecords: false, compacting: false, messageIds: new Set() };
  gaps = 0;
  /** The journal demands a newer protocol, so nothing further is projected. */
  isTooNew = false;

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
  /** Each is held under its `pathKey`, from a line of the file history until the call that follows it. */
  readonly baselines = new Map<string, Baseline>();
  /** The digest that each copy in the file history should have. */
  readonly copies = new Map<string, string | undefined>();

  /** The first turn has not begun. Until then come the first settings, and what an agent-level fork inherits. */
  inOpening = true;
  openingMarked = false;
  /** The turn that the last `turn.prompt` ties its input to. */
  announced?: { messageId: string; turnId: string };
  lastMessageId?: string;
  accepted: Accepted[] = [];
  /** `announced` from `turn.prompt` to the first step, then `running` while another step is due. */
  turnPhase?: 'announced' | 'running';
  /** What a hook said of the prompt that follows. */
  blockedBecause?: string;
  /** It is held from the start of a compaction until that is applied. */
  compactionAsked?: Pick<Compaction, 'trigger' | 'instruction'>;
  /** The record IDs of the inputs that an undo can take back. */
  undoable: string[] = [];
  /** What a compaction chooses from. */
  readonly modelContext: ContextItem[] = [];
}

export type SavedMemory = { [Name in keyof LaneMemory]: LaneMemory[Name] };

/** A copy that later lines leave alone. Take it only while no step is open and no record is held. */
export function copyOfMemory(lane: LaneMemory): SavedMemory {
  // The record of a call that still waits is written, and would bring its native line along.
  const open = new Map([...lane.callMemory.open].map(([id, call]) => [id, { ...call, record: undefined }]));
  const fields = Object.keys(new LaneMemory()).map((name) => [name, lane[name as keyof SavedMemory]]);
  return structuredClone({ ...(Object.fromEntries(fields) as SavedMemory), callMemory: { ...lane.callMemory, open } });
}
