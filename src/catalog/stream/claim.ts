import { basename } from 'node:path';
import { STREAM_LINE_BYTES } from '../../asr/stream.js';
import { isFileFault } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { LF, withoutBom } from '../../base/input-file.js';
import { asObject, tryParse } from '../../base/json.js';
import { KiB } from '../../base/limits.js';
import { JOURNAL } from '../../kimi/home/container.js';
import type { Visited } from '../../kimi/home/sources.js';
import { isBundleFolder } from '../bundle/claim.js';

const SNIFFED_BYTES = 64 * KiB;
/** A header, or, in case that is damaged, a record that only ASR has. */
const SIGNS = /^[^\n]*(?<!\\)"formatVersion"\s*:|(?<!\\)"type"\s*:\s*"(?:tool_call|tool_result|inference|message)"/;

/** Whether it is a stream, or another producer's bundle of them. Other JSON lines in a folder are none of our business. */
export function isStreamInput(visited: Visited): boolean {
  if (visited.has) return isBundleFolder(visited);
  const name = basename(visited.path);
  if ((name === JOURNAL && !visited.isNamed) || /\.annotations\.jsonl(?:\.gz)?$/.test(name)) return false;
  const isJsonLines = /\.jsonl(?:\.gz)?$/.test(name);
  if (!visited.isNamed && !isJsonLines) return false;
  try {
    using file = openLines(visited.path);
    const opening = file.read(0, Math.min(file.size, SNIFFED_BYTES));
    // A header may be long, and have its keys in any order.
    const [header] = isJsonLines && !opening.includes(LF) ? file.lines({ limit: STREAM_LINE_BYTES }) : [];
    const start = withoutBom(header?.bytes ?? opening).toString();
    return SIGNS.test(start) && start.split('\n').some((line, index) => looksLikeRecord(line, index));
  } catch (error) {
    if (!isFileFault(error)) throw error;
    // Its reader says what is wrong with it.
    return isJsonLines;
  }
}

function looksLikeRecord(line: string, index: number): boolean {
  const json = asObject(tryParse(line));
  if (!json) return index === 0 && line.includes('"formatVersion"');
  if (json.type === 'session') return json.formatVersion !== undefined;
  const isMessage = json.type === 'message' && json.role !== undefined;
  return json.id !== undefined && (isMessage || json.type === 'inference' || json.callId !== undefined);
}
