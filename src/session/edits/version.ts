// A file as lines that remember who wrote them. Versions share blocks of lines, so each costs only what it changes.
import { groupBy, sum } from '../../base/collections.js';
import { isBlank } from './align.js';
import type { Line } from './line.js';
import { joined, linesOf } from './text.js';

export interface Block {
  readonly lines: readonly Line[];
  /** Each line has its end here. */
  readonly text: string;
}

/** The blocks from `start` up to `end`, and what stands in their place. */
interface Stretch<Item> {
  start: number;
  end: number;
  items: Item[];
}

/** The parts of a version and of a text that differ, each with a block of context, laid end to end. */
export interface Difference {
  before: Line[];
  after: string[];
  /** Gives the text as a version, from a line for each of `after`. */
  resolve(lines: readonly Line[]): Version;
}

const [SHORT_BLOCK, LONG_BLOCK] = [24, 64];

export class Version {
  readonly length: number;

  private constructor(readonly blocks: readonly Block[]) {
    this.length = sum(blocks, ({ lines }) => lines.length);
  }

  static of(lines: readonly Line[]): Version {
    return new Version(blocksOf(lines, []));
  }

  /** It is built anew each time, since thousands of versions of a large file may be alive. */
  text(): string {
    return textIn(this.blocks);
  }

  /** A stretch of the text that has every occurrence of `part`, and its offset. It is short if there is only one. */
  textAround(part: string): { text: string; offset: number } {
    // No line spans two blocks, and a search is slow if it starts with a character as common as a space.
    const needle = part
      .split('\n')
      .reduce((longest, line) => (line.length > longest.length ? line : longest))
      .trim();
    let [from, to, offset] = [Infinity, 0, 0];
    for (const { text } of this.blocks) {
      if (text.includes(needle)) [from, to] = [Math.min(from, offset), offset + text.length];
      offset += text.length;
    }
    const { start, end, skipped } = this.#blocksAround(from - part.length, to + part.length, ({ text }) => text.length);
    return { text: textIn(this.blocks.slice(start, end)), offset: skipped };
  }

  lines(from = 0, to = this.length): Line[] {
    const { start, end, skipped } = this.#blocksAround(from, to, ({ lines }) => lines.length);
    return linesIn(this.blocks.slice(start, end)).slice(from - skipped, to - skipped);
  }

  /** Changes the lines of the blocks that hold a span of the text. `change` also gets the offset at which they begin. */
  changedAt(from: number, to: number, change: (lines: Line[], offset: number) => Line[]): Version {
    // Without its line end, the span's last line runs on into the next.
    const { start, end, skipped } = this.#blocksAround(from, to + 1, ({ text }) => text.length);
    return this.#replaced([{ start, end, items: change(linesIn(this.blocks.slice(start, end)), skipped) }]);
  }

  /** Returns the same object if no line differs. `change` must keep each line's text. */
  map(change: (line: Line) => Line, asked: (block: Block) => boolean = () => true): Version {
    return this.#withBlocks((block) => (asked(block) ? block.lines.map(change) : block.lines));
  }

  /** Picks line by line between this version and another of the same text, wherever they have different lines. */
  merged(other: Version, pick: (own: Line, theirs: Line) => Line): Version {
    let [index, offset, otherOffset] = [0, 0, 0];
    return this.#withBlocks((block) => {
      const start = offset;
      offset += block.lines.length;
      for (let next; (next = other.blocks[index]) && otherOffset + next.lines.length <= start; index++)
        otherOffset += next.lines.length;
      if (other.blocks[index] === block && otherOffset === start) return block.lines;
      const theirs: Line[] = [];
      for (let at = index; otherOffset + theirs.length < offset; at++)
        theirs.push(...(other.blocks[at] as Block).lines);
      return block.lines.map((own, at) => {
        const line = theirs[start - otherOffset + at] as Line;
        return line === own ? own : pick(own, line);
      });
    });
  }

  /** The lines of the blocks that it shares with none of the others. All its other lines are theirs too. */
  linesApartFrom(others: readonly Version[]): Line[] {
    const shared = new Set<Block>();
    for (const { blocks } of others) for (const block of blocks) shared.add(block);
    return linesIn(this.blocks.filter((block) => !shared.has(block)));
  }

  /** Gives nothing if more than `most` lines of the text are in no block of this version. */
  compare(text: string): Difference;
  compare(text: string, most: number): Difference | undefined;
  compare(text: string, most = Infinity): Difference | undefined {
    const stretches = this.#stretchesUnlike(text === '' || text.endsWith('\n') ? text : `${text}\n`, most);
    if (!stretches) return undefined;
    return {
      before: stretches.flatMap(({ start, end }) => linesIn(this.blocks.slice(start, end))),
      after: stretches.flatMap(({ items }) => items),
      resolve: (lines) => {
        let at = 0;
        return this.#replaced(
          stretches.map((each) => ({ ...each, items: lines.slice(at, (at += each.items.length)) })),
        );
      },
    };
  }

  #stretchesUnlike(text: string, most: number): Stretch<string>[] | undefined {
    const { blocks } = this;
    const spans: { start: number; end: number; from: number; to: number }[] = [];
    const standsAt = (index: number, at: number): boolean => {
      const own = blocks[index]?.text;
      return own !== undefined && text.slice(at, at + own.length) === own;
    };
    let byFirstLine: Map<string | undefined, number[]> | undefined;
    let [index, at, unlike] = [0, 0, 0];
    while (index < blocks.length || at < text.length) {
      if (standsAt(index, at)) {
        at += (blocks[index++] as Block).text.length;
        continue;
      }
      // A short block may be in the text by chance, so it does not show where the two are alike again.
      byFirstLine ??= groupBy(blocks.keys(), (each) => {
        const { lines } = blocks[each] as Block;
        return 2 * lines.length < SHORT_BLOCK ? undefined : lines[0]?.text;
      });
      const [start, from] = [Math.max(0, index - 1), at - (blocks[index - 1]?.text.length ?? 0)];
      let next: number | undefined;
      while (at < text.length) {
        const lineEnd = text.indexOf('\n', at);
        next = byFirstLine.get(text.slice(at, lineEnd))?.find((each) => each >= index && standsAt(each, at));
        if (next !== undefined) break;
        if (++unlike > most) return undefined;
        at = lineEnd + 1;
      }
      [index, at] = next === undefined ? [blocks.length, at] : [next + 1, at + (blocks[next] as Block).text.length];
      const last = spans.at(-1);
      if (last && last.end >= start) Object.assign(last, { end: index, to: at });
      else spans.push({ start, end: index, from, to: at });
    }
    // A slice of a string keeps the whole of it in memory, and a clone does not.
    return spans.map(({ start, end, from, to }) => ({
      start,
      end,
      items: linesOf(structuredClone(text.slice(from, to))),
    }));
  }

  /** The blocks that hold a span, at least one if there is any, and the size of those before them. */
  #blocksAround(
    from: number,
    to: number,
    sizeOf: (block: Block) => number,
  ): { start: number; end: number; skipped: number } {
    const { blocks } = this;
    let [start, skipped] = [0, 0];
    while (start < blocks.length - 1 && skipped + sizeOf(blocks[start] as Block) <= from)
      skipped += sizeOf(blocks[start++] as Block);
    let end = start;
    for (let reached = skipped; end < blocks.length && (end === start || reached < to); end++)
      reached += sizeOf(blocks[end] as Block);
    return { start, end, skipped };
  }

  #replaced(stretches: readonly Stretch<Line>[]): Version {
    let [blocks, at]: [Block[], number] = [[], 0];
    for (const { start, end, items } of stretches) {
      blocks = blocks.concat(this.blocks.slice(at, start), blocksOf(items, this.blocks.slice(start, end)));
      at = end;
    }
    return this.#orSelf(blocks.concat(this.blocks.slice(at)));
  }

  #withBlocks(linesFor: (block: Block) => readonly Line[]): Version {
    return this.#orSelf(
      this.blocks.map((block) => {
        const lines = linesFor(block);
        return lines === block.lines || beginsAt(block, lines, 0) ? block : { lines, text: block.text };
      }),
    );
  }

  /** Versions are told apart by identity. */
  #orSelf(blocks: readonly Block[]): Version {
    const isSame = blocks.length === this.blocks.length && blocks.every((block, at) => block === this.blocks[at]);
    return isSame ? this : new Version(blocks);
  }
}

const textIn = (blocks: readonly Block[]): string => blocks.map(({ text }) => text).join('');

export function linesIn(blocks: readonly Block[]): Line[] {
  const lines: Line[] = [];
  for (const block of blocks) for (const line of block.lines) lines.push(line);
  return lines;
}

const beginsAt = (block: Block, lines: readonly Line[], at: number): boolean =>
  block.lines.every((line, index) => line === lines[at + index]);

/** Cuts lines into blocks, at the start of a paragraph where it can. An earlier block that is intact is used again. */
function blocksOf(lines: readonly Line[], earlier: readonly Block[]): Block[] {
  const byFirstLine = new Map(earlier.map((block) => [block.lines[0], block]));
  const blocks: Block[] = [];
  let start = 0;
  const cut = (end: number): void => {
    const own = lines.slice(start, end);
    if (own.length > 0) blocks.push({ lines: own, text: joined(own.map(({ text }) => text)) });
    start = end;
  };
  for (let at = 0; at < lines.length; at++) {
    const [size, intact] = [at - start, byFirstLine.get(lines[at])];
    if (intact && (size === 0 || 2 * size >= SHORT_BLOCK) && beginsAt(intact, lines, at)) {
      cut(at);
      blocks.push(intact);
      start += intact.lines.length;
      at = start - 1;
    } else if (size >= SHORT_BLOCK && lines.length - at >= SHORT_BLOCK / 2) {
      if (size >= LONG_BLOCK || (isBlank(lines[at - 1]?.text) && !isBlank(lines[at]?.text))) cut(at);
    }
  }
  cut(lines.length);
  return blocks;
}

export const NO_LINES = Version.of([]);
