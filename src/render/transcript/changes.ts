// A change to a file as the lines of a diff.
import { diffLines, structuredPatch } from 'diff';
import type { AnyFileChange } from '../../session/edits/record-events.js';
import { changeText } from '../../session/notes.js';

export interface Diff {
  /** Each begins as in a unified diff. */
  lines: string[];
  path?: string;
}

export interface ChangeText extends Diff {
  title: string;
}

const MOST_EDITS = 1000;

/** Shows whichever evidence the record has: a patch, replacements, or the file's states. */
export function describeChange(change: AnyFileChange): ChangeText {
  const { path, op, patch, edits = [] } = change;
  const shown = (lines: string[], remark = ''): ChangeText => ({ title: changeText(change) + remark, lines, path });
  if (patch) return shown(hunksOf(patch));
  if (edits.length > 0)
    return shown(edits.flatMap(({ oldText, newText }, at) => [...(at > 0 ? ['@@'] : []), ...diffOf(oldText, newText)]));
  const before = change.before?.text ?? (op === 'add' ? '' : undefined);
  const after = change.after?.text ?? (op === 'delete' ? '' : undefined);
  if (before !== undefined && after !== undefined) return shown(changedPartsOf(before, after));
  const known = after ?? before;
  // With one state alone, no line is known to be new or gone.
  return known
    ? shown(diffOf(known, known), `; only its text ${after === undefined ? 'before' : 'afterwards'} is recorded`)
    : shown([]);
}

/** The lines that name the file would look like a removed and an added one, and the title says what they do. */
function hunksOf(patch: string): string[] {
  const lines = patch.replace(/\r?\n$/, '').split(/\r?\n/);
  const first = lines.findIndex((line) => line.startsWith('@@'));
  return lines.filter((line, at) => at >= first || !/^(?:--- |\+\+\+ |diff --git |index )/.test(line));
}

function changedPartsOf(before: string, after: string): string[] {
  if (before === '' || after === '') return diffOf(before, after);
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MOST_EDITS });
  return (
    patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ]) ?? diffOf(before, after)
  );
}

export function diffOf(before: string, after: string): string[] {
  const ended = (text: string): string => (text === '' || text.endsWith('\n') ? text : `${text}\n`);
  const whole = [
    { removed: true, added: false, value: ended(before) },
    { removed: false, added: true, value: ended(after) },
  ];
  const changes = diffLines(ended(before), ended(after), { maxEditLength: MOST_EDITS }) ?? whole;
  return changes.flatMap(({ added, removed, value }) =>
    value
      .split('\n')
      .slice(0, -1)
      .map((line) => `${added ? '+' : removed ? '-' : ' '}${line}`),
  );
}
