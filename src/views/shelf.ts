// The sessions that a view reads, from homes, archives and bundles alike.
import { join } from 'node:path';
import type { BundleOptions, StoredContainer } from '../archive/manifest.js';
import { readOneVersion, type Attempt } from '../archive/one-version.js';
import { groupBy, sortedBy } from '../base/collections.js';
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import { percentEncode } from '../base/paths.js';
import { Selection, type SelectionOptions } from '../catalog/selection.js';
import type { SupersededOption } from '../catalog/superseded.js';
import { describe, journalPath, lastWritten, type Container, type Description } from '../kimi/home/container.js';
import { chooseCopy } from '../kimi/home/copies.js';
import { Sources } from '../kimi/home/sources.js';
import { compileRule } from '../redact/rule.js';
import type { BundleCopy, Copies } from './copies.js';
import type * as Stored from './stored-sessions.js';

export interface ViewOptions extends SelectionOptions, SupersededOption {
  /** Sources or bundles. The default home if empty. */
  from?: readonly string[];
  /** Further secrets, as regular expressions. The built-in rules always apply. */
  redact?: readonly string[];
  /** The installation that the homes belong to, and any bundle that names none. */
  homeInstallation?: string;
  jobs?: number;
}

export interface StoredCopy {
  /** The folder to read from. */
  root: string;
  /** The bundle, to name in a message. */
  bundle: string;
  options: BundleOptions;
  container: StoredContainer;
  /** How many of its streams fail their digest. */
  damagedStreams: number;
}

/** Plain data, so that a worker can be handed one. Where an ID is several sessions, `id` is `<ID>@<installation>`. */
export type SessionSource = { id: string } & (
  { live: Container; stored?: undefined } | { stored: StoredCopy; live?: undefined }
);

export interface LaneFile {
  agentId: string;
  size: number;
  path: string;
}

/** The files that hold a session's lanes: journals or streams. */
export function lanesOf({ live, stored }: SessionSource): LaneFile[] {
  return live
    ? live.lanes.map((lane) => ({ ...lane, path: join(live.dir, journalPath(lane.agentId)) }))
    : stored.container.streams.map(({ agentId, size, path }) => ({ agentId, size, path: join(stored.root, path) }));
}

export const descriptionOf = ({ live, stored }: SessionSource): Description =>
  live ? describe(live) : stored.container;

type ShelfOptions = ViewOptions & { cache?: boolean };

/** Answers a question from one version of each bundle. `use` may run more than once. */
export const withShelf = <T>(options: ShelfOptions, use: (shelf: Shelf) => T | Promise<T>): Promise<T> =>
  readOneVersion(async (attempt) => {
    using shelf = await Shelf.open(options, attempt);
    return await use(shelf);
  });

export class Shelf implements Disposable {
  readonly diagnostics: Diagnostic[];
  /** By the ID that a view shows. */
  readonly #sessions = new Map<string, { containerId: string; copies: () => Copies }>();
  readonly #check?: Stored.StreamCheck;
  readonly #chosen = new Map<StoredCopy, BundleCopy>();

  private constructor(
    readonly sources: Sources,
    readonly selection: Selection,
    { superseded, homeInstallation, cache }: ShelfOptions,
    attempt: Attempt,
    private readonly bundles?: typeof Stored,
  ) {
    const diagnostics = (this.diagnostics = [...sources.diagnostics]);
    const containers = superseded === undefined ? sources.containers.filter(({ lanes }) => lanes.length > 0) : [];
    const live = groupBy(containers, ({ id }) => id);
    const stored = groupBy<BundleCopy, string>(
      sources.bundles.flatMap((root) => bundles?.copiesIn(root, attempt, diagnostics, superseded) ?? []),
      ({ container }) => container.id,
    );
    this.#check = bundles && new bundles.StreamCheck(cache !== false);

    for (const containerId of new Set([...live.keys(), ...stored.keys()])) {
      const [inHomes, inBundles = []] = [live.get(containerId), stored.get(containerId)];
      const chosen = (): Container | undefined => inHomes && chooseCopy(inHomes, diagnostics);
      const names = new Set(inBundles.map(({ options }) => options.installation ?? homeInstallation));
      if (inHomes) names.add(homeInstallation);
      names.delete(undefined);
      if (names.size <= 1 || !bundles) {
        this.#sessions.set(containerId, { containerId, copies: () => ({ live: chosen(), stored: inBundles }) });
        continue;
      }
      const sessions = bundles.sessionsAmong(chosen(), inBundles, homeInstallation);
      for (const copies of sessions) {
        const id = sessions.length === 1 ? containerId : `${containerId}@${referable(copies.installation ?? '')}`;
        this.#sessions.set(id, { containerId, copies: () => copies });
      }
    }
  }

  static async open(options: ShelfOptions, attempt: Attempt = { changing: new Set(), opened: [] }): Promise<Shelf> {
    const selection = new Selection(options);
    options.redact?.forEach(compileRule);
    const sources = await Sources.find(options.from);
    try {
      // Most calls read only a home, and start sooner without the code for bundles.
      const bundles = sources.bundles.length > 0 ? await import('./stored-sessions.js') : undefined;
      const shelf = new Shelf(sources, selection, options, attempt, bundles);
      if (shelf.ids.length > 0) return shelf;
      const message =
        options.superseded === undefined
          ? sources.nothingFound().message
          : 'no superseded streams found; only a bundle, named with --from, has any';
      throw new UsageError(message, shelf.diagnostics);
    } catch (error) {
      sources[Symbol.dispose]();
      throw error;
    }
  }

  /** Of all sessions, selected or not. */
  get ids(): string[] {
    return [...this.#sessions.keys()];
  }

  /** One copy of each selected session, in the order of their IDs. */
  select(): SessionSource[] {
    return this.candidates().map((source) => this.checked(source));
  }

  /** The same, without a look at any stream: for choosing the one to `get`. */
  candidates(): SessionSource[] {
    const names = new Set([...this.#sessions].flatMap(([id, { containerId }]) => [id, containerId]));
    const named = new Set(this.selection.ids([...names]));
    const chosen = [...this.#sessions]
      .filter(([id, { containerId }]) => named.has(id) || named.has(containerId))
      .map(([id]) => this.#choose(id));
    const accepts = (source: SessionSource): boolean =>
      this.selection.accepts(
        () => descriptionOf(source),
        () => (source.live ? lastWritten(source.live) : source.stored.container.lastWritten),
      );
    return sortedBy(chosen.filter(accepts), ({ id }) => id);
  }

  /** The copy that holds the most of a session that is known to exist. */
  get(id: string): SessionSource {
    return this.checked(this.#choose(id));
  }

  /** Makes a candidate ready to be read: a bundle's streams are held to their digests. */
  checked(source: SessionSource): SessionSource {
    const copy = source.stored && this.#chosen.get(source.stored);
    if (!source.stored || !copy) return source;
    const damage = this.#check?.damageTo(copy) ?? [];
    this.diagnostics.push(...damage);
    const root = copy.bundle.rootOf(copy.container.id);
    return { id: source.id, stored: { ...source.stored, root, damagedStreams: damage.length } };
  }

  [Symbol.dispose](): void {
    this.#check?.save();
    this.sources[Symbol.dispose]();
  }

  #choose(id: string): SessionSource {
    const copies = this.#sessions.get(id)?.copies() ?? { stored: [] };
    const copy = this.bundles?.chooseBundleCopy(copies, this.diagnostics);
    if (!copy) return { id, live: copies.live as Container };
    const { bundle, options, container } = copy;
    const stored = { root: bundle.root, bundle: bundle.root, options, container, damagedStreams: 0 };
    this.#chosen.set(stored, copy);
    return { id, stored };
  }
}

/** These two signs divide a reference. */
const referable = (name: string): string => name.replace(/[/#%]/g, percentEncode);
