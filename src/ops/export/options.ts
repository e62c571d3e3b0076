// What an export is asked to do, and which of that a bundle cannot take.
import type { BundleOptions, Manifest } from '../../archive/manifest.js';
import { isBundle, readBundleOptions } from '../../archive/parts.js';
import { PROFILES, type Profile } from '../../asr/meta.js';
import { parseNamespace } from '../../asr/reference.js';
import { UsageError } from '../../base/diagnostics.js';
import type { RunOptions } from '../../base/pool.js';
import type { ExcludeOption } from '../../catalog/exclusion.js';
import type { SelectionOptions } from '../../catalog/selection.js';
import { ruleIdsOf, type Known, type RedactOptions } from '../../redact/known.js';

export type UnassignedPolicy = 'all' | 'none';

export interface ExportOptions extends SelectionOptions, RunOptions, RedactOptions, ExcludeOption {
  /** Homes, folders above or inside one, containers, journals or `kimi export` archives. The default home if empty. */
  sources?: readonly string[];
  output: string;
  /** By default the bundle's own, and `registry` for a new one. */
  profile?: Profile;
  /** Scopes the session IDs, for archives that hold several machines. */
  installation?: string;
  /** For private backup: nothing is redacted, and every file travels. By default the bundle stays as it is. */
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

/** The options that the bundle at `root` will have. It remembers those that this run does not state. */
export function bundleOptionsFor(
  root: string,
  { profile, installation, verbatim, redact = [], compress }: ExportOptions,
): BundleOptions {
  if (profile !== undefined && !PROFILES.includes(profile))
    throw new UsageError(`unknown profile ${JSON.stringify(profile)}; use ${PROFILES.join(' or ')}`);
  if (installation === '') throw new UsageError('--installation must not be empty');
  if (verbatim && redact.length > 0)
    throw new UsageError('--verbatim changes nothing, so it cannot be combined with --redact');
  const has = isBundle(root) ? readBundleOptions(root) : undefined;
  return {
    profile: profile ?? has?.profile ?? 'registry',
    verbatim: verbatim ?? has?.verbatim ?? false,
    compress: (compress ?? has?.compress) || undefined,
  };
}

export const rulesInForce = ({ options, known }: { options: BundleOptions; known: Known }): string[] =>
  options.verbatim ? [] : ruleIdsOf(known.patterns);

/** Machines can share a bundle if each has a name. A run that forgot its name would export every session a second time. */
export function refuseMixing(
  root: string,
  manifest: Manifest,
  asked: BundleOptions,
  installation: string | undefined,
): void {
  const named = (name: string | undefined): string =>
    name === undefined ? 'no --installation' : `--installation ${JSON.stringify(name)}`;
  const mode = ({ verbatim }: BundleOptions): string => (verbatim ? '--verbatim' : 'redaction (no --verbatim)');
  const names = [...manifest.containers.keys(), ...(manifest.others?.keys() ?? [])].map(
    (key) => parseNamespace(key).installation,
  );
  const fitsIn = names.length === 0 || names.some((name) => (name === undefined) === (installation === undefined));
  const pairs = [
    [`--profile ${manifest.options.profile}`, `--profile ${asked.profile}`],
    [named(fitsIn ? installation : names[0]), named(installation)],
    [mode(manifest.options), mode(asked)],
  ];
  for (const [has, wanted] of pairs.filter(([one, other]) => one !== other))
    throw new UsageError(`${root} was written with ${has}, and this run has ${wanted}; one archive cannot mix them`);
}
