// What stands in a secret's place.
import { KiB } from '../base/limits.js';

export const MARKER = /\[REDACTED:[0-9a-f]{8}\]/g;
export const MARKER_START = '[REDACTED:';
export const MARKER_LENGTH = MARKER_START.length + 9;

/** Stands for the digest of a file that held a password, by which a guess could be tested. It is no secret's marker. */
export const HIDDEN_DIGEST = '[REDACTED:00000000]';
export const DIGEST_KIND = 'file-digest';

export const markerOfDigest = (hex: string): string => `${MARKER_START}${hex.slice(0, 8)}]`;
export const digitsOf = (marker: string): string => marker.slice(MARKER_START.length, -1);

/** A marker as a person writes it, whole or by its digits. Nothing for any other text. */
export function parseMarker(text: string): string | undefined {
  const digits = /^\[?(?:REDACTED:)?([0-9a-f]{8})\]?$/i.exec(text.trim())?.[1];
  return digits && markerOfDigest(digits.toLowerCase());
}

/** In UTF-16, read as bytes, a NUL follows each character. */
export const widened = (text: string): string => Array.from(text).join('\0');
export const WIDE_MARKER = new RegExp(String.raw`\[\0${widened('REDACTED:')}(?:\0[0-9a-f]){8}\0\]`, 'g');
export const narrowed = (text: string): string => text.replaceAll('\0', '');

/** Each chunk, and then the bytes on both sides of its border with those before it. */
export function* withBorders(chunks: Iterable<Buffer>, reach = KiB): Generator<Buffer> {
  let before = Buffer.alloc(0);
  for (const chunk of chunks) {
    const border = before.length > 0 ? Buffer.concat([before, chunk.subarray(0, reach)]) : undefined;
    before = Buffer.concat([chunk.length < reach ? before : Buffer.alloc(0), chunk.subarray(-reach)]).subarray(-reach);
    yield chunk;
    if (border) yield border;
  }
}

/** A search that starts with a rare character is quick, and `[` is not one. */
const WORDS = [
  { word: Buffer.from(MARKER_START.slice(1)), width: 1 },
  { word: Buffer.from(widened(MARKER_START.slice(1))), width: 2 },
];

export function markersIn(chunks: Iterable<Buffer>): Set<string> {
  const markers = new Set<string>();
  for (const bytes of withBorders(chunks, 2 * MARKER_LENGTH))
    for (const { word, width } of WORDS)
      for (let at = bytes.indexOf(word, width); at > 0; at = bytes.indexOf(word, at + 1)) {
        const text = bytes.toString('latin1', at - width, at + (MARKER_LENGTH - 1) * width);
        const marker = narrowed(text).match(MARKER)?.[0];
        if (marker && marker !== HIDDEN_DIGEST) markers.add(marker);
      }
  return markers;
}
