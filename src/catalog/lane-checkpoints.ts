// What earlier readings of a session's growing lanes found, so that this one reads only what was appended.
import { InputFile } from '../base/input-file.js';
import { CheckpointFile, LONG_LANE_BYTES } from './checkpoints.js';

/** What the redaction rules found in some text. */
export interface SecretScan {
  /** By marker. */
  values: ReadonlyMap<string, string>;
  /** The markers that the rules wrote. */
  written: ReadonlySet<string>;
  /** Those, and the markers that were there before. */
  seen: ReadonlySet<string>;
}

/** Both are in one file, so that the lane's earlier bytes are checked once. */
interface Kept {
  /** The reader's own checkpoint. */
  mapping?: unknown;
  scan?: SecretScan & { offset: number };
}

export interface KeptLane {
  /** Open until the checkpoints are disposed of, so that all who read it see the same bytes. */
  file: InputFile;
  kept: Kept;
  /** Its reader passed over the lines before the checkpoint. */
  resumed?: boolean;
}

const MOST_LANES = 8;

export class LaneCheckpoints implements Disposable {
  readonly #open = new Map<string, KeptLane & { store: CheckpointFile<Kept> }>();
  readonly #worthwhile: Map<string, string>;

  /** `changed` names the lanes that were read before, and are not as they were then. */
  constructor(
    private readonly source: { nativeId: string; lanes: readonly { agentId: string; size: number; path: string }[] },
    private readonly ruleIds: readonly string[],
    changed: readonly string[],
  ) {
    const lanes = source.lanes.filter(({ agentId, size }) => size >= LONG_LANE_BYTES || changed.includes(agentId));
    // Each stays open, and a process may have few files to spare.
    const longest = lanes.sort((a, b) => b.size - a.size).slice(0, MOST_LANES);
    this.#worthwhile = new Map(longest.map(({ agentId, path }) => [agentId, path]));
  }

  /** Nothing for a lane that is not worth a checkpoint. */
  of(agentId: string): KeptLane | undefined {
    const path = this.#worthwhile.get(agentId);
    if (path === undefined || this.#open.has(agentId)) return this.#open.get(agentId);
    const store = new CheckpointFile<Kept>(this.source.nativeId, ['summary', path], this.ruleIds);
    const lane = { file: new InputFile(path), kept: {}, store };
    this.#open.set(agentId, lane);
    lane.kept = store.load(lane.file) ?? {};
    return lane;
  }

  /** Whether a lane was written to since it was opened. */
  get touched(): boolean {
    return [...this.#open.values()].some(({ file }) => file.touched);
  }

  /** The lanes that were read from a checkpoint on. */
  get resumed(): string[] {
    return [...this.#open].flatMap(([agentId, { resumed }]) => (resumed ? [agentId] : []));
  }

  /** Returns the lanes whose next reading can resume. */
  save(): string[] {
    return [...this.#open].flatMap(([agentId, { file, kept, store }]) => {
      const saver =
        (kept.mapping ?? kept.scan) && !file.touched ? store.saverAt(file, file.committedSize()) : undefined;
      saver?.(kept);
      return saver && kept.mapping ? [agentId] : [];
    });
  }

  [Symbol.dispose](): void {
    for (const { file } of this.#open.values()) file[Symbol.dispose]();
  }
}
