// One model call, gathered from its request, its step's end and its usage record.
import type { Inference, Usage } from '../../asr/model.js';
import { asCount, asName, asNumber, asObject, unlessEmpty, type Json } from '../../base/json.js';
import type { Attempt } from './pending.js';
import type { Body } from './slot.js';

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
