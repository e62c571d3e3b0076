// The three guarantees, for every command that the program has. A new command fails here until it has a row.
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { cacheText, watchingCache } from './support/caches.js';
import { run } from './support/command.js';
import { allText, filesIn, scratch, slashed, write } from './support/files.js';
import { append, dirOf } from './support/home.js';
import { prompt, toolStep, turn } from './support/journal.js';
import { PASSWORD } from './support/secrets.js';
import { caughtUp } from './support/status-line.js';
import { HAS_GIT, testWithGit } from './support/systems.js';
import { userWith } from './support/user.js';

/** The calls of each command. `OUT` is a new path. Those that answer nothing about a session's lines are `silent`. */
const COMMANDS = {
  list: ['', '--json', '--plain --sizes'],
  // It needs a terminal, so terminal.test.js holds it to the guarantees.
  pick: [],
  completion: { silent: ['--word= -- show'] },
  usage: ['--by turn', '--by project --json', '-o OUT.html'],
  explain: ['one', '--since 2020-01 --json'],
  statusline: ['', '--json'],
  show: ['one', 'one -o OUT.html', 'one -f jsonl', 'one -f brief', 'one -f patch'],
  search: ['Log', PASSWORD, '--file cart.js'],
  secrets: ['', '--json'],
  tables: ['-o OUT'],
  blame: ['cart.js', 'cart.js --json'],
  log: ['', '--json'],
  resume: ['one', 'one --in claude-code -o OUT.jsonl'],
  doctor: ['', '--fix'],
  export: ['-o OUT', '-o OUT --json'],
  validate: { silent: ['ARCHIVE'] },
  verify: { silent: ['', '--strict --json'] },
  restore: ['ARCHIVE -o OUT'],
  forget: { silent: ['ARCHIVE three'] },
  setup: { silent: ['--yes', '--status-line --yes'] },
  status: { silent: ['', '--json'] },
  prune: { silent: ['--older-than 1d', '--older-than 1d --yes --json'] },
};

test('the table has every command', () => {
  const names = Array.from(run(['--help']).stdout.matchAll(/^ {2}(?!help)([a-z]+) {2}/gm), ([, name]) => name);
  expect(Object.keys(COMMANDS).sort()).toEqual(names.sort());
});

/** The first session has the password bare and a damaged line. Only the second, which Kimi has deleted, gave it away. */
function world() {
  const project = scratch('shop');
  const code = `export const login = ['${PASSWORD}'];\n`;
  write(join(project, 'cart.js'), code);
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', ...args], { cwd: project });
  if (HAS_GIT) {
    git('init', '-q');
    git('add', '.');
    git('commit', '-qm', 'Add the login');
  }
  const main = [
    ...turn(0, `Log in with ${PASSWORD}`, 'only-in-one'),
    '{"torn\n',
    ...toolStep('w', 'Write', { path: 'cart.js', content: code }, 'Wrote it'),
  ];
  const user = userWith(
    {
      one: {
        lanes: { main },
        state: { cwd: project, title: `Log in with ${PASSWORD}` },
        files: { [`notes/${PASSWORD}.txt`]: 'only-in-a-file' },
      },
      two: [prompt(`only-in-two DB_PASSWORD=${PASSWORD}`)],
      three: [prompt('To forget')],
    },
    '',
    { PATH: HAS_GIT ? join(execFileSync('git', ['--exec-path'], { encoding: 'utf8' }).trim()) : '' },
  );
  const watching = watchingCache(user.env.XDG_CACHE_HOME);
  user.kimiAsr('export', watching);
  rmSync(dirOf(user.home, 'two'), { recursive: true });
  append(user.home, turn(1, `Again ${PASSWORD}`, 'only-in-the-home'));
  return { ...user, project, watching };
}

describe.each(Object.entries(COMMANDS).filter(([name]) => name !== 'pick'))('%s', (name, calls) => {
  const testOfCall = ['blame', 'log'].includes(name) ? testWithGit : test;
  testOfCall.each(calls.silent ?? calls)('%s', async (call) => {
    const { home, archive, env, project, kimiAsr, watching } = world();
    const out = join(scratch(), 'out');
    mkdirSync(dirname(out));
    const args = call
      .split(' ')
      .filter(Boolean)
      .map((word) => word.replace('OUT', out).replace('ARCHIVE', archive));
    const input = JSON.stringify({ sessionId: 'one', cwd: `/srv/${PASSWORD}`, gitBranch: `fix/${PASSWORD}` });
    // The status line's background process writes to the cache too.
    const spying = name === 'statusline' && {
      input,
      env: { ...watching.env, NODE_OPTIONS: slashed(watching.node.join(' ')) },
    };
    const { status, stdout, stderr } = kimiAsr([name, ...args], { ...watching, cwd: project, ...spying });
    await caughtUp(env);
    // That process notes its keys as it exits.
    const cached = await vi.waitFor(() => cacheText(env.XDG_CACHE_HOME), 10_000);
    expect(status, stderr).toBeLessThan(2);

    const kept = allText(home) + allText(archive);
    for (const word of ['only-in-one', 'only-in-two', 'only-in-a-file', 'only-in-the-home'])
      expect(kept).toContain(word);
    if (!calls.silent) expect(stdout + stderr).toMatch(/wire\.jsonl|incomplete|damaged/);
    const outputs = [
      stdout,
      stderr,
      ...[dirname(out), archive, env.XDG_STATE_HOME].flatMap((dir) => [allText(dir), ...filesIn(dir)]),
    ];
    expect([...outputs, cached].join('\n').match(new RegExp(`.{0,80}${PASSWORD}`, 'g'))).toBeNull();
  });
});
