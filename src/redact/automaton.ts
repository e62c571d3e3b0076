// Finds any number of strings in one pass over a text (Aho and Corasick's method).
import type { Span } from './words.js';

interface Match extends Span {
  found: string;
}

const ROOT = 0;
const edge = (node: number, code: number): number => node * 0x10000 + code;

/** A hash of the four characters at `at`. */
const opening = (text: string, at: number): number =>
  ((text.charCodeAt(at) << 12) ^
    (text.charCodeAt(at + 1) << 8) ^
    (text.charCodeAt(at + 2) << 4) ^
    text.charCodeAt(at + 3)) &
  0xffff;

/** Up to this many, the engine's own search rules a text out sooner. */
const FEW = 6;

export class Automaton {
  readonly #edges = new Map<number, number>();
  /** For each node, the node of its longest proper suffix. */
  readonly #fallback: number[] = [ROOT];
  /** For each node, the longest string that ends there. */
  readonly #matched: (string | undefined)[] = [undefined];
  readonly #openings = new Uint8Array(0x10000);
  readonly #heads?: string[];

  /** Each string has at least four characters. */
  constructor(strings: readonly string[]) {
    if (strings.length <= FEW) this.#heads = strings.map((text) => text.slice(0, 12));
    for (const text of strings) this.#openings[opening(text, 0)] = 1;
    // Level by level, so that each node's fallback exists before it does.
    let growing = strings.map((text) => ({ text, node: ROOT }));
    for (let depth = 0; growing.length > 0; depth++) {
      for (const branch of growing) {
        branch.node = this.#child(branch.node, branch.text.charCodeAt(depth));
        if (branch.text.length === depth + 1) this.#matched[branch.node] = branch.text;
      }
      growing = growing.filter(({ text }) => text.length > depth + 1);
    }
  }

  /** The longest string that ends at each place. */
  find(text: string): Match[] {
    const spans: Match[] = [];
    if (this.#heads?.every((head) => !text.includes(head))) return spans;
    const [openings, last] = [this.#openings, text.length - 4];
    for (let at = 0, node = ROOT; at < text.length; at++) {
      if (node === ROOT) {
        while (at <= last && openings[opening(text, at)] === 0) at++;
        if (at > last) break;
      }
      node = this.#step(node, text.charCodeAt(at));
      const found = this.#matched[node];
      if (found !== undefined) spans.push({ start: at + 1 - found.length, end: at + 1, found });
    }
    return spans;
  }

  #child(parent: number, code: number): number {
    const existing = this.#edges.get(edge(parent, code));
    if (existing !== undefined) return existing;
    const fallback = parent === ROOT ? ROOT : this.#step(this.#fallback[parent] as number, code);
    const node = this.#fallback.push(fallback) - 1;
    this.#matched.push(this.#matched[fallback]);
    this.#edges.set(edge(parent, code), node);
    return node;
  }

  #step(from: number, code: number): number {
    for (let node = from; ; node = this.#fallback[node] as number) {
      const next = this.#edges.get(edge(node, code));
      if (next !== undefined || node === ROOT) return next ?? ROOT;
    }
  }
}
