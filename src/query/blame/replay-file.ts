// Runs the replay of one file: its commits and the sessions' events, in the order of time.
import type { TreeFile } from '../../base/git/repository.js';
import { sha256 } from '../../base/input-file.js';
import { KiB } from '../../base/limits.js';
import { unredacted } from '../../redact/plain-text.js';
import { Replay, WITHIN_SECOND, type SessionCommit } from '../../session/edits/replay.js';
import { plain } from '../../session/edits/text.js';
import type { Version } from '../../session/edits/version.js';
import type { RepoEvent } from '../../session/edits/working-copy.js';
import type { BlameContext } from './context.js';
import type { FileCommit } from './file-commits.js';

export interface FileHistory {
  /** The oldest comes first. */
  commits: FileCommit[];
  events: RepoEvent[];
  sessionCommits: SessionCommit[];
  /** The file in the last commit, and in the work tree. */
  head?: TreeFile;
  working?: Buffer;
}

export interface ReplayedFile {
  replay: Replay;
  /** Maps each commit since the first event to the file as it left it, and as its parents had it. */
  committed: Map<FileCommit, { version: Version; parents: Version[] }>;
}

/** Git takes a file for binary by the same test. */
export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8 * KiB).includes(0);

export async function replayFile(history: FileHistory, context: BlameContext): Promise<ReplayedFile> {
  const { repository } = context;
  const start = history.events.reduce((first, { at }) => Math.min(first, at), Infinity);
  const commits = history.commits.filter(({ commit }) => commit.committedAt + WITHIN_SECOND >= start);
  const bases = basesOf(commits, history.head);
  const ids = [...new Set([...bases, ...commits].flatMap(({ blob }) => blob ?? []))];
  const blobs = await repository.blobs(ids);
  if (blobs.size < ids.length)
    context.warn(
      repository.root,
      `lacks earlier versions of ${history.events[0]?.path}, so some lines may have no credit`,
    );
  const texts = new Map(
    [...blobs].filter(([, bytes]) => !isBinary(bytes)).map(([id, bytes]) => [id, plain(bytes.toString())]),
  );
  const events = comparable(history, blobs, texts, context);

  const [first, ...later] = commits;
  const working = history.working && plain(history.working.toString());
  const replay = new Replay({
    textOf: (blob) => texts.get(blob),
    isNewFile(text) {
      if (!first) return true;
      // The first commit is older than it looks if history is cut there, or if the write only shows after it.
      const showsLater = text === working || later.some(({ blob = '' }) => texts.get(blob) === text);
      return !repository.cutAt.has(first.commit.id) && (texts.get(first.blob ?? '') === text || !showsLater);
    },
  });

  for (const base of bases) replay.commit({ ...base, before: [], authoredAt: BEFORE_ALL, committedAt: BEFORE_ALL });
  const committed: ReplayedFile['committed'] = new Map();
  const commit = (file: FileCommit): void => {
    const parents = file.before.map(({ blob }) => replay.versionOf(blob) ?? []);
    const version = replay.commit({ ...file, ...file.commit });
    if (version) committed.set(file, { version, parents });
  };
  const timeline = [
    ...events.map((event) => ({ at: event.at, run: () => replay.apply(event) })),
    ...commits.map((file) => ({ at: file.commit.committedAt + WITHIN_SECOND, run: () => commit(file) })),
    ...history.sessionCommits.map((made) => ({ at: made.at, run: () => replay.keepCommitted(made) })),
  ];
  for (const { run } of timeline.sort((a, b) => a.at - b.at)) run();
  return { replay, committed };
}

/** This time is earlier than the events of a stream that has no times. */
const BEFORE_ALL = -2 * WITHIN_SECOND;

/** The versions that these commits build on and did not make. The one that is needed first comes last. */
function basesOf(commits: readonly FileCommit[], head: TreeFile | undefined): TreeFile[] {
  const met = new Set<string | undefined>([undefined]);
  const bases: TreeFile[] = [];
  for (const { before, blob } of [...commits, { before: head ? [head] : [], blob: undefined }]) {
    for (const file of before) {
      if (!met.has(file.blob)) bases.unshift(file);
      met.add(file.blob);
    }
    met.add(blob);
  }
  return bases;
}

/** The events with their text as the repository would have it: plain, with its secrets, and in place of a digest. */
function comparable(
  { events, working }: FileHistory,
  blobs: ReadonlyMap<string, Buffer>,
  texts: ReadonlyMap<string, string>,
  { secrets }: BlameContext,
): RepoEvent[] {
  const files = [...blobs.values(), ...(working ? [working] : [])].filter((bytes) => !isBinary(bytes));
  let values: Map<string, string> | undefined;
  const secretValues = (): Map<string, string> => (values ??= secrets.learnFromTexts(files.map(String)));
  const restored = (text: string): string => plain(unredacted(text, secretValues));

  const byDigest = new Map<string | undefined, string>(Array.from(texts, ([id, text]) => [`git:${id}`, text]));
  if (events.some((event) => event.kind === 'content' && event.text === undefined))
    for (const bytes of files) byDigest.set(`sha256:${sha256(bytes)}`, bytes.toString());
  for (const event of events)
    if (
      event.kind === 'content' &&
      event.digest !== undefined &&
      event.text !== undefined &&
      !byDigest.has(event.digest)
    )
      byDigest.set(event.digest, event.text);

  return events.map((event): RepoEvent => {
    if (event.kind === 'replace')
      return { ...event, oldText: restored(event.oldText), newText: restored(event.newText) };
    if (event.kind === 'lines') return { ...event, lines: event.lines.map(restored) };
    const text =
      event.kind === 'content' ? (byDigest.get(event.digest) ?? event.text) : 'text' in event ? event.text : undefined;
    return text === undefined ? event : ({ ...event, text: restored(text) } as RepoEvent);
  });
}
