// Compiles each AssemblyScript file of wasm/ into dist/. The compiler is plain JavaScript, and needs no toolchain.
import { readdirSync } from 'node:fs';
import asc from 'assemblyscript/asc';

const FLAGS = '-O3 --enable simd --runtime stub --noAssert --use abort='.split(' ');

export async function buildWasm() {
  for (const name of readdirSync('wasm')) {
    const target = `dist/${name.replace(/\.ts$/, '.wasm')}`;
    const { error } = await asc.main([`wasm/${name}`, '--outFile', target, ...FLAGS], { stderr: process.stderr });
    if (error) throw error;
  }
}
