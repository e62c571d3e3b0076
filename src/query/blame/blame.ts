// From each line of a file to the prompt that wrote it, and the session that committed it.
import { statSync } from 'node:fs';
import { dirname, relative, sep } from 'node:path';
import { causeOf, isFileFault, plural, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { Repository, type Commit } from '../../base/git/repository.js';
import { readWhole } from '../../base/input-file.js';
import { realPath } from '../../base/paths.js';
import { withCatalog } from '../../catalog/catalog.js';
import { align } from '../../session/edits/align.js';
import { linesOf, plain } from '../../session/edits/text.js';
import type { Version } from '../../session/edits/version.js';
import { committersOf } from './committers.js';
import { BlameContext, type BlameContextOptions, type Credit } from './context.js';
import { movesIn, readEventsAt } from './events.js';
import { commitsOfFile, findRenamedFrom, renameGroups, type FileCommit } from './file-commits.js';
import { isBinary, replayFile } from './replay-file.js';

export type LineRange = NonNullable<BlameOptions['lines']>;

export interface BlameOptions extends BlameContextOptions {
  /** A file in the work tree of a Git repository. */
  file: string;
  /** Asks for these lines only, counted from 1. Without `to`, the range runs to the end. */
  lines?: { from: number; to?: number };
  /** Asks for the lines of these ranges only, and for those of `lines`. */
  ranges?: readonly LineRange[];
}

export interface BlamedLine {
  line: number;
  /** The text has no line end, and its secrets are redacted. */
  text: string;
  /** The commit that `git blame` names; null if the line is not committed. */
  commit: string | null;
  editedBy: Credit | null;
  committedBy: Credit | null;
}

export interface Blame {
  /** The path starts at the root of the repository. */
  file: string;
  /** The last commit; null before the first. */
  head: string | null;
  /** Whether the file has the same lines as in that commit. */
  isCommitted: boolean;
  lines: BlamedLine[];
  diagnostics: Diagnostic[];
}

/** What Git alone knows of a file. */
interface GitFacts {
  names: Set<string>;
  commits: FileCommit[];
  head?: { path: string; blob: string };
  isUntracked: boolean;
  /** Has an entry for each line of the working file. */
  commitIds: (string | undefined)[];
  isCommitted: boolean;
}

export async function blameFile(options: BlameOptions): Promise<Blame> {
  const file = realPath(options.file);
  const working = readWorking(file, options.file);
  const text = plain(working.toString());
  const texts = linesOf(text);
  const indexes = indexesOf(options, texts.length);
  const repository = await Repository.around(dirname(file), options.signal);
  const path = relative(repository.root, file).split(sep).join('/');

  // Git works while the sessions are listed.
  const asked = readGitFacts(repository, path, texts);
  asked.catch(() => undefined);
  return withCatalog(options, async (catalog) => {
    const context = await BlameContext.open(repository, catalog, options);
    const git = await asked;
    const version = await creditedVersion(context, git, path, working);
    context.secrets.learnFromTexts([text]);
    const shown = linesOf(context.secrets.redact(text, { keepLines: true }));
    const commitIds = indexes.map((index) => git.commitIds[index]);
    const committers = await committersOf(await commitsAmong(commitIds, git, repository), context);

    if (git.isUntracked) context.warn(file, 'is not tracked by Git, so its lines have no commit');
    if (commitIds.some((id) => id !== undefined && repository.cutAt.has(id)))
      context.warn(
        file,
        'has lines that may be older than this shallow clone, whose commit is unknown; `git fetch --unshallow` gets it',
      );
    const lines = indexes.map((index): BlamedLine => {
      const [origin, commit] = [version?.[index]?.origin, git.commitIds[index]];
      return {
        line: index + 1,
        text: shown[index] ?? '',
        commit: commit ?? null,
        editedBy: origin ? context.creditOf(origin.author, origin.evidence) : null,
        committedBy: committers.get(commit ?? '') ?? null,
      };
    });
    const { isCommitted } = git;
    return {
      file: context.secrets.redact(path),
      head: repository.head ?? null,
      isCommitted,
      lines,
      diagnostics: context.diagnostics(),
    };
  });
}

function readWorking(file: string, named: string): Buffer {
  try {
    if (!statSync(file).isFile()) throw new UsageError(`${named} is not a file; blame takes one file`);
    const bytes = readWhole(file);
    if (isBinary(bytes)) throw new UsageError(`${named} is a binary file, which has no lines to blame`);
    return bytes;
  } catch (error) {
    throw isFileFault(error) ? new UsageError(`cannot read ${named}: ${causeOf(error)}`) : error;
  }
}

/** Gives the indexes of the lines that were asked for, in order. */
function indexesOf({ file, lines, ranges: more = [] }: BlameOptions, length: number): number[] {
  const ranges = lines ? [lines, ...more] : more;
  for (const { from, to = from } of ranges) {
    if (![from, to].every(Number.isInteger) || from < 1 || to < from)
      throw new UsageError('a range of lines starts at 1 or later, and does not end before it starts');
    if (from > length) throw new UsageError(`${file} has only ${plural(length, 'line')}`);
  }
  const isAsked = (index: number): boolean => ranges.some(({ from, to = length }) => from <= index + 1 && index < to);
  return Array.from({ length }, (_, index) => index).filter((index) => ranges.length === 0 || isAsked(index));
}

async function readGitFacts(repository: Repository, path: string, texts: readonly string[]): Promise<GitFacts> {
  const committed = (await repository.filesAtHead(path))[0]?.blob;
  // It may have been renamed since the last commit.
  const staged = committed === undefined ? (await repository.staged()).find((diff) => diff.path === path) : undefined;
  const earlier =
    staged?.before.find(({ blob }) => blob) ?? (committed ? undefined : await findRenamedFrom(texts, repository));
  const { path: name = path, blob = committed } = earlier ?? {};
  const names = new Set([path, name]);
  const [commits, blamed, blobs] = await Promise.all([
    commitsOfFile(repository, names),
    blob === undefined ? [] : repository.blame(name),
    repository.blobs(blob === undefined ? [] : [blob]),
  ]);
  // Given the working file itself, `git blame` would pass it through the repository's filters.
  const atHead = linesOf(plain(blobs.get(blob ?? '')?.toString() ?? ''));
  const alignment = align(atHead, texts);
  return {
    names,
    commits,
    head: blob === undefined ? undefined : { path: name, blob },
    isUntracked: blob === undefined && !staged,
    commitIds: alignment.map((index) => blamed[index ?? -1]),
    isCommitted: committed !== undefined && atHead.length === texts.length && !alignment.includes(undefined),
  };
}

/** The working file with its authors; nothing if no session changed it. */
async function creditedVersion(
  context: BlameContext,
  git: GitFacts,
  path: string,
  working: Buffer,
): Promise<Version | undefined> {
  const { repository } = context;
  const moves = movesIn(context);
  const groupOf = renameGroups([...moves, ...Array.from(git.names, (name) => [name, path] as const)]);
  const names = new Set([...git.names, ...moves.flat().filter((name) => groupOf(name) === groupOf(path))]);
  const commits = names.size > git.names.size ? await commitsOfFile(repository, names) : git.commits;
  const { events, sessionCommits } = await readEventsAt(names, context);
  if (events.length === 0) return undefined;
  const { replay } = await replayFile({ commits, events, sessionCommits, head: git.head, working }, context);
  return replay.end(repository.root, path, linesOf(plain(working.toString())), git.head?.blob);
}

/** The commits that are known to have introduced these lines. */
async function commitsAmong(
  ids: readonly (string | undefined)[],
  { commits }: GitFacts,
  repository: Repository,
): Promise<Commit[]> {
  const known = new Map(commits.map(({ commit }) => [commit.id, commit]));
  const wanted = [...new Set(ids)].filter((id) => id !== undefined).filter((id) => !repository.cutAt.has(id));
  const others = wanted.filter((id) => !known.has(id));
  const found = others.length === 0 ? [] : await repository.commits(['--no-walk', ...others]);
  return [...wanted.flatMap((id) => known.get(id) ?? []), ...found];
}
