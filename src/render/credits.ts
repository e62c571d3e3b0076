// How credits are worded, in a terminal and in Markdown.
import { sum } from '../base/collections.js';
import { groupDigits, plural } from '../base/diagnostics.js';
import type { Credit } from '../query/blame/context.js';
import type { LoggedCommit } from '../query/blame/log.js';
import { excerpt } from '../session/messages.js';
import { shortIds } from './terminal/short-forms.js';

/** Shortens the references of these credits as far as `show` still accepts them. */
export function shortRefs(credits: readonly (Credit | null)[]): (credit: Credit) => string {
  const short = shortIds(credits.flatMap((credit) => credit?.sessionId ?? []));
  return ({ ref, sessionId }) => short(sessionId) + ref.slice(sessionId.length);
}

export const promptText = ({ prompt }: Credit, length: number): string =>
  prompt === null ? '(no prompt of a person)' : excerpt(prompt, length) || '(a prompt with no text)';

/** The share is rounded down, so that 100% means all. */
export const shareText = ({ credited, total }: LoggedCommit['lines'], noun = 'added line'): string =>
  total === 0
    ? `no ${noun}s`
    : `${groupDigits(credited)} of ${plural(total, noun)} (${Math.floor((100 * credited) / total)}%)`;

/** The lack of a credit does not show that a person wrote a line. */
export function commitShareText(lines: LoggedCommit['lines']): string {
  if (lines.total === 0) return 'adds no lines';
  if (lines.credited === 0) return `no agent is known to have written its ${plural(lines.total, 'added line')}`;
  return `an agent wrote ${shareText(lines)}`;
}

export const totalOf = (commits: readonly LoggedCommit[]): LoggedCommit['lines'] => ({
  credited: sum(commits, ({ lines }) => lines.credited),
  total: sum(commits, ({ lines }) => lines.total),
});

export const creditsIn = (commits: readonly LoggedCommit[]): (Credit | null)[] =>
  commits.flatMap(({ committedBy, credits }) => [committedBy, ...credits]);
