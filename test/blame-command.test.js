// `blame` as a command: its output, the repositories and files that it meets, and what it must leave alone.
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { shellWord } from '../dist/base/shell-words.js';
import { readTranscript, toAgentTrace } from '../dist/index.js';
import { by, DISCOUNT, insert, REFUND, SHIPPING, text, TOTAL } from './support/cart.js';
import { run } from './support/command.js';
import { allText, digests, edit as editFile, scratch, write } from './support/files.js';
import { codesOf, exported } from './support/home.js';
import { journal } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';
import { bash, edit, linesText, overwrite, read, Shop } from './support/shop.js';
import { asked, header, inference, toolCall, toolResult } from './support/streams.js';
import { describe, test } from './support/with-git.js';

const open = (options) => new Shop({ files: { 'cart.js': text(TOTAL) }, ...options });
const blame = (shop, args, options) => run(['blame', '--from', shop.home, ...args], { cwd: shop.dir, ...options });
const promptsOf = ({ lines }) => lines.map(({ editedBy }) => editedBy && editedBy.prompt);

/** The person's function, one that the agent committed, and one that it has not. */
function worked(options) {
  const shop = open(options);
  shop.turn('Add discounts', [insert(DISCOUNT), bash('git commit -am "Add discounts"')]);
  shop.wait();
  shop.turn('Add shipping', [insert(SHIPPING)], { session: 'two' });
  return shop;
}
const WORKED = by('Add discounts', 'Add shipping', null);

describe('the output', () => {
  const shop = worked();
  const [last, first] = shop.sh('git rev-list HEAD').split('\n');

  test('has one entry for each line', () => {
    const { json, status, stderr } = blame(shop, ['cart.js', '--json']);
    expect([status, stderr, json.file]).toEqual([0, '', 'cart.js']);
    expect(json.lines.map(({ line, text }) => [line, text])).toEqual(
      [DISCOUNT, SHIPPING, TOTAL].flat().map((each, at) => [at + 1, each]),
    );
    expect(json.lines.map(({ commit }) => commit)).toEqual(by(last, null, first));
    expect(json.lines.map(({ committedBy }) => committedBy && committedBy.prompt)).toEqual(
      by('Add discounts', null, null),
    );
  });

  test('heads each run of lines with its session, date and prompt', () => {
    const { stdout, stderr } = blame(shop, ['cart.js', '-L', '4,11']);
    expect(stdout.split('\n').filter((line) => /^\S/.test(line))).toEqual([
      expect.stringMatching(/^one\/main#\S+ {2}2026-03-01 12:00 {2}Add discounts$/),
      expect.stringMatching(/^two\/main#\S+ {2}2026-03-01 12:00 {2}Add shipping$/),
      'no agent is known to have written this',
    ]);
    expect(stdout).toContain(`  ${last.slice(0, 7)}*  4 │ }\n`);
    expect(stderr).toContain('An agent is known to have written 7 of 8 lines (87%), in 2 sessions.');
  });

  test.each([
    ['3,4', [3, 4]],
    ['3,+2', [3, 4]],
    ['14', [14, 15]],
    [',2', [1, 2]],
    ['15,99', [15]],
  ])('-L %s', (range, lines) => {
    expect(blame(shop, ['cart.js', '--json', '-L', range]).json.lines.map(({ line }) => line)).toEqual(lines);
  });

  test('several -L add up, as in Git, and each part has its heading', () => {
    const args = ['cart.js', '-L', '4,4', '-L', '1,2', '-L', '2,2'];
    expect(blame(shop, [...args, '--json']).json.lines.map(({ line }) => line)).toEqual([1, 2, 4]);
    expect(blame(shop, args).stdout.match(/Add discounts/g)).toHaveLength(2);
  });

  test('says when the selection has left credits out', () => {
    expect(codesOf(blame(shop, ['cart.js', '--session', 'two', '--json']).json)).toEqual(['unselected']);
    const trace = blame(shop, ['cart.js', '--session', 'two', '--format', 'agent-trace']).json;
    expect(trace.metadata['local.kimi-asr'].incomplete).toBe(true);
    expect(blame(shop, ['cart.js', '--session', 'two', '-L', '6,10', '--json']).json.diagnostics).toEqual([]);
  });

  test.each([
    [['cart.js', '-L', '16,20'], /cart\.js has only 15 lines/],
    [['cart.js', '-L', '5,2'], /does not end before it starts/],
    [['cart.js', '-L', 'total'], /Write it as <from>,<to>/],
    [['none.js'], /cannot read none\.js: no such file/],
    [['.'], /is not a file/],
    [['.git/index'], /is a binary file/],
    [['.git/HEAD'], /is not in the work tree/],
    [['cart.js', '--map', 'shop=.'], /must be an absolute path/],
    [['cart.js', '--session', 'nobody'], /no session matches/],
  ])('refuses %j', (args, message) => {
    expect(blame(shop, args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

test("an Agent Trace record names a revision only if the lines are that revision's", async () => {
  const shop = worked();
  shop.turn('Add refunds', [insert(REFUND)], { session: '会话 "3"' });
  const trace = blame(shop, ['cart.js', '--format', 'agent-trace']).json;
  expect(trace).toMatchObject({
    version: '0.1.0',
    id: expect.stringMatching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/),
    timestamp: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
  });
  expect(trace.vcs).toBeUndefined();
  expect(trace.files).toEqual([
    {
      path: 'cart.js',
      conversations: [1, 6, 11].map((line) => ({
        // A URI has no spaces, quotes or Chinese.
        url: expect.stringMatching(/^kimi-asr:[\w%./-]+#[\w%.-]+$/),
        contributor: { type: 'ai', model_id: 'coder-1' },
        ranges: [{ start_line: line, end_line: line + 4 }],
      })),
    },
  ]);
  const revision = shop.commit();
  expect(toAgentTrace(await shop.blame('cart.js')).vcs).toEqual({ type: 'git', revision });
});

describe('where the project is', () => {
  test.each(['/home/old/shop', 'C:\\Users\\Dev\\shop'])('one that was at %s needs --map, and says so', (recorded) => {
    const shop = worked({ recorded });
    const lost = blame(shop, ['cart.js', '--json']);
    expect(promptsOf(lost.json)).toEqual(by(null, null, null));
    expect(lost.stderr).toContain(`add --map ${shellWord(`${recorded}=${shop.dir}`)}`);
    const { json } = blame(shop, ['cart.js', '--json', '--map', `${recorded}=.`]);
    expect([promptsOf(json), json.lines[0].committedBy.prompt]).toEqual([WORKED, 'Add discounts']);

    const config = scratch('config');
    write(join(config, 'kimi-asr/config.toml'), `[map]\n'${recorded}' = '${shop.dir}'\n`);
    expect(promptsOf(blame(shop, ['cart.js', '--json'], { env: { XDG_CONFIG_HOME: config } }).json)).toEqual(WORKED);
  });

  test('--project takes the folder here as well as the recorded one', () => {
    const shop = worked({ recorded: '/home/old/shop' });
    const ask = (project) => blame(shop, ['cart.js', '--json', '--map', '/home/old/shop=.', '--project', project]).json;
    expect(['.', '/home/old/shop', './other'].map((project) => promptsOf(ask(project)))).toEqual([
      WORKED,
      WORKED,
      by(null, null, null),
    ]);
  });

  test('a file of the same name in another project lends nothing', async () => {
    const [shop, other] = [open(), worked()];
    shop.type('cart.js', other.text('cart.js'));
    expect(await shop.prompts('cart.js', { from: [other.home] })).toEqual(by(null, null, null));
  });

  test.each(['../topic', '.worktrees/topic'])('a work tree at %s that was removed needs --map, and says so', (at) => {
    const shop = open();
    const cwd = join(shop.dir, at);
    shop.turn('Explain', [read('cart.js')]);
    shop.sh(`git worktree add -qb topic ${at}`);
    shop.turn('Add discounts', [insert(DISCOUNT), bash('git commit -am "Add discounts"')], { session: 'two', cwd });
    shop.sh(`git worktree remove ${at} && git merge -q topic`);
    const map = `${cwd}=${shop.dir}`;
    expect(blame(shop, ['cart.js']).stderr).toContain(`--map ${map}`);
    const { json } = blame(shop, ['cart.js', '--json', '--map', map]);
    expect([promptsOf(json), json.diagnostics]).toEqual([by('Add discounts', null), []]);
  });

  test("a folder of the project's own that was removed needs no map", () => {
    const shop = open({ files: { 'cart.js': text(TOTAL), 'old/notes.md': 'Old.\n' } });
    const calls = [insert(DISCOUNT, TOTAL, '../cart.js'), bash('git commit -am "Add discounts"')];
    shop.turn('Add discounts', calls, { cwd: join(shop.dir, 'old') });
    shop.sh('git rm -qr old');
    shop.commit();
    const { json } = blame(shop, ['cart.js', '--json']);
    expect([promptsOf(json), json.diagnostics]).toEqual([by('Add discounts', null), []]);
  });

  test('another work tree of the repository needs no map', async () => {
    const [shop, tree] = [open(), scratch('tree')];
    shop.sh(`git worktree add -qb topic '${tree}'`);
    shop.turn('Add discounts', [insert(DISCOUNT), bash('git commit -qam "Add discounts"')], { cwd: tree });
    expect(await shop.prompts(join(tree, 'cart.js'))).toEqual(by('Add discounts', null));
    expect(await shop.prompts('cart.js')).toEqual(by(null));
    shop.sh('git merge -q topic');
    const { lines } = await shop.blame('cart.js');
    expect([promptsOf({ lines }), lines[0].committedBy.prompt]).toEqual([by('Add discounts', null), 'Add discounts']);
  });

  test('the repository is found from the file, through a link too, whatever GIT_DIR says', () => {
    const [shop, link] = [worked(), scratch('link')];
    symlinkSync(shop.dir, link);
    const env = { GIT_DIR: join(open().dir, '.git') };
    expect(promptsOf(blame(shop, [join(link, 'cart.js'), '--json'], { cwd: dirname(link), env }).json)).toEqual(WORKED);
  });

  test.each(['src/购物 车.js', '-x [a]*.js', 'say "hi"\ttab.js', ':(top)cart.js'])('a file named %s', async (path) => {
    const shop = open();
    shop.type(path, text(TOTAL));
    shop.commit();
    shop.turn('Add discounts', [insert(DISCOUNT, TOTAL, path)]);
    const id = shop.commit();
    const { file, lines } = await shop.blame(path);
    expect([file, promptsOf({ lines }), lines[0].commit]).toEqual([path, by('Add discounts', null), id]);
    expect((await shop.log()).commits[0].lines).toEqual({ credited: 5, total: 5 });
  });
});

describe('what Git knows', () => {
  const shop = worked();

  test('without Git, or without a repository, it says so', () => {
    const [empty, file] = [scratch('bin'), write(scratch('loose.js'), 'text\n')];
    mkdirSync(empty);
    const refusal = (message) => ({ status: 2, stderr: expect.stringMatching(message) });
    expect(blame(shop, ['cart.js'], { env: { PATH: empty } })).toMatchObject(
      refusal(/needs git, which is not installed/),
    );
    expect(blame(shop, [file])).toMatchObject(refusal(/is not in the work tree of a Git repository/));
    expect(run(['log', '--from', shop.home], { cwd: empty })).toMatchObject(refusal(/is not in the work tree/));
  });

  test('an untracked file, and one before the first commit, have writers but no commits', async () => {
    for (const fresh of [open(), new Shop()]) {
      fresh.turn('Add refunds', [overwrite('refund.js', text(REFUND))]);
      const { lines, diagnostics } = await fresh.blame('refund.js');
      expect([promptsOf({ lines }), lines.map(({ commit }) => commit)]).toEqual([by('Add refunds'), by(null)]);
      expect(diagnostics.map(({ message }) => message)).toEqual([expect.stringContaining('is not tracked by Git')]);
    }
  });

  test('an empty file has no lines', () => {
    shop.type('empty.js', '');
    expect(blame(shop, ['empty.js'])).toMatchObject({
      status: 0,
      stdout: '',
      stderr: expect.stringContaining('is empty'),
    });
  });

  test.each([true, false])(
    "a shallow clone says so, and credits none of the person's lines (file history: %s)",
    async (fileHistory) => {
      const [deep, clone] = [open({ fileHistory }), scratch('clone')];
      deep.turn('Add discounts', [read('cart.js'), overwrite('cart.js', text(DISCOUNT, TOTAL))]);
      deep.turn('Add shipping', [overwrite('cart.js', text(DISCOUNT, SHIPPING, TOTAL)), bash('git commit -am Add')]);
      deep.sh(`git clone -q --depth 1 '${pathToFileURL(deep.dir)}' '${clone}'`);
      const map = { [deep.dir]: clone };
      const { lines, diagnostics } = await deep.blame(join(clone, 'cart.js'), { map });
      expect([promptsOf({ lines }), lines.at(-1).committedBy]).toEqual([WORKED, null]);
      for (const told of [diagnostics, (await deep.log({ directory: clone, map })).diagnostics])
        expect(told.map(({ message }) => message)).toEqual([expect.stringContaining('git fetch --unshallow')]);
    },
  );

  test('a partial clone fetches nothing', async () => {
    const [full, clone] = [worked(), scratch('clone')];
    full.commit();
    full.sh(
      `git config uploadpack.allowFilter true && git clone -q --filter=blob:none '${pathToFileURL(full.dir)}' '${clone}'`,
    );
    const before = digests(clone);
    for (const args of [['blame', 'cart.js'], ['log']]) {
      const { stderr } = run([...args, '--from', full.home, '--map', `${full.dir}=.`], { cwd: clone });
      expect(stderr).toMatch(/partial clone/);
    }
    expect(digests(clone)).toEqual(before);
  });

  test("none of the repository's programs runs, and nothing in it changes", () => {
    const [own, mark] = [worked(), scratch('ran')];
    own.sh('git stash -q && git mv cart.js basket.js && git commit -qm Move && git stash pop -q');
    const program = write(scratch('program'), `#!/bin/sh\ntouch '${mark}'\ncat\n`);
    chmodSync(program, 0o755);
    own.type('.gitattributes', '* filter=own diff=own\n');
    own.type('new.js', text(REFUND));
    symlinkSync(program, join(own.dir, '.git/hooks/post-index-change'));
    const keys =
      'filter.own.clean filter.own.smudge diff.own.textconv diff.own.command diff.external core.pager core.fsmonitor';
    for (const key of keys.split(' ')) own.sh(`git config ${key} '${program}'`);
    own.sh('git config blame.ignoreRevsFile missing && git config color.ui always && git config diff.noprefix true');
    const before = digests(own.dir);
    expect(promptsOf(blame(own, ['basket.js', '--json']).json)).toEqual(WORKED);
    expect(blame(own, ['new.js']).status).toBe(0);
    expect(run(['log', '--from', own.home], { cwd: own.dir }).status).toBe(0);
    expect([existsSync(mark), digests(own.dir)]).toEqual([false, before]);
    own.sh('git diff');
    expect(existsSync(mark)).toBe(true);
  });
});

describe('the sessions', () => {
  test('with a warm cache, only those that touched the file are opened', async () => {
    const shop = worked();
    shop.turn('Add refunds', [overwrite('refund.js', text(REFUND)), bash('git add . && git commit -m More')], {
      session: 'other',
    });
    // A file that was written a moment ago is not cached.
    await sleep(2100);
    const [opened, env] = [scratch('opened'), { XDG_CACHE_HOME: scratch('cache') }];
    const spy = write(
      scratch('spy.cjs'),
      `const fs = require('node:fs');
      const [open, out] = [fs.openSync, fs.openSync(${JSON.stringify(opened)}, 'a')];
      fs.openSync = (path, ...rest) => (fs.writeSync(out, path + '\\n'), open(path, ...rest));
      require('node:module').syncBuiltinESMExports();`,
    );
    const journalsOpenedBy = () => {
      write(opened, '');
      const { json } = blame(shop, ['cart.js', '--json', '--jobs', '1'], { env, node: ['-r', spy] });
      expect([promptsOf(json), json.lines[5].committedBy.sessionId]).toEqual([WORKED, 'other']);
      return [...new Set(readFileSync(opened, 'utf8').match(/\w+(?=\/agents\/main\/wire\.jsonl)/g))].sort();
    };
    expect(journalsOpenedBy()).toEqual(['one', 'other', 'two']);
    expect(journalsOpenedBy()).toEqual(['one', 'two']);
  });

  test('a damaged line is named, and the rest is answered', () => {
    const shop = worked();
    editFile(shop.wireOf('two'), (wire) => wire.replace(/^.*"tool\.call".*$/m, '{"type":"context.app'));
    const { json, stderr } = blame(shop, ['cart.js', '--json']);
    expect([promptsOf(json), codesOf(json)]).toEqual([by('Add discounts', null, null), ['damage']]);
    expect(stderr).toMatch(/two\/agents\/main\/wire\.jsonl/);
  });

  test('a secret is in no output and no cache, and its line keeps its credit', async () => {
    const [shop, env] = [open(), { XDG_CACHE_HOME: scratch('cache') }];
    shop.turn(`Log in with ${PASSWORD}`, [
      overwrite('.env', linesText(`DB_PASSWORD=${PASSWORD}`)),
      edit('cart.js', TOTAL[0], `connect('${PASSWORD}');\n${TOTAL[0]}`),
      bash(`git add . && git commit -qm "Use ${PASSWORD}"`),
    ]);
    await sleep(50);
    for (const from of [shop.home, (await exported(shop.home)).bundle]) {
      const ask = (...args) => run([...args, '--from', from], { cwd: shop.dir, env });
      const prompt = `Log in with ${markerOf(PASSWORD)}`;
      expect(ask('blame', 'cart.js', '--json').json.lines[0]).toMatchObject({
        text: `connect('${markerOf(PASSWORD)}');`,
        editedBy: { prompt },
        committedBy: { prompt },
      });
      const outputs = [ask('blame', '.env'), ask('blame', 'cart.js', '-f', 'agent-trace'), ask('log', '--json')];
      expect(outputs.map(({ stdout, stderr }) => stdout + stderr).join() + allText(env.XDG_CACHE_HOME)).not.toContain(
        PASSWORD,
      );
    }
  });

  test('neither a prompt nor a line can drive the terminal', () => {
    const shop = open();
    shop.turn('Red \u001b[31m', [edit('cart.js', TOTAL[0], `// Retitle \u001b]0;window\u0007\n${TOTAL[0]}`)]);
    shop.commit('Clear \u001b[2J');
    const printed = blame(shop, ['cart.js']).stdout + run(['log', '--from', shop.home], { cwd: shop.dir }).stdout;
    expect(printed).toMatch(/Red ␛\[31m[^]*Retitle ␛\]0;window␇[^]*Clear ␛\[2J/);
    expect(printed).not.toMatch(/[^\P{Cc}\n]/u);
  });
});

describe("another agent's stream", () => {
  const hunk = `--- a/cart.js\n+++ b/cart.js\n@@ -1,1 +1,6 @@\n${text(DISCOUNT.map((line) => `+${line}`))} ${TOTAL[0]}\n`;
  const edits = [{ oldText: TOTAL[0], newText: text(DISCOUNT) + TOTAL[0] }];
  const states = { before: { text: text(TOTAL) }, after: { text: text(DISCOUNT, TOTAL) } };

  function streamOf(shop, changes, { times = true, more = [] } = {}) {
    const records = [
      asked('p', 'Add discounts', { origin: 'prompt', turnId: 't' }),
      inference('i', 1, 1, { turnId: 't' }),
      toolCall('c', { kind: 'edit', turnId: 't', inferenceId: 'i' }),
      toolResult('c', { status: 'completed' }),
      ...changes.map((change, at) => ({
        type: 'file_change',
        id: `f${at}`,
        callId: 'c',
        path: 'cart.js',
        op: 'modify',
        status: 'applied',
        ...change,
      })),
      ...more,
    ].map((record) => (times ? { ...record, ts: new Date(shop.now).toISOString() } : record));
    return { from: [write(scratch('wren.jsonl'), journal([header('s', { cwd: shop.dir }), records]))] };
  }

  test.each([
    ['edits', { edits }],
    ['a patch', { patch: hunk }],
    ['both states', states],
  ])('is credited by %s, with or without times', async (_, change) => {
    const shop = open();
    const streams = [streamOf(shop, [change]), streamOf(shop, [change], { times: false })];
    shop.type('cart.js', text(DISCOUNT, TOTAL));
    shop.commit();
    for (const options of streams) {
      const { lines } = await shop.blame('cart.js', options);
      expect(promptsOf({ lines })).toEqual(by('Add discounts', null));
      expect(lines[0].editedBy).toMatchObject({ model: 'wren-1', modelIs: 'served' });
      expect((await readTranscript({ ...options, ref: lines[0].editedBy.ref })).recordId).toBeDefined();
    }
  });

  test.each([
    ['the state after alone', { after: states.after }],
    ["a person's change", { edits, actor: 'human', callId: undefined }],
    ['a proposal', { edits, status: 'proposed' }],
    ['a copy', { edits, copiedFrom: { session: 'org.example.wren:earlier', record: 'f' } }],
    ['a touch with no text', {}],
  ])('earns nothing by %s', async (_, change) => {
    const shop = open();
    shop.type('cart.js', text(DISCOUNT, TOTAL));
    expect(await shop.prompts('cart.js', streamOf(shop, [change]))).toEqual(by(null, null));
  });

  test('a move carries the credit, and a commit is checked against the repository', async () => {
    const shop = open();
    const changes = [
      { op: 'add', path: 'draft.js', after: { text: text(DISCOUNT) } },
      { op: 'move', path: 'new.js', oldPath: 'draft.js' },
    ];
    renameSync(write(join(shop.dir, 'draft.js'), text(DISCOUNT)), join(shop.dir, 'new.js'));
    shop.sh('git add . && git commit -qm Add');
    const vcs = {
      type: 'vcs',
      id: 'v',
      action: 'commit',
      status: 'completed',
      evidence: 'parsed_output',
      commitPrefix: shop.head.slice(0, 7),
    };
    for (const [subject, expected] of [
      ['Add', 'commit-id'],
      ['Another', undefined],
    ]) {
      const { lines } = await shop.blame('new.js', streamOf(shop, changes, { more: [{ ...vcs, subject }] }));
      expect([promptsOf({ lines }), lines[0].committedBy?.evidence]).toEqual([by('Add discounts'), expected]);
    }
  });
});

test('the map that a warning suggests is one word for the shell', () => {
  const shop = new Shop({ recorded: '/home/old/my shop', files: { 'cart.js': text(TOTAL) } });
  shop.turn('Add discounts', [insert(DISCOUNT)]);
  const { stderr } = run(['log', '--from', shop.home], { cwd: shop.dir, env: { KIMI_ASR_SHELL: 'posix' } });
  expect(stderr).toContain(`add --map '/home/old/my shop=${shop.dir}'`);
});
