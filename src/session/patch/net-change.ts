// What some of a session's edits, taken together, made of one file.
import { isChange, type FileEvent } from '../edits/activity.js';
import { joined } from '../edits/text.js';
import {
  afterChange,
  afterObservation,
  agree,
  beforeChange,
  isCrlf,
  linesIn,
  UNSEEN,
  type KnownText,
} from './known-text.js';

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

/** From the first whole text that is seen later, with the changes taken back. The digests on the way must agree. */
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
