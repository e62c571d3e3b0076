// Replays all that happened to one file, under any of its names and in any work tree, and so finds who wrote each line.
import { upsert } from '../../base/collections.js';
import { isDistinctive } from './distinctive.js';
import { linesOf } from './text.js';
import { hasUncommittedLines, matchingLines, textsOf, withKnownAuthors, type Line, type Version } from './version.js';
import { WorkingCopy, type RepoEvent } from './working-copy.js';

/** A revision is what one commit made of the file. */
export interface Revision {
  path: string;
  /** It is absent where the commit deleted the file. */
  blob?: string;
  before: { path: string; blob?: string }[];
  authoredAt: number;
  committedAt: number;
}

/** A session committed in this work tree. The commit may be gone by now, squashed into another. */
export interface SessionCommit {
  tree: string;
  at: number;
}

export interface ReplayInputs {
  /** The plain text of a blob; nothing if it is binary or missing. */
  textOf(blob: string): string | undefined;
  /** Whether a write of this text made the file, given that nothing earlier is known of it. */
  isNewFile(text: string): boolean;
}

/** Git counts whole seconds, so a commit was made at some time within this many milliseconds after its own. */
export const WITHIN_SECOND = 999;
const MOST_TIPS = 12;

export class Replay {
  /** They are held by work tree, and then by path. */
  readonly #copies = new Map<string, Map<string, WorkingCopy>>();
  readonly #byBlob = new Map<string | undefined, Version>();
  readonly #byPath = new Map<string, Version>();
  /** Committed versions that no later commit builds on, the latest first. A checkout can bring any of them back. */
  #tips: Version[] = [];
  #sessionCommitted: Version[] = [];
  /** Each line that a commit has, with the first version that was committed with it. */
  readonly #committed = new Map<Line, Version>();

  constructor(private readonly inputs: ReplayInputs) {}

  versionOf(blob: string | undefined): Version | undefined {
    return this.#byBlob.get(blob);
  }

  apply(event: RepoEvent): void {
    const { tree, path } = event;
    const copy = this.#copyAt(tree, path);
    if (event.kind === 'move' || event.kind === 'copy') this.#moveOrCopy(this.#copyAt(tree, event.from), copy, event);
    else if (event.kind === 'absent') this.#observe(event, []);
    else if (event.kind === 'content' && event.text !== undefined) this.#observe(event, linesOf(event.text));
    else if (event.kind === 'lines' && event.lines.length === event.total) this.#observe(event, event.lines);
    else copy.add(event);
  }

  /** Takes note that the file had exactly these lines. */
  #observe({ tree, path, at, session }: RepoEvent, texts: readonly string[]): void {
    const copy = this.#copyAt(tree, path);
    const version = this.#findAuthors(texts, at, () => copy.versions);
    copy.observe(version, at, session);
  }

  /** The file as it is now, in a work tree whose last commit has `blob`. That need not be the latest commit. */
  end(tree: string, path: string, texts: readonly string[], blob: string | undefined): Version {
    const [copy, checkedOut] = [this.#copyAt(tree, path), this.#byBlob.get(blob ?? '')];
    const parents = checkedOut ? [checkedOut] : [];
    const version = this.#findAuthors(texts, Infinity, () => [...copy.versions, ...parents]);
    return this.#checkAgainstParents(version, parents, Infinity);
  }

  /** Keeps the versions that a session committed, in case that commit is gone. */
  keepCommitted({ tree }: SessionCommit): void {
    for (const copy of this.#copies.get(tree)?.values() ?? []) {
      copy.applyPending();
      if (copy.current)
        this.#sessionCommitted = [copy.current, ...this.#sessionCommitted]
          .filter(this.#hasUncommittedLines)
          .slice(0, MOST_TIPS);
    }
  }

  /** Returns the file as committed; nothing if it is not text. */
  commit({ path, blob, before, authoredAt, committedAt }: Revision): Version | undefined {
    const text = blob === undefined ? '' : this.inputs.textOf(blob);
    if (text === undefined) return undefined;
    const at = committedAt + WITHIN_SECOND;
    const parents = before.map((file) => this.#byBlob.get(file.blob)).filter((version) => version !== undefined);
    // A commit that was rebased holds the file as it was when it was first made.
    const onDisk = (): Version[] =>
      this.#allCopies().flatMap((copy) =>
        [committedAt, authoredAt].flatMap((time) => copy.during(time, time + WITHIN_SECOND)),
      );
    const seen = this.#findAuthors(linesOf(text), at, () => [...onDisk(), ...parents]);
    const version = this.#checkAgainstParents(seen, parents, at);

    // A line that was typed again is committed too, though it has lost its credit.
    for (const line of [...version, ...seen]) if (!this.#committed.has(line)) this.#committed.set(line, version);
    if (blob !== undefined) {
      this.#byBlob.set(blob, version);
      this.#tips = [version, ...this.#tips.filter((tip) => !parents.includes(tip))].slice(0, MOST_TIPS);
    }
    const left = before.filter((file) => file.path !== path).map((file) => [file.path, [] as Version] as const);
    for (const [name, now] of [...left, [path, version] as const]) {
      this.#byPath.set(name, now);
      for (const copies of this.#copies.values()) copies.get(name)?.followCommit(now, at, this.#committed);
    }
    return version;
  }

  readonly #hasUncommittedLines = (version: Version): boolean => hasUncommittedLines(version, this.#committed);

  #checkAgainstParents(version: Version, parents: readonly Version[], at: number): Version {
    return withoutChanceMatches(withoutRetyped(version, parents, this.#committed), parents, this.#committed, at);
  }

  #findAuthors(texts: readonly string[], at: number, likeliest: () => Version[]): Version {
    const copies = this.#allCopies();
    const others = [...this.#tips, ...this.#sessionCommitted.filter(this.#hasUncommittedLines)];
    const fragments = copies.flatMap((copy) => copy.applyPending({ texts, at, others }));
    const elsewhere = copies.flatMap((copy) => copy.versions.filter(this.#hasUncommittedLines));
    const version = withKnownAuthors(texts, [...likeliest(), ...elsewhere, ...others], at, fragments);
    const authors = new Set(fragments.length > 0 ? version.flatMap(({ origin }) => origin?.author ?? []) : []);
    for (const copy of copies) copy.dropPlacedEdits(authors);
    return version;
  }

  #moveOrCopy(from: WorkingCopy, to: WorkingCopy, { kind, at }: RepoEvent): void {
    from.applyPending();
    if (from.current) to.observe(from.current, at);
    if (kind === 'move') from.observe([], at);
  }

  #allCopies(): WorkingCopy[] {
    return [...this.#copies.values()].flatMap((copies) => [...copies.values()]);
  }

  /** Under a name that no commit has yet, the file has been renamed since the last. */
  #copyAt(tree: string, path: string): WorkingCopy {
    const copies = upsert(this.#copies, tree, () => new Map<string, WorkingCopy>());
    const isNewFile = (text: string): boolean => this.inputs.isNewFile(text);
    return upsert(copies, path, () => new WorkingCopy(this.#byPath.get(path) ?? this.#tips[0], isNewFile));
  }
}

/** An edit that puts back what a parent has, as in a move or at the end of an experiment, did not write it. */
function withoutRetyped(version: Version, parents: readonly Version[], committed: ReadonlyMap<Line, Version>): Version {
  const isNew = (line: Line): boolean => line.origin !== undefined && !committed.has(line);
  if (!version.some(isNew)) return version;
  const [texts, present] = [textsOf(version), new Set(version)];
  const olds = parents.map((parent) => matchingLines(parent, texts));
  // The sides of a conflict share their last lines, so in a merge the other side's may stand for one that is present.
  const isFree = (line: Line | undefined): boolean => line !== undefined && (parents.length > 1 || !present.has(line));
  return changed(version, (line, index) => (isNew(line) && olds.map((old) => old[index]).find(isFree)) || line);
}

/**
 * A squash or a rebase brings the lines of a commit that is no parent. But where most of that commit's lines stayed
 * behind, and at most one distinctive line came, a person may as well have typed it.
 */
function withoutChanceMatches(
  version: Version,
  parents: readonly Version[],
  committed: ReadonlyMap<Line, Version>,
  since: number,
): Version {
  const inherited = new Set(parents.flat());
  const isForeign = (line: Line): boolean => line.origin !== undefined && !inherited.has(line);
  const brought = new Set(version.filter((line) => isForeign(line) && committed.has(line)));
  if (brought.size === 0 || [...brought].filter(({ text }) => isDistinctive(text)).length > 1) return version;
  const sources = new Set(Array.from(brought, (line) => committed.get(line) ?? []));
  const offered = new Set([...sources].flat().filter(isForeign));
  if (2 * brought.size > offered.size) return version;
  return changed(version, (line) => (brought.has(line) ? { text: line.text, since } : line));
}

/** Returns the same object if no line differs, since versions are told apart by identity. */
function changed(version: Version, change: (line: Line, index: number) => Line): Version {
  const lines = version.map(change);
  return lines.every((line, index) => line === version[index]) ? version : lines;
}
