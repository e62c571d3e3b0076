import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from './files.js';

export const BIN = join(ROOT, 'dist/cli/main.js');

/** Runs the built command. `via` wraps it in another, and `node` passes flags to Node. */
export function run(args, { env, via = [], node = [], ...options } = {}) {
  const [command, ...rest] = [...via, process.execPath, ...node, BIN, ...args];
  const { status, signal, stdout, stderr } = spawnSync(command, rest, {
    encoding: 'utf8',
    env: { ...process.env, ...env },
    maxBuffer: 2 ** 28,
    timeout: 100_000,
    ...options,
  });
  expect(stderr, 'a stack trace').not.toMatch(/^\s+at .*:\d+:\d+\)?$/m);
  const result = { status: status ?? signal, stdout, stderr };
  // A failed comparison must not parse what is no JSON.
  return Object.defineProperty(result, 'json', { get: () => JSON.parse(stdout) });
}

export function start(args, { env, node = [] } = {}) {
  const child = spawn(process.execPath, [...node, BIN, ...args], { env: { ...process.env, ...env }, stdio: 'ignore' });
  return { child, exited: once(child, 'exit').then(([code, signal]) => code ?? signal) };
}
