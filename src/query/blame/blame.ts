// From each line of a file to the prompt that wrote it, and the session that committed it.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { causeOf, isFileFault, plural, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { Repository, type Commit } from '../../base/git/repository.js';
import { readWhole } from '../../base/input-file.js';
import { realPath } from '../../base/paths.js';
import { withCatalog } from '../../catalog/catalog.js';
import { align } from '../../session/edits/align.js';
import type { Line } from '../../session/edits/line.js';
import { linesOf, plain } from '../../session/edits/text.js';
import { committersOf } from './committers.js';
import { BlameContext, type BlameContextOptions, type Credit } from './context.js';
import { readEventsAt } from './events.js';
import { commitsOfFile, isAdded, type FileCommit } from './file-commits.js';
import { findRenamedFrom, findUnrecordedRenames, recordedRenames, renameGroups } from './renames.js';
import { isBinary, plainTextOf, replayFile } from './replay-file.js';

export type LineRange = NonNullable<BlameOptions['lines']>;

export interface BlameOptions extends BlameContextOptions {
  /** A file in the work tree of a Git repository. */
  file: string;
  /** Asks for the file as this commit has it, and not as it is now. */
  revision?: string;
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
  /** All edits that fit the line, if several do or if none is certain. `editedBy` is then the latest, or null. */
  candidates: Credit[];
  committedBy: Credit | null;
}

export interface Blame {
  /** The path starts at the root of the repository. */
  file: string;
  /** The last commit, or that of the revision; null before the first. */
  head: string | null;
  /** Whether the file has the same lines as in that commit. */
  isCommitted: boolean;
  lines: BlamedLine[];
  diagnostics: Diagnostic[];
}

interface AtHead {
  head?: { path: string; blob: string };
  isUntracked: boolean;
}

/** What Git alone knows of a file. */
interface GitFacts extends AtHead {
  names: Set<string>;
  commits: FileCommit[];
}

export async function blameFile(options: BlameOptions): Promise<Blame> {
  const file = realPath(options.file);
  const { repository, path, bytes } = await openFile(file, options);
  const text = plain(bytes.toString());
  const texts = linesOf(text);
  const indexes = indexesOf(options, texts.length);

  // Git works while the sessions are listed and replayed.
  const asked = fileAtHead(repository, path, text);
  const history = asked.then(async (head) => readGitFacts(repository, path, head));
  const blamed = asked.then(async ({ head }) => commitsOfLines(repository, head, texts));
  for (const answer of [history, blamed]) answer.catch(() => undefined);
  return withCatalog(options, async (catalog) => {
    const context = await BlameContext.open(repository, catalog, options);
    const git = await history;
    const version = await creditedLines(context, git, path, bytes, options.revision !== undefined);
    const { commitIds: allIds, isSame } = await blamed;
    context.secrets.learnFromTexts([text]);
    const shown = linesOf(context.secrets.redact(text, { keepLines: true }));
    const commitIds = indexes.map((index) => allIds[index]);
    const committers = await committersOf(await commitsAmong(commitIds, git, repository), context);

    if (git.isUntracked) context.warn(file, 'is not tracked by Git, so its lines have no commit');
    if (commitIds.some((id) => id !== undefined && repository.cutAt.has(id)))
      context.warn(
        file,
        'has lines that may be older than this shallow clone, whose commit is unknown; `git fetch --unshallow` gets it',
      );
    const lines = indexes.map((index): BlamedLine => {
      const [origin, commit] = [version?.[index]?.origin, allIds[index]];
      return {
        line: index + 1,
        text: shown[index] ?? '',
        commit: commit ?? null,
        editedBy: context.editorOf(origin),
        candidates: context.candidatesOf(origin),
        committedBy: committers.get(commit ?? '') ?? null,
      };
    });
    return {
      file: context.secrets.redact(path),
      head: repository.head ?? null,
      isCommitted: isSame && git.head?.path === path,
      lines,
      diagnostics: context.diagnostics(),
    };
  });
}

async function openFile(
  file: string,
  { file: named, revision, signal }: BlameOptions,
): Promise<{ repository: Repository; path: string; bytes: Buffer }> {
  const asText = (bytes: Buffer | undefined): Buffer => {
    if (!bytes) throw new UsageError(`${revision} has no file ${named}`);
    if (isBinary(bytes)) throw new UsageError(`${named} is a binary file, which has no lines to blame`);
    return bytes;
  };
  const working = revision === undefined ? asText(readWorking(file, named)) : undefined;
  // An earlier commit may have folders that are gone.
  let dir = dirname(file);
  while (!existsSync(dir) && dir !== dirname(dir)) dir = dirname(dir);
  const around = await Repository.around(dir, signal);
  const repository = revision === undefined ? around : await around.at(revision);
  const path = relative(repository.root, file).split(sep).join('/');
  const bytes = working ?? asText(await repository.blob((await repository.filesAtHead(path))[0]?.blob));
  return { repository, path, bytes };
}

function readWorking(file: string, named: string): Buffer {
  try {
    if (!statSync(file).isFile()) throw new UsageError(`${named} is not a file; blame takes one file`);
    return readWhole(file);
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

/** The file in the last commit, where it may have had another name. */
async function fileAtHead(repository: Repository, path: string, text: string): Promise<AtHead> {
  const [committed] = await repository.filesAtHead(path);
  if (committed) return { head: { path, blob: committed.blob }, isUntracked: false };
  const staged = (await repository.staged()).find((diff) => diff.path === path);
  const { path: name = path, blob } =
    staged?.before.find((file) => file.blob) ?? (await findRenamedFrom(text, repository)) ?? {};
  return blob === undefined ? { isUntracked: !staged } : { head: { path: name, blob }, isUntracked: false };
}

async function readGitFacts(repository: Repository, path: string, atHead: AtHead): Promise<GitFacts> {
  const names = new Set([path, atHead.head?.path ?? path]);
  return { ...atHead, commits: await commitsOfFile(repository, names), names };
}

/** Gives the commit of each line, and whether they are just the lines of the last commit. */
async function commitsOfLines(
  repository: Repository,
  head: AtHead['head'],
  texts: readonly string[],
): Promise<{ commitIds: (string | undefined)[]; isSame: boolean }> {
  const [blamed, bytes] = await Promise.all([head ? repository.blame(head.path) : [], repository.blob(head?.blob)]);
  // Given the working file itself, `git blame` would pass it through the repository's filters.
  const atHead = linesOf(plainTextOf(bytes) ?? '');
  const alignment = align(atHead, texts);
  return {
    commitIds: alignment.map((index) => blamed[index ?? -1]),
    isSame: atHead.length === texts.length && !alignment.includes(undefined),
  };
}

/** The file's lines with their authors; nothing if no session changed it. */
async function creditedLines(
  context: BlameContext,
  git: GitFacts,
  path: string,
  working: Buffer,
  isOfRevision: boolean,
): Promise<Line[] | undefined> {
  const { repository } = context;
  const newFiles = git.commits
    .filter(isAdded)
    .map(({ path: name, blob, commit }) => ({ path: name, at: commit.authoredAt, read: () => repository.blob(blob) }));
  if (!git.head)
    newFiles.push({ path, at: statSync(join(repository.root, path)).mtimeMs, read: () => Promise.resolve(working) });
  const renames = [...recordedRenames(context), ...(await findUnrecordedRenames(newFiles, context))];
  const groupOf = renameGroups([...renames, ...Array.from(git.names, (name) => [name, path] as const)]);
  const names = new Set([...git.names, ...renames.flat().filter((name) => groupOf(name) === groupOf(path))]);
  const commits = names.size > git.names.size ? await commitsOfFile(repository, names) : git.commits;
  const { events, sessionCommits } = await readEventsAt(names, context);
  if (events.length === 0) return undefined;
  const { replay, committed } = await replayFile({ commits, events, sessionCommits, head: git.head, working }, context);
  if (!isOfRevision) return replay.end(repository.root, path, plain(working.toString()), git.head).lines();
  // A later commit may have the same text by other authors, so the version is that of the commit which made this one.
  const [last] = await repository.commits(['--max-count=1', repository.head ?? ''], [path]);
  return [...committed].find(([file]) => file.commit.id === last?.id && file.path === path)?.[1].version.lines();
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
  const found = await repository.commitsById(others);
  return [...wanted.flatMap((id) => known.get(id) ?? []), ...found];
}
