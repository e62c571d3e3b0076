// Says why Kimi will not open or list a session, and mends what can be mended.
import { dirname, join } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { diagnostic, fromError, isFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import type { PathMap } from '../../base/path-map.js';
import { entryAt } from '../../base/paths.js';
import { checkAborted } from '../../base/pool.js';
import { findKimiInputs } from '../../catalog/inputs.js';
import { Selection, type SelectionOptions } from '../../catalog/selection.js';
import { containerAt, describe, homeOf, lastWritten, type Container } from '../../kimi/home/container.js';
import { folderFor } from '../../kimi/home/placement.js';
import { badIndexLines, ProjectIndex, strayFiles } from '../../kimi/repair/place.js';
import type { Problem } from '../../kimi/repair/problem.js';
import type { RedactOptions } from '../../redact/known.js';
import { pathHider, projectMapper } from '../move.js';
import { examine, problemsOf, type Examination, type HomeContext } from './examine.js';
import { Mender } from './mend.js';

export type { Problem };

export interface DoctorOptions extends SelectionOptions, RedactOptions {
  /** Kimi homes, or sessions in them. The default home if there is none. */
  sources?: readonly string[];
  /** Mend what can be mended. Without it, nothing is written. */
  fix?: boolean;
  /** Where the projects that are gone are now. */
  map?: PathMap;
  /** Stops the call between two sessions. */
  signal?: AbortSignal;
}

export interface Findings {
  /** These problems remain. */
  problems: Problem[];
  /** `fix` has mended these problems, which are given as they were found. */
  fixed: Problem[];
}

export interface ExaminedSession extends Findings {
  id: string;
  dir: string;
}

/** Its own findings are those of a home that belong to none of the sessions. */
export interface DoctorReport extends Findings {
  /** Whether no problem remains. */
  ok: boolean;
  sessions: ExaminedSession[];
  /** The folders that keep the original files, one for each home that was changed. */
  keptIn: string[];
  diagnostics: Diagnostic[];
}

export async function doctor(options: DoctorOptions = {}): Promise<DoctorReport> {
  const selection = new Selection(options);
  const [mapper, hide] = [projectMapper(options.map), pathHider(options)];
  using sources = await findKimiInputs(options.sources);
  // A damaged index is a problem here, and is not said twice.
  const diagnostics = sources.diagnostics.filter(({ code }) => code !== 'index-damaged');
  const report: DoctorReport = { ok: true, sessions: [], problems: [], fixed: [], keptIn: [], diagnostics };

  const homes = groupBy(sources.containers, ({ dir, zip }) => (zip ? undefined : homeOf(dir)));
  for (const { dir, zip } of homes.get(undefined) ?? [])
    diagnostics.push(diagnostic('nothing-found', zip ?? dir, 'is not in a Kimi Code home, and is skipped'));
  homes.delete(undefined);
  if (homes.size === 0) throw new UsageError(sources.nothingFound().message, diagnostics);
  const selected = select([...homes.values()].flat(), selection);
  if (selected.size === 0) throw new UsageError('no session matches the selection', diagnostics);

  for (const [home = '', all] of homes) {
    const byId = groupBy(all, ({ id }) => id);
    const twinOf = ({ id, dir }: Container): Container | undefined =>
      byId.get(id)?.length === 1 ? undefined : byId.get(id)?.find((other) => other.dir !== dir);
    const containers = all.filter(({ id }) => selected.has(id));
    if (containers.length > 0) await visit({ home, mapper, twinOf }, containers, options, report);
  }

  const all = [report, ...report.sessions];
  for (const found of all.flatMap(({ problems, fixed }) => [...problems, ...fixed]))
    found.message = hide(found.message);
  return { ...report, ok: all.every(({ problems }) => problems.length === 0) };
}

/** A damaged session may have no journal, and each copy of one is looked at, so the catalog's choice does not serve. */
function select(containers: Container[], selection: Selection): Set<string> {
  const listings = containers.map((container) => {
    const { id } = container;
    const session = { id, describe: () => describe(container), lastWritten: () => lastWritten(container) };
    return [id, { nativeId: id, choose: () => session }] as const;
  });
  return new Set(selection.pick(new Map(listings)).map(({ id }) => id));
}

type Home = Omit<HomeContext, 'projects'>;

interface Survey {
  sessions: { container: Container; examination: Examination; problems: Problem[] }[];
  /** `shared` has all problems of the home's own files, and `unowned` those that belong to no session. */
  shared: Problem[];
  unowned: Problem[];
}

async function survey(home: Home, containers: Container[], signal?: AbortSignal): Promise<Survey> {
  const context = { ...home, projects: new ProjectIndex(home.home) };
  const [lines, strays] = [badIndexLines(home.home), strayFiles(home.home)];
  const sessions: Survey['sessions'] = [];
  for (const container of containers) {
    await checkAborted(signal);
    const examination = examine(container, context);
    const problems = [
      ...problemsOf(examination),
      ...lines.flatMap(({ ids, problem }) => (ids.includes(container.id) ? problem : [])),
      ...strays.filter(({ file }) => dirname(file) === dirname(container.dir)),
    ];
    sessions.push({ container, examination, problems });
  }
  const shared = [...lines.map(({ problem }) => problem), ...strays];
  const owned = new Set(sessions.flatMap(({ problems }) => problems));
  return { sessions, shared, unowned: shared.filter((problem) => !owned.has(problem)) };
}

async function visit(home: Home, containers: Container[], options: DoctorOptions, report: DoctorReport): Promise<void> {
  const before = await survey(home, containers, options.signal);
  const isNeeded = before.unowned.length > 0 || before.sessions.some(({ problems }) => problems.some(isFixable));
  const after = options.fix && isNeeded ? await survey(home, await mend(home, before, options, report)) : before;
  const findings = (found: Problem[], left: Problem[]): Findings => ({
    problems: left,
    fixed: found.filter((one) => one.fixable && !left.some(({ code, file }) => code === one.code && file === one.file)),
  });
  before.sessions.forEach(({ container: { id }, problems }, at) => {
    const now = after.sessions[at] as Survey['sessions'][number];
    report.sessions.push({ id, dir: now.container.dir, ...findings(problems, now.problems) });
  });
  const { problems, fixed } = findings(before.unowned, after.unowned);
  report.problems.push(...problems);
  report.fixed.push(...fixed);
}

const isFixable = ({ fixable }: Problem): boolean => fixable;

/** Returns the sessions as they are afterwards. */
async function mend({ home }: Home, found: Survey, options: DoctorOptions, report: DoctorReport): Promise<Container[]> {
  using mender = new Mender(home);
  const attempt = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      if (!isFileFault(error)) throw error;
      report.diagnostics.push(fromError('unwritable', home, error));
      return undefined;
    }
  };
  for (const { code, file } of found.shared)
    attempt(() => (code === 'stray-file' ? mender.strayFile(file) : mender.index()));
  const containers: Container[] = [];
  for (const { container, examination } of found.sessions) {
    await checkAborted(options.signal);
    const isNeeded = problemsOf(examination).some(isFixable);
    const now = isNeeded ? attempt(() => containerAt(mender.session(container, examination), [])) : undefined;
    containers.push(now ?? findHalfMoved(home, container, examination) ?? container);
  }
  if (mender.keptIn !== undefined) report.keptIn.push(mender.keptIn);
  return containers;
}

/** A move can fail after the folder has gone to its new place. */
function findHalfMoved(home: string, { id, dir }: Container, { placement }: Examination): Container | undefined {
  const move = placement?.find((one) => one.fix === 'move');
  return move?.fix === 'move' && !entryAt(dir) ? containerAt(join(home, folderFor(move.project, id)), []) : undefined;
}
