// The words that all formats use for an entry.
import { diffLines } from 'diff';
import type { ContentPart, Message, Vcs } from '../../asr/model.js';
import { isKimi, MAIN } from '../../asr/reference.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { asObject, asString, stringsIn } from '../../base/json.js';
import type { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { isCommit } from '../../session/commits.js';
import type { Entry, Run, ToolEntry } from '../../session/entry.js';
import { excerpt, isPrompt } from '../../session/messages.js';
import { hasRecordedUsage } from '../../session/tokens.js';

const ORIGINS = new Map<string | undefined, string>([
  ['command', 'Command'],
  ['scheduled', 'Scheduled prompt'],
  ['notice', 'Notice'],
  ['injected', 'Injected'],
  ['memory', 'Memory'],
  ['subagent_report', 'Report of a subagent'],
  ['external', 'Message from outside'],
]);

export function speakerOf(message: Message): string {
  const { role, author, origin, local } = message;
  // A prompt that was only an attached file has no text of the person's.
  const onlyAttached = author === undefined && (origin === 'prompt' || origin === 'queued');
  if (isPrompt(message) || onlyAttached) return origin === 'queued' ? 'User, steering' : 'User';
  if (origin === 'compaction') return 'Compaction summary';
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
  return [
    entry.inherited && 'inherited',
    entry.undone && 'undone',
    status === 'error' && 'failed attempt',
    status === 'interrupted' && 'interrupted',
    entry.records[0].local?.salvaged && 'salvaged',
    entry.kind === 'tool' && entry.result?.truncated && 'output truncated',
  ].filter((mark) => typeof mark === 'string');
}

const MAIN_ARGUMENTS = ['command', 'pattern', 'query', 'url', 'path', 'description', 'skill'];

/** The tool's name, and the argument that says most. */
export function headlineOf({ call, result }: ToolEntry): { name: string; detail: string } {
  if (!call) return { name: 'Result', detail: `for call ${result?.callId ?? result?.nativeCallId ?? '(no ID)'}` };
  const input = asObject(call.input);
  const main = MAIN_ARGUMENTS.map((name) => asString(input?.[name])).find(Boolean);
  return { name: call.name ?? 'Tool', detail: excerpt(main ?? call.inputText ?? stringsIn(input).join(', '), 120) };
}

export function outcomeOf({ call, result, ambiguous, approvals, exitCode }: ToolEntry): {
  text: string;
  tone: 'ok' | 'bad' | 'unknown';
} {
  if (!result)
    return {
      text: ambiguous ? `ID ${call?.callId} repeats: no result joined` : 'unanswered: no result recorded',
      tone: 'unknown',
    };
  const code = result.exec?.exitCode ?? exitCode;
  // That a task started is no success.
  if (result.local?.taskId !== undefined)
    return code === undefined
      ? { text: 'in the background, exit code unknown', tone: 'unknown' }
      : { text: `in the background, exit ${code}`, tone: code === 0 ? 'ok' : 'bad' };
  const status: string = result.status;
  if (status === 'denied' || status === 'cancelled' || status === 'interrupted') return { text: status, tone: 'bad' };
  // A status of a later version of the format is neither success nor failure.
  if (status !== 'completed' && status !== 'failed') return { text: 'outcome unknown', tone: 'unknown' };
  if (status === 'completed') return code ? { text: `exit ${code}`, tone: 'bad' } : { text: 'ok', tone: 'ok' };
  return {
    text: approvals.some(({ decision }) => decision === 'denied')
      ? 'denied'
      : code === undefined
        ? 'failed'
        : `failed, exit ${code}`,
    tone: 'bad',
  };
}

export type Input =
  { form: 'diff'; lines: string[]; path?: string } | { form: 'code'; text: string; language?: string; path?: string };

/** A call's arguments in their most readable form; nothing when the headline says all. */
export function inputOf(entry: ToolEntry): Input | undefined {
  const { call } = entry;
  const input = asObject(call?.input);
  if (!input) return call?.inputText === undefined ? undefined : { form: 'code', text: call.inputText };
  const { old_string: before, new_string: after, content, command } = input;
  const path = asString(input.path);
  if (call?.kind === 'edit' && typeof before === 'string' && typeof after === 'string')
    return { form: 'diff', lines: diffOf(before, after), path };
  if (call?.kind === 'edit' && typeof content === 'string') return { form: 'code', text: content, path };
  const values = Object.values(input);
  // A subagent's own lane shows the task that it was given.
  if (entry.runs.length > 0 && call?.name === 'Agent') return undefined;
  if (values.length === 0 || (values.length === 1 && values[0] === headlineOf(entry).detail)) return undefined;
  if (call?.kind === 'execute' && typeof command === 'string') return { form: 'code', text: command, language: 'bash' };
  return { form: 'code', text: JSON.stringify(input, null, 2), language: 'json' };
}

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

export function approvalText({ decision, scope, by }: { decision: string; scope?: string; by?: string }): string {
  return `Approval: ${decision}${SCOPES.get(scope ?? '') ?? ''}${by ? ` by ${by === 'user' ? 'the user' : by}` : ''}`;
}

export function commitText(record: Partial<Vcs> & { action: string; status: string }): string {
  const { commit, commitPrefix, branch, subject, action, status } = record;
  const what = isCommit(record)
    ? `Commit ${commit ?? commitPrefix ?? '(no ID)'}`
    : `Version control: ${action} (${status})`;
  return `${what}${branch ? ` on ${branch}` : ''}${subject === undefined ? '' : `: ${subject}`}`;
}

export const runTitle = ({ agentId, role, resumed }: Run): string =>
  `Subagent ${agentId}${role ? ` (${role})` : ''}${resumed ? ', resumed' : ''}`;

const size = (base64: string): string => plural(Buffer.byteLength(base64, 'base64'), 'byte');

const resourceText = ({
  mimeType = 'resource',
  blob,
  text = '',
}: {
  mimeType?: string;
  blob?: string;
  text?: string;
}): string => `[${mimeType}, ${blob === undefined ? plural(text.length, 'character') : size(blob)}]`;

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

export function timeOf({ records: [{ ts }] }: Entry, clock: Clock): string {
  const millis = Date.parse(ts ?? '');
  return Number.isNaN(millis) ? '' : clock.reading(millis);
}

/** What heads a transcript, as label and value. */
export function factsOf({ session, agentId, recordId }: Transcript, clock: Clock): [string, string][] {
  const { id, project, startedAt, forkedFrom, prompts, subagents, tokens } = session;
  const unknown = tokens.requestsWithoutUsage > 0 ? ` (${groupDigits(tokens.requestsWithoutUsage)} without usage)` : '';
  const spent = `${session.incomplete ? 'at least ' : ''}${groupDigits(tokens.inputTokens)} in, ${groupDigits(tokens.outputTokens)} out${tokens.requests > 0 ? `, over ${plural(tokens.requests, 'request')}` : ''}${unknown}`;
  const facts: [string, string | null][] = [
    ['Session', `${id}${agentId === MAIN && !recordId ? '' : `/${agentId}`}${recordId ? `#${recordId}` : ''}`],
    ['Agent', isKimi(session.agentName) ? null : session.agentName],
    ['Project', project],
    ['Started', startedAt && clock.reading(Date.parse(startedAt))],
    ['Fork of', forkedFrom],
    ['Size', `${plural(prompts, 'prompt')}, ${plural(subagents, 'subagent')}`],
    ['Tokens', hasRecordedUsage(tokens) ? spent : 'none recorded'],
  ];
  return facts.flatMap(([label, value]): [string, string][] => (value === null ? [] : [[label, value]]));
}

export function footnotesOf({ folded, agents }: Transcript): string[] {
  return [
    ...(agents.some(({ unmarkedCopies }) => unmarkedCopies)
      ? ['This fork or copy has no marker, so its inherited history cannot be told from its own.']
      : []),
    ...(folded > 0 ? [`${plural(folded, 'injected message')} folded away; --injected shows them.`] : []),
  ];
}
