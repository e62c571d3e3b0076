// Which containers an export has to look at.
import { join } from 'node:path';
import type { IsNeeded } from '../../archive/manifest-lines.js';
import {
  blobsOf,
  forgettingOf,
  keyOf,
  pathsOf,
  streamsOf,
  type Manifest,
  type StoredContainer,
} from '../../archive/manifest.js';
import { BUNDLE_MANIFEST } from '../../asr/model.js';
import { parseNamespace } from '../../asr/reference.js';
import { Cache, stampOf } from '../../base/cache.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { STREAM_BUILD } from '../../base/version.js';
import { inputsOf, surroundingsOf } from '../../catalog/inventory.js';
import type { Container } from '../../kimi/home/container.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { versionOf, type Known } from '../../redact/known.js';
import type { ContainerTask, Update } from './container-job.js';
import { rulesInForce, type ExportOptions } from './options.js';
import { isStale, needsRepacking } from './refresh.js';
import type { RunFacts } from './report.js';

/** A forgotten session comes back only when it is asked for by name. */
export function withoutForgotten(
  selected: Container[],
  manifest: Manifest,
  { sessions = [], recall = true, installation }: ExportOptions,
  diagnostics: Diagnostic[],
): Container[] {
  if (manifest.forgotten.length === 0 || (sessions.length > 0 && recall)) return selected;
  const forgotten = new Set(manifest.forgotten);
  return selected.filter(({ id, dir, zip }) => {
    if (forgettingOf(forgotten, { id, installation }).length === 0) return true;
    diagnostics.push(
      diagnostic('forgotten', zip ?? dir, 'was forgotten in this archive; name it with --session to export it again'),
    );
    return false;
  });
}

type Pairing = Pick<ContainerTask, 'container' | 'earlier' | 'unsearched'>;

/** What the last export found of one container. It lies in the cache, since a bundle's bytes depend on no clock. */
interface Checked {
  /** A stamp of the source and of the bundle's files, when the bundle had all of the source. */
  unchanged?: string;
  /** Stamps of the entry and of the known values that it has been searched for. */
  fingerprints?: string;
  markers?: string;
}

/** Knows by their files' times and sizes, without reading them, the containers that need no work. */
export class Plan {
  readonly #cache?: Cache<Checked>;
  /** Each source as it was before this run read it. */
  readonly #before = new Map<string, string | undefined>();
  /** The versions of the known values: of those that have fingerprints, and of the rest. */
  #versions?: { fingerprints: string; markers: string };

  /** `ofSources` is the version of the values that the sources give away. */
  constructor(
    private readonly root: string,
    private readonly installation: string | undefined,
    private readonly verbatim: boolean,
    private readonly ofSources: string,
    useCache: boolean,
  ) {
    if (useCache) this.#cache = new Cache('facts', ['export', root]);
  }

  /** By its line of the manifest, whether a container may have to change. It may say yes in vain. */
  isNeeded(selected: readonly Container[], rules: readonly string[]): IsNeeded {
    const keys = new Set(selected.map((container) => this.#keyOf(container)));
    const upToDate = [`"rules":${JSON.stringify(rules)}`, `"build":"${STREAM_BUILD}"`];
    let isAllClean: boolean | undefined;
    return (key, entry) =>
      keys.has(key) ||
      !(isAllClean ??= this.verbatim || this.#cache?.get(WHOLE_BUNDLE)?.fingerprints === this.#bundleStamp()) ||
      /"(?:writtenBy|markers)":/.test(entry) ||
      !upToDate.every((field) => entry.includes(field));
  }

  /** The containers that may have changed, and those of the bundle that a new version, rule or value may concern. */
  tasks(wanted: readonly Container[], manifest: Manifest, known: Known, run: RunFacts): Pairing[] {
    const rules = rulesInForce({ options: manifest.options, known });
    const isBehind = (held: StoredContainer): boolean =>
      isStale(held, rules) || needsRepacking(held, manifest.options.compress);
    if (!this.verbatim && kimiRedactor(known).knowsValues)
      this.#versions = { fingerprints: versionOf({ ...known, markers: [] }), markers: known.markers.join() };

    const others = new Map(manifest.containers);
    const pairs = wanted.map((container) => {
      const earlier = others.get(this.#keyOf(container));
      others.delete(this.#keyOf(container));
      this.#before.set(this.#keyOf(container), this.#cache && this.#sourceStamp(container));
      return { container, earlier };
    });
    return [...pairs, ...Array.from(others.values(), (earlier) => ({ container: undefined, earlier }))].flatMap(
      (pair): Pairing[] => {
        const { container, earlier } = pair;
        if (!earlier) return [pair];
        const [checked, now] = [this.#cache?.get(cacheKeyOf(keyOf(earlier))), this.#checksOf(earlier)];
        const unsearched =
          checked?.markers !== now.markers
            ? 'all'
            : checked?.fingerprints !== now.fingerprints
              ? 'fingerprints'
              : undefined;
        const isUnchanged =
          now.unchanged !== undefined && now.unchanged === checked?.unchanged && !container?.otherCopies;
        if ((container && !isUnchanged) || (unsearched && this.#versions) || isBehind(earlier))
          return [{ ...pair, unsearched }];
        if (container) run.unchanged += earlier.streams.length;
        return [];
      },
    );
  }

  /** Call it after the commit, with what became of each task. */
  save(results: readonly [key: string, Pick<Update, 'current' | 'isClean'>][], { containers, others }: Manifest): void {
    const cache = this.#cache;
    if (!cache) return;
    for (const [key, { current, isClean }] of results) {
      const stored = containers.get(key);
      const now = stored && isClean ? this.#checksOf(stored) : undefined;
      cache.set(cacheKeyOf(key), now && { ...now, unchanged: current ? now.unchanged : undefined });
    }
    const stamp = results.every(([, { isClean }]) => isClean) ? this.#bundleStamp() : undefined;
    if (cache.get(WHOLE_BUNDLE)?.fingerprints !== stamp) cache.set(WHOLE_BUNDLE, { fingerprints: stamp });
    const isHeld = (key: string): boolean => containers.has(key) || others?.has(key) === true;
    cache.save((key) => key === WHOLE_BUNDLE || isHeld(key.slice(key.indexOf('/') + 1)));
  }

  #keyOf({ id }: Container): string {
    return keyOf({ id, installation: this.installation });
  }

  #bundleStamp(): string {
    return stampOf([join(this.root, BUNDLE_MANIFEST)], { ours: true, context: this.ofSources }) ?? '';
  }

  #checksOf(stored: StoredContainer): Checked {
    const source = stored.fingerprint && this.#before.get(keyOf(stored));
    const paths = source ? pathsOf(stored).map((path) => join(this.root, path)) : [];
    const unchanged = source && stampOf(paths, { ours: true, context: `${source}${stored.fingerprint}` });
    if (!this.#versions) return { unchanged };
    const contents = [...streamsOf(stored).map(({ sha256 }) => sha256), ...blobsOf(stored), ...stored.indexRows].join();
    const stamp = (version: string): string | undefined => stampOf([], { context: contents + version });
    return { unchanged, fingerprints: stamp(this.#versions.fingerprints), markers: stamp(this.#versions.markers) };
  }

  #sourceStamp(container: Container): string | undefined {
    if (container.zip) return undefined;
    const diagnostics: Diagnostic[] = [];
    const paths = inputsOf(container, this.verbatim, diagnostics);
    const context = JSON.stringify([container.dir, surroundingsOf(container), paths]);
    const stamp = stampOf(
      paths.map((path) => join(container.dir, path)),
      { context },
    );
    return diagnostics.every(({ severity }) => severity !== 'error') ? stamp : undefined;
  }
}

/** A cache's keys begin with the session's ID, by which `forget` finds them. */
const cacheKeyOf = (key: string): string => `${parseNamespace(key).containerId}/${key}`;

/** No session has this ID. */
const WHOLE_BUNDLE = '/';
