// The texts of a lane that can be searched, each with its kind.
import { textOf, type AsrRecord, type ContentPart, type Message, type ToolResult } from '../../asr/model.js';
import { groupBy } from '../../base/collections.js';
import { stringsIn, type Json } from '../../base/json.js';
import type { AnyFileChange } from '../../session/edits/record-events.js';
import { asWritten, isInjected, isSummary } from '../../session/messages.js';
import { callOutcome } from '../../session/status.js';
import type { HitKind } from '../choices.js';

export interface Text {
  kind: HitKind;
  text: string;
  tool?: string;
  /** The file that has all of an output. */
  savedIn?: string;
  /** It is the call or the output of a command that reads sessions. */
  isQuoted?: boolean;
}

/** Our own reading commands, or any tool that is pointed at Kimi's journals. */
const READS_SESSIONS =
  /\bkimi-asr(?:[.@]\S+)?["']? +(?:search|show|list)\b|\.kimi-code[\\/]sessions\b(?!\S*[\\/](?:tool-results|tasks|plans)[\\/])/;

export class LaneTexts {
  /** By call ID. */
  readonly #tools = new Map<string | undefined, string | undefined>();
  readonly #readsSessions = new Set<string | undefined>();
  #lastError = '';
  #lastInput = '';
  #hasNotes = false;

  constructor(private readonly kinds: readonly HitKind[]) {}

  /** It must be given every record, in order. */
  of(record: AsrRecord): Text[] {
    return [...this.#said(record), ...this.#errors(record)].filter(({ kind }) => this.kinds.includes(kind));
  }

  toolOf(callId: string | undefined): string | undefined {
    return this.#tools.get(callId);
  }

  #said(record: AsrRecord): Text[] {
    if (record.type === 'message') return textsOfMessage(record);
    if (record.type === 'tool_result') return [this.#output(record)];
    if (record.local?.undelivered) return [{ kind: 'undelivered', text: record.local.undelivered.text }];
    if (record.type === 'session') this.#hasNotes = record.local?.hasNotes === true;
    if (record.type === 'file_change' && !this.#hasNotes) return [this.#change(record)];
    if (record.type !== 'tool_call') return [];
    this.#tools.set(record.callId, record.name);
    const text = record.inputText ?? stringsIn(record.input).join('\n');
    this.#lastInput = text;
    const isQuoted = READS_SESSIONS.test(text);
    if (isQuoted) this.#readsSessions.add(record.callId);
    else this.#readsSessions.delete(record.callId);
    return [{ kind: 'tool-input', text, tool: record.name, isQuoted }];
  }

  /** Another producer's change may hold text that its call does not. What the call has too needs no second hit. */
  #change({ callId, patch = '', edits = [], after }: AnyFileChange): Text {
    const lines = [patch.replace(/^[-+ ]/gm, ''), ...stringsIn(edits), after?.text ?? ''].join('\n').split('\n');
    const inCall = new Set(this.#lastInput.split('\n').flatMap((line) => [line, line.slice(1)]));
    return {
      kind: 'tool-input',
      text: lines.filter((line) => !inCall.has(line)).join('\n'),
      tool: this.toolOf(callId),
    };
  }

  /** A failed call's output is an error too, but one hit is enough. */
  #output(result: ToolResult): Text {
    const { callId, nativeCallId, content, local } = result;
    const isError =
      !this.kinds.includes('tool-output') && callOutcome({ result, approvals: [] }, undefined) === 'failed';
    const call = callId ?? (local?.answers && nativeCallId);
    return {
      kind: isError ? 'error' : 'tool-output',
      text: textOf(content),
      tool: this.toolOf(call),
      savedIn: local?.savedOutput,
      isQuoted: this.#readsSessions.has(call),
    };
  }

  #errors(record: AsrRecord): Text[] {
    const event = record.local?.event;
    if (record.type === 'inference') {
      this.#lastError = record.error?.message ?? '';
      return errorText(record.error);
    }
    if (event?.kind !== 'step-failed' && (event?.kind !== 'turn-ended' || event.reason === 'cancelled')) return [];
    const [last, { message = '' }] = [this.#lastError, event];
    this.#lastError = event.kind === 'step-failed' ? message : '';
    // A turn's end repeats the error of its last request.
    const repeats = event.kind === 'turn-ended' && last !== '' && (message.includes(last) || last.includes(message));
    return repeats ? [] : errorText(event);
  }
}

function errorText({ code, message = '' }: { code?: Json; message?: string } = {}): Text[] {
  const name = typeof code === 'string' || typeof code === 'number' ? String(code) : '';
  const text = message.includes(name) ? message : `${message}\n${name}`.trim();
  return text === '' ? [] : [{ kind: 'error', text }];
}

function textsOfMessage(message: Message): Text[] {
  const parts = message.content.filter((part) => part.type === 'text' || part.type === 'reasoning');
  return Array.from(
    groupBy(parts, (part) => kindOf(message, part)),
    ([kind, own]) => ({
      kind,
      text: own.map(({ text }) => text ?? '').join('\n'),
    }),
  );
}

function kindOf(whole: Message, part: ContentPart): HitKind {
  const message = asWritten(whole, part);
  if (part.type === 'reasoning') return 'thinking';
  if (isInjected(message) || message.origin === 'notice') return 'injected';
  if (isSummary(message)) return 'summary';
  if (message.author === 'tool' || (message.origin as string) === 'subagent_report') return 'tool-output';
  return message.role === 'assistant' ? 'reply' : 'prompt';
}
