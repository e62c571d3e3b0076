import type { BundleOptions, StoredContainer } from '../../archive/manifest.js';
import type { Snapshot } from '../../archive/snapshot.js';
import type { Redactor } from '../../redact/redactor.js';

export interface BundleCopy {
  bundle: Snapshot;
  options: BundleOptions;
  container: StoredContainer;
}

/** The same as plain data, for a worker. */
export interface StoredCopy {
  /** The folder to read from. */
  root: string;
  /** The bundle, to name in a message. */
  bundle: string;
  options: BundleOptions;
  container: StoredContainer;
  /** How many of its streams fail their digest. */
  damagedStreams: number;
}

/** Whether a bundle's copy has passed all of these rules. */
export const hasPassed = ({ container }: StoredCopy, { ruleIds }: Redactor): boolean =>
  ruleIds.every((rule) => container.rules.includes(rule));
