// Runs the tests with Node's Windows build under Wine, on Linux. Usage: test-windows.mjs [--git] [arguments for vitest]
// With --git, Linux's Git stands in for Git for Windows, which is slow.
// It needs wine, binutils and micromamba. Wine has no NTFS and no virus scanner, so it shows faults and proves no absence.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, cpSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import wineGit from './wine-git.cjs';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const WORK = join(ROOT, '.cache/windows');
const [PREFIX, LOG] = [join(WORK, 'wine'), join(WORK, 'output.txt')];
const [NODE, PROJECT] = [join(PREFIX, 'drive_c/node'), join(PREFIX, 'drive_c/kimi-asr')];
const COPIED = [
  'capture',
  'dist',
  'docs',
  'examples',
  'plugin',
  'registry',
  'scripts',
  'test',
  'README.md',
  'README.zh-CN.md',
  'CHANGELOG.md',
  'vitest.config.js',
];

const env = {
  PATH: process.env.PATH,
  HOME: WORK,
  WINEPREFIX: PREFIX,
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml=',
  WINEPATH: 'C:\\node',
  LC_ALL: 'C.UTF-8',
  NO_COLOR: '1',
};
const run = (program, args, options) => execFileSync(program, args, { stdio: ['ignore', 2, 2], ...options });

function installWindows() {
  run('wine', ['wineboot', '-i'], { env, stdio: 'ignore' });
  run('wine', ['winecfg', '-v', 'win10'], { env, stdio: 'ignore' });
  // Vitest's native parts ask for one library that Wine 8 lacks.
  const [definition, library] = [
    join(WORK, 'library.def'),
    join(PREFIX, 'drive_c/windows/system32/bcryptprimitives.dll'),
  ];
  writeFileSync(definition, 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n');
  if (!existsSync(library)) run('ld', ['-m', 'i386pep', '--shared', '-e', '0', definition, '-o', library]);
  run('micromamba', [
    'create',
    '-qy',
    '-p',
    NODE,
    '--platform',
    'win-64',
    '-c',
    'conda-forge',
    'nodejs=22',
    '--no-deps',
  ]);
}

function copyProject() {
  const lockIn = (dir) =>
    existsSync(join(dir, 'package-lock.json')) && readFileSync(join(dir, 'package-lock.json'), 'utf8');
  const isInstalled = existsSync(join(PROJECT, 'node_modules')) && lockIn(PROJECT) === lockIn(ROOT);
  for (const name of [...COPIED, 'package.json', 'package-lock.json']) {
    rmSync(join(PROJECT, name), { recursive: true, force: true });
    if (existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(PROJECT, name), { recursive: true });
  }
  if (!isInstalled)
    run('npm', ['ci', '--os=win32', '--cpu=x64', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: PROJECT });
}

mkdirSync(WORK, { recursive: true });
if (!existsSync(join(NODE, 'node.exe'))) installWindows();
copyProject();

// A Windows program crashes on a pipe of Linux's, so its three streams are files.
writeFileSync(LOG, '');
const stdio = [openSync(LOG, 'r'), openSync(LOG, 'a')];
const vitest = [
  'C:\\node\\node.exe',
  'node_modules/vitest/vitest.mjs',
  'run',
  '--project',
  'test',
  ...process.argv.slice(2).filter((arg) => arg !== '--git'),
];
if (process.argv.includes('--git')) {
  Object.assign(env, { WINEPATH: 'C:\\node;C:\\git', NODE_OPTIONS: '--require C:/kimi-asr/scripts/wine-git.cjs' });
  wineGit.serve(join(PREFIX, 'drive_c')).unref();
}
const child = spawn('wine', vitest, { cwd: PROJECT, env, stdio: [...stdio, stdio[1]] });
let shown = 0;
const show = () => {
  const bytes = readFileSync(LOG);
  process.stdout.write(bytes.subarray(shown));
  shown = bytes.length;
};
const timer = setInterval(show, 1000);
[process.exitCode] = await once(child, 'exit');
clearInterval(timer);
show();
stdio.forEach((fd) => closeSync(fd));
