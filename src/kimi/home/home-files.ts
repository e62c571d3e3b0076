// The two files of a home that say something about sessions. Its credentials and settings are never opened.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { causeOf, diagnostic, errorCode, FileError, type Diagnostic } from '../../base/diagnostics.js';
import { LF, readWhole, withoutBom } from '../../base/input-file.js';
import { asName, asObject, tryParse, type JsonObject } from '../../base/json.js';
import { objectEnd, objectStart, parseObject, trimEnd, valueOf } from '../../base/json-scan.js';
import { entryAt, realPath } from '../../base/paths.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import { appDataFolder } from '../../base/system.js';
import { appendLines } from './append.js';

export const INDEX_FILE = 'session_index.jsonl';
export const WORKSPACES_FILE = 'workspaces.json';
/** Kimi keeps each project's prompts here too, and goes on keeping them when a session is deleted. */
export const PROMPT_HISTORY = 'user-history';
/** Where we keep the files that a repair or a restore replaced. */
export const REPLACED = 'kimi-asr-replaced';
const ROW_START = '{"sessionId"';

export const defaultHome = (): string => asName(process.env.KIMI_CODE_HOME) ?? join(homedir(), '.kimi-code');

/** The home of Kimi's desktop app. Its place is known second-hand, so nothing writes into it unless it is named. */
export const desktopHome = (): string =>
  join(appDataFolder(), 'kimi-desktop/daimon-share/daimon/runtime/kimi-code/home');

/** The homes that are read when none is named. It is the default one alone if neither is there. */
export function defaultHomes(): string[] {
  const hasDesktop = asName(process.env.KIMI_CODE_HOME) === undefined && existsSync(desktopHome());
  return hasDesktop ? [defaultHome(), desktopHome()].filter(existsSync) : [defaultHome()];
}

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
    const rows = value ? [{ bytes, sessionId: asName(value.sessionId) }] : gluedRows(bytes);
    facts.push(...rows.map((row) => ({ source: INDEX_FILE, ...row })));
  }
  return facts;
}

/** Kimi appends a row even where the last one lacks its line end. What is torn stays, as a fact about no session. */
export function gluedRows(line: Buffer): Pick<Fact, 'bytes' | 'sessionId'>[] {
  const rows: Pick<Fact, 'bytes' | 'sessionId'>[] = [];
  let end = trimEnd(line);
  while (end > 0) {
    const start = objectStart(line, end);
    const bytes = line.subarray(start, end);
    const sessionId = start < 0 ? undefined : asName(parseObject(bytes).value?.sessionId);
    if (sessionId === undefined) break;
    rows.unshift({ bytes, sessionId });
    end = trimEnd(line, start);
  }
  return end > 0 ? [...rowsBeforeTear(line.subarray(0, rows.length > 0 ? end : undefined)), ...rows] : rows;
}

/** Text that ends in a torn row can still have whole ones before that. */
function* rowsBeforeTear(text: Buffer): Generator<Pick<Fact, 'bytes' | 'sessionId'>> {
  let from = 0;
  for (let start = text.indexOf(ROW_START); start >= 0; start = text.indexOf(ROW_START, Math.max(from, start + 1))) {
    const end = objectEnd(text, start);
    const sessionId = end < 0 ? undefined : asName(parseObject(text.subarray(start, end)).value?.sessionId);
    if (sessionId === undefined) continue;
    if (start > from) yield { bytes: text.subarray(from, start) };
    yield { bytes: text.subarray(start, end), sessionId };
    from = end;
  }
  if (from < text.length) yield { bytes: text.subarray(from) };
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

/** The row that counts for each session: its last. */
export const lastRows = (home: string): Map<string | undefined, JsonObject | undefined> =>
  new Map(readIndex(home, []).map(({ sessionId, bytes }) => [sessionId, asObject(tryParse(bytes.toString()))]));

/** Whether a row of the index leads to this folder, which is a real path. */
export function leadsTo(row: JsonObject | undefined, dir: string): boolean {
  const stated = asAbsolutePath(row?.sessionDir);
  return stated !== undefined && realPath(stated) === realPath(dir);
}

export function addIndexRow(home: string, sessionId: string, sessionDir: string, workDir: string | undefined): void {
  const path = join(home, INDEX_FILE);
  if (entryAt(path)?.isFile() === false)
    throw new FileError(path, 'is not a regular file, so the session was not added to it');
  appendLines(path, [JSON.stringify({ sessionId, sessionDir, workDir })]);
}
