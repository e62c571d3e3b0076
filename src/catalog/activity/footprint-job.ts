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
  const { cwd, paths, changed, events, claims, mayHoldCopies, damage, diagnostics } = readActivity(source, {
    redactor,
    wants: () => false,
  });
  const moves = events.flatMap((event): Footprint['moves'] => ('from' in event ? [[event.from, event.path]] : []));
  return {
    footprint: { cwd, paths, changed, moves, claims, mayHoldCopies, markers: [...secrets.allMarkers], damage },
    diagnostics,
  };
}
