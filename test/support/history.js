// Holds `blame` and `log` to the account that capture/history.mjs keeps of who wrote what.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { history as scripted } from '../../capture/history.mjs';
import { blameFile, logCommits } from '../../dist/index.js';
import { Shop } from './shop.js';

const taskOf = (credit) => (credit ? Number(/^Task (\d+):/.exec(credit.prompt)?.[1]) : undefined);

/** Checks the history's repository out at `repo`, and asks about it with the sessions at `from`. */
export async function score(history, from, repo) {
  execFileSync('git', ['clone', '-q', '-b', 'main', resolve(history, 'repo.bundle'), repo]);
  execFileSync('git', ['-C', repo, 'apply', '--whitespace=nowarn', resolve(history, 'uncommitted.patch')]);
  const truth = JSON.parse(readFileSync(join(history, 'writers.json'), 'utf8'));
  const options = { from: [from], map: { '/home/dev/shop': repo } };
  const tally = { right: 0, credited: 0, found: 0, written: 0, commits: { right: 0, all: 0 }, misses: [] };

  for (const [file, expected] of Object.entries(truth.lines)) {
    const { lines } = await blameFile({ ...options, file: join(repo, file) });
    for (const [index, { text, by, task, how }] of expected.entries()) {
      if (lines[index].text !== text) throw new Error(`${file}:${index + 1} is not the line of writers.json`);
      if (!/[\p{L}\p{N}]/u.test(text)) continue;
      const credited = taskOf(lines[index].editedBy);
      const [isRight, counts] = [by === 'agent' && credited === task, by === 'agent' && how !== 'shell'];
      tally.credited += credited !== undefined;
      tally.right += isRight;
      tally.written += counts;
      tally.found += counts && isRight;
      if (!isRight && (counts || credited !== undefined))
        tally.misses.push(`${file}:${index + 1}: ${by} ${task ?? ''} ${how ?? ''}, credited to ${credited}: ${text}`);
    }
  }

  const { commits } = await logCommits({ ...options, directory: repo });
  for (const [id, { task }] of Object.entries(truth.commits)) {
    const logged = commits.find((commit) => commit.id === id);
    const isRight = logged !== undefined && taskOf(logged.committedBy) === task;
    tally.commits.all++;
    tally.commits.right += isRight;
    if (!isRight) tally.misses.push(`${id}: task ${task}, credited to ${taskOf(logged?.committedBy)}`);
  }
  return tally;
}

/** Which of the goals in docs/blame.md a score misses. */
export const shortfalls = ({ right, credited, found, written, commits }) =>
  Object.entries({
    precision: right / credited >= 0.995,
    recall: found / written >= 0.97,
    commits: commits.right / commits.all === 1,
  }).flatMap(([goal, isMet]) => (isMet ? [] : goal));

/** Plays a history with the stand-in for Kimi, which takes a second. Returns a folder like that of a capture. */
export async function simulated(seed, { rounds, rough, fileHistory }) {
  const shop = new Shop({ fileHistory, recorded: '/home/dev/shop', files: { 'README.md': '# Shop\n' } });
  const callsIn = (replies) => replies.flatMap(({ tools = [] }) => tools);
  let [session, queued, delegated] = [];
  const server = {
    open: (name) => (session = name),
    use: (name) => (session = name),
    fork: (name) => shop.fork(session, name),
    act: () => shop.undo(session),
    prompt: (text) =>
      shop.turn(
        text,
        queued.map((call) => ({ ...call, calls: delegated })),
        { session },
      ),
    configure() {},
    close() {},
  };
  const model = {
    main: (...replies) => (queued = callsIn(replies)),
    agent: (_label, _brief, ...replies) => (delegated = callsIn(replies)),
  };
  const context = {
    cwd: shop.dir,
    out: shop.home,
    server: () => server,
    sh: (command) => shop.sh(command),
    write: (path, text) => shop.type(path, text),
  };
  await scripted(seed, rounds, { rough, pause: (time) => shop.wait(time) }).run(context, model);
  return shop.home;
}
