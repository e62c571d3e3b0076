import type { BundleOptions, StoredContainer } from '../../archive/manifest.js';
import type { Redactor } from '../../redact/redactor.js';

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
