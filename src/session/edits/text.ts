// A file's text: its lines, its digest, and a replacement in it.
import { createHash } from 'node:crypto';
import type { Replacement } from './activity.js';

/** Drops what differs between two checkouts of one file: a BOM, and the CR of each line end. */
export const plain = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');

/** Splits plain text. The last line need not have its end. */
export const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\n$/, '').split('\n'));

export const joined = (lines: readonly string[]): string => (lines.length === 0 ? '' : `${lines.join('\n')}\n`);

function offsetsOf(text: string, part: string): number[] {
  const offsets: number[] = [];
  if (part === '') return text === '' ? [0] : offsets;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) offsets.push(at);
  return offsets;
}

/** Finds where a replacement applies. It gives nothing unless the text has just as many such places as it changed (ASR-050). */
export function placesOf(text: string, { oldText, count, line }: Replacement): number[] | undefined {
  const offsets = offsetsOf(text, oldText);
  if (line === undefined) return offsets.length === count ? offsets : undefined;
  // A hunk consists of whole lines, and says where it is.
  let stated = 0;
  for (let above = 1; above < line && stated < text.length; above++)
    stated = text.indexOf('\n', stated) + 1 || text.length;
  if (text.startsWith(oldText, stated)) return [stated];
  const whole = offsets.filter((at) => at === 0 || text[at - 1] === '\n');
  return whole.length === 1 ? whole : undefined;
}

export function replaced(text: string, replacement: Replacement): string | undefined {
  const places = placesOf(text, replacement);
  if (!places) return undefined;
  const { oldText, newText } = replacement;
  const starts = [0, ...places.map((at) => at + oldText.length)];
  return starts.map((start, index) => text.slice(start, places[index])).join(newText);
}

/** The text from which the replacement would have made this one. */
export function unreplaced(text: string, replacement: Replacement): string | undefined {
  const before = replaced(text, { ...replacement, oldText: replacement.newText, newText: replacement.oldText });
  return before !== undefined && replaced(before, replacement) === text ? before : undefined;
}

/** The digest of a text, of the same kind as `like`. Both are spelled as a `Content` spells them. */
export function digestOf(text: string, like: string): string {
  const [kind = '', hex = ''] = like.split(':');
  const hash = createHash(hex.length === 40 ? 'sha1' : 'sha256');
  if (kind === 'git') hash.update(`blob ${Buffer.byteLength(text)}\0`);
  return `${kind}:${hash.update(text).digest('hex')}`;
}

/** The files that have this plain text, with whatever line ends and BOM. */
export function* spellingsOf(text: string): Generator<string> {
  const lines = text.endsWith('\n') ? text.slice(0, -1) : text;
  for (const bom of ['', '\uFEFF'])
    for (const end of ['\n', '\r\n']) {
      const body = bom + (end === '\n' ? lines : lines.replaceAll('\n', end));
      yield* [body + end, body];
    }
}

/** The file that has this digest and this plain text. */
export function textWithDigest(text: string, digest: string): string | undefined {
  for (const spelling of spellingsOf(text)) if (digestOf(spelling, digest) === digest) return spelling;
  return undefined;
}
