// Turns a session file of Claude Code into the records that a hand-off needs. Tokens and file changes are left out.
import {
  CARRIED_OVER,
  FORMAT_VERSION,
  textOf,
  type AsrRecord,
  type ContentPart,
  type Message,
  type Session,
  type ToolResult,
} from '../../asr/model.js';
import { CLAUDE_CODE } from '../../agents/names.js';
import { asList, asName, asObject, asString, type Json, type JsonObject } from '../../base/json.js';
import { toMillis, toTimestamp } from '../../base/time.js';
import { PRODUCER, VERSION } from '../../base/version.js';
import { isNote } from '../../session/dialogue.js';
import type { Line, SessionFile } from './file.js';
import { historyOf } from './history.js';

type Body<R extends AsrRecord = AsrRecord> = R extends unknown ? Omit<R, 'id'> : never;

export function* recordsOf(file: SessionFile, sessionId: string): Generator<AsrRecord> {
  yield headerOf(file, sessionId);
  for (const { number: line, cause: fault } of file.faults)
    yield { type: 'gap', id: `L${line}`, reason: 'unparseable', detail: fault, local: { line, fault } };
  const { earlier, live, orphans } = historyOf(file.lines);
  for (const { number: line } of file.faults.length > 0 ? [] : orphans)
    yield { type: 'gap', id: `L${line}.gap`, reason: 'not_retained', detail: 'a line is missing', local: { line } };

  yield* earlier.flatMap(recordsOfLine);
  const keptBefore: string[] = [];
  for (const record of live.flatMap(recordsOfLine)) {
    // The person may have asked to summarise only the later part of the conversation.
    if (record.type === 'message' && record.origin === 'compaction')
      record.local = { ...record.local, compaction: { summary: '', keptBefore: [...keptBefore] } };
    keptBefore.push(record.id);
    yield record;
  }
}

const headerOf = ({ title, cwd, createdAt }: SessionFile, sessionId: string): Session => ({
  type: 'session',
  id: 'session',
  formatVersion: FORMAT_VERSION,
  agent: { name: CLAUDE_CODE },
  sessionId,
  namespace: '',
  producer: { name: PRODUCER, version: VERSION, method: 'converter', source: 'claude-code-jsonl' },
  startedAt: toTimestamp(createdAt),
  title,
  cwd,
  missing: ['usage'],
});

function recordsOfLine({ number: line, json }: Line): AsrRecord[] {
  const ts = toTimestamp(toMillis(json.timestamp));
  return bodiesOf(json).map((body, index) => ({
    ...body,
    id: `L${line}.${index}`,
    ts,
    local: { ...body.local, line },
  }));
}

function bodiesOf(json: JsonObject): Body[] {
  if (json.type === 'assistant') return replyOf(json);
  if (json.type === 'attachment') return attachmentOf(json);
  return json.type === 'user' ? inputOf(json) : [];
}

const text = (words: string): ContentPart => ({ type: 'text', text: words });

const blocksOf = (content: Json | undefined): JsonObject[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : asList(content).map((each) => asObject(each) ?? {});

function partOf({ type, source, ...block }: JsonObject): ContentPart {
  const { data, media_type: mimeType, type: form } = asObject(source) ?? {};
  if (type === 'text') return text(asString(block.text) ?? '');
  if (type === 'thinking' || type === 'redacted_thinking') return { type: 'reasoning' };
  if (type === 'image') return { type, mimeType: asString(mimeType) ?? '', data: asString(data) };
  if (type === 'document' && form === 'text') return text(asString(data) ?? '');
  if (type === 'tool_reference') return text(`[The tool ${asString(block.tool_name) ?? ''} was loaded.]`);
  return { type: 'resource_link', uri: '', name: asString(type) ?? '' };
}

function replyOf({ message, isApiErrorMessage }: JsonObject): Body[] {
  const { id, model, content } = asObject(message) ?? {};
  const blocks = blocksOf(content);
  const inferenceId = asName(id);
  const reply: Body<Message> = {
    type: 'message',
    role: 'assistant',
    inferenceId,
    content: blocks.filter(({ type }) => type !== 'tool_use').map(partOf),
  };
  // Claude Code writes some replies itself, such as the text of an error.
  if (isApiErrorMessage === true) reply.status = 'error';
  else if (model === '<synthetic>') reply.origin = 'injected';
  const calls = blocks.filter(({ type }) => type === 'tool_use');
  return [
    reply,
    ...calls.map(({ id: callId, name, input }): Body => {
      return { type: 'tool_call', inferenceId, callId: asString(callId) ?? '', name: asName(name), input };
    }),
  ];
}

const REMINDER: Body<Message> = { type: 'message', role: 'user', author: 'harness', origin: 'injected', content: [] };
const [REMINDER_START, REMINDER_END] = ['<system-reminder>', '</system-reminder>'];

/** Claude Code adds its reminders at either end of a text. One that stands within it may be a file's own words. */
function withoutReminders(part: ContentPart): ContentPart[] {
  if (part.type !== 'text') return [part];
  let rest = part.text;
  while (rest.trimEnd().endsWith(REMINDER_END) && rest.includes(REMINDER_START))
    rest = rest.slice(0, rest.lastIndexOf(REMINDER_START)).trimEnd();
  while (rest.startsWith(REMINDER_START) && rest.includes(REMINDER_END))
    rest = rest.slice(rest.indexOf(REMINDER_END) + REMINDER_END.length).trimStart();
  return rest === '' ? [] : [text(rest)];
}

const ownPartsOf = (blocks: JsonObject[]): ContentPart[] => blocks.map(partOf).flatMap(withoutReminders);

function inputOf(json: JsonObject): Body[] {
  const blocks = blocksOf(asObject(json.message)?.content);
  const marks = asObject(json[CARRIED_OVER]) ?? {};
  const statusOf = ({ tool_use_id: id = '', is_error: isError }: JsonObject): ToolResult['status'] =>
    asList(marks.unknown).includes(id) ? 'unknown' : isError === true ? 'failed' : 'completed';
  const results = blocks
    .filter(({ type }) => type === 'tool_result')
    .map((block): Body => ({
      type: 'tool_result',
      callId: asString(block.tool_use_id),
      status: statusOf(block),
      content: ownPartsOf(blocksOf(block.content)),
    }));
  const others = blocks.filter(({ type }) => type !== 'tool_result');
  if (others.length === 0) return results;
  return [...results, carriedMessageOf(marks, others) ?? messageOf(json, ownPartsOf(others))];
}

const CARRIED = new Map<Json | undefined, Pick<Message, 'author' | 'origin'>>([
  ['prompt', { author: 'human', origin: 'prompt' }],
  ['steer', { author: 'human', origin: 'queued' }],
  ['summary', { origin: 'compaction' }],
  ['context', {}],
]);

/** A line that a hand-off wrote says what it is, and has no reminders. */
function carriedMessageOf({ kind, added }: JsonObject, blocks: JsonObject[]): Body<Message> | undefined {
  const content = blocks.map((block, index): ContentPart => ({
    ...partOf(block),
    ...(asList(added).includes(index) && { author: 'harness', origin: 'injected' }),
  }));
  return CARRIED.has(kind) ? { ...REMINDER, ...CARRIED.get(kind), content, local: { isContent: true } } : undefined;
}

/** These say which tools were used, and send the model to Claude Code's own file, where no secret is redacted. */
const BESIDE_SUMMARY =
  /^<system-reminder>\n.*\n<\/system-reminder>\n|^If you need specific details from before compaction .*\n*/gm;

/** A command such as `/model` concerns Claude Code alone. One that asks the model something opens with another tag. */
const LOCAL_COMMAND = /^(?:<(?:local-command-\w+|command-name)>|Caveat: The messages below were generated)/;
const NOTICE = /^(?:<task-notification>|\[Request interrupted by user)/;

function asTyped(command: string): string {
  const [name, args] = ['name', 'args'].map(
    (tag) => new RegExp(`<command-${tag}>(.*)</command-${tag}>`, 's').exec(command)?.[1],
  );
  return name === undefined ? command : `${name} ${args ?? ''}`.trim();
}

/** The user's role also holds what Claude Code says, and only a line's flags or its opening words tell. */
function messageOf({ isMeta, isCompactSummary, origin }: JsonObject, content: ContentPart[]): Body<Message> {
  const words = textOf(content);
  const message: Body<Message> = { ...REMINDER, content };
  if (isCompactSummary === true)
    return { ...message, origin: 'compaction', content: [text(words.replace(BESIDE_SUMMARY, '').trimEnd())] };
  if (content.length === 0 || LOCAL_COMMAND.test(words)) return REMINDER;
  if (isMeta === true || isNote(message)) return { ...message, local: { isContent: true } };
  if ((asObject(origin)?.kind ?? 'human') !== 'human' || NOTICE.test(words)) return { ...message, origin: 'notice' };
  if (words.startsWith('<command-message>')) return { ...message, origin: 'command', content: [text(asTyped(words))] };
  if (/^<bash-(?:input|stdout|stderr)>/.test(words)) return { ...message, author: undefined, origin: 'command' };
  return { ...message, author: 'human', origin: 'prompt' };
}

/** Two kinds belong to the work: what the person typed during a turn, and a file that a prompt named with `@`. */
function attachmentOf({ attachment }: JsonObject): Body[] {
  const { type, prompt, isMeta, origin, filename, content } = asObject(attachment) ?? {};
  if (type === 'queued_command') {
    const message = messageOf({ isMeta, origin }, ownPartsOf(blocksOf(prompt)));
    return [message.origin === 'prompt' ? { ...message, origin: 'queued' } : message];
  }
  if (type !== 'file') return [REMINDER];
  const file = asObject(asObject(content)?.file) ?? {};
  const source = { data: file.base64, media_type: file.type };
  const part = partOf({ type: asObject(content)?.type, text: file.content, source });
  const heading = text(`[The file ${asString(filename) ?? ''} was attached.]`);
  return [{ ...REMINDER, content: [heading, part], local: { isContent: true } }];
}
