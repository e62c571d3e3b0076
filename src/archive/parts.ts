// All that bundle.json says also lies in small files, its parts: one for each container, one for each that was
// forgotten, and one for the rest. A part is a manifest of its own, and has its digest in its name. So Git and sync
// tools never have to choose between two versions of one, and bundle.json can be rebuilt whatever they do to that.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { BUNDLE_MANIFEST } from '../asr/model.js';
import { groupBy } from '../base/collections.js';
import { diagnostic, unlessFileFault, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { sha256 } from '../base/input-file.js';
import { entryAt, fileNameOf } from '../base/paths.js';
import { formatManifest, parseManifest, readManifest, readManifestBytes } from './manifest-file.js';
import {
  currentPlace,
  emptyManifest,
  folderOf,
  keyOf,
  supersededPlace,
  type BundleOptions,
  type Manifest,
  type StoredContainer,
} from './manifest.js';

export const PARTS = 'manifest-parts';
/** Layout 2 has one part, which is a copy of the whole manifest. */
export const WHOLE_COPIES = '.manifests';
export const PART_PATH = /^(?:manifest-parts\/[^/.]+\.[0-9a-f]{16}|\.manifests\/[0-9a-f]{64})\.json$/;
/** No container's folder has a plus sign in its name. */
const COMMON = '+bundle';

export interface Part {
  path: string;
  text: Buffer;
}

export const isBundle = (root: string): boolean =>
  [BUNDLE_MANIFEST, PARTS, WHOLE_COPIES].some((name) => entryAt(join(root, name)));

/** What a part is about. A later part with the same subject takes its place. */
export const subjectOfPart = (path: string): string => path.slice(path.indexOf('/') + 1, path.indexOf('.', 1));
export const isCommonPart = (path: string): boolean => subjectOfPart(path) === COMMON;

function partWith(subject: string, { profile, verbatim }: BundleOptions, content: Partial<Manifest>): Part {
  const text = formatManifest({ ...emptyManifest({ profile, verbatim }), ...content });
  return { path: `${PARTS}/${subject}.${sha256(text).slice(0, 16)}.json`, text };
}

/** It names each stream in its place, although that may still wait in the staging folder. */
export function containerPart(container: StoredContainer, options: BundleOptions): Part {
  const streams = container.streams.map((stream) => ({ ...stream, path: currentPlace(container, stream) }));
  const superseded = container.superseded.map((stream) => ({ ...stream, path: supersededPlace(container, stream) }));
  const containers = new Map([[keyOf(container), { ...container, streams, superseded }]]);
  return partWith(folderOf(container), options, { containers });
}

/** The parts that are no container's. */
export const otherParts = ({ options, rules, unassigned, workspaces, forgotten }: Manifest): Part[] => [
  partWith(COMMON, options, { options, rules, unassigned, workspaces }),
  ...forgotten.map((key) => partWith(`+forgotten-${fileNameOf(key)}`, options, { forgotten: [key] })),
];

export const listParts = (root: string): string[] =>
  [PARTS, WHOLE_COPIES]
    .filter((folder) => entryAt(join(root, folder))?.isDirectory())
    .flatMap((folder) =>
      (unlessFileFault(() => readdirSync(join(root, folder))) ?? []).map((name) => `${folder}/${name}`),
    )
    .filter((path) => PART_PATH.test(path));

export const digestOfParts = (paths: readonly string[]): string => sha256(paths.toSorted().join('\n')).slice(0, 32);

/** Nothing for one that is gone or damaged. */
export function readPartBytes(root: string, path: string): Buffer | undefined {
  const bytes = unlessFileFault(() => readManifestBytes(root, path));
  return bytes && sha256(bytes).startsWith(/[0-9a-f]+(?=\.json$)/.exec(path)?.[0] ?? '-') ? bytes : undefined;
}

/**
 * The parts that fail their digest beside another of their container. `git merge -X ours` gives both the same bytes, and
 * the name is then the only trace of the other version.
 */
export const overwrittenParts = (root: string): string[] =>
  [...groupBy(listParts(root), subjectOfPart)]
    .flatMap(([subject, paths]) => (paths.length > 1 && !subject.startsWith('+') ? paths : []))
    .filter((path) => path.startsWith(PARTS) && !readPartBytes(root, path) && entryAt(join(root, path)));

export const overwrittenError = (root: string, path: string): Diagnostic =>
  diagnostic(
    'bundle-damaged',
    join(root, path),
    "was overwritten, as by a merge with -X ours or -X theirs, so turns of its session may be lost; bring back this file and the session's files from the other side of the merge, or delete it to give them up",
  );

export function readPart(root: string, path: string): Manifest | undefined {
  const bytes = readPartBytes(root, path);
  const { manifest, faults = [] } = bytes ? parseManifest(bytes) : {};
  const newer = faults.find(({ code }) => code === 'newer-layout');
  if (newer) throw new UsageError(`${join(root, path)} ${newer.message}`);
  return manifest;
}

/** The options of the bundle in a folder, if there is one. A manifest can be large, and its common part is not. */
export function readBundleOptions(root: string): BundleOptions | undefined {
  const [part, ...others] = listParts(root).filter(isCommonPart);
  const fromPart = (): Manifest | undefined => (part === undefined ? undefined : readPart(root, part));
  return ((others.length === 0 ? fromPart() : undefined) ?? readManifest(root).manifest ?? fromPart())?.options;
}
