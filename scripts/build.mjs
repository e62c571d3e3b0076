// Installs what is missing and compiles src/ into dist/. With --if-needed, only if a source has changed.
import { execFileSync, execSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const PAGE = 'render/page';
const BIN = 'dist/cli/main.js';
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// npm would report success, and leave a link to a clone that it has deleted.
const { npm_config_global: isGlobal, npm_config_install_links: copiesLinks } = process.env;
if (isGlobal === 'true' && copiesLinks !== 'true' && basename(process.cwd()).startsWith('git-clone')) {
  console.error('To install kimi-asr globally from Git, add --install-links.');
  process.exit(1);
}

if (!['typescript', 'assemblyscript'].every((name) => existsSync(`node_modules/${name}`))) {
  // `npm install --global` hands its setting down to this script.
  const flags = '--global=false --include=dev --ignore-scripts --no-audit --no-fund';
  execSync(`npm ci ${flags}`, { stdio: ['ignore', 2, 2] });
}

const filesIn = (dir) => readdirSync(dir, { recursive: true }).map((path) => join(dir, path));
const sources = ['tsconfig.json', ...filesIn('src'), ...filesIn('wasm')];
const built = changedAt(`dist/${PAGE}/page.css`);
if (!process.argv.includes('--if-needed') || sources.some((path) => changedAt(path) >= built)) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  rmSync('dist', { recursive: true, force: true });
  for (const project of ['.', `src/${PAGE}/browser`]) {
    try {
      execFileSync(process.execPath, [tsc, '-p', project], { stdio: ['ignore', 2, 2] });
    } catch {
      process.exit(1);
    }
  }
  await (await import('./build-wasm.mjs')).buildWasm();
  writeFileSync('dist/build.json', JSON.stringify((await import('./build-digests.mjs')).buildDigests('dist')));
  (await import('./build-types.mjs')).buildTypes('dist');
  await (await import('./pack-modules.mjs')).packModules();
  chmodSync(BIN, 0o755);
  mkdirSync('dist/chunks/browser');
  for (const name of ['common.js', 'page.js'])
    copyFileSync(`dist/${PAGE}/browser/${name}`, `dist/chunks/browser/${name}`);
  for (const dir of ['chunks', PAGE]) copyFileSync(`src/${PAGE}/page.css`, `dist/${dir}/page.css`);
}
