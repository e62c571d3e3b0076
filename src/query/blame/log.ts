// Commits, each with the sessions and prompts behind it.
import { groupBy, sum } from '../../base/collections.js';
import { UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { Repository, type Commit, type Paths } from '../../base/git/repository.js';
import { realPath } from '../../base/paths.js';
import { toTimestamp } from '../../base/time.js';
import { withCatalog } from '../../catalog/catalog.js';
import type { Author } from '../../session/edits/activity.js';
import type { Origin } from '../../session/edits/line.js';
import { WITHIN_SECOND } from '../../session/edits/replay.js';
import { countTheRest, leftOutReasons, type LeftOutReason } from './added-lines.js';
import { beginningOf } from './beginnings.js';
import { committersOf } from './committers.js';
import { BlameContext, type BlameContextOptions, type Credit } from './context.js';
import { locator } from './events.js';
import { inOrder, type FileCommit } from './file-commits.js';
import { originsOf, type AddedLines, type Origins } from './origins.js';

export interface LogOptions extends BlameContextOptions {
  /** A folder in the repository's work tree; the current one by default. */
  directory?: string;
  /** Revisions and ranges as Git takes them, such as `main..HEAD`. By default, `HEAD` and all before it. */
  range?: string | readonly string[];
  /** Asks only for the commits and lines of these pathspecs, which Git reads in `directory`. */
  paths?: readonly string[];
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
  /** Of the other lines: those that may have come from an agent's command, and those that have only candidates. */
  uncredited: { possible: number; undecided: number };
  /** The files whose added lines are in none of these counts. */
  leftOut: { path: string; lines: number; reason: LeftOutReason }[];
  /** One for each prompt behind the credited lines, oldest first: the first of its edits, and the lines of them all. */
  credits: (Credit & { lines: number })[];
  /** The prompts that began this work in its sessions, where those have no line of their own in it. */
  begunBy: Author[];
}

export interface CommitLog {
  /** The newest comes first. */
  commits: LoggedCommit[];
  diagnostics: Diagnostic[];
}

export async function logCommits(options: LogOptions = {}): Promise<CommitLog> {
  const dir = realPath(options.directory ?? '.');
  const repository = await Repository.around(dir, options.signal);
  const paths = options.paths?.length ? { dir, patterns: options.paths } : undefined;
  const commits = await selected(repository, options, paths);
  const files = inOrder(commits, await repository.diffs(commits, { counts: true }));
  // Asked with the paths, Git would take a file that was renamed into them for a new one.
  const within = paths && (await repository.diffs(commits, { paths }));
  const named = files.filter(
    ({ commit, path }) => !within || within.get(commit.id)?.some((diff) => diff.path === path),
  );
  await countTheRest(named, repository);
  const adding = named.filter(({ added }) => added);
  const reasonFor = await leftOutReasons(adding, repository);
  const counted = adding.filter(({ path }) => !reasonFor(path));
  const startOf = await startTimes(commits, repository);

  return withCatalog(options, async (catalog) => {
    const context = await BlameContext.open(repository, catalog, options);
    const origins = await originsOf(commits, files, counted, context);
    context.secrets.learnFromTexts(commits.map(({ subject }) => subject));
    const committers = await committersOf(commits, context);
    const filesOf = groupBy(adding, ({ commit }) => commit);
    for (const { id } of commits.filter((commit) => repository.cutAt.has(commit.id)))
      context.warn(
        repository.root,
        `is a shallow clone, so ${id.slice(0, 7)} seems to add every line; \`git fetch --unshallow\` gets the rest`,
      );

    const logged = commits.map((commit): LoggedCommit => {
      const all = filesOf.get(commit) ?? [];
      const own = all.filter(({ path }) => !reasonFor(path));
      const shares = own.map((file) => shareOf(file, origins.added.get(file), startOf(commit), context));
      const credits = byPrompt(
        shares.flatMap((share) => share.credited.flatMap((origin) => context.editorOf(origin) ?? [])),
      );
      return {
        id: commit.id,
        subject: context.secrets.redact(commit.subject),
        committedAt: toTimestamp(commit.committedAt) ?? null,
        committedBy: committers.get(commit.id) ?? null,
        lines: { credited: sum(credits, ({ lines }) => lines), total: sum(own, ({ added = 0 }) => added) },
        uncredited: {
          possible: sum(shares, (share) => share.possible),
          undecided: sum(shares, (share) => share.undecided),
        },
        leftOut: all.flatMap(({ path, added = 0 }) => {
          const reason = reasonFor(path);
          return reason ? { path: context.secrets.redact(path), lines: added, reason } : [];
        }),
        credits,
        begunBy: beginnings(credits, own, origins, context),
      };
    });
    return { commits: logged, diagnostics: context.diagnostics() };
  });
}

async function selected(repository: Repository, options: LogOptions, paths: Paths | undefined): Promise<Commit[]> {
  const { range = [], limit } = options;
  const revisions = [range].flat();
  const isOdd = (word: unknown): boolean => typeof word !== 'string' || /^-|^$|\0/.test(word);
  const [oddRevision, oddPath] = [revisions.find(isOdd), options.paths?.find(isOdd)];
  if (oddRevision !== undefined)
    throw new UsageError(`${JSON.stringify(oddRevision)} is not a revision or a range, such as main..HEAD`);
  if (oddPath !== undefined)
    throw new UsageError(
      `${JSON.stringify(oddPath)} is not a revision or a path; options go before --, and a file named -x is written ./-x`,
    );
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0))
    throw new UsageError('--limit must be a whole number from 1');
  if (revisions.length === 0 && repository.head === undefined)
    throw new UsageError(`${repository.root} has no commits yet`);
  return repository.commits(
    [...(limit ? [`--max-count=${limit}`] : []), ...(revisions.length > 0 ? revisions : ['HEAD'])],
    paths,
  );
}

/** Tells when the work of a commit can have begun, which is taken to be when its first parent was made. */
async function startTimes(commits: readonly Commit[], repository: Repository): Promise<(commit: Commit) => number> {
  const times = new Map<string | undefined, number>(commits.map(({ id, authoredAt }) => [id, authoredAt]));
  const outside = new Set(commits.flatMap(({ parents }) => parents.slice(0, 1)).filter((id) => !times.has(id)));
  for (const { id, authoredAt } of await repository.commitsById([...outside])) times.set(id, authoredAt);
  return ({ parents }) => (times.get(parents[0]) ?? -Infinity) + WITHIN_SECOND;
}

/** Sorts the lines that a commit added to a file. A line changed at some time after the file was last seen without it. */
function shareOf(
  { path, commit, added = 0 }: FileCommit,
  replayed: AddedLines | undefined,
  start: number,
  { commands }: BlameContext,
): { credited: Origin[]; undecided: number; possible: number } {
  if (!replayed) {
    const isPossible = commands.mayHaveWritten(path, start, commit.authoredAt + WITHIN_SECOND);
    return { credited: [], undecided: 0, possible: isPossible ? added : 0 };
  }
  const { lines, seenAt } = replayed;
  const origins = lines.flatMap(({ origin }) => origin ?? []);
  const unknown = groupBy(
    lines.filter(({ origin }) => !origin),
    ({ since }) => since,
  );
  const possible = sum(unknown, ([since, { length }]) => {
    const from = Math.max(seenAt.findLast((at) => at < since) ?? -Infinity, start < since ? start : -Infinity);
    return since > 0 && commands.mayHaveWritten(path, from, since) ? length : 0;
  });
  // Git's diff may be a little shorter than ours.
  const credited = origins.filter(({ isUndecided }) => !isUndecided).slice(0, added);
  const undecided = Math.min(origins.length, added) - credited.length;
  return { credited, undecided, possible: Math.min(possible, added - credited.length - undecided) };
}

function byPrompt(credits: readonly Credit[]): LoggedCommit['credits'] {
  const inTime = credits.toSorted((a, b) => Date.parse(a.ts ?? '') - Date.parse(b.ts ?? '') || 0);
  const groups = groupBy(inTime, ({ sessionId, turn }) => turn ?? sessionId);
  return Array.from(groups.values(), (group) => ({ ...(group[0] as Credit), lines: group.length }));
}

function beginnings(
  credits: readonly Credit[],
  files: readonly FileCommit[],
  { added, turns }: Origins,
  context: BlameContext,
): Author[] {
  const locate = locator(
    context,
    files.flatMap((file) => [file, ...file.before].map(({ path }) => path)),
  );
  const parents = files.flatMap((file) => added.get(file)?.parents ?? []);
  const work = {
    credited: new Set(credits.map(({ turn }) => turn)),
    hasLanded: (turn: string | null) =>
      parents.some(({ blocks }) =>
        blocks.some(({ lines }) => lines.some(({ origin }) => origin?.author.turn === turn)),
      ),
    hasFile: (recorded: string) => locate(recorded) !== undefined,
  };
  return [...new Set(credits.map(({ sessionId }) => sessionId))].flatMap((session) => {
    const author = beginningOf(turns.get(session) ?? [], work);
    return (author && context.shown(author)) ?? [];
  });
}
