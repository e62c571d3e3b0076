// What a run knows before it opens the bundle.
import type { BundleOptions } from '../../archive/manifest.js';
import { diagnostic, plural, type Diagnostic } from '../../base/diagnostics.js';
import { Selection } from '../../catalog/selection.js';
import type { HomeFacts } from './facts.js';
import type { ExportOptions } from './options.js';
import type { RunFacts } from './report.js';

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
        `${plural(omitted, 'fact')} that no session owns left out; --unassigned all keeps them`,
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
