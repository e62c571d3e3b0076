// Turn records make no message: they show that input was accepted, not that it was delivered.
import { asList, asName, asObject, asString, unlessEmpty } from '../../base/json.js';
import { noteGitContext } from './commits.js';
import type { Handler } from './state.js';
import { turnIdOf, turnStepOf } from './step.js';

export const turnPrompt: Handler = (record, _slot, lane) => {
  lane.inOpening = false;
  if (asObject(record.origin)?.name === 'subagent')
    noteGitContext(asString(asObject(asList(record.input)[0])?.text) ?? '', lane);
  const [messageId, turnId] = [asName(record.promptId), turnIdOf(record.turnId)];
  lane.announced = messageId === undefined || turnId === undefined ? undefined : { messageId, turnId };
};

/** In 2.1 this follows the message that it speaks of. */
export const turnSteer: Handler = (record, _slot, lane) => {
  const [messageId, turnId] = [asName(record.messageId), turnIdOf(record.turnId)];
  if (messageId === undefined || turnId === undefined) return;
  if (lane.lastMessageId !== messageId) lane.announced = { messageId, turnId };
  else if (lane.lastMessageSlot) lane.lastMessageSlot.turnId = turnId;
};

export const turnEnded: Handler = (record, slot, lane) => {
  const reason = asName(record.reason);
  lane.steps.close(reason === 'failed' ? 'failed' : reason === 'cancelled' ? 'interrupted' : undefined);
  if (reason !== undefined && reason !== 'completed') {
    slot.notes.event = { kind: 'turn-ended', reason, message: asName(asObject(record.error)?.message) };
  }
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
  if (step.attempts.length === 0) slot.notes.event = { kind: 'step-failed', message };
};
