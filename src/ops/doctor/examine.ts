// All that is wrong with one session. Nothing is written here.
import { lstatSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { MAIN } from '../../asr/reference.js';
import { causeOf, isFileFault, plural, type FileError } from '../../base/diagnostics.js';
import type { PathMapper } from '../../base/path-map.js';
import { entryAt, realPath } from '../../base/paths.js';
import { shellWord } from '../../base/shell-words.js';
import { IS_WINDOWS } from '../../base/system.js';
import { backupPath, journalPath, type Container } from '../../kimi/home/container.js';
import { asKimiSpells, folderFor } from '../../kimi/home/placement.js';
import { statePaths } from '../../kimi/home/state-file.js';
import { otherFolders } from '../../kimi/repair/agent-folder.js';
import { examineJournal, lostJournal } from '../../kimi/repair/journal.js';
import { readLateRecords, type GrownJournal } from '../../kimi/repair/late-lines.js';
import type { ProjectIndex } from '../../kimi/repair/place.js';
import { problem, unfixable, type Problem, type Repair } from '../../kimi/repair/problem.js';
import { findRefusals } from '../../kimi/repair/refusals.js';
import { examineState, salvageState, type FoundState } from '../../kimi/repair/state.js';
import { isFolderHere, staleBindings } from '../move.js';

export interface HomeContext {
  home: string;
  projects: ProjectIndex;
  mapper: PathMapper;
  /** The journals in `kimi-asr-replaced` that were written to after they were replaced, by session. */
  grown: Map<string, GrownJournal[]>;
  /** The folders in which Kimi went on with a session after it was moved. */
  laterPartsOf(container: Container): Container[];
  /** Another folder of the home with the same ID. */
  twinOf(container: Container): Container | undefined;
}

export interface Examination {
  /** The session's folder is given relative to the home. */
  folder: string;
  /** The session's files as they were before they were read. */
  stamp: string;
  /** Lines of the session that lie elsewhere. They come back before anything else is mended. */
  strays: StrayLines[];
  repairs: Repair[];
  placement?: PlacementProblem[];
}

export type StrayLines = { problem: Problem } & ({ part: Container } | { grown: GrownJournal });

/** A problem of a session's place, and what mends it. */
export type PlacementProblem =
  | { problem: Problem; fix: 'move' | 'index-row' | 'agent-folder'; project: string }
  | { problem: Problem; fix?: 'binding' };

export const problemsOf = ({ strays, repairs, placement = [] }: Examination): Problem[] => [
  ...strays.map(({ problem }) => problem),
  ...repairs.flatMap(({ problems }) => problems),
  ...placement.map(({ problem }) => problem),
];

export const folderIn = (home: string, dir: string): string => relative(home, dir).split(sep).join('/');

/** The stamp changes if anything writes to a file that a repair reads. */
export function readStamp({ dir, lanes, backups }: Container): string {
  const journals = [...lanes.map(({ agentId }) => journalPath(agentId)), ...backups.map(backupPath)];
  const stamps = [...statePaths(dir), ...[...journals, 'agents'].map((path) => join(dir, path))].map((path) => {
    const stats = entryAt(path) && lstatSync(path, { bigint: true });
    return stats && `${stats.ino}:${stats.size}:${stats.ctimeNs}`;
  });
  return stamps.join();
}

export function examine(container: Container, context: HomeContext): Examination {
  const { dir, lanes, backups } = container;
  const folder = folderIn(context.home, dir);
  const found: Examination = { folder, stamp: '', strays: [], repairs: [] };
  const attempt = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      if (!isFileFault(error)) throw error;
      const { path = dir, line } = error as Partial<FileError>;
      found.repairs.push({ problems: [unfixable(problem('unreadable', path, causeOf(error), line))] });
    }
  };
  attempt(() => {
    found.stamp = readStamp(container);
    found.strays = findStrayLines(container, context);
    const state = salvageState(container);
    for (const agentId of new Set([...lanes.map((lane) => lane.agentId), ...backups]))
      attempt(() => found.repairs.push(examineJournal(dir, agentId, state.isFirstEngine)));
    found.repairs.push({ problems: lostJournal(container, state.value) });
    if (found.strays.length === 0 && lanes.some(({ agentId }) => agentId === MAIN))
      attempt(() => found.repairs.push({ problems: findRefusals(join(dir, journalPath(MAIN)), container.id) }));
    const cwd = context.projects.projectOf(container, state);
    // The state is placed last, so that Kimi lists no session that is only half mended.
    found.repairs.push(examineState(container, state, asKimiSpells(context.home, folder), cwd));
    const placement = placementOf(container, state, cwd, context);
    const project = placement.find((one) => 'project' in one)?.project ?? cwd;
    const isEdited = problemsOf(found).some(({ code }) => code === 'file-edited');
    const mayCheckAgents =
      state.isFirstEngine && project !== undefined && isFolderHere(project) && !context.twinOf(container) && !isEdited;
    found.placement = mayCheckAgents ? [...placement, ...agentsElsewhere(dir, project)] : placement;
  });
  return found;
}

function findStrayLines(container: Container, context: HomeContext): StrayLines[] {
  const late = (context.grown.get(container.id) ?? []).flatMap((grown) => {
    const journal = join(container.dir, journalPath(grown.agentId));
    const count = entryAt(journal) && !context.twinOf(container) ? readLateRecords(grown, journal).length : 0;
    const message = `got ${plural(count, 'record')} after it was replaced, from a Kimi that still had it open; the session lacks them`;
    return count > 0 ? { grown, problem: problem('lines-left-behind', join(grown.keptIn, grown.path), message) } : [];
  });
  const parts = context.laterPartsOf(container).map((part) => {
    const message = `was moved while Kimi had it open, and went on in ${part.dir}; Kimi now sees only one of the parts`;
    return { part, problem: problem('session-split', container.dir, message) };
  });
  return [...late, ...parts];
}

/** Kimi compares the recorded folder with the real path of the current one. On Windows it keeps a link's path. */
const isLinked = (cwd: string): boolean => !IS_WINDOWS && realPath(cwd) !== resolve(cwd);

/** Finds why Kimi cannot be started in the session's folder. */
function findLostProject(dir: string, cwd: string, mapper: PathMapper): PlacementProblem | undefined {
  const isGone = !isFolderHere(cwd);
  if (!isGone && !isLinked(cwd)) return undefined;
  const cause = `ran in ${cwd}, which ${isGone ? 'is gone' : `is now a link to ${realPath(cwd)}`}, and Kimi resumes a session only in its own folder`;
  const found = (advice: string): Problem =>
    problem(isGone ? 'project-missing' : 'project-linked', dir, `${cause}; ${advice}`);
  const now = mapper(cwd);
  if (now !== undefined)
    return isFolderHere(now)
      ? { problem: found(`--map says that it is now ${now}`), project: now, fix: 'move' }
      : { problem: unfixable(found(`--map leads to ${now}, which is no folder${isGone ? ' either' : ''}`)) };
  if (!isGone) return { problem: unfixable(found(`add --fix --map ${shellWord(`${cwd}=${realPath(cwd)}`)}`)) };
  const advice = `if the project has moved, add --map ${shellWord(cwd)}=<its folder>`;
  return { problem: { ...unfixable(found(advice)), project: cwd } };
}

function placementOf(
  container: Container,
  state: FoundState,
  cwd: string | undefined,
  context: HomeContext,
): PlacementProblem[] {
  const { home, projects, mapper } = context;
  const twin = context.twinOf(container);
  if (twin) {
    const message = `has the same ID as ${twin.dir}, and Kimi opens either; export both, then move one out of the home`;
    return [{ problem: unfixable(problem('session-twice', container.dir, message)) }];
  }
  const lost = cwd === undefined ? undefined : findLostProject(container.dir, cwd, mapper);
  if (lost?.fix === 'move') return [lost];
  const found = lost ? [lost] : [];
  const misplaced = lost ? undefined : projects.misplaced(container, state);
  if (misplaced && cwd !== undefined && !entryAt(join(home, folderFor(cwd, container.id))))
    return [{ problem: misplaced, project: cwd, fix: 'move' }];
  const row = projects.staleRow(container, state, cwd);
  if (row) found.push(cwd === undefined ? { problem: row } : { problem: row, fix: 'index-row', project: cwd });
  for (const { path, line, named } of staleBindings(container.dir)) {
    const message = `names the project ${named}, but the session is filed under another; Kimi from 0.37 refuses it`;
    found.push({ problem: problem('binding-stale', join(container.dir, path), message, line), fix: 'binding' });
  }
  return found;
}

const agentsElsewhere = (dir: string, project: string): PlacementProblem[] =>
  otherFolders(dir, project).map(({ path, line, named }) => {
    const message = `has a subagent work in ${named}, not in the project; Kimi before 0.33 resumes it there, or crashes if the folder is gone`;
    return { problem: problem('subagent-folder', join(dir, path), message, line), fix: 'agent-folder', project };
  });
