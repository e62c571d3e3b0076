import { compare, groupBy } from '../base/collections.js';
import { diagnostic, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { withCatalog, type Catalog, type SummaryOptions } from '../catalog/catalog.js';
import type { SessionSource } from '../catalog/reader.js';
import { fullListing, type BriefListing, type ListedSession } from '../session/listing.js';
import { checkLimit } from './choices.js';
import { projectNames } from './projects.js';

export interface ListOptions extends SummaryOptions {
  /** Also list the Kimi Work app's own jobs. One that `sessions` names is listed in any case. */
  all?: boolean;
  /** Only so many of the newest. 0, the default, is all. */
  limit?: number;
}

export interface SessionList {
  /** Newest first. */
  sessions: ListedSession[];
  /** The IDs of the sessions that `limit` left out. */
  moreIds: string[];
  /** How many of the app's own jobs were left out. */
  appJobs: number;
  diagnostics: Diagnostic[];
}

interface Row {
  id: string;
  listed: BriefListing;
}

/** The sessions that `list` shows, in its order. */
const shownOf = (rows: readonly Row[], { all, sessions: named = [] }: ListOptions): Row[] =>
  rows
    .filter(({ listed }) => all === true || named.length > 0 || !listed.appJob)
    .sort((a, b) => (b.listed.lastActivity ?? -1) - (a.listed.lastActivity ?? -1) || compare(a.id, b.id));

export async function listSessions(options: ListOptions = {}): Promise<SessionList> {
  const { limit = 0 } = options;
  checkLimit(limit);
  return withCatalog(options, async (catalog) => {
    const rows = await catalog.listings();
    const projectOf = projectNames(rows.map(({ listed }) => listed.cwd));
    const forks = groupBy(rows, ({ listed }) => listed.forkOf);
    const shown = shownOf(rows, options);
    const sessions = shown.slice(0, limit || undefined).map(({ id, listed }) => ({
      ...fullListing(listed),
      project: projectOf(listed.cwd) ?? null,
      forks: forks.get(id)?.map((fork) => fork.id) ?? [],
    }));
    const moreIds = shown.slice(sessions.length).map(({ id }) => id);
    return { sessions, moreIds, appJobs: rows.length - shown.length, diagnostics: catalog.diagnostics };
  });
}

/** The session that an ID or unique prefix means. `last` is the top row of `list` that has a turn. */
export async function findSession(catalog: Catalog, wanted: string, options: SummaryOptions): Promise<SessionSource> {
  if (wanted !== 'last' || catalog.ids.includes(wanted)) return catalog.get(wanted);
  const known = catalog.diagnostics.length;
  const rows = shownOf(await catalog.listings(), options);
  const top = rows.find(({ listed }) => fullListing(listed).status !== null) ?? rows[0];
  // What is wrong with the other sessions is no part of the answer, unless it may hide a later one.
  const met = catalog.diagnostics.splice(known);
  if (!top) throw new UsageError('no session matches the selection', met);
  const source = catalog.get(top.id);
  const isOwn = ({ file }: Diagnostic): boolean => source.lanes.some(({ path }) => path === file);
  catalog.diagnostics.push(...met.filter(({ code }) => code === 'state-unwritable'));
  catalog.diagnostics.push(...met.filter((entry) => entry.code === 'unreadable' && !isOwn(entry)).map(asWarning));
  return source;
}

const asWarning = ({ file, message }: Diagnostic): Diagnostic =>
  diagnostic('damage', file, `${message}; its session may be later than the one shown`);
