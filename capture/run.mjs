// Runs scenarios against a real Kimi Code CLI and saves the sessions it writes. It needs Node 24; main.mjs starts it.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, rmdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { Context, HOME } from './context.mjs';

const KEPT = ['sessions', 'session_index.jsonl', 'workspaces.json'];
const SCENARIO_TIMEOUT_MS = 240_000;

const { values: options, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    kimi: { type: 'string' },
    'old-kimi': { type: 'string' },
    out: { type: 'string' },
    debug: { type: 'boolean' },
    scenarios: { type: 'string', default: join(import.meta.dirname, 'scenarios.mjs') },
    stage: { type: 'string' }, // Set by this script when it starts itself inside the namespaces.
  },
});
const { scenarios } = await import(pathToFileURL(resolve(options.scenarios)));
if (names.some((name) => !scenarios[name])) {
  console.error('Unknown scenario. There are:');
  for (const [name, { about }] of Object.entries(scenarios)) console.error(`  ${name}: ${about}`);
  process.exit(2);
}
const versionOf = (entry) => JSON.parse(readFileSync(join(dirname(entry), '../package.json'), 'utf8')).version;
const applies = ({ onRequest, since = '0' }) =>
  !onRequest && versionOf(options.kimi).localeCompare(since, 'en', { numeric: true }) >= 0;
if (names.length === 0) names.push(...Object.keys(scenarios).filter((name) => applies(scenarios[name])));

/** Starts this script again for one scenario, with its own network, mounts, host name and process tree. */
function isolate(name) {
  const stage = mkdtempSync(join(tmpdir(), 'capture-'));
  const flags = Object.entries({ ...options, stage }).map(([key, value]) =>
    value === true ? `--${key}` : `--${key}=${value}`,
  );
  const { status } = spawnSync(
    'unshare',
    [
      ...(process.getuid() === 0 ? [] : ['--map-root-user']),
      '--net',
      '--mount',
      '--uts',
      '--pid',
      '--kill-child',
      '--mount-proc',
      process.execPath,
      import.meta.filename,
      ...flags,
      name,
    ],
    { stdio: 'inherit' },
  );
  rmdirSync(stage);
  return status === 0;
}

/** Swaps /home for an empty one in which Node and Kimi appear under neutral paths. */
function enterSandbox(out, mounts = {}) {
  if (process.pid !== 1) throw new Error('--stage is only for use inside the namespaces');
  const run = (...args) => execFileSync(args[0], args.slice(1), { stdio: 'inherit' });
  const bind = (source, target) => {
    const staged = join(options.stage, relative('/home', target));
    mkdirSync(staged, { recursive: true });
    run('mount', '--bind', source, staged);
    return target;
  };
  const install = (entry) => {
    const version = versionOf(entry);
    const root = resolve(entry).split('/node_modules/')[0];
    return { version, entry: join(bind(root, `${HOME}/.local/kimi-${version}`), relative(root, entry)) };
  };
  run('ip', 'link', 'set', 'lo', 'up');
  run('hostname', 'devbox');
  run('mount', '-t', 'tmpfs', 'tmpfs', options.stage);
  const sandbox = {
    node: join(bind(dirname(dirname(process.execPath)), `${HOME}/.local/node`), 'bin/node'),
    kimis: { current: install(options.kimi), old: options['old-kimi'] && install(options['old-kimi']) },
    out: bind(out, '/home/out'),
  };
  for (const [target, source] of Object.entries(mounts)) bind(source, target);
  run('mount', '--rbind', options.stage, '/home');
  return sandbox;
}

async function capture(name) {
  const scenario = scenarios[name];
  const version = versionOf(options.kimi);
  const out = resolve(options.out, version, name);
  rmSync(out, { recursive: true, force: true });
  mkdirSync(out, { recursive: true });
  const context = new Context({ ...enterSandbox(out, scenario.mounts), scenario });
  await context.start();

  const timeout = new Promise((_, reject) => setTimeout(reject, SCENARIO_TIMEOUT_MS, new Error('scenario timed out')));
  const failure = await Promise.race([scenario.run(context, context.model), timeout]).then(
    () => null,
    (error) => error,
  );
  context.watchJournals();

  const { sessions, actions, rewrites, model } = context;
  const totals = { inputOther: 0, inputCacheRead: 0, inputCacheCreation: 0, output: 0 };
  for (const { tokens } of model.requests) for (const key in tokens) totals[key] += tokens[key];
  const truth = {
    scenario: name,
    about: scenario.about,
    kimiVersion: version,
    sessions,
    totals,
    actions,
    requests: model.requests,
    rewrites,
  };
  writeFileSync(join(context.out, 'truth.json'), `${JSON.stringify(truth, null, 1)}\n`);
  for (const path of KEPT) {
    if (existsSync(join(context.kimiHome, path)))
      cpSync(join(context.kimiHome, path), join(context.out, path), { recursive: true });
  }

  const unused = model.unused();
  const ok = !failure && Object.keys(unused).length === 0;
  const unscripted = model.requests.filter((request) => !request.scripted).length;
  console.log(
    `${ok ? 'ok  ' : 'FAIL'} ${version}/${name}: ${model.requests.length} requests, ${unscripted} unscripted, ${rewrites.length} rewrites`,
  );
  if (!ok) console.log(`  ${failure?.message ?? `unused replies: ${JSON.stringify(unused)}`}`);
  if (options.debug) {
    for (const { output } of context.processes) console.log(`--- process output\n${output.slice(-3000)}`);
    console.log('--- refused hosts:', ...model.refused);
  }
  return ok;
}

const results = options.stage ? [await capture(names[0])] : names.map(isolate);
process.exit(results.every(Boolean) ? 0 : 1);
