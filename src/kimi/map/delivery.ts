// Input that Kimi accepted, until a message delivers it. What is left at the end never reached the model.
import { UNDELIVERED, type AsrRecord } from '../../asr/model.js';
import { asList, asName, asObject, type JsonObject } from '../../base/json.js';
import type { Accepted } from './pending.js';
import type { Slot } from './slot.js';
import type { LaneState } from './state.js';

const textsIn = (parts: unknown): string[] => asList(parts).flatMap((part) => asName(asObject(part)?.text) ?? []);

export const idsIn = (record: JsonObject): string[] =>
  [record.promptId, record.messageId, ...asList(record.promptIds)].flatMap((id) => asName(id) ?? []);

/** Takes a `turn.prompt`, `turn.steer` or `prompt.steered`. Kimi's own notices are not kept. */
export function accept(record: JsonObject, slot: Slot, lane: LaneState): void {
  const texts = textsIn(record.input ?? record.content);
  const kind = asObject(record.origin)?.kind ?? 'user';
  if (kind !== 'user' || texts.length === 0) return;
  const isSteer = record.type === 'turn.steer';
  const ids = idsIn(record);
  // A release may tell of one input twice.
  const earlier = lane.accepted.find(
    (other) => (isSteer && other.type === 'prompt.steered' && sameText(other.texts, texts)) || sharesId(other, ids),
  );
  if (earlier) earlier.type = record.type as string;
  else {
    const { id, line, ts, copiedFrom, shared } = slot;
    lane.accepted.push({ type: record.type as string, ids, texts, place: { id, line, ts, copiedFrom, shared } });
  }
}

const sameText = (one: string[], other: string[]): boolean => one.join('\n') === other.join('\n');
const sharesId = (input: Accepted, ids: string[]): boolean => input.ids.some((id) => ids.includes(id));

export function deliverIds(ids: string[], lane: LaneState): void {
  lane.accepted = lane.accepted.filter((input) => !sharesId(input, ids));
}

/** Takes a message of the person's, and returns the inputs that it delivers. Kimi may merge several, or add to one. */
export function deliver(message: JsonObject, lane: LaneState): Accepted[] {
  const { accepted } = lane;
  if (accepted.length === 0) return [];
  const [texts, id] = [textsIn(message.content), asName(message.id)];
  const overlaps = (text: string): boolean => texts.some((part) => part.includes(text) || text.includes(part));
  // Of two with the same text, the later is the one that was typed again.
  const exact =
    accepted.find((input) => id !== undefined && input.ids.includes(id)) ??
    accepted.findLast((input) => sameText(input.texts, texts));
  const delivered = exact ? [exact] : accepted.filter((input) => input.texts.some(overlaps));
  lane.accepted = accepted.filter((input) => !delivered.includes(input));
  return delivered;
}

export const undelivered = ({ accepted }: LaneState): AsrRecord[] =>
  accepted.map(({ texts, place: { id, line, ts, copiedFrom, shared } }) => ({
    type: UNDELIVERED,
    id: `${id}.undelivered`,
    ts,
    copiedFrom,
    local: { ...shared, undelivered: { line, text: texts.join('\n') } },
  }));
