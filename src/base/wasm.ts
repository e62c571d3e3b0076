// Loads a module that the build compiled from wasm/.
import { readFileSync } from 'node:fs';

interface Engine {
  validate(code: Uint8Array): boolean;
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object) => { exports: unknown };
}

export interface Constant {
  value: number;
}

/** What each of our modules exports. Its memory never grows. */
interface Common {
  memory: { buffer: ArrayBuffer };
  INPUT: Constant;
  CAPACITY: Constant;
}

export interface Wasm<Exports> {
  exports: Exports;
  memory: Buffer;
  /** Where it takes its input. */
  input: Buffer;
}

/** Nothing where it cannot run: with `--jitless`, without SIMD, or under a tight limit on address space. */
export function loadWasm<Exports>(name: string): Wasm<Exports> | undefined {
  const engine = (globalThis as { WebAssembly?: Engine }).WebAssembly;
  const code = readFileSync(new URL(`../${name}.wasm`, import.meta.url));
  if (!engine?.validate(code)) return undefined;
  try {
    const exports = new engine.Instance(new engine.Module(code)).exports as Exports & Common;
    const memory = Buffer.from(exports.memory.buffer);
    return { exports, memory, input: memory.subarray(exports.INPUT.value).subarray(0, exports.CAPACITY.value) };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
