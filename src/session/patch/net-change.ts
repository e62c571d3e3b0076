// Works out a file's text before and after some of a session's edits, as far as the session's own records show it.
import { upsert } from '../../base/collections.js';
import { pathKey } from '../../base/recorded-path.js';
import { MARKER_START } from '../../redact/marker.js';
import { isChange, type Change, type FileEvent, type Observation } from '../edits/activity.js';
import { digestOf, joined, linesOf, plain, replaced, textWithDigest, unreplaced } from '../edits/text.js';

/** Stands for a line that no read has shown. */
export const UNSEEN = '\0';
const MOST_LINES = 2_000_000;

export interface KnownText {
  /** It is null if there is no such file. */
  text: string | null;
  /** False if it is from a read, which shows neither the kind of line end nor whether the last line has one. */
  isExact: boolean;
}

const linesIn = ({ text }: KnownText): string[] => linesOf(plain(text ?? ''));

const isCrlf = (text: string): boolean => text.includes('\r\n') && !/\r(?!\n)|(?<!\r)\n/.test(text);

/** An edit sees a file whose lines all end in CRLF as if they ended in LF, and leaves it with CRLF. */
function inLf(text: string, change: (text: string) => string | undefined): string | undefined {
  return isCrlf(text) ? change(text.replaceAll('\r\n', '\n'))?.replace(/\r?\n/g, '\r\n') : change(text);
}

/** Gives nothing if the change does not apply, or needs a text that is unknown. */
function afterChange(known: KnownText | undefined, change: Change): KnownText | undefined {
  if (change.kind === 'write') return { text: change.text, isExact: true };
  if (change.kind === 'delete') return { text: null, isExact: true };
  if (!known) return undefined;
  const before = known.text ?? '';
  let text: string | undefined;
  if (change.kind === 'append') text = before + change.text;
  // Another agent's edit may spell its line ends out.
  else if (change.kind === 'replace') text = inLf(before, (lf) => replaced(lf, change)) ?? replaced(before, change);
  return text === undefined ? undefined : { ...known, text };
}

/** Gives nothing unless exactly one text can have become this one. */
function beforeChange(known: KnownText, change: Change): KnownText | undefined {
  const after = known.text ?? '';
  let text: string | undefined;
  if (change.kind === 'replace') text = inLf(after, (lf) => unreplaced(lf, change));
  // An append may have made the file.
  else if (change.kind === 'append' && after.endsWith(change.text) && after !== change.text)
    text = after.slice(0, after.length - change.text.length);
  return text === undefined ? undefined : { ...known, text };
}

/** An observation that differs from what was known takes its place. */
function afterObservation(known: KnownText | undefined, observation: Observation): KnownText | undefined {
  if (observation.kind === 'output') return known;
  if (observation.kind === 'absent') return { text: null, isExact: true };
  if (observation.kind === 'content')
    return observation.text === undefined
      ? confirmed(known, observation.digest ?? '')
      : { text: observation.text, isExact: true };
  const { first, lines, total } = observation;
  if (total > MOST_LINES) return undefined;
  const seen = Array.from({ length: total }, (_, index) => lines[index + 1 - first] ?? UNSEEN);
  if (!known || known.text === null || !agree(linesIn(known), seen)) return { text: joined(seen), isExact: false };
  return known.isExact
    ? known
    : { ...known, text: joined(linesIn(known).map((line, at) => (line === UNSEEN ? (seen[at] as string) : line))) };
}

const agree = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((line, at) => line === b[at] || line === UNSEEN || b[at] === UNSEEN);

/** A digest settles the line ends, or shows that the text is out of date. It says nothing of one with parts missing. */
function confirmed(known: KnownText | undefined, digest: string): KnownText | undefined {
  if (!known || known.text === null) return undefined;
  if (known.text.includes(UNSEEN) || known.text.includes(MARKER_START)) return known;
  const text = digestOf(known.text, digest) === digest ? known.text : textWithDigest(plain(known.text), digest);
  return text === undefined ? undefined : { text, isExact: true };
}

/** Spells a move as the end of one file and the start of another, where the events before it give the file's whole text. */
export function withMovesSpelledOut(events: readonly FileEvent[]): FileEvent[] {
  const byPath = new Map<string, FileEvent[]>();
  const ofFile = (path: string): FileEvent[] => upsert(byPath, pathKey(path), () => []);
  const spelledOut = (event: FileEvent): FileEvent[] => {
    const text = event.kind === 'move' ? forwards(ofFile(event.from))?.text : undefined;
    if (event.kind !== 'move' || typeof text !== 'string' || text.includes(UNSEEN)) return [event];
    const { from, ...rest } = event;
    // Git refuses to add a file that is there, so a wrong guess at this does no harm.
    const start: FileEvent[] = ofFile(event.path).length === 0 ? [{ ...rest, kind: 'absent', author: undefined }] : [];
    return [
      ...start,
      { ...rest, kind: 'delete', path: from },
      { ...rest, kind: 'write', text, mayRepeatOnlyKnown: true },
    ];
  };
  return events.flatMap((event) => {
    const parts = spelledOut(event);
    for (const part of parts) ofFile(part.path).push(part);
    return parts;
  });
}

export interface NetChange {
  before: KnownText;
  after: KnownText;
  /** Something else changed the file between the edits, and is left out. */
  isInterleaved: boolean;
}

/** Why there is none: the text before is unknown, or an edit builds on a change that is not among them. */
export type Obstacle = 'text-unknown' | 'interleaved';

/** `events` are all of one file, in order. `own` are the changes that count, of which there is at least one. */
export function netChange(events: readonly FileEvent[], own: ReadonlySet<FileEvent>): NetChange | Obstacle {
  const start = events.findIndex((event) => own.has(event));
  const span = events.slice(start, events.findLastIndex((event) => own.has(event)) + 1);
  const earlier = events.slice(0, start);
  let obstacle: Obstacle = 'text-unknown';
  for (const base of [forwards(earlier), backwards(earlier, events.slice(start))]) {
    const result = base && applied(base, span, own);
    if (typeof result === 'object') return result;
    if (result === 'interleaved') obstacle = result;
  }
  return obstacle;
}

const forwards = (events: readonly FileEvent[], known?: KnownText): KnownText | undefined =>
  events.reduce((now, event) => (isChange(event) ? afterChange(now, event) : afterObservation(now, event)), known);

/** Takes the changes back from the first whole text that is seen later. The digests on the way must agree. */
function backwards(earlier: readonly FileEvent[], later: readonly FileEvent[]): KnownText | undefined {
  const end = later.findIndex((event) =>
    event.kind === 'content' ? event.text !== undefined : event.kind === 'lines' && event.lines.length === event.total,
  );
  const last = earlier.at(-1);
  let known = end < 0 ? undefined : forwards(later.slice(end, end + 1));
  for (const event of [...(last?.kind === 'content' ? [last] : []), ...later.slice(0, end)].reverse()) {
    if (!known) break;
    if (isChange(event)) known = beforeChange(known, event);
    else if (event.kind === 'content') known = afterObservation(known, event);
  }
  return known;
}

function applied(base: KnownText, span: readonly FileEvent[], own: ReadonlySet<FileEvent>): NetChange | Obstacle {
  let [before, after, isInterleaved] = [base, base, false];
  for (const event of span) {
    if (!isChange(event)) {
      const seen = afterObservation(after, event);
      if (!seen || !agree(linesIn(seen), linesIn(after))) isInterleaved = true;
      else if (!isInterleaved) [before, after] = filledIn(before, after, linesIn(seen));
    } else if (own.has(event)) {
      const next = afterChange(after, event);
      if (!next) return isInterleaved ? 'interleaved' : 'text-unknown';
      after = next;
    } else isInterleaved = true;
  }
  // Whoever writes a file anew with CRLF has most likely found it so.
  if (!before.isExact && isCrlf(after.text ?? ''))
    before = { ...before, text: before.text?.replaceAll('\n', '\r\n') ?? null };
  return { before, after, isInterleaved };
}

/** No edit has touched an unseen line, so the two texts have the same ones, in the same order. */
function filledIn(before: KnownText, after: KnownText, seen: readonly string[]): [KnownText, KnownText] {
  const shown = linesIn(after).flatMap((line, at) => (line === UNSEEN ? (seen[at] as string) : []));
  const fill = (known: KnownText): KnownText => {
    let next = 0;
    return { ...known, text: joined(linesIn(known).map((line) => (line === UNSEEN ? (shown[next++] ?? line) : line))) };
  };
  return shown.length === 0 ? [before, after] : [fill(before), fill(after)];
}
