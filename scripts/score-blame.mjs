// Scores `blame` and `log` on histories whose writers are known. docs/blame.md explains the figures.
// Usage: score-blame.mjs [--misses] <history folder>...
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { exportBundle } from '../dist/index.js';
import { score, shortfalls } from '../test/support/history.js';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { misses: { type: 'boolean' } } });
const stray = positionals.find((history) => !existsSync(join(history, 'writers.json')));
if (positionals.length === 0 || stray !== undefined) {
  if (stray !== undefined) console.error(`${stray} is not a history: it has no writers.json`);
  console.error('usage: node scripts/score-blame.mjs [--misses] <history folder>...');
  process.exit(2);
}
const percent = (part, whole) => `${((100 * part) / whole).toFixed(2)}% (${part}/${whole})`;
const scratch = mkdtempSync(join(tmpdir(), 'score-'));
process.env.XDG_CACHE_HOME = join(scratch, 'cache');
process.env.XDG_STATE_HOME = join(scratch, 'state');

console.log('| History | Read from | Precision | Recall | Commits right |\n|---|---|--:|--:|--:|');
try {
  for (const [index, history] of positionals.entries()) {
    const bundle = join(scratch, `bundle-${index}`);
    await exportBundle({ sources: [history], output: bundle });
    for (const [name, from] of Object.entries({ home: history, bundle })) {
      const tally = await score(history, from, join(scratch, `repo-${name}-${index}`));
      const { right, credited, found, written, commits, misses } = tally;
      const label = history.split(/[\\/]/).filter(Boolean).slice(-2).join('/');
      console.log(
        `| ${label} | ${name} | ${percent(right, credited)} | ${percent(found, written)} | ${commits.right}/${commits.all} |`,
      );
      if (values.misses) for (const miss of misses) console.error(miss);
      if (shortfalls(tally).length > 0) process.exitCode = 1;
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
