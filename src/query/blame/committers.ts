// Which session made each commit.
import { groupBy, uniqueBy } from '../../base/collections.js';
import type { Commit } from '../../base/git/repository.js';
import { isAbsolutePath } from '../../base/recorded-path.js';
import type { KnownSession } from '../../catalog/edits/touched-files.js';
import type { CommitClaim } from '../../session/edits/activity.js';
import { WITHIN_SECOND } from '../../session/edits/replay.js';
import type { BlameContext, Credit, Evidence } from './context.js';

interface Claim extends CommitClaim {
  session: KnownSession;
}

/** Gives credits by commit ID. A commit that no session, or more than one, can be shown to have made is left out. */
export async function committersOf(
  commits: readonly Commit[],
  context: BlameContext,
): Promise<Map<string, Credit | null>> {
  const earlierForms = await earlierFormsOf(commits, context);
  const makers = await makersOf(
    uniqueBy([...commits, ...[...earlierForms.values()].flat()], ({ id }) => id),
    context,
  );
  const credits = new Map<string, Credit | null>();
  for (const { id } of commits) {
    const own = makers.get(id);
    const claim =
      own?.claim ?? soleClaim(earlierForms.get(id)?.flatMap((form) => makers.get(form.id)?.claim ?? []) ?? []);
    if (!claim) continue;
    context.relyOn(claim.session);
    credits.set(id, context.creditOf(claim.author, own?.evidence ?? 'commit-rewrite'));
  }
  return credits;
}

/** By a commit's ID, those that recorded rewrites lead back to and that the repository still has (ASR-047). */
async function earlierFormsOf(
  commits: readonly Commit[],
  { repository, sessions }: BlameContext,
): Promise<Map<string, Commit[]>> {
  const rewrites = sessions.flatMap((session) => session.rewrites);
  const existing = await repository.unambiguous(rewrites.map(({ from }) => from));
  const found = new Map((await repository.commitsById([...existing])).map((commit) => [commit.id, commit]));
  const bySuccessor = groupBy(rewrites, ({ to }) => to);
  const before = (id: string): Commit[] => bySuccessor.get(id)?.flatMap(({ from }) => found.get(from) ?? []) ?? [];
  return new Map(
    commits.map(({ id }) => {
      const forms = new Set(before(id));
      for (const form of forms) for (const earlier of before(form.id)) forms.add(earlier);
      return [id, [...forms].reverse()];
    }),
  );
}

/** By a commit's ID, the claim of the session that made that very commit. */
async function makersOf(
  commits: readonly Commit[],
  context: BlameContext,
): Promise<Map<string, { claim: Claim; evidence: Evidence }>> {
  const { repository, workTrees, sessions } = context;
  const claims = sessions.flatMap((session) =>
    session.claims
      .filter(({ dir }) => workTrees.treeOf(dir) !== undefined)
      .map((claim): Claim => ({ ...claim, session })),
  );
  // A recorded subject has been redacted.
  const subjectsOf = ({ subject }: Commit): string[] => [subject, context.secrets.redact(subject)].map(squeezed);
  const named = (commit: Commit): Claim[] => claims.filter((claim) => matchesId(claim, commit, subjectsOf));
  const timed = (commit: Commit): Claim[] => claims.filter((claim) => matchesTime(claim, commit, subjectsOf));

  const byId = new Map(commits.map((commit) => [commit, named(commit)]));
  const byTime = new Map(commits.map((commit) => [commit, byId.get(commit)?.length ? [] : timed(commit)]));
  const runs = [...byTime.values()].flat();
  const [sure, unreachable, concurrent] = await Promise.all([
    repository.unambiguous([...byId.values()].flat().map(({ id = '' }) => id)),
    repository.unreachable(commits.flatMap((commit) => (byId.get(commit)?.length ? commit.id : []))),
    runs.length === 0 ? [] : repository.commits(['--branches', '--remotes', 'HEAD', ...periodOf(runs)]),
  ]);
  /** A command that makes one commit, during which two were made that fit it, proves neither. */
  const isAlone = (claim: Claim): boolean => {
    const ofCommand = claims.filter(({ run, author }) => run && author.ref === claim.author.ref);
    const fitting = concurrent.filter((other) => timed(other).some((other) => ofCommand.includes(other)));
    const others = fitting.filter((other) => named(other).every(({ from }) => from === claim.from));
    return ofCommand.some(({ run }) => run?.several) || others.length <= ofCommand.length;
  };

  await findUnmappedFolders(commits, subjectsOf, context);
  const makers = new Map<string, { claim: Claim; evidence: Evidence }>();
  for (const commit of commits) {
    // The start of an ID counts only if it means one commit, which a branch or a tag leads to (ASR-049).
    const isSure = ({ id = '' }: Claim): boolean => id === commit.id || (sure.has(id) && !unreachable.has(commit.id));
    const recorded = soleClaim(byId.get(commit)?.filter(isSure) ?? []);
    const claim = recorded ?? soleClaim(byTime.get(commit)?.filter(isAlone) ?? []);
    if (claim) makers.set(commit.id, { claim, evidence: recorded ? 'commit-id' : 'commit-time' });
  }
  return makers;
}

/** A commit's ID gives away a work tree that has been removed, or a clone elsewhere, whose edits need a map. */
async function findUnmappedFolders(
  commits: readonly Commit[],
  subjectsOf: Subjects,
  context: BlameContext,
): Promise<void> {
  const { repository, workTrees, sessions } = context;
  const byPrefix = groupBy(commits, ({ id }) => id.slice(0, SHORTEST_ID));
  const isOfThese = (claim: CommitClaim): boolean =>
    byPrefix.get(claim.id?.slice(0, SHORTEST_ID) ?? '')?.some((commit) => matchesId(claim, commit, subjectsOf)) ??
    false;
  const claims = sessions.flatMap((session) => (session.isSelected ? session.claims.filter(isOfThese) : []));
  for (const folder of new Set(claims.flatMap(({ dir }) => dir ?? []))) {
    const gone = workTrees.ofGoneFolder(folder);
    // A work tree may have lain within another. Unlike a folder of the project, it is in no commit.
    const isUnmapped = gone ? !(await repository.hasEverHad(gone.path)) : workTrees.treeOf(folder) === undefined;
    if (isUnmapped && isAbsolutePath(folder)) context.addUnmappedFolder(folder);
  }
}

const SHORTEST_ID = 7;

type Subjects = (commit: Commit) => string[];

const squeezed = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Tells whether a claim names the commit, as ASR-049 demands. */
function matchesId(claim: CommitClaim, commit: Commit, subjectsOf: Subjects): boolean {
  const { id, action, subject, parents, parentCount } = claim;
  if (id === undefined || !commit.id.startsWith(id)) return false;
  // Any program can print a line like Git's, but only of a commit that was there already.
  if (claim.isFromOutput && commit.committedAt + WITHIN_SECOND < (claim.from ?? 0)) return false;
  return (
    (id === commit.id || (action === 'merge') === commit.parents.length > 1) &&
    (subject === undefined || subjectsOf(commit).includes(squeezed(subject))) &&
    (parents === undefined || parents.join() === commit.parents.join()) &&
    (parentCount ?? commit.parents.length) === commit.parents.length
  );
}

/** Whether a commit was made while the command ran, and is of the kind that the command makes. */
function matchesTime({ run, action, subject, from, to }: CommitClaim, commit: Commit, subjectsOf: Subjects): boolean {
  if (!run || from === undefined || to === undefined) return false;
  const isDuring = (time: number): boolean => time + WITHIN_SECOND >= from && time <= to;
  if (!isDuring(commit.committedAt)) return false;
  // A hook may have added to the message.
  if (subject) return subjectsOf(commit).some((made) => made.includes(squeezed(subject)));
  if (!run.succeeded) {
    const command = squeezed(run.command ?? '');
    return subjectsOf(commit).some((made) => made.length >= SHORTEST_DISTINCTIVE_SUBJECT && command.includes(made));
  }
  switch (action) {
    // A pull also brings in what a server has just merged.
    case 'merge':
      return commit.parents.length > 1 && !commit.subject.startsWith('Merge pull request');
    case 'revert':
      return /^(?:Revert|Reapply) /.test(commit.subject);
    case 'commit':
      return run.several || isDuring(commit.authoredAt);
    case 'rebase':
      return !isDuring(commit.authoredAt);
    default:
      return true;
  }
}

const SHORTEST_DISTINCTIVE_SUBJECT = 8;

function periodOf(claims: readonly CommitClaim[]): string[] {
  const seconds = claims
    .flatMap(({ from = 0, to = 0 }) => [from, to])
    .map((time) => Math.floor(time / 1000))
    .sort((a, b) => a - b);
  return [`--max-age=${seconds[0]}`, `--min-age=${seconds.at(-1)}`];
}

/** The one session's claim. An old fork repeats those of its source, with no mark. */
function soleClaim(claims: readonly Claim[]): Claim | undefined {
  const own = claims.some(({ session }) => !session.mayHoldCopies)
    ? claims.filter(({ session }) => !session.mayHoldCopies)
    : claims;
  // Of commands within one second, the one that spells out the message is the better witness.
  const best = own.some(({ subject }) => subject) ? own.filter(({ subject }) => subject) : own;
  return best.every(({ session }) => session === best[0]?.session) ? best.at(-1) : undefined;
}
