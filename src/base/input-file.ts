import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, openSync, readSync, type BigIntStats } from 'node:fs';
import { errorCode, FileError } from './diagnostics.js';
import { KiB, LIMITS, MiB } from './limits.js';

export const LF = 0x0a;
const CHUNK_BYTES = 256 * KiB;
const scratch = Buffer.allocUnsafeSlow(CHUNK_BYTES);

/** The first `size` bytes of a file. */
export interface Extent {
  size: number;
  sha256: string;
}

/** Where a line begins. */
export interface Position {
  /** Counted from 1. */
  number: number;
  offset: number;
}

export interface RawLine {
  number: number;
  /** Absent for a line that does not come straight from a file. */
  offset?: number;
  /** Without the LF. Empty when the line is past the limit. */
  bytes: Buffer;
  /** Reads a line that is past the limit in pieces, each valid until the next. */
  overflow?: () => Iterable<Buffer>;
}

/** Leaves lines out where they were read, which is much quicker than handing each one out. */
export interface Skipper {
  /** What to read into. The bytes of a line that is handed out last only until the next is asked for. */
  buffer: Buffer;
  /** Given where in the buffer a whole line starts, where its LF is if it is to be left out. */
  skip(start: number): number | undefined;
}

export interface LineOptions {
  /** The first line to read. */
  from?: Position;
  limit?: number;
  chunkBytes?: number;
  skipper?: Skipper;
}

export class ChangedError extends FileError {
  constructor(path: string) {
    super(path, 'kept changing while it was read; try again');
  }
}

export const sha256 = (data: string | Buffer): string => createHash('sha256').update(data).digest('hex');

/** A regular file as it was when opened: later appends are not seen, and a rename over it changes nothing. */
export class InputFile implements Disposable {
  readonly size: number;
  readonly #fd: number;
  readonly #stats: BigIntStats;

  constructor(readonly path: string) {
    try {
      // Without O_NONBLOCK, opening a FIFO would wait for a writer.
      this.#fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    } catch (error) {
      throw errorCode(error) === 'ELOOP' ? new FileError(path, 'is a symbolic link, which is not followed') : error;
    }
    this.#stats = fstatSync(this.#fd, { bigint: true });
    this.size = Number(this.#stats.size);
    if (!this.#stats.isFile()) {
      closeSync(this.#fd);
      throw new FileError(path, 'is not a regular file');
    }
  }

  [Symbol.dispose](): void {
    closeSync(this.#fd);
  }

  /** The same for two openings only if they see the same bytes. */
  get stamp(): string {
    return `${this.#stats.ino}:${this.#stats.size}:${this.#stats.ctimeNs}`;
  }

  /** Whether anything wrote to the file since it was opened. */
  get touched(): boolean {
    const now = fstatSync(this.#fd, { bigint: true });
    return now.ctimeNs !== this.#stats.ctimeNs || now.size !== this.#stats.size;
  }

  read(start: number, end: number, into: Buffer = Buffer.allocUnsafe(end - start)): Buffer {
    for (let at = start; at < end;) {
      const count = readSync(this.#fd, into, at - start, end - at, at);
      if (count === 0) throw new ChangedError(this.path);
      at += count;
    }
    return into.subarray(0, end - start);
  }

  /** Chunks share one buffer: each is valid until the next read of any file. */
  *chunks(start = 0, end = this.size, overlap = 0, into: Buffer = scratch): Generator<Buffer> {
    for (let at = start; at < end; at += CHUNK_BYTES - overlap) {
      yield this.read(at, Math.min(at + CHUNK_BYTES, end), into);
    }
  }

  extent(size = this.size): Extent {
    const hash = createHash('sha256');
    for (const chunk of this.chunks(0, size)) hash.update(chunk);
    return { size, sha256: hash.digest('hex') };
  }

  /** The digests of several beginnings of the file, by their size, in one reading. */
  digestsAt(sizes: readonly number[]): Map<number, string> {
    const [hash, digests] = [createHash('sha256'), new Map<number, string>()];
    let at = 0;
    for (const size of sizes.filter((each) => each <= this.size).sort((a, b) => a - b)) {
      for (const chunk of this.chunks(at, size)) hash.update(chunk);
      digests.set((at = size), hash.copy().digest('hex'));
    }
    return digests;
  }

  startsWith(prefix: Extent): boolean {
    return this.size >= prefix.size && this.extent(prefix.size).sha256 === prefix.sha256;
  }

  /** The size up to and including the last LF. */
  committedSize(): number {
    return this.#lastIndexOf('\n', 0, this.size) + 1;
  }

  /** The offset of the last whole line that holds a text, looking no further back than `from`. */
  lastLineWith(text: string, from = 0): number | undefined {
    const found = this.#lastIndexOf(text, from, this.committedSize());
    return found < 0 ? undefined : this.#lastIndexOf('\n', 0, found) + 1;
  }

  #lastIndexOf(text: string, from: number, end: number): number {
    for (let step = 4 * KiB; end > from; step = CHUNK_BYTES) {
      const start = Math.max(from, end - step);
      const at = this.read(start, end, scratch).lastIndexOf(text);
      if (at >= 0) return start + at;
      end = start === from ? from : start + text.length - 1;
    }
    return -1;
  }

  /** The lines that an LF ends. Split on the byte, because `readline` also splits at U+2028. */
  *lines({
    from: first,
    limit = LIMITS.lineBytes,
    chunkBytes = CHUNK_BYTES,
    skipper,
  }: LineOptions = {}): Generator<RawLine> {
    const step = Math.min(chunkBytes, limit, skipper?.buffer.length ?? Infinity);
    let number = (first?.number ?? 1) - 1;
    for (let position = first?.offset ?? 0; position < this.size;) {
      const chunk = this.read(position, Math.min(position + step, this.size), skipper?.buffer);
      const block = chunk.subarray(0, chunk.lastIndexOf(LF) + 1);
      for (let from = 0, end; from < block.length; from = end + 1) {
        number++;
        end = skipper?.skip(from);
        if (end !== undefined) continue;
        end = block.indexOf(LF, from);
        yield { number, offset: position + from, bytes: block.subarray(from, end) };
      }
      position += block.length;
      if (block.length > 0) continue;

      // A long line is measured before it is held, so that one past the limit costs no memory.
      const [start, end] = [position, this.#nextLf(position + chunk.length)];
      if (end < 0) return;
      yield end - start > limit
        ? { number: ++number, offset: start, bytes: Buffer.alloc(0), overflow: () => this.chunks(start, end) }
        : { number: ++number, offset: start, bytes: this.read(start, end) };
      position = end + 1;
    }
  }

  #nextLf(position: number): number {
    for (const chunk of this.chunks(position)) {
      const lf = chunk.indexOf(LF);
      if (lf >= 0) return position + lf;
      position += chunk.length;
    }
    return -1;
  }
}

export function readWhole(path: string, limit: number = LIMITS.lineBytes): Buffer {
  using file = new InputFile(path);
  if (file.size > limit) throw new FileError(path, `is larger than the limit of ${limit / MiB} MiB`);
  return file.read(0, file.size);
}

export function extentOf(path: string): Extent {
  using file = new InputFile(path);
  return file.extent();
}

export function fileStartsWith(path: string, prefix: Extent): boolean {
  using file = new InputFile(path);
  return file.startsWith(prefix);
}

export const withoutBom = (bytes: Buffer): Buffer =>
  bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
