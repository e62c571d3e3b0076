// Commits, each with the sessions and prompts behind it.
import { groupBy, sum } from '../../base/collections.js';
import { UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { Repository, type Commit } from '../../base/git/repository.js';
import { realPath } from '../../base/paths.js';
import { toTimestamp } from '../../base/time.js';
import { withCatalog } from '../../catalog/catalog.js';
import { align } from '../../session/edits/align.js';
import { WITHIN_SECOND } from '../../session/edits/replay.js';
import { linesOf, plain } from '../../session/edits/text.js';
import { textsOf, type Origin } from '../../session/edits/version.js';
import { committersOf } from './committers.js';
import { BlameContext, type BlameContextOptions, type Credit } from './context.js';
import { locator, movesIn, readEventsAt } from './events.js';
import { BRANCHES_AND_REFLOG, inOrder, renameGroups, type FileCommit } from './file-commits.js';
import { isBinary, replayFile } from './replay-file.js';

export interface LogOptions extends BlameContextOptions {
  /** A folder in the repository's work tree; the current one by default. */
  directory?: string;
  /** Revisions and ranges as Git takes them, such as `main..HEAD`. By default, `HEAD` and all before it. */
  range?: string | readonly string[];
  /** Asks for only this many of the newest commits. */
  limit?: number;
}

export interface LoggedCommit {
  id: string;
  subject: string;
  committedAt: string | null;
  committedBy: Credit | null;
  /** The lines that it added, and those of them that an agent is known to have written. */
  lines: { credited: number; total: number };
  /** One for each prompt behind those lines, oldest first: the first of its edits, and the lines of them all. */
  credits: (Credit & { lines: number })[];
}

export interface CommitLog {
  /** The newest comes first. */
  commits: LoggedCommit[];
  diagnostics: Diagnostic[];
}

export async function logCommits(options: LogOptions = {}): Promise<CommitLog> {
  const repository = await Repository.around(realPath(options.directory ?? '.'), options.signal);
  const commits = await selected(repository, options);
  const files = inOrder(commits, await repository.diffs(commits, { counts: true }));
  await countMerged(files, repository);

  return withCatalog(options, async (catalog) => {
    const context = await BlameContext.open(repository, catalog, options);
    const origins = await originsOf(commits, files, context);
    context.secrets.learnFromTexts(commits.map(({ subject }) => subject));
    const committers = await committersOf(commits, context);
    const filesOf = groupBy(files, ({ commit }) => commit);
    for (const { id } of commits.filter((commit) => repository.cutAt.has(commit.id)))
      context.warn(
        repository.root,
        `is a shallow clone, so ${id.slice(0, 7)} seems to add every line; \`git fetch --unshallow\` gets the rest`,
      );

    const logged = commits.map((commit): LoggedCommit => {
      const credits = byPrompt(
        (origins.get(commit) ?? []).flatMap(({ author, evidence }) => context.creditOf(author, evidence) ?? []),
      );
      return {
        id: commit.id,
        subject: context.secrets.redact(commit.subject),
        committedAt: toTimestamp(commit.committedAt) ?? null,
        committedBy: committers.get(commit.id) ?? null,
        lines: {
          credited: sum(credits, ({ lines }) => lines),
          total: sum(filesOf.get(commit) ?? [], ({ added = 0 }) => added),
        },
        credits,
      };
    });
    return { commits: logged, diagnostics: context.diagnostics() };
  });
}

async function selected(repository: Repository, { range = [], limit }: LogOptions): Promise<Commit[]> {
  const revisions = [range].flat();
  const odd = revisions.find((revision) => /^-|^$|\0/.test(revision));
  if (odd !== undefined)
    throw new UsageError(`${JSON.stringify(odd)} is not a revision or a range, such as main..HEAD`);
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0))
    throw new UsageError('--limit must be a whole number from 1');
  if (revisions.length === 0 && repository.head === undefined)
    throw new UsageError(`${repository.root} has no commits yet`);
  return repository.commits([
    ...(limit ? [`--max-count=${limit}`] : []),
    ...(revisions.length > 0 ? revisions : ['HEAD']),
  ]);
}

/** Which lines of a text are in none of the texts that it was made from. */
function addedTo(parents: readonly (readonly string[])[], texts: readonly string[]): boolean[] {
  const alignments = parents.map((parent) => align(parent, texts));
  return texts.map((_, index) => alignments.every((alignment) => alignment[index] === undefined));
}

/** A merge adds only what none of its parents had. The rest is counted in the commits that it merges. */
async function countMerged(files: readonly FileCommit[], repository: Repository): Promise<void> {
  const merged = files.filter(({ before }) => before.length > 1);
  const blobs = await repository.blobs(
    merged.flatMap((file) => [file, ...file.before].flatMap(({ blob }) => blob ?? [])),
  );
  const textsAt = ({ blob = '' }: { blob?: string }): string[] => {
    const bytes = blobs.get(blob);
    return bytes && !isBinary(bytes) ? linesOf(plain(bytes.toString())) : [];
  };
  for (const file of merged) file.added = addedTo(file.before.map(textsAt), textsAt(file)).filter(Boolean).length;
}

/** Finds, for each commit, the origin of every added line that has one. */
async function originsOf(
  commits: readonly Commit[],
  files: readonly FileCommit[],
  context: BlameContext,
): Promise<Map<Commit, Origin[]>> {
  const { repository, sessions, workTrees } = context;
  const origins = new Map<Commit, Origin[]>();
  const changes = sessions.flatMap(({ changed }) => changed.filter(([path]) => workTrees.ofFile(path)));
  if (changes.length === 0 || commits.length === 0) return origins;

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

  const renames = all.flatMap(({ path, before }) =>
    [{ path }, ...before].map((earlier) => [earlier.path, path] as const),
  );
  const moves = movesIn(context);
  const groupOf = renameGroups([...renames, ...moves]);
  const asked = new Set(files.filter(({ added }) => added).map(({ path }) => groupOf(path)));
  const names = [...new Set([...renames, ...moves].flat())].filter((path) => asked.has(groupOf(path)));
  const locate = locator(context, names);
  const changed = new Set(changes.flatMap(([path]) => locate(path)?.path ?? []).map(groupOf));
  const { events, sessionCommits } = await readEventsAt(
    names.filter((path) => changed.has(groupOf(path))),
    context,
  );

  const commitsOf = groupBy(all, ({ path }) => groupOf(path));
  for (const [group, own] of groupBy(events, ({ path }) => groupOf(path))) {
    const { committed } = await replayFile(
      { commits: commitsOf.get(group) ?? [], events: own, sessionCommits },
      context,
    );
    for (const [{ commit, added = 0 }, { version, parents }] of committed) {
      if (added === 0) continue;
      const [isAdded, inherited] = [addedTo(parents.map(textsOf), textsOf(version)), new Set(parents.flat())];
      const found = version.flatMap((line, index) =>
        isAdded[index] && !inherited.has(line) ? (line.origin ?? []) : [],
      );
      // Git's diff may be a little shorter than ours.
      origins.set(commit, (origins.get(commit) ?? []).concat(found.slice(0, added)));
    }
  }
  return origins;
}

function tipsOf(commits: readonly Commit[]): string[] {
  const parents = new Set(commits.flatMap((commit) => commit.parents));
  return commits.map(({ id }) => id).filter((id) => !parents.has(id));
}

function byPrompt(credits: readonly Credit[]): LoggedCommit['credits'] {
  const inTime = credits.toSorted((a, b) => Date.parse(a.ts ?? '') - Date.parse(b.ts ?? '') || 0);
  const groups = groupBy(inTime, ({ sessionId, turn }) => turn ?? sessionId);
  return Array.from(groups.values(), (group) => ({ ...(group[0] as Credit), lines: group.length }));
}
