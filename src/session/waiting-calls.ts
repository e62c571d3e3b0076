// For readers that keep no conversation: holds each call until nothing more can be learned of it.
import type { AsrRecord, ToolCall, ToolResult } from '../asr/model.js';
import type { CallFacts } from './status.js';

export interface KnownCall<Extra> extends CallFacts {
  call: ToolCall;
  /** What the reader noted when it met the call. */
  extra: Extra;
}

export class WaitingCalls<Extra> {
  /** These two hold the calls by record ID, and the latest of each call ID. */
  readonly #waiting = new Map<string | undefined, KnownCall<Extra>>();
  readonly #latest = new Map<string | undefined, KnownCall<Extra>>();
  /** An approval may precede its call. */
  readonly #decisions = new Map<string | undefined, { decision: string }>();

  constructor(private readonly onKnown: (call: KnownCall<Extra>) => void) {}

  open(call: ToolCall, extra: Extra): void {
    const approval = this.#decisions.get(call.callId);
    this.#decisions.delete(call.callId);
    const known = { call: { ...call, native: undefined }, extra, approvals: approval ? [approval] : [] };
    this.#waiting.set(call.id, known);
    this.#latest.set(call.callId, known);
  }

  /** The call that a result answers, while it waits. */
  callOf({ callId, local }: ToolResult): KnownCall<Extra> | undefined {
    return callId === undefined ? this.#waiting.get(local?.answers?.record) : this.#latest.get(callId);
  }

  /** Takes every record but the calls. */
  add(record: AsrRecord): void {
    const { taskExit, endings = [] } = record.local ?? {};
    if (taskExit) this.#finish(this.#latest.get(taskExit.callId), { exitCode: taskExit.exitCode });
    for (const { callId, outcome } of endings) this.#finish(this.#latest.get(callId), { ending: outcome });
    if (record.type === 'tool_result') this.#result(record);
    else if (record.type === 'approval') {
      const known = this.#latest.get(record.callId);
      if (known && !known.result) known.approvals = [record];
      else this.#decisions.set(record.callId, { decision: record.decision });
    }
  }

  /** Call it after the last record. */
  end(): void {
    for (const known of this.#waiting.values()) this.#finish(known, {});
  }

  #result(result: ToolResult): void {
    const known = this.callOf(result);
    if (!known) {
      for (const other of this.#waiting.values()) other.ambiguous ||= other.call.callId === result.nativeCallId;
    } else if (result.local?.taskId !== undefined && result.exec?.exitCode === undefined)
      known.result = { ...result, native: undefined };
    else this.#finish(known, { result });
  }

  #finish(known: KnownCall<Extra> | undefined, facts: Partial<CallFacts>): void {
    if (!known || (!known.result && (facts.ending ?? facts.exitCode) !== undefined)) return;
    this.#waiting.delete(known.call.id);
    if (this.#latest.get(known.call.callId) === known) this.#latest.delete(known.call.callId);
    this.onKnown({ ...known, ...facts });
  }
}
