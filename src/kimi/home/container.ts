// A container: one session's folder.
import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { diagnostic, errorCode, fromError, isFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { InputFile, readWhole, sha256, withoutBom } from '../../base/input-file.js';
import { asName, asObject, tryParse, type JsonObject } from '../../base/json.js';
import { KiB } from '../../base/limits.js';
import { entryAt, listDir } from '../../base/paths.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import { toMillis } from '../../base/time.js';
import { agentOfJournal } from '../side-files.js';
import { stateCwd, stateUpdatedAt } from '../state.js';
import { findState, readState } from './state-file.js';

export const JOURNAL = 'wire.jsonl';
export const EXPORT_MANIFEST = 'manifest.json';

export interface Container {
  id: string;
  dir: string;
  /** What messages call it, where `dir` is a folder of this run: the zip that it came from, or the first of its `parts`. */
  zip?: string;
  /** The folders of a home that were joined to make it. */
  parts?: Container[];
  /** The name of the folder that groups a project's sessions, where the container was found in one. */
  workDirKey?: string;
  lanes: { agentId: string; size: number }[];
  /** The agents that have a `wire.jsonl.bak`. */
  backups: string[];
  /** The paths of further versions of its journals, which a sync tool leaves when two machines have written. */
  conflictCopies: string[];
  /** On the copy that counts: the others that were met. */
  otherCopies?: Container[];
  /** Its rows of `session_index.jsonl`. */
  indexRows: string[];
  /** The `manifest.json` of `kimi export`. */
  exportManifest?: string;
}

export const journalPath = (agentId: string): string => `agents/${agentId}/${JOURNAL}`;
export const backupPath = (agentId: string): string => `${journalPath(agentId)}.bak`;

/** The home of a folder that stands where Kimi puts sessions. */
export const homeOf = (dir: string): string | undefined =>
  basename(dirname(dirname(dir))) === 'sessions' ? dirname(dirname(dirname(dir))) : undefined;

/** The container at `dir`, if the folder has that structure. `placed` says that it stands in `sessions/<key>/`. */
export function containerAt(
  dir: string,
  diagnostics: Diagnostic[],
  placed = homeOf(dir) !== undefined,
): Container | undefined {
  const { lanes, backups, conflictCopies } = findLanes(dir, diagnostics);
  const hasJournal = lanes.length + backups.length + conflictCopies.length > 0;
  if (!hasJournal && !(placed && findState(dir) && !isPythonSession(dir))) return undefined;
  const key = basename(dirname(dir));
  const container: Container = { id: basename(dir), dir, lanes, backups, conflictCopies, indexRows: [] };
  if (placed || /^wd_.*_[0-9a-f]{12}$/.test(key)) return { ...container, workDirKey: key };

  // Anywhere else the folder may have been renamed, so a recorded ID comes first.
  const manifest = readExportManifest(dir);
  const id = asName(manifest?.sessionId) ?? asName(readState(dir).value?.id) ?? container.id;
  return { ...container, id, exportManifest: manifest && JSON.stringify(manifest) };
}

export const isPythonSession = (dir: string): boolean => entryAt(join(dir, 'context.jsonl')) !== undefined;

function findLanes(dir: string, diagnostics: Diagnostic[]): Pick<Container, 'lanes' | 'backups' | 'conflictCopies'> {
  const agents = join(dir, 'agents');
  const found: Pick<Container, 'lanes' | 'backups' | 'conflictCopies'> = { lanes: [], backups: [], conflictCopies: [] };
  for (const entry of entryAt(agents)?.isDirectory() ? listDir(agents) : []) {
    const path = join(agents, entry.name, JOURNAL);
    if (entry.isSymbolicLink()) diagnostics.push(notFollowed(dirname(path)));
    if (!entry.isDirectory()) continue;
    try {
      const journal = entryAt(path);
      if (journal) found.lanes.push({ agentId: entry.name, size: journal.size });
      for (const name of readdirSync(dirname(path)).sort()) {
        const other = `agents/${entry.name}/${name}`;
        if (other === backupPath(entry.name)) found.backups.push(entry.name);
        else if (name !== JOURNAL && agentOfJournal(other) !== undefined) found.conflictCopies.push(other);
      }
    } catch (error) {
      // Kimi may have deleted the session since its folder was listed.
      if (errorCode(error) !== 'ENOENT') diagnostics.push(fromError('unreadable', path, error));
    }
  }
  return found;
}

export const notFollowed = (path: string): Diagnostic =>
  diagnostic('not-followed', path, 'is a symbolic link or a special file, and is skipped');

function readExportManifest(dir: string): JsonObject | undefined {
  try {
    const manifest = asObject(tryParse(withoutBom(readWhole(join(dir, EXPORT_MANIFEST))).toString()));
    return asName(manifest?.sessionId) ? manifest : undefined;
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** The working directory that is recorded outside the container's own state. */
export function outerCwd({
  indexRows,
  exportManifest,
}: Pick<Container, 'indexRows' | 'exportManifest'>): string | undefined {
  const fromIndex = indexRows.map((row) => asAbsolutePath(asObject(tryParse(row))?.workDir)).findLast(Boolean);
  return fromIndex ?? asAbsolutePath(asObject(tryParse(exportManifest ?? ''))?.workspaceDir);
}

/** The name that Kimi gives to the folder for a working directory. */
export function workDirKeyOf(cwd: string): string {
  const path = cwd.replaceAll('\\', '/').replace(/\/+$/, '');
  const slug = (path.split('/').at(-1) ?? '')
    .toLowerCase()
    .replace(/[^a-z0-9._-]+/g, '-')
    .replace(/^-+/, '')
    .slice(0, 40)
    .replace(/-+$/, '');
  return `wd_${/^\.{0,2}$/.test(slug) ? 'workspace' : slug}_${sha256(path).slice(0, 12)}`;
}

/** What selection needs to know of a container. Times are in milliseconds. */
export interface Description {
  cwd?: string;
  createdAt?: number;
  /** When Kimi last wrote the state. */
  updatedAt?: number;
}

export function describe(container: Container, state = readState(container.dir).value): Description {
  return {
    cwd: stateCwd(state) ?? outerCwd(container),
    createdAt: toMillis(state?.createdAt),
    updatedAt: stateUpdatedAt(state),
  };
}

/** The latest time at the end of a journal: a long turn goes on after the state was written. */
export function lastWritten({ dir, lanes }: Container): number | undefined {
  let last: number | undefined;
  for (const { agentId } of lanes) {
    try {
      using file = new InputFile(join(dir, journalPath(agentId)));
      const tail = file.read(Math.max(0, file.size - 4 * KiB), file.size).toString('latin1');
      for (const [, time] of tail.matchAll(/"time": ?(\d{1,14})(?:,"kind":"event")?\s*}\s*$/gm))
        last = Math.max(last ?? 0, Number(time));
    } catch (error) {
      if (!isFileFault(error)) throw error;
      // Whoever reads the lane reports this.
    }
  }
  return last;
}

/** Names the files of an unpacked archive by the archive. */
export function relabel({ dir, zip }: Pick<Container, 'dir' | 'zip'>, diagnostics: Diagnostic[]): Diagnostic[] {
  return zip ? diagnostics.map((entry) => ({ ...entry, file: entry.file.replace(dir, () => zip) })) : diagnostics;
}
