import { createHash, randomUUID } from 'node:crypto';
import { closeSync, fdatasync, fsyncSync, mkdirSync, mkdtempSync, openSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Extent } from './input-file.js';
import { KiB, MiB } from './limits.js';
import { entryAt, listDir } from './paths.js';
import { isRunning } from './process.js';
import { IS_WINDOWS, remove, rename } from './system.js';

const BUFFER_BYTES = 256 * KiB;
const FLUSH_BYTES = 16 * MiB;
const spareBuffers: Buffer[] = [];
const TEMPORARY = '.kimi-asr-';

export function makeDir(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Removes from a folder what a run of ours left when it was killed. Such a name is the prefix and a process ID. */
export function clearLeftovers(dir: string, prefix = TEMPORARY): void {
  for (const { name } of listDir(dir)) {
    if (!name.startsWith(prefix)) continue;
    const pid = Number(/^(\d+)-/.exec(name.slice(prefix.length))?.[1]);
    const isOwn = entryAt(join(dir, name))?.uid === (process.getuid?.() ?? 0);
    if (pid > 0 && isOwn && !isRunning(pid)) remove(join(dir, name), { recursive: true, force: true });
  }
}

/** A private folder for this run, which the caller removes. */
export function makeWorkDir(prefix: string, parent = tmpdir()): string {
  clearLeftovers(parent, prefix);
  return mkdtempSync(join(parent, `${prefix}${process.pid}-`));
}

/** A new private file under a temporary name, hashed as it is written, and removed unless it is finished. */
export class OutputFile implements Disposable {
  readonly path: string;
  readonly #fd: number;
  readonly #hash = createHash('sha256');
  readonly #buffer = spareBuffers.pop() ?? Buffer.allocUnsafeSlow(BUFFER_BYTES);
  #used = 0;
  #size = 0;
  #finished = false;

  /** With `willBeFlushed`, the disk is asked to begin on a long file while it is still being written. */
  constructor(
    dir: string,
    private readonly willBeFlushed = false,
  ) {
    this.path = join(dir, `${TEMPORARY}${process.pid}-${randomUUID()}.tmp`);
    this.#fd = openSync(this.path, 'wx', 0o600);
  }

  write(data: string | Uint8Array): void {
    const most = typeof data === 'string' ? data.length * 3 : data.length;
    if (this.#used + most > BUFFER_BYTES) this.#flush();
    if (most >= BUFFER_BYTES) this.#put(typeof data === 'string' ? Buffer.from(data) : data);
    else if (typeof data === 'string') this.#used += this.#buffer.write(data, this.#used);
    else {
      this.#buffer.set(data, this.#used);
      this.#used += data.length;
    }
  }

  /** Writes out what is buffered. The file is removed on disposal unless `keep` or `moveTo` follows. */
  end(): Extent {
    this.#flush();
    return { size: this.#size, sha256: this.#hash.copy().digest('hex') };
  }

  keep(): void {
    this.#finished = true;
  }

  moveTo(target: string, { durable = false } = {}): void {
    this.#flush();
    if (durable) fsyncSync(this.#fd);
    rename(this.path, target);
    this.keep();
  }

  [Symbol.dispose](): void {
    closeSync(this.#fd);
    spareBuffers.push(this.#buffer);
    if (!this.#finished) remove(this.path, { force: true });
  }

  #flush(): void {
    this.#put(this.#buffer.subarray(0, this.#used));
    this.#used = 0;
  }

  #put(bytes: Uint8Array): void {
    this.#hash.update(bytes);
    for (let at = 0; at < bytes.length;) at += writeSync(this.#fd, bytes, at);
    const hasCrossed = (this.#size % FLUSH_BYTES) + bytes.length >= FLUSH_BYTES;
    if (hasCrossed && this.willBeFlushed) fdatasync(this.#fd, () => undefined);
    this.#size += bytes.length;
  }
}

/** Readers see the old content or the new, never a part. */
export function replaceFile(
  path: string,
  data: string | Buffer | Iterable<string | Uint8Array>,
  { via = dirname(path), durable = false } = {},
): void {
  using file = new OutputFile(via);
  for (const piece of typeof data === 'string' || Buffer.isBuffer(data) ? [data] : data) file.write(piece);
  file.moveTo(path, { durable });
}

/** As `replaceFile`, but it fails with `EEXIST` where anything has that name. */
export function createFile(path: string, pieces: Iterable<string>): void {
  using file = new OutputFile(dirname(path));
  for (const piece of pieces) file.write(piece);
  // A rename would replace what is there, so the name is claimed first.
  closeSync(openSync(path, 'wx', 0o600));
  try {
    file.moveTo(path);
  } catch (error) {
    remove(path);
    throw error;
  }
}

/** Forces a file, or a folder's entries, to the disk. Windows cannot do so for a folder. */
export function syncToDisk(path: string, kind: 'file' | 'folder' = 'file'): void {
  if (kind === 'folder' && IS_WINDOWS) return;
  const fd = openSync(path, kind === 'file' ? 'r+' : 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
