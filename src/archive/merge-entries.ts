// Joins two entries that speak of the same container, as after two machines have each changed it.
import { dirname, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sortedBy, uniqueBy } from '../base/collections.js';
import { unlessFileFault } from '../base/diagnostics.js';
import { entryAt, listDir } from '../base/paths.js';
import {
  blobPath,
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

/** Which is the later one is unknown, so the disk decides: what only one of them names stays if it is there. */
export function mergeEntries(first: StoredContainer, second: StoredContainer, store: Store): StoredContainer {
  if (isDeepStrictEqual(first, second)) return first;
  const inPlace = ({ streams }: StoredContainer): number => streams.filter((stream) => store.hasStream(stream)).length;
  const [lead, other] = inPlace(second) > inPlace(first) ? [second, first] : [first, second];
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
  const superseded = uniqueBy(
    [...lead.superseded, ...other.superseded, ...other.streams, ...lead.streams]
      .filter(({ sha256 }) => !intact.some((stream) => stream.sha256 === sha256))
      .flatMap((stream) => found(stream) ?? (isKeptDamaged(stream, lead, other, store) ? stream : [])),
    ({ sha256 }) => sha256,
  );
  // A lane that only one of them has as current, and whose place is empty, was superseded as a whole in between.
  const hasMoved = ({ agentId, path }: StoredStream): boolean =>
    current.filter((stream) => stream.agentId === agentId).length === 1 &&
    superseded.some((stream) => stream.agentId === agentId) &&
    entryAt(store.locate(path)) === undefined;
  const streams = uniqueBy([...intact, ...current.filter((stream) => !hasMoved(stream))], ({ agentId }) => agentId);

  const isThere = ({ blob }: StoredFile): boolean => entryAt(store.locate(blobPath(blob))) !== undefined;
  const stays = (file: StoredFile): boolean => inOther.has(file.blob) || isThere(file);
  // A file that one of them has superseded with no successor, as a raw journal can be, is not made current again.
  const isRetired = ({ path, blob }: StoredFile): boolean =>
    [lead, other].some(
      (entry) =>
        entry.files.every((file) => file.path !== path) &&
        entry.supersededFiles.some((file) => file.path === path && file.blob === blob),
    );
  const files = uniqueBy(
    [...lead.files.filter(stays), ...other.files.filter(isThere)].filter((file) => !isRetired(file)),
    ({ path }) => path,
  );
  const supersededFiles = uniqueBy(
    [...files, ...lead.supersededFiles.filter(stays), ...[...other.supersededFiles, ...other.files].filter(isThere)],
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
  };
  // A mixture is no picture of one source, and is not known to have passed every rule.
  return lacksSomeOf(lead, merged) || lead.files.some(isRetired)
    ? { ...merged, fingerprint: undefined, rules: [] }
    : merged;
}

/** A superseded stream that fails its digest is still the only copy of what is left of it. */
const isKeptDamaged = (stream: StoredStream, lead: StoredContainer, other: StoredContainer, store: Store): boolean =>
  (lead.superseded.includes(stream) || other.superseded.includes(stream)) &&
  entryAt(store.locate(stream.path)) !== undefined;
