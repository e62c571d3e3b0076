// Which of the person's inputs stay in the context at a compaction, and where Kimi cuts those that have no room.
import type { Compaction, ContentPart } from '../../asr/model.js';
import { sum } from '../../base/collections.js';
import { weightOf } from '../../base/text-weight.js';

/** Kimi's estimate of an input, and the stretch of its text that is still in the context, by weight. */
export interface InputSize {
  tokens: number;
  /** This is the weight of the whole text. */
  weight: number;
  from: number;
  to: number;
  isCut?: true;
}

const [ALL_TOKENS, OLDEST_TOKENS] = [20_000, 2000];
const [ROLE_TOKENS, MEDIA_TOKENS] = [1, 2000];
const WEIGHT_OF_TOKEN = 4;

const tokensFor = (weight: number): number => Math.ceil(weight / WEIGHT_OF_TOKEN);

export function sizeOfInput(content: readonly ContentPart[]): InputSize {
  const weights = content.flatMap((part) => (part.type === 'text' ? weightOf(part.text) : []));
  const tokens = ROLE_TOKENS + sum(weights, tokensFor) + (content.length - weights.length) * MEDIA_TOKENS;
  const weight = sum(weights, (each) => each);
  return { tokens, weight, from: 0, to: weight };
}

const piece = ({ weight }: InputSize, from: number, to: number): InputSize => ({
  weight,
  tokens: ROLE_TOKENS + tokensFor(to - from),
  from,
  to,
  isCut: true,
});

/** Cuts the input at one end of `inputs` to the room that the others leave it. */
function cutToFit<Input extends { size: InputSize }>(
  inputs: Input[],
  index: number,
  tokens: number,
  keep: 'start' | 'end',
): Input[] {
  const input = inputs.at(index);
  const excess = sum(inputs, ({ size }) => size.tokens) - tokens;
  if (!input || excess <= 0) return inputs;
  const { from, to } = input.size;
  const weight = Math.min(to - from, Math.max(0, input.size.tokens - excess) * WEIGHT_OF_TOKEN);
  const size = keep === 'start' ? piece(input.size, from, from + weight) : piece(input.size, to - weight, to);
  return inputs.with(index, { ...input, size });
}

/** The recorded counts say which inputs stay. An input that is cut in its middle stays as two, and counts twice. */
export function keptInputs<Input extends { size: InputSize }>(
  inputs: readonly Input[],
  { keptInputs: count = 0, keptOldest }: Compaction,
): Input[] {
  const start = Math.max(0, inputs.length - Math.max(0, count - (keptOldest ?? 0)));
  // The releases that kept no oldest inputs kept the start of the one at the edge.
  if (keptOldest === undefined) return cutToFit(inputs.slice(start), 0, ALL_TOKENS, 'start');
  const newest = cutToFit(inputs.slice(start), 0, ALL_TOKENS - OLDEST_TOKENS, 'end');
  const [whole, end] = [inputs[start], newest[0]];
  const isSplit = whole && end && end.size.from > whole.size.from;
  const rest = [
    ...inputs.slice(0, start),
    ...(isSplit ? [{ ...whole, size: piece(whole.size, whole.size.from, end.size.from) }] : []),
  ];
  return [...cutToFit(rest.slice(0, keptOldest), -1, OLDEST_TOKENS, 'start'), ...newest];
}
