import { plural } from '../../base/diagnostics.js';
import { printable } from '../../base/printable.js';
import { Clock } from '../../base/time.js';
import type { Blame, BlamedLine } from '../../query/blame/blame.js';
import type { CommitLog } from '../../query/blame/log.js';
import type { Author } from '../../session/edits/activity.js';
import {
  apartTexts,
  asSentence,
  commitShareText,
  creditsIn,
  promptText,
  shareText,
  shortRefs,
  totalOf,
} from '../credits.js';
import { oneLine, type Printout, type Screen } from './printout.js';

const WIDTH = 120;
const SHORTEST_PROMPT = 24;

/** A credit on one line, which the prompt fills. */
function creditLine(
  credits: readonly (Author | null)[],
  { paint, timezone, columns = WIDTH }: Screen,
): (credit: Author, before?: string) => string {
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
    lines.flatMap(({ editedBy, candidates }) => [editedBy, ...candidates]),
    screen,
  );
  const width = String(lines.at(-1)?.line).length;
  const headingOf = ({ editedBy, candidates }: BlamedLine): string[] => {
    const others = candidates.filter(({ ref }) => ref !== editedBy?.ref);
    if (editedBy) return [describe(editedBy), ...others.map((other) => describe(other, 'the same edit, earlier: '))];
    if (others.length === 0) return [paint('dim', 'no agent is known to have written this')];
    return [
      paint('dim', 'the evidence does not decide who wrote this'),
      ...others.map((other) => describe(other, 'candidate: ')),
    ];
  };
  const writersOf = ({ editedBy, candidates }: BlamedLine): string =>
    [editedBy, ...candidates].map((credit) => credit?.ref).join();
  const rows = lines.flatMap((blamed, index) => {
    const { line, text, commit, committedBy } = blamed;
    const previous: BlamedLine | undefined = lines[index - 1];
    const startsRun = previous?.line !== line - 1 || writersOf(previous) !== writersOf(blamed);
    const gutter = `${(commit?.slice(0, 7) ?? '').padEnd(7)}${committedBy ? '*' : ' '} ${String(line).padStart(width)}`;
    return [
      ...(startsRun ? headingOf(blamed) : []),
      `  ${paint('dim', `${gutter} │`)}${text && ` ${printable(text)}`}`,
    ];
  });
  const credited = lines.filter(({ editedBy }) => editedBy);
  const sessions = new Set(credited.map(({ editedBy }) => editedBy?.sessionId));
  const share = shareText({ credited: credited.length, total: lines.length }, 'line');
  const legend = lines.some(({ committedBy }) => committedBy) ? ' * marks a commit that an agent made.' : '';
  const undecided = lines.filter(({ editedBy, candidates }) => !editedBy && candidates.length > 0).length;
  const doubt = undecided > 0 ? ` The evidence does not decide on ${plural(undecided, 'more line')}.` : '';
  const conclusion = `An agent is known to have written ${share}${sessions.size > 0 ? `, in ${plural(sessions.size, 'session')}` : ''}.${doubt}${legend}`;
  return { data: rows, messages: [lines.length === 0 ? 'The file is empty.' : conclusion] };
}

export function logText({ commits }: CommitLog, screen: Screen): Printout {
  const { paint, timezone } = screen;
  const [describe, clock] = [creditLine(creditsIn(commits), screen), new Clock(timezone)];
  const withReply = (author: Author, label: string): string[] => [
    describe(author, `  ${label.padStart(12)}  `),
    ...(author.answered === null ? [] : [paint('dim', `  in answer to  ${oneLine(author.answered)}`)]),
  ];
  const rows = commits.flatMap((commit) => {
    const { id, subject, committedAt, committedBy, credits, begunBy } = commit;
    return [
      `${paint('yellow', id.slice(0, 7))}  ${paint('dim', committedAt === null ? 'undated' : clock.reading(Date.parse(committedAt)))}  ${paint('bold', oneLine(subject))}`,
      ...[commitShareText(commit), ...apartTexts([commit], oneLine)].map((text) => paint('dim', `  ${text}`)),
      ...begunBy.flatMap((author) => withReply(author, 'began with')),
      ...credits.flatMap((credit) => withReply(credit, plural(credit.lines, 'line'))),
      ...(committedBy ? withReply(committedBy, 'committed by') : []),
    ];
  });
  const apart = apartTexts(commits, oneLine).map(asSentence);
  const conclusion = `${plural(commits.length, 'commit')}. An agent is known to have written ${shareText(totalOf(commits))}.`;
  return { data: rows, messages: commits.length === 0 ? ['No commits in that range.'] : [conclusion, ...apart] };
}
