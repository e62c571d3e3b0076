// A session of the default home that Kimi is writing, for readers that take only its counts and keep no text.
import { KIMI } from '../../asr/model.js';
import { MAIN } from '../../asr/reference.js';
import { stampOf } from '../../base/cache.js';
import { sha256, type InputFile } from '../../base/input-file.js';
import { KiB } from '../../base/limits.js';
import type { Container } from '../../kimi/home/container.js';
import { findContainer } from '../../kimi/home/find-container.js';
import { ContainerReader } from '../../kimi/home/reader.js';
import type { Bookmark } from '../../kimi/lines/bookmark.js';
import type { LaneInput } from '../../kimi/lines/lane.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { NO_FILES } from '../../kimi/side-files.js';
import { agentEntry } from '../../kimi/state.js';
import { NOTHING_KNOWN } from '../../redact/known.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { Summariser, type SummariserState } from '../../session/summariser.js';
import { summaryOf, type SessionSummary } from '../../session/summary.js';

/** A lane as it was last read whole, cut in two at its last step. Only the second part is kept. */
export interface MarkedLane {
  stamp?: string;
  /** It is absent if the lane had no step to cut at. */
  cut?: {
    bookmark: Bookmark;
    state: SummariserState;
    /** A digest of how the first part begins and ends. */
    ends: string;
    /** Every request of the first part has its tokens. */
    allHaveUsage: boolean;
  };
  /** It has only the requests and limit hits of the second part. */
  recent: LaneSummary;
}

export class LiveSession {
  readonly #reader: ContainerReader;

  private constructor(private readonly container: Container) {
    this.#reader = new ContainerReader(container, { files: NO_FILES });
  }

  /** `cwd` says where to look first. */
  static find(id: string, cwd?: string): LiveSession | undefined {
    const container = findContainer(id, cwd);
    return container && new LiveSession(container);
  }

  get agentIds(): string[] {
    return this.#reader.agentIds;
  }

  /** It covers only what the counts take from the state. Kimi writes that at every turn, and finished subagents stay read. */
  stampOf(agentId: string): string | undefined {
    const state = this.#reader.state.value;
    const context = JSON.stringify([state?.forkedFrom, agentId === MAIN ? state?.agents : agentEntry(state, agentId)]);
    return stampOf([this.#reader.pathOf(agentId)], { context });
  }

  open(agentId: string): InputFile {
    return this.#reader.open(agentId);
  }

  input(agentId: string, journal: InputFile): LaneInput {
    return { ...this.#reader.input(agentId, journal), skim: true };
  }

  summaryOf(lanes: LaneSummary[]): SessionSummary {
    const { id, lanes: present } = this.container;
    const session = { id, nativeId: id, agentName: KIMI, appJob: false, lanes: present };
    return summaryOf(session, lanes, { superseded: 0, repaired: [], damagedStreams: 0 });
  }
}

const END_BYTES = 4 * KiB;

export function endsOf(journal: InputFile, offset: number): string {
  const size = Math.min(END_BYTES, offset);
  return sha256(Buffer.concat([journal.read(0, size), journal.read(offset - size, offset)]));
}

export const textlessSummariser = (start: string | SummariserState): Summariser => new Summariser(start, () => '');

/** The first `cleanModels` have been redacted before. */
export function countsOf(lane: LaneSummary, cleanModels = 0): LaneSummary {
  const models = lane.models.length > cleanModels ? kimiRedactor(NOTHING_KNOWN).value(lane.models) : lane.models;
  return { ...lane, title: undefined, cwd: undefined, formerCwd: undefined, turns: [], models };
}
