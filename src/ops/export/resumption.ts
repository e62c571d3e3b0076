// The checkpoints from which one container's streams go on, so that a new turn costs little more than its own lines.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { BundleOptions, StoredContainer } from '../../archive/manifest.js';
import { isFileFault } from '../../base/diagnostics.js';
import { InputFile } from '../../base/input-file.js';
import { CheckpointFile, LONG_LANE_BYTES } from '../../catalog/checkpoints.js';
import { journalPath, type Container } from '../../kimi/home/container.js';
import { lastStepIn, type Checkpoint, type Resumable } from '../../kimi/lines/resume.js';
import type { SavedSink } from './stream-sink.js';

/** A session's secrets: every marker, and by marker the values that are at hand. */
export interface SessionSecrets {
  markers: string[];
  values: Map<string, string>;
}

interface Kept extends SessionSecrets {
  checkpoint: Checkpoint<SavedSink>;
}

interface Lane {
  file: CheckpointFile<Kept>;
  /** With the stamp of the journal that opened it. */
  loaded?: { kept: Kept; stamp: string };
  save?: (secrets: SessionSecrets) => void;
}

export class Resumption {
  /** The secrets that the lines before the checkpoints gave away. Absent without a checkpoint. */
  readonly values?: Map<string, string>;
  readonly #lanes = new Map<string, Lane>();

  /** `held` is the bundle's entry, if its streams are of this release and these rules. */
  constructor(
    container: Container,
    private readonly held: StoredContainer | undefined,
    conditions: { root: string; options: BundleOptions; rules: readonly string[] },
  ) {
    for (const { agentId } of container.lanes) {
      const lane: Lane = { file: new CheckpointFile(container.id, ['export', conditions.root, agentId], conditions) };
      this.#lanes.set(agentId, lane);
      if (!held?.streams.some((stream) => stream.agentId === agentId)) continue;
      try {
        using journal = new InputFile(join(container.dir, journalPath(agentId)));
        this.#load(lane, journal);
      } catch (error) {
        // The conversion reports it.
        if (!isFileFault(error)) throw error;
      }
      if (lane.loaded) this.values = new Map([...(this.values ?? []), ...lane.loaded.kept.values]);
    }
  }

  /** Without `mayResume`, the lane is mapped from its start, and only leaves a checkpoint. */
  planFor(
    agentId: string,
    journal: InputFile,
    mayResume: boolean,
  ): Pick<Resumable<SavedSink, never>, 'from' | 'saveFrom'> {
    const lane = this.#lanes.get(agentId);
    if (!lane || !(this.held || journal.size >= LONG_LANE_BYTES)) return {};
    if (lane.loaded && lane.loaded.stamp !== journal.stamp) this.#load(lane, journal);
    const from = mayResume ? lane.loaded?.kept.checkpoint : undefined;
    return { from, saveFrom: lastStepIn(journal, from?.position) };
  }

  /** Call it while the journal is open. */
  note(agentId: string, journal: InputFile, checkpoint: Checkpoint<SavedSink> | undefined): void {
    const lane = this.#lanes.get(agentId);
    const save = checkpoint && lane?.file.saverAt(journal, checkpoint.position.offset);
    if (lane) lane.save = checkpoint && save && ((secrets) => save({ ...secrets, checkpoint }));
  }

  /** Call it once the session's secrets are all known. */
  save(secrets: SessionSecrets): void {
    for (const lane of this.#lanes.values()) lane.save?.(secrets);
  }

  /** The stream before the checkpoint was cleaned of the secrets that were known then, and of no others. */
  #load(lane: Lane, journal: InputFile): void {
    const kept = lane.file.load(journal);
    const isCurrent = kept && isDeepStrictEqual(kept.markers, this.held?.markers ?? []);
    lane.loaded = isCurrent ? { kept, stamp: journal.stamp } : undefined;
  }
}
