import { compare, groupBy } from '../base/collections.js';
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import type { Invocation } from '../base/shell-words.js';
import { withCatalog, type SummaryOptions } from '../catalog/catalog.js';
import type { SessionSource } from '../catalog/reader.js';
import type { ListedRow } from '../catalog/titles.js';
import { archiveMarker, bytesOf, resumeInvocation } from '../catalog/whereabouts.js';
import { fullListing, type ListedSession } from '../session/listing.js';
import { sizeOf } from '../session/tokens.js';
import { checkLimit, LIST_ORDERS, type ListOrder } from './choices.js';
import { projectNames } from './projects.js';

export interface ListOptions extends SummaryOptions {
  /** Also list the Kimi Work app's own jobs. One that `sessions` names is listed in any case. */
  all?: boolean;
  /** Only so many from the top. 0, the default, is all. */
  limit?: number;
  /** The default is `activity`, the newest first. Names go from A to Z, and all else from the greatest down. */
  sort?: ListOrder;
  /** Give each session's `bytes`, as sorting by size does. It takes a look at every file. */
  sizes?: boolean;
  /** Give `resume`. */
  resumeHere?: boolean;
}

export interface SessionList {
  sessions: ListedSession[];
  /** The IDs of the sessions that `limit` left out. */
  moreIds: string[];
  /** How many of the app's own jobs were left out. */
  appJobs: number;
  /** The command that resumes the first session from here. */
  resume?: Invocation;
  diagnostics: Diagnostic[];
}

/** The sessions that `list` shows, the newest first. */
export const shownOf = (rows: readonly ListedRow[], { all, sessions: named = [] }: ListOptions): ListedRow[] =>
  rows
    .filter(({ listed }) => all === true || named.length > 0 || !listed.appJob)
    .sort((a, b) => (b.listed.lastActivity ?? -1) - (a.listed.lastActivity ?? -1) || compare(a.id, b.id));

type Order = (a: ListedSession, b: ListedSession) => number;

const byGreatest =
  (amountOf: (entry: ListedSession) => number): Order =>
  (a, b) =>
    amountOf(b) - amountOf(a);

const byName =
  (field: 'title' | 'project'): Order =>
  ({ [field]: a }, { [field]: b }) =>
    a === null || b === null ? Number(a === null) - Number(b === null) : compare(a.toLowerCase(), b.toLowerCase());

const ORDERS: Record<Exclude<ListOrder, 'activity'>, Order> = {
  started: (a, b) => compare(b.startedAt ?? '', a.startedAt ?? ''),
  tokens: byGreatest(({ tokens }) => sizeOf(tokens)),
  prompts: byGreatest(({ prompts }) => prompts),
  size: byGreatest(({ bytes = 0 }) => bytes),
  title: byName('title'),
  project: byName('project'),
};

export async function listSessions(options: ListOptions = {}): Promise<SessionList> {
  const { limit = 0, sort = 'activity', sizes = false } = options;
  checkLimit(limit);
  if (!LIST_ORDERS.includes(sort)) throw new UsageError(`--sort must be one of ${LIST_ORDERS.join(', ')}`);
  return withCatalog(options, async (catalog) => {
    const rows = await catalog.listings();
    const sources = new Map(catalog.select().map((source) => [source.id, source]));
    const sourceOf = ({ id }: { id: string }): SessionSource => sources.get(id) as SessionSource;
    const markOf = archiveMarker(catalog, options);
    const projectOf = projectNames(rows.map(({ listed }) => listed.cwd));
    const forks = groupBy(rows, ({ listed }) => listed.forkOf);
    const entryOf = (row: ListedRow): ListedSession => ({
      ...fullListing(row.listed),
      project: projectOf(row.listed.cwd) ?? null,
      forks: forks.get(row.id)?.map((fork) => fork.id) ?? [],
      ...((sizes || sort === 'size') && { bytes: bytesOf(sourceOf(row)) }),
      ...markOf(sourceOf(row)),
    });

    const shown = shownOf(rows, options);
    // In the usual order, only the rows that are shown have to be parsed.
    const sorted = sort === 'activity' ? undefined : shown.map(entryOf).sort(ORDERS[sort]);
    const sessions = sorted?.slice(0, limit || undefined) ?? shown.slice(0, limit || undefined).map(entryOf);
    const top = options.resumeHere ? sessions[0] : undefined;
    return {
      sessions,
      moreIds: (sorted ?? shown).slice(sessions.length).map(({ id }) => id),
      appJobs: rows.length - shown.length,
      resume: top && resumeInvocation(sourceOf(top), top.project, options, await catalog.known()),
      diagnostics: catalog.diagnostics,
    };
  });
}
