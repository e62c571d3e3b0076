// `context.append_message`: an input, or a whole assistant or tool turn of an import or an agent-level fork.
import { CARRIED_OVER, IMPORTED_SUMMARY, type ContentPart, type Message } from '../../asr/model.js';
import { asList, asName, asObject, type JsonObject } from '../../base/json.js';
import { parseJson } from '../../base/json-scan.js';
import { authorship, creditPrompt, isUndoable, sourceOf } from './authorship.js';
import { commandUnseen, noteTaskEnd, taskExitOf } from './commands.js';
import { contentOf, textOf } from './content.js';
import { deliver } from './delivery.js';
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
  // Another agent spent the tokens and made the edits.
  if (record[CARRIED_OVER] === true) slot.shared = { ...slot.shared, inherited: true };
  if (role === 'tool') {
    toolResult({ ...message, output: message.content }, message, 'unknown', slot, lane);
    return;
  }

  const whole = { who: authorship(origin), content: contentOf(message.content, slot, lane) };
  const credited = origin?.kind === 'user' ? creditPrompt(message, whole, lane) : whole;
  const { content } = credited;
  // Late releases start turns of their own with an empty input that claims to be the person's.
  const who = content.length === 0 && credited.who.author === 'human' ? {} : credited.who;
  const source = origin ? sourceOf(origin) : importedSource(content);
  const status = message.partial === true ? 'interrupted' : undefined;
  const projected: Message = slot.project({
    type: 'message',
    role,
    ...who,
    status,
    content,
    local: source ? { source } : undefined,
  });

  if (origin) readNotice(origin, projected, slot, lane);
  // An import has replies without steps.
  else if (role === 'assistant' && !slot.copiedFrom && lane.toolsHash === undefined) lane.losses.add('tools');
  if (role === 'user') noteDelivery(message, origin, slot, lane);
  if (role === 'user' && isUndoable(origin)) lane.undoable.push(projected.id);
  if (who.origin === 'compaction') {
    lane.losses.add('compaction_extent');
    lane.undoable = [];
  }
  tieToTurn(asName(message.id), slot, lane);
  for (const call of asList(message.toolCalls))
    wholeCall(asObject(call) ?? {}, asObject(message.toolCallDisplays), slot, lane);
};

/** What Kimi's own messages say of commands and files. */
function readNotice(origin: JsonObject, message: Message, slot: Slot, lane: LaneState): void {
  const { kind, variant, phase, taskId, status } = origin;
  if (kind === 'injection' && variant === 'image_compression') lane.named.expectOriginals(textOf(message.content));
  // The person's own command is escaped as XML.
  else if (kind === 'shell_command' && phase === 'input')
    commandUnseen(textOf(message.content).replaceAll('&quot;', '"').replaceAll('&amp;', '&'), lane);
  else if (kind === 'task' || kind === 'background_task') {
    const text = textOf(message.content);
    const [, path, bytes] = /^<output-file path="(.+)" bytes="(\d+)">$/m.exec(text) ?? [];
    if (bytes !== '0') lane.named.expect(path?.replaceAll('&amp;', '&'), 'tool_output');
    if (/^<output-preview .* truncated="true">$/m.test(text)) message.truncated = true;
    // A command counts as completed only with exit code 0.
    const exit = status === 'completed' ? taskExitOf(asName(taskId), 0, lane) : undefined;
    if (exit) slot.notes.taskExit = exit;
    else noteTaskEnd(origin, slot, lane);
  } else if (kind === 'hook_result' && origin.blocked === true) {
    const because = textOf(message.content).replace(/^<hook_result[^>]*>\s*|\s*<\/hook_result>$/g, '');
    // The first engine asks the hook after it has taken the prompt, and the second before.
    if (lane.turnPhase === 'announced') slot.notes.event = { kind: 'turn-ended', reason: 'blocked', message: because };
    else lane.blockedBecause = because;
    lane.turnPhase = undefined;
  }
}

/** An import keeps the Python kimi-cli's summary as a message of the user's, with no origin. */
const importedSource = ([first]: ContentPart[]): string | undefined =>
  first?.type === 'text' && first.text.startsWith('<system>Previous context has been compacted.')
    ? IMPORTED_SUMMARY
    : undefined;

function noteDelivery(message: JsonObject, origin: JsonObject | undefined, slot: Slot, lane: LaneState): void {
  if (origin?.kind === 'injection') return;
  const isSteer = deliver(message, lane).some(({ type }) => type !== 'turn.prompt');
  if (isSteer && lane.turnPhase === 'running' && origin?.kind === 'user' && origin.inTurn !== true)
    slot.notes.steers = true;
  if (lane.blockedBecause === undefined) return;
  slot.notes.event = { kind: 'turn-ended', reason: 'blocked', message: lane.blockedBecause };
  lane.blockedBecause = undefined;
}

function tieToTurn(messageId: string | undefined, slot: Slot, lane: LaneState): void {
  if (messageId === undefined) return;
  if (lane.announced?.messageId === messageId) slot.turnId = lane.announced.turnId;
  lane.lastMessageId = messageId;
  lane.lastMessageSlot = slot;
}

function wholeCall(call: JsonObject, displays: JsonObject | undefined, slot: Slot, lane: LaneState): void {
  // Protocol 1.0 nests the name and the arguments.
  const { name, arguments: text } = asObject(call.function) ?? call;
  const parsed = typeof text === 'string' ? parseJson(Buffer.from(text)).value : undefined;
  const display = typeof call.id === 'string' ? displays?.[call.id] : undefined;
  toolCall({ toolCallId: call.id, name, args: asObject(parsed) ?? text ?? undefined, display }, slot, lane);
}
