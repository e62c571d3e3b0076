// The sessions that a question is about, whatever their format.
import { readOneVersion, type Attempt } from '../archive/one-version.js';
import { groupBy } from '../base/collections.js';
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import type { PathMap } from '../base/path-map.js';
import { checkAborted, checkRunOptions, type RunOptions } from '../base/pool.js';
import type { Sources } from '../kimi/home/sources.js';
import { compileRule } from '../redact/rule.js';
import { findInputs } from './inputs.js';
import type { Candidate, Listings, SessionSource } from './reader.js';
import { loadReaders } from './readers.js';
import { requireId, Selection, type Listing, type SelectionOptions } from './selection.js';
import type { SupersededOption } from './superseded.js';

export interface ViewOptions extends SelectionOptions, SupersededOption, RunOptions {
  /** Kimi's sources, bundles, ASR streams or folders of them. The default home if empty. */
  from?: readonly string[];
  /** Further secrets, as regular expressions. The built-in rules always apply. */
  redact?: readonly string[];
  /** The installation that the homes belong to, and any bundle that names none. */
  homeInstallation?: string;
}

type CatalogOptions = ViewOptions & { cache?: boolean; map?: PathMap };

/** Answers a question from one version of each bundle. `use` may run more than once. */
export const withCatalog = <T>(options: CatalogOptions, use: (catalog: Catalog) => T | Promise<T>): Promise<T> =>
  readOneVersion(async (attempt) => {
    using catalog = await Catalog.open(options, attempt);
    return await use(catalog);
  });

export class Catalog implements Disposable {
  readonly diagnostics: Diagnostic[];
  readonly #sessions: Listings = new Map();
  readonly #selected = new Map<string, Candidate>();
  readonly #closing: (() => void)[] = [];

  private constructor(
    private readonly sources: Sources,
    readonly selection: Selection,
  ) {
    this.diagnostics = [...sources.diagnostics];
  }

  /** Throws `UsageError` if there is no session at all. */
  static async open(options: CatalogOptions, attempt: Attempt): Promise<Catalog> {
    checkRunOptions(options);
    const selection = new Selection(options, options.map);
    options.redact?.forEach(compileRule);
    const catalog = new Catalog(await findInputs(options.from), selection);
    try {
      await catalog.#list(options, attempt);
      return catalog;
    } catch (error) {
      catalog[Symbol.dispose]();
      throw error;
    }
  }

  /** The real paths that were named. */
  get roots(): string[] {
    return this.sources.roots;
  }

  /** Of all sessions, selected or not. */
  get ids(): string[] {
    return [...this.#sessions.keys()];
  }

  /** One copy of each selected session, in the order of their IDs. */
  select(): SessionSource[] {
    return this.selection.pick(this.#sessions).map((copy) => {
      this.#selected.set(copy.source.id, copy);
      return checked(copy);
    });
  }

  /** One copy of every session, in the order of their IDs, for an answer that the others bear on too. */
  all(): { source: SessionSource; isSelected: boolean }[] {
    const chosen: Listings = new Map();
    for (const [id, listing] of this.#sessions) {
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
    return checked((this.#sessions.get(requireId(this.ids, wanted)) as Listing<Candidate>).choose());
  }

  /** Throws `UsageError` for an output that lies in what is read. */
  refuseOutput(path: string, kind: 'folder' | 'file'): void {
    this.sources.refuseOutput(path, kind);
  }

  [Symbol.dispose](): void {
    for (const action of this.#closing) action();
    this.sources[Symbol.dispose]();
  }

  async #list(options: CatalogOptions, attempt: Attempt): Promise<void> {
    const { sources, diagnostics } = this;
    const found = groupBy(sources.others, ({ format }) => format);
    const onClose = (action: () => void): void => void this.#closing.push(action);
    for (const { format, reader } of await loadReaders([...found.keys()])) {
      const paths = [...new Set(found.get(format)?.map(({ path }) => path))];
      reader.list(this.#sessions, { sources, paths, options, attempt, diagnostics, onClose });
      await checkAborted(options.signal);
    }
    if (this.#sessions.size > 0) return;
    const message =
      options.superseded !== undefined
        ? 'no superseded streams found; only a bundle, named with --from, has any'
        : sources.others.some(({ format }) => format !== 'bundle')
          ? `no readable session found in ${sources.roots.join(', ')}`
          : sources.nothingFound().message;
    throw new UsageError(message, diagnostics);
  }
}

const checked = (copy: Candidate): SessionSource => copy.check?.() ?? copy.source;
