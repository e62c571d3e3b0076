// Opens the sessions that touched some files, and gives what they did and saw there in one order.
import { groupBy } from '../../base/collections.js';
import { diagnostic } from '../../base/diagnostics.js';
import { checkAborted } from '../../base/pool.js';
import { readUnredactedActivity } from '../../catalog/edits/read-activity.js';
import type { KnownSession } from '../../catalog/edits/touched-files.js';
import { nameOfLane } from '../../catalog/session-files.js';
import type { Author, PromptedTurn } from '../../session/edits/activity.js';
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

/** A session's command committed in this work tree, between two times. The commit may be gone by now, squashed into another. */
export interface SessionCommit {
  tree: string;
  from: number;
  to: number;
}

/** The text of the events and of the turns is not redacted. */
export async function readEventsAt(
  paths: Iterable<string>,
  context: BlameContext,
): Promise<{ events: RepoEvent[]; sessionCommits: SessionCommit[]; turns: Map<string, PromptedTurn[]> }> {
  const locate = locator(context, paths);
  // A session that only read a file has nothing to add unless another changed it.
  const changed = new Set(
    context.sessions.flatMap((session) => session.changed.flatMap(([path]) => locate(path)?.path ?? [])),
  );
  const opened = changed.size === 0 ? [] : context.sessions.filter((session) => session.paths.some(locate));
  const events: RepoEvent[] = [];
  const turns = new Map<string, PromptedTurn[]>();
  // An original goes before the fork that repeats it.
  for (const session of opened.toSorted((a, b) => Number(a.mayHoldCopies) - Number(b.mayHoldCopies))) {
    const own = readEventsOf(session, locate, context);
    for (const event of own.events) events.push(event);
    turns.set(session.source.id, own.turns);
    await checkAborted(context.options.signal);
  }
  const sessionCommits = opened.flatMap(({ claims }) =>
    claims.flatMap(({ dir, to, from = to }): SessionCommit[] => {
      const tree = context.workTrees.treeOf(dir);
      return tree === undefined || from === undefined || to === undefined ? [] : [{ tree, from, to }];
    }),
  );
  const forks = new Set(opened.flatMap(({ mayHoldCopies, source }) => (mayHoldCopies ? source.id : [])));
  return { events: withSameEditsJoined(events, forks), sessionCommits, turns };
}

function readEventsOf(
  session: KnownSession,
  locate: (recorded: string) => Place | undefined,
  context: BlameContext,
): { events: RepoEvent[]; turns: PromptedTurn[] } {
  const { source } = session;
  const watched = session.changed.filter(([path]) => locate(path)).map(([path]) => ({ path, name: lastNameOf(path) }));
  const { events, turns, diagnostics } = readUnredactedActivity(source, {
    wants: (path) => locate(path) !== undefined,
    watched,
  });
  context.relyOn(session);
  // The context has the session's damage already.
  for (const entry of diagnostics) if (entry.code === 'unreadable') context.note(entry);

  const located = events.flatMap((event): RepoEvent[] => {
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
  return { events: located, turns };
}

/**
 * The same event at the same instant in two sessions is one. An old fork copied it without a mark, or else nobody
 * knows which session was the later. An edit that another session made earlier stays a candidate too (ASR-051).
 */
function withSameEditsJoined(events: readonly RepoEvent[], forks: ReadonlySet<string>): RepoEvent[] {
  const textOf = (event: RepoEvent): string | undefined =>
    event.kind === 'replace'
      ? `${event.oldText}\0${event.newText}`
      : event.kind === 'content'
        ? (event.digest ?? event.text)
        : 'text' in event
          ? event.text
          : undefined;
  const joined = new Map<RepoEvent, RepoEvent | undefined>();
  for (const ofKind of groupBy(events, ({ kind, tree, path }) => `${kind} ${tree} ${path}`).values())
    for (const same of groupBy(ofKind, textOf).values()) {
      let earlier: Author[] = [];
      for (const simultaneous of groupBy(
        same.toSorted((a, b) => a.at - b.at),
        ({ at }) => at,
      ).values()) {
        const { session, author } = simultaneous[0] as RepoEvent;
        const rivals = simultaneous.flatMap((event) =>
          event.session === session || forks.has(event.session) ? [] : (event.author ?? []),
        );
        const others = [...rivals, ...earlier.filter(({ sessionId }) => sessionId !== session)];
        for (const event of simultaneous)
          if (event.session !== session) joined.set(event, undefined);
          else if (others.length > 0) joined.set(event, { ...event, others, isUndecided: rivals.length > 0 });
        earlier = [...(author ? [author] : []), ...others].slice(0, MOST_CANDIDATES);
      }
    }
  return events.flatMap((event) => (joined.has(event) ? (joined.get(event) ?? []) : event));
}

const MOST_CANDIDATES = 8;
