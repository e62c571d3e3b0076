// Forces files to the disk in the background, so that the waiting for it goes on beside other work.
import { closeSync, fsync, openSync } from 'node:fs';
import { promisify } from 'node:util';
import { upsert } from './collections.js';
import { entryAt } from './paths.js';
import { IS_WINDOWS } from './system.js';

/** As many as Node has threads for such calls. */
const AT_ONCE = 4;

export class Flusher implements AsyncDisposable {
  readonly #started = new Map<string, Promise<void>>();
  readonly #lanes: Promise<unknown>[] = Array.from({ length: AT_ONCE }, () => Promise.resolve());
  #count = 0;
  #isStopped = false;

  /** The file must not change from now on, since it is flushed only once. */
  start(path: string): Promise<void> {
    return upsert(this.#started, path, () => this.#enqueue(path, 'file'));
  }

  async files(paths: Iterable<string>): Promise<void> {
    await Promise.all(Array.from(paths, (path) => this.start(path)));
  }

  async folders(paths: Iterable<string>): Promise<void> {
    await Promise.all(Array.from(new Set(paths), (path) => this.#enqueue(path, 'folder')));
  }

  /** Notes that a flushed file has got another name. */
  renamed(from: string, to: string): void {
    this.#started.delete(from);
    this.#started.set(to, Promise.resolve());
  }

  /** Waits until its files are closed. Windows would not let the next run replace one that is open. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#isStopped = true;
    await Promise.all(this.#lanes);
  }

  #enqueue(path: string, kind: 'file' | 'folder'): Promise<void> {
    const lane = this.#count++ % AT_ONCE;
    const done = (this.#lanes[lane] as Promise<unknown>).then(async () => {
      const fd = this.#isStopped ? undefined : openToFlush(path, kind);
      if (fd === undefined) return;
      await promisify(fsync)(fd).finally(() => closeSync(fd));
    });
    // Whoever waits for this file is told of a failure.
    this.#lanes[lane] = done.catch(() => undefined);
    return done;
  }
}

/** Nothing for what is not there, which is for its reader to report, or for a folder on Windows, which cannot flush one. */
function openToFlush(path: string, kind: 'file' | 'folder'): number | undefined {
  const stats = entryAt(path);
  if (!(kind === 'file' ? stats?.isFile() : stats?.isDirectory() && !IS_WINDOWS)) return undefined;
  return openSync(path, IS_WINDOWS ? 'r+' : 'r');
}
