// A unified diff as changes: one that a record holds, or one that a command gives to `git apply` or `patch`.
import type { StructuredPatch, StructuredPatchHunk } from 'diff';
import { parsePatch } from 'diff/lib/patch/parse.js';
import { pathFrom, type Step } from '../../base/shell/steps.js';
import type { Change, CommandChange, Replacement } from './activity.js';

/** Text that is no unified diff has no files. */
function filesIn(diff: string): StructuredPatch[] {
  try {
    return parsePatch(diff);
  } catch {
    return [];
  }
}

export const replacementsIn = (diff: string): Change[] =>
  filesIn(diff).flatMap(({ hunks }) => hunks.map(replacementOf));

function replacementOf({ lines, newStart }: StructuredPatchHunk): Change & Replacement {
  const side = (other: string): string =>
    lines
      .map((line, index) =>
        line.startsWith(other) || line.startsWith('\\')
          ? ''
          : line.slice(1) + (lines[index + 1]?.startsWith('\\') ? '' : '\n'),
      )
      .join('');
  return { kind: 'replace', oldText: side('+'), newText: side('-'), count: 1, line: newStart };
}

/** With any other option, such as `--check` or `-R`, the diff may not be what happens to the files. */
const PLAIN_OPTION =
  /^(?:-[3vqsNufltE]+|--(?:3way|index|verbose|quiet|silent|recount|unidiff-zero|whitespace=.*|ignore-(?:whitespace|space-change)|forward|unified|force|batch|no-backup-if-mismatch|fuzz=\d+))$/;

/** `textOf` gives the text of a file that the step names, or for `-` what it reads. */
export function changesByDiff(
  { name, args, dir }: Step,
  textOf: (word: string) => string | undefined,
): CommandChange[] {
  const operands: string[] = [];
  let [source, strip]: [string?, number?] = [undefined, name === 'patch' ? undefined : 1];
  for (let at = 0; at < args.length; at++) {
    const word = args[at];
    if (word === undefined) return [];
    if (/^(?:-p|--strip=)\d*$/.test(word)) strip = Number(/\d+/.exec(word)?.[0] ?? args[++at]);
    else if (word === '-i') source = args[++at] ?? '';
    else if (word === '-' || !word.startsWith('-')) operands.push(word);
    else if (!PLAIN_OPTION.test(word)) return [];
  }
  // `patch` may be told which file to change, whatever the diff calls it.
  const target = name === 'patch' ? operands.shift() : undefined;
  const diff = operands.length > 1 ? undefined : textOf(source ?? operands[0] ?? '-');
  const pathOf = (named: string | undefined): string | undefined =>
    pathFrom(
      dir,
      target ??
        named
          ?.split('/')
          .slice(strip ?? -1)
          .join('/'),
    );

  return filesIn(diff ?? '').flatMap(({ oldFileName, newFileName, hunks, isRename, isCopy }): CommandChange[] => {
    const [from, path] = [pathOf(oldFileName), pathOf(newFileName)];
    if (newFileName === '/dev/null') return from === undefined ? [] : [{ kind: 'delete', path: from }];
    if (path === undefined) return [];
    const replacements = hunks.map((hunk) => ({ ...replacementOf(hunk), path }));
    if (oldFileName === '/dev/null')
      return [{ kind: 'write', path, text: replacements[0]?.newText ?? '', existed: false, mayRepeatOnlyKnown: true }];
    const isCarried = (isRename === true || isCopy === true) && from !== undefined;
    return [...(isCarried ? [{ kind: isCopy ? 'copy' : 'move', from, path } as const] : []), ...replacements];
  });
}
