// Proves that a line is plain JSON and finds some of its fields, in any order and without parsing it.
// wasm/json-scanner.ts does the work.
import { isUtf8 } from 'node:buffer';
import { LIMITS } from './limits.js';
import { loadWasm, type Constant } from './wasm.js';

interface Exports {
  SPANS: Constant;
  addField: (parent: number, nameLength: number) => number;
  scan: (length: number, levels: number) => number;
}

/** A member at a fixed path, whose value each scan finds. */
export type Field = number;

const ROOT: Field = 0;
const [REFUSED, ASCII] = [0, 1];
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

export class JsonScanner {
  readonly #wasm = loadWasm<Exports>('json-scanner');
  readonly #memory = this.#wasm?.memory ?? Buffer.alloc(0);
  readonly #spans = new Int32Array(this.#memory.buffer, this.#wasm?.exports.SPANS.value);
  #isAscii = false;

  field(name: string, parent = ROOT): Field {
    return this.#wasm?.exports.addField(parent, this.#wasm.input.write(name)) ?? ROOT;
  }

  /**
   * Yes only for an object that `parseObject` would find sound and exact. It also says no to a little that is, such as
   * a line over 1 MiB or a number with an exponent. After a yes, the other methods tell of these bytes.
   */
  isPlain(bytes: Buffer): boolean {
    const wasm = this.#wasm;
    if (!wasm || bytes.length > wasm.input.length) return false;
    wasm.input.set(bytes);
    const verdict = wasm.exports.scan(bytes.length, LIMITS.depth);
    this.#isAscii = verdict === ASCII;
    return this.#isAscii || (verdict !== REFUSED && isUtf8(bytes));
  }

  /** The quickest that decodes them. */
  get encoding(): BufferEncoding {
    return this.#isAscii ? 'latin1' : 'utf8';
  }

  /** Whether the field is this string, and spelled in ASCII without escapes. */
  is(field: Field, text: string): boolean {
    const memory = this.#memory;
    const start = this.#start(field) + 1;
    if (this.#end(field) !== start + text.length + 1 || memory[start - 1] !== QUOTE) return false;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (memory[start + at] !== code || code === BACKSLASH || code > 0x7f) return false;
    }
    return true;
  }

  /** The first bytes of a string as they are spelled, escapes and all. */
  spelling(field: Field, most = Infinity): string | undefined {
    const start = this.#start(field) + 1;
    if (start === 1 || this.#memory[start - 1] !== QUOTE) return undefined;
    return this.#memory.toString('latin1', start, Math.min(this.#end(field) - 1, start + most));
  }

  number(field: Field): number | undefined {
    const [start, end] = [this.#start(field), this.#end(field)];
    // Any other value has a quote, a bracket or letters.
    const value = start === end ? NaN : Number(this.#memory.toString('latin1', start, end));
    return Number.isNaN(value) ? undefined : value;
  }

  #start(field: Field): number {
    return this.#spans[2 * field] as number;
  }

  #end(field: Field): number {
    return this.#spans[2 * field + 1] as number;
  }
}
