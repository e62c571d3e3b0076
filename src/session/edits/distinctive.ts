// Whether the same text in two places is more than a coincidence.
import { wordsIn } from './tokens.js';

/** Keywords and the commonest names of widespread languages. */
const COMMON = new Set(
  `and args async await bool boolean break case catch class console const continue data debug def default defer del elif
  else end err error except export false final finally float for from func function import info int item items key len
  let log logger msg name new nil none not null number options pass print println private public raise res response
  result return self static str string super switch then this throw true try undefined use val value var void while
  with yield`.split(/\s+/),
);

const ownWords = (text: string): string[] => wordsIn(text).filter((word) => !COMMON.has(word.toLowerCase()));

/** Counts bytes, so that a Chinese character weighs as much as a short word. */
const weightOf = (text: string): number => Buffer.byteLength(ownWords(text).join(''));

/** A line that says enough to be known again, given that it occurs only once in its file. */
export const isDistinctive = (line: string): boolean => weightOf(line) >= 8;

export const countDistinctive = (lines: readonly { text: string }[]): number =>
  lines.filter(({ text }) => isDistinctive(text)).length;

/** Text that is distinctive, or at least has a name or a number that the file was not known to have. */
export const isRecognisable = (text: string, known: string | undefined): boolean =>
  isDistinctive(text) ||
  (known !== undefined && ownWords(text).some((word) => word.length > 2 && !known.includes(word)));
