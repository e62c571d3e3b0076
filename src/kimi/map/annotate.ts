// States in our notes what only Kimi's rules tell, so that no view has to know those rules.
// It reads finished records alone. So it also serves a stream that cannot be mapped again from its native lines.
import {
  AGENT_LANE,
  CARRIED_OVER,
  IMPORTED_SUMMARY,
  textOf,
  type AsrRecord,
  type Compaction,
  type Message,
  type Notes,
  type ToolCall,
} from '../../asr/model.js';
import { MAIN } from '../../asr/reference.js';
import { asObject } from '../../base/json.js';
import { keptInputs, sizeOfInput, type InputSize } from './kept-inputs.js';
import { agentEntry } from '../state.js';

/** An input, or a step with its results, that Kimi's model would see in its next request. */
export interface ContextItem {
  /** The ID of its first record. A step that left nothing has none. */
  id?: string;
  /** Kimi counts one message for an input, one for a step, and one for each result. */
  messages: number;
  /** The calls with this request and turn belong to it. */
  reply?: string;
  /** It is set for what the person typed or asked for with a slash, which a compaction keeps. */
  size?: InputSize;
  /** An undo leaves reminders. */
  isReminder?: boolean;
}

/** Takes each record of a lane in order. `context` begins empty, and is all that is remembered between records. */
export function annotate(record: AsrRecord, context: ContextItem[]): void {
  if (record.local?.emptyStep) context.push({ messages: 1 });
  const event = record.local?.event;
  if (event?.kind === 'context-cleared') context.length = 0;
  else if (event?.kind === 'undo') undo(event.from, context);

  if (record.type === 'message') annotateMessage(record, context);
  else if (record.type === 'tool_call') addCall(record, context);
  else if (record.type === 'session') notesOf(record).hasNotes = true;
  else if (record.type === AGENT_LANE) annotateState(record);
  else if (record.type === 'tool_result' && record.local?.read && hasCutLine(textOf(record.content)))
    delete record.local.read;
}

const notesOf = (record: AsrRecord): Notes => (record.local ??= {});
const replyOf = ({ inferenceId, turnId }: AsrRecord): string => `${inferenceId} ${turnId}`;
const hasCutLine = (output: string): boolean =>
  output.includes('[...truncated]') && /^\d+\t.*\[\.\.\.truncated\]/m.test(output);

/** These sources inject the work's own text: a skill that was loaded, what a hook said, and what `resume` carried over. */
const CONTENT_SOURCE = new RegExp(
  `^(?:skill_activation|hook_result|system_trigger:stop_hook|injection:${CARRIED_OVER})\\b`,
);

function annotateMessage(message: Message, context: ContextItem[]): void {
  const { id, role, author, origin, local: { source, compaction } = {} } = message;
  if (role === 'system') return;
  // The only injected text without a source is the context that the person imported.
  const isInjected = origin === undefined ? role === 'developer' : origin === 'injected';
  if (isInjected && (source === undefined || CONTENT_SOURCE.test(source))) notesOf(message).isContent = true;
  if (source?.startsWith('system_trigger')) notesOf(message).mayStartTurn = true;
  const command = origin === 'command' && /^(?:skill_activation|plugin_command):(.+)/.exec(source ?? '')?.[1];
  if (command) notesOf(message).slashCommand = command;

  if (compaction) {
    compact(id, compaction, context);
    noteRecoveryAdvice(message, compaction.summary?.trim());
  } else if (role === 'assistant') {
    if (message.content.length > 0) context.push({ id, messages: 1, reply: replyOf(message) });
  } else {
    // A summary that no compaction of this lane made is a copy, and what precedes it was copied with it.
    if (origin === 'compaction' || source === IMPORTED_SUMMARY) notesOf(message).replacesNothing = true;
    const isInput = role === 'user' && (source === undefined || (origin === 'command' && author === 'harness'));
    if (isInput) context.push({ id, messages: 1, size: sizeOfInput(message.content) });
    else context.push({ id, messages: 1, isReminder: source?.startsWith('injection') });
  }
}

function addCall(call: ToolCall, context: ContextItem[]): void {
  const [last, reply] = [context.at(-1), replyOf(call)];
  if (last?.reply === reply) last.messages++;
  else context.push({ id: call.id, messages: 2, reply });
}

function undo(from: string | undefined, context: ContextItem[]): void {
  const start = from === undefined ? -1 : context.findLastIndex(({ id }) => id === from);
  for (const item of start < 0 ? [] : context.splice(start)) if (item.isReminder) context.push(item);
}

/** From 0.21 on, Kimi keeps some inputs before the summary. Earlier, it kept all but the first messages after it. */
function compact(id: string, compaction: Compaction, context: ContextItem[]): void {
  const before = context.splice(0);
  if (compaction.keptInputs === undefined) {
    let toReplace = compaction.messages ?? Infinity;
    context.push({ id, messages: 1 });
    for (const item of before) {
      if (toReplace > 0) toReplace -= item.messages;
      else context.push(item);
    }
    compaction.keptFrom = context.slice(1).find((item) => item.id !== undefined)?.id;
  } else {
    const inputs = before.filter((item): item is ContextItem & { id: string; size: InputSize } => !!item.size);
    const kept = keptInputs(inputs, compaction);
    for (const item of [...kept, { id, messages: 1 }]) context.push(item);
    compaction.keptBefore = [...new Set(kept.map((item) => item.id))];
    const pieces = kept.flatMap(({ id, size: { weight, from, to, isCut } }) =>
      isCut ? { id, from, ...(to < weight && { to }) } : [],
    );
    if (pieces.length > 0) compaction.keptPieces = pieces;
  }
}

/** After the summary, Kimi tells its model to look things up in the journal, where no secret is redacted. */
function noteRecoveryAdvice(message: Message, summary: string | undefined): void {
  if (summary === undefined) return;
  const text = textOf(message.content);
  const start = text.indexOf('\n\n## Context Recovery\n', text.indexOf(summary) + summary.length);
  if (start >= 0) notesOf(message).reminderLength = text.length - start;
}

function annotateState(tail: AsrRecord): void {
  const { sessionId, agentId, state } = tail.kimi?.lane ?? {};
  if (state === undefined) return;
  const notes = notesOf(tail);
  notes.hasState = true;
  const { item } = agentEntry(state, agentId ?? MAIN);
  if (item !== undefined) notes.item = item;
  if (agentId !== MAIN) return;
  notes.listedAgents = Object.keys(asObject(state.agents) ?? {});
  if ((state.id ?? sessionId) !== sessionId) notes.isCopiedFolder = true;
}
