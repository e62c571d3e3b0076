// What tools did: cut output, exit codes, commits and the files' earlier states.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import * as asr from '../dist/index.js';
import { splitScript } from '../dist/base/shell/split.js';
import { openTables } from './support/duckdb.js';
import { fixture, readJson, scratch } from './support/files.js';
import { exported, LOCAL, lossesOf, mapped } from './support/home.js';
import { call, native, part, prompt, result, step, toolStep } from './support/journal.js';

const SHOP = '/home/dev/shop';
const published = (session) => mapped(session, { profile: '0.1' });
const ran = (command, output, fields) => published(toolStep('a', 'Bash', { command }, output, fields));
const taskExits = (records) => records.flatMap(({ _meta }) => _meta?.[LOCAL]?.taskExit ?? []);

describe('real Kimi', () => {
  const home = fixture('captures/2.1.0/effects');
  const truth = readJson(join(home, 'truth.json'));
  const id = truth.sessions.first;
  let records;
  const all = (type) => records.filter((record) => record.type === type);
  const resultOf = (end) => all('tool_result').find(({ exec }) => exec?.command.endsWith(end));
  beforeAll(async () => {
    records = (await exported(home, { profile: '0.1' })).stream(id);
  });

  test("each commit in Git's own log has a record that passes ASR-049, in a listed repository", () => {
    const log = truth.actions
      .find(({ kind }) => kind === 'commits')
      .log.filter((line) => !line.endsWith('|Initial commit'));
    expect(all('vcs')).toHaveLength(log.length);
    const repos = all('session_info').flatMap((info) => info.repos ?? []);
    for (const line of log) {
      const [ids, subject] = line.split('|');
      const [commit, ...parents] = ids.split(' ');
      const found = all('vcs').find(({ commitPrefix }) => commit.startsWith(commitPrefix));
      expect([found.subject, found.action === 'merge']).toEqual([subject, parents.length > 1]);
      expect(repos).toContainEqual({ path: found.repo });
    }
    expect(all('vcs').slice(0, 4)).toMatchObject([
      { action: 'commit', repo: SHOP },
      { action: 'amend' },
      { action: 'revert' },
      { action: 'cherry_pick', repo: `${SHOP}/src` },
    ]);
    expect(lossesOf(records)).not.toContain('commits');
  });

  test('a new file is added, and an old one has the digest of what it held', () => {
    const readme = createHash('sha256').update('# Shop\n\nA tiny shopping cart. Prices are in cents.\n').digest('hex');
    expect(all('file_change').map(({ path, op, before }) => [path, op, before])).toEqual([
      [`${SHOP}/NOTES`, 'add', undefined],
      [`${SHOP}/README.md`, 'modify', { objectId: readme, objectIdType: 'sha256' }],
      [`${SHOP}/src/tax.js`, 'modify', { objectId: expect.any(String), objectIdType: 'sha256' }],
    ]);
  });

  test('a command has the code that it exited with, and a killed one has none', () => {
    expect(resultOf('exit 4').exec).toMatchObject({ cwd: `${SHOP}/src`, exitCode: 4 });
    expect(resultOf('exit 3').exec.exitCode).toBe(3);
    expect(resultOf('kill -9 $$').exec).toEqual({ command: 'kill -9 $$', cwd: SHOP });
  });

  test("a background command's code comes later, and reaches the views", async () => {
    const { callId, exec } = resultOf('exit 7');
    expect(exec.exitCode).toBeUndefined();
    expect(taskExits(records)).toMatchObject([{ callId, exitCode: 7 }]);
    const transcript = await asr.readTranscript({ from: [home], ref: id });
    expect([...(await asr.renderTranscript(transcript))].join('')).toContain('in the background, failed, exit 7');
    const output = scratch();
    await asr.writeTables({ from: [home], output });
    const rows = await (await openTables(output))(`SELECT exit_code FROM tool_calls WHERE call_id = '${callId}'`);
    expect(rows).toEqual([{ exit_code: 7 }]);
  });

  test('the long line, the two searches and the long file are cut, and nothing else', () => {
    const cut = new Set(all('tool_result').flatMap(({ truncated, callId }) => (truncated ? callId : [])));
    expect(all('tool_call').flatMap(({ callId, name }) => (cut.has(callId) ? name : []))).toEqual([
      'Bash',
      'Grep',
      'Glob',
      'Read',
    ]);
  });
});

describe('cut output', () => {
  const isCut = async (name, output, fields) =>
    (await published(toolStep('a', name, {}, output, fields))).all('tool_result')[0].truncated === true;

  test.each([
    ['Grep', 'a.js\nResults truncated to 250 lines (total: 900). Use offset=250 to see more.'],
    ['Grep', `Found 9 total occurrences.\nResults truncated to 2 lines (total: 9).\n${'a.js:1\n'.repeat(900)}`],
    ['Grep', `${'a.js\n'.repeat(900)}[stdout truncated at 10485760 bytes; incomplete trailing line omitted]`],
    ['Grep', 'a.js\n[Output truncated at 10485760 bytes of rg output]'],
    ['Grep', 'Failed.\n[stderr truncated at 10485760 bytes]'],
    ['Grep', 'a.js\nGrep timed out after 20s; partial results returned.'],
    ['Glob', '[Truncated at 100 matches — use a more specific pattern]\na.js'],
    ['Glob', 'Glob timed out after 20s; partial results returned.\na.js'],
    ['Read', '1\ta\n<system>1000 lines read. Max 1000 lines reached.</system>'],
    ['Read', '1\ta\n<system>1 line read. Lines [1] were truncated.</system>'],
    ['TaskOutput', 'task_id: bash-1\noutput_truncated: true\n\n[output]\nx'],
    ['WaitFor', 'task_id: bash-1\noutput_truncated: true\n\n[output]\nx'],
    ['CronList', 'id: 1\nprompt: "Check…(truncated)"\nrecurring: true'],
    ['Agent', 'agent_id: a\n\nsubagent error: Stopped. Reason: long… [truncated]'],
    ['mcp__a__b', 'x\n\n[Output truncated: exceeded 100000 character limit. Use pagination.]'],
    ['mcp__a__b', '[image_url dropped: ~12.0 MB exceeds 10 MB per-part limit.]'],
  ])('%s says so in its own way (%#), which means nothing from a command', async (name, output) => {
    expect([await isCut(name, output), await isCut('Bash', output)]).toEqual([true, false]);
  });

  test.each([
    ['Tool output exceeded 50000 characters and could not be saved to a file; only this preview is available.'],
    ['x[...truncated]\nOutput is truncated to fit in the message.'],
    ['x[...truncated]\nOutput is truncated to fit in the message.\n\n<system-reminder>\nAgain?\n</system-reminder>'],
    ['x', { note: '<system>Max 102400 bytes reached.</system>' }],
  ])('any tool can say %j', async (output, fields) => {
    expect(await isCut('FetchURL', output, fields)).toBe(true);
  });

  test.each([
    ['Grep', 'notes.md:4:Results truncated to 250 lines (total: 900).'],
    ['Read', '1\t<system>Max 1000 lines reached.</system>'],
    ['Read', '1\ttruncated\n<system>1 line read. End of file reached.</system>'],
    ['TaskOutput', 'output_truncated: false\n\n[output]\noutput_truncated: true'],
    ['Bash', 'Output is truncated to fit in the message.\n'],
  ])('%s that only finds the words, in %j, is whole', async (name, output) => {
    expect(await isCut(name, output)).toBe(false);
  });

  test("a notice with the end of a task's output is cut", async () => {
    const notice = prompt('<notification>\n<output-preview bytes="1" truncated="true">\nx', { kind: 'task' });
    expect((await published([notice])).all('message')[0].truncated).toBe(true);
  });
});

describe('an exit code', () => {
  test.each([
    ['x\nCommand failed with exit code: 2.\n\n<system-reminder>\nAgain?\n</system-reminder>', 2],
    ['Tool output exceeded 50000 characters; x\n\nx\nCommand failed with exit code: 5.\n\ntask_id: bash-1', 5],
    ['Command failed with exit code: 3.\nCommand killed by timeout (60s)', undefined],
    ['Command failed with exit code: -1.', undefined],
  ])('of the failure %j is %s', async (output, exitCode) => {
    expect((await ran('make', output, { isError: true })).all('tool_result')[0].exec.exitCode).toBe(exitCode);
  });

  const STARTED = 'task_id: bash-1\npid: 7\nstatus: running';
  const start = (command = 'make') => toolStep('a', 'Bash', { command, run_in_background: true }, STARTED);
  const ended = (exitCode) => native('task.terminated', { info: { kind: 'process', taskId: 'bash-1', exitCode } });
  const notice = (status) => prompt('Ended.', { kind: 'background_task', taskId: 'bash-1', status });

  test.each([
    ['its end', [ended(2)], [2]],
    ['its end, if it was killed', [ended(-1)], []],
    ['a report on it', toolStep('b', 'TaskOutput', {}, 'task_id: bash-1\nexit_code: 9\n\n[output]\nx'), [9]],
    ['what it printed', toolStep('b', 'TaskOutput', {}, 'task_id: bash-1\n\n[output]\nexit_code: 9'), []],
    ['the notice that it completed', [notice('completed')], [0]],
    ['the notice that it failed', [notice('failed')], []],
  ])('of a background command, from %s, is %3$j', async (_, later, codes) => {
    const { records } = await published([...start(), ...later]);
    expect(taskExits(records)).toEqual(codes.map((exitCode) => ({ taskId: 'bash-1', callId: 'c-a', exitCode })));
  });

  test('goes on the result if the task ended before its start was reported', async () => {
    const { all, records } = await published(
      step('a', [call('a', 'c', 'Bash', { command: 'x' }), ended(1), result('c', STARTED)]),
    );
    expect(all('tool_result')[0].exec.exitCode).toBe(1);
    expect(lossesOf(records)).not.toContain('exit_codes');
  });

  test('that never comes leaves the commits of its command unknown', async () => {
    expect(lossesOf((await published(start('git commit'))).records)).toContain('commits');
  });
});

describe('a commit', () => {
  const LINE = '[main 1a2b3c4] Fix\n 1 file changed\n';
  const commitsOf = async (command, output = LINE) =>
    (await ran(command, output)).all('vcs').map(({ action, repo }) => `${action} ${repo}`);

  test.each([
    ["cat > N <<EOF\nIt's done.\nEOF\ngit commit -am 'Add'", `commit ${SHOP}`],
    ["cat <<-'A' <<B\n\tit's\n\tA\n\"\nB\ngit commit", `commit ${SHOP}`],
    ["# don't\ngit commit -m it\\'s", `commit ${SHOP}`],
    ["git commit -m $'it\\'s' -m `date` --amend", `amend ${SHOP}`],
    ['echo $((1 << 2))\ngit \\\n commit -m -q -m "--amend"', `commit ${SHOP}`],
    ['git commit -amquick 2>&1 | tail -5', `commit ${SHOP}`],
    ['A=$B timeout 60 /usr/bin/git -c user.name="A B" --no-pager commit', `commit ${SHOP}`],
    ['if true; then git merge --continue; fi', `merge ${SHOP}`],
    ['git rebase --continue', `rebase ${SHOP}`],
    ['bash -c "cd lib && git revert HEAD"', `revert ${SHOP}/lib`],
    ['git -C ../api/ commit', 'commit /home/dev/api'],
    ['(cd /tmp; make) && git commit', `commit ${SHOP}`],
    ['cd "$REPO" && git commit', 'commit undefined'],
    ['cd ~/api && git commit', 'commit undefined'],
    ['cd a || cd b; git commit', 'commit undefined'],
    ['GIT_DIR=/x git commit', 'commit undefined'],
  ])('is found for %j', async (command, expected) => {
    expect(await commitsOf(command)).toEqual([expected]);
  });

  test.each([
    'cat <<EOF\ngit commit\nEOF',
    "echo 'a; git commit' # git commit",
    'git log --grep commit',
    'git commit --dry-run; cat log',
    'git cherry-pick -n HEAD; cat log',
    'git commit > /dev/null; cat log',
    'x=$(git commit); cat log',
  ])('is not found for %j', async (command) => {
    expect(await commitsOf(command)).toEqual([]);
  });

  test('is found for each line of a range or a loop, and paired where runs differ', async () => {
    expect(await commitsOf('git cherry-pick a..b', LINE.repeat(3))).toEqual(Array(3).fill(`cherry_pick ${SHOP}`));
    expect(await commitsOf('for f in a b; do git commit $f; done', LINE.repeat(2))).toHaveLength(2);
    expect(await commitsOf('git revert a && git -C /b commit', LINE.repeat(2))).toEqual([
      `revert ${SHOP}`,
      'commit /b',
    ]);
  });

  test('has no repository after a cd that failed', async () => {
    expect(await commitsOf('cd a; git commit', `bash: line 1: cd: a: No such file or directory\n${LINE}`)).toEqual([
      'commit undefined',
    ]);
  });

  test.each([
    ['git merge side', "Merge made by the 'ort' strategy.", true],
    ['git pull --rebase', 'Successfully rebased and updated refs/heads/main.', true],
    ['git commit | tail -1', ' 1 file changed', true],
    ['git merge side', 'Fast-forward', false],
    ['git commit || true', 'nothing to commit, working tree clean', false],
  ])('that %j does not name in %j is a loss: %s', async (command, output, lost) => {
    expect(lossesOf((await ran(command, output)).records).includes('commits')).toBe(lost);
  });

  test.each([
    ['git status && make', [{ path: SHOP }]],
    ['git status; make', []],
    ['git status | head', []],
    ['git status || (echo no)', []],
    ['git --version', []],
  ])('aside, the success of %j proves the repositories %j', async (command, repos) => {
    expect((await ran(command, 'ok')).records.flatMap((record) => record.repos ?? [])).toEqual(repos);
  });

  test("aside, the repository that Kimi describes to a subagent is in that agent's header", async () => {
    const text = `<git-context>\nWorking directory: ${SHOP}\nBranch: main\n</git-context>\n\nRemote: look`;
    const opening = native('turn.prompt', {
      input: [{ type: 'text', text }],
      origin: { kind: 'system_trigger', name: 'subagent' },
    });
    expect((await published([opening])).records[0].repos).toEqual([{ path: SHOP, branch: 'main' }]);
  });
});

describe('the shell splitter', () => {
  test('gives back any words that were quoted for it', () => {
    const quotings = [
      (word) => `'${word.replaceAll("'", "'\\''")}'`,
      (word) => `"${word.replace(/["\\$`]/g, '\\$&')}"`,
    ];
    const word = fc.string({ unit: fc.constantFrom(...'a \n\'"\\$`;&|()<>#~*') });
    fc.assert(
      fc.property(fc.array(word, { minLength: 1 }), fc.constantFrom(...quotings), (words, quote) => {
        expect(splitScript(words.map(quote).join(' '))).toEqual([{ words, then: ';', captured: false }]);
      }),
    );
  });

  test.each(['(', '$(', '"$(', '`', '${', '<<a\n', "$'", '\\', '>'])(
    'gets through %j left open many times',
    (opening) => {
      expect(splitScript(`git commit; ${opening.repeat(100_000)}`)[0].words).toEqual(['git', 'commit']);
    },
  );
});

describe("a file's earlier state", () => {
  const missing = native('file_history.tracked', { path: 'a.js', entry: { key: null, version: 1 } });
  const write = (id, more) => call('a', id, 'Write', { path: 'a.js', content: id, ...more });
  const done = (...ids) => ids.map((id) => result(id, 'ok'));
  const changes = async (...events) => (await published(step('a', events))).all('file_change');

  test.each([
    ['holds for the first write alone', [missing, write('1'), write('2'), ...done('1', '2')], ['add', 'unknown']],
    ['holds after a read', [call('a', 'r', 'Read', {}), missing, write('1'), ...done('r', '1')], ['add']],
    ['is stale after a command', [call('a', 'b', 'Bash', {}), missing, write('1'), ...done('b', '1')], ['unknown']],
    ["is a subagent's if no call follows", [missing, part('a', 'Next.'), write('1'), ...done('1')], ['unknown']],
    [
      'shows a file that was too large to copy',
      [{ ...missing, entry: { key: null, oversize: true } }, write('1'), ...done('1')],
      ['modify'],
    ],
  ])('%s', async (_, events, ops) => {
    expect((await changes(...events)).map(({ op }) => op)).toEqual(ops);
  });

  test('makes an append to a new file all of it', async () => {
    expect(await changes(missing, write('1', { mode: 'append' }), ...done('1'))).toMatchObject([
      { op: 'add', after: { text: '1' } },
    ]);
  });
});
