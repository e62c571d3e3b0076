// Which lines a commit added, and which of its files count towards its share.
import type { Repository } from '../../base/git/repository.js';
import { align, type Alignment } from '../../session/edits/align.js';
import { textsOf, type Line } from '../../session/edits/line.js';
import { linesOf } from '../../session/edits/text.js';
import type { Version } from '../../session/edits/version.js';
import type { FileCommit } from './file-commits.js';
import { plainTextOf } from './replay-file.js';
import { lastNameOf } from './work-trees.js';

/** The lines of a version that are in none of the versions that it was made from. One that was only moved is left out. */
export function addedTo(parents: readonly Version[], version: Version): Line[] {
  return parents.reduce((added, parent) => {
    const [before, after] = [parent.linesApartFrom([version]), version.linesApartFrom([parent])];
    const [alignment, inherited] = [align(textsOf(before), textsOf(after)), new Set(before)];
    const own = new Set(after.filter((line, to) => alignment[to] === undefined && !inherited.has(line)));
    return added.filter((line) => own.has(line));
  }, version.linesApartFrom(parents));
}

/**
 * Counts the lines that Git has not. A merge adds only what none of its parents had, since the rest is counted in the
 * commits that it merges. A text file that is marked `-diff` has lines all the same, as it has for `git blame`.
 */
export async function countTheRest(files: readonly FileCommit[], repository: Repository): Promise<void> {
  const uncounted = files.filter(({ isUncounted, blob }) => isUncounted && blob);
  const marks = await repository.attribute('diff', [...new Set(uncounted.map(({ path }) => path))]);
  const asked = files.filter(
    ({ before, blob, isUncounted, path }) =>
      blob && (before.length > 1 || (isUncounted && marks.get(path) !== 'unspecified')),
  );
  const blobs = repository.blobs(asked.flatMap((file) => [file, ...file.before].flatMap(({ blob }) => blob ?? [])));
  const linesAt = async ({ blob }: { blob?: string }): Promise<string[]> =>
    blob === undefined ? [] : linesOf(plainTextOf((await blobs.next()).value) ?? '');
  for (const file of asked) {
    const texts = await linesAt(file);
    const alignments: Alignment[] = [];
    for (const parent of file.before) alignments.push(align(await linesAt(parent), texts));
    file.added = texts.filter((_, index) => alignments.every((alignment) => alignment[index] === undefined)).length;
  }
  await blobs.next();
}

export type LeftOutReason = 'lock-file' | 'generated';

const LOCK_FILE =
  /\.lock(?:file|b)?$|[.-]lock\.(?:json|ya?ml|hcl)$|^(?:npm-shrinkwrap\.json|go\.(?:work\.)?sum|Package\.resolved|pylock\.toml)$/;

/** Tells why a file's lines are nobody's work. As on GitHub, `-linguist-generated` makes a lock file count. */
export async function leftOutReasons(
  files: readonly FileCommit[],
  repository: Repository,
): Promise<(path: string) => LeftOutReason | undefined> {
  const marks = await repository.attribute('linguist-generated', [...new Set(files.map(({ path }) => path))]);
  return (path) => {
    const mark = marks.get(path);
    if (mark === 'unset' || mark === 'false') return undefined;
    return LOCK_FILE.test(lastNameOf(path)) ? 'lock-file' : mark === 'unspecified' ? undefined : 'generated';
  };
}
