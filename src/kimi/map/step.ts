// One model step, and the message that its parts fold into.
import type { Message } from '../../asr/model.js';
import type { JsonObject } from '../../base/json.js';
import type { Failure, Step } from './pending.js';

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
  step.lastPart.derive(
    { type: 'message', role: 'assistant', author: 'model', status, content: step.parts, kimi },
    usable ? id : undefined,
  );
}
