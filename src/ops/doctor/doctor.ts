// Says why Kimi will not open or list a session, and mends what can be mended.
import { dirname, join } from 'node:path';
import { groupBy, uniqueBy } from '../../base/collections.js';
import {
  diagnostic,
  fromError,
  isFileFault,
  unlessFileFault,
  UsageError,
  type Diagnostic,
} from '../../base/diagnostics.js';
import { clearLeftovers } from '../../base/output-file.js';
import type { PathMap } from '../../base/path-map.js';
import { entryAt } from '../../base/paths.js';
import { checkAborted } from '../../base/pool.js';
import { findKimiInputs } from '../../catalog/inputs.js';
import { Selection, type SelectionOptions } from '../../catalog/selection.js';
import { containerAt, describe, homeOf, lastWritten, type Container } from '../../kimi/home/container.js';
import { defaultHome } from '../../kimi/home/home-files.js';
import { folderFor } from '../../kimi/home/placement.js';
import { findSplits } from '../../kimi/home/split.js';
import { findGrownJournals } from '../../kimi/repair/late-lines.js';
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
  using sources = await findKimiInputs(options.fix && !options.sources?.length ? [defaultHome()] : options.sources);
  // These are problems here, and are not said twice.
  const diagnostics = sources.diagnostics.filter(({ code }) => code !== 'index-damaged' && code !== 'session-split');
  const report: DoctorReport = { ok: true, sessions: [], problems: [], fixed: [], keptIn: [], diagnostics };

  const folders = sources.containers.flatMap((container) => container.parts ?? container);
  const homes = groupBy(folders, ({ dir, zip }) => (zip ? undefined : homeOf(dir)));
  for (const { dir, zip } of homes.get(undefined) ?? [])
    diagnostics.push(diagnostic('nothing-found', zip ?? dir, 'is not in a Kimi home, and is skipped'));
  homes.delete(undefined);
  if (homes.size === 0) throw new UsageError(sources.nothingFound().message, diagnostics);
  const selected = select([...homes.values()].flat(), selection);
  if (selected.size === 0) throw new UsageError('no session matches the selection', diagnostics);

  for (const [home = '', all] of homes) {
    const laterParts = new Map(findSplits(all).map(({ first, later }) => [first.id, later]));
    const laterPartsOf = ({ id }: Container): Container[] =>
      laterParts.get(id)?.flatMap(({ dir }) => containerAt(dir, []) ?? []) ?? [];
    const sessions = all.filter((container) => !laterParts.get(container.id)?.includes(container));
    const byId = groupBy(sessions, ({ id }) => id);
    const twinOf = ({ id, dir }: Container): Container | undefined =>
      byId.get(id)?.length === 1 ? undefined : byId.get(id)?.find((other) => other.dir !== dir);
    const containers = sessions.filter(({ id }) => selected.has(id));
    if (containers.length > 0) await visit({ home, mapper, twinOf, laterPartsOf }, containers, options, report);
  }

  const all = [report, ...report.sessions];
  for (const found of all.flatMap(({ problems, fixed }) => [...problems, ...fixed])) {
    found.message = hide(found.message);
    if (found.project !== undefined) found.project = hide(found.project);
  }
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

type Home = Omit<HomeContext, 'projects' | 'grown'>;

interface Survey {
  sessions: { container: Container; examination: Examination; problems: Problem[] }[];
  /** `shared` has all problems of the home's own files, and `unowned` those that belong to no session. */
  shared: Problem[];
  unowned: Problem[];
}

async function survey(home: Home, containers: Container[], signal?: AbortSignal): Promise<Survey> {
  const context = { ...home, projects: new ProjectIndex(home.home), grown: findGrownJournals(home.home) };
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

/** Lines that come back may need mending too, and each round takes one step. A Kimi that writes on must not hold us. */
const MOST_ROUNDS = 8;

async function visit(home: Home, containers: Container[], options: DoctorOptions, report: DoctorReport): Promise<void> {
  let last = await survey(home, containers, options.signal);
  const surveys = [last];
  if (options.fix) {
    unlessFileFault(() => clearLeftovers(home.home));
    using mender = new Mender(home.home);
    const said = report.diagnostics.length;
    const isNeeded = (): boolean =>
      surveys.length === 1
        ? [last.unowned, ...last.sessions.map(({ problems }) => problems)].flat().some(isFixable)
        : report.diagnostics.length === said && surveys.slice(-2).some(hasStrayLines);
    while (surveys.length <= MOST_ROUNDS && isNeeded()) {
      last = await survey(home, await mend(mender, home, last, options, report), options.signal);
      surveys.push(last);
    }
    if (mender.keptIn !== undefined) report.keptIn.push(mender.keptIn);
  }
  const findings = (of: (survey: Survey) => Problem[]): Findings => {
    const isLeft = (one: Problem): boolean => of(last).some(({ code, file }) => code === one.code && file === one.file);
    const found = uniqueBy(surveys.flatMap(of), ({ code, file, line, message }) => [code, file, line, message].join());
    return { problems: of(last), fixed: found.filter((one) => one.fixable && !isLeft(one)) };
  };
  last.sessions.forEach(({ container: { id, dir } }, at) => {
    report.sessions.push({ id, dir, ...findings(({ sessions }) => sessions[at]?.problems ?? []) });
  });
  const { problems, fixed } = findings(({ unowned }) => unowned);
  report.problems.push(...problems);
  report.fixed.push(...fixed);
}

const isFixable = ({ fixable }: Problem): boolean => fixable;
const hasStrayLines = ({ sessions }: Survey): boolean =>
  sessions.some(({ examination }) => examination.strays.length > 0);

/** Returns the sessions as they are afterwards. */
async function mend(
  mender: Mender,
  { home }: Home,
  found: Survey,
  options: DoctorOptions,
  report: DoctorReport,
): Promise<Container[]> {
  const attempt = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      if (!isFileFault(error)) throw error;
      report.diagnostics.push(fromError('unwritable', home, error));
      return undefined;
    }
  };
  for (const { code, file } of found.shared.filter(isFixable))
    attempt(() => (code === 'stray-file' ? mender.strayFile(file) : mender.index()));
  const containers: Container[] = [];
  for (const { container, examination } of found.sessions) {
    await checkAborted(options.signal);
    const isNeeded = problemsOf(examination).some(isFixable);
    const now = isNeeded ? attempt(() => containerAt(mender.session(container, examination), [])) : undefined;
    containers.push(now ?? findHalfMoved(home, container, examination) ?? container);
  }
  return containers;
}

/** A move can fail after the folder has gone to its new place. */
function findHalfMoved(home: string, { id, dir }: Container, { placement }: Examination): Container | undefined {
  const move = placement?.find((one) => one.fix === 'move');
  return move?.fix === 'move' && !entryAt(dir) ? containerAt(join(home, folderFor(move.project, id)), []) : undefined;
}
