// The prompt that began the work of a commit. It may have no line there: it led only to a plan, or to lines since replaced.
import type { Author, PromptedTurn } from '../../session/edits/activity.js';

export interface Work {
  /** The turns that have lines in the commit. */
  credited: ReadonlySet<string | null>;
  /** Whether a turn had lines in its files before it. */
  hasLanded: (turn: string | null) => boolean;
  /** Whether the commit changed the file at a recorded path. */
  hasFile: (recorded: string) => boolean;
}

/** Goes back from a session's first credited turn, up to work that belongs to another commit. Gives nothing if that turn began it. */
export function beginningOf(
  turns: readonly PromptedTurn[],
  { credited, hasLanded, hasFile }: Work,
): Author | undefined {
  const first = turns.findIndex(({ author }) => credited.has(author.turn));
  let [beginning, isOpen]: [Author | undefined, boolean] = [undefined, true];
  for (const { author, changed, commits } of turns.slice(0, Math.max(0, first)).reverse()) {
    if (changed.length > 0 && (!changed.some(hasFile) || hasLanded(author.turn))) break;
    // A turn that only commits closes what came before it, unless that turns out to have been squashed into this commit.
    if (changed.length > 0 || commits) isOpen = changed.length > 0;
    if (isOpen) beginning = author;
  }
  return beginning;
}
