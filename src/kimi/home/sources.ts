// Finds containers by their structure, under whatever a person names as a source.
import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { upsert } from '../../base/collections.js';
import {
  causeOf,
  diagnostic,
  errorCode,
  fromError,
  isFileFault,
  UsageError,
  type Diagnostic,
} from '../../base/diagnostics.js';
import { makeWorkDir } from '../../base/output-file.js';
import { contains, entryAt, leadsToFolder, listDir, realPath, walk } from '../../base/paths.js';
import { remove } from '../../base/system.js';
import { containerAt, homeOf, isPythonSession, JOURNAL, notFollowed, relabel, type Container } from './container.js';
import { defaultHomes, INDEX_FILE, readIndex, type Fact } from './home-files.js';
import { findSplits, joinInto, type Split } from './split.js';
import { unzip } from './zip.js';

const NOT_SEARCHED = /^(?:\.git|node_modules|\.index-.*|\.kimi-asr-.*|__MACOSX)$/;

const PYTHON_CLI =
  'belongs to the Python kimi-cli, whose wire.jsonl is a different format; `kimi migrate` imports such sessions into Kimi Code';

/** A file or folder that the search has come to. */
export interface Visited {
  path: string;
  /** The person named it; it was not met on the way. */
  isNamed: boolean;
  /** For a folder: whether it has an entry of this name. */
  has?: (name: string) => boolean;
}

/** The name of the format, if this is input of another kind. It is then noted in `others`, and not searched. */
export type FormatOf = (visited: Visited) => string | undefined;

/** The lanes that a session's folder in a home is known to have, if nothing in it has changed since it was looked into. */
export type KnownLanes = (container: Container, home: string) => Container['lanes'] | undefined;

interface Index {
  rows: Fact[];
  byId: Map<string | undefined, string[]>;
}

/** Dispose of it to remove what was unpacked. */
export class Sources implements Disposable {
  /** The real paths that were named. */
  readonly roots: string[] = [];
  /** Every copy that was met, in that order. */
  readonly containers: Container[] = [];
  /** The homes that were searched whole. */
  readonly homes: string[] = [];
  readonly others: { format: string; path: string }[] = [];
  readonly diagnostics: Diagnostic[] = [];
  /** Journals that have no identity. */
  unidentified = 0;
  readonly #indexes = new Map<string, Index>();
  readonly #seen = new Set<string>();
  readonly #unpacked: string[] = [];

  private constructor(
    private readonly formatOf: FormatOf,
    private readonly knownLanes?: KnownLanes,
  ) {}

  /** With no paths, the default home. */
  static async find(paths: readonly string[], formatOf: FormatOf, knownLanes?: KnownLanes): Promise<Sources> {
    const sources = new Sources(formatOf, knownLanes);
    const named = paths.length > 0 ? paths : defaultHomes();
    for (const path of named) await sources.#add(path);
    for (const split of findSplits(sources.containers)) sources.#join(split);
    if (sources.roots.length > 0) return sources;
    const hint = paths.length > 0 ? '' : '; name a Kimi home, or set KIMI_CODE_HOME';
    throw new UsageError(`nothing to read${hint}`, sources.diagnostics);
  }

  [Symbol.dispose](): void {
    for (const dir of this.#unpacked.splice(0)) remove(dir, { recursive: true, force: true });
  }

  indexOf(home: string): Fact[] {
    return this.#index(home).rows;
  }

  /** The error for a run that found no session. */
  nothingFound(): UsageError {
    return new UsageError(`no Kimi Code sessions found in ${this.roots.join(', ')}`, this.diagnostics);
  }

  /** What is read is never written to. A single file may go in a folder that was merely searched. */
  refuseOutput(output: string, kind: 'folder' | 'file' = 'folder'): void {
    const read = new Set([
      ...(kind === 'folder' ? this.roots : this.others.map(({ path }) => path)),
      ...this.containers.map(({ dir, zip }) => homeOf(zip ?? dir) ?? zip ?? dir),
    ]);
    const source = [...read].find((path) => contains(path, output));
    if (source)
      throw new UsageError(
        `the output ${output} is inside the source ${source}, which is only ever read; choose a ${kind} outside it`,
      );
  }

  async #add(named: string): Promise<void> {
    try {
      const stats = statSync(named);
      const path = realPath(named);
      this.roots.push(path);
      const enclosing = this.#enclosing(stats.isDirectory() ? path : dirname(path));
      if (stats.isFile() && /\.zip$/i.test(path)) await this.#addZip(path);
      else if (enclosing && (stats.isDirectory() || /^(?:wire\.jsonl|state\.json)$/.test(basename(path))))
        this.#visit(enclosing);
      else if (stats.isDirectory()) this.#visit(path);
      else if (!this.#isOther({ path, isNamed: true })) this.#stray(path);
    } catch (error) {
      if (!isFileFault(error)) throw error;
      const cause = errorCode(error) === 'ENOENT' ? 'does not exist' : causeOf(error);
      this.diagnostics.push(diagnostic('unreadable', resolve(named), cause));
    }
  }

  /** The container that a folder is, or lies in. */
  #enclosing(dir: string): string | undefined {
    for (let at = dir, levels = 0; levels < 5; at = dirname(at), levels++) {
      if (entryAt(join(at, 'sessions'))) return undefined;
      try {
        if (containerAt(at, [])) return at;
      } catch (error) {
        // The search from the folder that was named reports it.
        if (!isFileFault(error)) throw error;
        return undefined;
      }
    }
    return undefined;
  }

  /** `level` counts the folders below a home's `sessions`. */
  #visit(dir: string, home?: string, level = 0): void {
    if (this.#seen.has(dir)) return;
    this.#seen.add(dir);
    try {
      const placedIn = level === 2 ? home : homeOf(dir);
      const container =
        placedIn === undefined ? containerAt(dir, this.diagnostics, false) : this.#placedAt(dir, placedIn);
      if (container) {
        this.containers.push(container);
        return;
      }
      const entries = listDir(dir);
      const has = (name: string): boolean => entries.some((entry) => entry.name === name);
      if (this.#isOther({ path: dir, isNamed: this.roots.includes(dir), has })) return;
      if (has('sessions') && statSync(join(dir, 'sessions')).isDirectory()) {
        const [ours, others] = [this.containers.length, this.others.length];
        this.#visitHome(dir);
        // Another agent's `sessions` makes no home of the folder, which may have more of its files.
        if (has(INDEX_FILE) || this.containers.length > ours || this.others.length === others) return;
      }
      if (has(INDEX_FILE)) this.homes.push(dir);
      else {
        for (const entry of entries) {
          const path = join(dir, entry.name);
          // Kimi follows a link in the place of a project's folder, as to another disk.
          const isLinkedProject =
            home !== undefined &&
            level === 0 &&
            entry.name.startsWith('wd_') &&
            entry.isSymbolicLink() &&
            leadsToFolder(path);
          if ((entry.isDirectory() || isLinkedProject) && !NOT_SEARCHED.test(entry.name))
            this.#visit(path, home, level + 1);
          else if (entry.isSymbolicLink() && (home !== undefined || /\.jsonl(?:\.gz)?$/.test(entry.name)))
            this.diagnostics.push(notFollowed(path));
          else if (entry.name === JOURNAL) this.#stray(path);
          else if (entry.isFile()) this.#isOther({ path, isNamed: false });
        }
      }
    } catch (error) {
      if (!isFileFault(error)) throw error;
      // Kimi may delete a session at any moment.
      if (errorCode(error) !== 'ENOENT') this.diagnostics.push(fromError('unreadable', dir, error));
    }
  }

  /** A folder that stands where Kimi puts the sessions of that home. */
  #placedAt(dir: string, home: string): Container | undefined {
    const id = basename(dir);
    const known: Container = {
      id,
      dir,
      workDirKey: basename(dirname(dir)),
      lanes: [],
      backups: [],
      conflictCopies: [],
      indexRows: this.#index(home).byId.get(id) ?? [],
    };
    const lanes = this.knownLanes?.(known, home);
    if (lanes) return Object.assign(known, { lanes });
    const container = containerAt(dir, this.diagnostics, true);
    return container && { ...container, indexRows: known.indexRows };
  }

  #isOther(visited: Visited): boolean {
    const format = this.formatOf(visited);
    if (format !== undefined) this.others.push({ format, path: visited.path });
    return format !== undefined;
  }

  #visitHome(home: string): void {
    const [sessions, before] = [join(home, 'sessions'), this.containers.length];
    if (!entryAt(join(home, 'kimi.json'))) {
      this.homes.push(home);
      this.#visit(sessions, home);
      return;
    }
    // One message for the home says more than one for each of its journals.
    const said = this.diagnostics.length;
    this.#visit(sessions, home);
    const others = this.diagnostics.splice(said).filter(({ severity }) => severity === 'error');
    this.diagnostics.push(...others, diagnostic('python-kimi-cli', home, PYTHON_CLI));
    if (this.containers.length > before) this.homes.push(home);
  }

  #stray(path: string): void {
    this.unidentified++;
    const dir = dirname(path);
    const python = isPythonSession(dir) || /^[0-9a-f]{32}$/.test(basename(dirname(dir)));
    const why = `has no session or agent identity, because it is not at <session>/agents/<agent>/${JOURNAL}`;
    this.diagnostics.push(
      python ? diagnostic('python-kimi-cli', path, PYTHON_CLI) : diagnostic('unidentified-source', path, why),
    );
  }

  async #addZip(zip: string): Promise<void> {
    if (this.#seen.has(zip)) return;
    this.#seen.add(zip);
    const dir = makeWorkDir('kimi-asr-zip-');
    this.#unpacked.push(dir);
    try {
      const found = (await unzip(zip, dir)).map((name) => notFollowed(join(dir, name)));
      const container = containerAt(dir, found, false);
      this.diagnostics.push(...relabel({ dir, zip }, found));
      if (container?.exportManifest) this.containers.push({ ...container, zip });
      else {
        this.unidentified += [...walk(dir)].filter(({ entry }) => entry.name === JOURNAL).length;
        throw new Error(
          'is not a zip of `kimi export`: that has agents/ and a manifest.json with the session ID at its root',
        );
      }
    } catch (error) {
      this.diagnostics.push(diagnostic('bad-zip', zip, causeOf(error)));
    }
  }

  /** Puts the whole session in the place of its parts. If that fails, they stay two copies that conflict. */
  #join({ first, later }: Split): void {
    const dir = makeWorkDir('kimi-asr-joined-');
    this.#unpacked.push(dir);
    try {
      joinInto(dir, { first, later });
      const { lanes, backups, conflictCopies } = containerAt(dir, [], true) ?? first;
      const whole = { ...first, dir, lanes, backups, conflictCopies, zip: first.dir, parts: [first, ...later] };
      this.containers[this.containers.indexOf(first)] = whole;
      for (const part of later) {
        this.containers.splice(this.containers.indexOf(part), 1);
        const message = `is the later part of ${first.dir}, which was moved while Kimi had it open; the two are read as one session, and doctor --fix joins them for Kimi`;
        this.diagnostics.push(diagnostic('session-split', part.dir, message));
      }
    } catch (error) {
      if (!isFileFault(error)) throw error;
      this.diagnostics.push(fromError('unreadable', first.dir, error));
    }
  }

  #index(home: string): Index {
    return upsert(this.#indexes, home, () => {
      const rows = readIndex(home, this.diagnostics);
      const byId: Index['byId'] = new Map();
      for (const { sessionId, bytes } of rows) byId.set(sessionId, [...(byId.get(sessionId) ?? []), bytes.toString()]);
      return { rows, byId };
    });
  }
}
