// No Git for Windows can be installed under Wine, so calls to `git` go to Linux's, by way of files in C:\git.
// Every Windows process preloads this file. It starts itself in Git's place, and `serve` answers from Linux.
const processes = require('node:child_process');
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { join } = require('node:path');

const FOLDER = 'C:\\git';

function divert() {
  for (const name of ['spawn', 'spawnSync', 'execFileSync']) {
    const start = processes[name];
    processes[name] = (program, args, ...rest) =>
      program === 'git' || program === join(FOLDER, 'git.exe')
        ? start(process.execPath, [__filename, ...args], ...rest)
        : start(program, args, ...rest);
  }
  syncBuiltinESMExports();
}

/** A file is whole by the time that it has its name. */
function post(path, value) {
  fs.writeFileSync(`${path}.part`, JSON.stringify(value));
  fs.renameSync(`${path}.part`, path);
}

async function ask() {
  const call = join(FOLDER, require('node:crypto').randomUUID());
  const input = await require('node:stream/consumers').text(process.stdin);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => /^GIT_|^LC_ALL$/.test(name)));
  post(`${call}.call`, { args: process.argv.slice(2), cwd: process.cwd(), env, input });
  while (!fs.existsSync(`${call}.answer`)) await require('node:timers/promises').setTimeout(20);
  const { stdout, stderr, status } = JSON.parse(fs.readFileSync(`${call}.answer`, 'utf8'));
  fs.rmSync(`${call}.answer`);
  process.stdout.write(Buffer.from(stdout, 'latin1'));
  process.stderr.write(Buffer.from(stderr, 'latin1'));
  process.exitCode = status;
}

/** `drive` is Linux's path of C:. Paths are given back as Git for Windows spells them. Returns a timer. */
exports.serve = (drive) => {
  const folder = join(drive, 'git');
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder);
  fs.writeFileSync(join(folder, 'git.exe'), '');
  const forLinux = (word) => (/^C:[\\/]/.test(word) ? drive + word.slice(2).replaceAll('\\', '/') : word);
  const forWindows = (bytes) => bytes.toString('latin1').replaceAll(drive, 'C:');
  return setInterval(() => {
    for (const name of fs.readdirSync(folder).filter((each) => each.endsWith('.call'))) {
      const { args, cwd, env, input } = JSON.parse(fs.readFileSync(join(folder, name), 'utf8'));
      fs.rmSync(join(folder, name));
      const options = { cwd: forLinux(cwd), env: { PATH: process.env.PATH, ...env }, input };
      const { stdout, stderr, status } = processes.spawnSync('git', args.map(forLinux), options);
      const answer = { stdout: forWindows(stdout), stderr: forWindows(stderr), status };
      post(join(folder, name.replace('.call', '.answer')), answer);
    }
  }, 20);
};

if (process.platform === 'win32') divert();
if (process.argv[1] === __filename) ask();
