// Whether bundle.json still says what its parts say, and the manifest that they give where it does not.
import { uniqueBy } from '../base/collections.js';
import { plural } from '../base/diagnostics.js';
import { refusalOf, type ParsedManifest } from './manifest-file.js';
import {
  folderOf,
  forgettingOf,
  identityOf,
  LAYOUT,
  type BundleOptions,
  type Manifest,
  type StoredFact,
} from './manifest.js';
import { lacksSomeOf, mergeEntries } from './merge-entries.js';
import {
  digestOfParts,
  isCommonPart,
  listParts,
  readPart,
  readPartBytes,
  subjectOfPart,
  WHOLE_COPIES,
} from './parts.js';
import { readCommitNote, stagedPath, type CommitNote } from './staging.js';
import { Store } from './store.js';

/** What a bundle holds. */
export interface Contents {
  manifest: Manifest;
  /** The sound parts on the disk. */
  parts: string[];
  /** Set if bundle.json has to be written anew: the manifests that it was rebuilt from, replaced ones included. */
  rebuiltFrom?: Manifest[];
  /** Why bundle.json cannot be believed. A commit that is under way, or was cut short, is no reason. */
  problem?: string;
}

/** With `checksParts`, each part is held to its digest. Throws `UsageError` unless it is a bundle of ours. */
export function readContents(root: string, file: ParsedManifest, { checksParts = false } = {}): Contents {
  const { manifest, faults, digest } = file;
  if (!manifest && (faults[0]?.code ?? 'newer-layout') === 'newer-layout') throw refusalOf(root, file);
  const parts = listParts(root).filter((path) => !checksParts || readPartBytes(root, path));
  const agreesWithout = (paths: readonly string[]): boolean => {
    const left = new Set(paths);
    const others = parts.filter((path) => !left.has(path));
    return manifest?.layout === LAYOUT
      ? digestOfParts(others) === manifest.parts
      : others.every((path) => path === `${WHOLE_COPIES}/${digest}.json`);
  };
  if (manifest && agreesWithout([])) return { manifest, parts };
  const note = readCommitNote(root);
  if (manifest && agreesWithout(note.replaced)) return { manifest, parts };
  const contents = rebuild(root, file, parts, note);
  if (!manifest)
    return {
      ...contents,
      problem: faults[0]?.code === 'missing' ? 'is missing' : 'is damaged, as after a conflict in a merge',
    };
  if (note.base === digest && agreesWithout(note.added)) return contents;
  const now = contents.manifest.containers;
  const missed = new Set([
    ...[...now].flatMap(([key, container]) =>
      lacksSomeOf(manifest.containers.get(key), container) || container.lost ? key : [],
    ),
    ...[...manifest.containers.keys()].filter((key) => !now.has(key)),
  ]);
  if (missed.size === 0) return contents;
  return {
    ...contents,
    problem: `is not the last one written, as after a merge or a sync, and is wrong about ${plural(missed.size, 'session')}`,
  };
}

function rebuild(root: string, file: ParsedManifest, paths: readonly string[], note: CommitNote): Contents {
  const read = paths.flatMap((path) => {
    const manifest = readPart(root, path);
    return manifest ? { path, manifest } : [];
  });
  const options = (file.manifest ?? (read.find(({ path }) => isCommonPart(path)) ?? read[0])?.manifest)?.options;
  if (!options) throw refusalOf(root, file);
  // The parts of a bundle with other options are left to be set aside.
  const parts = read.filter(
    ({ manifest: { options: own } }) => own.profile === options.profile && own.verbatim === options.verbatim,
  );
  // A part is written only once all that it names is on the disk, so a commit that was cut short is carried through.
  const [added, replaced] = [new Set(note.added), new Set(note.replaced)];
  const renewed = new Set(parts.flatMap(({ path }) => (added.has(path) ? subjectOfPart(path) : [])));
  const isBase = note.base === file.digest;
  const counting = parts.filter(
    ({ path }) =>
      path !== `${WHOLE_COPIES}/${file.digest}.json` && !(replaced.has(path) && renewed.has(subjectOfPart(path))),
  );
  const listed = file.manifest && {
    ...file.manifest,
    containers: new Map([...file.manifest.containers].filter(([, each]) => !(isBase && renewed.has(folderOf(each))))),
  };
  const store = new Store(root);
  const sources = [...(listed ? [listed] : []), ...counting.map(({ manifest }) => withWaitingStreams(manifest, store))];
  return {
    manifest: mergeManifests(sources, options, store),
    parts: parts.map(({ path }) => path),
    rebuiltFrom: parts.map(({ manifest }) => manifest),
  };
}

function withWaitingStreams(part: Manifest, store: Store): Manifest {
  for (const { streams } of part.containers.values())
    for (const stream of streams)
      // A power cut can leave an empty file of that name.
      if (store.hasStream({ ...stream, path: stagedPath(stream.sha256) })) stream.path = stagedPath(stream.sha256);
  return part;
}

function mergeManifests(all: readonly Manifest[], options: BundleOptions, store: Store): Manifest {
  const containers: Manifest['containers'] = new Map();
  for (const [key, container] of all.flatMap((each) => [...each.containers])) {
    const known = containers.get(key);
    containers.set(key, known ? mergeEntries(known, container, store) : container);
  }
  const forgotten = new Set(all.flatMap((each) => each.forgotten));
  for (const [key, container] of containers) {
    const digests = forgettingOf(forgotten, container);
    if (digests.length === 0) continue;
    if (!container.recalled || !container.streams.some((stream) => store.hasStream(stream))) containers.delete(key);
    else for (const digest of digests) forgotten.delete(digest);
  }
  // A part is more often later than bundle.json, which comes first in the list.
  const facts = (field: 'unassigned' | 'workspaces'): StoredFact[] =>
    uniqueBy(
      all
        .toReversed()
        .flatMap((each) => each[field])
        .filter((fact) => !('blob' in fact) || store.hasBlob(fact.blob)),
      identityOf,
    );
  return {
    layout: all.reduce((lowest, { layout }) => Math.min(lowest, layout), LAYOUT),
    options,
    rules: [...new Set(all.flatMap(({ rules }) => rules))].sort(),
    containers,
    unassigned: facts('unassigned'),
    workspaces: facts('workspaces'),
    forgotten: [...forgotten].sort(),
  };
}
