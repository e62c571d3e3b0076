// Results kept in the user's cache folder, each valid while the files behind it are untouched.
import { lstatSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isFileFault, unlessFileFault } from './diagnostics.js';
import { LF, readWhole, sha256 } from './input-file.js';
import { clearLeftovers, makeDir, replaceFile } from './output-file.js';
import { entryAt, listDir, userFolder } from './paths.js';
import { BUILD } from './version.js';

/**
 * Changes whenever one of the files does: no program can set `ctime` back.
 * Nothing for a file written so recently that a second write could get the same time, unless the files are `ours`.
 */
export function stampOf(paths: Iterable<string>, { ours = false } = {}): string | undefined {
  let stamp = '';
  for (const path of paths) {
    let stats;
    try {
      stats = lstatSync(path, { throwIfNoEntry: false });
    } catch (error) {
      if (!isFileFault(error)) throw error;
      return undefined;
    }
    if (stats && !ours && Date.now() - stats.ctimeMs < (stats.ctimeMs % 1000 === 0 ? 2000 : 20)) return undefined;
    stamp += stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs} ` : '- ';
  }
  return stamp;
}

interface Entry<Value> {
  stamp: string;
  value: Value;
}

export class Cache<Value> {
  readonly #path: string;
  readonly #entries: Map<string, Entry<Value>>;
  #changed = false;

  /** `scope` tells caches of one kind apart: what was read, and all else that the values depend on. */
  constructor(kind: string, scope: unknown) {
    this.#path = join(userFolder('cache'), `${kind}-${sha256(JSON.stringify(scope)).slice(0, 24)}.json`);
    this.#entries = new Map(load<Value>(this.#path));
  }

  get(key: string, stamp: string | undefined): Value | undefined {
    const entry = this.#entries.get(key);
    return entry?.stamp === stamp ? entry?.value : undefined;
  }

  set(key: string, stamp: string | undefined, value: Value): void {
    if (stamp === undefined) return;
    this.#entries.set(key, { stamp, value });
    this.#changed = true;
  }

  /** Writes the cache back, without the entries whose source is gone. */
  save(wanted: (key: string) => boolean): void {
    const kept = [...this.#entries].filter(([key]) => wanted(key));
    if (!this.#changed && kept.length === this.#entries.size) return;
    // A cache that cannot be written costs time, nothing else.
    unlessFileFault(() => store(this.#path, kept));
  }
}

/** Takes out of every cache, whatever was read to fill it, the entries of these sessions. A key begins with the ID. */
export function evictFromCaches(ids: readonly string[]): void {
  const dir = userFolder('cache');
  if (ids.length === 0 || !entryAt(dir)?.isDirectory()) return;
  clearLeftovers(dir);
  const doomed = new Set(ids);
  for (const { name } of listDir(dir).filter((entry) => entry.isFile() && entry.name.endsWith('.json'))) {
    const path = join(dir, name);
    const entries = load(path);
    const kept = entries.filter(([key]) => !doomed.has(key.split('/', 1)[0] as string));
    // One that this release cannot read may still hold the session.
    if (kept.length === 0) rmSync(path, { force: true });
    else if (kept.length < entries.length) store(path, kept);
  }
}

const sessionPrefix = (id: string): string => sha256(`kimi-asr cache\n${id}`).slice(0, 16);

/** A file of its own for something large about one session. */
export const sessionCacheFile = (id: string, place: unknown): string =>
  join(userFolder('cache'), 'sessions', `${sessionPrefix(id)}-${sha256(JSON.stringify(place)).slice(0, 16)}`);

/** Leaves nothing of a session in the cache folder. */
export function forgetInCaches(id: string): void {
  evictFromCaches([id]);
  const dir = dirname(sessionCacheFile(id, ''));
  for (const { name } of entryAt(dir) ? listDir(dir) : [])
    if (name.startsWith(sessionPrefix(id))) rmSync(join(dir, name), { force: true });
}

function store(path: string, entries: unknown): void {
  const body = JSON.stringify(entries);
  makeDir(dirname(path));
  replaceFile(path, `${seal(body)}\n${body}`);
}

function load<Value>(path: string): [key: string, entry: Entry<Value>][] {
  try {
    const bytes = readWhole(path);
    const body = bytes.subarray(bytes.indexOf(LF) + 1);
    const sealed = bytes.toString('latin1', 0, bytes.indexOf(LF)) === seal(body);
    return sealed ? (JSON.parse(body.toString()) as [string, Entry<Value>][]) : [];
  } catch (error) {
    if (isFileFault(error)) return [];
    throw error;
  }
}

const seal = (body: string | Buffer): string => `${BUILD} ${sha256(body)}`;
