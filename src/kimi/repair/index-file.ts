// Lines of session_index.jsonl that Kimi cannot read. It skips them in silence, and before 0.33 loses their sessions.
import { join } from 'node:path';
import { InputFile } from '../../base/input-file.js';
import { isObject, tryParse } from '../../base/json.js';
import { entryAt } from '../../base/paths.js';
import { INDEX_FILE, readIndex } from '../home/home-files.js';
import { problem, type Problem } from './problem.js';
import { allLines } from './whole-records.js';

export interface BadIndexLine {
  problem: Problem;
  /** The sessions that it still names. */
  ids: string[];
}

export function badIndexLines(home: string): BadIndexLine[] {
  const path = join(home, INDEX_FILE);
  if (!entryAt(path)) return [];
  using file = new InputFile(path);
  const found: BadIndexLine[] = [];
  for (const { number, bytes, isOpen } of allLines(file)) {
    const text = bytes.toString().trim();
    const isRow = isObject(tryParse(text));
    if (text === '' || (isRow && !isOpen)) continue;
    const ids = Array.from(text.matchAll(/"sessionId": ?"([^"]+)"/g), ([, id = '']) => id);
    const message = isRow
      ? 'has no line end, so Kimi will glue its next row to it, and before 0.33 then finds neither session'
      : `${ids.length > 1 ? 'has rows glued together' : 'is torn'}; Kimi skips the line, and before 0.33 cannot find a session without its row`;
    found.push({ problem: problem('index-damaged', path, message, number), ids });
  }
  return found;
}

/** The index with each whole row on a line of its own. */
export const wholeRows = (home: string): (Buffer | string)[] =>
  readIndex(home, []).flatMap(({ bytes }) => (isObject(tryParse(bytes.toString())) ? [bytes, '\n'] : []));
