// One file in one work tree, as the sessions' changes leave it between two sightings.
import type { Author, Change, Occasion, Replacement, Sighting } from './activity.js';
import { uniqueIn, uniquePairs } from './align.js';
import { spelledFor } from './digest.js';
import { isDistinctive, isTelling } from './distinctive.js';
import { linesShownIn } from './shown.js';
import { joined, linesOf, unreplaced } from './text.js';
import {
  closest,
  edited,
  isUnsaved,
  recognised,
  rewritten,
  textOfVersion,
  textsOf,
  type Line,
  type Origin,
  type Stamp,
  type Version,
} from './version.js';

/** An event with plain text, at a path within the repository. */
export type Step = Occasion & (Change | Sighting) & { tree: string; session: string };
type StepOf<Kind> = Step & { kind: Kind };

/** A later text of the file, which may show where an edit went. */
export interface Outlook {
  texts: readonly string[];
  at: number;
  /** Versions from elsewhere: commits, and other work trees. */
  others: readonly Version[];
}

const MOST_SET_ASIDE = 8;

export class WorkingCopy {
  /** Versions that a commit has displaced, with lines that may still be on the disk. */
  #aside: Version[] = [];
  #lastSeen?: Version;
  readonly #past: { at: number; version: Version }[] = [];
  /** Steps wait for the next text of the file. */
  #pending: Step[] = [];
  #glimpses: string[] = [];
  /** The sessions that have had the whole file before them. */
  readonly #witnesses = new Set<string>();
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
    return [this.current, ...this.#aside, this.#lastSeen].filter((version) => version !== undefined);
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

  add(step: Step): void {
    this.#pending.push(step);
  }

  /** The file was seen whole. What it lacks was thrown away, and earns nothing if it is typed again. */
  saw(version: Version, at: number, session?: string): void {
    this.#become(version, at);
    [this.#lastSeen, this.#aside, this.#pending, this.#glimpses, this.#isStale] = [version, [], [], [], false];
    if (session !== undefined) this.#witnesses.add(session);
  }

  /** A commit is the latest news of the file, but it may hold only part of the work, or come from elsewhere. */
  follow(version: Version, at: number, committed: ReadonlyMap<Line, Version>): void {
    this.#setAside();
    this.#aside = this.#aside.filter((aside) => isUnsaved(aside, committed));
    // From here on the commits tell what became of its lines.
    if (this.#lastSeen?.every((line) => committed.has(line))) this.#lastSeen = undefined;
    this.#become(version, at);
  }

  /** Applies the steps that wait. Returns the lines of those edits that found no place, as far as `outlook` has them. */
  catchUp(outlook?: Outlook): Version[] {
    const steps = this.#pending;
    this.#pending = [];
    let befores: Map<Step, string> | undefined;
    const before = (step: Step): string | undefined => outlook && (befores ??= textsBefore(steps, outlook)).get(step);
    for (const step of steps) {
      if (step.kind === 'write') this.#write(step);
      else if (step.kind === 'replace') this.#replace(step, () => before(step), outlook);
      else if (step.kind === 'append') this.#append(step);
      else if (step.kind === 'lines') this.#partlySeen(step);
      else if (step.kind === 'glimpse') this.#glimpses.push(step.text);
      else if (step.kind === 'content') this.#check(step);
      else if (step.kind === 'delete') this.#become([], step.at);
      else this.#isStale = true;
    }
    return this.#pending.flatMap((step) =>
      outlook && step.kind === 'replace' ? fragmentsOf(step, outlook.texts) : [],
    );
  }

  /** An edit that had found no place has turned up. */
  settle(authors: ReadonlySet<Author | undefined>): void {
    this.#pending = this.#pending.filter(({ author }) => !authors.has(author));
  }

  #become(version: Version, at: number): void {
    this.current = version;
    this.#past.push({ at: Math.max(at, this.#past.at(-1)?.at ?? at), version });
  }

  #setAside(): void {
    if (this.current) this.#aside = [...new Set([this.current, ...this.#aside])].slice(0, MOST_SET_ASIDE);
  }

  #replace(step: StepOf<'replace'>, textBefore: () => string | undefined, outlook: Outlook | undefined): void {
    const applyTo = (base: Version | undefined, evidence: Origin['evidence']): boolean => {
      const after = base && edited(base, step, stampOf(step, evidence));
      if (after && base !== this.current) this.#setAside();
      if (after) this.#become(after, step.at);
      return after !== undefined;
    };
    const known = this.current && textOfVersion(this.current);
    const key = JSON.stringify([step.oldText, step.newText]);
    const isThere = known?.includes(step.newText) === true;
    // The person took the edit back, and it was made again. Applied twice, it would leave two candidates.
    const isRedone = isThere && this.#applied.has(key) && textBefore() !== undefined;
    this.#applied.add(key);
    if (!isRedone && applyTo(this.current, 'replay')) return;

    // The file was changed unseen. The later text shows how, unless the edit's words may be there by chance.
    const before = (isRedone || !isThere) && isTelling(step.newText, known) ? textBefore() : undefined;
    const sources = [...this.versions, ...(outlook?.others ?? [])];
    if (outlook && before !== undefined && applyTo(recognised(linesOf(before), sources, outlook.at), 'match')) return;
    if (!sources.some((base) => applyTo(base, 'replay'))) this.#pending.push(step);
  }

  /** Without the text before, a write cannot be told from the lines that it only repeats (ASR-050). */
  #write(step: StepOf<'write'>): void {
    const texts = linesOf(step.text);
    const base = closest(this.versions, texts) ?? [];
    const isNew = step.existed === undefined && !this.current?.length && this.isNewFile(step.text);
    const wasSeen = this.#witnesses.has(step.session) || (step.informed && this.current !== undefined);
    const isKnown = !this.#isStale && (wasSeen || isNew);
    const after = rewritten(base, texts, isKnown ? stampOf(step, 'replay') : { since: step.at });
    this.#become(this.#withoutGlimpsed(after, base), step.at);
    [this.#pending, this.#glimpses, this.#isStale] = [[], [], false];
  }

  /** Lines that a command or a partial read had shown the agent were in the file before it wrote them. */
  #withoutGlimpsed(after: Version, base: Version): Version {
    const old = new Set(base);
    const shown = linesShownIn(this.#glimpses.join('\n'));
    const known = new Set(base.map(({ text }) => text.trim()));
    const isShown = ({ text }: Line): boolean => shown.has(text.trim());
    const showsNews = after.some(
      (line) => isShown(line) && !known.has(line.text.trim()) && /[\p{L}\p{N}]/u.test(line.text),
    );
    return showsNews
      ? after.map((line) => (old.has(line) || !isShown(line) ? line : { text: line.text, since: line.since }))
      : after;
  }

  #append(step: StepOf<'append'>): void {
    const stamp = stampOf(step, 'replay');
    this.#become([...(this.current ?? []), ...linesOf(step.text).map((text) => ({ text, ...stamp }))], step.at);
  }

  #check({ digest = '', session }: StepOf<'content'>): void {
    const found = this.versions.find((version) => spelledFor(textsOf(version), digest) !== undefined);
    this.#isStale = !found;
    if (!found) return;
    this.current = found;
    this.#witnesses.add(session);
  }

  /** Where a partial read differs from what we think, it is right: between the lines that both surely share. */
  #partlySeen({ first, lines, total, at }: StepOf<'lines'>): void {
    const current = this.current ?? [];
    const texts = textsOf(current);
    if (texts.length === total && lines.every((line, index) => line === texts[first - 1 + index])) return;
    this.#glimpses.push(joined(lines));
    const shared = uniquePairs(texts, lines).filter(([, index]) => isDistinctive(lines[index] as string));
    const [top, bottom] = [shared[0], shared.at(-1)];
    if (!top || !bottom || top[0] >= bottom[0]) return;
    const seen = [...texts.slice(0, top[0]), ...lines.slice(top[1], bottom[1]), ...texts.slice(bottom[0])];
    this.#become(recognised(seen, [current], at), at);
  }
}

const stampOf = ({ author, at }: Step, evidence: Origin['evidence']): Stamp => ({
  since: at,
  origin: author && { author, evidence },
});

/** The file before each replacement, as far as taking them back from a later text tells. */
function textsBefore(steps: readonly Step[], { texts }: Outlook): Map<Step, string> {
  const befores = new Map<Step, string>();
  let text = joined(texts);
  for (const step of steps.toReversed()) {
    if (step.kind === 'write' || step.kind === 'delete') break;
    const before = step.kind === 'replace' ? unreplaced(text, step) : undefined;
    if (before !== undefined) befores.set(step, (text = before));
  }
  return befores;
}

/** Of an edit that has no place, the paragraphs that `texts` can be searched for: those with a distinctive line. */
function fragmentsOf(step: Step & Replacement, texts: readonly string[]): Version[] {
  const context = linesOf(step.oldText).map((text) => ({ text, since: step.at }));
  const unique = uniqueIn(texts);
  const paragraphs: Line[][] = [[]];
  for (const line of rewritten(context, linesOf(step.newText), stampOf(step, 'match'))) {
    paragraphs.at(-1)?.push(line);
    if (line.text.trim() === '') paragraphs.push([]);
  }
  return paragraphs.filter((lines) =>
    lines.some(({ text, origin }) => origin && unique.has(text) && isDistinctive(text)),
  );
}
