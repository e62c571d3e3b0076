// What one container must be cleaned of, beyond what the run knows, and what its entry may then say.
//
// An export first learns every value that its sources give away, and only then converts, so one pass hides them all.
// Three things remain for each container. The bundle may have markers of values that only another machine knows, and
// what stands in their places must not come back. A release before 0.3.0 gave weak passwords markers by which they can
// be guessed. And the entry's digests of the source must not test a guess either.
import { join } from 'node:path';
import {
  isBeforeKeys,
  originalOf,
  pathsOf,
  streamsOf,
  type BundleOptions,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from '../../archive/manifest.js';
import { isKeyed, keyed } from '../../archive/source-digest.js';
import type { Store } from '../../archive/store.js';
import type { Redaction } from '../../asr/model.js';
import { total } from '../../base/collections.js';
import { isFileFault, unlessFileFault } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { readWhole, type Extent } from '../../base/input-file.js';
import { inside } from '../../base/paths.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import { sideFilesOf } from '../../catalog/inventory.js';
import { isRandomKind } from '../../catalog/marker-kinds.js';
import { relate, standsFor, valuesAt } from '../../catalog/same-lines.js';
import { basisOf, fileMayChange, nativeLines, storedState } from '../../catalog/stored-lane.js';
import { backupPath, journalPath, type Container } from '../../kimi/home/container.js';
import { readState } from '../../kimi/home/state-file.js';
import { realPathOf } from '../../kimi/redaction/files.js';
import { bytesAreRedactionOf, isRedactionOf, type OnHidden } from '../../kimi/redaction/redaction-of.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { fingerprintsOf, KNOWN_KIND, markerOfFingerprint } from '../../redact/fingerprint.js';
import { forSession, keyedRule, knowing, type Known } from '../../redact/known.js';
import { DIGEST_KIND, HIDDEN_DIGEST, MARKER, MARKER_START, markersIn, withBorders } from '../../redact/marker.js';
import { keyedMarker, markerFor } from '../../redact/marking.js';
import { redactionOf, Redactor } from '../../redact/redactor.js';
import { isDistinctive } from '../../redact/words.js';

/** Whether a container has to be cleaned again, although it has passed the rules. */
export const holdsKnownValue = (held: StoredContainer, store: Store, redactor: Redactor): boolean =>
  redactor.mayChange([Buffer.from(JSON.stringify({ ...held, markers: undefined }))]) ||
  pathsOf(held).some((path) => fileMayChange(join(store.root, path), redactor));

/** The keyed marker for each public one in some text of an old bundle, unless its value is known to be random. */
export function keyedMarkersFor(texts: Iterable<Buffer>, known: Known): Record<string, string> {
  const [markers, random] = [new Set<string>(), new Set(known.fingerprints.map(markerOfFingerprint))];
  for (const bytes of withBorders(texts)) {
    const found = markersIn([bytes]);
    for (const marker of found) markers.add(marker);
    // A record notes the kind of each marker that a built-in rule made.
    for (const [, marker = '', kind = ''] of found.size > 0 ? bytes.toString('latin1').matchAll(NOTED_KIND) : [])
      if (isRandomKind(kind)) random.add(marker);
  }
  return Object.fromEntries(
    [...markers].filter((marker) => !random.has(marker)).map((marker) => [marker, keyedMarker(marker)]),
  );
}

const NOTED_KIND = new RegExp(`"(${MARKER.source})":"([a-z-]+)"`, 'g');

function* textOf(held: StoredContainer, store: Store): Generator<Buffer> {
  yield Buffer.from(JSON.stringify(held));
  for (const path of pathsOf(held)) {
    try {
      using file = openLines(store.locate(path));
      yield* file.chunks();
    } catch (error) {
      // The conversion reports it.
      if (!isFileFault(error)) throw error;
    }
  }
}

/** All that is known for one container: the run's knowledge, and what the bundle's copy adds to it. */
export function knownFor(
  copies: readonly Container[],
  held: StoredContainer | undefined,
  store: Store,
  { known: ofRun, options }: { known: Known; options: BundleOptions },
): Known {
  const known = forSession(ofRun, held?.id ?? copies[0]?.id ?? '');
  if (!held) return known;
  const swaps = isBeforeKeys(held) ? { ...keyedMarkersFor(textOf(held, store), known), ...known.swaps } : known.swaps;
  const hidesMore =
    held.markers?.some((marker) => known.markers.includes(marker)) === true ||
    held.streams.some(({ secrets }) => secrets[DIGEST_KIND]);
  const fingerprints = hidesMore ? copies.flatMap((copy) => hiddenIn(copy, held, store, options, known)) : [];
  return knowing({ ...known, swaps }, fingerprints);
}

/** The fingerprints of what a copy has in the places of the bundle's markers, and the run would leave in. */
function hiddenIn(
  copy: Container,
  held: StoredContainer,
  store: Store,
  options: BundleOptions,
  known: Known,
): string[] {
  const [redactor, fingerprints] = [kimiRedactor(known), new Map<string, string[]>()];
  const learnFrom = (original: Buffer): OnHidden => {
    let left: string | undefined;
    return (marker, text) => {
      if (fingerprints.has(text) || known.exempt.includes(marker) || text.includes(MARKER_START)) return;
      left ??= (redactor.clean(original)?.bytes ?? original).toString();
      if (left.includes(text) || left.includes(JSON.stringify(text).slice(1, -1)))
        fingerprints.set(text, fingerprintsOf(text, marker === HIDDEN_DIGEST ? marker : markerFor(text)));
    };
  };
  // What cannot be read has nothing to give back, and the conversion reports it.
  for (const stream of streamsOf(held))
    unlessFileFault(() => {
      const journal = join(copy.dir, (stream.backup ? backupPath : journalPath)(stream.agentId));
      relate(nativeLines(store, stream, options.profile), valuesAt(journal), (kept, native) => {
        if (kept.redacted) standsFor(kept, native, learnFrom(native.bytes));
        return true;
      });
    });
  for (const file of held.files.filter(({ redacted }) => redacted))
    unlessFileFault(() => {
      const original = readWhole(
        inside(
          copy.dir,
          realPathOf(file.path, () => sideFilesOf(copy, false, [])),
        ),
      );
      // The file may have grown since.
      bytesAreRedactionOf(store.readBlob(file.blob), original.subarray(0, originalOf(file).size), learnFrom(original));
    });
  const [kept, { bytes, value }] = [storedState(store, held, options)?.value, readState(copy.dir)];
  for (const [field, text] of Object.entries(kept ?? {}))
    if (bytes) isRedactionOf(text, value?.[field], learnFrom(bytes));
  return [...fingerprints.values()].flat();
}

/** The note of what was taken out of a line or file, once some of its markers have been swapped. */
export function noteAfterSwaps(
  note: Redaction | undefined,
  markers: Set<string>,
  { swaps }: Known,
): Redaction | undefined {
  if (!note) return undefined;
  const isPutBack = (marker: string): boolean => swaps[marker]?.startsWith(MARKER_START) === false;
  const kinds = Object.entries(note.kinds ?? {}).filter(([marker]) => !isPutBack(marker));
  return redactionOf({
    secrets: markers.size > 0 && [...markers].every(isPutBack) ? {} : note.secrets,
    signatures: note.signatures,
    kinds: Object.fromEntries(kinds.map(([marker, kind]) => [swaps[marker] ?? marker, kind])),
  });
}

/** The text in a container's entry of the manifest. */
export function cleanEntry(redactor: Redactor | undefined, entry: StoredContainer): StoredContainer {
  if (!redactor) return entry;
  const cleanJson = (json: string): string => redactor.clean(Buffer.from(json))?.bytes.toString() ?? json;
  const { workDirKey, cwd, indexRows, exportManifest } = entry;
  // Only the middle of the key comes from a name that a person chose.
  const [, before = '', name = workDirKey, after = ''] = /^(wd_)(.*)(_[0-9a-f]{12})$/.exec(workDirKey ?? '') ?? [];
  return {
    ...entry,
    workDirKey: name === undefined ? undefined : before + redactor.value(name) + after,
    cwd: asAbsolutePath(redactor.value({ cwd }).cwd),
    indexRows: indexRows.map(cleanJson),
    exportManifest: exportManifest === undefined ? undefined : cleanJson(exportManifest),
  };
}

/** The entry as the manifest may show it, once the redactors have done their work on the container. */
export function publicEntry(
  entry: StoredContainer,
  held: StoredContainer | undefined,
  redactors: readonly [Redactor, ...Redactor[]],
): StoredContainer {
  const { swaps, exempt } = redactors[0].known;
  const spread = redactors.flatMap(({ found }) =>
    [...found].flatMap(([marker, { value, kind }]) => (kind === KNOWN_KIND || isDistinctive(value) ? marker : [])),
  );
  // An entry of layout 1 does not list its markers, so all of them count.
  const isUnlisted = held !== undefined && (held.build === undefined || held.rules.length === 0);
  const earlier = [...(held?.markers ?? []), ...(isUnlisted ? redactors.flatMap(({ met }) => [...met]) : [])];
  const all = [...earlier.map((marker) => swaps[marker] ?? marker), ...spread];
  const markers = [...new Set(all)]
    .filter((marker) => marker.startsWith(MARKER_START) && !exempt.includes(marker))
    .sort();
  const listed = {
    ...entry,
    rules: [...new Set(entry.rules.map(keyedRule))].sort(),
    markers: markers.length > 0 ? markers : undefined,
  };
  const wasKeyed = held !== undefined && sourceDigestsOf(held).some(isKeyed);
  return wasKeyed || redactors.some(({ guessable }) => guessable > 0) ? withKeyedDigests(listed) : listed;
}

const sourceDigestsOf = (entry: StoredContainer): (string | undefined)[] => [
  entry.fingerprint,
  entry.state?.sha256,
  ...streamsOf(entry).map(({ journal }) => journal.sha256),
];

function withKeyedDigests(entry: StoredContainer): StoredContainer {
  const hidden = <E extends Extent>(extent: E): E => ({ ...extent, sha256: keyed(extent.sha256) });
  const state = entry.state && hidden(entry.state);
  const bases = [basisOf(entry), basisOf({ ...entry, state })];
  const stream = (each: StoredStream): StoredStream => ({
    ...each,
    journal: total(each.secrets) > 0 ? hidden(each.journal) : each.journal,
    // An earlier basis was made from the plain digest of an earlier state.
    basis: bases.includes(each.basis ?? '') ? bases[1] : undefined,
  });
  const file = (each: StoredFile): StoredFile => ({ ...each, original: each.original && hidden(each.original) });
  return {
    ...entry,
    state,
    fingerprint: entry.fingerprint && keyed(entry.fingerprint),
    files: entry.files.map(file),
    streams: entry.streams.map(stream),
    superseded: entry.superseded.map(stream),
    supersededFiles: entry.supersededFiles.map(file),
  };
}

/** The fingerprints of the values that a redactor has come across, and was not told to look for everywhere. */
export function unknownValuesOf({ found, known }: Redactor): string[] {
  const sought = found.size > 0 ? new Set(known.fingerprints.map(markerOfFingerprint)) : undefined;
  return [...found].flatMap(([marker, { value, kind }]) =>
    kind !== KNOWN_KIND && !sought?.has(marker) && isDistinctive(value) ? fingerprintsOf(value, marker) : [],
  );
}
