// What a bundle holds, as the code sees it. `manifest-file.ts` reads and writes it as bundle.json.
import type { Profile } from '../asr/meta.js';
import type { BlobRef, Loss, Redaction } from '../asr/model.js';
import { namespaceOf } from '../asr/reference.js';
import type { Counts } from '../base/collections.js';
import { sha256, type Extent } from '../base/input-file.js';
import type { JsonObject } from '../base/json.js';
import { fileNameOf } from '../base/paths.js';

export interface BundleOptions {
  profile: Profile;
  verbatim: boolean;
  /** Whether new streams are written as gzip. */
  compress?: true;
}

export interface StoredStream {
  agentId: string;
  /** Relative to the bundle. */
  path: string;
  sha256: string;
  recordCount: number;
  size: number;
  /** As gzip. The size and the digest are those of the file. */
  compressed?: true;
  /** The committed bytes of the journal that it was made from. */
  journal: Extent;
  uncommittedBytes: number;
  gaps: number;
  secrets: Counts;
  signatures: number;
  losses: Loss[];
  unknownTypes: Counts;
  /** The blobs that its records name. */
  blobs: string[];
  /** A digest of all that its records depend on besides its lines. See `basisOf`. */
  basis?: string;
  /** Made from `wire.jsonl.bak`: it has lines that Kimi's repair cut from the journal. */
  backup?: true;
}

export interface StoredFile extends BlobRef {
  /** Relative to the container. */
  path: string;
  redacted?: Redaction;
  /** The file before redaction. */
  original?: Extent;
}

/** One ID under two installations is two containers. */
export interface ContainerName {
  id: string;
  installation?: string;
}

export interface StoredContainer extends ContainerName {
  cwd?: string;
  /** Times are in milliseconds. */
  createdAt?: number;
  updatedAt?: number;
  workDirKey?: string;
  lastWritten?: number;
  indexRows: string[];
  exportManifest?: string;
  /** The state file that was read, and whether it parsed. */
  state?: Extent & { path: string; sound: boolean };
  /** A digest of all that was read. Absent if something could not be, so that the next export tries again. */
  fingerprint?: string;
  /** The redaction rules that all of it has passed. */
  rules: string[];
  /** The markers of those of its secrets that are replaced wherever they stand. */
  markers?: string[];
  /** It was forgotten once, and then exported again by name. */
  recalled?: true;
  /** The exporter version that wrote its streams. */
  writtenBy: string;
  /** That exporter's `STREAM_BUILD`. */
  build?: string;
  files: StoredFile[];
  streams: StoredStream[];
  /** Other versions of its lanes, oldest first: from before Kimi rewrote or cut them, or from a copy that diverged. */
  superseded: StoredStream[];
  supersededFiles: StoredFile[];
  /** Streams that a merge dropped, and that were longer than any which is left of their lane. They have no file. */
  lost?: StoredStream[];
}

export type StoredFact = { source: string } & ({ record: JsonObject } | BlobRef);

/** A container's lines of the manifest: its rows of `sessions`, and its own entry. */
export interface FormattedContainer {
  sessions: string[];
  entry: string;
}

/** Raise it, with a migration, when a reader of the last release could misread the bundle. */
export const LAYOUT = 3;

export interface Manifest {
  /** The layout that it was read in. It is always written in the present one. */
  layout: number;
  options: BundleOptions;
  /** Every redaction rule that was ever asked for. */
  rules: string[];
  /** By `keyOf`. */
  containers: Map<string, StoredContainer>;
  /** Further containers, which this run has no need to parse. */
  others?: Map<string, FormattedContainer>;
  unassigned: StoredFact[];
  /** The entries of workspaces.json that some container belongs to. */
  workspaces: StoredFact[];
  /** Digests of the names that `forget` removed, so that a routine export does not bring them back. */
  forgotten: string[];
  /** A digest of the names of its parts, by which it is known to be up to date. See `parts.ts`. */
  parts?: string;
}

export const emptyManifest = (options: BundleOptions): Manifest => ({
  layout: LAYOUT,
  options,
  rules: [],
  containers: new Map(),
  unassigned: [],
  workspaces: [],
  forgotten: [],
});

export const hexOf = (blob: string): string => blob.slice('sha256:'.length);
export const blobPath = (blob: string): string => `blobs/sha256/${hexOf(blob)}`;

export const originalOf = (file: StoredFile): Extent => file.original ?? { size: file.size, sha256: hexOf(file.blob) };

const extensionOf = ({ compressed }: StoredStream): string => (compressed ? 'jsonl.gz' : 'jsonl');

/** It is also the namespace of the container's streams. */
export const keyOf = ({ id, installation }: ContainerName): string => namespaceOf(id, installation);

/** Containers of two installations never share a path. */
export const folderOf = ({ id, installation }: ContainerName): string =>
  fileNameOf(id) + (installation === undefined ? '' : `@${fileNameOf(installation, 64)}`);

const nameWithDigest = (stream: StoredStream): string =>
  `${fileNameOf(stream.agentId)}.${stream.sha256.slice(0, 16)}.${extensionOf(stream)}`;

export const supersededPlace = (container: ContainerName, stream: StoredStream): string =>
  `superseded/${folderOf(container)}/${nameWithDigest(stream)}`;

/**
 * Any machine of a shared archive may rewrite a stream, so there each version has a name of its own, and a merge keeps
 * both. That goes for the stream's own machine too, or Git would follow the other's renaming and merge the two.
 */
export const currentPlace = (container: ContainerName, stream: StoredStream): string =>
  `sessions/${folderOf(container)}/${container.installation === undefined ? `${fileNameOf(stream.agentId)}.${extensionOf(stream)}` : nameWithDigest(stream)}`;

/** A container's streams, each with the path where it belongs. */
export const placesOf = (container: StoredContainer): { stream: StoredStream; place: string }[] => [
  ...container.streams.map((stream) => ({ stream, place: currentPlace(container, stream) })),
  ...container.superseded.map((stream) => ({ stream, place: supersededPlace(container, stream) })),
];

export const streamsOf = (container: StoredContainer): StoredStream[] => [
  ...container.streams,
  ...container.superseded,
];

export function blobsOf({ files, supersededFiles, streams, superseded }: StoredContainer): string[] {
  const blobs = files.concat(supersededFiles).map(({ blob }) => blob);
  for (const stream of streams.concat(superseded)) for (const blob of stream.blobs) blobs.push(blob);
  return blobs;
}

export const factBlobsOf = ({ unassigned, workspaces }: Manifest): BlobRef[] =>
  [...unassigned, ...workspaces].filter((fact) => 'blob' in fact);

/** Every file of the bundle that a container needs. */
export const pathsOf = (container: StoredContainer): string[] => [
  ...streamsOf(container).map(({ path }) => path),
  ...blobsOf(container).map(blobPath),
];

export function filesNamedBy(manifest: Manifest): string[] {
  const paths = factBlobsOf(manifest).map(({ blob }) => blobPath(blob));
  for (const container of manifest.containers.values()) for (const path of pathsOf(container)) paths.push(path);
  return paths;
}

/** A workspace's entry and a state are replaced by their successors; index rows add up. */
export function identityOf(fact: StoredFact): string {
  if (fact.source.startsWith('sessions/')) return fact.source;
  if (!('record' in fact)) return fact.blob;
  return JSON.stringify([fact.source, fact.source.endsWith('.jsonl') ? fact.record : Object.keys(fact.record)]);
}

export const forgottenKey = (name: ContainerName): string => sha256(`kimi-asr forgotten\n${keyOf(name)}`).slice(0, 32);

/** Those of the digests that say a container was forgotten. Layouts 1 and 2 made them of the ID alone. */
export const forgettingOf = (forgotten: ReadonlySet<string>, name: ContainerName): string[] =>
  forgotten.size > 0 ? [forgottenKey(name), forgottenKey({ id: name.id })].filter((key) => forgotten.has(key)) : [];

/** Releases before 0.3.0 gave every value a marker by which a guess at it can be tested. */
export const isBeforeKeys = ({ writtenBy }: StoredContainer): boolean => /^0\.[12]\./.test(writtenBy);
