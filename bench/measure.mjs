// Times whole processes, and keeps the benchmark's homes and its rival in .cache/bench.
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const WORK = here('../.cache/bench');
export const remove = (path) => rmSync(path, { recursive: true, force: true });

// A variable that slows Node's start would bend the ratios, so none is passed on.
const ENV = {
  PATH: process.env.PATH,
  HOME: WORK,
  XDG_CACHE_HOME: join(WORK, 'cache'),
  XDG_STATE_HOME: join(WORK, 'state'),
  XDG_CONFIG_HOME: join(WORK, 'config'),
};

/** Wall time in seconds, and what it printed. */
export function time(command, args, env, input) {
  // What an earlier run left to write back must not slow this one.
  spawnSync('sync');
  const started = performance.now();
  const options = {
    env: { ...ENV, ...env },
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
    input,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  };
  const { status, output } = spawnSync(command, args, options);
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed:\n${output?.[2]}`);
  return { seconds: (performance.now() - started) / 1000, stdout: output[1], megabytes: Number(output[3]) / 1e6 };
}

/** Also gives the peak resident memory, of all threads together. */
export const kimiAsrWith = ({ env, input }, ...args) =>
  time(process.execPath, ['-r', here('peak.cjs'), here('../dist/cli/main.js'), ...args], env, input);

export const kimiAsr = (...args) => kimiAsrWith({}, ...args);

/** A home from make-home.mjs, with the totals that it must give. */
export function home(...args) {
  const dir = join(WORK, ['home', ...args].join('-'));
  if (!existsSync(`${dir}.json`)) {
    remove(dir);
    writeFileSync(`${dir}.json`, execFileSync(process.execPath, [here('make-home.mjs'), dir, ...args.map(String)]));
  }
  const discard = () => [dir, `${dir}.json`].forEach(remove);
  return { dir, discard, ...JSON.parse(readFileSync(`${dir}.json`, 'utf8')) };
}

/** ccusage's native program, without the Node script that starts it. */
export function installCcusage(version) {
  const prefix = join(WORK, `ccusage-${version}`);
  const builds = join(prefix, 'node_modules/@ccusage');
  const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error', '--prefix', prefix];
  if (!existsSync(builds))
    execFileSync('npm', ['install', ...flags, `ccusage@${version}`], { stdio: ['ignore', 2, 2] });
  const program = join(builds, readdirSync(builds)[0], 'bin/ccusage');
  chmodSync(program, 0o755);
  return program;
}
