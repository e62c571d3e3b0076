// A stream's file while it is written: plain or compressed, new or going on from the start of an earlier one.
import { isFileFault } from '../base/diagnostics.js';
import { gzipMember, MEMBER_BYTES } from '../base/gzip.js';
import { InputFile, type Extent } from '../base/input-file.js';
import type { OutputFile } from '../base/output-file.js';
import { entryAt } from '../base/paths.js';
import type { StoredStream } from './manifest.js';
import { stagedPath } from './staging.js';
import type { Store } from './store.js';

/** How far a stream was written. */
export interface StreamMark {
  written: Extent;
  /** Text that did not yet fill a member. */
  pending: Uint8Array;
}

export type StagedStream = Pick<StoredStream, 'path' | 'sha256' | 'size' | 'compressed'>;

export class StreamFile implements Disposable {
  readonly #file: OutputFile;
  /** Members end at fixed offsets of the text, so a stream that grew has the same bytes as one written at once. */
  readonly #member?: Buffer;
  #used = 0;

  constructor(
    private readonly store: Store,
    compress = false,
  ) {
    this.#file = store.stage();
    if (compress) this.#member = Buffer.allocUnsafe(MEMBER_BYTES);
  }

  /** Begins with the earlier file up to the mark. Returns whether that file has what the mark says. */
  continueFrom(path: string, { written, pending }: StreamMark): boolean {
    let earlier: InputFile;
    try {
      earlier = new InputFile(path);
    } catch (error) {
      if (isFileFault(error)) return false;
      throw error;
    }
    using _closing = earlier;
    if (earlier.size < written.size) return false;
    for (const chunk of earlier.chunks(0, written.size)) this.#file.write(chunk);
    if (this.#file.end().sha256 !== written.sha256) return false;
    this.write(pending);
    return true;
  }

  write(data: string | Uint8Array): void {
    const member = this.#member;
    if (!member) {
      this.#file.write(data);
      return;
    }
    const bytes = typeof data === 'string' ? Buffer.from(data) : data;
    for (let at = 0; at < bytes.length;) {
      const piece = bytes.subarray(at, at + member.length - this.#used);
      member.set(piece, this.#used);
      [at, this.#used] = [at + piece.length, this.#used + piece.length];
      if (this.#used === member.length) this.#endMember();
    }
  }

  mark(): StreamMark {
    return { written: this.#file.end(), pending: new Uint8Array(this.#member?.subarray(0, this.#used) ?? []) };
  }

  /** Leaves the file in the staging folder. */
  finish(): StagedStream {
    if (this.#used > 0) this.#endMember();
    const { size, sha256 } = this.#file.end();
    const target = this.store.locate(stagedPath(sha256));
    // The manifest of a commit that was cut short may name the file that this one replaces.
    this.#file.moveTo(target, { durable: entryAt(target) !== undefined });
    return { path: stagedPath(sha256), sha256, size, compressed: this.#member && true };
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
  }

  #endMember(): void {
    if (this.#member) this.#file.write(gzipMember(this.#member.subarray(0, this.#used)));
    this.#used = 0;
  }
}
