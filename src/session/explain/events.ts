// What enters and leaves an agent's context, and when it is sent. Of each text only its length is kept.
import { createHash } from 'node:crypto';
import {
  textOf,
  type AsrRecord,
  type ContentPart,
  type Envelope,
  type Message,
  type ToolCall,
  type ToolResult,
} from '../../asr/model.js';
import { asObject } from '../../base/json.js';
import { toMillis } from '../../base/time.js';
import { excerpt, isInjected, isSummary } from '../messages.js';
import type { RecordSink } from '../sink.js';

export type PartKind = 'instructions' | 'prompts' | 'replies' | 'tool-output' | 'images' | 'compaction' | 'unexplained';

export interface Call {
  recordId: string;
  tool: string;
  /** Its main argument, shortened. */
  subject?: string;
  /** It is the same for two calls of one tool with the same input. */
  inputKey: string;
  /** It is the same for two results that differ at most in their numbers, as timings do. */
  outputKey?: string;
  failed?: boolean;
}

export interface Text {
  recordId: string;
  kind: PartKind;
  /** In characters. An image has none. */
  length: number;
  /** The record holds less than the model was sent. */
  isPartial?: boolean;
  inferenceId?: string;
  at?: number;
  /** The call that it is, or that it answers. */
  call?: Call;
}

export type ContextEvent =
  | { type: 'text'; text: Text }
  /** These open every request, and a later one takes the place of the earlier. */
  | { type: 'preamble'; slot: 'system' | 'tools'; text: Text; key: string }
  /** A request that is aside, such as a prediction, does not carry the conversation on. */
  | { type: 'request'; recordId: string; hasFailed: boolean; isAside: boolean }
  | { type: 'undo'; from: string }
  /** A compaction or a clearing leaves only these records, and all from `keptFrom` on. */
  | { type: 'cut'; kept?: readonly string[]; keptFrom?: string };

export interface LaneEvents {
  events: ContextEvent[];
  /** Every reply names its request, so that the order of the two does not matter. */
  namesRequests: boolean;
}

const MAIN_ARGUMENTS = ['command', 'pattern', 'query', 'url', 'path', 'file_path', 'description', 'skill'];
/** Two outputs are compared by this many characters at each end. */
const COMPARED = 2000;

const digest = (text: string): string => createHash('sha1').update(text).digest('base64');
const lengthOf = (part: ContentPart): number => ('text' in part ? (part.text?.length ?? 0) : 0);
const isImage = (part: ContentPart): boolean =>
  part.type === 'image' || (part.type === 'resource_link' && part.mimeType?.startsWith('image/') === true);

function kindOf(message: Message): PartKind {
  if (isSummary(message)) return 'compaction';
  if (message.role === 'assistant') return 'replies';
  return message.role === 'system' || isInjected(message) || message.origin === 'notice' ? 'instructions' : 'prompts';
}

export class ContextEvents implements RecordSink, LaneEvents {
  readonly events: ContextEvent[] = [];
  namesRequests = false;
  readonly #calls = new Map<string | undefined, Call>();

  add(record: AsrRecord): void {
    const event = record.local?.event;
    if (event?.kind === 'undo' && event.from !== undefined) this.events.push({ type: 'undo', from: event.from });
    else if (event?.kind === 'context-cleared') this.events.push({ type: 'cut' });

    if (record.type === 'session') this.namesRequests = record.local?.hasNotes === true;
    else if (record.type === 'message') this.#message(record);
    else if (record.type === 'tool_call') this.#call(record);
    else if (record.type === 'tool_result') this.#result(record);
    else if (record.type === 'session_info' && record.tools)
      this.#preamble('tools', record, JSON.stringify(record.tools));
    else if (record.type === 'inference') {
      const { outcome, purpose } = record.local ?? {};
      this.events.push({
        type: 'request',
        recordId: record.id,
        hasFailed: outcome === 'failed',
        isAside: purpose !== undefined,
      });
    }
  }

  #preamble(slot: 'system' | 'tools', { id }: Envelope, content: string): void {
    const text: Text = { recordId: id, kind: 'instructions', length: content.length };
    this.events.push({ type: 'preamble', slot, text, key: digest(content) });
  }

  #message(message: Message): void {
    const { role, content, status, local } = message;
    if (role === 'system' && this.namesRequests) return this.#preamble('system', message, textOf(content));
    // The half reply of an attempt that failed is not sent again.
    if (status === 'error') return;
    if (isSummary(message) && !local?.replacesNothing)
      this.events.push({ type: 'cut', kept: local?.compaction?.keptBefore, keptFrom: local?.compaction?.keptFrom });
    this.#content(message, kindOf(message), content);
  }

  #call(record: ToolCall): void {
    const { id, callId, name: tool = 'unnamed', input, inputText = '' } = record;
    const sent = input === undefined ? inputText : JSON.stringify(input);
    const subject = MAIN_ARGUMENTS.map((name) => asObject(input)?.[name]).find((value) => typeof value === 'string');
    const call = { recordId: id, tool, subject: subject && excerpt(subject, 60), inputKey: digest(tool + sent) };
    this.#calls.set(callId, call);
    this.#text(record, { kind: 'replies', length: tool.length + sent.length, call });
  }

  #result(record: ToolResult): void {
    const { callId, nativeCallId, content = [], status, local } = record;
    const call = this.#calls.get(callId ?? nativeCallId);
    if (call) {
      // Kimi adds a reminder to the result of a call that it has seen repeated.
      const output = textOf(content).slice(0, -(local?.reminderLength ?? 0) || undefined);
      call.outputKey = digest(
        (output.slice(0, COMPARED) + output.slice(COMPARED).slice(-COMPARED)).replace(/\d+/g, ''),
      );
      // A call that the person refused or stopped is no fault of the model's.
      call.failed = status === 'failed' && (local?.callOutcome ?? 'failed') === 'failed';
    }
    this.#content(record, 'tool-output', content, call);
  }

  #content(record: Envelope, kind: PartKind, content: readonly ContentPart[], call?: Call): void {
    const isPartial = !this.namesRequests && record.truncated;
    this.#text(record, { kind, length: content.reduce((all, part) => all + lengthOf(part), 0), isPartial, call });
    for (const _ of content.filter(isImage)) this.#text(record, { kind: 'images', length: 0, call });
  }

  #text({ id, inferenceId, ts }: Envelope, text: Omit<Text, 'recordId'>): void {
    this.events.push({ type: 'text', text: { recordId: id, inferenceId, at: toMillis(ts), ...text } });
  }
}
