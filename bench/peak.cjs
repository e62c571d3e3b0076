// Preloaded: reports the process's peak resident bytes on descriptor 3.
const { readFileSync, writeSync } = require('node:fs');
const { isMainThread } = require('node:worker_threads');

// Unlike `maxRSS`, this does not begin at the size of the process that started this one.
const peak = () => /^VmHWM:\s*(\d+) kB/m.exec(readFileSync('/proc/self/status', 'utf8'))[1] * 1024;

if (isMainThread) process.on('exit', () => writeSync(3, String(peak())));
