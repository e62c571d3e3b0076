import { basename, dirname, relative, sep } from 'node:path';
import { plural } from '../../base/diagnostics.js';
import { shellWord } from '../../base/shell-words.js';
import type { Paint } from '../../base/style.js';
import type { DoctorReport, Findings, Problem } from '../../ops/doctor/doctor.js';
import { oneLine, placeOf, shortPath, type Printout, type Screen } from './printout.js';

export function doctorText(report: DoctorReport, { paint }: Screen): Printout {
  const { sessions, keptIn } = report;
  // A problem of the home's own files can belong to many sessions, and is told once.
  const told = new Set<Problem>();
  const all = [...new Set([report, ...sessions].flatMap(({ problems }) => problems))];
  const gone = all.filter(({ project }) => project !== undefined);
  const block = (title: string, { problems, fixed }: Findings, dir?: string): string[] => {
    const lines = (list: Problem[], mark: (problem: Problem) => string): string[] =>
      list
        .filter((one) => one.project === undefined && !told.has(one) && told.add(one))
        .map((one) => `  ${mark(one)} ${describe(one, dir)}`);
    const both = [...lines(fixed, () => paint('green', 'mended:')), ...lines(problems, (one) => markOf(one, paint))];
    return both.length > 0 ? [paint('bold', oneLine(title)), ...both, ''] : [];
  };
  const data = [
    ...sessions.flatMap((session) => block(session.id, session, session.dir)),
    ...block('The home', report),
    ...(gone.length > 0 ? [`${paint('red', 'problem:')} ${oneLine(goneProjects(gone))}`, ''] : []),
  ];

  const left = [...all.filter((problem) => told.has(problem)), ...gone.slice(0, 1)];
  const [mended, fixable] = [told.size - (all.length - gone.length), left.filter((problem) => problem.fixable).length];
  const counts = [
    ...(mended > 0 ? [`${plural(mended, 'problem')} mended`] : []),
    ...(left.length > 0 ? [`${plural(left.length, 'problem')}${mended > 0 ? ' left' : ''}`] : []),
  ];
  data.push(`Checked ${plural(sessions.length, 'session')}: ${counts.join(', ') || 'no problems'}.`);
  for (const folder of keptIn) data.push(`The original files are in ${shortPath(folder)}`);
  if (fixable > 0)
    data.push(
      `With --fix, doctor mends ${fixable === left.length ? (fixable === 1 ? 'it' : 'them all') : fixable} and keeps the original files.`,
    );
  return { data };
}

const PROJECTS_NAMED = 3;

/** People delete projects all the time, so one line tells of them all. */
function goneProjects(problems: Problem[]): string {
  const projects = [...new Set(problems.map(({ project = '' }) => project))];
  const more = projects.length > PROJECTS_NAMED ? ` and ${projects.length - PROJECTS_NAMED} more` : '';
  const folders = `${plural(projects.length, 'project')} that ${projects.length === 1 ? 'is' : 'are'} gone`;
  const advice = `if one has moved, add --map ${projects.length === 1 ? shellWord(projects[0] ?? '') : '<old folder>'}=<its folder>`;
  return `Kimi cannot resume ${plural(problems.length, 'session')} of ${folders} (${projects.slice(0, PROJECTS_NAMED).join(', ')}${more}); ${advice}`;
}

const markOf = ({ fixable }: Problem, paint: Paint): string =>
  fixable ? paint('yellow', 'fixable:') : paint('red', 'problem:');

function describe({ file, line, message }: Problem, dir?: string): string {
  const own = dir === undefined ? undefined : inSession(file, dir);
  return `${own === '' ? 'the session' : placeOf(own ?? file, line)} ${oneLine(message)}`;
}

/** A mended problem names the folder that the session was found in, which may have been another project's. */
function inSession(file: string, dir: string): string | undefined {
  const [project, id, ...rest] = relative(dirname(dirname(dir)), file).split(sep);
  return project !== '..' && id === basename(dir) ? rest.join(sep) : undefined;
}
