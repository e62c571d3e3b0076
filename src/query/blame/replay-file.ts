// Runs the replay of one file: its commits and the sessions' events, in the order of time.
import type { Commit, TreeFile } from '../../base/git/repository.js';
import { sha256 } from '../../base/input-file.js';
import { KiB } from '../../base/limits.js';
import { MARKER_START } from '../../redact/marker.js';
import { unredacted } from '../../redact/plain-text.js';
import { Replay, WITHIN_SECOND } from '../../session/edits/replay.js';
import { digestOf, plain, spellingsOf } from '../../session/edits/text.js';
import { NO_LINES, type Version } from '../../session/edits/version.js';
import type { RepoEvent } from '../../session/edits/working-copy.js';
import type { BlameContext } from './context.js';
import type { SessionCommit } from './events.js';
import type { FileCommit } from './file-commits.js';

export interface FileHistory {
  /** The oldest comes first. */
  commits: FileCommit[];
  events: RepoEvent[];
  sessionCommits: SessionCommit[];
  /** The file in the last commit, and as it is asked about. */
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

/** Gives nothing for a file that is missing or binary. */
export const plainTextOf = (bytes: Buffer | undefined): string | undefined =>
  bytes && !isBinary(bytes) ? plain(bytes.toString()) : undefined;

/** One thing that happened. It is given the text of its blob, which Git hands over only then. */
interface Happening {
  at: number;
  blob?: string;
  run: (text: string | undefined) => void;
}

/** This time is earlier than the events of a stream that has no times. */
const BEFORE_ALL = -2 * WITHIN_SECOND;

export async function replayFile(history: FileHistory, context: BlameContext): Promise<ReplayedFile> {
  const { repository } = context;
  const start = history.events.reduce((first, { at }) => Math.min(first, at), Infinity);
  const commits = history.commits.filter(({ commit }) => commit.committedAt + WITHIN_SECOND >= start);
  const bases = basesOf(commits, history.head);
  const ids = new Set([...bases, ...commits].flatMap(({ blob }) => blob ?? []));
  const events = await comparable(history, ids, context);

  const replay = new Replay(newFileTest(commits, history.working, repository.cutAt));
  const committed: ReplayedFile['committed'] = new Map();
  const ofBase = (base: TreeFile): Happening => ({
    at: BEFORE_ALL,
    blob: base.blob,
    run(text) {
      if (text !== undefined)
        replay.commit({ ...base, before: [], authoredAt: BEFORE_ALL, committedAt: BEFORE_ALL }, text);
    },
  });
  const ofCommit = (file: FileCommit): Happening => ({
    at: file.commit.committedAt + WITHIN_SECOND,
    blob: file.blob,
    run(text = file.blob === undefined ? '' : undefined) {
      if (text === undefined) return;
      const parents = file.before.map(({ blob }) => replay.versionOf(blob) ?? NO_LINES);
      const tree = treeOf(file.commit, history.sessionCommits, context);
      committed.set(file, { version: replay.commit({ ...file, ...file.commit, tree }, text), parents });
    },
  });
  const timeline: Happening[] = [
    ...bases.map(ofBase),
    ...context.commands.discardsOf(history.events).map((each) => ({ at: each.at, run: () => replay.discard(each) })),
    ...events.map(({ event, blob }) => ({
      at: event.at,
      blob,
      run: (text?: string) => replay.apply(text === undefined ? event : ({ ...event, text } as RepoEvent)),
    })),
    ...commits.map(ofCommit),
    ...history.sessionCommits.map(({ tree, to }) => ({
      at: to + WITHIN_SECOND + 1,
      run: () => replay.keepCommitted(tree),
    })),
  ].sort((a, b) => a.at - b.at);

  let [next, isPartial] = [0, false];
  const runUntilBlob = (): void => {
    while (next < timeline.length && timeline[next]?.blob === undefined) timeline[next++]?.run(undefined);
  };
  for await (const bytes of repository.blobs(timeline.flatMap(({ blob }) => blob ?? []))) {
    runUntilBlob();
    isPartial ||= !bytes;
    timeline[next++]?.run(plainTextOf(bytes));
  }
  runUntilBlob();
  if (isPartial)
    context.warn(
      repository.root,
      `lacks earlier versions of ${history.events[0]?.path}, so some lines may have no credit`,
    );
  return { replay, committed };
}

/** The work tree in which a commit was made, if there is only one, or only one in which a session committed then. */
function treeOf(
  { committedAt }: Commit,
  made: readonly SessionCommit[],
  { workTrees }: BlameContext,
): string | undefined {
  const during = made.filter(({ from, to }) => from <= committedAt + WITHIN_SECOND && committedAt <= to);
  const trees = new Set(workTrees.roots.length === 1 ? workTrees.roots : during.map(({ tree }) => tree));
  return trees.size === 1 ? [...trees][0] : undefined;
}

/** Tells whether a write of a text made the file. The first commit is older than it looks if history is cut there, or if the write only shows after it. */
function newFileTest(
  [first, ...later]: readonly FileCommit[],
  working: Buffer | undefined,
  cutAt: ReadonlySet<string>,
): (text: string) => boolean {
  return (text) => {
    if (!first || cutAt.has(first.commit.id)) return !first;
    const digests = new Set(Array.from(spellingsOf(text), (each) => digestOf(each, `git:${first.commit.id}`)));
    const hasIt = ({ blob }: TreeFile): boolean => digests.has(`git:${blob}`);
    return hasIt(first) || !(text === plainTextOf(working) || later.some(hasIt));
  };
}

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

/** The events with their text as the repository would have it: plain, and with its secrets. A digest gets its text or its blob. */
async function comparable(
  { events, working }: FileHistory,
  ids: ReadonlySet<string>,
  { secrets, repository }: BlameContext,
): Promise<{ event: RepoEvent; blob?: string }[]> {
  const contents = events.filter((event) => event.kind === 'content');
  const texts = new Map(contents.flatMap(({ digest, text }) => (digest && text !== undefined ? [[digest, text]] : [])));
  const blobs = new Map<string | undefined, string>(Array.from(ids, (id) => [`git:${id}`, id]));
  const values = new Map<string, string>();
  const needsDigests = contents.some(({ text }) => text === undefined);
  const hasMarkers = events.some((event) => textsIn(event).some((text) => text.includes(MARKER_START)));
  const learn = (bytes: Buffer | undefined, id?: string): void => {
    if (!bytes || isBinary(bytes)) return;
    if (hasMarkers) for (const entry of secrets.learnFromTexts([bytes.toString()])) values.set(...entry);
    if (needsDigests && id === undefined) texts.set(`sha256:${sha256(bytes)}`, bytes.toString());
    else if (needsDigests) blobs.set(`sha256:${sha256(bytes)}`, id as string);
  };
  const asked = needsDigests || hasMarkers ? [...ids] : [];
  let index = 0;
  for await (const bytes of repository.blobs(asked)) learn(bytes, asked[index++]);
  learn(working);

  const restored = (text: string): string => plain(unredacted(text, () => values));
  return events.map((event) => {
    if (event.kind === 'replace')
      return { event: { ...event, oldText: restored(event.oldText), newText: restored(event.newText) } };
    if (event.kind === 'lines') return { event: hasMarkers ? { ...event, lines: event.lines.map(restored) } : event };
    const digest = event.kind === 'content' ? event.digest : undefined;
    const text = texts.get(digest ?? '') ?? textsIn(event)[0];
    return {
      event: text === undefined ? event : ({ ...event, text: restored(text) } as RepoEvent),
      blob: blobs.get(digest),
    };
  });
}

function textsIn(event: RepoEvent): readonly string[] {
  if (event.kind === 'replace') return [event.oldText, event.newText];
  if (event.kind === 'lines') return event.lines;
  return 'text' in event && event.text !== undefined ? [event.text] : [];
}
