// The secrets of a session, wherever it comes from.
import { fromError, isFileFault, type Diagnostic } from '../base/diagnostics.js';
import type { KnownSecrets } from '../redact/known.js';
import type { Redactor } from '../redact/redactor.js';
import type { LaneCheckpoints, SecretScan } from './lane-checkpoints.js';
import type { Part, Passage } from './passage.js';
import { withRemnants, type SessionSource } from './reader.js';
import { readerOf } from './readers.js';

/** Files that cannot be read are named in `diagnostics`, and left out. */
export function* passagesOf(source: SessionSource, rules: Redactor, diagnostics: Diagnostic[]): Generator<Passage> {
  const redactor = isRedacted(source, rules) ? undefined : rules;
  yield* eachPart(source, diagnostics, (part) => part.read(redactor));
}

function* eachPart(
  source: SessionSource,
  diagnostics: Diagnostic[],
  read: (part: Part) => Iterable<Passage>,
): Generator<Passage> {
  const problems: Diagnostic[] = [];
  for (const part of withRemnants(source).flatMap((copy) => readerOf(copy).partsOf(copy, problems))) {
    try {
      for (const passage of read(part)) if (passage.markers.size > 0) yield passage;
    } catch (error) {
      if (!isFileFault(error)) throw error;
      problems.push(fromError('unreadable', part.file, error));
    }
  }
  diagnostics.push(...(readerOf(source).relabel?.(source, problems) ?? problems));
}

export interface SessionSecrets extends KnownSecrets {
  /** Those of all its secrets, distinctive or not. */
  allMarkers: ReadonlySet<string>;
}

const NOTHING: KnownSecrets = { values: [], markers: [] };

/** What must be replaced throughout a session, beyond what each line gives away by itself. */
export function secretsIn(
  source: SessionSource,
  rules: Redactor,
  { diagnostics = [], checkpoints }: { diagnostics?: Diagnostic[]; checkpoints?: LaneCheckpoints } = {},
): SessionSecrets {
  const [redactor, isClean] = [rules.knowing(NOTHING), isRedacted(source, rules)];
  const scans: SecretScan[] = [];
  const passages = eachPart(source, diagnostics, (part) => {
    const lane = part.growing && checkpoints?.of(part.growing.agentId);
    if (!part.growing || !lane) return part.read(isClean ? undefined : redactor);
    const [own, earlier] = [rules.knowing(NOTHING), lane.kept.scan];
    const added = scanOf(part.growing.read(own, lane.file, earlier?.offset ?? 0), own);
    lane.kept.scan = { ...merged(earlier ? [earlier, added] : [added]), offset: lane.file.committedSize() };
    scans.push(lane.kept.scan);
    return [];
  });
  const rest = scanOf(passages, redactor);
  const { values, written, seen } = merged([rest, ...scans]);
  return {
    values: [...values.values()],
    markers: [...seen].filter((marker) => !written.has(marker)),
    allMarkers: seen,
  };
}

function scanOf(passages: Iterable<Passage>, redactor: Redactor): SecretScan {
  const seen = new Set<string>();
  for (const { markers } of passages) for (const marker of markers) seen.add(marker);
  return { values: redactor.found, written: redactor.markers, seen };
}

const merged = (scans: SecretScan[]): SecretScan => ({
  values: new Map(scans.flatMap(({ values }) => [...values])),
  written: new Set(scans.flatMap(({ written }) => [...written])),
  seen: new Set(scans.flatMap(({ seen }) => [...seen])),
});

/** The built-in rules and the person's own, for the format of this session. */
export const rulesFor = (source: SessionSource, patterns?: readonly string[]): Redactor =>
  readerOf(source).redactor(patterns);

/** Text that has passed all the rules has no secret left to know. */
export const isRedacted = (source: SessionSource, rules: Redactor): boolean =>
  readerOf(source).isRedacted(source, rules);

/** The rules, and the secrets that they find anywhere in the session. */
export const redactorFor = (source: SessionSource, rules: Redactor): Redactor =>
  isRedacted(source, rules) ? rules : rules.knowing(secretsIn(source, rules));
