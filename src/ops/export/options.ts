// What an export is asked to do, and which of that a bundle cannot take.
import type { BundleOptions } from '../../archive/manifest.js';
import { PROFILES, type Profile } from '../../asr/meta.js';
import { UsageError } from '../../base/diagnostics.js';
import type { RunOptions } from '../../base/pool.js';
import type { SelectionOptions } from '../../catalog/selection.js';
import { ruleIdsOf, type Known, type RedactOptions } from '../../redact/known.js';

export type UnassignedPolicy = 'all' | 'none';

export interface ExportOptions extends SelectionOptions, RunOptions, RedactOptions {
  /** Homes, folders above or inside one, containers, journals or `kimi export` archives. The default home if empty. */
  sources?: readonly string[];
  output: string;
  /** `registry` by default. */
  profile?: Profile;
  /** Scopes the session IDs, for archives that hold several machines. */
  installation?: string;
  /** For private backup: nothing is redacted, and every file travels. */
  verbatim?: boolean;
  /** Store the streams as gzip, or with `false` as plain text. By default the bundle stays as it is. */
  compress?: boolean;
  /** `all` by default, or `none` when a filter is given. */
  unassigned?: UnassignedPolicy;
  /** With `false`, a session that was forgotten stays out even when `sessions` names it. */
  recall?: boolean;
  /** With `false`, unchanged containers are known by their content alone. */
  cache?: boolean;
  /** Seconds to wait for another writer of the same bundle. 20 by default. */
  wait?: number;
  onProgress?: (progress: Progress) => void;
}

export interface Progress {
  bytesDone: number;
  bytesTotal: number;
}

export function settingsOf({
  profile = 'registry',
  installation,
  verbatim = false,
  redact = [],
  output,
}: ExportOptions): BundleOptions {
  if (!output) throw new UsageError('no output folder given');
  if (!PROFILES.includes(profile))
    throw new UsageError(`unknown profile ${JSON.stringify(profile)}; use ${PROFILES.join(' or ')}`);
  if (installation === '') throw new UsageError('--installation must not be empty');
  if (verbatim && redact.length > 0)
    throw new UsageError('--verbatim changes nothing, so it cannot be combined with --redact');
  return { profile, installation, verbatim };
}

export const rulesInForce = ({ options, known }: { options: BundleOptions; known: Known }): string[] =>
  options.verbatim ? [] : ruleIdsOf(known.patterns);

export function refuseMixing(root: string, has: BundleOptions, asked: BundleOptions): void {
  const named = ({ installation }: BundleOptions): string =>
    installation === undefined ? 'no --installation' : `--installation ${JSON.stringify(installation)}`;
  const mode = ({ verbatim }: BundleOptions): string => (verbatim ? '--verbatim' : 'redaction (no --verbatim)');
  for (const describe of [({ profile }: BundleOptions): string => `--profile ${profile}`, named, mode]) {
    if (describe(has) === describe(asked)) continue;
    throw new UsageError(
      `${root} was written with ${describe(has)}, and this run has ${describe(asked)}; one bundle cannot mix them`,
    );
  }
}
