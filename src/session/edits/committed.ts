// The lines that commits have, and the checks of a new commit's credits against its parents.
import { countDistinctive } from './distinctive.js';
import { isAmong, originalsOf, textsOf, undecided, type Line } from './line.js';
import { carriedOver } from './next-version.js';
import { wordsOf } from './tokens.js';
import { linesIn, type Block, type Version } from './version.js';

/** A file has replaced another, and is no new version of it, if over this share of each one's distinctive lines is its own. */
const OWN_SHARE_OF_REPLACEMENT = 1 / 3;

export class Committed {
  /** Each line that a commit has, with the first version that was committed with it. */
  readonly #lines = new Map<Line, Version>();
  readonly #blocks = new WeakSet<Block>();

  /** `version` is what the commit has, and `forms` are other accounts of the same lines. */
  add(version: Version, ...forms: Version[]): void {
    for (const { blocks } of [version, ...forms])
      for (const block of blocks.filter(this.#isNewBlock)) {
        this.#blocks.add(block);
        for (const line of block.lines.flatMap(originalsOf)) if (!this.#lines.has(line)) this.#lines.set(line, version);
      }
  }

  readonly has = (line: Line): boolean => originalsOf(line).every((original) => this.#lines.has(original));

  hasAll({ blocks }: Version): boolean {
    return blocks.every((block) => !this.#isNewBlock(block) || block.lines.every((line) => this.has(line)));
  }

  /** The agents' lines of a version that no commit has. */
  missingFrom({ blocks }: Version): Line[] {
    return linesIn(blocks.filter(this.#isNewBlock)).filter(this.#isNew);
  }

  /** The same version, in which the agents' lines from before a time are only candidates if no commit has them. */
  doubted(version: Version, before = Infinity): Version {
    return version.map((line) => (this.#isNew(line) && line.since < before ? undecided(line) : line), this.#isNewBlock);
  }

  /** Takes from a version that was seen at `since`, with this text, the credits that its parents speak against. */
  checked(version: Version, text: string, parents: readonly Version[], since: number): Version {
    return this.#withoutChanceMatches(this.#withoutRetyped(version, text, parents), parents, since);
  }

  readonly #isNewBlock = (block: Block): boolean => !this.#blocks.has(block);
  readonly #isNew = (line: Line): boolean => line.origin !== undefined && !this.has(line);

  /** An edit that puts back what a parent has, as in a move or at the end of an experiment, did not write it. */
  #withoutRetyped(version: Version, text: string, parents: readonly Version[]): Version {
    const added = parents.length === 0 ? [] : this.missingFrom(version);
    if (added.length === 0) return version;
    return parents.reduce((checked, parent) => {
      const isPresent = isAmong(version.linesApartFrom([parent]).filter((line) => this.has(line)));
      // The sides of a conflict share their last lines, so in a merge the other side's may stand for one that is present.
      const isFree = (line: Line): boolean => this.has(line) && (parents.length > 1 || !isPresent(line));
      // Most commits put nothing back, and this is quicker to see than the pairing.
      const free = parent.linesApartFrom([version]).filter(isFree);
      const words = wordsOf(textsOf(free).join(' '));
      if (free.length === 0 || !added.some((line) => words.includes(wordsOf(line.text)))) return checked;
      return checked.merged(carriedOver(parent.compare(text), Infinity), (own, old) =>
        this.#isNew(own) && isFree(old) ? old : own,
      );
    }, version);
  }

  /**
   * A squash or a rebase brings the lines of a commit that is no parent. But where most of that commit's lines stayed
   * behind, and at most one distinctive line came, a person may as well have typed it.
   */
  #withoutChanceMatches(version: Version, parents: readonly Version[], since: number): Version {
    const foreignIn = (source: Version): Line[] => {
      const isInherited = isAmong(parents.flatMap((parent) => parent.linesApartFrom([source])));
      return source.linesApartFrom(parents).filter((line) => line.origin && !isInherited(line));
    };
    const brought = new Set(foreignIn(version).filter((line) => this.has(line)));
    if (brought.size === 0 || countDistinctive([...brought]) > 1) return version;
    const sources = new Set([...brought].flatMap(originalsOf).flatMap((line) => this.#lines.get(line) ?? []));
    const offered = new Set([...sources].flatMap(foreignIn));
    if (2 * brought.size > offered.size) return version;
    return version.map((line) => (brought.has(line) ? { text: line.text, since } : line));
  }
}

/** Whether a file is another in the place of `earlier`, so that what the two share may be only what any such file has. */
export function isReplacement(earlier: Version, version: Version): boolean {
  const isLargelyOwn = (one: Version, other: Version): boolean => {
    const isShared = isAmong(other.linesApartFrom([one]));
    const own = one.linesApartFrom([other]).filter((line) => !isShared(line));
    // Most changes are small, and then the rest of the file need not be looked at.
    if (own.length < (OWN_SHARE_OF_REPLACEMENT * one.length) / 4) return false;
    return countDistinctive(own) > OWN_SHARE_OF_REPLACEMENT * countDistinctive(one.lines());
  };
  return isLargelyOwn(earlier, version) && isLargelyOwn(version, earlier);
}
