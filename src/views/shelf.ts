// The sessions that a view reads, from homes, archives and bundles alike.
import { join } from 'node:path';
import { diagnostic, fromError, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { groupBy, sortedBy, sum } from '../base/collections.js';
import type { BundleOptions, StoredContainer } from '../bundle/manifest.js';
import { compileRule } from '../bundle/secrets/rule.js';
import { goBack, type SupersededOption } from '../bundle/superseded.js';
import { describe, journalPath, lastWritten, type Container, type Description } from '../kimi/container.js';
import { chooseCopy, laneStartsWith } from '../kimi/copies.js';
import { Selection, type SelectionOptions } from '../kimi/selection.js';
import { Sources } from '../kimi/sources.js';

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
  root: string;
  options: BundleOptions;
  container: StoredContainer;
}

/** Plain data, so that a worker can be handed one. */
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

export class Shelf implements Disposable {
  readonly diagnostics: Diagnostic[];
  readonly #live: Map<string, Container[]>;
  readonly #stored: Map<string, StoredCopy[]>;

  private constructor(
    readonly sources: Sources,
    live: Container[],
    stored: StoredCopy[],
    readonly selection: Selection,
  ) {
    this.diagnostics = [...sources.diagnostics];
    this.#live = groupBy(
      live.filter(({ lanes }) => lanes.length > 0),
      ({ id }) => id,
    );
    this.#stored = groupBy(stored, ({ container }) => container.id);
  }

  static async open(options: ViewOptions): Promise<Shelf> {
    const selection = new Selection(options);
    options.redact?.forEach(compileRule);
    const sources = await Sources.find(options.from);
    const { superseded } = options;
    const live = superseded === undefined ? sources.containers : [];
    const shelf = new Shelf(sources, live, await storedCopies(sources, superseded), selection);
    if (shelf.ids.length > 0) return shelf;
    shelf[Symbol.dispose]();
    if (superseded === undefined) throw sources.nothingFound();
    throw new UsageError('no superseded streams found; only a bundle, named with --from, has any', shelf.diagnostics);
  }

  /** Of all sessions, selected or not. */
  get ids(): string[] {
    return [...new Set([...this.#live.keys(), ...this.#stored.keys()])];
  }

  /** One copy of each selected session, in the order of their IDs. */
  select(): SessionSource[] {
    const chosen = this.selection.ids(this.ids).map((id) => this.get(id));
    const accepts = (source: SessionSource): boolean =>
      this.selection.accepts(
        () => descriptionOf(source),
        () => (source.live ? lastWritten(source.live) : source.stored.container.lastWritten),
      );
    return sortedBy(chosen.filter(accepts), ({ id }) => id);
  }

  /** The copy that holds the most of a session that is known to exist. */
  get(id: string): SessionSource {
    const copies = this.#live.get(id);
    const live = copies && chooseCopy(copies, this.diagnostics);
    const stored = this.#stored
      .get(id)
      ?.reduce((kept, next) => (isLater(progressOf(next.container), progressOf(kept.container)) ? next : kept));
    if (!stored) return { id, live: live as Container };
    if (!live) return { id, stored };
    const { streams } = stored.container;
    if (streams.every(({ agentId, journal }) => laneStartsWith(live, agentId, () => journal))) return { id, live };

    // The bundle has lines that the home has not: the home is an older copy, or Kimi has rewritten it since.
    const liveProgress = [describe(live).updatedAt ?? 0, sum(live.lanes, ({ size }) => size)];
    if (!isLater(liveProgress, progressOf(stored.container))) return { id, stored };
    this.diagnostics.push(
      diagnostic(
        'superseded',
        live.zip ?? live.dir,
        `has changed since it was exported to ${stored.root}, and is read in its place`,
      ),
    );
    return { id, live };
  }

  [Symbol.dispose](): void {
    this.sources[Symbol.dispose]();
  }
}

const progressOf = ({ updatedAt = 0, streams }: StoredContainer): number[] => [
  updatedAt,
  sum(streams, ({ journal }) => journal.size),
];

const isLater = ([time = 0, size = 0]: number[], [otherTime = 0, otherSize = 0]: number[]): boolean =>
  time === otherTime ? size > otherSize : time > otherTime;

async function storedCopies({ bundles, diagnostics }: Sources, superseded?: number): Promise<StoredCopy[]> {
  if (bundles.length === 0) return [];
  const { readManifest } = await import('../bundle/manifest-file.js');
  return bundles.flatMap((root) => {
    try {
      const { options, containers } = readManifest(root);
      return goBack([...containers.values()], superseded).map((container) => ({ root, options, container }));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      diagnostics.push(fromError('bundle-damaged', root, error));
      return [];
    }
  });
}
