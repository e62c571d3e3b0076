// One file in one work tree, as the sessions' changes leave it between two observations.
import type { Author, Change, EventBase, Observation, Replacement } from './activity.js';
import { uniqueIn, uniquePairs } from './align.js';
import { isDistinctive, isRecognisable } from './distinctive.js';
import { linesShownIn } from './recent-output.js';
import { joined, linesOf, textWithDigest, unreplaced } from './text.js';
import {
  closest,
  edited,
  hasUncommittedLines,
  rewritten,
  textOfVersion,
  textsOf,
  withKnownAuthors,
  type Line,
  type LineInfo,
  type Origin,
  type Version,
} from './version.js';

/** An event with plain text, at a path within the repository. */
export type RepoEvent = EventBase & (Change | Observation) & { tree: string; session: string };
type EventOf<Kind> = RepoEvent & { kind: Kind };

/** A later text of the file, which may show where an edit went. */
export interface LaterText {
  texts: readonly string[];
  at: number;
  /** Versions from elsewhere: commits, and other work trees. */
  others: readonly Version[];
}

const MOST_DISPLACED = 8;

export class WorkingCopy {
  /** Versions that a commit has displaced, with lines that may still be on the disk. */
  #displaced: Version[] = [];
  #lastSeen?: Version;
  readonly #past: { at: number; version: Version }[] = [];
  /** Events wait for the next text of the file. */
  #pending: RepoEvent[] = [];
  #outputs: string[] = [];
  /** The sessions that have had the whole file before them. */
  readonly #seenBy = new Set<string>();
  /** A digest has shown that the file is no longer what we think. */
  #isStale = false;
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

  /** A commit is the latest news of the file, but it may hold only part of the work, or come from elsewhere. */
  followCommit(version: Version, at: number, committed: ReadonlyMap<Line, Version>): void {
    this.#displaceCurrent();
    this.#displaced = this.#displaced.filter((displaced) => hasUncommittedLines(displaced, committed));
    // From here on the commits tell what became of its lines.
    if (this.#lastSeen?.every((line) => committed.has(line))) this.#lastSeen = undefined;
    this.#setCurrent(version, at);
  }

  /** Applies the events that wait. Returns the lines of those edits that found no place, as far as `later` has them. */
  applyPending(later?: LaterText): Version[] {
    const events = this.#pending;
    this.#pending = [];
    let befores: Map<RepoEvent, string> | undefined;
    const before = (event: RepoEvent): string | undefined =>
      later && (befores ??= textsBefore(events, later)).get(event);
    for (const event of events) {
      if (event.kind === 'write') this.#write(event);
      else if (event.kind === 'replace') this.#replace(event, () => before(event), later);
      else if (event.kind === 'append') this.#append(event);
      else if (event.kind === 'lines') this.#applyPartialRead(event);
      else if (event.kind === 'output') this.#outputs.push(event.text);
      else if (event.kind === 'content') this.#checkDigest(event);
      else if (event.kind === 'delete') this.#setCurrent([], event.at);
      else this.#isStale = true;
    }
    return this.#pending.flatMap((event) => (later && event.kind === 'replace' ? fragmentsOf(event, later.texts) : []));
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
    const known = this.current && textOfVersion(this.current);
    const key = JSON.stringify([event.oldText, event.newText]);
    const isThere = known?.includes(event.newText) === true;
    // The person took the edit back, and it was made again. Applied twice, it would leave two candidates.
    const isRedone = isThere && this.#applied.has(key) && textBefore() !== undefined;
    this.#applied.add(key);
    if (!isRedone && applyTo(this.current, 'replay')) return;

    // The file was changed unseen. The later text shows how, unless the edit's words may be there by chance.
    const before = (isRedone || !isThere) && isRecognisable(event.newText, known) ? textBefore() : undefined;
    const sources = [...this.versions, ...(later?.others ?? [])];
    if (later && before !== undefined && applyTo(withKnownAuthors(linesOf(before), sources, later.at), 'match')) return;
    if (!sources.some((base) => applyTo(base, 'replay'))) this.#pending.push(event);
  }

  /** Without the text before, a write cannot be told from the lines that it only repeats (ASR-050). */
  #write(event: EventOf<'write'>): void {
    const texts = linesOf(event.text);
    const base = closest(this.versions, texts) ?? [];
    const isNew = event.existed === undefined && !this.current?.length && this.isNewFile(event.text);
    const wasSeen = this.#seenBy.has(event.session) || (event.hadSeenFile && this.current !== undefined);
    const isKnown = !this.#isStale && (wasSeen || isNew);
    const after = rewritten(base, texts, isKnown ? lineInfoOf(event, 'replay') : { since: event.at });
    this.#setCurrent(this.#withoutLinesInOutput(after, base), event.at);
    [this.#pending, this.#outputs, this.#isStale] = [[], [], false];
  }

  /** Lines that a command or a partial read had shown the agent were in the file before it wrote them. */
  #withoutLinesInOutput(after: Version, base: Version): Version {
    const old = new Set(base);
    const shown = linesShownIn(this.#outputs.join('\n'));
    const known = new Set(base.map(({ text }) => text.trim()));
    const isShown = ({ text }: Line): boolean => shown.has(text.trim());
    const showsNews = after.some(
      (line) => isShown(line) && !known.has(line.text.trim()) && /[\p{L}\p{N}]/u.test(line.text),
    );
    return showsNews
      ? after.map((line) => (old.has(line) || !isShown(line) ? line : { text: line.text, since: line.since }))
      : after;
  }

  #append(event: EventOf<'append'>): void {
    const info = lineInfoOf(event, 'replay');
    this.#setCurrent([...(this.current ?? []), ...linesOf(event.text).map((text) => ({ text, ...info }))], event.at);
  }

  #checkDigest({ digest = '', session }: EventOf<'content'>): void {
    const found = this.versions.find((version) => textWithDigest(textsOf(version), digest) !== undefined);
    this.#isStale = !found;
    if (!found) return;
    this.current = found;
    this.#seenBy.add(session);
  }

  /** Where a partial read differs from what we think, it is right: between the lines that both surely share. */
  #applyPartialRead({ first, lines, total, at }: EventOf<'lines'>): void {
    const current = this.current ?? [];
    const texts = textsOf(current);
    if (texts.length === total && lines.every((line, index) => line === texts[first - 1 + index])) return;
    this.#outputs.push(joined(lines));
    const shared = uniquePairs(texts, lines).filter(([, index]) => isDistinctive(lines[index] as string));
    const [top, bottom] = [shared[0], shared.at(-1)];
    if (!top || !bottom || top[0] >= bottom[0]) return;
    const seen = [...texts.slice(0, top[0]), ...lines.slice(top[1], bottom[1]), ...texts.slice(bottom[0])];
    this.#setCurrent(withKnownAuthors(seen, [current], at), at);
  }
}

const lineInfoOf = ({ author, at }: RepoEvent, evidence: Origin['evidence']): LineInfo => ({
  since: at,
  origin: author && { author, evidence },
});

/** The file before each replacement, as far as taking them back from a later text tells. */
function textsBefore(events: readonly RepoEvent[], { texts }: LaterText): Map<RepoEvent, string> {
  const befores = new Map<RepoEvent, string>();
  let text = joined(texts);
  for (const event of events.toReversed()) {
    if (event.kind === 'write' || event.kind === 'delete') break;
    const before = event.kind === 'replace' ? unreplaced(text, event) : undefined;
    if (before !== undefined) befores.set(event, (text = before));
  }
  return befores;
}

/** Gives the paragraphs of an edit with no place that `texts` can be searched for: those with a distinctive line. */
function fragmentsOf(event: RepoEvent & Replacement, texts: readonly string[]): Version[] {
  const context = linesOf(event.oldText).map((text) => ({ text, since: event.at }));
  const unique = uniqueIn(texts);
  const paragraphs: Line[][] = [[]];
  for (const line of rewritten(context, linesOf(event.newText), lineInfoOf(event, 'match'))) {
    paragraphs.at(-1)?.push(line);
    if (line.text.trim() === '') paragraphs.push([]);
  }
  return paragraphs.filter((lines) =>
    lines.some(({ text, origin }) => origin && unique.has(text) && isDistinctive(text)),
  );
}
