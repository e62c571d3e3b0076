import { resolve } from 'node:path';
import { UsageError } from '../base/diagnostics.js';
import { realPath } from '../base/paths.js';
import { isAbsolutePath, isAtOrBelow } from '../base/recorded-path.js';
import { Clock, parseBound } from '../base/time.js';
import type { Description } from '../kimi/home/container.js';

export interface SelectionOptions {
  /** Session IDs or unique prefixes; the leading `session_` may be left out. */
  sessions?: readonly string[];
  /** Sessions whose working directory is this folder or lies below it. */
  project?: string;
  /** A date, a date and time, or an age such as `7d`. */
  since?: string;
  until?: string;
  /** For dates without a zone. The system's by default. */
  timezone?: string;
}

const isMeantBy = (wanted: string, id: string): boolean =>
  id.startsWith(wanted) || id.replace(/^(?:session|ses)_/, '').startsWith(wanted);

/** The one ID that a person means, if any. */
export function resolveId(ids: readonly string[], wanted: string): string | undefined {
  if (ids.includes(wanted)) return wanted;
  const matches = wanted === '' ? [] : ids.filter((id) => isMeantBy(wanted, id));
  if (matches.length <= 1) return matches[0];
  const shown = `${matches.slice(0, 5).join(', ')}${matches.length > 5 ? ', …' : ''}`;
  throw new UsageError(`${JSON.stringify(wanted)} is ambiguous: it matches ${matches.length} sessions (${shown})`);
}

export function requireId(ids: readonly string[], wanted: string): string {
  const id = resolveId(ids, wanted);
  if (id === undefined)
    throw new UsageError(`no session matches ${JSON.stringify(wanted)}; \`kimi-asr list\` shows the IDs`);
  return id;
}

export class Selection {
  readonly clock: Clock;
  readonly since?: number;
  readonly until?: number;
  readonly #sessions: readonly string[];
  readonly #projects: string[];

  constructor({ sessions = [], project, since, until, timezone }: SelectionOptions) {
    this.clock = new Clock(timezone);
    this.#sessions = sessions;
    this.#projects =
      project === undefined ? [] : [isAbsolutePath(project) ? project : resolve(project), realPath(project)];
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

  /** Whether `sessions` could mean an ID. Nothing if it names none. */
  get mayName(): ((id: string) => boolean) | undefined {
    return this.#sessions.length > 0 ? (id) => this.#sessions.some((wanted) => isMeantBy(wanted, id)) : undefined;
  }

  /** The IDs that `sessions` names, or all. With `lenient`, a name may match nothing. */
  ids(all: readonly string[], lenient = false): readonly string[] {
    if (this.#sessions.length === 0) return all;
    const named = new Set(this.#sessions.map((wanted) => (lenient ? resolveId : requireId)(all, wanted)));
    return all.filter((id) => named.has(id));
  }

  /** Whether a session is in the project and was active in the period. The facts are read only when needed. */
  accepts(describe: () => Description, lastWritten: () => number | undefined): boolean {
    if (this.#projects.length === 0 && !this.#hasPeriod) return true;
    const { cwd, createdAt, updatedAt } = describe();
    if (this.#projects.length > 0 && !this.#projects.some((project) => cwd !== undefined && isAtOrBelow(cwd, project)))
      return false;
    const { since, until } = this;
    if (until !== undefined && (createdAt ?? updatedAt ?? lastWritten() ?? Infinity) > until) return false;
    return since === undefined || (updatedAt ?? -1) >= since || (lastWritten() ?? -1) >= since;
  }

  /** Whether one event lies in the period. One without a time goes with its session. */
  covers(millis: number | undefined): boolean {
    return millis === undefined || (millis >= (this.since ?? -Infinity) && millis <= (this.until ?? Infinity));
  }
}
