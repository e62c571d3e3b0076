// What the hosted APIs document that they take. One image too many makes them refuse every request of the session.
import { MiB } from '../base/limits.js';
import type { ImageLimit } from '../session/fit-images.js';

const MB = 1_000_000;

export const ANTHROPIC: ImageLimit = {
  count: 100,
  requestBytes: 32 * MB,
  takes: ({ data, width, height }, count) =>
    data.length <= 5 * MiB && Math.max(width, height) <= (count > 20 ? 2000 : 8000),
};

/** OpenAI has published higher figures for the count and the total too. These are the lowest that we found. */
export const OPENAI: ImageLimit = {
  count: 500,
  requestBytes: 50 * MB,
  takes: ({ data, width, height, isAnimatedGif }) =>
    data.length <= 20 * MB && !isAnimatedGif && Math.ceil(width / 32) * Math.ceil(height / 32) <= 30_000,
};

/** These hold for an agent whose model may be any provider's. */
export const ANY_PROVIDER: ImageLimit = {
  count: Math.min(ANTHROPIC.count, OPENAI.count),
  requestBytes: Math.min(ANTHROPIC.requestBytes, OPENAI.requestBytes),
  takes: (image, count) => ANTHROPIC.takes(image, count) && OPENAI.takes(image, count),
};
