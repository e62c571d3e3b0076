// What the lanes of one container share while they are read.
import { join } from 'node:path';
import type { BlobRef } from '../../asr/model.js';
import { MAIN } from '../../asr/reference.js';
import { diagnostic, unlessFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { InputFile } from '../../base/input-file.js';
import { cleanText, type Cleaner } from '../../redact/cleaner.js';
import type { LaneInput } from '../lines/lane.js';
import type { LaneContext, LaneOutcome, Spawn } from '../map/context.js';
import { stateCleaner } from '../redaction/cut-prompts.js';
import type { FileSet } from '../side-files.js';
import { agentEntry, listedAgents, stateCwd } from '../state.js';
import { journalPath, outerCwd, type Container } from './container.js';
import { filesOnDisk } from './file-listing.js';
import { readState, stateForLane, type StateFile } from './state-file.js';

export interface ReadOptions {
  installation?: string;
  clean?: Cleaner;
  /** Where media come from; the container's folder by default. */
  files?: FileSet;
  /** In place of the container's own. */
  state?: StateFile;
  /** The blob that holds the whole state, where a stream cannot. */
  stateFile?: BlobRef;
}

export const cleanerOfState = ({ dir }: Container, clean: Cleaner): Cleaner =>
  stateCleaner(clean, function* () {
    // Whoever reads the lane reports why it cannot be read.
    using journal = unlessFileFault(() => new InputFile(join(dir, journalPath(MAIN))));
    yield* journal?.lines() ?? [];
  });

export class ContainerReader {
  readonly state: StateFile;
  readonly diagnostics: Diagnostic[] = [];
  /** Parents before children, because a parent's lane says which call started a child. */
  readonly agentIds: string[];
  readonly #spawns = new Map<string, Map<string, Spawn>>();
  readonly #parentsOfMissing = new Set<string | undefined>();

  constructor(
    readonly container: Container,
    private readonly options: ReadOptions = {},
  ) {
    this.state = options.state ?? readState(container.dir, options.clean && cleanerOfState(container, options.clean));
    if (this.state.problem) this.diagnostics.push(this.state.problem);
    const present = new Set(container.lanes.map(({ agentId }) => agentId));
    this.agentIds = this.#parentsFirst(present);
    for (const agentId of listedAgents(this.state.value).filter((id) => !present.has(id) && present.size > 0)) {
      this.#parentsOfMissing.add(agentEntry(this.state.value, agentId).parentId);
      const message = `is missing, though ${this.state.path} lists the agent`;
      this.diagnostics.push(diagnostic('journal-missing', this.pathOf(agentId), message));
    }
  }

  pathOf(agentId: string): string {
    return join(this.container.dir, journalPath(agentId));
  }

  open(agentId: string): InputFile {
    return new InputFile(this.pathOf(agentId));
  }

  input(agentId: string, file: InputFile): LaneInput {
    return { context: this.#context(agentId), lines: (options) => file.lines(options), clean: this.options.clean };
  }

  /** Takes note of a mapped lane: the children it started, and what was wrong with it. */
  finish(agentId: string, { spawns, problems }: LaneOutcome): void {
    this.#spawns.set(agentId, spawns);
    for (const { code, message, line } of problems)
      this.diagnostics.push(diagnostic(code, this.pathOf(agentId), message, line));
  }

  #context(agentId: string): LaneContext {
    const { container, state, options } = this;
    const { stateFile } = options;
    const { parentId } = agentEntry(state.value, agentId);
    return {
      containerId: container.id,
      installation: options.installation,
      agentId,
      state: stateForLane(state, agentId),
      stateRedacted: state.redacted,
      stateFile: stateFile && { blob: stateFile.blob, size: stateFile.size, mimeType: stateFile.mimeType },
      cwd: stateCwd(state.value) ?? cleanText(outerCwd(container), options.clean),
      spawn: parentId === undefined ? undefined : this.#spawns.get(parentId)?.get(agentId),
      files: options.files ?? filesOnDisk(container.dir),
      losses: new Set(this.#parentsOfMissing.has(agentId) ? ['subagents'] : []),
    };
  }

  #parentsFirst(present: ReadonlySet<string>): string[] {
    const ordered = new Set<string>();
    for (const agentId of present.has(MAIN) ? [MAIN, ...present] : present) {
      const chain = new Set<string>();
      for (
        let id: string | undefined = agentId;
        id !== undefined && present.has(id) && !ordered.has(id) && !chain.has(id);
      ) {
        chain.add(id);
        id = agentEntry(this.state.value, id).parentId;
      }
      for (const id of [...chain].reverse()) ordered.add(id);
    }
    return [...ordered];
  }
}
