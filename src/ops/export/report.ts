import type { BundleOptions, StoredContainer } from '../../archive/manifest.js';
import type { Profile } from '../../asr/meta.js';
import type { Loss } from '../../asr/model.js';
import { addCounts, compare, newCounts, sum, total, type Counts } from '../../base/collections.js';
import { countSeverity, diagnostic, plural, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import type { Selection } from '../../catalog/selection.js';
import type { HomeFacts } from './facts.js';
import type { ExportOptions, UnassignedPolicy } from './options.js';

/** The figures cover the selected sessions as the bundle now holds them, unchanged ones included. */
export interface ExportReport {
  bundle: string;
  profile: Profile;
  verbatim: boolean;
  containers: number;
  /** Also those that were not selected, or that Kimi has deleted. Absent if the bundle was not opened. */
  containersInBundle?: number;
  /** Selected sessions that `exclude` kept out. */
  excluded: number;
  streams: number;
  records: number;
  /** Streams that did not need converting again. */
  unchanged: number;
  /** Streams that went on from a checkpoint, so that only their new lines were converted. */
  resumed: number;
  /** Streams that this run set aside because Kimi rewrote their journal. */
  superseded: number;
  /** Other streams of the bundle that this run brought up to a new exporter version or redaction rule. */
  refreshed: number;
  errors: number;
  warnings: number;
  notices: number;
  gaps: number;
  unidentifiedSources: number;
  uncommittedBytes: number;
  redactions: number;
  redactionsByKind: Counts;
  /** Provider signatures that were removed. */
  signatures: number;
  /** The number of streams that declare each loss. */
  losses: Partial<Record<Loss, number>>;
  /** Lines by type, for the types that this version does not know. */
  unknownTypes: Counts;
  selection: {
    sessions: readonly string[];
    project: string | null;
    since: string | null;
    until: string | null;
    unassigned: UnassignedPolicy;
    unassignedFacts: number;
    unassignedOmitted: number;
  };
  diagnostics: Diagnostic[];
}

/** There was nothing to export. The report says what was met. */
export class NothingToExport extends UsageError {
  constructor(
    message: string,
    readonly report: ExportReport,
  ) {
    super(message, report.diagnostics);
  }
}

export type RunFacts = Pick<
  ExportReport,
  | 'bundle'
  | 'containersInBundle'
  | 'excluded'
  | 'profile'
  | 'verbatim'
  | 'unchanged'
  | 'resumed'
  | 'refreshed'
  | 'unidentifiedSources'
  | 'selection'
  | 'diagnostics'
>;

export function reportOn(
  containers: readonly StoredContainer[],
  run: RunFacts,
  otherSecrets: Counts = {},
): ExportReport {
  const streams = containers.flatMap((container) => container.streams);
  const [secrets, losses, unknownTypes] = [addCounts(newCounts(), otherSecrets), newCounts(), newCounts()];
  for (const file of containers.flatMap((container) => container.files)) addCounts(secrets, file.redacted?.secrets);
  for (const stream of streams) {
    addCounts(secrets, stream.secrets);
    addCounts(unknownTypes, stream.unknownTypes);
    for (const loss of stream.losses) losses[loss] = (losses[loss] ?? 0) + 1;
  }
  const { bundle, profile, verbatim, unchanged, refreshed, unidentifiedSources, selection } = run;
  // Workers finish in any order; the report does not show it.
  const diagnostics = run.diagnostics.toSorted(
    (a, b) => compare(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0) || compare(a.message, b.message),
  );
  return {
    bundle,
    profile,
    verbatim,
    containers: containers.length,
    containersInBundle: run.containersInBundle,
    excluded: run.excluded,
    streams: streams.length,
    records: sum(streams, ({ recordCount }) => recordCount),
    unchanged,
    resumed: run.resumed,
    superseded: diagnostics.filter(({ code }) => code === 'superseded').length,
    refreshed,
    errors: countSeverity(diagnostics, 'error'),
    warnings: countSeverity(diagnostics, 'warning'),
    notices: countSeverity(diagnostics, 'notice'),
    gaps: sum(streams, ({ gaps }) => gaps),
    unidentifiedSources,
    uncommittedBytes: sum(streams, ({ uncommittedBytes }) => uncommittedBytes),
    redactions: total(secrets),
    redactionsByKind: inOrder(secrets),
    signatures: sum(streams, ({ signatures }) => signatures),
    losses: inOrder(losses),
    unknownTypes: inOrder(unknownTypes),
    selection,
    diagnostics,
  };
}

const inOrder = (counts: Counts): Counts =>
  Object.fromEntries(Object.entries(counts).sort(([a], [b]) => compare(a, b)));

/** What a run knows before it opens the bundle. */
export function newRun(
  root: string,
  { profile, verbatim }: BundleOptions,
  options: ExportOptions,
  selection: Selection,
  facts: HomeFacts,
  unidentifiedSources: number,
  diagnostics: Diagnostic[],
): RunFacts {
  const unassigned = options.unassigned ?? (selection.isFiltered ? 'none' : 'all');
  const omitted = unassigned === 'none' ? facts.unassigned.splice(0).length : 0;
  if (omitted > 0) {
    diagnostics.push(
      diagnostic(
        'unassigned-omitted',
        root,
        `left out ${plural(omitted, 'entry', 'entries')} of no exported session, such as index rows; --unassigned all keeps them`,
      ),
    );
  }
  if (verbatim) {
    diagnostics.push(
      diagnostic(
        'verbatim',
        root,
        'keeps secrets and provider signatures, knowingly against ASR-015 and ASR-060; keep it private',
      ),
    );
  }
  const { sessions = [], project = null, since = null, until = null } = options;
  return {
    bundle: root,
    profile,
    verbatim,
    excluded: 0,
    unchanged: 0,
    resumed: 0,
    refreshed: 0,
    unidentifiedSources,
    diagnostics,
    selection: {
      sessions,
      project,
      since,
      until,
      unassigned,
      unassignedFacts: facts.unassigned.length,
      unassignedOmitted: omitted,
    },
  };
}
