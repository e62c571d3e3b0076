// The two files of a home that say something about sessions. Its credentials and settings are never opened.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { diagnostic, causeOf, errorCode, type Diagnostic } from '../base/diagnostics.js';
import { LF, readWhole, withoutBom } from '../base/input-file.js';
import { asName, asObject } from '../base/json.js';
import { parseObject, valueOf } from '../base/json-scan.js';

export const INDEX_FILE = 'session_index.jsonl';
export const WORKSPACES_FILE = 'workspaces.json';

export const defaultHome = (): string => asName(process.env.KIMI_CODE_HOME) ?? join(homedir(), '.kimi-code');

/** A native value from outside the journals. */
export interface Fact {
  /** The file that it comes from, relative to the home. */
  source: string;
  bytes: Buffer;
  /** The session or workspace that it is about, which may not exist. */
  sessionId?: string;
  workDirKey?: string;
}

export function readIndex(home: string, diagnostics: Diagnostic[]): Fact[] {
  const path = join(home, INDEX_FILE);
  const all = readOptional(path, diagnostics) ?? Buffer.alloc(0);
  const facts: Fact[] = [];
  for (let start = 0, number = 1; start < all.length; number++) {
    const lf = all.indexOf(LF, start);
    const end = lf < 0 ? all.length : lf;
    const bytes = valueOf({ number, bytes: all.subarray(start, end) });
    start = end + 1;
    if (!bytes) continue;
    const { value, problem } = parseObject(bytes);
    if (problem !== undefined) diagnostics.push(damaged(path, `this row is ${problem}`, number));
    facts.push({ source: INDEX_FILE, bytes, sessionId: asName(value?.sessionId) });
  }
  return facts;
}

export function readWorkspaces(home: string, diagnostics: Diagnostic[]): Fact[] {
  const path = join(home, WORKSPACES_FILE);
  const bytes = readOptional(path, diagnostics);
  if (!bytes) return [];
  const { value, problem } = parseObject(withoutBom(bytes));
  if (problem !== undefined) diagnostics.push(damaged(path, `is ${problem}`));
  const workspaces = asObject(value?.workspaces);
  if (!workspaces) return [{ source: WORKSPACES_FILE, bytes: withoutBom(bytes) }];
  return Object.entries(workspaces).map(([workDirKey, entry]) => ({
    source: WORKSPACES_FILE,
    bytes: Buffer.from(JSON.stringify({ [workDirKey]: entry })),
    workDirKey,
  }));
}

const damaged = (path: string, cause: string, line?: number): Diagnostic =>
  diagnostic('index-damaged', path, `${cause}; sessions are found without it`, line);

function readOptional(path: string, diagnostics: Diagnostic[]): Buffer | undefined {
  try {
    return readWhole(path);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') diagnostics.push(damaged(path, causeOf(error)));
    return undefined;
  }
}

export const indexRow = (sessionId: string, sessionDir: string, workDir: string | undefined): string =>
  JSON.stringify({ sessionId, sessionDir, workDir });
