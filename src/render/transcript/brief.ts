// A page of Markdown that says where the work stands, however long the session is.
import { textOf } from '../../asr/model.js';
import { withoutColours } from '../../base/colour-codes.js';
import { plural } from '../../base/diagnostics.js';
import { asObject, asString } from '../../base/json.js';
import { printable } from '../../base/printable.js';
import type { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { briefOf, type Brief, type FailingCommand } from '../../session/brief.js';
import type { ChangedFile } from '../../session/changed-files.js';
import type { Entry, MessageEntry } from '../../session/entry.js';
import { excerpt, isPrompt, ownParts, withoutLeadingTag } from '../../session/messages.js';
import { commitText } from '../../session/notes.js';
import { exitCodeOf } from '../../session/status.js';
import { shortIds } from '../terminal/short-forms.js';
import { factsOf, foldersOf } from './head.js';
import { asTyped, inline, prose, quoted } from './markdown.js';
import { cut, list, opening, share, type Fit } from './room.js';
import { marksOf, mediaText, speakerOf } from './wording.js';

const BRIEF_LENGTH = 8000;

/** Gives the reference by which `show` finds an entry, with what became of that entry. */
type Cite = (entry: Entry) => string;

export function renderBrief(transcript: Transcript, clock: Clock, room = BRIEF_LENGTH): string {
  const limit = Math.min(room, BRIEF_LENGTH);
  const brief = briefOf(transcript, foldersOf(transcript));
  const sections = Object.entries(sectionsOf(brief, citing(transcript.session.id)));
  const [head, foot] = [headOf(transcript, clock), footOf(transcript, brief)];
  const compose = (bodies: string[]): string =>
    [head, ...sections.map(([title], index) => `## ${title}\n\n${bodies[index] ?? ''}`), `${foot}\n`].join('\n\n');
  const fits = sections.map(([, fit]) => fit);
  return cut(compose(share(limit - compose([]).length, fits)), limit);
}

function sectionsOf(brief: Brief, cite: Cite): Record<string, Fit> {
  const [goal, ...since] = brief.asked;
  const asked = since.map((entry) => `${askedText(entry)} ${cite(entry)}`);
  const files = brief.files.map((file) => `${fileText(file)} ${cite(file.edits.at(-1) as Entry)}`);
  const commits = brief.commits.map(
    ({ commit, entry }) => `${short(commitText({ status: 'completed', ...commit }), 200)} ${cite(entry)}`,
  );
  const failing = brief.failing.map((failure) => `${failureText(failure)} ${cite(failure.entry)}`);
  return {
    Goal: goal ? quotation(goal, asTyped, cite) : () => 'No prompt is recorded.',
    'Asked since': list(asked, 'Nothing more.'),
    'Files changed': list(files, 'None recorded.'),
    Commits: list(commits, 'None recorded.'),
    'Commands that still fail': list(failing, 'None recorded.'),
    'Open to-dos': list(todoLines(brief, cite), 'None recorded.', 'first'),
    'Last reply': brief.lastReply ? quotation(brief.lastReply, prose, cite) : () => 'No reply is recorded.',
    'How it ended': () => endingText(brief, cite),
  };
}

/** Escapes make text longer, so it is cut again after them. */
const short = (text: string, length: number): string => cut(inline(excerpt(text, length)), length + 40);

function code(text: string, length: number): string {
  const line = cut(printable(excerpt(text, length)), length);
  if (line.includes('``')) return short(text, length);
  return line.includes('`') ? `\`\` ${line} \`\`` : `\`${line}\``;
}

function citing(sessionId: string): Cite {
  const session = shortIds([sessionId])(sessionId);
  return (entry) => {
    const marks = marksOf(entry).filter((mark) => mark !== 'inherited' && mark !== 'output truncated');
    return `(${[code(`${session}/${entry.agentId}#${entry.records[0].id}`, 200), ...marks].join(', ')})`;
  };
}

function wordsOf({ message }: MessageEntry): string {
  const parts = ownParts(message).filter(({ type }) => type !== 'reasoning');
  const text = parts.map((part) => (part.type === 'text' ? part.text : mediaText(part))).join('\n');
  return withoutLeadingTag(text).trim() || '[only attachments]';
}

function quotation(entry: MessageEntry, format: (text: string) => string, cite: Cite): Fit {
  const words = wordsOf(entry);
  return opening(words, (part) => `${quoted(format(part))}\n\n${part === words ? '' : 'Shortened '}${cite(entry)}`);
}

function askedText(entry: MessageEntry): string {
  const who = isPrompt(entry.message) ? '' : `${short(speakerOf(entry.message), 60)}: `;
  // At the start of a line, these would open a heading or another list.
  return who + short(wordsOf(entry), 240).replace(/^[#+=-]|(?<=^\d+)[.)]/, '\\$&');
}

const LONGEST_NAME = 160;

function fileText({ name, isNew, edits }: ChangedFile): string {
  const end = name.length > LONGEST_NAME ? `…${name.slice(1 - LONGEST_NAME).replace(/^\p{Cs}/u, '')}` : name;
  return `${code(end, LONGEST_NAME)}: ${isNew ? 'new, ' : ''}${plural(edits.length, 'edit')}`;
}

function failureText({ command, entry }: FailingCommand): string {
  const exit = exitCodeOf(entry);
  // The result of a command in the background only says that it began.
  const output = entry.result?.local?.taskId === undefined ? withoutColours(textOf(entry.result?.content)) : '';
  const lines = output
    .slice(-4000)
    .split('\n')
    .filter((line) => line.trim() && !line.startsWith('Command failed with exit code'));
  const said = lines.findLast((line) => /error|fail/i.test(line)) ?? lines.at(-1);
  const cwd = asString(asObject(entry.call?.input)?.cwd);
  return `${code(command, 200)}${cwd ? ` in ${code(cwd, 160)}` : ''}: ${exit === undefined ? 'failed' : `exit ${exit}`}${said ? `, ${code(said, 160)}` : ''}`;
}

const todoLines = ({ todos }: Brief, cite: Cite): string[] =>
  todos?.open.map(({ title, status = 'pending' }, index) => {
    const state = status === 'pending' ? '' : `, ${short(status.replace('_', ' '), 20)}`;
    return `[ ] ${short(title, 200)}${state}${index === 0 ? ` ${cite(todos.entry)}` : ''}`;
  }) ?? [];

const ENDINGS = new Map([
  ['completed', 'completed'],
  ['failed', 'failed'],
  ['cancelled', 'was cancelled'],
  ['blocked', 'was blocked by a hook'],
  ['unfinished', 'is unfinished'],
]);

function endingText({ ending }: Brief, cite: Cite): string {
  if (!ending) return 'No turn is recorded.';
  const { outcome, opener, note } = ending;
  const how = ENDINGS.get(outcome) ?? 'has no recorded outcome';
  // The sentence says what the turn's mark would.
  return `The last turn ${how} ${cite({ ...opener, turn: undefined })}.${note ? ` ${short(note.text, 300)}` : ''}`;
}

const FACTS = ['Session', 'Agent', 'Project', 'Started', 'Fork of', 'Parent', 'Size'];

function headOf(transcript: Transcript, clock: Clock): string {
  const facts = factsOf(transcript, clock).filter(({ label }) => FACTS.includes(label));
  const { title, damaged, uncommittedBytes } = transcript.session;
  return [
    `# ${short(title ?? 'Untitled session', 120)}`,
    facts.map(({ label, value }) => `- **${label}:** ${short(value, 160)}`).join('\n'),
    ...(damaged ? ['**Part of this session is damaged or missing, so this brief may be incomplete.**'] : []),
    ...(uncommittedBytes > 0 ? ['**The journal ends in an unfinished line, which is not read.**'] : []),
  ].join('\n\n');
}

function footOf({ recordId }: Transcript, { undoneTurns }: Brief): string {
  const notes = [
    recordId !== undefined && 'This covers one turn.',
    'Extracted from the session by kimi-asr; no model wrote it.',
    undoneTurns > 0 && `It leaves out the prompts and replies of ${plural(undoneTurns, 'undone turn')}.`,
    'Files that a shell command changed are listed only if it spells the change out.',
    '`kimi-asr show` takes each reference.',
  ];
  return `_${notes.filter(Boolean).join(' ')}_`;
}
