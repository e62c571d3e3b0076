// The names that a file had before Git saw it renamed, or without Git ever seeing that.
import { lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { upsert } from '../../base/collections.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import type { Repository, TreeFile } from '../../base/git/repository.js';
import { readUnredactedActivity } from '../../catalog/edits/read-activity.js';
import { isDistinctive } from '../../session/edits/distinctive.js';
import { isWithin, WITHIN_SECOND } from '../../session/edits/replay.js';
import { linesOf } from '../../session/edits/text.js';
import { wordsOf } from '../../session/edits/tokens.js';
import type { BlameContext } from './context.js';
import { plainTextOf } from './replay-file.js';

export type Rename = [from: string, to: string];

const isGone = (root: string, path: string): boolean => !unlessFileFault(() => lstatSync(join(root, path)));

/** Tells whether most of an earlier file's distinctive lines are in this text, in any layout. */
function holdsMostOf(text: string): (earlier: string | undefined) => boolean {
  let words: string | undefined;
  return (earlier = '') => {
    const lines = linesOf(earlier).filter(isDistinctive);
    // Each search reads the whole text, so a long file is judged by lines from all over it.
    const sample = lines.filter((_, index) => index % Math.ceil(lines.length / MOST_SAMPLED) === 0);
    return 2 * sample.filter((line) => (words ??= wordsOf(text)).includes(wordsOf(line))).length > sample.length;
  };
}

const MOST_SAMPLED = 100;
/** A sparse checkout lacks more files than this, and there it does not suggest a rename. */
const MOST_MISSING = 200;

/** The committed file that this text was renamed from: it is gone, and most of it is here. */
export async function findRenamedFrom(text: string, repository: Repository): Promise<Required<TreeFile> | undefined> {
  const gone = (await repository.filesAtHead()).filter(({ path }) => isGone(repository.root, path));
  const [isHeld, held] = [holdsMostOf(text), [] as boolean[]];
  for await (const bytes of repository.blobs(gone.length > MOST_MISSING ? [] : gone.map(({ blob }) => blob)))
    held.push(isHeld(plainTextOf(bytes)));
  const alike = gone.filter((_, index) => held[index]);
  return alike.length === 1 ? alike[0] : undefined;
}

/** The moves and copies that sessions record within the repository. One of a folder stands for those of its changed files. */
export function recordedRenames({ sessions, workTrees }: BlameContext): Rename[] {
  const pathOf = (recorded: string): string | undefined => workTrees.ofFile(recorded)?.path;
  let changed: string[] | undefined;
  return sessions
    .flatMap(({ moves }) => moves)
    .flatMap((move): Rename[] => {
      const [from, to] = move.map(pathOf);
      if (from === undefined || to === undefined) return [];
      changed ??= [...new Set(sessions.flatMap((session) => session.changed.flatMap(([path]) => pathOf(path) ?? [])))];
      const within = changed.filter((path) => path !== from && isWithin(path, from));
      return [[from, to], ...within.map((path): Rename => [path, to + path.slice(from.length)])];
    });
}

/** A file as it first showed, in a commit or in the work tree. */
export interface NewFile {
  path: string;
  at: number;
  read: () => Promise<Buffer | undefined>;
}

/** A file that waits for its first commit for longer than this is not looked for under other names. */
const LONGEST_WAIT = 7 * 86_400_000;

/** Finds the new files that a session wrote under a name that no commit ever had, and that is gone now. */
export async function findUnrecordedRenames(files: readonly NewFile[], context: BlameContext): Promise<Rename[]> {
  const { sessions, workTrees, repository } = context;
  const changes = (files.length === 0 ? [] : sessions).flatMap(({ source, changed }) =>
    changed.flatMap(([recorded, at, isWritten]) => {
      const place = workTrees.ofFile(recorded);
      return place ? { ...place, source, recorded, at, isWritten } : [];
    }),
  );
  const writes = new Map<(typeof changes)[number], string[]>();
  const writesOf = (change: (typeof changes)[number]): string[] =>
    upsert(writes, change, () => {
      const { events } = readUnredactedActivity(change.source, { wants: (path) => path === change.recorded });
      return events.flatMap((event) => (event.kind === 'write' ? event.text : []));
    });

  const renames: Rename[] = [];
  for (const file of files) {
    const earlier = changes.filter(({ at }) => at <= file.at + WITHIN_SECOND);
    if (earlier.some(({ path }) => path === file.path)) continue;
    const gone = earlier.filter(
      ({ tree, path, at, isWritten }) =>
        isWritten &&
        at > file.at - LONGEST_WAIT &&
        posix.extname(path) === posix.extname(file.path) &&
        isGone(tree, path),
    );
    const isHeld = holdsMostOf((gone.length > 0 && plainTextOf(await file.read())) || '');
    const [from, ...others] = new Set(gone.filter((change) => writesOf(change).some(isHeld)).map(({ path }) => path));
    if (from !== undefined && others.length === 0 && !(await repository.hasEverHad(from)))
      renames.push([from, file.path]);
  }
  return renames;
}

/** Joins the paths that are names of one file. Returns the name that stands for each. */
export function renameGroups(renames: Iterable<readonly [string, string]>): (path: string) => string {
  const parents = new Map<string, string>();
  const rootOf = (path: string): string => {
    let root = path;
    while (parents.has(root)) root = parents.get(root) as string;
    return root;
  };
  for (const [from, to] of renames) if (rootOf(from) !== rootOf(to)) parents.set(rootOf(from), rootOf(to));
  return rootOf;
}
