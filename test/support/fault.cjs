// Preloaded into the command, to make something happen at the FAULT_AT-th call that touches the disk.
// FAULT is `kill`, `full` (that call and all later writes fail), or a shell command to run during a journal's reads.
const { execSync } = require('node:child_process');
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { getSystemErrorMap } = require('node:util');

const { FAULT, FAULT_AT } = process.env;
let calls = 0;

function before(name, hook) {
  const original = fs[name];
  fs[name] = (...args) => (hook(...args), original(...args));
}

if (FAULT === 'kill') {
  for (const name of ['mkdirSync', 'writeSync', 'appendFileSync', 'renameSync', 'linkSync', 'rmSync', 'rmdirSync'])
    before(name, () => ++calls === Number(FAULT_AT) && process.kill(process.pid, 'SIGKILL'));
} else if (FAULT === 'full') {
  const [errno] = [...getSystemErrorMap()].find(([, [code]]) => code === 'ENOSPC');
  before('writeSync', (fd) => {
    if (fd > 2 && ++calls >= Number(FAULT_AT))
      throw Object.assign(new Error(), { code: 'ENOSPC', errno, syscall: 'write' });
  });
} else {
  const journal = fs.statSync(process.env.JOURNAL).ino;
  before('readSync', (fd) => fs.fstatSync(fd).ino === journal && ++calls === Number(FAULT_AT) && execSync(FAULT));
  process.on('exit', () => (process.exitCode = calls < Number(FAULT_AT) ? 99 : process.exitCode));
}
syncBuiltinESMExports();
