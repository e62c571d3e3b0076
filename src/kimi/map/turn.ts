// Turn records make no message: they show that input was accepted, not that it was delivered.
import { asList, asName, asObject, asString, unlessEmpty } from '../../base/json.js';
import { noteGitContext } from './commits.js';
import { accept, deliverIds, idsIn } from './delivery.js';
import type { Handler } from './state.js';
import { failureOf, turnIdOf, turnStepOf } from './step.js';

export const turnPrompt: Handler = (record, slot, lane) => {
  lane.inOpening = false;
  lane.turnPhase = 'announced';
  lane.blockedBecause = undefined;
  accept(record, slot, lane);
  if (asObject(record.origin)?.name === 'subagent')
    noteGitContext(asString(asObject(asList(record.input)[0])?.text) ?? '', lane);
  const [messageId, turnId] = [asName(record.promptId), turnIdOf(record.turnId)];
  lane.announced = messageId === undefined || turnId === undefined ? undefined : { messageId, turnId };
};

/** In 2.1 this follows the message that it speaks of. */
export const turnSteer: Handler = (record, slot, lane) => {
  const [messageId, turnId] = [asName(record.messageId), turnIdOf(record.turnId)];
  if (messageId !== undefined && lane.lastMessageId === messageId) deliverIds(idsIn(record), lane);
  else accept(record, slot, lane);
  if (messageId === undefined || turnId === undefined) return;
  if (lane.lastMessageId !== messageId) lane.announced = { messageId, turnId };
  else if (lane.lastMessageSlot) lane.lastMessageSlot.turnId = turnId;
};

export const turnEnded: Handler = (record, slot, lane) => {
  const reason = asName(record.reason);
  const error = asObject(record.error);
  const [message, code] = [asName(error?.message), asObject(error?.details)?.statusCode ?? error?.code];
  const step = lane.steps.current;
  const failure = reason === 'failed' ? 'failed' : reason === 'cancelled' ? 'interrupted' : undefined;
  // Only a provider's error is the request's.
  if (step && failureOf(step, failure) === 'failed' && asString(error?.code)?.startsWith('provider.'))
    step.error = unlessEmpty({ message: step.error?.message ?? message, code: step.error?.code ?? code });
  lane.steps.close(failure);
  lane.turnPhase = undefined;
  if (reason === 'completed') slot.notes.event = { kind: 'turn-completed' };
  else if (reason !== undefined) slot.notes.event = { kind: 'turn-ended', reason, message, code };
};

/** The first engine writes no `turn.ended`, and the second none if it is killed first. */
export const turnCancel: Handler = (record, slot, lane) => {
  if (record.target === 'queued') return;
  slot.notes.event = { kind: 'turn-cancel' };
  lane.turnPhase = undefined;
  if (lane.steps.current) lane.steps.current.failure ??= 'interrupted';
};

export const promptBlocked: Handler = (_record, slot) => {
  slot.notes.event = { kind: 'turn-ended', reason: 'blocked' };
};

/** `turn.step.retrying` and `turn.step.interrupted` say why the step just before them stopped. */
export const stepFailed: Handler = (record, slot, lane) => {
  const step = lane.steps.current;
  if (step?.turnStep !== turnStepOf(record) || record.reason === 'max_steps') return;
  step.failure = record.reason === 'aborted' ? 'interrupted' : 'failed';
  if (step.failure !== 'failed') return;
  const message = asName(record.errorMessage ?? record.message);
  step.error = unlessEmpty({ message, code: record.statusCode ?? record.errorName });
  // Without a request there is no inference to carry the error.
  if (step.attempts.length === 0) slot.notes.event = { kind: 'step-failed', ...step.error };
};
