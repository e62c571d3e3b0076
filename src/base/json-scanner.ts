// Proves that a line is plain JSON and finds some of its fields, in any order and without parsing it.
// wasm/json-scanner.ts does the work.
import { isUtf8 } from 'node:buffer';
import { LF } from './input-file.js';
import { LIMITS } from './limits.js';
import { loadWasm, type Constant } from './wasm.js';

interface Exports {
  SPANS: Constant;
  addField: (parent: number, nameLength: number) => number;
  scan: (offset: number, levels: number) => number;
  hasOddEscapes: () => number;
  memoOf: (field: number) => number;
}

/** A member at a fixed path, whose value each scan finds. */
export type Field = number;

const ROOT: Field = 0;
const QUOTE = 0x22;
const MINUS = 0x2d;
const NINE = 0x39;

/**
 * A line is plain only if `parseObject` would find it sound and exact. A few such lines are not, such as one of 1 MiB
 * or one with an exponent. What is asked about fields is answered for the last line, which must have been plain.
 */
export class JsonScanner {
  readonly #wasm = loadWasm<Exports>('json-scanner');
  /** Where lines are scanned. It is empty, and no line is plain, where WebAssembly cannot run. */
  readonly buffer = this.#wasm?.input ?? Buffer.alloc(0);
  readonly #memory = this.#wasm?.memory ?? this.buffer;
  readonly #spans = new Int32Array(this.#memory.buffer, this.#wasm?.exports.SPANS.value);
  readonly #memos = new Map<number, string>();
  /** The quickest that decodes the line. */
  encoding: BufferEncoding = 'utf8';

  field(name: string, parent = ROOT): Field {
    return this.#wasm?.exports.addField(parent, this.buffer.write(name)) ?? ROOT;
  }

  isPlain(line: Buffer): boolean {
    const { length } = line;
    if (length >= this.buffer.length) return false;
    this.buffer.set(line);
    this.buffer[length] = LF;
    return this.plainLineAt(0) === length;
  }

  /** For a whole line that is in the buffer already: where its LF is, if it is plain. */
  plainLineAt(start: number): number | undefined {
    const end = this.#wasm?.exports.scan(start, LIMITS.depth) ?? 0;
    this.encoding = end > 0 ? 'latin1' : 'utf8';
    if (end > 0) return end;
    return end < 0 && isUtf8(this.buffer.subarray(start, -end)) ? -end : undefined;
  }

  /** Quick for a short string that was met lately, since that is not decoded again. */
  string(field: Field): string | undefined {
    if (!this.#wasm || !this.#isString(field)) return undefined;
    const memo = this.#wasm.exports.memoOf(field);
    if (memo >= 0) return this.#memos.get(memo);
    const text = JSON.parse(this.#memory.toString('utf8', this.#start(field), this.#end(field))) as string;
    this.#memos.set(~memo, text);
    return text;
  }

  /** The first bytes of a string as they are spelled, one character for each. */
  opening(field: Field, bytes: number): string | undefined {
    if (!this.#isString(field)) return undefined;
    const start = this.#start(field) + 1;
    return this.#memory.toString('latin1', start, Math.min(this.#end(field) - 1, start + bytes));
  }

  /** Of the line that `isPlain` was given: a string with its quotes, if it is spelled as `JSON.stringify` would. */
  literal(field: Field, line: Buffer): Buffer | undefined {
    if (!this.#isString(field) || this.#wasm?.exports.hasOddEscapes()) return undefined;
    const origin = this.buffer.byteOffset;
    return line.subarray(this.#start(field) - origin, this.#end(field) - origin);
  }

  number(field: Field): number | undefined {
    const first = this.#firstByte(field);
    if (first < MINUS || first > NINE) return undefined;
    return Number(this.#memory.toString('latin1', this.#start(field), this.#end(field)));
  }

  #isString(field: Field): boolean {
    return this.#firstByte(field) === QUOTE;
  }

  /** 0 for a field that the line lacks. */
  #firstByte(field: Field): number {
    return this.#end(field) === 0 ? 0 : (this.#memory[this.#start(field)] as number);
  }

  #start(field: Field): number {
    return this.#spans[2 * field] as number;
  }

  #end(field: Field): number {
    return this.#spans[2 * field + 1] as number;
  }
}
