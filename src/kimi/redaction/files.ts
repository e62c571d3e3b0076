// How a side file is redacted: not at all, as JSON, or else as plain text.
import { isUtf8 } from 'node:buffer';
import type { InputFile } from '../../base/input-file.js';
import { KiB, MiB } from '../../base/limits.js';
import { isMediaFile } from '../side-files.js';

const WHOLE_JSON_BYTES = 32 * MiB;

/** An attachment can be text too, and is then redacted like any other. */
export function isUntouched(path: string, file: InputFile): boolean {
  if (!isMediaFile(path)) return false;
  const head = file.read(0, Math.min(file.size, 8 * KiB));
  return head.includes(0) || !isUtf8(head.subarray(0, head.findLastIndex((byte) => byte < 0x80) + 1));
}

export const isWholeJson = (path: string, file: InputFile): boolean =>
  /\.json$/i.test(path) && file.size <= WHOLE_JSON_BYTES;
