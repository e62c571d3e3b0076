// One file in one work tree, as the sessions' changes leave it between two observations.
import type { Author, Change, EventBase, Observation, Replacement } from './activity.js';
import { isBlank, uniquePairs } from './align.js';
import type { Committed } from './committed.js';
import { countDistinctive, isDistinctive, isRecognisable } from './distinctive.js';
import { closest, withKnownAuthors } from './known-authors.js';
import { isAmong, textsOf, type Line, type LineInfo, type Origin } from './line.js';
import { edited, rewritten, rewrittenLines } from './next-version.js';
import { linesShownIn } from './recent-output.js';
import { joined, linesOf, replaced, textWithDigest, unreplaced } from './text.js';
import { wordsOf } from './tokens.js';
import { NO_LINES, Version } from './version.js';

/** An event with plain text, at a path within the repository. */
export type RepoEvent = EventBase &
  (Change | Observation) & { tree: string; session: string } & Pick<Origin, 'others' | 'isUndecided'>;
type EventOf<Kind> = RepoEvent & { kind: Kind };

/** A later text of the file, which may show where an edit went. */
export interface LaterText {
  text: string;
  at: number;
  /** Versions from elsewhere: commits, and other work trees. */
  others: readonly Version[];
}

const MOST_DISPLACED = 8;
/** An edit that has found no place in this many commits of its file is given up. */
const MOST_COMMITS_WAITED = 8;

export class WorkingCopy {
  /** Versions that a commit has displaced, with lines that may still be on the disk. */
  #displaced: Version[] = [];
  #lastSeen?: Version;
  readonly #past: { at: number; version: Version }[] = [];
  /** Events wait for the next text of the file. */
  #pending: RepoEvent[] = [];
  #lastCommit?: { version: Version; committed: Committed };
  readonly #commitTimes: number[] = [];
  #outputs: { session: string; at: number; text: string }[] = [];
  /** The sessions that have had the whole file before them. */
  readonly #seenBy = new Set<string>();
  /** A digest has shown that the file is no longer what we think. */
  #isStale = false;
  /** The last digest that a version was found to have. A turn begins with the one that the turn before ended with. */
  #digested?: { digest: string; version: Version };
  readonly #applied = new Set<string>();

  /** `current` is absent while nothing is known of the file, and empty if there is none. */
  constructor(
    public current: Version | undefined,
    private readonly isNewFile: (text: string) => boolean,
  ) {}

  /** What the file may be like now, the likeliest first. */
  get versions(): Version[] {
    return [this.current, ...this.#displaced, this.#lastSeen].filter((version) => version !== undefined);
  }

  /** The versions that it had at some time in a span. */
  during(from: number, to: number): Version[] {
    const start = this.#past.findLastIndex(({ at }) => at < from);
    const end = this.#past.findLastIndex(({ at }) => at <= to);
    return this.#past
      .slice(Math.max(0, start), end + 1)
      .map(({ version }) => version)
      .reverse();
  }

  add(event: RepoEvent): void {
    this.#pending.push(event);
  }

  /** The file was seen whole. What it lacks was thrown away, and earns nothing if it is typed again. */
  observe(version: Version, at: number, session?: string): void {
    this.#setCurrent(version, at);
    [this.#lastSeen, this.#displaced, this.#pending, this.#outputs, this.#isStale] = [version, [], [], [], false];
    if (session !== undefined) this.#seenBy.add(session);
  }

  /** Takes over what another copy knows, whose file has been moved or copied here. */
  takeOver(from: WorkingCopy, at: number): void {
    if (from.current) this.observe(from.current, at);
    else this.#isStale = true;
    this.#isStale ||= from.#isStale;
    this.#pending = this.#pending.concat(from.#pending);
    for (const session of from.#seenBy) this.#seenBy.add(session);
  }

  /**
   * A commit is the latest news of the file, but it may hold only part of the work, or come from elsewhere.
   * If it was made here and left out a single line, that line may as well have been reverted, and be typed again later.
   * `madeHereAt` is the earliest time at which it can have been made, if that was in this work tree.
   */
  followCommit(version: Version, at: number, committed: Committed, madeHereAt: number | undefined): void {
    const withDoubts = (left: Version): Version =>
      madeHereAt !== undefined && countDistinctive(committed.missingFrom(left)) <= 1
        ? committed.doubted(left, madeHereAt)
        : left;
    this.#displaceCurrent();
    this.#displaced = this.#displaced.filter((left) => committed.missingFrom(left).length > 0).map(withDoubts);
    // From here on the commits tell what became of its lines.
    this.#lastSeen = this.#lastSeen && !committed.hasAll(this.#lastSeen) ? withDoubts(this.#lastSeen) : undefined;
    this.#lastCommit = { version, committed };
    this.#commitTimes.push(at);
    const oldest = this.#commitTimes.at(-MOST_COMMITS_WAITED) ?? -Infinity;
    this.#pending = this.#pending.filter((event) => event.at > oldest);
    this.#setCurrent(version, at);
  }

  /** Applies the events that wait. Returns the lines of those edits that found no place, as far as `later` has them. */
  applyPending(later?: LaterText): Version[] {
    const events = this.#pending;
    this.#pending = [];
    let textBefore: ((event: RepoEvent) => string | undefined) | undefined;
    const before = (event: RepoEvent): string | undefined =>
      later && (textBefore ??= textsBefore(events, later.text))(event);
    for (const event of events) {
      if (event.kind === 'write') this.#write(event);
      else if (event.kind === 'replace') this.#replace(event, () => before(event), later);
      else if (event.kind === 'append') this.#append(event);
      else if (event.kind === 'lines') this.#applyPartialRead(event);
      else if (event.kind === 'output') this.#outputs.push(event);
      else if (event.kind === 'content') this.#checkDigest(event);
      else if (event.kind === 'delete') this.#setCurrent(NO_LINES, event.at);
      else this.#isStale = true;
    }
    if (!later || this.#pending.length === 0) return [];
    const words = wordsOf(later.text);
    return this.#pending.flatMap((event) => (event.kind === 'replace' ? fragmentsOf(event, words) : []));
  }

  /** An edit that had found no place has turned up. */
  dropPlacedEdits(authors: ReadonlySet<Author | undefined>): void {
    this.#pending = this.#pending.filter(({ author }) => !authors.has(author));
  }

  #setCurrent(version: Version, at: number): void {
    this.current = version;
    this.#past.push({ at: Math.max(at, this.#past.at(-1)?.at ?? at), version });
  }

  #displaceCurrent(): void {
    if (this.current) this.#displaced = [...new Set([this.current, ...this.#displaced])].slice(0, MOST_DISPLACED);
  }

  #replace(event: EventOf<'replace'>, textBefore: () => string | undefined, later: LaterText | undefined): void {
    const applyTo = (base: Version | undefined, evidence: Origin['evidence']): boolean => {
      const after = base && edited(base, event, lineInfoOf(event, evidence));
      if (after && base !== this.current) this.#displaceCurrent();
      if (after) this.#setCurrent(after, event.at);
      return after !== undefined;
    };
    const key = JSON.stringify([event.oldText, event.newText]);
    const isThere = (): boolean => this.current?.textAround(event.newText).text.includes(event.newText) === true;
    // The person took the edit back, and it was made again. Applied twice, it would leave two candidates.
    const isRedone = this.#applied.has(key) && isThere() && textBefore() !== undefined;
    this.#applied.add(key);
    if (!isRedone && applyTo(this.current, 'replay')) return;

    // The file was changed unseen. The later text shows how, unless the edit's words may be there by chance.
    const isFindable = (isRedone || !isThere()) && isRecognisable(event.newText, this.current?.text());
    const before = isFindable ? textBefore() : undefined;
    const sources = [...this.versions, ...(later?.others ?? [])];
    if (later && before !== undefined && applyTo(withKnownAuthors(before, sources, later.at).version, 'match')) return;
    if (!sources.some((base) => applyTo(base, 'replay'))) this.#pending.push(event);
  }

  /** Without the text before, a write cannot be told from the lines that it only repeats (ASR-050). */
  #write(event: EventOf<'write'>): void {
    const base = closest(this.versions, event.text).version;
    const isNew = event.existed === undefined && !this.current?.length && this.isNewFile(event.text);
    const wasSeen = this.#seenBy.has(event.session) || (event.mayRepeatOnlyKnown && this.current !== undefined);
    const isKnown = !this.#isStale && (wasSeen || isNew);
    const info = isKnown ? lineInfoOf(event, 'replay') : { since: event.at };
    let after = rewritten(base, event.text, info);
    if (base !== this.current) {
      const isRemoved = this.#removedFrom(base);
      after = after.map((line) => (isRemoved(line) ? { text: line.text, ...info } : line));
    }
    this.#setCurrent(this.#withoutLinesInOutput(after, base, event.session), event.at);
    [this.#pending, this.#outputs, this.#isStale] = [[], [], false];
  }

  /** Tells the lines of an older version that a commit has removed since. To put those back is to write them. */
  #removedFrom(older: Version): (line: Line) => boolean {
    const last = this.#lastCommit;
    if (!last) return () => false;
    const isStillThere = isAmong(last.version.linesApartFrom([older]));
    return isAmong(
      older.linesApartFrom([last.version]).filter((line) => last.committed.has(line) && !isStillThere(line)),
    );
  }

  /** Lines that a command or a partial read had shown the agent were in the file before it wrote them. */
  #withoutLinesInOutput(after: Version, base: Version, writer: string): Version {
    // What another session saw before the last commit is out of date.
    const committedAt = this.#commitTimes.at(-1) ?? -Infinity;
    const outputs = this.#outputs.filter(({ session, at }) => session === writer || at > committedAt);
    if (outputs.length === 0) return after;
    const shown = linesShownIn(outputs.map(({ text }) => text).join('\n'));
    const written = new Set(
      after.linesApartFrom([base]).filter(({ text, originals }) => !originals && shown.has(text.trim())),
    );
    for (const line of base.linesApartFrom([after])) written.delete(line);
    if (written.size === 0) return after;
    const known = new Set(base.lines().map(({ text }) => text.trim()));
    const showsNews = [...written].some(({ text }) => !known.has(text.trim()) && wordsOf(text) !== '');
    return showsNews ? after.map((line) => (written.has(line) ? { text: line.text, since: line.since } : line)) : after;
  }

  #append(event: EventOf<'append'>): void {
    const added = linesOf(event.text).map((text) => ({ text, ...lineInfoOf(event, 'replay') }));
    const after = (this.current ?? NO_LINES).changedAt(Infinity, Infinity, (last) => last.concat(added));
    this.#setCurrent(after, event.at);
  }

  #checkDigest({ digest = '', session }: EventOf<'content'>): void {
    const hasIt = (version: Version): boolean =>
      this.#digested?.version === version
        ? this.#digested.digest === digest
        : textWithDigest(version.text(), digest) !== undefined;
    const found = this.versions.find(hasIt);
    this.#isStale = !found;
    if (!found) return;
    [this.current, this.#digested] = [found, { digest, version: found }];
    this.#seenBy.add(session);
  }

  /** Where a partial read differs from what we think, it is right: between the lines that both surely share. */
  #applyPartialRead({ first, lines, total, at, session }: EventOf<'lines'>): void {
    const current = this.current ?? NO_LINES;
    const expected = current.lines(first - 1, first - 1 + lines.length);
    if (current.length === total && lines.every((line, index) => line === expected[index]?.text)) return;
    this.#outputs.push({ session, at, text: joined(lines) });
    const texts = textsOf(current.lines());
    const shared = uniquePairs(texts, lines).filter(([, index]) => isDistinctive(lines[index] as string));
    const [top, bottom] = [shared[0], shared.at(-1)];
    if (!top || !bottom || top[0] >= bottom[0]) return;
    const seen = [...texts.slice(0, top[0]), ...lines.slice(top[1], bottom[1]), ...texts.slice(bottom[0])];
    this.#setCurrent(withKnownAuthors(joined(seen), [current], at).version, at);
  }
}

const lineInfoOf = (
  { author, at, others, isUndecided, byCommand }: RepoEvent,
  evidence: Origin['evidence'],
): LineInfo => ({
  since: at,
  origin: author && { author, evidence: byCommand ? 'command' : evidence, others, isUndecided },
});

/** Tells the file before each replacement, as far as taking them back from a later text shows. Ask in their order. */
function textsBefore(events: readonly RepoEvent[], later: string): (event: RepoEvent) => string | undefined {
  // One text is kept and moved along, since there may be thousands of events.
  const takenBack = new Set<RepoEvent>();
  let text = later === '' || later.endsWith('\n') ? later : `${later}\n`;
  for (const event of events.toReversed()) {
    if (event.kind === 'write' || event.kind === 'delete') break;
    const before = event.kind === 'replace' ? unreplaced(text, event) : undefined;
    if (before === undefined) continue;
    takenBack.add(event);
    text = before;
  }
  const waiting = [...takenBack] as EventOf<'replace'>[];
  return (event) => {
    if (!takenBack.has(event)) return undefined;
    while (waiting.at(-1) !== event) text = replaced(text, waiting.pop() as Replacement) ?? text;
    return text;
  };
}

/** Gives the paragraphs of an edit with no place that a text can be searched for: it has one of their distinctive lines once. */
function fragmentsOf(event: RepoEvent & Replacement, wordsOfText: string): Version[] {
  const context = linesOf(event.oldText).map((text) => ({ text, since: event.at }));
  const paragraphs: Line[][] = [[]];
  for (const line of rewrittenLines(context, linesOf(event.newText), lineInfoOf(event, 'match'))) {
    paragraphs.at(-1)?.push(line);
    if (isBlank(line.text)) paragraphs.push([]);
  }
  const isThereOnce = (words: string): boolean =>
    wordsOfText.includes(words) && wordsOfText.indexOf(words) === wordsOfText.lastIndexOf(words);
  return paragraphs
    .filter((lines) => lines.some(({ text, origin }) => origin && isDistinctive(text) && isThereOnce(wordsOf(text))))
    .map((lines) => Version.of(lines));
}
