// What the handlers of one lane share.
import type { Session } from '../../asr/model.js';
import { namespaceOf, sessionRef } from '../../asr/reference.js';
import { upsert } from '../../base/collections.js';
import type { JsonObject } from '../../base/json.js';
import { Calls } from './calls.js';
import type { LaneContext, LaterFacts } from './context.js';
import { header } from './header.js';
import { LaneMemory, type SavedMemory } from './memory.js';
import { NamedFiles } from './named-files.js';
import type { Slot } from './slot.js';
import { Steps } from './steps.js';

const MOST_UNKNOWN_TYPES = 100;

export type Handler = (record: JsonObject, slot: Slot, lane: LaneState) => void;

export class LaneState extends LaneMemory {
  readonly steps: Steps;
  readonly calls: Calls;
  readonly named: NamedFiles;
  /** The first lines may add to the header until it is handed out. */
  header?: Session;
  /** The place of the message that `lastMessageId` names. */
  lastMessageSlot?: Slot;

  /** Given a `memory`, the lane goes on from there. */
  constructor(
    readonly context: LaneContext,
    readonly known: LaterFacts,
    memory?: SavedMemory,
  ) {
    super();
    Object.assign(this, memory ? structuredClone(memory) : { header: header(context, known), cwd: context.cwd });
    this.steps = new Steps(this.stepMemory, this.losses);
    this.calls = new Calls(this.callMemory, known, this.found);
    this.named = new NamedFiles(context.files, this.losses);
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
