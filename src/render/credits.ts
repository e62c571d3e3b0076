// How credits are worded, in a terminal and in Markdown.
import { groupBy, sum } from '../base/collections.js';
import { groupDigits, plural } from '../base/diagnostics.js';
import type { Author } from '../session/edits/activity.js';
import type { LoggedCommit } from '../query/blame/log.js';
import { excerpt } from '../session/messages.js';
import { shortIds } from './terminal/short-forms.js';

/** Shortens the references of these credits as far as `show` still accepts them. */
export function shortRefs(credits: readonly (Author | null)[]): (credit: Author) => string {
  const short = shortIds(credits.flatMap((credit) => credit?.sessionId ?? []));
  return ({ ref, sessionId }) => short(sessionId) + ref.slice(sessionId.length);
}

export const promptText = ({ prompt }: Author, length: number): string =>
  prompt === null ? '(no prompt of a person)' : excerpt(prompt, length) || '(a prompt with no text)';

/** The share is rounded down, so that 100% means all. */
export const shareText = ({ credited, total }: LoggedCommit['lines'], noun = 'added line'): string =>
  total === 0
    ? `no ${noun}s`
    : `${groupDigits(credited)} of ${plural(total, noun)} (${Math.floor((100 * credited) / total)}%)`;

/** The lack of a credit does not show that a person wrote a line. */
export function commitShareText({ lines, leftOut }: LoggedCommit): string {
  if (lines.total === 0) return leftOut.length > 0 ? 'adds no lines that count' : 'adds no lines';
  if (lines.credited === 0) return `no agent is known to have written its ${plural(lines.total, 'added line')}`;
  return `an agent wrote ${shareText(lines)}`;
}

export const totalOf = (commits: readonly LoggedCommit[]): LoggedCommit['lines'] => ({
  credited: sum(commits, ({ lines }) => lines.credited),
  total: sum(commits, ({ lines }) => lines.total),
});

export const creditsIn = (commits: readonly LoggedCommit[]): (Author | null)[] =>
  commits.flatMap(({ committedBy, credits, begunBy }) => [committedBy, ...credits, ...begunBy]);

const MOST_NAMED = 5;
const REASONS = { 'lock-file': 'lock file', generated: 'generated' };

/** Says what the share of these commits does not count, in phrases. `name` spells the name of a file. */
export function apartTexts(commits: readonly LoggedCommit[], name: (path: string) => string): string[] {
  const possible = sum(commits, ({ uncredited }) => uncredited.possible);
  const undecided = sum(commits, ({ uncredited }) => uncredited.undecided);
  const leftOut = commits.flatMap((commit) => commit.leftOut);
  const files = Array.from(groupBy(leftOut, ({ path }) => path).values(), ([file]) =>
    file ? `${name(file.path)} (${REASONS[file.reason]})` : '',
  );
  const more = files.length > MOST_NAMED ? [plural(files.length - MOST_NAMED, 'more file')] : [];
  return [
    possible > 0 &&
      `possibly an agent's: ${plural(possible, 'more line')} that changed around the time of its commands`,
    undecided > 0 && `undecided: ${plural(undecided, 'more line')} that more than one writer may have written`,
    leftOut.length > 0 &&
      `not counted: ${plural(
        sum(leftOut, ({ lines }) => lines),
        'line',
      )} in ${[...files.slice(0, MOST_NAMED), ...more].join(', ')}`,
  ].filter((text) => text !== false);
}

export const asSentence = (phrase: string): string => `${phrase.charAt(0).toUpperCase()}${phrase.slice(1)}.`;
