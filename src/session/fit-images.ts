// Leaves out the images of a dialogue that one request to a model cannot hold.
import { textPart, type DialogueMessage, type Image, type Part } from './dialogue.js';
import { countLeft, type Left } from './left.js';

export interface ImageLimit {
  count: number;
  /** This is the most that a whole request may come to, with its images in base64. */
  requestBytes: number;
  /** Whether a request with `count` images may have this one among them. */
  takes(image: Image, count: number): boolean;
}

/** The agent's own prompt and tools need room in the request, and so does the work that follows. */
const SPARE_BYTES = 4_000_000;

export const NO_ROOM = textPart('[An image was here, for which there was no room.]');
const NOT_TAKEN = textPart('[An image was here, whose size or format the model may not take.]');

/** Keeps the newest images that fit beside `textBytes` of text. One that is refused by itself displaces no other. */
export function withinImageLimit(
  dialogue: readonly DialogueMessage[],
  limit: ImageLimit,
  textBytes: number,
  left: Left,
): DialogueMessage[] {
  const images = dialogue
    .flatMap(({ parts, calls }) => [...parts, ...calls.flatMap(({ result }) => result)])
    .filter((part) => part.type === 'image');
  const kept = new Set<Image>();
  let room = limit.requestBytes - SPARE_BYTES - textBytes;
  for (const image of images.toReversed()) {
    const count = kept.size + 1;
    if (!limit.takes(image, count)) continue;
    room -= image.data.length;
    if (room < 0 || count > limit.count || ![...kept].every((newer) => limit.takes(newer, count))) break;
    kept.add(image);
  }
  countLeft(left, 'media', images.length - kept.size);
  const fitted = (part: Part): Part =>
    part.type === 'text' || kept.has(part) ? part : limit.takes(part, 1) ? NO_ROOM : NOT_TAKEN;
  return dialogue.map((message) => ({
    ...message,
    parts: message.parts.map(fitted),
    calls: message.calls.map((call) => ({ ...call, result: call.result.map(fitted) })),
  }));
}
