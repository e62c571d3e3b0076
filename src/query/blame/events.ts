// Opens the sessions that touched some files, and gives what they did and saw there in one order.
import { groupBy } from '../../base/collections.js';
import { diagnostic } from '../../base/diagnostics.js';
import { checkAborted } from '../../base/pool.js';
import { readUnredactedActivity } from '../../catalog/edits/read-activity.js';
import type { KnownSession } from '../../catalog/edits/touched-files.js';
import { nameOfLane } from '../../catalog/session-files.js';
import { WITHIN_SECOND, type SessionCommit } from '../../session/edits/replay.js';
import type { RepoEvent } from '../../session/edits/working-copy.js';
import type { BlameContext } from './context.js';
import { lastNameOf, nameMatcher, type Place } from './work-trees.js';

/** Tells the place of a recorded path, if it is one of `paths`. */
export function locator({ workTrees }: BlameContext, paths: Iterable<string>): (recorded: string) => Place | undefined {
  const wanted = [...paths];
  const fold = (path: string): string => lastNameOf(path).normalize().toLowerCase();
  const [names, match] = [new Set(wanted.map(fold)), nameMatcher(wanted)];
  return (recorded) => {
    const place = names.has(fold(recorded)) ? workTrees.ofFile(recorded) : undefined;
    const path = place && match(place.path, recorded);
    return place && path !== undefined ? { tree: place.tree, path } : undefined;
  };
}

/** The text of the events is not redacted. */
export async function readEventsAt(
  paths: Iterable<string>,
  context: BlameContext,
): Promise<{ events: RepoEvent[]; sessionCommits: SessionCommit[] }> {
  const locate = locator(context, paths);
  // A session that only read a file has nothing to add unless another changed it.
  const changed = new Set(
    context.sessions.flatMap((session) => session.changed.flatMap(([path]) => locate(path)?.path ?? [])),
  );
  const opened = changed.size === 0 ? [] : context.sessions.filter((session) => session.paths.some(locate));
  const events: RepoEvent[] = [];
  // An original goes before the fork that repeats it.
  for (const session of opened.toSorted((a, b) => Number(a.mayHoldCopies) - Number(b.mayHoldCopies))) {
    for (const event of readEventsOf(session, locate, context)) events.push(event);
    await checkAborted(context.options.signal);
  }
  const sessionCommits = opened.flatMap(({ claims }) =>
    claims.flatMap(({ dir, to }): SessionCommit[] => {
      const tree = context.workTrees.treeOf(dir);
      return tree === undefined || to === undefined ? [] : [{ tree, at: to + WITHIN_SECOND + 1 }];
    }),
  );
  return { events: withoutForkCopies(events), sessionCommits };
}

function readEventsOf(
  session: KnownSession,
  locate: (recorded: string) => Place | undefined,
  context: BlameContext,
): RepoEvent[] {
  const { source } = session;
  const watched = session.changed.filter(([path]) => locate(path)).map(([path]) => ({ path, name: lastNameOf(path) }));
  const { events, diagnostics } = readUnredactedActivity(source, {
    wants: (path) => locate(path) !== undefined,
    watched,
  });
  context.relyOn(session);
  // The context has the session's damage already.
  for (const entry of diagnostics) if (entry.code === 'unreadable') context.note(entry);

  return events.flatMap((event): RepoEvent[] => {
    const place = locate(event.path);
    if (!place || event.isCopy) return [];
    if (event.kind === 'unknown' && event.author) {
      const lane = nameOfLane(source, event.author.agentId);
      const message = `${event.author.ref} may have changed ${place.path}, but the record does not say whether or how; it gets no credit`;
      context.note(diagnostic('damage', lane, message));
    }
    const placed = { ...event, ...place, session: source.id };
    if (!('from' in placed)) return [placed];
    const from = locate(placed.from);
    return [from?.tree === place.tree ? { ...placed, from: from.path } : { ...placed, kind: 'unknown' }];
  });
}

/**
 * The same event at the same instant in two sessions is one, which an old fork copied without a mark.
 * If neither has a time, nobody knows which is the later, and neither is credited (ASR-051).
 */
function withoutForkCopies(events: readonly RepoEvent[]): RepoEvent[] {
  const keyOf = ({ at, kind, tree, path }: RepoEvent): string => `${at} ${kind} ${tree} ${path}`;
  const textOf = (event: RepoEvent): string | undefined =>
    event.kind === 'replace'
      ? event.newText
      : event.kind === 'content'
        ? (event.digest ?? event.text)
        : 'text' in event
          ? event.text
          : undefined;
  const simultaneous = groupBy(events, keyOf);
  return events.flatMap((event) => {
    const same = simultaneous.get(keyOf(event))?.filter((other) => textOf(other) === textOf(event)) ?? [];
    if (same.every(({ session }) => session === event.session)) return [event];
    if (same[0]?.session !== event.session) return [];
    return [event.at === 0 ? { ...event, author: undefined } : event];
  });
}

/** The moves and copies that sessions record within the repository, by its paths. */
export const movesIn = ({ sessions, workTrees }: BlameContext): [from: string, to: string][] =>
  sessions.flatMap(({ moves }) =>
    moves.flatMap((move): [string, string][] => {
      const [from, to] = move.map((recorded) => workTrees.ofFile(recorded)?.path);
      return from === undefined || to === undefined ? [] : [[from, to]];
    }),
  );
