// Rules out most lines before any pattern sees them. wasm/clue-search.ts does the work.
import { loadWasm } from '../base/wasm.js';

/** A short ASCII text, in any case. */
export interface Clue {
  text: string;
  /** It counts only before `=` or `:`, with nothing between but a suffix such as `_PROD`, quotes and spaces. */
  isName?: boolean;
}

interface Exports {
  addClue: (length: number, isName: boolean) => void;
  search: (length: number) => number;
}

export const cluesOf = (...texts: string[]): Clue[] => texts.map((text) => ({ text }));

export class ClueSearch {
  readonly #wasm = loadWasm<Exports>('clue-search');

  constructor(clues: readonly Clue[]) {
    for (const { text, isName = false } of clues) this.#wasm?.exports.addClue(this.#wasm.input.write(text), isName);
  }

  /** It may say yes in vain, as it does to anything over 1 MiB, but never no. */
  mayBeIn(bytes: Buffer): boolean {
    const wasm = this.#wasm;
    if (!wasm || bytes.length > wasm.input.length) return true;
    wasm.input.set(bytes);
    return wasm.exports.search(bytes.length) !== 0;
  }
}
