// Every request sends the whole conversation again. So the rise in recorded input between two requests is the size of
// the texts that came between them.
import { sum } from '../../base/collections.js';
import type { ContextEvent, Text } from './events.js';

export interface SizedText extends Text {
  /** In tokens. It is unknown until a request has carried the text. */
  size?: number;
  /** Its size is its share of a rise, and not a rise of its own. */
  isEstimate?: boolean;
}

const CHARACTERS_PER_TOKEN = 4;
/** No text takes more than this many tokens for each character, and this many more for the marks around it. */
const [MOST_PER_CHARACTER, MOST_AROUND] = [2, 100];

const guessSize = ({ length }: Text): number => Math.ceil(length / CHARACTERS_PER_TOKEN);
const sizeOfAll = (texts: readonly SizedText[]): number => sum(texts, ({ size = 0 }) => size);

/** Shares out whole tokens by weight, so that the sizes add up to `total` exactly. */
function divide(total: number, texts: readonly SizedText[], weightOf: (text: SizedText) => number): void {
  const whole = sum(texts, weightOf);
  let [weighed, given] = [0, 0];
  for (const text of texts) {
    weighed += weightOf(text);
    text.size = (whole > 0 ? Math.round((total * weighed) / whole) : 0) - given;
    text.isEstimate ||= texts.length > 1;
    given += text.size;
  }
}

/** What one agent's model would be sent next. */
export class Context {
  readonly #preamble = new Map<string, { text: SizedText; key: string }>();
  #texts: SizedText[] = [];

  add(text: SizedText): void {
    this.#texts.push(text);
  }

  /** Returns whether it takes the place of another text. */
  setPreamble({ slot, text, key }: Extract<ContextEvent, { type: 'preamble' }>): boolean {
    const old = this.#preamble.get(slot);
    if (old?.key === key) return false;
    // Most of it stays the same, so it must not take a whole new share of the next rise.
    const size = old?.text.size && Math.round((old.text.size * text.length) / old.text.length);
    this.#preamble.set(slot, { text: { ...text, size, isEstimate: old !== undefined }, key });
    return old !== undefined;
  }

  /** Reminders stay. */
  undo(from: string): void {
    const start = this.#texts.findIndex(({ recordId }) => recordId === from);
    if (start >= 0) this.#texts = this.#texts.filter(({ kind }, at) => at < start || kind === 'instructions');
  }

  cut({ kept = [], keptFrom }: Extract<ContextEvent, { type: 'cut' }>): void {
    const start = this.#texts.findIndex(({ recordId }) => recordId === keptFrom);
    const stays = new Set(kept);
    // Another producer's system prompt lies among the texts, before its first prompt.
    const opening = this.#preamble.has('system') ? 0 : this.#texts.findIndex(({ kind }) => kind !== 'instructions');
    this.#texts = this.#texts.filter(
      ({ recordId }, at) => at < opening || stays.has(recordId) || (start >= 0 && at >= start),
    );
  }

  /**
   * Gives the texts that a request carried, in their order, with sizes that add up to its input. A request may be
   * recorded after its own reply, which `isOwn` tells.
   */
  send(recordId: string, input: number, isOwn: (text: Text) => boolean): SizedText[] {
    const own = this.#texts.findIndex((text) => text.size === undefined && isOwn(text));
    const end = own < 0 ? this.#texts.length : own;
    const carried = [...Array.from(this.#preamble.values(), ({ text }) => text), ...this.#texts.slice(0, end)];
    const hasFallen = input < sizeOfAll(carried);
    const rest = measure(carried, input);
    // What has shrunk to nothing would slow every later request. A prompt stays, since an undo names it.
    if (hasFallen) this.#texts = this.#texts.filter(({ size, kind }) => size !== 0 || kind === 'prompts');
    if (rest === 0) return carried;
    // Whatever it was stays in the conversation, and is sent again.
    const unexplained: SizedText = { recordId, kind: 'unexplained', length: 0, size: rest };
    this.#texts.splice(end, 0, unexplained);
    return [...carried, unexplained];
  }
}

/** Gives the new texts their size, and returns the tokens that none of them can account for. */
function measure(carried: readonly SizedText[], input: number): number {
  const fresh = carried.filter(({ size }) => size === undefined);
  const rise = input - sizeOfAll(carried);
  if (rise < 0) {
    shrink(carried, input);
    return 0;
  }
  const words = fresh.filter(({ kind }) => kind !== 'images');
  const images = fresh.filter(({ kind }) => kind === 'images');
  const most = sum(words, ({ length, isPartial }) =>
    isPartial ? Infinity : length * MOST_PER_CHARACTER + MOST_AROUND,
  );
  if (images.length === 0 && rise <= most) {
    divide(rise, words, ({ length }) => length || 1);
    return 0;
  }
  // An image has no length to divide by, and nor has what the records lack. They get what the words leave.
  const ofWords = Math.min(rise, sum(words, guessSize));
  divide(ofWords, words, guessSize);
  divide(rise - ofWords, images, () => 1);
  for (const text of fresh) text.isEstimate ||= fresh.length > 1 || images.length === 0;
  return images.length > 0 ? 0 : rise - ofWords;
}

/** The input fell with no record of why, as when old thinking is left out. The instructions give way last. */
function shrink(carried: readonly SizedText[], input: number): void {
  const isFixed = ({ kind, size }: SizedText): boolean => kind === 'instructions' && size !== undefined;
  const [fixed, others] = [carried.filter(isFixed), carried.filter((text) => !isFixed(text))];
  const weightOf = (text: SizedText): number => text.size ?? (guessSize(text) || 1);
  const hasRoom = sizeOfAll(fixed) <= input && sum(others, weightOf) > 0;
  const shrinking = hasRoom ? others : carried;
  divide(hasRoom ? input - sizeOfAll(fixed) : input, shrinking, weightOf);
  for (const text of shrinking) text.isEstimate = true;
}
