// Installs a Kimi Code release and captures scenarios with it.
// Usage: main.mjs <version> [--scenarios <file>] [--out <dir>] [--old <version>] [--debug] [scenario...]
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { CACHE, installKimi, installNode } from './install.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    scenarios: { type: 'string' },
    out: { type: 'string', default: join(CACHE, 'captures') },
    old: { type: 'string' },
    debug: { type: 'boolean' },
  },
});
const [version, ...names] = positionals;
if (!/^\d+\.\d+\.\d+/.test(version ?? '')) {
  console.error(
    'usage: npm run capture -- <Kimi Code version> [--old <version>] [--out <dir>] [--debug] [scenario...]',
  );
  process.exit(2);
}

const { old, ...passed } = values;
const options = { ...passed, kimi: installKimi(version), ...(old && { 'old-kimi': installKimi(old) }) };
const flags = Object.entries(options).map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
const script = fileURLToPath(new URL('run.mjs', import.meta.url));
process.exit(spawnSync(installNode(), [script, ...flags, ...names], { stdio: 'inherit' }).status ?? 1);
