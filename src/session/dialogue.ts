// The live context in the plain form that every model's API takes: who said what, and each call with its result.
import { textOf, type ContentPart, type Message, type ToolCall, type ToolResult } from '../asr/model.js';
import { asObject, type JsonObject } from '../base/json.js';
import { MiB } from '../base/limits.js';
import { toMillis } from '../base/time.js';
import type { Entry, MessageEntry, ToolEntry } from './entry.js';
import { countLeft, type Left } from './left.js';
import { isInjected, isSummary } from './messages.js';
import { opensTurn } from './turns.js';

export type Part = { type: 'text'; text: string } | { type: 'image'; mimeType: string; data: string };

export interface Call {
  name: string;
  input: JsonObject;
  /** The result is never empty. */
  result: Part[];
  isError: boolean;
}

/** A message of the user's, or a reply with the calls that it made. It has a part or a call. */
export interface DialogueMessage {
  role: 'user' | 'assistant';
  parts: Part[];
  calls: Call[];
  at?: number;
  /** A prompt opens a turn, a summary stands for earlier ones, and a note is ours. */
  kind?: 'prompt' | 'summary' | 'note';
}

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
  return {
    role,
    parts: partsOf(message.local?.compaction ? summaryOf(message, left) : message.content, left, role === 'user'),
    calls: [],
    at: toMillis(message.ts),
    kind: isSummary(message) ? 'summary' : opensTurn(message) ? 'prompt' : undefined,
  };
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
    isError: result ? isError(result) : !ambiguous,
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

const isError = ({ status }: ToolResult): boolean => status !== 'completed' && status !== 'unknown';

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

/** What both Anthropic's and OpenAI's APIs take. */
const IMAGE_TYPE = /^image\/(?:png|jpeg|gif|webp)$/;
const LONGEST_IMAGE = 5 * MiB;

/** Not every agent has a place for an image in a reply or an error. */
function partsOf(content: readonly ContentPart[], left: Left, takesImages = true): Part[] {
  return content.flatMap((part): Part[] => {
    // An API refuses a text that is blank.
    if (part.type === 'text') return part.text.trim() === '' ? [] : [textPart(part.text)];
    if (part.type === 'reasoning') {
      countLeft(left, 'thinking');
      return [];
    }
    if (
      takesImages &&
      part.type === 'image' &&
      IMAGE_TYPE.test(part.mimeType) &&
      part.data &&
      part.data.length <= LONGEST_IMAGE
    )
      return [{ type: 'image', mimeType: part.mimeType, data: part.data }];
    const embedded = part.type === 'resource' ? (part.resource as { text?: string }).text : undefined;
    if (embedded?.trim()) return [textPart(embedded)];
    countLeft(left, 'media');
    const what = part.type === 'image' ? 'An image' : part.type === 'audio' ? 'A sound' : 'An attachment';
    return [textPart(`[${what} was here, and could not be carried over.]`)];
  });
}

export type ContextEntry = MessageEntry | ToolEntry;

/** The entries must have been read with their injected messages. */
function liveEntries(entries: readonly Entry[], left: Left): ContextEntry[] {
  let context: ContextEntry[] = [];
  const replace = (kept: ContextEntry[], kind: 'compacted' | 'cleared'): void => {
    const stays = new Set(kept);
    for (const entry of context) if (!stays.has(entry)) countLeft(left, whyLeft(entry) ?? kind);
    context = kept;
  };
  for (const entry of entries) {
    if (entry.kind === 'note') {
      if (entry.records[0].local?.event?.kind === 'context-cleared') replace([], 'cleared');
      else if (entry.records[0].type === 'gap') countLeft(left, 'damagedLines');
    } else if (entry.kind === 'tool') context.push(entry);
    else if (entry.message.origin === 'instructions' || entry.message.role === 'system') countLeft(left, 'reminders');
    else if (isCompaction(entry)) replace(afterCompaction(context, entry), 'compacted');
    else context.push(entry);
  }
  return context.filter((entry) => {
    const why = whyLeft(entry);
    if (why) countLeft(left, why);
    return !why;
  });
}

function whyLeft(entry: ContextEntry): keyof Left | undefined {
  if (entry.kind === 'message' && isInjected(entry.message) && !entry.message.local?.isContent) return 'reminders';
  if (entry.undone) return 'undone';
  return entry.kind === 'message' && entry.message.status === 'error' ? 'failedAttempts' : undefined;
}

const isCompaction = ({ message, undone }: MessageEntry): boolean =>
  isSummary(message) && !undone && !message.local?.replacesNothing;

/** A summary replaces all that it does not say it kept. */
function afterCompaction(context: readonly ContextEntry[], summary: MessageEntry): ContextEntry[] {
  const { keptBefore, keptFrom } = summary.message.local?.compaction ?? {};
  const before = new Set(keptBefore);
  const from = context.findIndex(({ records }) => records[0].id === keptFrom);
  return [
    ...context.filter(({ records }) => before.has(records[0].id)),
    summary,
    ...(from < 0 ? [] : context.slice(from)),
  ];
}
