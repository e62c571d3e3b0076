// The live context in the plain form that every model's API takes: who said what, and each call with its result.
import { textOf, type ContentPart, type Message, type ToolCall, type ToolResult } from '../asr/model.js';
import { inspectImage, type ImageFacts } from '../base/image.js';
import { asObject, type JsonObject } from '../base/json.js';
import { toMillis } from '../base/time.js';
import type { Entry, MessageEntry, ToolEntry } from './entry.js';
import { countLeft, type Left } from './left.js';
import { liveEntries, type ContextEntry } from './live-context.js';
import { asWritten, isPrompt, isSummary } from './messages.js';
import { opensTurn } from './turns.js';

export type Image = ImageFacts & { type: 'image'; data: string };
export type Part = { type: 'text'; text: string } | Image;

export interface Call {
  name: string;
  input: JsonObject;
  /** The result is never empty. */
  result: Part[];
  /** It is absent where the record does not say. */
  isError?: boolean;
  /** No result was recorded. Ours is an error only so that no model takes the call for done. */
  lacksResult?: boolean;
}

/** A message of the user's, or a reply with the calls that it made. It has a part or a call. */
export interface DialogueMessage {
  role: 'user' | 'assistant';
  parts: Part[];
  calls: Call[];
  at?: number;
  /** A prompt opens a turn, a steer is typed during one, a summary stands for earlier ones, and a note is ours. */
  kind?: 'prompt' | 'steer' | 'summary' | 'note';
  /** These parts of a prompt or a steer, by their index, are not the person's. */
  added?: number[];
}

/** Whether the record does not say how the call ended. */
export const isUnknown = ({ isError, lacksResult }: Call): boolean => isError === undefined || lacksResult === true;

export const textPart = (text: string): Part => ({ type: 'text', text });

export function dialogueOf(entries: readonly Entry[], left: Left): DialogueMessage[] {
  const dialogue: DialogueMessage[] = [];
  const live = liveEntries(entries, left);
  const unjoined = new Map<string | undefined, Call>();
  for (const [index, entry] of live.entries()) {
    const last = dialogue.at(-1);
    const message = entry.kind === 'message' ? messageOf(entry, left) : callMessageOf(entry, unjoined, left);
    if (!message) continue;
    // Two replies in a row, with only a reminder between them, become one: some APIs demand that roles alternate.
    const joins = last?.role === 'assistant' && message.role === 'assistant';
    if (joins && (last.calls.length === 0 || isInStepOf(live[index - 1], entry))) {
      last.parts.push(...message.parts);
      last.calls.push(...message.calls);
    } else if (message.role === 'assistant' || message.parts.length > 0) dialogue.push(message);
  }
  // A reply that was only thinking is empty, and was kept in case calls followed it.
  return dialogue.filter(({ parts, calls }) => parts.length + calls.length > 0);
}

/** Whether an entry belongs to the same step as the one before it. A reply's text can follow its first call. */
function isInStepOf(before: ContextEntry | undefined, entry: ContextEntry): boolean {
  if (!before) return false;
  const [one, other] = [before.records[0], entry.records[0]];
  if (one.inferenceId !== other.inferenceId) return false;
  const followsReply = before.kind === 'tool' || before.message.role === 'assistant';
  return one.inferenceId !== undefined || (entry.kind === 'tool' && followsReply && one.turnId === other.turnId);
}

function messageOf({ message }: MessageEntry, left: Left): DialogueMessage {
  const role = message.role === 'assistant' ? 'assistant' : 'user';
  const parts: Part[] = [];
  const added: number[] = [];
  for (const whole of message.local?.compaction ? summaryOf(message, left) : message.content)
    for (const part of partsOf([whole], left, role === 'user')) {
      if (isPrompt(message) && !isPrompt(asWritten(message, whole))) added.push(parts.length);
      parts.push(part);
    }
  return {
    role,
    parts,
    // A turn needs its prompt, even where the person only attached something.
    added: added.length > 0 && added.length < parts.length ? added : undefined,
    calls: [],
    at: toMillis(message.ts),
    kind: kindOf(message),
  };
}

/** The note before a hand-off opens with these words, by which a later one knows it in any agent's record. */
const NOTE = /^\[This conversation (?:began|was last) in .*, and kimi-asr carried it over\./;

export const isNote = ({ role, content }: Pick<Message, 'role' | 'content'>): boolean =>
  role === 'user' && NOTE.test(textOf(content));

function kindOf(message: Message): DialogueMessage['kind'] {
  if (isNote(message)) return 'note';
  if (isSummary(message)) return 'summary';
  return opensTurn(message) ? 'prompt' : isPrompt(message) ? 'steer' : undefined;
}

const SUMMARY_FOLLOWS = '[A summary of the earlier conversation follows.]';

function summaryOf({ content, local }: Message, left: Left): ContentPart[] {
  // Without words around it, a summary does not say what it is.
  if (local?.compaction?.summary === undefined) return [textPart(SUMMARY_FOLLOWS), ...content];
  if (!local.reminderLength) return content;
  countLeft(left, 'reminders');
  return [textPart(textOf(content).slice(0, -local.reminderLength))];
}

const PARTIAL_READ = '[This is only a part of the file.]';
const NO_RESULT = '[No result was recorded for this call. Do not assume that it succeeded, or that it did nothing.]';
const SHARED_ID =
  '[Several calls had one ID, so which result is whose is unknown. All of them follow the last such call.]';

/** `unjoined` has, by the ID that they shared, the last of the calls that no result could be joined to. */
function callMessageOf(
  entry: ToolEntry,
  unjoined: Map<string | undefined, Call>,
  left: Left,
): DialogueMessage | undefined {
  const { call, result, ambiguous } = entry;
  if (!call) {
    const lastCall = unjoined.get(result?.nativeCallId ?? result?.callId);
    if (lastCall && result) lastCall.result.push(...outputOf(result, left));
    else countLeft(left, 'strayResults');
    return undefined;
  }
  const carried: Call = {
    name: (call.name ?? '').replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
    input: inputOf(call),
    result: result ? outputOf(result, left) : [textPart(ambiguous ? SHARED_ID : NO_RESULT)],
    isError: result ? isError(result) : ambiguous ? undefined : true,
    lacksResult: !result,
  };
  // Kimi says so in a note beside the output, which is not carried.
  if (result?.truncated && call.kind === 'read') carried.result.push(textPart(PARTIAL_READ));
  if (!result && ambiguous) unjoined.set(call.callId, carried);
  else if (!result) countLeft(left, 'missingResults');
  return { role: 'assistant', parts: [], calls: [carried], at: toMillis(call.ts) };
}

/** An API takes only an object. */
function inputOf({ input, inputText }: ToolCall): JsonObject {
  const other = input ?? inputText;
  return asObject(input) ?? (other === undefined ? {} : { arguments: other });
}

const isError = ({ status }: ToolResult): boolean | undefined =>
  status === 'unknown' ? undefined : status !== 'completed';

function outputOf(result: ToolResult, left: Left): Part[] {
  const { content = [], local } = result;
  const at = local?.reminderLength ? content.findLastIndex(({ type }) => type === 'text') : -1;
  if (at >= 0) countLeft(left, 'reminders');
  const own = content.map((part, index) =>
    index === at && part.type === 'text' ? { ...part, text: part.text.slice(0, -(local?.reminderLength ?? 0)) } : part,
  );
  const parts = partsOf(own, left, !isError(result));
  return parts.length > 0 ? parts : [textPart('[No output]')];
}

/** An API refuses an image that is cut short or not of its stated type, and base64 that is not in its plain form. */
function imageOf(data = ''): Image | undefined {
  const bytes = Buffer.from(data, 'base64');
  const facts = inspectImage(bytes);
  return facts && { type: 'image', ...facts, data: bytes.toString('base64') };
}

/** Not every agent has a place for an image in a reply or an error. */
function partsOf(content: readonly ContentPart[], left: Left, takesImages = true): Part[] {
  return content.flatMap((part): Part[] => {
    // An API refuses a text that is blank.
    if (part.type === 'text') return part.text.trim() === '' ? [] : [textPart(part.text)];
    if (part.type === 'reasoning') {
      countLeft(left, 'thinking');
      return [];
    }
    const image = takesImages && part.type === 'image' && imageOf(part.data);
    if (image) return [image];
    const embedded = part.type === 'resource' ? (part.resource as { text?: string }).text : undefined;
    if (embedded?.trim()) return [textPart(embedded)];
    countLeft(left, 'media');
    const what = part.type === 'image' ? 'An image' : part.type === 'audio' ? 'A sound' : 'An attachment';
    return [textPart(`[${what} was here, and could not be carried over.]`)];
  });
}
