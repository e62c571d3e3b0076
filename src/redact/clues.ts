// Rules out most text before any pattern sees it. wasm/clue-search.ts does the work.
import { groupBy } from '../base/collections.js';
import { loadWasm } from '../base/wasm.js';

/**
 * Where a clue counts: a `word` at the start of one, a `prefix` also only before ten characters of a token, a `name`
 * where a value may be given to it, and a `scheme` before a user's name and `@`.
 */
const ROLES = ['anywhere', 'word', 'prefix', 'name', 'scheme'] as const;

/**
 * A short text, in any case. It must read the same under JSON's escapes, so it holds no quote or line end.
 * The search stops at every place that has its first three bytes, so it is best begun where it is rare.
 */
export interface Clue {
  text: string;
  role: (typeof ROLES)[number];
}

interface Exports {
  addClue: (length: number, role: number, bits: number) => void;
  search: (length: number) => number;
}

export const cluesAs = (role: Clue['role'], ...texts: string[]): Clue[] => texts.map((text) => ({ text, role }));
export const cluesOf = (...texts: string[]): Clue[] => cluesAs('anywhere', ...texts);

/** In characters, each of which takes up to three bytes. */
const PIECE = 1 << 18;
/** Longer than any clue with its context. */
const OVERLAP = 256;

/** Groups may share a bit, which only makes a search say yes in vain. */
const bitOf = (group: number): number => 1 << (group % 32);

/** It may say yes in vain, as it always does where WebAssembly cannot run, but never no. */
export class ClueSearch {
  readonly #wasm = loadWasm<Exports>('clue-search');

  constructor(...groups: (readonly Clue[])[]) {
    const all = groups.flatMap((clues, group) => clues.map((clue) => ({ ...clue, bit: bitOf(group) })));
    // A clue that several groups have is looked for once.
    for (const same of groupBy(all, ({ text, role }) => `${role} ${text}`).values()) {
      const { text, role } = same[0] as Clue;
      const bits = same.reduce((sum, { bit }) => sum | bit, 0);
      this.#wasm?.exports.addClue(this.#wasm.input.write(text), ROLES.indexOf(role), bits);
    }
  }

  mayBeIn(bytes: Buffer): boolean {
    const wasm = this.#wasm;
    if (!wasm || bytes.length > wasm.input.length) return true;
    wasm.input.set(bytes);
    return wasm.exports.search(bytes.length) !== 0;
  }

  /** Of one item for each group, those whose group has a clue in the text. */
  select<Item>(items: readonly Item[], text: string): readonly Item[] {
    const wasm = this.#wasm;
    if (!wasm) return items;
    let bits = 0;
    for (let at = 0; at < text.length; at += PIECE)
      bits |= wasm.exports.search(wasm.input.write(text.slice(at, at + PIECE + OVERLAP)));
    return bits === 0 ? [] : items.filter((_, group) => bits & bitOf(group));
  }
}
