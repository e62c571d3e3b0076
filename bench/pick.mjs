// How soon `pick` is on the screen, beside `list`. The terminal comes from util-linux's `script`, so this needs Linux.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { here, home, remove, WORK } from './measure.mjs';

const OWN = join(WORK, 'pick');
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/** Seconds until the terminal has been sent `last`. */
async function untilShown(line, last, dir) {
  const env = { PATH: process.env.PATH, TERM: 'xterm', KIMI_CODE_HOME: dir, HOME: OWN };
  const command = `stty cols 120 rows 40; exec '${process.execPath}' '${here('../dist/cli/main.js')}' --no-pager ${line}`;
  const start = performance.now();
  const terminal = spawn('script', ['-qc', command, '/dev/null'], { env });
  let [shown, seconds] = ['', undefined];
  terminal.stdin.on('error', () => undefined);
  terminal.stdout.on('data', (bytes) => {
    shown = shown.slice(-last.length) + bytes;
    if (seconds !== undefined || !shown.includes(last)) return;
    seconds = (performance.now() - start) / 1000;
    terminal.stdin.write('\x1b');
  });
  await once(terminal, 'close');
  assert.ok(seconds, `${line} never showed ${last}`);
  return seconds;
}

export async function pick(rounds = 7) {
  console.log(
    `\npick until its first screen, median of ${rounds}\n\n| Home | list | pick | × list |\n|---|--:|--:|--:|`,
  );
  for (const [what, { dir }] of [
    ['150 sessions', home()],
    ['10,000 sessions', home(10_000, 1, 1, 1)],
  ]) {
    const [ofList, ofPick] = [[], []];
    // The first round fills the cache.
    for (let round = 0; round <= rounds; round++) {
      ofList.push(await untilShown('list', 'To resume', dir));
      ofPick.push(await untilShown('pick', 'Filter:', dir));
    }
    const [listed, picked] = [median(ofList.slice(1)), median(ofPick.slice(1))];
    console.log(`| ${what} | ${listed.toFixed(2)} s | ${picked.toFixed(2)} s | ${(picked / listed).toFixed(2)} |`);
  }
  remove(OWN);
}
