// Who is credited with a commit, and with the lines that it adds.
import { expect } from 'vitest';
import { logMarkdown, readTranscript } from '../dist/index.js';
import { by, DISCOUNT, insert, REFUND, SHIPPING, text, TOTAL } from './support/cart.js';
import { run } from './support/command.js';
import { answered, bash, delegate, edit, overwrite, Shop } from './support/shop.js';
import { describe, test } from './support/with-git.js';

const open = () => new Shop({ files: { 'cart.js': text(TOTAL) } });
const committers = async (shop, options) =>
  (await shop.log(options)).commits.map(({ committedBy }) => committedBy && committedBy.prompt);

describe('committedBy', () => {
  test.each([
    ['git commit -am "Add it"', 'commit-id'],
    ['git commit -qam "Add it"', 'commit-time'],
    ['git commit -am "Add it" > /dev/null', 'commit-time'],
    [`git commit -qam "$(cat <<'END'\nAdd it\n\nIn full.\nEND\n)"`, 'commit-time'],
    ['git commit -qam "Add the discounts" && false', 'commit-time'],
    ['git commit -am "Draft" && git commit -q --amend -m "Add it"', 'commit-time'],
    ['mkdir -p sub && cd sub && git commit -qam "Add it"', 'commit-time'],
  ])("`%s` makes the commit the agent's, and leaves the lines the person's", async (command, evidence) => {
    const shop = open();
    shop.type('cart.js', text(DISCOUNT, TOTAL));
    shop.turn('Commit this', [bash(command)]);
    const { lines } = await shop.blame('cart.js');
    expect(lines[0]).toMatchObject({
      commit: shop.head,
      editedBy: null,
      committedBy: { prompt: 'Commit this', evidence },
    });
    expect(lines[5].committedBy).toBeNull();
    expect(await committers(shop)).toEqual(['Commit this', null]);
    await readTranscript({ from: [shop.home], ref: lines[0].committedBy.ref });
  });

  test("an agent's amend of the person's commit is the agent's, and the person's of the agent's is not", async () => {
    const shop = open();
    shop.type('cart.js', text(DISCOUNT, TOTAL));
    shop.commit();
    shop.turn('Amend it', [delegate(insert(SHIPPING), bash('git commit -qa --amend --no-edit'))]);
    expect(await committers(shop)).toEqual(['Amend it', null]);
    shop.wait();
    shop.sh('git commit -q --amend --no-edit');
    expect(await committers(shop)).toEqual([null, null]);
    expect(await shop.prompts('cart.js')).toEqual(by(null, 'Amend it', null));
  });

  test.each([
    ['a mention of it', bash('git log -1 --format="[main %h] %s"')],
    ['a command that had nothing to commit', bash('git commit -qam "By hand"')],
    ['a command that failed', bash('false && git commit -qam "Another message"')],
    [
      'a command that was rejected',
      answered(bash('git commit -qam "By hand, all of it"'), 'Tool "Bash" was not run because the user rejected it.'),
    ],
    [
      'a commit in another repository',
      bash('git init -q ../other && git -C ../other commit -q --allow-empty -m "By hand"'),
    ],
    ['a pull with nothing to merge', bash('git pull -q . main')],
  ])("the person's commit is not credited to %s in the same second", async (_, call) => {
    const shop = open();
    shop.type('cart.js', text(DISCOUNT, TOTAL));
    shop.sh(`git commit -qam "${/By hand[^"]*/.exec(call.args.command)?.[0] ?? 'By hand'}"`);
    shop.turn('Commit this', [call]);
    expect(await committers(shop)).toEqual([null, null]);
  });

  test("the person's commit with the same message, a little later, is not the agent's", async () => {
    const shop = open();
    shop.turn('Commit this', [insert(DISCOUNT), bash('git commit -qam wip')]);
    shop.type('cart.js', text(SHIPPING, DISCOUNT, TOTAL));
    shop.commit('wip');
    expect(await committers(shop)).toEqual([null, 'Commit this', null]);
  });

  test('merges, reverts, cherry-picks and rebases', async () => {
    const shop = open();
    const branch = (name) => {
      shop.sh(`git checkout -qb ${name}`);
      shop.type(`${name}.js`, text(REFUND));
      shop.commit(name);
      shop.sh('git checkout -q main');
    };
    const ask = (prompt, command) => (shop.wait(), shop.turn(prompt, [bash(command)]));
    for (const name of ['merged', 'picked', 'rebased']) branch(name);
    ask('Merge', 'git merge -q --no-ff --no-edit merged');
    ask('Pick', 'git cherry-pick picked');
    ask('Revert', 'git revert --no-edit HEAD');
    ask('Rebase', 'git rebase -q main rebased');
    expect(await committers(shop)).toEqual(['Rebase', 'Revert', 'Pick', 'Merge', null, null]);
  });

  test('a fork does not share the commit of its source', async () => {
    const shop = open();
    shop.turn('Commit this', [insert(DISCOUNT), bash('git commit -am "Add it"')], { session: 'source' });
    shop.fork('source', 'marked');
    shop.fork('source', 'bare', { marked: false });
    expect((await shop.log()).commits[0].committedBy.sessionId).toBe('source');
  });
});

describe('log', () => {
  const shop = open();
  const first = shop.head;
  shop.sh('git checkout -qb topic');
  shop.turn('Add discounts', [insert(DISCOUNT), overwrite('refund.js', text(REFUND))]);
  shop.turn('Use rows', [edit('cart.js', 'applyDiscountOf(items)', 'applyDiscountOf(rows)')], { session: 'two' });
  shop.type('notes.md', 'By hand.\n');
  const second = shop.commit('Add discounts');
  shop.turn('Ship @all `now` <b>fixes #1</b>\n# Heading', [insert(SHIPPING), bash('git commit -am "Add *shipping*"')]);
  const third = shop.head;
  const log = (...args) => run(['log', '--from', shop.home, ...args], { cwd: shop.dir });

  test('gives each commit, newest first, with its share and its prompts', () => {
    const { commits } = log('--json').json;
    expect(commits.map(({ id, subject, lines }) => [id, subject, lines])).toEqual([
      [third, 'Add *shipping*', { credited: 5, total: 5 }],
      [second, 'Add discounts', { credited: 10, total: 11 }],
      [first, 'Begin', { credited: 0, total: 5 }],
    ]);
    expect(commits[1].credits.map(({ sessionId, prompt, lines }) => [sessionId, prompt, lines])).toEqual([
      ['one', 'Add discounts', 9],
      ['two', 'Use rows', 1],
    ]);
  });

  test('a range or a limit changes no commit', async () => {
    const { commits } = await shop.log();
    expect((await shop.log({ range: 'main..topic' })).commits).toEqual(commits.slice(0, 2));
    expect((await shop.log({ range: `${second}^!` })).commits).toEqual([commits[1]]);
    expect((await shop.log({ limit: 1 })).commits).toEqual([commits[0]]);
  });

  test('is printed for people', () => {
    const { stdout, stderr, status } = log('main..');
    expect(stdout).toMatch(
      /an agent wrote 10 of 11 added lines \(90%\)\n +9 lines +one\/main#\S+ +2026-03-01 12:00 +Add discounts\n/,
    );
    expect([status, stderr]).toEqual([0, '2 commits. An agent is known to have written 15 of 16 added lines (93%).\n']);
  });

  test('does not take the lack of a credit for proof that no agent wrote a line', () => {
    const { stdout } = log('main..', '--session', 'two', '--format', 'markdown');
    expect(stdout).toContain('`Add *shipping*`: no agent is known to have written its 5 added lines\n');
    expect(stdout).toContain('Only the selected sessions and times are credited.');
    expect(log('main').stdout).toContain('  no agent is known to have written its 5 added lines\n');
  });

  test('two turns with the same words are two credits', async () => {
    const other = open();
    other.turn('continue', [insert(DISCOUNT)]);
    other.turn('continue', [insert(SHIPPING), insert(REFUND)]);
    other.commit();
    expect((await other.log()).commits[0].credits.map(({ lines }) => lines)).toEqual([5, 10]);
  });

  test('in Markdown, a prompt and a subject are never markup', async () => {
    const { stdout } = log('main..', '--format', 'markdown');
    expect(stdout).toContain('`Add *shipping*`');
    expect(stdout).toContain('`` Ship @all `now` <b>fixes #1</b> # Heading ``');
    expect(stdout).toBe(logMarkdown(await shop.log({ range: 'main..' })));
  });

  test.each([
    [['nowhere..HEAD'], /bad revision 'nowhere\.\.HEAD'/],
    [['--', '--output=x'], /"--output=x" is not a revision/],
    [['--json', '--format', 'markdown'], /cannot be used with/],
  ])('refuses %j', (args, message) => {
    expect(log(...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  });

  test('a squash has the prompts of the commits that it replaces, and a merge adds no lines', async () => {
    shop.wait();
    shop.sh('git checkout -qb squashed main && git merge -q --squash topic && git commit -qm Squash');
    const [squash] = (await shop.log()).commits;
    expect(squash).toMatchObject({ committedBy: null, lines: { credited: 15, total: 16 } });
    shop.wait();
    shop.sh('git checkout -qb merged main && git merge -q --no-ff --no-edit topic');
    expect((await shop.log()).commits.map(({ lines }) => lines.credited)).toEqual([0, 5, 10, 0]);
  });
});
