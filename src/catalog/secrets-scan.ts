// Finds the values that a session gives away.
import { FileFacts } from '../base/cache.js';
import { fromError, unlessFileFault, type Diagnostic } from '../base/diagnostics.js';
import { extentOf, InputFile } from '../base/input-file.js';
import { keyedDigest } from '../base/private-key.js';
import { relabel } from '../kimi/home/container.js';
import { kimiRedactor } from '../kimi/redaction/redactor.js';
import type { Found } from '../redact/finder.js';
import { fingerprintsOf } from '../redact/fingerprint.js';
import { NOTHING_KNOWN, ruleIdsOf, type Known } from '../redact/known.js';
import { HIDDEN_DIGEST } from '../redact/marker.js';
import type { Redactor } from '../redact/redactor.js';
import { CUSTOM_KIND } from '../redact/text.js';
import { isDistinctive } from '../redact/words.js';
import { CheckpointFile } from './checkpoint.js';
import { inLooseFile, looseFilesOfHome } from './loose-files.js';
import type { MarkedText } from './marked-text.js';
import { isRandomKind, kindsIn } from './marker-kinds.js';
import { isFaultOfLane } from './raw.js';
import type { SessionFile, SessionSource } from './reader.js';
import { readerOf, redactorFor } from './readers.js';

/** What some text gives away. It holds no value. */
export interface Scan {
  /** The fingerprints of the values that a built-in rule found, and that look chosen as a secret. */
  found?: string[];
  /** Further fingerprints, which hold for this run only: of what the person's own rules found, and of files' digests. */
  passing?: string[];
  /** The markers that stood in the text already. */
  markers?: string[];
  /** Those of them that stand for a random value. */
  random?: string[];
}

export function joinScans(scans: readonly (Scan | undefined)[]): Scan {
  const joined: Scan = {};
  for (const field of ['found', 'passing', 'markers', 'random'] as const) {
    const all = new Set(scans.flatMap((scan) => scan?.[field] ?? []));
    if (all.size > 0) joined[field] = [...all];
  }
  return joined;
}

/** With `goesOn`, a journal is read from its checkpoint on. */
export function scanFile(source: SessionSource, file: SessionFile, rules: Known, goesOn: boolean): Scan {
  // A false hit is noted too, so that its text can be found again and put back.
  const redactor = redactorFor(source, { ...NOTHING_KNOWN, patterns: rules.patterns });
  if (!goesOn || !file.markedFrom) {
    const scan = scanOf(file.marked(redactor), redactor);
    // Kimi records the digests of its copies of files, by which a guess at what we took out of one could be tested.
    const isTelling = redactor.guessable > 0 && file.agentId === undefined;
    return joinScans([scan, { passing: isTelling ? fingerprintsOf(extentOf(file.file).sha256, HIDDEN_DIGEST) : [] }]);
  }
  using journal = new InputFile(file.file);
  const checkpoint = new CheckpointFile<[offset: number, Scan]>(source.nativeId, journal, 'scan', redactor.version);
  const [offset = 0, earlier] = checkpoint.load() ?? [];
  const scan = joinScans([earlier, scanOf(file.markedFrom(redactor, journal, offset), redactor)]);
  checkpoint.save(journal.committedSize(), [journal.committedSize(), scan]);
  return scan;
}

/** What the files of a home give away that belong to no session. One that cannot be read is named by `secrets`. */
export function scanLooseFiles(home: string, { patterns }: Known, usesCache: boolean): Scan {
  const facts = new FileFacts(['loose', home], usesCache);
  const scans = (unlessFileFault(() => looseFilesOfHome(home)) ?? []).map((path) =>
    facts.answer(`/${keyedDigest('path', path).slice(0, 16)}`, path, ruleIdsOf(patterns).join(), () => {
      const redactor = kimiRedactor({ ...NOTHING_KNOWN, patterns });
      return unlessFileFault(() => scanOf(inLooseFile(path, redactor), redactor));
    }),
  );
  facts.save();
  return joinScans(scans);
}

function scanOf(texts: Iterable<MarkedText>, { found }: Redactor): Scan {
  const [met, random] = [new Set<string>(), new Set<string>()];
  for (const text of texts) {
    for (const marker of text.markers) met.add(marker);
    for (const [marker, kind] of kindsIn(text)) if (isRandomKind(kind) && !found.has(marker)) random.add(marker);
  }
  const fingerprints = (isOwnRule: boolean): string[] =>
    [...found]
      .filter(([, { value, kind }]) => (kind === CUSTOM_KIND) === isOwnRule && isDistinctive(value))
      .flatMap(([marker, { value }]) => fingerprintsOf(value, marker));
  return {
    found: fingerprints(false),
    passing: fingerprints(true),
    markers: [...met].filter((marker) => !found.has(marker)),
    random: [...random],
  };
}

/** Runs `use` on each file of a session. One that cannot be read is named in `diagnostics`. */
export function forEachFile(
  source: SessionSource,
  diagnostics: Diagnostic[],
  use: (file: SessionFile) => void,
  files?: readonly SessionFile[],
): void {
  const problems: Diagnostic[] = [];
  for (const file of files ?? readerOf(source).files(source, problems)) {
    try {
      use(file);
    } catch (error) {
      if (!isFaultOfLane(error)) throw error;
      problems.push(fromError('unreadable', file.file, error));
    }
  }
  diagnostics.push(...relabel(source, problems));
}

/** The secrets that stand in a session's files, with their values, and every marker that it has once it is redacted. */
export function scanForValues(
  source: SessionSource,
  known: Known,
): { values: ReadonlyMap<string, Found>; markers: Set<string> } {
  const [redactor, markers] = [redactorFor(source, known), new Set<string>()];
  forEachFile(source, [], (file) => {
    for (const text of file.marked(redactor)) for (const marker of text.markers) markers.add(marker);
  });
  return { values: redactor.found, markers };
}
