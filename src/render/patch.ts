// A session's edits as a unified diff, under a head that says what it lacks.
import { printable } from '../base/printable.js';
import type { Patch, PatchedFile } from '../query/patch.js';
import type { Hunk } from '../session/patch/hunks.js';

const comment = (text: string): string => `# ${printable(text).replaceAll('\n', ' ')}\n`;

/** Quotes a name as Git does: in the manner of C, with a control character as its bytes in octal. */
function quoted(name: string): string {
  const octal = (character: string): string =>
    Array.from(Buffer.from(character), (byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  const escaped = name.replace(/["\\]/g, '\\$&').replace(/\p{Cc}/gu, octal);
  return escaped === name ? name : `"${escaped}"`;
}

/** The tab tells where a name with spaces ends. */
const side = (prefix: string, path: string): string =>
  `${quoted(`${prefix}/${path}`)}${path.includes(' ') ? '\t' : ''}`;

const hunkText = ({ oldStart, oldLines, newStart, newLines, lines }: Hunk): string =>
  `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n` +
  lines.map((line) => (line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`)).join('');

/**
 * After `diff --git`, paths count from the repository's root, and Git silently skips those outside the current folder.
 * A session may have run in a subfolder, so that form is only for an empty file, which has no other.
 */
function fileText({ path, op, hunks }: PatchedFile): string {
  if (hunks.length === 0)
    return `diff --git ${quoted(`a/${path}`)} ${quoted(`b/${path}`)}\n${op === 'add' ? 'new' : 'deleted'} file mode 100644\n`;
  const [from, to] = [op === 'add' ? '/dev/null' : side('a', path), op === 'delete' ? '/dev/null' : side('b', path)];
  return `--- ${from}\n+++ ${to}\n${hunks.map(hunkText).join('')}`;
}

/** Its lines are the files' own, control characters too. With `forTerminal` those are shown, and it may not apply. */
export function renderPatch({ ref, cwd, files, uncovered, diagnostics }: Patch, { forTerminal = false } = {}): string {
  const isDamaged = diagnostics.some(({ code, severity }) => code !== 'patch' && severity !== 'notice');
  const head = [
    `The edits of ${ref}${cwd === null ? '' : `, in ${cwd}`}.`,
    'What shell commands changed is left out, unless they spell it out.',
    ...(isDamaged ? ['Part of the session could not be read, so edits may be missing.'] : []),
    ...uncovered.map(({ path, reason }) => `Not covered: ${path}: ${reason}.`),
    ...files.flatMap(({ path, caveats }) => caveats.map((caveat) => `${path} ${caveat}.`)),
    ...(files.length === 0 ? ['There is nothing to apply.'] : []),
  ];
  // Git would take the names of the next file for part of an empty file's header.
  const emptyLast = files.toSorted((a, b) => Number(a.hunks.length === 0) - Number(b.hunks.length === 0));
  const text = head.map(comment).join('') + emptyLast.map(fileText).join('');
  return forTerminal ? printable(text) : text;
}
