// How a side file is redacted: not at all, as JSON, or else as plain text.
import { isUtf8 } from 'node:buffer';
import type { InputFile } from '../../base/input-file.js';
import { KiB, MiB } from '../../base/limits.js';
import { MARKER_LENGTH, MARKER_START } from '../../redact/marker.js';
import { possibleMarkers } from '../../redact/marking.js';
import type { Redactor } from '../../redact/redactor.js';
import { mediaTypeOf } from '../map/media.js';
import { isHistoryFile, isMediaFile } from '../side-files.js';
import { isRedactionOf } from './redaction-of.js';

const WHOLE_JSON_BYTES = 32 * MiB;

/** Those that no text has, in any encoding that extends ASCII. */
const isControl = (byte: number): boolean => byte < 0x08 || (byte > 0x0d && byte < 0x20 && byte !== 0x1b);

/** It begins with a byte order mark, or with text that has a NUL beside each character. */
const isUtf16 = (head: Buffer): boolean =>
  /^(?:\xff\xfe|\xfe\xff|\0?(?:[\s -~]\0){8})/.test(head.toString('latin1', 0, 18)) && mediaTypeOf(head) === undefined;

/** A marker would break an image or an archive. An attachment that is text is redacted like any other. */
export function isUntouched(path: string, file: InputFile): boolean {
  if (!isMediaFile(path)) return false;
  const head = file.read(0, Math.min(file.size, 8 * KiB));
  if (isUtf16(head)) return false;
  if (mediaTypeOf(head) !== undefined || head.filter(isControl).length > Math.max(2, head.length / 50)) return true;
  // Text may have a stray NUL, or another encoding, but hardly both.
  return head.includes(0) && !isUtf8(head.subarray(0, head.findLastIndex((byte) => byte < 0x80) + 1));
}

/** An attachment keeps the name that a person gave it, and so may a file that Kimi does not know. */
export function redactedPath(path: string, redactor: Redactor | undefined): string {
  const isNamedByKimi =
    (isHistoryFile(path) && !path.startsWith('attachments/')) ||
    /^(?:(?:session-meta\/)?state\.json|agents(?:\/[^/]+(?:\/wire\.jsonl)?)?)?$/.test(path);
  const folder = /^(?:attachments\/|agents\/[^/]+\/)?/.exec(path)?.[0] ?? '';
  return redactor && !isNamedByKimi ? folder + redactor.text(path.slice(folder.length)) : path;
}

/** The one among a container's real files that a bundle's path stands for. */
export function realPathOf(path: string, realPaths: () => readonly string[]): string {
  const start = path.indexOf(MARKER_START);
  if (start < 0) return path;
  const marker = path.slice(start, start + MARKER_LENGTH);
  const hasThatSecret = (real: string): boolean =>
    Array.from({ length: real.length - start }, (_, length) => real.slice(start, start + length + 1)).some((piece) =>
      possibleMarkers(piece).includes(marker),
    );
  const fitting = realPaths().filter((real) => isRedactionOf(path, real));
  // Another key's marker cannot be checked, and then only a name that alone fits is taken.
  return fitting.find(hasThatSecret) ?? (fitting.length === 1 ? fitting[0] : undefined) ?? path;
}

export const isWholeJson = (path: string, file: InputFile): boolean =>
  /\.json$/i.test(path) && file.size <= WHOLE_JSON_BYTES;
