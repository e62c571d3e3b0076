// The sessions that a question is about, whatever their format, and the values that must not be shown of them.
import { readOneVersion, type Attempt } from '../archive/one-version.js';
import { groupBy } from '../base/collections.js';
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import type { PathMap } from '../base/path-map.js';
import { checkAborted, checkRunOptions, type RunOptions } from '../base/pool.js';
import type { Sources } from '../kimi/home/sources.js';
import type { Known, RedactOptions } from '../redact/known.js';
import { briefListing, type BriefListing } from '../session/listing.js';
import { wasActive, type SessionSummary } from '../session/summary.js';
import { assess } from './damage.js';
import { findInputs } from './inputs.js';
import { KnownValues } from './known-values.js';
import type { Candidate, Listings, SessionSource } from './reader.js';
import { loadReaders } from './readers.js';
import { isPlain } from './rows/rows.js';
import { namesOf, requireId, resolveId, Selection, type Listing, type SelectionOptions } from './selection.js';
import type { SupersededOption } from './superseded.js';
import { idByTitle, type ListedRow } from './titles.js';

export interface ViewOptions extends SelectionOptions, SupersededOption, RunOptions, RedactOptions {
  /** Kimi's sources, bundles, ASR streams or folders of them. The default home if empty. */
  from?: readonly string[];
  /** The installation that the homes belong to, and any bundle that names none. */
  homeInstallation?: string;
}

export interface SummaryOptions extends ViewOptions {
  /** With `false`, the cache is neither read nor written. */
  cache?: boolean;
}

/** `ownHomes` says that `from` comes from the settings, and was not named. */
export type CatalogOptions = SummaryOptions & { map?: PathMap; ownHomes?: readonly string[]; isResuming?: boolean };

/** Answers a question from one version of each bundle. `use` may run more than once. */
export const withCatalog = <T>(options: CatalogOptions, use: (catalog: Catalog) => T | Promise<T>): Promise<T> =>
  readOneVersion(async (attempt) => {
    using catalog = await Catalog.open(options, attempt);
    return await use(catalog);
  });

export class Catalog implements Disposable {
  readonly diagnostics: Diagnostic[];
  readonly #found: Listings = { sessions: new Map(), copies: [], looseFiles: [] };
  readonly #selected = new Map<string, Candidate>();
  readonly #closing: (() => void)[] = [];
  readonly #ownHomes: readonly string[];
  #chosen?: SessionSource[];
  #known?: Known;

  private constructor(
    readonly sources: Sources,
    public selection: Selection,
    private readonly values: KnownValues,
    { from = [], ownHomes = [] }: CatalogOptions,
  ) {
    this.diagnostics = [...sources.diagnostics];
    this.#ownHomes = from.length === 0 ? sources.roots : ownHomes;
  }

  /** Throws `UsageError` if there is no session at all. */
  static async open(options: CatalogOptions, attempt: Attempt): Promise<Catalog> {
    checkRunOptions(options);
    const [selection, values] = [new Selection(options, options.map), new KnownValues(options)];
    const sources = await findInputs(options.from, values.rows.knownLanes, options.isResuming);
    const catalog = new Catalog(sources, selection, values, options);
    try {
      await catalog.#list(options, attempt);
      await catalog.#selectByTitles(options);
      return catalog;
    } catch (error) {
      catalog[Symbol.dispose]();
      throw error;
    }
  }

  /** Of all sessions, selected or not. */
  get ids(): string[] {
    return [...this.#found.sessions.keys()];
  }

  /** Every copy of every session, whether or not it counts. */
  get copies(): readonly SessionSource[] {
    return this.#found.copies;
  }

  /** The files in the homes and bundles that belong to no session, and may hold a secret all the same. */
  listLooseFiles(): string[] {
    return this.#found.looseFiles.flatMap((list) => list());
  }

  /** One copy of each selected session, in the order of their IDs. */
  select(): SessionSource[] {
    return (this.#chosen ??= this.selection.pick(this.#found.sessions).map((copy) => {
      this.#selected.set(copy.source.id, copy);
      return checked(copy);
    }));
  }

  /** One copy of every session, in the order of their IDs, for an answer that the others bear on too. */
  all(): { source: SessionSource; isSelected: boolean }[] {
    const chosen: Listings['sessions'] = new Map();
    for (const [id, listing] of this.#found.sessions) {
      const copy = listing.choose();
      chosen.set(id, { ...listing, choose: () => copy });
    }
    const selected = new Set(this.selection.pick(chosen));
    return new Selection({}).pick(chosen).map((copy) => ({ source: checked(copy), isSelected: selected.has(copy) }));
  }

  /** No record of a selected session is later than this. It reads the state and the end of each journal. */
  lastWritten({ id }: SessionSource): number | undefined {
    const copy = this.#selected.get(id);
    const times = [copy?.describe().updatedAt, copy?.lastWritten()].filter((at) => at !== undefined);
    return times.length > 0 ? Math.max(...times) : undefined;
  }

  /** The session that an ID or unique prefix means, selected or not. */
  get(wanted: string): SessionSource {
    return checked((this.#found.sessions.get(requireId(this.ids, wanted)) as Listing<Candidate>).choose());
  }

  /** All that has to be redacted, whichever session gave it away. The same reading summarises the sessions named. */
  async known(toSummarise: readonly SessionSource[] = []): Promise<Known> {
    if (this.#known && toSummarise.length === 0) return this.#known;
    return (this.#known = await this.values.learn(this.copies, toSummarise, this.#ownHomes, this.diagnostics));
  }

  /**
   * The summaries of the selected sessions. Their damage goes into `diagnostics`. An answer that shows none of their
   * text needs no search for secrets, and `showsText` is asked with the summaries before that search.
   */
  async summaries(showsText: true | ((sessions: SessionSummary[]) => boolean)): Promise<SessionSummary[]> {
    const sources = this.select();
    this.values.rows.unlistLoneRows(sources);
    if (showsText !== true) {
      await this.values.summariseOnly(sources);
      const diagnostics: Diagnostic[] = [];
      const sessions = sources.flatMap((source) => this.#summaryOf(source, diagnostics) ?? []);
      if (!showsText(sessions)) {
        this.diagnostics.push(...diagnostics);
        return sessions;
      }
    }
    await this.known(sources);
    return sources.flatMap((source) => this.#summaryOf(source, this.diagnostics) ?? []);
  }

  /** What `list` shows of the selected sessions. Their damage goes into `diagnostics`. */
  async listings(): Promise<ListedRow[]> {
    const sources = this.select();
    await this.known(sources);
    const finished = (source: SessionSource): BriefListing | undefined => {
      const { listed } = this.values.rows.of(source).row ?? {};
      return listed && isPlain(source) && this.selection.covers(listed.lastActivity) ? listed : undefined;
    };
    if (this.values.rows.unlistLoneRows(sources.filter((source) => !finished(source)))) await this.known(sources);
    return sources.flatMap((source) => {
      const listed = finished(source);
      if (listed) return { id: source.id, listed };
      const summary = this.#summaryOf(source, this.diagnostics);
      return summary ? { id: source.id, listed: briefListing(summary) } : [];
    });
  }

  /** The listings, for choosing a session. What is wrong with the others is no part of that session's answer. */
  async peek(): Promise<{ rows: ListedRow[]; met: Diagnostic[] }> {
    const known = this.diagnostics.length;
    const rows = await this.listings();
    const met = this.diagnostics.splice(known);
    this.diagnostics.push(...met.filter(({ code }) => code === 'state-unwritable'));
    return { rows, met };
  }

  [Symbol.dispose](): void {
    this.values.rows.save(this.sources.roots, this.copies);
    for (const action of this.#closing) action();
    this.sources[Symbol.dispose]();
  }

  /** Nothing for a session that did nothing in the period. The selection goes by the state, which Kimi writes anyway. */
  #summaryOf(source: SessionSource, diagnostics: Diagnostic[]): SessionSummary | undefined {
    const { rows } = this.values;
    const { summary, damage } = assess(source, rows.lanesOf(source));
    diagnostics.push(...(rows.of(source).unread ?? []), ...damage);
    return wasActive(summary, (at) => this.selection.covers(at)) ? summary : undefined;
  }

  async #selectByTitles(options: CatalogOptions): Promise<void> {
    const { sessions: wanted = [], map } = options;
    const isId = (name: string): boolean => resolveId(namesOf(this.#found.sessions), name) !== undefined;
    if (wanted.every(isId)) return;
    this.selection = new Selection({ ...options, sessions: [] }, map);
    const { rows } = await this.peek();
    const sessions = wanted.map((name) => (isId(name) ? name : (idByTitle(rows, name) ?? name)));
    [this.selection, this.#chosen] = [new Selection({ ...options, sessions }, map), undefined];
  }

  async #list(options: CatalogOptions, attempt: Attempt): Promise<void> {
    const { sources, diagnostics } = this;
    const found = groupBy(sources.others, ({ format }) => format);
    const onClose = (action: () => void): void => void this.#closing.push(action);
    for (const { format, reader } of await loadReaders([...found.keys()])) {
      const paths = [...new Set(found.get(format)?.map(({ path }) => path))];
      reader.list(this.#found, { sources, paths, options, attempt, diagnostics, onClose });
      await checkAborted(options.signal);
    }
    if (this.#found.sessions.size > 0) return;
    const message =
      options.superseded !== undefined
        ? 'no earlier versions found; only an archive, named with --from, has any'
        : sources.others.some(({ format }) => format !== 'bundle')
          ? `no readable session found in ${sources.roots.join(', ')}`
          : sources.nothingFound().message;
    throw new UsageError(message, diagnostics);
  }
}

const checked = (copy: Candidate): SessionSource => copy.check?.() ?? copy.source;
