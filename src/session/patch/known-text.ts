// As much of a file's text as a session's own records show.
import { MARKER_START } from '../../redact/marker.js';
import type { Change, Observation } from '../edits/activity.js';
import { hasDigest, joined, linesOf, plain, replaced, textWithDigest, unreplaced } from '../edits/text.js';

/** Stands for a line that no read has shown. */
export const UNSEEN = '\0';
const MOST_LINES = 2_000_000;

export interface KnownText {
  /** Null if there is no such file. */
  text: string | null;
  /** False if it is from a read, which shows neither the kind of line end nor whether the last line has one. */
  isExact: boolean;
}

export const linesIn = ({ text }: KnownText): string[] => linesOf(plain(text ?? ''));

export const isCrlf = (text: string): boolean => text.includes('\r\n') && !/\r(?!\n)|(?<!\r)\n/.test(text);

/** An edit sees a file whose lines all end in CRLF as if they ended in LF, and leaves it with CRLF. */
function inLf(text: string, change: (text: string) => string | undefined): string | undefined {
  return isCrlf(text) ? change(text.replaceAll('\r\n', '\n'))?.replace(/\r?\n/g, '\r\n') : change(text);
}

/** Nothing if the change does not apply, or needs a text that is unknown. */
export function afterChange(known: KnownText | undefined, change: Change): KnownText | undefined {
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

/** Nothing unless exactly one text can have become this one. */
export function beforeChange(known: KnownText, change: Change): KnownText | undefined {
  const after = known.text ?? '';
  let text: string | undefined;
  if (change.kind === 'replace') text = inLf(after, (lf) => unreplaced(lf, change));
  // An append may have made the file.
  else if (change.kind === 'append' && after.endsWith(change.text) && after !== change.text)
    text = after.slice(0, after.length - change.text.length);
  return text === undefined ? undefined : { ...known, text };
}

/** An observation that differs from what was known takes its place. */
export function afterObservation(known: KnownText | undefined, observation: Observation): KnownText | undefined {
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

export const agree = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((line, at) => line === b[at] || line === UNSEEN || b[at] === UNSEEN);

/** A digest settles the line ends, or shows that the text is out of date. It says nothing of one with parts missing. */
function confirmed(known: KnownText | undefined, digest: string): KnownText | undefined {
  if (!known || known.text === null) return undefined;
  if (known.text.includes(UNSEEN) || known.text.includes(MARKER_START)) return known;
  const text = hasDigest(known.text, digest) ? known.text : textWithDigest(linesIn(known), digest);
  return text === undefined ? undefined : { text, isExact: true };
}
