// One small finished row for each copy of a session: what it gives away, and what `list` shows of it. The details
// behind the rows lie in files of their own, which are opened only for a session that has changed, or for `usage`.
import { sep } from 'node:path';
import { Cache, stampOf } from '../../base/cache.js';
import { sum, upsert } from '../../base/collections.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { contains } from '../../base/paths.js';
import { runAll, type RunOptions } from '../../base/pool.js';
import type { KnownLanes } from '../../kimi/home/sources.js';
import { redactedPath } from '../../kimi/redaction/files.js';
import { ruleIdsOf, versionOf, type Known } from '../../redact/known.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { briefListing, type BriefListing } from '../../session/listing.js';
import { assess } from '../damage.js';
import { rowPlaceOf } from '../home/list.js';
import type { RowPlace, SessionSource } from '../reader.js';
import { redactorFor } from '../readers.js';
import type readRow from './row-job.js';
import type { Details, RowResult, RowTask } from './row-job.js';
import { redactSummary, withExcerpts } from './summary-text.js';

export interface Row extends Pick<RowResult, 'watched' | 'stamp' | 'scan' | 'lanes'> {
  /** Set once all its lanes are summarised. It is null for a session with anything to report, which the details tell. */
  listed?: BriefListing | null;
  /** The version of the known values that its text has been cleaned of. */
  cleanedOf?: string;
}

interface Entry {
  source: SessionSource;
  /** Absent until it is known to be up to date. */
  row?: Row;
  details?: Details;
  isChanged?: boolean;
  hasHiddenName?: boolean;
  unscanned?: Diagnostic[];
  unread?: Diagnostic[];
}

export class Rows {
  readonly #origins = new Map<string, { entries: Map<string, Entry>; rows: Cache<Row>; details: Cache<Details> }>();

  /** By folder, the rows that the search for sessions has found up to date. */
  readonly #checked = new Map<string, Row>();

  /** `rules` has the person's own rules and exemptions, and no known value. */
  constructor(
    private readonly rules: Known,
    private readonly options: RunOptions & { cache?: boolean },
  ) {}

  readonly knownLanes: KnownLanes = (container, home) => {
    const row = this.options.cache === false ? undefined : this.#currentRow(rowPlaceOf(container, home));
    if (row) this.#checked.set(container.dir, row);
    return row?.lanes;
  };

  /** Takes the summaries of all a session's lanes from a reading that came after `update` had made its row. */
  addSummaries(source: SessionSource, summaries: readonly LaneSummary[]): void {
    const entry = this.#entryOf(source);
    if (!entry.row || entry.row.listed !== undefined || summaries.length !== source.lanes.length) return;
    const sizeOf = ({ agentId }: LaneSummary): number =>
      source.lanes.find((lane) => lane.agentId === agentId)?.size ?? 0;
    this.#detailsOf(entry).lanes = summaries.map((summary) => ({ size: sizeOf(summary), summary }));
    [entry.row.cleanedOf, entry.isChanged] = [undefined, true];
    this.#list(entry);
  }

  /** Reads what it takes for some sessions to have their scan, and for some to have their summary, in one pass. */
  async update(toScan: readonly SessionSource[], toSummarise: readonly SessionSource[]): Promise<void> {
    const tasks = new Map<Entry, RowTask>();
    const taskFor = (entry: Entry): RowTask =>
      upsert(tasks, entry, () => ({
        source: entry.source,
        rules: this.rules,
        scans: entry.row?.scan !== undefined,
        summarises: entry.row?.listed !== undefined,
        earlier: this.#isCached(entry.source) ? this.#detailsOf(entry) : undefined,
      }));
    for (const entry of toScan.map((source) => this.#entryOf(source)))
      if (!entry.row?.scan) taskFor(entry).scans = true;
    for (const source of toSummarise) {
      const entry = this.#entryOf(source);
      if (entry.row?.listed === undefined) Object.assign(taskFor(entry), { summarises: true, source });
    }

    const pool = { jobs: this.options.jobs, signal: this.options.signal, bytes: bytesToRead };
    await runAll<typeof readRow>(import.meta.resolve('./row-job.js'), [...tasks.values()], pool, (result, task) => {
      const { watched, stamp, scan, lanes, ...rest } = result;
      const entry = Object.assign(this.#entryOf(task.source), rest, { source: task.source, isChanged: true });
      entry.row = { watched, stamp, scan, lanes };
      if (task.summarises) this.#list(entry);
    });
  }

  /** Call it before `lanesOf`. Returns whether some row had lost its details, and so needs an `update` first. */
  unlistLoneRows(sources: readonly SessionSource[]): boolean {
    return sources.filter((source) => this.#unlistIfAlone(this.#entryOf(source))).length > 0;
  }

  /**
   * Takes the known values out of the text of each row that has been looked at, or only of those just made.
   * Returns whether some row has lost its listing instead.
   */
  clean(known: Known, { onlyNew = false } = {}): boolean {
    const version = versionOf(known);
    let hasUnlisted = false;

    for (const { entries } of this.#origins.values())
      for (const entry of entries.values()) {
        const { row, source } = entry;
        if (!row || row.cleanedOf === version || (onlyNew && !entry.isChanged)) continue;
        [row.cleanedOf, entry.isChanged] = [version, true];
        const redactor = redactorFor(source, known);
        // A row names the files that it rests on, so there can be none while a name has to be hidden.
        const names = source.format === 'home' ? row.watched.map((path) => path.replaceAll(sep, '/')) : [];
        if (names.some((path) => redactedPath(path, redactor) !== path)) entry.hasHiddenName = true;
        if (!redactor.knowsValues) continue;
        if (this.#unlistIfAlone(entry)) hasUnlisted = true;
        const { lanes } = this.#detailsOf(entry);
        const texts = lanes.map(({ summary }) => Buffer.from(JSON.stringify({ ...summary, requests: undefined })));
        if (!redactor.mayChange(texts)) continue;
        for (const lane of lanes) lane.summary = redactSummary(lane.summary, redactor);
        if (row.listed !== undefined) this.#list(entry);
      }
    return hasUnlisted;
  }

  /** Call it before the cache is deleted. The next `save` then writes the sessions of this run, and no others. */
  detach(): void {
    for (const { entries, rows, details } of this.#origins.values()) {
      for (const entry of entries.values())
        if (entry.row) [entry.details, entry.isChanged] = [this.#detailsOf(entry), true];
      for (const cache of [rows, details]) cache.unload();
    }
  }

  /** The row and the messages of a session that `update` was given. */
  of(source: SessionSource): Pick<Entry, 'row' | 'unscanned' | 'unread'> {
    return this.#entryOf(source);
  }

  lanesOf(source: SessionSource): LaneSummary[] {
    return this.#detailsOf(this.#entryOf(source)).lanes.map(({ summary }) => withExcerpts(summary));
  }

  /** An origin that lies below one of the `roots` was searched whole, so it keeps the rows of these copies only. */
  save(roots: readonly string[], copies: readonly SessionSource[]): void {
    for (const [origin, { entries, rows, details }] of this.#origins) {
      for (const [key, entry] of entries) {
        if (!entry.isChanged || !this.#isCached(entry.source)) continue;
        // A row that rests on a file that could not be read is made again, so that each run says so.
        const isWhole = entry.row?.stamp !== undefined && !entry.unscanned?.length && !entry.unread?.length;
        rows.set(key, isWhole && !entry.hasHiddenName ? entry.row : undefined);
        details.set(key, entry.hasHiddenName ? undefined : entry.details);
        entry.isChanged = false;
      }
      const isWhole = roots.some((root) => contains(root, origin));
      let present: Set<string> | undefined;
      const isWanted = (key: string): boolean =>
        !isWhole || entries.has(key) || (present ??= new Set(copies.map((copy) => copy.key))).has(key);
      for (const cache of [details, rows]) cache.save(isWanted);
    }
  }

  #isCached({ zip }: SessionSource): boolean {
    return this.options.cache !== false && zip === undefined;
  }

  #cachesOf({ origin }: RowPlace): { entries: Map<string, Entry>; rows: Cache<Row>; details: Cache<Details> } {
    return upsert(this.#origins, origin, () => {
      const conditions = [ruleIdsOf(this.rules.patterns), versionOf(this.rules)];
      const [rows, details] = [
        new Cache<Row>('rows', origin, conditions),
        new Cache<Details>('rows', ['details', origin], conditions),
      ];
      return { entries: new Map(), rows, details };
    });
  }

  #entryOf(source: SessionSource): Entry {
    return upsert(this.#cachesOf(source).entries, source.key, () => ({
      source,
      row: this.#isCached(source) ? (this.#checked.get(source.dir) ?? this.#currentRow(source)) : undefined,
    }));
  }

  #currentRow(place: RowPlace): Row | undefined {
    const row = this.#cachesOf(place).rows.get(place.key);
    const paths = row?.watched.map((path) => place.dir + sep + path);
    return paths && stampOf(paths, { context: place.context }) === row?.stamp ? row : undefined;
  }

  #detailsOf(entry: Entry): Details {
    const { source } = entry;
    entry.details ??= this.#isCached(source) ? this.#cachesOf(source).details.get(source.key) : undefined;
    return (entry.details ??= { scans: {}, lanes: [] });
  }

  #list(entry: Entry): void {
    const { summary, damage } = assess(entry.source, this.lanesOf(entry.source));
    const isSound = damage.length === 0 && !entry.unread?.length && isPlain(entry.source);
    if (entry.row) entry.row.listed = isSound ? briefListing(summary) : null;
    this.#detailsOf(entry).of = entry.row?.stamp;
  }

  /** A row and its details lie in two files, and either can be lost. The next `update` then summarises the session again. */
  #unlistIfAlone(entry: Entry): boolean {
    const { row } = entry;
    if (row?.listed === undefined || this.#detailsOf(entry).of === row.stamp) return false;
    row.listed = undefined;
    return true;
  }
}

/** Whether its files alone say all that there is to say of a session. */
export const isPlain = ({ id, nativeId, condition }: SessionSource): boolean =>
  id === nativeId && condition.superseded + condition.repaired.length + condition.damagedStreams === 0;

/** A lane that has grown mostly goes on from a checkpoint, which is not worth a worker. */
const bytesToRead = ({ source, earlier }: RowTask): number =>
  sum(source.lanes, ({ agentId, size }) => {
    const before = earlier?.lanes.find(({ summary }) => summary.agentId === agentId)?.size ?? 0;
    return size < before ? size : size - before;
  });
