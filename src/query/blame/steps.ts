// Opens the sessions that touched some files, and gives what they did and saw there in one order.
import { groupBy } from '../../base/collections.js';
import { diagnostic } from '../../base/diagnostics.js';
import { checkAborted } from '../../base/pool.js';
import type { KnownSession } from '../../catalog/activity/footprints.js';
import { readActivity } from '../../catalog/activity/read-activity.js';
import { readerOf } from '../../catalog/readers.js';
import { WITHIN_SECOND, type Saving } from '../../session/edits/replay.js';
import type { Step } from '../../session/edits/working-copy.js';
import type { Inquiry } from './inquiry.js';
import { lastNameOf, nameMatcher, type Place } from './places.js';

/** Tells the place of a recorded path, if it is one of `paths`. */
export function locator({ places }: Inquiry, paths: Iterable<string>): (recorded: string) => Place | undefined {
  const wanted = [...paths];
  const fold = (path: string): string => lastNameOf(path).normalize().toLowerCase();
  const [names, match] = [new Set(wanted.map(fold)), nameMatcher(wanted)];
  return (recorded) => {
    const place = names.has(fold(recorded)) ? places.ofFile(recorded) : undefined;
    const path = place && match(place.path, recorded);
    return place && path !== undefined ? { tree: place.tree, path } : undefined;
  };
}

/** Their text is not redacted. */
export async function stepsAt(
  paths: Iterable<string>,
  inquiry: Inquiry,
): Promise<{ steps: Step[]; savings: Saving[] }> {
  const locate = locator(inquiry, paths);
  // A session that only read a file has nothing to add unless another changed it.
  const changed = new Set(
    inquiry.sessions.flatMap((session) => session.changed.flatMap(([path]) => locate(path)?.path ?? [])),
  );
  const opened = changed.size === 0 ? [] : inquiry.sessions.filter((session) => session.paths.some(locate));
  const steps: Step[] = [];
  // An original goes before the fork that repeats it.
  for (const session of opened.toSorted((a, b) => Number(a.mayHoldCopies) - Number(b.mayHoldCopies))) {
    for (const step of stepsOf(session, locate, inquiry)) steps.push(step);
    await checkAborted(inquiry.options.signal);
  }
  const savings = opened.flatMap(({ claims }) =>
    claims.flatMap(({ dir, to }): Saving[] => {
      const tree = inquiry.places.treeOf(dir);
      return tree === undefined || to === undefined ? [] : [{ kind: 'saving', tree, at: to + WITHIN_SECOND + 1 }];
    }),
  );
  return { steps: withoutRivals(steps), savings };
}

function stepsOf(session: KnownSession, locate: (recorded: string) => Place | undefined, inquiry: Inquiry): Step[] {
  const { source } = session;
  const watched = session.changed.filter(([path]) => locate(path)).map(([path]) => ({ path, name: lastNameOf(path) }));
  const { events, diagnostics } = readActivity(source, { wants: (path) => locate(path) !== undefined, watched });
  inquiry.consult(session);
  inquiry.secrets.learnFromSession(session);
  for (const entry of diagnostics) inquiry.note(entry);

  return events.flatMap((event): Step[] => {
    const place = locate(event.path);
    if (!place || event.isCopy) return [];
    if (event.kind === 'unknown' && event.author) {
      const lane = readerOf(source).nameOf(source, 'lane', event.author.agentId);
      const message = `${event.author.ref} may have changed ${place.path}, but the record does not say whether or how; it gets no credit`;
      inquiry.note(diagnostic('damage', lane, message));
    }
    const step = { ...event, ...place, session: source.id };
    if (!('from' in step)) return [step];
    const from = locate(step.from);
    return [from?.tree === place.tree ? { ...step, from: from.path } : { ...step, kind: 'unknown' }];
  });
}

/**
 * The same step at the same instant in two sessions is one, which an old fork copied without a mark.
 * If neither has a time, nobody knows which is the later, and neither is credited (ASR-051).
 */
function withoutRivals(steps: readonly Step[]): Step[] {
  const keyOf = ({ at, kind, tree, path }: Step): string => `${at} ${kind} ${tree} ${path}`;
  const textOf = (step: Step): string | undefined =>
    step.kind === 'replace'
      ? step.newText
      : step.kind === 'content'
        ? (step.digest ?? step.text)
        : 'text' in step
          ? step.text
          : undefined;
  const rivals = groupBy(steps, keyOf);
  return steps.flatMap((step) => {
    const same = rivals.get(keyOf(step))?.filter((other) => textOf(other) === textOf(step)) ?? [];
    if (same.every(({ session }) => session === step.session)) return [step];
    if (same[0]?.session !== step.session) return [];
    return [step.at === 0 ? { ...step, author: undefined } : step];
  });
}

/** The moves and copies that sessions record within the repository, by its paths. */
export const movesIn = ({ sessions, places }: Inquiry): [from: string, to: string][] =>
  sessions.flatMap(({ moves }) =>
    moves.flatMap((move): [string, string][] => {
      const [from, to] = move.map((recorded) => places.ofFile(recorded)?.path);
      return from === undefined || to === undefined ? [] : [[from, to]];
    }),
  );
