// Fetches what a capture needs into .cache: Kimi Code from npm, and Node 24 from conda-forge if this Node is older.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CACHE = fileURLToPath(new URL('../.cache', import.meta.url));

function run(command, ...args) {
  try {
    execFileSync(command, args, { stdio: ['ignore', 2, 2] });
  } catch (error) {
    console.error(error.code === 'ENOENT' ? `${command} is not installed; see docs/releases.md` : error.message);
    process.exit(1);
  }
}

/** The path of a Node that can run Kimi Code. */
export function installNode() {
  if (parseInt(process.versions.node) >= 24) return process.execPath;
  const prefix = join(CACHE, 'node-24');
  const node = join(prefix, 'bin/node');
  if (!existsSync(node)) run('micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'nodejs=24');
  return node;
}

/** Installs a package from npm into a folder of its own, unless that has `file` already. Returns the folder. */
export function installPackage(folder, spec, file) {
  const prefix = join(CACHE, folder);
  const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error', '--prefix', prefix];
  if (!existsSync(join(prefix, file))) run('npm', 'install', ...flags, spec);
  return prefix;
}

/** The path of that release's entry point. */
export function installKimi(version) {
  const entry = 'node_modules/@moonshot-ai/kimi-code/dist/main.mjs';
  return join(installPackage(`kimi-${version}`, `@moonshot-ai/kimi-code@${version}`, entry), entry);
}
