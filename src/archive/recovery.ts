// A bundle keeps a copy of its manifest, named by its digest. A sync tool that puts back an older bundle.json,
// or copies two bundles together, leaves that copy alone, and what it names is taken back in.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sortedBy, uniqueBy } from '../base/collections.js';
import { errorCode, UsageError } from '../base/diagnostics.js';
import { entryAt, listDir } from '../base/paths.js';
import {
  blobPath,
  forgottenKey,
  identityOf,
  streamsOf,
  supersededPlace,
  type BundleOptions,
  type Manifest,
  type StoredContainer,
  type StoredFact,
  type StoredFile,
  type StoredStream,
} from './manifest.js';
import { MANIFEST_COPIES, manifestCopyPath, parseManifest, type ManifestFile } from './manifest-file.js';
import { pendingCleanup, type Cleanup } from './staging.js';
import { Store } from './store.js';

export interface Recovery extends Cleanup {
  /** All that the bundle holds. */
  manifest: Manifest;
  /** The copies that went into it. */
  merged: { path: string; manifest: Manifest }[];
  /** The sessions on which bundle.json is out of date, although no commit is under way. */
  missed: string[];
}

export function recover(root: string, file: ManifestFile): Recovery {
  const others = copiesIn(root).filter((digest) => digest !== file.digest);
  const cleanup = pendingCleanup(root, [file.digest, ...others]);
  const isReplaced = (digest: string): boolean => cleanup.obsolete.includes(manifestCopyPath(digest));
  const merged = others
    .filter((digest) => !isReplaced(digest))
    .flatMap((digest) => readCopy(root, manifestCopyPath(digest), file.manifest) ?? []);
  // A commit writes the copy first. If it got no further, the copy is the manifest.
  const midCommit = isReplaced(file.digest) && merged.length > 0;
  const manifest = [...(midCommit ? [] : [file]), ...merged]
    .map((each) => each.manifest)
    .reduce((first, second) => mergeManifests(first, second, new Store(root)));
  const missed = [...(midCommit ? [] : manifest.containers.values())]
    .filter((container) => lacksSomeOf(file.manifest.containers.get(container.id), container))
    .map(({ id }) => id);
  if (!midCommit) missed.push(...[...file.manifest.containers.keys()].filter((id) => !manifest.containers.has(id)));
  return { ...cleanup, manifest, merged, missed };
}

function copiesIn(root: string): string[] {
  if (!entryAt(join(root, MANIFEST_COPIES))?.isDirectory()) return [];
  return listDir(join(root, MANIFEST_COPIES)).flatMap(({ name }) => /^([0-9a-f]{64})\.json$/.exec(name)?.[1] ?? []);
}

/** Nothing for a copy that is damaged, or of a bundle with other options. */
function readCopy(root: string, path: string, { options }: Manifest): Recovery['merged'][number] | undefined {
  try {
    const { manifest, faults } = parseManifest(root, path);
    const newer = faults.find(({ code }) => code === 'newer-layout');
    if (newer) throw new UsageError(`${join(root, path)} ${newer.message}`);
    return manifest && isDeepStrictEqual(fixedOptions(manifest.options), fixedOptions(options))
      ? { path, manifest }
      : undefined;
  } catch (error) {
    // An export beside a reader may just have removed it.
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

const fixedOptions = ({ compress: _compress, ...rest }: BundleOptions): BundleOptions => rest;

const contentsOf = (container: StoredContainer): string[] => [
  ...streamsOf(container).map(({ sha256 }) => sha256),
  ...[...container.files, ...container.supersededFiles].map(({ blob }) => blob),
];

function lacksSomeOf(entry: StoredContainer | undefined, whole: StoredContainer): boolean {
  if (entry === whole) return false;
  const held = new Set(entry && contentsOf(entry));
  return contentsOf(whole).some((digest) => !held.has(digest));
}

function mergeManifests(first: Manifest, second: Manifest, store: Store): Manifest {
  const containers = new Map(first.containers);
  for (const [id, container] of second.containers) {
    const known = containers.get(id);
    containers.set(id, known ? mergeEntries(known, container, store) : container);
  }
  const forgotten = new Set([...first.forgotten, ...second.forgotten]);
  for (const { id, recalled, streams } of forgotten.size > 0 ? containers.values() : []) {
    if (!forgotten.has(forgottenKey(id))) continue;
    if (recalled && streams.some((stream) => store.hasStream(stream))) forgotten.delete(forgottenKey(id));
    else containers.delete(id);
  }
  const facts = (...lists: StoredFact[][]): StoredFact[] =>
    uniqueBy(
      lists.flat().filter((fact) => !('blob' in fact) || store.hasBlob(fact.blob)),
      identityOf,
    );
  return {
    layout: Math.min(first.layout, second.layout),
    options: first.options,
    rules: [...new Set([...first.rules, ...second.rules])].sort(),
    containers,
    // A copy is more often the later of the two.
    unassigned: facts(second.unassigned, first.unassigned),
    workspaces: facts(second.workspaces, first.workspaces),
    forgotten: [...forgotten].sort(),
  };
}

/** Which is the later one is unknown, so the disk decides: what only one of them names stays if it is there. */
function mergeEntries(first: StoredContainer, second: StoredContainer, store: Store): StoredContainer {
  if (isDeepStrictEqual(first, second)) return first;
  const inPlace = ({ streams }: StoredContainer): number => streams.filter((stream) => store.hasStream(stream)).length;
  const [lead, other] = inPlace(second) > inPlace(first) ? [second, first] : [first, second];
  const inOther = new Set(contentsOf(other));

  const found = (stream: StoredStream): StoredStream | undefined =>
    [stream, { ...stream, path: supersededPlace(lead.id, stream) }].find((place) => store.hasStream(place));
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
