// From 0.37, each journal names its project's folder in `sessions`, and Kimi refuses a session that lies in another.
import { InputFile } from '../../base/input-file.js';
import type { JsonObject } from '../../base/json.js';
import { appendLines } from '../home/append.js';
import type { SourceLine } from '../lines/journal.js';
import { allLines, recordsOfType } from './whole-records.js';

const BINDING_START = Buffer.from('{"type":"runtime.set_binding",');

export interface StaleBinding {
  line: number;
  /** The folder in `sessions` that the journal names. */
  named: string;
  /** The line to add at the journal's end. Kimi goes by the last such record, so no earlier line has to change. */
  addition: string;
}

export function staleBinding(path: string, workDirKey: string): StaleBinding | undefined {
  using file = new InputFile(path);
  let last: { line: number; record: JsonObject } | undefined;
  for (const line of allLines(file))
    for (const record of recordsOfType('runtime.set_binding', line)) last = { line: line.number, record };
  const named = last?.record.workspaceId;
  if (!last || typeof named !== 'string' || named === workDirKey) return undefined;
  const addition = JSON.stringify({ ...last.record, workspaceId: workDirKey, time: Date.now() });
  return { line: last.line, named, addition };
}

export function* withoutBindings(lines: Iterable<SourceLine>): Generator<SourceLine> {
  for (const line of lines) if (!line.bytes.subarray(0, BINDING_START.length).equals(BINDING_START)) yield line;
}

/** Has a journal name this folder of `sessions`, if it names another. */
export function bindJournal(path: string, workDirKey: string): void {
  const stale = staleBinding(path, workDirKey);
  if (stale) appendLines(path, [stale.addition]);
}
