// Commits and their prompts, for the description of a pull request.
import { plural } from '../base/diagnostics.js';
import { printable } from '../base/printable.js';
import { Clock } from '../base/time.js';
import type { CommitLog } from '../query/blame/log.js';
import type { Author } from '../session/edits/activity.js';
import {
  apartTexts,
  asSentence,
  commitShareText,
  creditsIn,
  promptText,
  shareText,
  shortRefs,
  totalOf,
} from './credits.js';

const PROMPT_LENGTH = 300;

/** In a code span nothing is markup, and a forge neither notifies an `@name` nor closes the issue of a `fixes #1`. */
function code(text: string): string {
  const line = printable(text).replace(/\s+/g, ' ').trim() || '(empty)';
  const fence = '`'.repeat(1 + (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0));
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

export function logMarkdown({ commits, diagnostics }: CommitLog, { timezone }: { timezone?: string } = {}): string {
  const [short, clock] = [shortRefs(creditsIn(commits)), new Clock(timezone)];
  const describe = (credit: Author): string => {
    const facts = [
      code(short(credit)),
      credit.model && code(credit.model),
      credit.ts && clock.reading(Date.parse(credit.ts)).slice(0, 10),
    ];
    const prompt = promptText(credit, PROMPT_LENGTH);
    const answered = credit.answered === null ? '' : `, in answer to ${code(credit.answered)}`;
    return `${credit.prompt ? code(prompt) : prompt}${answered} (${facts.filter(Boolean).join(', ')})`;
  };
  const items = commits.flatMap((commit) => [
    `- ${commit.id.slice(0, 7)} ${code(commit.subject)}: ${commitShareText(commit)}`,
    ...commit.begunBy.map((author) => `  - Began with ${describe(author)}`),
    ...commit.credits.map((credit) => `  - ${plural(credit.lines, 'line')} for ${describe(credit)}`),
    ...(commit.committedBy ? [`  - Committed by an agent for ${describe(commit.committedBy)}`] : []),
  ]);
  // The reader of a pull request does not see the messages.
  const isPartial = diagnostics.some(({ severity }) => severity !== 'notice');
  const isSelective = diagnostics.some((entry) => entry.code === 'unselected');
  return [
    '## The prompts behind these commits',
    `In ${plural(commits.length, 'commit')}, an agent is known to have written ${shareText(totalOf(commits))}.`,
    ...apartTexts(commits, code).map(asSentence),
    ...(items.length > 0 ? [items.join('\n')] : []),
    ...(isSelective ? ['Only the selected sessions and times are credited.'] : []),
    ...(isPartial ? ['Some sessions or some history could not be consulted, so credits may be missing.'] : []),
  ]
    .join('\n\n')
    .concat('\n');
}
