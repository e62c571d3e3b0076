// The words that all formats use for an entry.
import { diffLines } from 'diff';
import { isCommit, textOf, type ContentPart, type Message, type Outcome, type Vcs } from '../../asr/model.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { asObject, asString, stringsIn } from '../../base/json.js';
import type { Clock } from '../../base/time.js';
import type { Entry, MessageEntry, NoteEntry, Run, ToolEntry } from '../../session/entry.js';
import { excerpt, isPrompt, isSteer, isSummary } from '../../session/messages.js';
import { exitCodeOf, isOfOwnAgent } from '../../session/status.js';

const ORIGINS = new Map<string | undefined, string>([
  ['command', 'Command'],
  ['scheduled', 'Scheduled prompt'],
  ['notice', 'Notice'],
  ['injected', 'Injected'],
  ['memory', 'Memory'],
  ['subagent_report', 'Report of a subagent'],
  ['external', 'Message from outside'],
]);

interface MessageText {
  speaker: string;
  time: string;
  facts: string[];
  parts: ContentPart[];
  isMarkdown: boolean;
}

export function describeMessage({ message }: MessageEntry, clock: Clock): MessageText {
  const [millis, summary] = [Date.parse(message.ts ?? ''), message.local?.compaction?.summary];
  return {
    speaker: speakerOf(message),
    time: Number.isNaN(millis) ? '' : clock.reading(millis),
    facts: compactionFacts(message),
    // Of a summary, only the model's own words are shown, without the instructions around them.
    parts: summary === undefined ? message.content : [{ type: 'text' as const, text: summary }],
    // Only a model writes Markdown. In any other text, `*` and `_` are just characters.
    isMarkdown: message.role === 'assistant' || isSummary(message),
  };
}

interface CallText {
  name: string;
  detail: string;
  outcome: string;
  tone: Tone;
  input?: Input;
  output: ContentPart[];
  approvals: string[];
  commits: string[];
}

export function describeCall(entry: ToolEntry): CallText {
  const { name, detail } = headlineOf(entry);
  return {
    name,
    detail,
    outcome: outcomeText(entry),
    tone: toneOf(entry.outcome),
    input: inputOf(entry, detail),
    output: entry.result?.content ?? [],
    approvals: entry.approvals.map(approvalText),
    commits: entry.commits.map(commitText),
  };
}

export function speakerOf(message: Message): string {
  const { role, author, origin, local } = message;
  // A prompt that was only an attached file has no text of the person's.
  const onlyAttached = author === undefined && (origin === 'prompt' || origin === 'queued');
  if (isPrompt(message) || onlyAttached) return isSteer(message) ? 'User, steering' : 'User';
  if (isSummary(message)) return 'Compaction summary';
  if (origin === 'instructions') return 'System prompt';
  if (author === 'agent' && role === 'user' && (origin as string) !== 'subagent_report')
    return 'Task from the parent agent';
  if (author === 'human' && origin === 'command') return 'User, shell command';
  if (author === 'tool') return 'Shell output';
  if (role === 'assistant' && origin === undefined) return 'Assistant';
  const what = ORIGINS.get(origin) ?? `Message as ${role}`;
  return local?.source === undefined ? what : `${what} (${local.source})`;
}

export function marksOf(entry: Entry): string[] {
  const status = entry.kind === 'message' ? entry.message.status : undefined;
  const turn = entry.kind === 'message' ? entry.turn?.outcome : undefined;
  const stays = entry.kind === 'tool' && entry.call?.kind === 'edit' && entry.outcome === 'completed';
  return [
    entry.inherited && 'inherited',
    entry.undone && (stays ? 'undone, but the edit stays in the file' : 'undone'),
    turn !== 'completed' && turn !== 'unknown' && turn,
    status === 'error' && 'failed attempt',
    status === 'interrupted' && 'interrupted',
    entry.records[0].local?.salvaged && 'salvaged',
    entry.kind === 'tool' && entry.result?.truncated && 'output truncated',
  ].filter((mark) => typeof mark === 'string');
}

const MAIN_ARGUMENTS = ['command', 'pattern', 'query', 'url', 'path', 'description', 'skill'];

/** The tool's name, and the argument that says most. */
function headlineOf({ call, result }: ToolEntry): { name: string; detail: string } {
  if (!call) return { name: 'Result', detail: `for call ${result?.callId ?? result?.nativeCallId ?? '(no ID)'}` };
  const input = asObject(call.input);
  const main = MAIN_ARGUMENTS.map((name) => asString(input?.[name])).find(Boolean);
  return { name: call.name ?? 'Tool', detail: excerpt(main ?? call.inputText ?? stringsIn(input).join(', '), 120) };
}

export type Tone = 'ok' | 'bad' | 'unknown';

/** Being stopped is neither success nor failure. */
export const toneOf = (outcome: Outcome): Tone =>
  outcome === 'completed' ? 'ok' : ['failed', 'rejected', 'blocked'].includes(outcome) ? 'bad' : 'unknown';

function outcomeText(entry: ToolEntry): string {
  const { call, result, ambiguous, outcome } = entry;
  if (!result)
    return ambiguous
      ? `ID ${call?.callId} repeats: no result joined`
      : `${outcome === 'unknown' ? 'unanswered' : outcome}: no result recorded`;
  const code = exitCodeOf(entry);
  const word = outcome === 'completed' ? 'ok' : outcome === 'unknown' ? 'outcome unknown' : outcome;
  if (result.local?.taskId !== undefined)
    return `in the background, ${code === undefined ? word : `${code ? 'failed, ' : ''}exit ${code}`}`;
  const members = result.local?.endings?.filter(isOfOwnAgent) ?? [];
  const alike = members.filter((member) => member.outcome === outcome).length;
  if (alike > 0 && alike < members.length) return `${alike} of ${members.length} subagents ${outcome}`;
  return outcome === 'failed' && code ? `failed, exit ${code}` : word;
}

export type Input =
  { form: 'diff'; lines: string[]; path?: string } | { form: 'code'; text: string; language?: string; path?: string };

/** A call's arguments in their most readable form; nothing when the headline says all. */
function inputOf(entry: ToolEntry, headline: string): Input | undefined {
  const { call } = entry;
  const input = asObject(call?.input);
  if (!input) return call?.inputText === undefined ? undefined : { form: 'code', text: call.inputText };
  const { old_string: before, new_string: after, content, command } = input;
  const path = asString(input.path);
  if (call?.kind === 'edit' && typeof before === 'string' && typeof after === 'string')
    return { form: 'diff', lines: diffOf(before, after), path };
  if (call?.kind === 'edit' && typeof content === 'string') return { form: 'diff', lines: diffOf('', content), path };
  const values = Object.values(input);
  if (entry.runs.some((run) => showsTask(run, input.prompt))) return undefined;
  if (values.length === 0 || (values.length === 1 && values[0] === headline)) return undefined;
  if (call?.kind === 'execute' && typeof command === 'string') return { form: 'code', text: command, language: 'bash' };
  return { form: 'code', text: JSON.stringify(input, null, 2), language: 'json' };
}

/** A subagent's own lane shows the task that it was given, so the call need not. */
const showsTask = ({ entries }: Run, task: unknown): boolean =>
  typeof task === 'string' &&
  entries.some((entry) => entry.kind === 'message' && textOf(entry.message.content).includes(task));

function diffOf(before: string, after: string): string[] {
  const ended = (text: string): string => (text === '' || text.endsWith('\n') ? text : `${text}\n`);
  const whole = [
    { removed: true, added: false, value: ended(before) },
    { removed: false, added: true, value: ended(after) },
  ];
  const changes = diffLines(ended(before), ended(after), { maxEditLength: 1000 }) ?? whole;
  return changes.flatMap(({ added, removed, value }) =>
    value
      .split('\n')
      .slice(0, -1)
      .map((line) => `${added ? '+' : removed ? '-' : ' '}${line}`),
  );
}

const SCOPES = new Map([
  ['once', ' once'],
  ['session', ' for the session'],
  ['always', ' for good'],
]);

function approvalText({ decision, scope, by }: { decision: string; scope?: string; by?: string }): string {
  return `Approval: ${decision}${SCOPES.get(scope ?? '') ?? ''}${by ? ` by ${by === 'user' ? 'the user' : by}` : ''}`;
}

export function commitText(record: Partial<Vcs> & { action: string; status: string }): string {
  const { commit, commitPrefix, branch, subject, action, status } = record;
  const what = isCommit(record)
    ? `Commit ${commit ?? commitPrefix ?? '(no ID)'}`
    : `Version control: ${action} (${status})`;
  return `${what}${branch ? ` on ${branch}` : ''}${subject === undefined ? '' : `: ${subject}`}`;
}

export function runTitle({ agentId, role, resumed, unlinked, status, outcome }: Run): string {
  const marks = [
    resumed && 'resumed',
    unlinked && 'unlinked',
    outcome === 'unknown' ? 'outcome unknown' : outcome,
    status === 'undone' && status,
  ];
  return `Subagent ${agentId}${role ? ` (${role})` : ''}, ${marks.filter(Boolean).join(', ')}`;
}

/** A note's first line, and the text that it quotes. */
export const noteText = ({ topic, text }: NoteEntry): { head: string; quoted?: string } =>
  topic === 'undelivered'
    ? { head: 'Not delivered: Kimi accepted this, and the model never got it', quoted: text }
    : { head: text };

/** How a compaction came about, and what it saved. */
function compactionFacts({ local }: Message): string[] {
  const { trigger, instruction, messages, tokensBefore, tokensAfter } = local?.compaction ?? {};
  const facts = [
    trigger === 'auto' ? 'automatic' : trigger,
    messages !== undefined && `${plural(messages, 'message')} compacted`,
    tokensBefore !== undefined &&
      tokensAfter !== undefined &&
      `from about ${groupDigits(tokensBefore)} tokens to ${groupDigits(tokensAfter)}`,
  ].filter(Boolean);
  return [
    ...(facts.length > 0 ? [`Compaction: ${facts.join(', ')}`] : []),
    ...(instruction === undefined ? [] : [`Instruction: ${instruction}`]),
  ];
}

const size = (base64: string): string => plural(Buffer.byteLength(base64, 'base64'), 'byte');

function resourceText(resource: { mimeType?: string; blob?: string; text?: string }): string {
  const { mimeType = 'resource', blob, text = '' } = resource;
  return `[${mimeType}, ${blob === undefined ? plural(text.length, 'character') : size(blob)}]`;
}

/** Stands for a part that is not text. */
export function mediaText(part: ContentPart): string {
  if (part.type === 'image' || part.type === 'audio')
    return `[${part.type}: ${part.mimeType}, ${part.data === undefined ? 'not captured' : size(part.data)}]`;
  if (part.type === 'resource') return resourceText(part.resource);
  if (part.type === 'resource_link') return `[${part.name}, not fetched: ${excerpt(part.uri, 200)}]`;
  if (part.type === 'reasoning')
    return part.visibility === 'encrypted' ? '[encrypted thinking]' : '[thinking, not recorded]';
  return '[content of an unknown kind]';
}
