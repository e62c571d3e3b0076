// The commits that changed a file, under each name that it has had.
import { uniqueBy } from '../../base/collections.js';
import type { Commit, FileDiff, Repository } from '../../base/git/repository.js';

export interface FileCommit extends FileDiff {
  commit: Commit;
}

/** Besides its ancestors, the commits that were amended, rebased or squashed show what the work tree once held. */
export const EVERY_LINE_OF_WORK = ['--branches', '--reflog'];

/** Oldest first. */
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
    const commits = await repository.commits([repository.head, ...EVERY_LINE_OF_WORK], paths);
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

/** Joins the paths that are names of one file. Returns the name that stands for each. */
export function families(renames: Iterable<readonly [string, string]>): (path: string) => string {
  const parents = new Map<string, string>();
  const rootOf = (path: string): string => {
    let root = path;
    while (parents.has(root)) root = parents.get(root) as string;
    return root;
  };
  for (const [from, to] of renames) if (rootOf(from) !== rootOf(to)) parents.set(rootOf(from), rootOf(to));
  return rootOf;
}
