// Runs a CommonJS file of ours from V8's compiled code, which is kept in the cache folder. That saves as much time as
// Node takes to start. Without the compiled code the file runs all the same.
import type { Script } from 'node:vm';
import { userFolder } from './user-folder.js';

// An `import` would also load all that these modules offer only on demand.
const { createHash } = process.getBuiltinModule('node:crypto');
const fs = process.getBuiltinModule('node:fs');
const path = process.getBuiltinModule('node:path');
const vm = process.getBuiltinModule('node:vm');

const DIGEST_BYTES = 32;

const asFunction = (source: Buffer): string => `(function(exports,require,__filename){${source.toString()}\n})`;
const codeFile = (file: string): string =>
  path.join(userFolder('cache'), 'code', `${path.basename(file)}-${process.version}`);

/** V8 checks only the length of the source, and crashes on code that is damaged. */
const digestOf = (source: Buffer, code: Buffer): Buffer => createHash('sha256').update(source).update(code).digest();

function compile(file: string): Script {
  const source = fs.readFileSync(file);
  let cachedData: Buffer | undefined;
  try {
    // Code that another user has written must not run.
    const isOwn = fs.statSync(codeFile(file)).uid === (process.getuid?.() ?? 0);
    const kept = isOwn ? fs.readFileSync(codeFile(file)) : Buffer.alloc(0);
    const code = kept.subarray(DIGEST_BYTES);
    if (digestOf(source, code).equals(kept.subarray(0, DIGEST_BYTES))) cachedData = code;
  } catch {
    // A cache that fails costs time, nothing else.
  }
  return new vm.Script(asFunction(source), { filename: file, cachedData });
}

/** Gives the file's exports. */
export function runScript(file: string): unknown {
  const exports = {};
  const require = process.getBuiltinModule('node:module').createRequire(file);
  (compile(file).runInThisContext() as (...args: unknown[]) => void)(exports, require, file);
  return exports;
}

/** The file in which `runScript` looks for the compiled code, and its bytes. Nothing if they are there already. */
export function missingCode(file: string): { path: string; pieces: Buffer[] } | undefined {
  if (compile(file).cachedDataRejected === false) return undefined;
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  const source = fs.readFileSync(file);
  // Otherwise a function is compiled only when it is called. Another name keeps V8 from reusing what it has just made.
  setFlagsFromString('--no-lazy');
  const script = new vm.Script(asFunction(source), { filename: path.basename(file) });
  setFlagsFromString('--lazy');
  const code = script.createCachedData();
  return { path: codeFile(file), pieces: [digestOf(source, code), code] };
}
