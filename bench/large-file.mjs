// Times `blame` on a large file with a long history, against `git blame`. `node bench/large-file.mjs [rounds]` runs it alone.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { begin, call, end, journal, metadata, prompt, result, T0, tokens } from '../test/support/journal.js';
import { kimiAsr, remove, time, WORK } from './measure.mjs';
import { heading, medians, row } from './report.mjs';

const [EDITS_IN_COMMIT, COMMITS_IN_SESSION, LINES_FOR_EDIT] = [4, 25, 10];
const [FILE, HOUR] = ['rules.js', 3_600_000];

const linesOfRule = (n) => [
  `export function rule${n}(cart) {\n`,
  `  const limit${n} = ${(n * 7919) % 1000};\n`,
  '  return cart.total;\n',
  '}\n',
  '\n',
];

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

function stepOf(id, turnId, args) {
  const answer = result(id, `Replaced 1 occurrence in ${FILE}`);
  return [begin(id, 1, turnId), call(id, id, 'Edit', { path: FILE, ...args }), answer, end(id, tokens(100, 10))];
}

/** Makes a repository and a home, unless they are there. Each turn edits lines all over the file, and the person commits. */
function project(length) {
  mkdirSync(WORK, { recursive: true });
  const dir = join(realpathSync(WORK), `large-file-${length}`);
  const [repo, home, done] = ['repo', 'home', 'done'].map((name) => join(dir, name));
  const edits = length / LINES_FOR_EDIT;
  if (existsSync(done)) return { repo, home, length, edits };

  remove(dir);
  const lines = Array.from({ length: length / 5 }, (_, n) => linesOfRule(n)).flat();
  const git = (args, at = T0) => {
    const date = `${Math.floor(at / 1000)} +0000`;
    const env = { ...process.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const settings = ['user.name=Dev', 'user.email=dev@example.com', 'gc.auto=0'].flatMap((pair) => ['-c', pair]);
    execFileSync('git', ['-C', repo, ...settings, ...args], { env });
  };
  write(join(repo, FILE), lines.join(''));
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'Begin'],
  ])
    git(args, T0 - HOUR);
  let records = [];
  for (let turn = 0; turn < edits / EDITS_IN_COMMIT; turn++) {
    const own = [prompt(`Task ${turn}`)];
    for (let edit = turn * EDITS_IN_COMMIT; edit < (turn + 1) * EDITS_IN_COMMIT; edit++) {
      // The factor is a prime, so no rule is edited twice.
      const at = 5 * ((edit * 1237) % (length / 5)) + 1;
      const [before, after] = [lines[at], lines[at].replace(/\d+;/, `adjusted(cart, ${turn});`)];
      lines[at] = after;
      own.push(...stepOf(`s${edit}`, String(turn), { old_string: before, new_string: after }));
    }
    const start = T0 + turn * HOUR;
    records.push(...own.map((record, index) => ({ ...record, time: start + index })));
    write(join(repo, FILE), lines.join(''));
    git(['commit', '-qam', `Change ${turn}`], start + HOUR / 2);
    if ((turn + 1) % COMMITS_IN_SESSION > 0) continue;
    const [id, createdAt] = [`session_${turn}`, records[0].time];
    const folder = join(home, 'sessions', 'wd_shop_e828acfc792e', id);
    write(join(folder, 'state.json'), JSON.stringify({ id, cwd: repo, createdAt, agents: { main: {} } }));
    write(join(folder, 'agents', 'main', 'wire.jsonl'), journal([metadata({ created_at: createdAt }), records]));
    records = [];
  }
  git(['gc', '-q']);
  write(done, '');
  return { repo, home, length, edits };
}

/** An answer that is quick and wrong counts for nothing, and each edited line names its task. */
function timeBlame({ repo, home, edits }) {
  const run = kimiAsr('blame', join(repo, FILE), '--from', home, '--json', '--no-cache');
  const taskIn = (text) => /adjusted\(cart, (\d+)\)/.exec(text)?.[1];
  const credited = JSON.parse(run.stdout).lines.filter(({ editedBy }) => editedBy);
  if (credited.length !== edits || credited.some(({ text, editedBy }) => editedBy.prompt !== `Task ${taskIn(text)}`))
    throw new Error(`blame in ${repo} does not credit just the ${edits} edited lines`);
  return run;
}

export function large(rounds) {
  const [small, big] = [project(2_000), project(20_000)];
  const { git, tenth, whole } = medians(
    {
      git: () => time('git', ['-C', big.repo, 'blame', '--porcelain', FILE]),
      tenth: () => timeBlame(small),
      whole: () => timeBlame(big),
    },
    rounds,
  );
  heading('Blame of a large file');
  row('git blame, 20,000 lines in 500 commits', git);
  row('blame, with 2,000 edits', whole, ' × the row above', whole.seconds / git.seconds, 3);
  row('the same run', whole, ' MB', whole.megabytes, 300);
  row('blame, a tenth of the lines, edits and commits', tenth);
  row('blame, the whole', whole, ' × the row above', whole.seconds / tenth.seconds, 15);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) large(Number(process.argv[2] ?? 5));
