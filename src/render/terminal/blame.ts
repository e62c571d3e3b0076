import { plural } from '../../base/diagnostics.js';
import { printable } from '../../base/printable.js';
import { Clock } from '../../base/time.js';
import type { Blame, BlamedLine } from '../../query/blame/blame.js';
import type { Credit } from '../../query/blame/context.js';
import type { CommitLog } from '../../query/blame/log.js';
import { commitShareText, creditsIn, promptText, shareText, shortRefs, totalOf } from '../credits.js';
import { oneLine, type Printout, type Screen } from './printout.js';

const WIDTH = 120;
const SHORTEST_PROMPT = 24;

/** A credit on one line, which the prompt fills. */
function creditLine(
  credits: readonly (Credit | null)[],
  { paint, timezone, columns = WIDTH }: Screen,
): (credit: Credit, before?: string) => string {
  const [short, clock] = [shortRefs(credits), new Clock(timezone)];
  return (credit, before = '') => {
    const [ref, date] = [oneLine(short(credit)), credit.ts === null ? 'undated' : clock.reading(Date.parse(credit.ts))];
    const room = Math.max(SHORTEST_PROMPT, columns - `${before}${ref}  ${date}  `.length);
    return `${before}${paint('cyan', ref)}  ${paint('dim', date)}  ${oneLine(promptText(credit, room))}`;
  };
}

export function blameText({ lines }: Blame, screen: Screen): Printout {
  const { paint } = screen;
  const describe = creditLine(
    lines.map(({ editedBy }) => editedBy),
    screen,
  );
  const width = String(lines.at(-1)?.line).length;
  const rows = lines.flatMap(({ line, text, commit, editedBy, committedBy }, index) => {
    const previous: BlamedLine | undefined = lines[index - 1];
    const startsRun = previous?.line !== line - 1 || previous.editedBy?.ref !== editedBy?.ref;
    const heading = editedBy ? describe(editedBy) : paint('dim', 'no agent is known to have written this');
    const gutter = `${(commit?.slice(0, 7) ?? '').padEnd(7)}${committedBy ? '*' : ' '} ${String(line).padStart(width)}`;
    return [...(startsRun ? [heading] : []), `  ${paint('dim', `${gutter} │`)}${text && ` ${printable(text)}`}`];
  });
  const credited = lines.filter(({ editedBy }) => editedBy);
  const sessions = new Set(credited.map(({ editedBy }) => editedBy?.sessionId));
  const share = shareText({ credited: credited.length, total: lines.length }, 'line');
  const legend = lines.some(({ committedBy }) => committedBy) ? ' * marks a commit that an agent made.' : '';
  const conclusion = `An agent is known to have written ${share}${sessions.size > 0 ? `, in ${plural(sessions.size, 'session')}` : ''}.${legend}`;
  return { data: rows, messages: [lines.length === 0 ? 'The file is empty.' : conclusion] };
}

export function logText({ commits }: CommitLog, screen: Screen): Printout {
  const { paint, timezone } = screen;
  const [describe, clock] = [creditLine(creditsIn(commits), screen), new Clock(timezone)];
  const rows = commits.flatMap(({ id, subject, committedAt, committedBy, lines, credits }) => [
    `${paint('yellow', id.slice(0, 7))}  ${paint('dim', committedAt === null ? 'undated' : clock.reading(Date.parse(committedAt)))}  ${paint('bold', oneLine(subject))}`,
    paint('dim', `  ${commitShareText(lines)}`),
    ...credits.map((credit) => describe(credit, `  ${plural(credit.lines, 'line').padStart(12)}  `)),
    ...(committedBy ? [describe(committedBy, '  committed by  ')] : []),
  ]);
  const conclusion = `${plural(commits.length, 'commit')}. An agent is known to have written ${shareText(totalOf(commits))}.`;
  return { data: rows, messages: [commits.length === 0 ? 'No commits in that range.' : conclusion] };
}
