// Looks for short texts in a chunk of a file, several times as fast as `Buffer.indexOf`. wasm/text-search.ts does the work.
import { loadWasm, type Constant, type Wasm } from './wasm.js';

interface Exports {
  NEEDLE: Constant;
  find: (from: number, length: number, needleLength: number, ignoredBits: number) => number;
}

/** Ignoring it makes some other bytes alike too. */
const CASE_BIT = 0x20;

export class ByteSearch {
  #length = 0;

  private constructor(private readonly wasm: Wasm<Exports>) {}

  /** Nothing where WebAssembly cannot run. */
  static create(): ByteSearch | undefined {
    const wasm = loadWasm<Exports>('text-search');
    return wasm && new ByteSearch(wasm);
  }

  /** A chunk that is read into this need not be copied. */
  get buffer(): Buffer {
    return this.wasm.input;
  }

  /** Says how much of the buffer is to be searched. */
  use(length: number): void {
    this.#length = length;
  }

  /** For a needle of 1 to 256 bytes. With `anyCase`, it may find a place in vain. */
  indexOf(needle: Buffer, from = 0, anyCase = false): number {
    const { exports, memory } = this.wasm;
    memory.set(needle, exports.NEEDLE.value);
    return exports.find(from, this.#length, needle.length, anyCase ? CASE_BIT : 0);
  }
}
