// Results kept in the user's cache folder, sealed with the private key. A cache that fails costs time, nothing else.
import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { upsert } from './collections.js';
import { isFileFault, unlessFileFault } from './diagnostics.js';
import { readWhole, sha256 } from './input-file.js';
import { clearLeftovers, makeDir, replaceFile } from './output-file.js';
import { entryAt, listDir } from './paths.js';
import { keyedDigest, seal, unseal } from './private-key.js';
import { remove } from './system.js';
import { userFolder } from './user-folder.js';
import { BUILD } from './version.js';

/**
 * Changes whenever one of the files does, since no program can set `ctime` back, and with `context`.
 * Nothing for a file written so recently that a second write could get the same time, unless the files are `ours`.
 */
export function stampOf(paths: Iterable<string>, { ours = false, context = '' } = {}): string | undefined {
  // A home has tens of thousands of files, and a real digest of each one's figures would take longer than asking for them.
  let [low, high] = [1, 2];
  const mix = (word: number): void => {
    low = Math.imul(low ^ word, 0x9e3779b1) ^ (high >>> 15);
    high = Math.imul(high ^ low, 0x85ebca6b) ^ (low >>> 13);
  };
  const now = Date.now();
  for (const path of paths) {
    let stats;
    try {
      stats = lstatSync(path, MAY_BE_ABSENT);
    } catch (error) {
      if (!isFileFault(error)) throw error;
      return undefined;
    }
    if (stats && !ours && now - stats.ctimeMs < (stats.ctimeMs % 1000 === 0 ? 2000 : 20)) return undefined;
    FIGURES[0] = stats?.ino ?? -1;
    FIGURES[1] = stats?.size ?? -1;
    FIGURES[2] = stats?.mtimeMs ?? -1;
    FIGURES[3] = stats?.ctimeMs ?? -1;
    for (let at = 0; at < WORDS.length; at++) mix(WORDS[at] as number);
  }
  for (let at = 0; at < context.length; at++) mix(context.charCodeAt(at));
  return `${low} ${high}`;
}

const FIGURES = new Float64Array(4);
const WORDS = new Int32Array(FIGURES.buffer);
const MAY_BE_ABSENT = { throwIfNoEntry: false } as const;

/** A row for each session, where to go on in a long lane, and the edits that `blame` needs. */
export const CACHES_WITH_TEXT = ['rows', 'checkpoints', 'edits'] as const;
/** `facts` has what is known of files, such as that one is intact, and none of their text. */
const CACHES = [...CACHES_WITH_TEXT, 'facts'] as const;
type CacheName = (typeof CACHES)[number];

/** A cache is spread over several files, so that one session's change rewrites little. Keys begin with its ID. */
function shardOf(key: string): string {
  let hash = 0;
  for (let at = 0; at < key.length && key[at] !== '/'; at++) hash = (hash * 31 + key.charCodeAt(at)) | 0;
  return (hash & 15).toString(16);
}

/** `place` tells it from the cache's other files for that session. */
export const cacheFile = (name: CacheName, sessionId: string, place: unknown): string =>
  join(userFolder('cache'), name, `${shardOf(sessionId)}-${keyedDigest('cache', JSON.stringify(place)).slice(0, 24)}`);

const KEPT_MS = 60 * 86_400_000;
const tidied = new Set<string>();

export function writeCacheFile(path: string, pieces: Uint8Array[]): void {
  unlessFileFault(() => {
    const dir = dirname(path);
    makeDir(dir);
    // A folder that gains a file also loses its old ones, so it does not grow without end.
    if (!tidied.has(dir) && !entryAt(path)) {
      tidied.add(dir);
      removeFrom(dir, (name) => Date.now() - (entryAt(join(dir, name))?.mtimeMs ?? Infinity) > KEPT_MS);
      removeUnsealed();
    }
    replaceFile(path, pieces);
  });
}

function removeFrom(dir: string, isDoomed: (name: string) => boolean): void {
  if (!entryAt(dir)?.isDirectory()) return;
  clearLeftovers(dir);
  for (const { name } of listDir(dir)) if (isDoomed(name)) remove(join(dir, name), { recursive: true, force: true });
}

/** The caches of releases before 0.3.0 hold text from sessions in the clear. */
const removeUnsealed = (): void =>
  removeFrom(userFolder('cache'), (name) => name === 'sessions' || name.endsWith('.json'));

/** Leaves nothing of a session in the cache folder, or with no ID, nothing of any. */
export function clearCaches(sessionId?: string, names: readonly CacheName[] = CACHES): void {
  const start = sessionId === undefined ? '' : shardOf(sessionId);
  // A file that is still being written has a dot before its name, and may be of any session.
  for (const name of names)
    removeFrom(join(userFolder('cache'), name), (file) => file.startsWith(start) || file.startsWith('.'));
  removeUnsealed();
}

/** Values by keys that begin with a session's ID. */
export class Cache<Value> {
  readonly #shards = new Map<string, { path: string; entries: Map<string, Value>; isChanged: boolean }>();
  readonly #conditions: string;

  /** `place` names what the values are about. What was kept under other `conditions` is lost. */
  constructor(
    private readonly name: Exclude<CacheName, 'checkpoints'>,
    private readonly place: unknown,
    conditions?: unknown,
  ) {
    this.#conditions = sha256(JSON.stringify([BUILD, conditions]));
  }

  get(key: string): Value | undefined {
    return this.#shard(key).entries.get(key);
  }

  /** With no value, the entry goes. */
  set(key: string, value: Value | undefined): void {
    const shard = this.#shard(key);
    if (value !== undefined) shard.entries.set(key, value);
    else if (!shard.entries.delete(key)) return;
    shard.isChanged = true;
  }

  /** Forgets what has been read, for when its files are deleted. */
  unload(): void {
    this.#shards.clear();
  }

  /** Writes back what has changed, without the entries that are no longer wanted. */
  save(isWanted: (key: string) => boolean = () => true): void {
    for (const shard of this.#shards.values()) {
      for (const key of shard.entries.keys()) if (!isWanted(key)) this.set(key, undefined);
      if (shard.isChanged) writeCacheFile(shard.path, seal(JSON.stringify([...shard.entries]), this.#conditions));
      shard.isChanged = false;
    }
  }

  #shard(key: string): { path: string; entries: Map<string, Value>; isChanged: boolean } {
    return upsert(this.#shards, shardOf(key), () => {
      const path = cacheFile(this.name, key, this.place);
      const bytes = unlessFileFault(() => unseal(readWhole(path), this.#conditions));
      const entries = new Map(bytes && (JSON.parse(bytes.toString()) as [string, Value][]));
      return { path, entries, isChanged: false };
    });
  }
}

/** Answers that take a reading of some file, each kept for as long as that file is untouched. */
export class FileFacts extends Cache<[stamp: string, answer: unknown]> {
  constructor(
    place: unknown,
    private readonly isOn = true,
    name: 'facts' | 'rows' = 'facts',
  ) {
    super(name, ['facts', place]);
  }

  /** `question` is all else that the answer depends on. No answer is not kept. */
  answer<T>(key: string, path: string, question: string, find: () => T): T {
    const stamp = this.isOn ? stampOf([path], { context: question }) : undefined;
    const kept = stamp === undefined ? undefined : this.get(key);
    if (kept && kept[0] === stamp) return kept[1] as T;
    const answer = find();
    if (stamp !== undefined && answer !== undefined) this.set(key, [stamp, answer]);
    return answer;
  }
}
