import { resolve } from 'node:path';
import { sortedBy } from '../base/collections.js';
import { UsageError } from '../base/diagnostics.js';
import { inEveryWorkTree } from '../base/git/worktrees.js';
import { pathMapper, type PathMap, type PathMapper } from '../base/path-map.js';
import { ignoresCase, isAbsolutePath, isAtOrBelow, pathKey } from '../base/recorded-path.js';
import { Clock, parseBound } from '../base/time.js';
import type { Description } from '../kimi/home/container.js';

export interface SelectionOptions {
  /** Session IDs or unique prefixes; the leading `session_` may be left out. What only reads takes titles too. */
  sessions?: readonly string[];
  /** Sessions that ran in or below this folder, in any of its Git work trees. A bare name also means any folder of that name. */
  project?: string;
  /** `today`, `yesterday`, a month, a date, a date and time, or an age such as `30m` or `7d`. */
  since?: string;
  until?: string;
  /** For dates without a zone. The system's by default. */
  timezone?: string;
}

/** What a selection asks of a session. It asks only when it has to, since the answers are read from files. */
export interface Selectable {
  describe(): Description;
  lastWritten(): number | undefined;
}

/** A session of which no copy has been chosen yet, since choosing may take a comparison of files. */
export interface Listing<Copy> {
  /** Its own ID, which it may share with other sessions. */
  nativeId: string;
  choose(): Copy;
}

const isMeantBy = (wanted: string, id: string): boolean =>
  id.startsWith(wanted) || id.replace(/^(?:session|ses)_/, '').startsWith(wanted);

/** The one ID that a person means, if any. */
export function resolveId(ids: readonly string[], wanted: string): string | undefined {
  if (ids.includes(wanted)) return wanted;
  const matches = wanted === '' ? [] : ids.filter((id) => isMeantBy(wanted, id));
  if (matches.length <= 1) return matches[0];
  throw ambiguous(wanted, matches);
}

export function ambiguous(wanted: string, names: readonly string[]): UsageError {
  const shown = `${names.slice(0, 5).join(', ')}${names.length > 5 ? ', …' : ''}`;
  return new UsageError(`${JSON.stringify(wanted)} is ambiguous: it matches ${names.length} sessions (${shown})`);
}

export const noSuchSession = (wanted: string): UsageError =>
  new UsageError(`no session matches ${JSON.stringify(wanted)}; \`kimi-asr list\` shows the IDs`);

export function requireId(ids: readonly string[], wanted: string): string {
  const id = resolveId(ids, wanted);
  if (id === undefined) throw noSuchSession(wanted);
  return id;
}

/** Lists every name that `--session` takes. */
export const namesOf = (sessions: ReadonlyMap<string, { nativeId: string }>): string[] => [
  ...new Set([...sessions].flatMap(([id, { nativeId }]) => [id, nativeId])),
];

/** The folders that a project's sessions may record. Kimi records a real path, and the person may name it by a link. */
export const foldersOfProject = (project: string): string[] => [
  isAbsolutePath(project) ? project : resolve(project),
  ...inEveryWorkTree(project),
];

export class Selection {
  readonly clock: Clock;
  readonly since?: number;
  readonly until?: number;
  readonly #sessions: readonly string[];
  readonly #projects: string[];
  readonly #projectName?: string;
  readonly #mapped: PathMapper;

  /** With `map`, a project may also be named by the folder where it is now. */
  constructor({ sessions = [], project, since, until, timezone }: SelectionOptions, map?: PathMap) {
    this.#mapped = pathMapper(map);
    this.clock = new Clock(timezone);
    this.#sessions = sessions;
    this.#projects = project === undefined ? [] : foldersOfProject(project);
    if (project !== undefined && !/[/\\]|^\.{0,2}$/.test(project)) this.#projectName = project;
    if (since !== undefined) this.since = parseBound('since', since, this.clock);
    if (until !== undefined) this.until = parseBound('until', until, this.clock);
    if ((this.since ?? 0) > (this.until ?? Infinity)) throw new UsageError('--since is later than --until');
  }

  get isFiltered(): boolean {
    return this.#sessions.length > 0 || this.#projects.length > 0 || this.#hasPeriod;
  }

  get #hasPeriod(): boolean {
    return this.since !== undefined || this.until !== undefined;
  }

  /** One copy of each selected session, in the order of their IDs. With `lenient`, a name may match nothing. */
  pick<Copy extends Selectable>(sessions: ReadonlyMap<string, Listing<Copy>>, lenient = false): Copy[] {
    const chosen = this.#named(sessions, lenient).map(([id, listing]) => ({ id, copy: listing.choose() }));
    return sortedBy(chosen, ({ id }) => id).flatMap(({ copy }) => (this.#accepts(copy) ? [copy] : []));
  }

  #named<L extends Listing<unknown>>(sessions: ReadonlyMap<string, L>, lenient: boolean): [string, L][] {
    if (this.#sessions.length === 0) return [...sessions];
    const names = namesOf(sessions);
    const named = new Set(this.#sessions.map((wanted) => (lenient ? resolveId : requireId)(names, wanted)));
    return [...sessions].filter(([id, { nativeId }]) => named.has(id) || named.has(nativeId));
  }

  /** Whether a session is in the project, and was written to in the period. */
  #accepts(session: Selectable): boolean {
    if (this.#projects.length === 0 && !this.#hasPeriod) return true;
    const { cwd, createdAt, updatedAt } = session.describe();
    const folders = cwd === undefined ? [] : [cwd, this.#mapped(cwd) ?? cwd];
    if (this.#projects.length > 0 && !folders.some((folder) => this.#isInProject(folder))) return false;
    const { since, until } = this;
    if (until !== undefined && (createdAt ?? updatedAt ?? session.lastWritten() ?? Infinity) > until) return false;
    return since === undefined || (updatedAt ?? -1) >= since || (session.lastWritten() ?? -1) >= since;
  }

  #isInProject(cwd: string): boolean {
    const name = this.#projectName?.normalize();
    const key = pathKey(cwd);
    const isNamed = name !== undefined && key.split('/').includes(ignoresCase(cwd) ? name.toLowerCase() : name);
    return isNamed || this.#projects.some((project) => isAtOrBelow(cwd, project));
  }

  /** Whether one event lies in the period. One without a time goes with its session. */
  covers(millis: number | undefined): boolean {
    return millis === undefined || (millis >= (this.since ?? -Infinity) && millis <= (this.until ?? Infinity));
  }
}
