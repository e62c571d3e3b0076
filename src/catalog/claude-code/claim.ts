import { rawLines } from '../../asr/checked-lines.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { asObject, tryParse } from '../../base/json.js';
import type { Visited } from '../../kimi/home/sources.js';

/** Titles, snapshots of files and other bookkeeping may come before the first message. */
const SNIFFED_LINES = 500;

function hasMessage(path: string): boolean {
  for (const { number, bytes } of rawLines(path)) {
    const line = bytes.includes('"parentUuid"') ? asObject(tryParse(bytes.toString())) : undefined;
    if (line?.parentUuid !== undefined && typeof line.uuid === 'string') return true;
    if (number >= SNIFFED_LINES) break;
  }
  return false;
}

/** Only a file that the person has named counts. */
export const isClaudeCodeFile = ({ path, isNamed, has }: Visited): boolean =>
  isNamed && !has && (unlessFileFault(() => hasMessage(path)) ?? false);
