// What a reference means: `<session>[/<agent>][#<record>]`, where the session is an ID, `last` or a title.
import { diagnostic, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { isWorkTree } from '../base/git/worktrees.js';
import { pathMapper } from '../base/path-map.js';
import { foldersUp, realPath } from '../base/paths.js';
import { isAtOrBelow, pathKey } from '../base/recorded-path.js';
import type { Catalog, CatalogOptions } from '../catalog/catalog.js';
import type { SessionSource } from '../catalog/reader.js';
import { foldersOfProject, noSuchSession, resolveId } from '../catalog/selection.js';
import { idAndTitle, idByTitle, type ListedRow } from '../catalog/titles.js';
import { fullListing } from '../session/listing.js';
import { shownOf } from './list.js';

export interface NearOption {
  /** A folder. If it lies in a project that has sessions, and nothing is selected, `last` is that project's latest. */
  near?: string;
}

type Options = CatalogOptions & NearOption;

export interface Referred {
  source: SessionSource;
  agentId?: string;
  recordId?: string;
}

function splitRef(ref: string): { session: string; agentId?: string; recordId?: string } {
  const [, session = '', agentId, recordId] = /^([^/#]*)(?:\/([^#]+))?\/?(?:#(.+))?$/s.exec(ref) ?? [];
  return { session, agentId, recordId };
}

/** An ID wins over `last`, and both over a title. */
export async function findReferred(catalog: Catalog, ref: string, options: Options): Promise<Referred> {
  const { session, ...part } = splitRef(ref);
  const isLast = session === 'last' && !catalog.ids.includes(session);
  if (isLast) return { source: await findLatest(catalog, options), ...part };
  if (resolveId(catalog.ids, session) !== undefined) return { source: catalog.get(session), ...part };
  const { rows } = await catalog.peek();
  // A title may have the signs that divide a reference.
  const whole = idByTitle(rows, ref);
  if (whole !== undefined) return { source: catalog.get(whole) };
  const id = idByTitle(rows, session);
  const source = id === undefined ? undefined : catalog.get(id);
  if (!source?.lanes.some(({ agentId }) => agentId === (part.agentId ?? agentId))) throw noSuchSession(ref);
  return { source, ...part };
}

/** The top row of `list` that has a turn. */
async function findLatest(catalog: Catalog, options: Options): Promise<SessionSource> {
  const { rows, met } = await catalog.peek();
  const shown = shownOf(rows, options);
  const isUsed = ({ listed }: ListedRow): boolean => fullListing(listed).status !== null;
  const { near } = options;
  const here = near === undefined || catalog.selection.isFiltered ? undefined : inProject(shown, near, options);
  const own = here?.rows.find(isUsed);
  const top = own ?? shown.find(isUsed) ?? shown[0];
  if (!top) throw new UsageError('no session matches the selection', met);
  const source = catalog.get(top.id);
  if (here && own) {
    const message = `its latest session is ${idAndTitle(own)}; \`last\` is the latest of all projects`;
    catalog.diagnostics.push(diagnostic('latest', here.project, message));
  }
  // A session that cannot be read may hide a later one.
  const isOwn = ({ file }: Diagnostic): boolean => source.lanes.some(({ path }) => path === file);
  catalog.diagnostics.push(...met.filter((entry) => entry.code === 'unreadable' && !isOwn(entry)).map(asWarning));
  return source;
}

/** A folder's project is the nearest folder, from it upwards, that is a work tree or in which a session ran. */
function inProject(
  rows: ListedRow[],
  near: string,
  { map }: Options,
): { project: string; rows: ListedRow[] } | undefined {
  const mapped = pathMapper(map);
  const placeOf = ({ listed: { cwd } }: ListedRow): string[] => (cwd === undefined ? [] : [mapped(cwd) ?? cwd]);
  const recorded = new Set(rows.flatMap(placeOf).map(pathKey));
  const project = foldersUp(realPath(near)).find((folder) => recorded.has(pathKey(folder)) || isWorkTree(folder));
  if (project === undefined) return undefined;
  const folders = foldersOfProject(project);
  const isIn = (place: string): boolean => folders.some((folder) => isAtOrBelow(place, folder));
  return { project, rows: rows.filter((row) => placeOf(row).some(isIn)) };
}

const asWarning = ({ file, message }: Diagnostic): Diagnostic =>
  diagnostic('damage', file, `${message}; its session may be later than the one shown`);
