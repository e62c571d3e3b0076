// `context.append_message`: an input, or a whole assistant or tool turn of an import or an agent-level fork.
import type { ContentPart } from '../../asr/model.js';
import { asList, asName, asObject, asString, type JsonObject } from '../../base/json.js';
import { parseJson } from '../../base/json-scan.js';
import { authorship, INJECTED, isUndoable, sourceOf } from './authorship.js';
import { contentOf } from './content.js';
import { noteOpening } from './fork.js';
import type { Slot } from './slot.js';
import type { Handler, LaneState } from './state.js';
import { toolCall, toolResult } from './tool.js';

export const appendMessage: Handler = (record, slot, lane) => {
  const message = asObject(record.message);
  const role = asName(message?.role);
  if (!message || role === undefined) return;
  const origin = asObject(message.origin);
  noteOpening(origin, slot, lane);
  if (role === 'tool') {
    toolResult({ ...message, output: message.content }, asString(message.toolCallId), 'unknown', slot, lane);
    return;
  }

  let who = authorship(origin);
  let content: ContentPart[] = contentOf(message.content, slot, lane);
  const skills = origin?.kind === 'user' ? asList(origin.skillActivations).length : 0;
  if (skills > 0) {
    content = content.map((part, index) => ({ ...part, ...(index < skills ? INJECTED : who) }));
    who = { origin: who.origin };
  }
  // Late releases start turns of their own with an empty input that claims to be the person's.
  if (content.length === 0 && who.author === 'human') who = {};
  const source = sourceOf(origin);
  const status = message.partial === true ? 'interrupted' : undefined;
  const { id } = slot.project({
    type: 'message',
    role,
    ...who,
    status,
    content,
    local: source ? { source } : undefined,
  });

  if (role === 'user' && isUndoable(origin)) lane.undoable.push(id);
  if (who.origin === 'compaction') {
    lane.losses.add('compaction_extent');
    lane.undoable = [];
  }
  tieToTurn(asName(message.id), slot, lane);
  for (const call of asList(message.toolCalls))
    wholeCall(asObject(call) ?? {}, asObject(message.toolCallDisplays), slot, lane);
};

function tieToTurn(messageId: string | undefined, slot: Slot, lane: LaneState): void {
  if (messageId === undefined) return;
  if (lane.announced?.messageId === messageId) slot.turnId = lane.announced.turnId;
  lane.lastMessage = { messageId, slot };
}

function wholeCall(call: JsonObject, displays: JsonObject | undefined, slot: Slot, lane: LaneState): void {
  // Protocol 1.0 nests the name and the arguments.
  const { name, arguments: text } = asObject(call.function) ?? call;
  const parsed = typeof text === 'string' ? parseJson(Buffer.from(text)).value : undefined;
  const display = typeof call.id === 'string' ? displays?.[call.id] : undefined;
  toolCall({ toolCallId: call.id, name, args: asObject(parsed) ?? text ?? undefined, display }, slot, lane);
}
