// Cuts a dialogue down to what a model has room for.
import { sum } from '../base/collections.js';
import { plural } from '../base/diagnostics.js';
import type { Json, JsonObject } from '../base/json.js';
import { textPart, type Part, type DialogueMessage } from './dialogue.js';
import { NO_ROOM } from './fit-images.js';
import { countLeft, type Left } from './left.js';

/** This is on the safe side for code and English, and about right for Chinese. */
export const BYTES_PER_TOKEN = 3;
const IMAGE_TOKENS = 1600;
/** A message's role, its ID and the like take about this many tokens. */
const FRAME_TOKENS = 10;
const SHORTEST_TEXT = 120;

const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

const partTokens = (parts: readonly Part[]): number =>
  sum(parts, (part) => (part.type === 'text' ? tokensIn(part.text) : IMAGE_TOKENS));

export const tokensOf = (dialogue: readonly DialogueMessage[]): number =>
  sum(
    dialogue,
    ({ parts, calls }) =>
      FRAME_TOKENS +
      partTokens(parts) +
      sum(
        calls,
        ({ name, input, result }) => 2 * FRAME_TOKENS + tokensIn(name + JSON.stringify(input)) + partTokens(result),
      ),
  );

/**
 * The latest whole turns that fit, after the last summary if that takes no more than a third of the room.
 * Where they would leave most of the room empty, also the prompt and the latest steps of the turn before them.
 */
export function latestOf(dialogue: readonly DialogueMessage[], room: number, left: Left): DialogueMessage[] {
  const summary = dialogue.findLast(({ kind }) => kind === 'summary');
  const pinned = new Set(summary && tokensOf([summary]) <= room / 3 ? [summary] : []);
  const fitting = (): number => {
    let spare = room - tokensOf([...pinned]);
    return 1 + dialogue.findLastIndex((message) => !pinned.has(message) && (spare -= tokensOf([message])) < 0);
  };
  const earliest = fitting();
  const prompt = dialogue.slice(0, earliest).findLast(({ kind }) => kind === 'prompt');
  let start = dialogue.findIndex(({ kind }, index) => index >= earliest && kind === 'prompt');
  const takesPart =
    start < 0 || (start > earliest && prompt && tokensOf([prompt, ...dialogue.slice(start)]) < room / 2);
  if (takesPart) {
    if (prompt) pinned.add(prompt);
    start = Math.min(fitting(), dialogue.length - 1);
  }
  const kept = dialogue.filter((message, index) => index >= start || pinned.has(message));
  countLeft(left, 'overLimit', dialogue.length - kept.length);
  return tokensOf(kept) <= room ? kept : shortened(kept, room, left);
}

/** Cuts the longest texts, all to one length. Images go only if that is not enough. */
function shortened(dialogue: readonly DialogueMessage[], room: number, left: Left): DialogueMessage[] {
  const keepsImages = tokensOf(capped(dialogue, 10 * SHORTEST_TEXT, true, {})) <= room;
  let [fits, tooLong] = [SHORTEST_TEXT, Math.max(SHORTEST_TEXT, room * BYTES_PER_TOKEN) + 1];
  while (tooLong - fits > 1) {
    const length = Math.floor((fits + tooLong) / 2);
    if (tokensOf(capped(dialogue, length, keepsImages, {})) <= room) fits = length;
    else tooLong = length;
  }
  return capped(dialogue, fits, keepsImages, left);
}

function capped(
  dialogue: readonly DialogueMessage[],
  length: number,
  keepsImages: boolean,
  left: Left,
): DialogueMessage[] {
  const text = (whole: string): string => {
    if (whole.length <= length) return whole;
    countLeft(left, 'shortened');
    const half = Math.floor(length / 2);
    return `${whole.slice(0, half)}\n[… ${plural(whole.length - 2 * half, 'character')} left out …]\n${whole.slice(-half)}`;
  };
  const part = (whole: Part): Part => {
    if (whole.type === 'text') return textPart(text(whole.text));
    if (!keepsImages) countLeft(left, 'media');
    return keepsImages ? whole : NO_ROOM;
  };
  const input = (whole: JsonObject): JsonObject =>
    JSON.parse(
      JSON.stringify(whole, (_key, value: Json) => (typeof value === 'string' ? text(value) : value)),
    ) as JsonObject;
  return dialogue.map((message) => ({
    ...message,
    parts: message.parts.map(part),
    calls: message.calls.map((call) => ({ ...call, input: input(call.input), result: call.result.map(part) })),
  }));
}
