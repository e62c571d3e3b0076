// Replays the files of some commits, to find what is known of each line that they added.
import { groupBy } from '../../base/collections.js';
import type { Commit } from '../../base/git/repository.js';
import type { PromptedTurn } from '../../session/edits/activity.js';
import type { Line } from '../../session/edits/line.js';
import { WITHIN_SECOND } from '../../session/edits/replay.js';
import type { Version } from '../../session/edits/version.js';
import { addedTo } from './added-lines.js';
import type { BlameContext } from './context.js';
import { locator, readEventsAt } from './events.js';
import { BRANCHES_AND_REFLOG, inOrder, isAdded, type FileCommit } from './file-commits.js';
import { findUnrecordedRenames, recordedRenames, renameGroups } from './renames.js';
import { replayFile } from './replay-file.js';

export interface AddedLines {
  lines: Line[];
  /** The file as the commit's parents had it. */
  parents: Version[];
  /** The times at which the whole file was seen. */
  seenAt: readonly number[];
}

export interface Origins {
  /** A file that no session changed has no entry. */
  added: Map<FileCommit, AddedLines>;
  /** The turns of the sessions that were opened, by their IDs. */
  turns: Map<string, PromptedTurn[]>;
}

/** `files` are all that the commits changed, and `asked` those of them whose lines count. */
export async function originsOf(
  commits: readonly Commit[],
  files: readonly FileCommit[],
  asked: readonly FileCommit[],
  context: BlameContext,
): Promise<Origins> {
  const { repository, sessions, workTrees } = context;
  const added: Origins['added'] = new Map();
  const changes = sessions.flatMap(({ changed }) => changed.filter(([path]) => workTrees.ofFile(path)));
  if (changes.length === 0 || asked.length === 0) return { added, turns: new Map() };

  // The commits outside the range also show what the files were like when the sessions changed them.
  const start = changes.reduce((first, [, at]) => Math.min(first, at), Infinity) - WITHIN_SECOND;
  const listed = new Set(commits.map(({ id }) => id));
  const tips = [
    ...BRANCHES_AND_REFLOG,
    ...tipsOf(commits),
    ...(repository.head === undefined ? [] : [repository.head]),
  ];
  const since = await repository.commits([`--max-age=${Math.max(0, Math.floor(start / 1000))}`, ...tips]);
  const diffs = await repository.diffs(since.filter(({ id }) => !listed.has(id)));
  const own = groupBy(files, ({ commit }) => commit.id);
  const all = since.toReversed().flatMap((commit) => own.get(commit.id) ?? inOrder([commit], diffs));

  const known = [
    ...all.flatMap(({ path, before }) => [{ path }, ...before].map((earlier) => [earlier.path, path] as const)),
    ...recordedRenames(context),
  ];
  const [knownGroupOf, wanted] = [renameGroups(known), new Set(asked)];
  const askedGroups = new Set(asked.map(({ path }) => knownGroupOf(path)));
  const newFiles = all
    .filter((file) => isAdded(file) && askedGroups.has(knownGroupOf(file.path)))
    .map(({ path, blob, commit }) => ({ path, at: commit.authoredAt, read: () => repository.blob(blob) }));
  const renames = [...known, ...(await findUnrecordedRenames(newFiles, context))];
  const groupOf = renameGroups(renames);
  const groups = new Set(asked.map(({ path }) => groupOf(path)));
  const names = [...new Set(renames.flat())].filter((path) => groups.has(groupOf(path)));
  const locate = locator(context, names);
  const changed = new Set(changes.flatMap(([path]) => locate(path)?.path ?? []).map(groupOf));
  const { events, sessionCommits, turns } = await readEventsAt(
    names.filter((path) => changed.has(groupOf(path))),
    context,
  );

  const commitsOf = groupBy(all, ({ path }) => groupOf(path));
  for (const [group, ofGroup] of groupBy(events, ({ path }) => groupOf(path))) {
    const history = { commits: commitsOf.get(group) ?? [], events: ofGroup, sessionCommits };
    const { replay, committed } = await replayFile(history, context);
    for (const [file, { version, parents }] of committed)
      if (wanted.has(file)) added.set(file, { lines: addedTo(parents, version), parents, seenAt: replay.seenAt });
  }
  return { added, turns };
}

function tipsOf(commits: readonly Commit[]): string[] {
  const parents = new Set(commits.flatMap((commit) => commit.parents));
  return commits.map(({ id }) => id).filter((id) => !parents.has(id));
}
