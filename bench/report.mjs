// What every part of the benchmark shares: runs that take turns, and the rows of its tables.
import { join } from 'node:path';
import { kimiAsr, remove, WORK } from './measure.mjs';

export const [BUNDLE, CACHE] = [join(WORK, 'bundle'), join(WORK, 'cache')];

export function row(what, { seconds, megabytes }, measure = '', value, target) {
  const verdict = value === undefined ? '' : `${value.toFixed(value < 100 ? 2 : 0)}${measure}`;
  const goal = target === undefined ? '' : `${target}${value <= target ? '' : ' MISSED'}`;
  console.log(
    `| ${what} | ${seconds.toFixed(2)} s | ${megabytes ? `${megabytes.toFixed(0)} MB` : ''} | ${verdict} | ${goal} |`,
  );
}

export function heading(title) {
  console.log(`\n${title}\n\n| Run | Time | Memory | Measure | At most |\n|---|--:|--:|--:|--:|`);
}

export function freshExport({ dir }, ...flags) {
  [BUNDLE, CACHE].forEach(remove);
  return kimiAsr('export', dir, '-o', BUNDLE, ...flags);
}

/** Runs all in turn, several times over, so that a slow minute hits each alike. Gives each one's median. */
export function medians(runs, rounds) {
  const results = Object.keys(runs).map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, run] of Object.values(runs).entries()) results[index].push(run());
  const median = (all) => all.sort((a, b) => a.seconds - b.seconds)[all.length >> 1];
  return Object.fromEntries(Object.keys(runs).map((name, index) => [name, median(results[index])]));
}
