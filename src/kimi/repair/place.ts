// Whether Kimi can get from a project to its session: by the folder's name, and by the index.
import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { MAIN } from '../../asr/reference.js';
import { upsert } from '../../base/collections.js';
import { InputFile } from '../../base/input-file.js';
import { asObject, asString, isObject, tryParse, type JsonObject } from '../../base/json.js';
import { entryAt, listDir } from '../../base/paths.js';
import { asAbsolutePath, pathKey } from '../../base/recorded-path.js';
import { journalPath, workDirKeyOf, type Container } from '../home/container.js';
import { gluedRows, INDEX_FILE, lastRows, leadsTo, readIndex, readWorkspaces } from '../home/home-files.js';
import { readState } from '../home/state-file.js';
import { stateCwd } from '../state.js';
import { causeOfEdit, leftAlone } from './edited.js';
import { problem, unfixable, type Problem } from './problem.js';
import type { FoundState } from './state.js';
import { allLines, piecesOfFile } from './whole-records.js';

/** What a home says of its projects, outside the sessions. */
export class ProjectIndex {
  readonly #rows: Map<string | undefined, JsonObject | undefined>;
  /** Maps the name of a project's folder in `sessions` to the project's path. */
  readonly #roots = new Map<string | undefined, string | undefined>();
  readonly #ofNeighbours = new Map<string, string | undefined>();

  constructor(private readonly home: string) {
    this.#rows = lastRows(home);
    for (const { workDirKey = '', bytes } of readWorkspaces(home, []))
      this.#roots.set(workDirKey, asAbsolutePath(asObject(asObject(tryParse(bytes.toString()))?.[workDirKey])?.root));
  }

  /** Where the state does not say, a folder counts only if its name in `sessions` proves it. */
  projectOf({ id, dir, workDirKey }: Container, { value }: FoundState): string | undefined {
    const fitting = (paths: (string | undefined)[]): string | undefined =>
      paths.find((path) => path !== undefined && workDirKeyOf(path) === workDirKey);
    const ofNeighbours = (): string | undefined =>
      fitting([
        ...Array.from(this.#rows.values(), (row) => asAbsolutePath(row?.workDir)),
        ...listDir(dirname(dir)).map(({ name }) => stateCwd(readState(join(dirname(dir), name)).value)),
      ]);
    const indexed = asAbsolutePath(this.#rows.get(id)?.workDir);
    return (
      stateCwd(value) ??
      fitting([indexed]) ??
      this.#roots.get(workDirKey) ??
      upsert(this.#ofNeighbours, dirname(dir), ofNeighbours) ??
      fitting(readFoldersInPrompt(join(dir, journalPath(MAIN)))) ??
      indexed
    );
  }

  /** Kimi may keep a project under another name than the usual one, if its list of workspaces says so. */
  misplaced({ dir, workDirKey }: Container, { value }: FoundState): Problem | undefined {
    const cwd = asAbsolutePath(value.cwd) ?? asAbsolutePath(value.workDir);
    if (cwd === undefined || workDirKeyOf(cwd) === workDirKey) return undefined;
    if (pathKey(this.#roots.get(workDirKey) ?? '') === pathKey(cwd)) return undefined;
    const message = `is not in ${workDirKeyOf(cwd)}, where Kimi looks for the sessions of ${cwd}, so it is not listed there`;
    return problem('misplaced', dir, message);
  }

  staleRow({ id, dir }: Container, { isFirstEngine }: FoundState, cwd: string | undefined): Problem | undefined {
    const row = this.#rows.get(id);
    const workDir = asAbsolutePath(row?.workDir);
    const isRight = leadsTo(row, dir) && workDir !== undefined && pathKey(workDir) === pathKey(cwd ?? workDir);
    // The second engine finds a session without a row, and drops rows itself.
    if (isRight || row?.deleted === true || (!row && !isFirstEngine)) return undefined;
    const cause = row ? `has a row for ${basename(dir)} that names another folder` : `has no row for ${basename(dir)}`;
    const found = (more = ''): Problem =>
      problem('index-stale', join(this.home, INDEX_FILE), `${cause}; Kimi before 0.33 cannot find it${more}`);
    if (cwd !== undefined) return found();
    return unfixable(found(', and nothing names its project; start a session in that folder, and run doctor again'));
  }
}

/** Kimi's system prompt tells the model its folder, in backticks. */
function readFoldersInPrompt(journal: string): (string | undefined)[] {
  for (const { record } of entryAt(journal) ? piecesOfFile(journal) : []) {
    const prompt = asString(record?.systemPrompt);
    if (prompt) return Array.from(prompt.matchAll(/(?<=`)[^`\n]+(?=`)/g), ([quoted]) => asAbsolutePath(quoted));
  }
  return [];
}

/** Kimi 0.40 takes every entry of a project's folder for a session, and lists none at all if one is a file. */
export function strayFiles(home: string): Problem[] {
  const sessions = join(home, 'sessions');
  const message = 'is a file among the folders of sessions; Kimi 0.40 then lists no session of any project';
  return listDir(sessions)
    .filter((project) => project.isDirectory() && !project.name.startsWith('.'))
    .flatMap(({ name }) =>
      // A system's own files count here, and are the usual cause.
      readdirSync(join(sessions, name), { withFileTypes: true }).flatMap((entry) =>
        entry.isFile() ? problem('stray-file', join(sessions, name, entry.name), message) : [],
      ),
    );
}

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
    const edit = gluedRows(bytes).flatMap((row) =>
      row.sessionId === undefined && !isRow ? (causeOfEdit(row.bytes) ?? []) : [],
    )[0];
    if (edit !== undefined)
      return [{ problem: unfixable(problem('file-edited', path, leftAlone(edit), number)), ids: [] }];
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
