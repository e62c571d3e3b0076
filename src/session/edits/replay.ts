// Replays all that happened to one file, under any of its names and in any work tree, and so finds who wrote each line.
import { upsert } from '../../base/collections.js';
import { Committed, isReplacement } from './committed.js';
import { isDistinctive } from './distinctive.js';
import { withKnownAuthors } from './known-authors.js';
import { isAmong, undecided } from './line.js';
import { carriedOver } from './next-version.js';
import { linesShownIn } from './recent-output.js';
import { joined } from './text.js';
import { NO_LINES, type Version } from './version.js';
import { WorkingCopy, type RepoEvent } from './working-copy.js';

/** A revision is what one commit made of the file. */
export interface Revision {
  path: string;
  /** It is absent where the commit deleted the file. */
  blob?: string;
  before: { path: string; blob?: string }[];
  authoredAt: number;
  committedAt: number;
  /** The work tree in which it was made, where that is known. */
  tree?: string;
}

/** A command threw away what was not committed of a file, or of a folder's files. */
export interface Discard {
  tree: string;
  /** It is empty for the whole work tree. */
  path: string;
  at: number;
  /** It deleted the file, and did not restore it. */
  removes?: boolean;
}

/** Both are paths within a repository, whose root is the empty one. */
export const isWithin = (path: string, scope: string): boolean => scope === '' || `${path}/`.startsWith(`${scope}/`);

/** Git counts whole seconds, so a commit was made at some time within this many milliseconds after its own. */
export const WITHIN_SECOND = 999;
const MOST_TIPS = 12;

export class Replay {
  /** The times at which the whole file was seen, in order. */
  readonly seenAt: number[] = [];
  /** They are held by work tree, and then by path. */
  readonly #copies = new Map<string, Map<string, WorkingCopy>>();
  readonly #byBlob = new Map<string | undefined, Version>();
  readonly #byPath = new Map<string, Version>();
  /** Committed versions that no later commit builds on, the latest first. A checkout can bring any of them back. */
  #tips: Version[] = [];
  /** Versions that may come back from where we cannot see: a session's commit that is gone, or Git's index. */
  #setAside: Version[] = [];
  readonly #committed = new Committed();
  /** The sessions that have read or changed the file, and the names under which they did. */
  readonly #witnesses = new Set<string>();
  readonly #shownNames = new Set<string>();
  readonly #outputsOf = new Map<string, string[]>();
  /** The names under which it was written anew, though Git sees a rename. Each stays here until its first commit. */
  readonly #writtenAnew = new Set<string>();

  /** `isNewFile` tells whether a write of this text made the file, given that nothing earlier is known of it. */
  constructor(private readonly isNewFile: (text: string) => boolean) {}

  versionOf(blob: string | undefined): Version | undefined {
    return this.#byBlob.get(blob);
  }

  apply(event: RepoEvent): void {
    const copy = this.#copyAt(event.tree, event.path);
    if (event.kind === 'write' && this.#isWrittenAnew(event)) {
      this.#writtenAnew.add(event.path);
      copy.add({ ...event, kind: 'delete' });
      copy.add({ ...event, mayRepeatOnlyKnown: true });
    } else if (event.kind === 'move' || event.kind === 'copy') this.#moveOrCopy(copy, event);
    else if (event.kind === 'absent') this.#observe(event, '');
    else if (event.kind === 'content' && event.text !== undefined) this.#observe(event, event.text);
    else if (event.kind === 'lines' && event.lines.length === event.total) this.#observe(event, joined(event.lines));
    else copy.add(event);
    if (event.kind === 'output') upsert(this.#outputsOf, event.session, () => []).push(event.text);
    else if (event.kind !== 'absent') {
      this.#witnesses.add(event.session);
      this.#shownNames.add(event.path);
    }
  }

  /** A session that has not seen the file under an earlier name cannot repeat it under a new one. */
  #isWrittenAnew({ path, session }: RepoEvent): boolean {
    const [tip] = this.#tips;
    if (!tip || this.#witnesses.has(session) || this.#shownNames.has(path) || this.#byPath.get(path)?.length)
      return false;
    const shown = linesShownIn(this.#outputsOf.get(session)?.join('\n') ?? '');
    return !tip.lines().some(({ text }) => shown.has(text.trim()) && isDistinctive(text));
  }

  /** Takes note that the file had exactly this text. */
  #observe({ tree, path, at, session }: RepoEvent, text: string): void {
    const copy = this.#copyAt(tree, path);
    const version = this.#findAuthors(path, text, at, () => copy.versions, this.#byPath.get(path));
    copy.observe(version, at, session);
  }

  /** The file as it is now, in a work tree whose last commit has `head`. That need not be the latest commit. */
  end(tree: string, path: string, text: string, head: { path: string; blob?: string } | undefined): Version {
    const [copy, checkedOut] = [this.#copyAt(tree, path), this.#byBlob.get(head?.blob ?? '')];
    const parents = checkedOut ? [checkedOut] : [];
    const underItsName = head?.path === path ? checkedOut : undefined;
    const version = this.#findAuthors(path, text, Infinity, () => [...copy.versions, ...parents], underItsName);
    return this.#committed.checked(version, text, this.#writtenAnew.has(path) ? [] : parents, Infinity);
  }

  /** Keeps the versions that a session committed in a work tree, in case that commit is gone. */
  keepCommitted(tree: string): void {
    for (const copy of this.#copies.get(tree)?.values() ?? []) {
      copy.applyPending();
      if (copy.current) this.#putAside(copy.current);
    }
  }

  /** What was thrown away may have been staged or stashed, so if it comes back, its author is still a candidate. */
  discard({ tree, path: scope, at, removes }: Discard): void {
    for (const [path, copy] of this.#copies.get(tree) ?? []) {
      const restored = removes ? NO_LINES : this.#byPath.get(path);
      if (!restored || !isWithin(path, scope)) continue;
      copy.applyPending();
      if (copy.current) this.#putAside(this.#committed.doubted(copy.current));
      copy.observe(restored, at);
    }
  }

  /** Returns the file as committed. `text` is its plain text, which is empty if it was deleted. */
  commit({ path, blob, before, authoredAt, committedAt, tree }: Revision, text: string): Version {
    const at = committedAt + WITHIN_SECOND;
    const parents = before.map((file) => this.#byBlob.get(file.blob)).filter((version) => version !== undefined);
    // A commit that was rebased holds the file as it was when it was first made.
    const onDisk = (name: string): Version[] =>
      [...(this.#copies.get(name)?.values() ?? [])].flatMap((copy) =>
        [committedAt, authoredAt].flatMap((time) => copy.during(time, time + WITHIN_SECOND)),
      );
    const trees = [...this.#copies.keys()].sort((a, b) => Number(b === tree) - Number(a === tree));
    const underItsName = this.#byBlob.get(before.find((file) => file.path === path && file.blob)?.blob);
    const found = this.#findAuthors(path, text, at, () => [...trees.flatMap(onDisk), ...parents], underItsName);
    const seen = tree === undefined && trees.length > 1 ? this.#withRivals(found, trees.flatMap(onDisk), text) : found;
    const isAnew = this.#writtenAnew.delete(path);
    const version = this.#committed.checked(seen, text, isAnew ? [] : parents, at);

    // A line that was typed again is committed too, though it has lost its credit.
    this.#committed.add(version, seen);
    if (blob !== undefined) {
      this.#byBlob.set(blob, version);
      this.#tips = [version, ...this.#tips.filter((tip) => !parents.includes(tip))].slice(0, MOST_TIPS);
    }
    const left = before.filter((file) => file.path !== path).map((file) => [file.path, NO_LINES] as const);
    for (const [name, now] of [...left, [path, version] as const]) {
      this.#byPath.set(name, now);
      for (const [each, copies] of this.#copies)
        if (isAnew && name !== path) copies.delete(name);
        else copies.get(name)?.followCommit(now, at, this.#committed, each === tree ? committedAt : undefined);
    }
    return version;
  }

  /** If two work trees had just the text of a commit, by the edits of two sessions, it may have been made in either. */
  #withRivals(version: Version, onDisk: readonly Version[], text: string): Version {
    const rivals = onDisk.flatMap((other) => other.compare(text, 0) ?? []);
    return rivals.reduce(
      (own, rival) =>
        rival.after.length > 0
          ? own
          : own.merged(carriedOver(rival, Infinity), (line, { origin }) =>
              origin && origin.author.sessionId !== line.origin?.author.sessionId && !this.#committed.has(line)
                ? undecided(line, origin.author)
                : line,
            ),
      version,
    );
  }

  readonly #hasUncommittedLines = (version: Version): boolean => this.#committed.missingFrom(version).length > 0;

  #putAside(version: Version): void {
    this.#setAside = [version, ...this.#setAside].filter(this.#hasUncommittedLines).slice(0, MOST_TIPS);
  }

  /** `underItsName` is the file's last commit, unless it had another name there. Git vouches for the lines of that one. */
  #findAuthors(
    path: string,
    text: string,
    at: number,
    likeliest: () => Version[],
    underItsName: Version | undefined,
  ): Version {
    this.seenAt.push(at);
    const copies = [...this.#copies.values()].flatMap((byPath) => [...byPath.values()]);
    const others = [...this.#tips, ...this.#setAside.filter(this.#hasUncommittedLines)];
    const fragments = copies.flatMap((copy) => copy.applyPending({ text, at, others }));
    const elsewhere = copies.flatMap((copy) => copy.versions.filter(this.#hasUncommittedLines));
    const sources = this.#writtenAnew.has(path)
      ? [...this.#copies.values()].flatMap((byPath) => byPath.get(path)?.versions ?? [])
      : [...likeliest(), ...elsewhere, ...others];
    const { version, base } = withKnownAuthors(text, sources, at, { fragments, isCommitted: this.#committed.has });
    if (fragments.length > 0) {
      const authors = new Set(version.linesApartFrom([base]).flatMap(({ origin }) => origin?.author ?? []));
      for (const copy of copies) copy.dropPlacedEdits(authors);
    }
    if (base === underItsName || !isReplacement(base, version)) return version;
    const [isVouchedFor, isCarried] = [isAmong(underItsName?.lines() ?? []), isAmong(base.lines())];
    return version.map((line) => (isCarried(line) && !isVouchedFor(line) ? undecided(line) : line));
  }

  #moveOrCopy(to: WorkingCopy, { tree, from: path, kind, at }: RepoEvent & { from: string }): void {
    // Of a file that neither a session nor a commit has shown, nothing is known.
    const isKnown = this.#copies.get(tree)?.has(path) === true || this.#byPath.has(path);
    const from = isKnown ? this.#copyAt(tree, path) : new WorkingCopy(undefined, this.isNewFile);
    if (from === to) return;
    from.applyPending();
    to.takeOver(from, at);
    if (kind === 'move') from.observe(NO_LINES, at);
  }

  /** Under a name that no commit has yet, the file has been renamed since the last. */
  #copyAt(tree: string, path: string): WorkingCopy {
    const copies = upsert(this.#copies, tree, () => new Map<string, WorkingCopy>());
    return upsert(copies, path, () => new WorkingCopy(this.#byPath.get(path) ?? this.#tips[0], this.isNewFile));
  }
}
