// A secret that is cut off at the end of a title fits no rule and no fingerprint. The whole text shows where it begins.
import { MARKER, MARKER_START } from './marker.js';

const CONTEXT = 24;

/** Both texts are redacted. If `start` ends in the middle of a secret of `whole`, that piece becomes its marker. */
export function hideCutSecret(start: string, whole: string): string {
  const text = whole.replace(/\s+/g, ' ');
  const ending = start.slice(-1024).replace(/\s+/g, ' ');
  for (const { 0: marker, index } of text.matchAll(MARKER)) {
    const before = text.slice(Math.max(0, index - CONTEXT), index);
    const at = before === '' ? -1 : ending.lastIndexOf(before);
    const piece = at < 0 ? '' : ending.slice(at + before.length);
    if (/^\S+$/.test(piece) && !piece.includes(MARKER_START) && !text.includes(before + piece))
      return start.slice(0, -piece.length) + marker;
  }
  return start;
}
