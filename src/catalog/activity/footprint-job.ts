// A worker's job: the footprint of one session.
import type { Diagnostic } from '../../base/diagnostics.js';
import type { CommitClaim } from '../../session/edits/activity.js';
import type { SessionSource } from '../reader.js';
import { loadReaders } from '../readers.js';
import { isRedacted, rulesFor, secretsIn } from '../secrets-scan.js';
import { readActivity } from './read-activity.js';

await loadReaders();

/** Enough to tell whether a session bears on a file, and all that it says of commits. It is redacted. */
export interface Footprint {
  cwd?: string;
  /** The files that it changed or read. */
  paths: string[];
  /** Those that it changed, each with the time when it first did. */
  changed: [path: string, at: number][];
  /** The files that it renamed or copied, or may have. */
  moves: [from: string, to: string][];
  claims: CommitClaim[];
  mayHoldCopies: boolean;
  /** Of its secrets. */
  markers: string[];
  damage: Diagnostic[];
}

export interface FootprintTask {
  source: SessionSource;
  redact: readonly string[];
}

export default function footprintOf({ source, redact }: FootprintTask): {
  footprint: Footprint;
  diagnostics: Diagnostic[];
} {
  const rules = rulesFor(source, redact);
  const secrets = secretsIn(source, rules);
  const redactor = isRedacted(source, rules) ? rules : rules.knowing(secrets);
  const { cwd, paths, changed, moves, claims, mayHoldCopies, damage, diagnostics } = readActivity(source, {
    redactor,
    wants: () => false,
  });
  return {
    footprint: { cwd, paths, changed, moves, claims, mayHoldCopies, markers: [...secrets.allMarkers], damage },
    diagnostics,
  };
}
