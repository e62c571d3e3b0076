// The commits that changed a file, under each name that it has had.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { uniqueBy } from '../../base/collections.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import type { Commit, FileDiff, Repository, TreeFile } from '../../base/git/repository.js';
import { isDistinctive } from '../../session/edits/distinctive.js';
import { linesOf, plain } from '../../session/edits/text.js';

export interface FileCommit extends FileDiff {
  commit: Commit;
}

/** Besides its ancestors, the commits that were amended, rebased or squashed show what the work tree once held. */
export const BRANCHES_AND_REFLOG = ['--branches', '--reflog'];

/** Lists the commits' changes to files, oldest first. */
export function inOrder(commits: readonly Commit[], diffs: ReadonlyMap<string, FileDiff[]>): FileCommit[] {
  const all = commits
    .toReversed()
    .flatMap((commit) => diffs.get(commit.id)?.map((diff) => ({ ...diff, commit })) ?? []);
  return all.sort((a, b) => a.commit.committedAt - b.commit.committedAt);
}

/** `names` gains the earlier names that are found. */
export async function commitsOfFile(repository: Repository, names: Set<string>): Promise<FileCommit[]> {
  if (repository.head === undefined) return [];
  for (;;) {
    const paths = [...names];
    const commits = await repository.commits([repository.head, ...BRANCHES_AND_REFLOG], paths);
    const found = inOrder(commits, await repository.diffs(commits, { paths }));
    // Only all that a commit changed shows whether it added the file or renamed another.
    const adding = found.filter(({ before, commit }) => commit.parents.length > 0 && before.every(({ blob }) => !blob));
    const whole = await repository.diffs(
      uniqueBy(
        adding.map(({ commit }) => commit),
        ({ id }) => id,
      ),
    );
    for (const { commit, path } of adding)
      for (const earlier of whole.get(commit.id)?.find((diff) => diff.path === path)?.before ?? [])
        names.add(earlier.path);
    if (names.size === paths.length) return found;
  }
}

/** A sparse checkout lacks more files than this, and there it does not suggest a rename. */
const MOST_MISSING = 200;

/** The committed file that these lines were renamed from: it is gone, and most of its distinctive lines are here. */
export async function findRenamedFrom(
  texts: readonly string[],
  repository: Repository,
): Promise<Required<TreeFile> | undefined> {
  const isGone = ({ path }: TreeFile): boolean => !unlessFileFault(() => lstatSync(join(repository.root, path)));
  const gone = (await repository.filesAtHead()).filter(isGone);
  const blobs = await repository.blobs(gone.length > MOST_MISSING ? [] : gone.map(({ blob }) => blob));
  const present = new Set(texts);
  const alike = gone.filter(({ blob }) => {
    const lines = linesOf(plain(blobs.get(blob)?.toString() ?? '')).filter(isDistinctive);
    return 2 * lines.filter((line) => present.has(line)).length > lines.length;
  });
  return alike.length === 1 ? alike[0] : undefined;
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
