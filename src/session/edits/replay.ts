// Replays all that happened to one file, under any of its names and in any work tree, and so finds who wrote each line.
import { upsert } from '../../base/collections.js';
import { withoutRetyped, withoutStrays } from './ancestry.js';
import { linesOf } from './text.js';
import { isUnsaved, recognised, type Line, type Version } from './version.js';
import { WorkingCopy, type Step } from './working-copy.js';

/** What a commit made of the file. */
export interface Revision {
  path: string;
  /** Absent where it deleted the file. */
  blob?: string;
  before: { path: string; blob?: string }[];
  authoredAt: number;
  committedAt: number;
}

/** A session committed in this work tree. The commit may be gone by now, squashed into another. */
export interface Saving {
  kind: 'saving';
  tree: string;
  at: number;
}

export interface Surroundings {
  /** The plain text of a blob; nothing if it is binary or missing. */
  textOf(blob: string): string | undefined;
  /** Whether a write of this text made the file, given that nothing earlier is known of it. */
  isNewFile(text: string): boolean;
}

/** Git counts whole seconds, so a commit was made at some time within this many milliseconds after its own. */
export const WITHIN_SECOND = 999;
const MOST_TIPS = 12;

export class Replay {
  /** By work tree, then by path. */
  readonly #copies = new Map<string, Map<string, WorkingCopy>>();
  readonly #byBlob = new Map<string | undefined, Version>();
  readonly #byPath = new Map<string, Version>();
  /** Committed versions that no later commit builds on, the latest first. A checkout can bring any of them back. */
  #tips: Version[] = [];
  #saved: Version[] = [];
  /** Each line that a commit has, with the first version that was committed with it. */
  readonly #committed = new Map<Line, Version>();

  constructor(private readonly surroundings: Surroundings) {}

  versionOf(blob: string | undefined): Version | undefined {
    return this.#byBlob.get(blob);
  }

  step(step: Step): void {
    const { tree, path } = step;
    const copy = this.#copyAt(tree, path);
    if (step.kind === 'move' || step.kind === 'copy') this.#carry(this.#copyAt(tree, step.from), copy, step);
    else if (step.kind === 'absent') this.#see(step, []);
    else if (step.kind === 'content' && step.text !== undefined) this.#see(step, linesOf(step.text));
    else if (step.kind === 'lines' && step.lines.length === step.total) this.#see(step, step.lines);
    else copy.add(step);
  }

  /** The file was exactly this. */
  #see({ tree, path, at, session }: Step, texts: readonly string[]): void {
    const copy = this.#copyAt(tree, path);
    const version = this.#recognise(texts, at, () => copy.versions);
    copy.saw(version, at, session);
  }

  /** The file as it is now, in a work tree whose last commit has `blob`. That need not be the latest commit. */
  end(tree: string, path: string, texts: readonly string[], blob: string | undefined): Version {
    const [copy, checkedOut] = [this.#copyAt(tree, path), this.#byBlob.get(blob ?? '')];
    const parents = checkedOut ? [checkedOut] : [];
    const version = this.#recognise(texts, Infinity, () => [...copy.versions, ...parents]);
    return this.#descended(version, parents, Infinity);
  }

  save({ tree }: Saving): void {
    for (const copy of this.#copies.get(tree)?.values() ?? []) {
      copy.catchUp();
      if (copy.current) this.#saved = [copy.current, ...this.#saved].filter(this.#isUnsaved).slice(0, MOST_TIPS);
    }
  }

  /** Returns the file as committed; nothing if it is not text. */
  commit({ path, blob, before, authoredAt, committedAt }: Revision): Version | undefined {
    const text = blob === undefined ? '' : this.surroundings.textOf(blob);
    if (text === undefined) return undefined;
    const at = committedAt + WITHIN_SECOND;
    const parents = before.map((file) => this.#byBlob.get(file.blob)).filter((version) => version !== undefined);
    // A commit that was rebased holds the file as it was when it was first made.
    const onDisk = (): Version[] =>
      this.#allCopies().flatMap((copy) =>
        [committedAt, authoredAt].flatMap((time) => copy.during(time, time + WITHIN_SECOND)),
      );
    const seen = this.#recognise(linesOf(text), at, () => [...onDisk(), ...parents]);
    const version = this.#descended(seen, parents, at);

    // A line that was typed again is saved too, though it has lost its credit.
    for (const line of [...version, ...seen]) if (!this.#committed.has(line)) this.#committed.set(line, version);
    if (blob !== undefined) {
      this.#byBlob.set(blob, version);
      this.#tips = [version, ...this.#tips.filter((tip) => !parents.includes(tip))].slice(0, MOST_TIPS);
    }
    const left = before.filter((file) => file.path !== path).map((file) => [file.path, [] as Version] as const);
    for (const [name, now] of [...left, [path, version] as const]) {
      this.#byPath.set(name, now);
      for (const copies of this.#copies.values()) copies.get(name)?.follow(now, at, this.#committed);
    }
    return version;
  }

  readonly #isUnsaved = (version: Version): boolean => isUnsaved(version, this.#committed);

  #descended(version: Version, parents: readonly Version[], at: number): Version {
    return withoutStrays(withoutRetyped(version, parents, this.#committed), parents, this.#committed, at);
  }

  #recognise(texts: readonly string[], at: number, likeliest: () => Version[]): Version {
    const copies = this.#allCopies();
    const others = [...this.#tips, ...this.#saved.filter(this.#isUnsaved)];
    const fragments = copies.flatMap((copy) => copy.catchUp({ texts, at, others }));
    const elsewhere = copies.flatMap((copy) => copy.versions.filter(this.#isUnsaved));
    const version = recognised(texts, [...likeliest(), ...elsewhere, ...others], at, fragments);
    const authors = new Set(fragments.length > 0 ? version.flatMap(({ origin }) => origin?.author ?? []) : []);
    for (const copy of copies) copy.settle(authors);
    return version;
  }

  #carry(from: WorkingCopy, to: WorkingCopy, { kind, at }: Step): void {
    from.catchUp();
    if (from.current) to.saw(from.current, at);
    if (kind === 'move') from.saw([], at);
  }

  #allCopies(): WorkingCopy[] {
    return [...this.#copies.values()].flatMap((copies) => [...copies.values()]);
  }

  /** Under a name that no commit has yet, the file has been renamed since the last. */
  #copyAt(tree: string, path: string): WorkingCopy {
    const copies = upsert(this.#copies, tree, () => new Map<string, WorkingCopy>());
    const isNewFile = (text: string): boolean => this.surroundings.isNewFile(text);
    return upsert(copies, path, () => new WorkingCopy(this.#byPath.get(path) ?? this.#tips[0], isNewFile));
  }
}
