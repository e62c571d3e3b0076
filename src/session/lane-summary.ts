// What `list` and `usage` need of a lane. It is small enough to cache.
import type { LimitHit } from './limits.js';
import type { RequestSummary } from './request.js';
import type { TurnSummary } from './turns.js';

export interface ModelName {
  requested?: string;
  alias?: string;
  /** The model that answered, where the producer records it. */
  served?: string;
}

export const nameOfModel = (model: ModelName | undefined): string | undefined => model?.served ?? model?.requested;

export interface LaneSummary {
  agentId: string;
  /** In another producer's stream: the program that ran, which need not be its parent's. */
  agentName?: string;
  parentId?: string;
  title?: string;
  cwd?: string;
  /** On `main`: where the session began, if it has been moved since. */
  formerCwd?: string;
  forkOf?: string;
  startedAt?: number;
  /** The last prompt or request. Only where no record has a time, when the state was written. */
  lastActivity?: number;
  /** Without copies. */
  prompts: number;
  firstPrompt?: string;
  /** The lines that are gaps. */
  gaps: number[];
  /** How many of the gaps stand for records that are gone, and not for a line that cannot be read. */
  lostRecords?: number;
  /** Those of the gaps that are invalid lines of a stream. */
  faults?: { line: number; cause: string }[];
  /** Subagents that it names, and whose streams are not here. */
  absentAgents?: string[];
  /** Its tokens are a total that the stream states, which does, or may, hold those of its subagents. */
  totalCoversSubagents?: 'yes' | 'unknown';
  /** Bytes after the journal's last line end, which are no record yet. */
  uncommittedBytes?: number;
  /** Without copies. */
  limitHits?: LimitHit[];
  hasState: boolean;
  /** On `main`: the agents that the state lists, or, of a trimmed state, those that this lane names. */
  listedAgents?: string[];
  /** A fork with no marker, or a copied folder: some of it may be another session's. */
  unmarkedCopies: boolean;
  /** Steps that show a model call, but no record of it to count. */
  unrecordedSteps: boolean;
  newerProtocol: boolean;
  models: ModelName[];
  turns: TurnSummary[];
  requests: RequestSummary[];
}
