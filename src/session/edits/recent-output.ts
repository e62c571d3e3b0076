// What an agent was shown lately. Lines of a write that it has from there may have been in the file already.
import { isDistinctive } from './distinctive.js';

/** A model's context holds about this many characters. */
const MOST_KEPT = 1_000_000;

/** The lines of a file that some output may stand for: as they are, and without a listing's or a diff's prefix. */
export const linesShownIn = (text: string): Set<string> =>
  new Set(
    text
      .split('\n')
      .flatMap((line) => [line, line.replace(/^(?:[^\s:]*:)?\s*\d+[\t:→|-]|^[+-]/, '')].map((form) => form.trim())),
  );

interface ShownText {
  at: number;
  text: string;
  lines?: Set<string>;
  /** The file that was read. Its text bears on another only once a command has named both. */
  path?: string;
}

export class RecentOutput {
  readonly #recent: ShownText[] = [];
  #size = 0;

  add(text: string, at: number, path?: string): void {
    this.#recent.push({ text, at, path });
    this.#size += text.length;
    while (this.#size > MOST_KEPT && this.#recent.length > 1) this.#size -= this.#recent.shift()?.text.length ?? 0;
  }

  /** What was read of the other files that a command names beside `target`, as `cp` does. */
  readsNamedIn(command: string, target: string): string[] {
    const nameOf = (path: string): string => path.replace(/.*[\\/]/, '');
    // The target's own name, once, does not name every `index.js` that was read.
    const rest = command.replace(nameOf(target), '');
    const isNamed = ({ path }: ShownText): boolean =>
      path !== undefined && path !== target && rest.includes(nameOf(path));
    return this.#recent.filter(isNamed).map(({ text }) => text);
  }

  /** Finds each prompt or output that had a distinctive line of this text, with all the lines that they share. */
  sourcesOf(written: string): { at: number; text: string }[] {
    const lines = written.split('\n').map((line) => line.trim());
    return this.#recent.flatMap((showing) => {
      if (showing.path !== undefined) return [];
      const shown = (showing.lines ??= linesShownIn(showing.text));
      const shared = lines.filter((line) => shown.has(line));
      return shared.some(isDistinctive) ? [{ at: showing.at, text: shared.join('\n') }] : [];
    });
  }
}
