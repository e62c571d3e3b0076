// Makes something happen in the middle of a library call, at its n-th use of the disk.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const CHANGES = ['mkdirSync', 'writeSync', 'appendFileSync', 'renameSync', 'linkSync', 'rmSync', 'rmdirSync'];
const LOOKS = ['openSync', 'readdirSync'];

async function intercepting(names, before, work) {
  const originals = Object.fromEntries(names.map((name) => [name, fs[name]]));
  let busy = false;
  for (const name of names) {
    fs[name] = (...args) => {
      if (busy) return originals[name](...args);
      busy = true;
      try {
        before(name, args);
        return originals[name](...args);
      } finally {
        busy = false;
      }
    };
  }
  syncBuiltinESMExports();
  try {
    return await work();
  } finally {
    Object.assign(fs, originals);
    syncBuiltinESMExports();
  }
}

/** From its `at`-th change on, the call can change nothing, which leaves the disk as SIGKILL would. */
export async function killed(at, work) {
  let changes = 0;
  const die = () => {
    if (++changes >= at) throw Object.assign(new Error('killed'), { code: 'EIO', syscall: 'write' });
  };
  try {
    const result = await intercepting(CHANGES, die, work);
    return changes >= at ? undefined : result;
  } catch (error) {
    if (changes < at) throw error;
    return undefined;
  }
}

/** Runs `event` just before the call first uses the disk in a way that `isDue` accepts. */
export function during(isDue, event, work) {
  let done = false;
  const maybe = (name, args) => {
    if (done || !isDue(name, args)) return;
    done = true;
    event();
  };
  return intercepting([...CHANGES, ...LOOKS], maybe, work);
}

export const nthUse = (at) => () => --at === 0;
