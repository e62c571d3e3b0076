import { basename, dirname, relative, sep } from 'node:path';
import { plural } from '../../base/diagnostics.js';
import type { Paint } from '../../base/style.js';
import type { DoctorReport, Findings, Problem } from '../../ops/doctor/doctor.js';
import { oneLine, placeOf, shortPath, type Printout, type Screen } from './printout.js';

export function doctorText(report: DoctorReport, { paint }: Screen): Printout {
  const { sessions, keptIn } = report;
  // A problem of the home's own files can belong to many sessions, and is told once.
  const told = new Set<Problem>();
  const block = (title: string, { problems, fixed }: Findings, dir?: string): string[] => {
    const lines = (list: Problem[], mark: (problem: Problem) => string): string[] =>
      list.filter((one) => !told.has(one) && told.add(one)).map((one) => `  ${mark(one)} ${describe(one, dir)}`);
    const all = [...lines(fixed, () => paint('green', 'mended:')), ...lines(problems, (one) => markOf(one, paint))];
    return all.length > 0 ? [paint('bold', oneLine(title)), ...all, ''] : [];
  };
  const data = [
    ...sessions.flatMap((session) => block(session.id, session, session.dir)),
    ...block('The home', report),
  ];

  const left = [...new Set([report, ...sessions].flatMap(({ problems }) => problems))];
  const [mended, fixable] = [told.size - left.length, left.filter((problem) => problem.fixable).length];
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
