// Runs the replay of one file: its commits and the sessions' steps, in the order of time.
import { sha256 } from '../../base/input-file.js';
import { KiB } from '../../base/limits.js';
import type { TreeFile } from '../../base/git/repository.js';
import { unredacted } from '../../redact/plain-text.js';
import { Replay, WITHIN_SECOND, type Saving } from '../../session/edits/replay.js';
import { plain } from '../../session/edits/text.js';
import type { Version } from '../../session/edits/version.js';
import type { Step } from '../../session/edits/working-copy.js';
import type { Inquiry } from './inquiry.js';
import type { FileCommit } from './lineage.js';

export interface FileHistory {
  /** Oldest first. */
  commits: FileCommit[];
  steps: Step[];
  savings: Saving[];
  /** The file in the last commit, and in the work tree. */
  head?: TreeFile;
  working?: Buffer;
}

export interface Writers {
  replay: Replay;
  /** For each commit since the first step, the file as it left it, and as its parents had it. */
  committed: Map<FileCommit, { version: Version; parents: Version[] }>;
}

/** As Git tells. */
export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8 * KiB).includes(0);

export async function writersOf(history: FileHistory, inquiry: Inquiry): Promise<Writers> {
  const { repository } = inquiry;
  const start = history.steps.reduce((first, { at }) => Math.min(first, at), Infinity);
  const commits = history.commits.filter(({ commit }) => commit.committedAt + WITHIN_SECOND >= start);
  const bases = basesOf(commits, history.head);
  const ids = [...new Set([...bases, ...commits].flatMap(({ blob }) => blob ?? []))];
  const blobs = await repository.blobs(ids);
  if (blobs.size < ids.length)
    inquiry.warn(
      repository.root,
      `lacks earlier versions of ${history.steps[0]?.path}, so some lines may have no credit`,
    );
  const texts = new Map(
    [...blobs].filter(([, bytes]) => !isBinary(bytes)).map(([id, bytes]) => [id, plain(bytes.toString())]),
  );
  const steps = comparable(history, blobs, texts, inquiry);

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
  const committed: Writers['committed'] = new Map();
  const commit = (file: FileCommit): void => {
    const parents = file.before.map(({ blob }) => replay.versionOf(blob) ?? []);
    const version = replay.commit({ ...file, ...file.commit });
    if (version) committed.set(file, { version, parents });
  };
  const timeline = [
    ...steps.map((step) => ({ at: step.at, run: () => replay.step(step) })),
    ...commits.map((file) => ({ at: file.commit.committedAt + WITHIN_SECOND, run: () => commit(file) })),
    ...history.savings.map((saving) => ({ at: saving.at, run: () => replay.save(saving) })),
  ];
  for (const { run } of timeline.sort((a, b) => a.at - b.at)) run();
  return { replay, committed };
}

/** Earlier than the steps of a stream that has no times. */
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

/** The steps with their text as the repository would have it: plain, with its secrets, and in place of a digest. */
function comparable(
  { steps, working }: FileHistory,
  blobs: ReadonlyMap<string, Buffer>,
  texts: ReadonlyMap<string, string>,
  { secrets }: Inquiry,
): Step[] {
  const files = [...blobs.values(), ...(working ? [working] : [])].filter((bytes) => !isBinary(bytes));
  let values: Map<string, string> | undefined;
  const atHand = (): Map<string, string> => (values ??= secrets.learnFromTexts(files.map(String)));
  const restored = (text: string): string => plain(unredacted(text, atHand));

  const byDigest = new Map<string | undefined, string>(Array.from(texts, ([id, text]) => [`git:${id}`, text]));
  if (steps.some((step) => step.kind === 'content' && step.text === undefined))
    for (const bytes of files) byDigest.set(`sha256:${sha256(bytes)}`, bytes.toString());
  for (const step of steps)
    if (step.kind === 'content' && step.digest !== undefined && step.text !== undefined && !byDigest.has(step.digest))
      byDigest.set(step.digest, step.text);

  return steps.map((step): Step => {
    if (step.kind === 'replace') return { ...step, oldText: restored(step.oldText), newText: restored(step.newText) };
    if (step.kind === 'lines') return { ...step, lines: step.lines.map(restored) };
    const text =
      step.kind === 'content' ? (byDigest.get(step.digest) ?? step.text) : 'text' in step ? step.text : undefined;
    return text === undefined ? step : ({ ...step, text: restored(text) } as Step);
  });
}
