// The one rule by which a copy of a session counts, whether it lies in a home, a bundle or a loose stream.
import { credibleTime } from '../base/time.js';

export interface Judge<Copy> {
  /** Whether one copy has every line of another. */
  holds(whole: Copy, part: Copy): boolean;
  /** When it was last written to, by its own account. */
  timeOf(copy: Copy): number | undefined;
}

export interface Choice<Copy> {
  used: Copy;
  left: Copy;
  /** Each has lines that the other lacks. */
  isConflict: boolean;
}

/** The copy that extends the other. Failing that it is the later one, and failing that the second. */
export function chooseCopy<Copy>(first: Copy, second: Copy, judge: Judge<Copy>): Choice<Copy> {
  const [firstHasAll, secondHasAll] = [judge.holds(first, second), judge.holds(second, first)];
  const isFirst = firstHasAll === secondHasAll ? isLater(judge.timeOf(first), judge.timeOf(second)) : firstHasAll;
  const [used, left] = isFirst ? [first, second] : [second, first];
  return { used, left, isConflict: !firstHasAll && !secondHasAll };
}

/** A time in the future comes from a wrong clock, and is no better than none. */
export const isLater = (time: number | undefined, than: number | undefined): boolean =>
  (credibleTime(time) ?? 0) > (credibleTime(than) ?? 0);
