// A worker's job: the summaries of some lanes of one session.
import type { Diagnostic } from '../../base/diagnostics.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { Summariser, type SummariserState } from '../../session/summariser.js';
import { LaneCheckpoints } from '../lane-checkpoints.js';
import { readLanes, withFileFacts } from '../lanes.js';
import type { Resumption, SessionSource } from '../reader.js';
import { loadReaders } from '../readers.js';
import { isRedacted, rulesFor } from '../secrets-scan.js';
import { ExcerptRedactor, type Consultation } from './excerpt-redactor.js';

await loadReaders();

export interface SummaryTask {
  source: SessionSource;
  agentIds: string[];
  /** How much is likely to be read. */
  bytes: number;
  redact: readonly string[];
  /** Absent if no checkpoint is to be read or written. Else the lanes that have changed since they were cached. */
  changed?: string[];
}

export interface Summarised {
  lanes: LaneSummary[];
  /** Set if some of their text had to be compared with the secrets of the whole session. */
  session?: Consultation;
  /** The lanes that were read from a checkpoint on, and those that now have one. */
  resumed: string[];
  resumable: string[];
  diagnostics: Diagnostic[];
}

export default function summarise({ source, agentIds, redact, changed }: SummaryTask): Summarised {
  const rules = rulesFor(source, redact);
  using checkpoints = changed && new LaneCheckpoints(source, rules.ruleIds, changed);
  const excerpts = isRedacted(source, rules) ? undefined : new ExcerptRedactor(source, rules, checkpoints);
  const resumption: Resumption<{ state: SummariserState; basis?: string }, Summariser> | undefined = checkpoints && {
    checkpoints,
    save: (summariser) => ({ state: summariser.save(), basis: excerpts?.basis }),
    reopen: ({ state, basis }) => (excerpts?.stillHolds(basis) === false ? undefined : new Summariser(state, excerpts)),
  };
  const { sinks, diagnostics } = readLanes(
    source,
    { only: agentIds, skim: true, resumption },
    (agentId) => new Summariser(agentId, excerpts),
  );
  const summaries = Array.from(sinks.values(), (summariser) => withFileFacts(source, summariser.end()));
  return {
    lanes: summaries.map((summary) => ({ ...summary, models: excerpts?.models(summary.models) ?? summary.models })),
    session: excerpts?.consulted,
    resumed: checkpoints?.resumed ?? [],
    resumable: (diagnostics.length === 0 ? checkpoints?.save() : undefined) ?? [],
    diagnostics,
  };
}
