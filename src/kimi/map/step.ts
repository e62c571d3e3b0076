// Makes the records of one model step: the message that its parts fold into, and an inference for each attempt.
import type { Inference, Message, Usage } from '../../asr/model.js';
import { asCount, asName, asNumber, asObject, unlessEmpty, type Json, type JsonObject } from '../../base/json.js';
import type { Attempt, Failure, Step } from './pending.js';
import type { Body } from './slot.js';

/** A string in loop events, a number elsewhere. */
export const turnIdOf = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;

export const turnStepOf = (record: JsonObject): string =>
  `${turnIdOf(record.turnId) ?? ''}.${turnIdOf(record.step) ?? ''}`;

/** How a step went wrong, if it did. `unended` is what the closing line implies for a step with no end. */
export function failureOf({ end, failure, hasGap }: Step, unended: Failure | undefined): Failure | undefined {
  if (!end) return failure ?? (hasGap ? undefined : unended);
  const reason = end.event.finishReason;
  return reason === 'error' ? 'failed' : reason === 'interrupted' ? 'interrupted' : undefined;
}

/** `usedIds` keeps the message's ID unique should a step's UUID repeat. */
export function fold(step: Step, failure: Failure | undefined, usedIds: Set<string>): void {
  if (!step.lastPart) return;
  const id = `msg-${step.uuid}`;
  const usable = /^[\w.:-]{1,200}$/.test(step.uuid) && !usedIds.has(id);
  usedIds.add(id);
  const status: Message['status'] = failure === 'failed' ? 'error' : (failure ?? (step.end && 'complete'));
  const kimi = { partCount: step.parts.length };
  // Kimi records calls, and a usage record, only once the whole reply has come.
  const isWhole = step.calls.length > 0 || step.attempts.at(-1)?.usageRecord === 'joined';
  const local = status === 'interrupted' && isWhole ? ({ replyEnded: true } as const) : undefined;
  step.lastPart.derive(
    { type: 'message', role: 'assistant', author: 'model', status, content: step.parts, kimi, local },
    usable ? id : undefined,
  );
}

/** Kimi's four counts are disjoint. All zeros is what it writes when the provider reported nothing. */
export function usageOf(value: Json | undefined): Usage | undefined {
  const native = asObject(value) ?? {};
  const other = asCount(native.inputOther);
  const cacheReadTokens = asCount(native.inputCacheRead);
  const cacheWriteTokens = asCount(native.inputCacheCreation);
  const outputTokens = asCount(native.output);
  if (!other && !cacheReadTokens && !cacheWriteTokens && !outputTokens) return undefined;
  const sound =
    other !== undefined && cacheReadTokens === native.inputCacheRead && cacheWriteTokens === native.inputCacheCreation;
  const inputTokens = sound ? asCount(other + (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0)) : undefined;
  return { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens };
}

export const sameUsage = (a: Usage | undefined, b: Usage): boolean =>
  a !== undefined &&
  a.inputTokens === b.inputTokens &&
  a.cacheReadTokens === b.cacheReadTokens &&
  a.cacheWriteTokens === b.cacheWriteTokens &&
  a.outputTokens === b.outputTokens;

export function inferenceOf(attempt: Attempt): Body<Inference> {
  const { request = {}, end = {}, kind, usageRecord, failure } = attempt;
  const alias = asName(request.modelAlias) ?? attempt.modelAlias ?? attempt.step?.modelAlias;
  // The model that served the call is never stored, so `model.id` stays unknown.
  const requested = asName(request.model) ?? alias;
  const wait = asNumber(end.llmFirstTokenLatencyMs);
  const stream = asNumber(end.llmStreamDurationMs);
  return {
    type: 'inference',
    turnId: attempt.step?.turnId,
    model: requested === undefined ? undefined : { requested },
    settings: unlessEmpty({
      reasoningEffort: asName(request.thinkingEffort),
      maxOutputTokens: asCount(request.maxTokens),
      temperature: asNumber(request.temperature),
    }),
    usage: attempt.usage,
    stopReason: asName(end.rawFinishReason),
    durationMs: wait === undefined || stream === undefined ? undefined : asCount(Math.round(wait + stream)),
    error: attempt.error,
    kimi: unlessEmpty({ messageId: asName(end.messageId) }),
    local: unlessEmpty({
      purpose: kind === 'loop' ? undefined : kind,
      modelAlias: alias === requested ? undefined : alias,
      finishReason: asName(end.finishReason),
      outcome: failure,
      usageRecord,
    }),
  };
}
