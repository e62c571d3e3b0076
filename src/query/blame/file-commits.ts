// The commits that changed a file, under each name that it has had.
import { uniqueBy } from '../../base/collections.js';
import type { Commit, FileDiff, Repository } from '../../base/git/repository.js';

export interface FileCommit extends FileDiff {
  commit: Commit;
}

export const isAdded = ({ before }: FileDiff): boolean => before.every(({ blob }) => !blob);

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
    const adding = found.filter((file) => file.commit.parents.length > 0 && isAdded(file));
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
