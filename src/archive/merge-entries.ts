// Joins two entries that speak of the same container, as after two machines have each changed it.
import { dirname, join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { groupBy, sortedBy, sum, uniqueBy } from '../base/collections.js';
import { diagnostic, plural, unlessFileFault, type Diagnostic } from '../base/diagnostics.js';
import { entryAt, listDir } from '../base/paths.js';
import {
  blobPath,
  originalOf,
  streamsOf,
  supersededPlace,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from './manifest.js';
import { Store } from './store.js';

const contentsOf = (container: StoredContainer): string[] => [
  ...streamsOf(container).map(({ sha256 }) => sha256),
  ...[...container.files, ...container.supersededFiles].map(({ blob }) => blob),
];

export function lacksSomeOf(entry: StoredContainer | undefined, whole: StoredContainer): boolean {
  if (entry === whole) return false;
  const held = new Set(entry && contentsOf(entry));
  return contentsOf(whole).some((digest) => !held.has(digest));
}

/** An error for each stream of a container that a merge has lost. */
export const lossesIn = (root: string, { id, lost = [] }: StoredContainer): Diagnostic[] =>
  lost.map(({ path, recordCount }) =>
    diagnostic(
      'bundle-damaged',
      join(root, path),
      `was lost in a merge with its ${plural(recordCount, 'record')}, and what is left of session ${id} is shorter; export from a home that has the session, or bring back this file and its part in manifest-parts/`,
    ),
  );

/** Whether one entry is further on than another. A bundle only grows, and cleaning or packing a stream adds nothing. */
function isFurther(one: StoredContainer, other: StoredContainer): boolean {
  // A restored journal has fewer bytes for the same lines, and another build may make other records of them.
  const lengthOf = (stream: StoredStream): number =>
    one.build === other.build ? stream.recordCount : stream.journal.size;
  const measures: ((entry: StoredContainer) => number)[] = [
    (entry) =>
      sum(groupBy(streamsOf(entry), ({ agentId }) => agentId).values(), (all) => Math.max(...all.map(lengthOf))),
    ({ updatedAt = 0 }) => updatedAt,
    (entry) => sum(streamsOf(entry), lengthOf),
    ({ files, supersededFiles }) => sum([...files, ...supersededFiles], (file) => 1 + originalOf(file).size),
  ];
  return (measures.map((measure) => measure(one) - measure(other)).find(Boolean) ?? 0) > 0;
}

/** The disk decides: what only one of them names stays if it is there. If both are whole, the one that is further on leads. */
export function mergeEntries(first: StoredContainer, second: StoredContainer, store: Store): StoredContainer {
  if (isDeepStrictEqual(first, second)) return first;
  const inPlace = ({ streams }: StoredContainer): number => streams.filter((stream) => store.hasStream(stream)).length;
  const [ofFirst, ofSecond] = [inPlace(first), inPlace(second)];
  const areWhole = ofFirst === first.streams.length && ofSecond === second.streams.length;
  const [lead, other] = (areWhole ? isFurther(second, first) : ofSecond > ofFirst) ? [second, first] : [first, second];
  const inOther = new Set(contentsOf(other));

  // A sync tool gives another name to the one of two files that it does not keep.
  const besideIt = ({ path }: StoredStream): string[] =>
    (unlessFileFault(() => listDir(dirname(store.locate(path)))) ?? []).map(
      ({ name }) => `${posix.dirname(path)}/${name}`,
    );
  const found = (stream: StoredStream): StoredStream | undefined =>
    [stream.path, supersededPlace(lead, stream), ...besideIt(stream)]
      .map((path) => ({ ...stream, path }))
      .find((place) => store.hasStream(place));
  const current = [...lead.streams, ...other.streams];
  const intact = uniqueBy(
    current.filter((stream) => store.hasStream(stream)),
    ({ agentId }) => agentId,
  );
  const hasFile = ({ path }: StoredStream): boolean => entryAt(store.locate(path)) !== undefined;
  const wasLost = [...(lead.lost ?? []), ...(other.lost ?? [])];
  const named = [...lead.superseded, ...other.superseded, ...other.streams, ...lead.streams];
  const versions = [...named, ...wasLost].filter(({ sha256 }) => !intact.some((stream) => stream.sha256 === sha256));
  const sound = versions.flatMap((stream) => found(stream) ?? []);
  // A file that fails its digest is still the only copy of what is left of it, unless it is another of the streams.
  const damaged = named.filter(
    (stream) =>
      hasFile(stream) &&
      ![...intact, ...sound].some(
        (each) => each.sha256 === stream.sha256 || store.hasStream({ ...each, path: stream.path }),
      ),
  );
  // A lane that only one of them has as current, and whose place is empty, was superseded as a whole in between.
  const hasMoved = (stream: StoredStream): boolean =>
    current.filter(({ agentId }) => agentId === stream.agentId).length === 1 &&
    [...sound, ...damaged].some(({ agentId }) => agentId === stream.agentId) &&
    !hasFile(stream);
  // What a session had before it was forgotten has gone on purpose.
  const sinceForgetting = [lead, other].filter(({ recalled }) => recalled === (lead.recalled ?? other.recalled));
  const expected = sinceForgetting.flatMap((entry) => entry.streams).filter((stream) => !hasMoved(stream));
  const streams = uniqueBy([...intact, ...current.filter(hasFile), ...expected], ({ agentId }) => agentId);
  const isKeptDamaged = (stream: StoredStream): boolean =>
    damaged.includes(stream) && streams.every(({ path }) => path !== stream.path);
  const superseded = uniqueBy(
    versions.flatMap(
      (stream) => sound.find(({ sha256 }) => sha256 === stream.sha256) ?? (isKeptDamaged(stream) ? stream : []),
    ),
    ({ sha256 }) => sha256,
  );
  // A stream that has no file was replaced by a later one, unless all that are left are shorter.
  const isLost = ({ agentId, journal, recordCount }: StoredStream): boolean =>
    [...streams, ...superseded].every(
      (left) => left.agentId !== agentId || (left.journal.size < journal.size && left.recordCount < recordCount),
    );
  const lost = uniqueBy(
    [
      ...wasLost.filter((stream) => [...streams, ...superseded].every(({ sha256 }) => sha256 !== stream.sha256)),
      ...sinceForgetting.flatMap(streamsOf).filter(isLost),
    ],
    ({ sha256 }) => sha256,
  );

  const isThere = ({ blob }: StoredFile): boolean => entryAt(store.locate(blobPath(blob))) !== undefined;
  const stays = (file: StoredFile): boolean => inOther.has(file.blob) || isThere(file);
  // A journal that travels as a file would be restored in place of its lane's stream, so it counts only beside its own.
  const isBesideItsStream = (entry: StoredContainer, { path }: StoredFile): boolean => {
    const isOfFile = ({ agentId }: StoredStream): boolean => path === `agents/${agentId}/wire.jsonl`;
    const [own, merged] = [entry.streams.find(isOfFile), streams.find(isOfFile)];
    return isDeepStrictEqual([own?.journal, own?.uncommittedBytes], [merged?.journal, merged?.uncommittedBytes]);
  };
  // A file that one of them has superseded with no successor is not made current again.
  const isRetired = ({ path, blob }: StoredFile): boolean =>
    [lead, other].some(
      (entry) =>
        entry.files.every((file) => file.path !== path) &&
        entry.supersededFiles.some((file) => file.path === path && file.blob === blob),
    );
  const files = uniqueBy(
    [
      ...lead.files.filter((file) => stays(file) && isBesideItsStream(lead, file)),
      ...other.files.filter((file) => isThere(file) && isBesideItsStream(other, file)),
    ].filter((file) => !isRetired(file)),
    ({ path }) => path,
  );
  const supersededFiles = uniqueBy(
    [
      ...files,
      ...lead.supersededFiles.filter(stays),
      ...[...other.supersededFiles, ...other.files, ...lead.files].filter(isThere),
    ],
    ({ path, blob }) => path + blob,
  ).slice(files.length);

  const merged: StoredContainer = {
    ...lead,
    recalled: lead.recalled ?? other.recalled,
    markers: lead.markers || other.markers ? [...new Set([lead.markers ?? [], other.markers ?? []].flat())] : undefined,
    streams: sortedBy(streams, ({ agentId }) => agentId),
    superseded,
    files: sortedBy(files, ({ path }) => path),
    supersededFiles,
    lost: lost.length > 0 ? lost : undefined,
  };
  // A mixture is no picture of one source, and is not known to have passed every rule.
  return lacksSomeOf(lead, merged) || lost.length > 0 || lead.files.some(isRetired)
    ? { ...merged, fingerprint: undefined, rules: [] }
    : merged;
}
