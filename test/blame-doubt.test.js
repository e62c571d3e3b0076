// A wrong credit is worse than none. Where the evidence fits several writers, a line has candidates.
import { expect } from 'vitest';
import { by, DISCOUNT, insert, REFUND, SHIPPING, text, TOTAL } from './support/cart.js';
import { run } from './support/command.js';
import { scratch, write } from './support/files.js';
import { journal } from './support/journal.js';
import { bash, edit, linesText, overwrite, read, Shop } from './support/shop.js';
import { describe, test } from './support/with-git.js';

const promptsOf = (credits) => credits.map(({ prompt }) => prompt);

describe.each([true, false])('with file history: %s', (fileHistory) => {
  const open = () => new Shop({ fileHistory, files: { 'cart.js': text(TOTAL) } });
  const LINE = '  auditTrail.record(items);';
  const withLine = (before) => before.replace(TOTAL[2], `${LINE}\n${TOTAL[2]}`);

  const DIFF = `--- a/cart.js\n+++ b/cart.js\n@@ -2,2 +2,3 @@\n ${TOTAL[1]}\n+${LINE}\n ${TOTAL[2]}\n`;

  test.each([
    ...[
      `git apply -R <<'EOF'\n${DIFF}EOF`,
      `patch -Rp1 <<'EOF'\n${DIFF}EOF`,
      'git diff | git apply --reverse',
      'git checkout -f',
      'git switch --discard-changes main',
      'git stash && git stash drop',
      'git show HEAD:cart.js > cart.js',
      'false || git restore cart.js',
    ].map((command) => [`the agent ran ${command.split('\n')[0]}`, (shop) => shop.turn('Undo', [bash(command)])]),
    ['the agent restored the file', (shop) => shop.turn('Take it back', [bash('git checkout -- cart.js')])],
    ['the agent reset the tree', (shop) => shop.turn('Take it back', [bash('git reset --hard')])],
    [
      'the person reverted it, and committed other work on the file',
      (shop) => {
        shop.type('cart.js', text(TOTAL, SHIPPING));
        shop.commit();
      },
    ],
    [
      'the person reverted it, and the agent read the file',
      (shop) => {
        shop.sh('git checkout cart.js');
        shop.turn('Explain', [read('cart.js')]);
      },
    ],
    [
      'the person committed it, and reverted the commit',
      (shop) => {
        shop.commit();
        shop.sh('git revert HEAD');
      },
    ],
  ])("a line is not the agent's if it was typed again after %s", async (_, revert) => {
    const shop = open();
    shop.turn('Add an audit', [edit('cart.js', TOTAL[2], `${LINE}\n${TOTAL[2]}`)]);
    shop.wait();
    revert(shop);
    expect(shop.text('cart.js')).not.toContain(LINE);
    shop.wait();
    shop.type('cart.js', withLine);
    shop.commit();
    expect((await shop.blame('cart.js')).lines[2]).toMatchObject({ text: LINE, editedBy: null });
  });

  test.each([
    'git stash && git stash pop',
    'git stash && git stash apply && git stash drop',
    'git show HEAD:cart.js > old.js',
    'git diff | git apply -R --check',
    `echo one > other.txt; git apply -R <<'EOF'\n--- a/other.txt\n+++ b/other.txt\n@@ -1 +1 @@\n-two\n+one\nEOF`,
  ])('a line keeps its credit after a command that leaves it in place (%#)', async (command) => {
    const shop = open();
    shop.turn('Add an audit', [edit('cart.js', TOTAL[2], `${LINE}\n${TOTAL[2]}`)]);
    shop.turn('Look', [bash(command)]);
    shop.commit();
    expect((await shop.prompts('cart.js'))[2]).toBe('Add an audit');
  });

  test("a line is not the agent's if one command applied it and took it back", async () => {
    const shop = open();
    shop.turn('Try an audit', [bash(`git apply <<'EOF'\n${DIFF}EOF\ngit apply -R <<'EOF'\n${DIFF}EOF`)]);
    shop.wait();
    shop.type('cart.js', withLine);
    shop.commit();
    expect((await shop.blame('cart.js')).lines[2]).toMatchObject({ text: LINE, editedBy: null });
  });

  test("the person's file in the place of the agent's is not credited, though they share half their lines", async () => {
    const shared = ["import { openDatabase } from './database.js';", 'const connection = openDatabase();'];
    const own = (name) => [`export const ${name}Table = tableOf('${name}');`, `connection.migrate(${name}Table);`];
    const shop = open();
    shop.turn('Store orders', [overwrite('store.js', linesText(...shared, ...own('orders')))]);
    shop.sh('rm store.js');
    shop.type('store.js', linesText(...shared, ...own('customers')));
    shop.commit();
    expect(await shop.prompts('store.js')).toEqual([null, null, null, null]);
  });

  test.each([
    ["is the agent's if it had not seen the old one", [], 'Write it'],
    ['keeps its writers if the agent had read the old one', [read('cart.js')], null],
    ['keeps its writers if a command had shown the old one', [bash('cat cart.js')], null],
  ])('a new file that Git takes for a renamed one %s', async (_, looks, writer) => {
    const shop = open();
    shop.turn('Write it', [...looks, overwrite('basket.js', text(TOTAL))]);
    shop.sh('rm cart.js');
    shop.commit();
    expect((await shop.prompts('basket.js')).slice(0, 2)).toEqual([writer, writer]);
  });

  test("a committed line stays the agent's when the person changes the rest of its edit", async () => {
    const shop = open();
    const lines = (how) => [`  const weight = ${how}Weight(items);`, `  const volume = ${how}Volume(items);`, LINE];
    shop.turn('Add an audit', [edit('cart.js', TOTAL[2], [...lines('rough'), TOTAL[2]].join('\n'))]);
    shop.commit();
    shop.type('cart.js', (before) => before.replaceAll('rough', 'exact'));
    shop.commit();
    expect((await shop.prompts('cart.js')).slice(2, 5)).toEqual([null, null, 'Add an audit']);
  });

  test.each([
    ['an edit that was thrown away', [], () => undefined],
    ["another session's search", [bash('grep -n . cart.js')], (shop) => shop.commit()],
  ])("lines that a commit removed are the agent's if it writes them again, after %s", async (_, looks, keep) => {
    const shop = new Shop({ fileHistory, files: { 'cart.js': text(TOTAL, SHIPPING) } });
    shop.turn('Add an audit', [edit('cart.js', TOTAL[1], `${TOTAL[1]}\n${LINE}`), ...looks], { session: 'two' });
    keep(shop);
    shop.type('cart.js', text(TOTAL));
    shop.commit();
    shop.turn('Bring shipping back', [bash(`cat > cart.js <<'EOF'\n${text(TOTAL, SHIPPING)}EOF`)]);
    shop.commit();
    expect(await shop.prompts('cart.js')).toEqual(by(null, 'Bring shipping back'));
  });

  test('of two sessions that made the same edit, the later is credited and both are candidates', async () => {
    const shop = open();
    shop.turn('First try', [insert(DISCOUNT)]);
    shop.sh('git checkout cart.js');
    shop.wait();
    shop.turn('Second try', [insert(DISCOUNT)], { session: 'two' });
    const { lines } = await shop.blame('cart.js');
    expect([lines[0].editedBy.prompt, promptsOf(lines[0].candidates)]).toEqual([
      'Second try',
      ['Second try', 'First try'],
    ]);
    expect(lines.at(-1).candidates).toEqual([]);
  });

  test('if each made it in its own work tree, neither is credited, and the commands say so', async () => {
    const shop = open();
    shop.sh('git worktree add -q ../other-tree-$$ -b other');
    const other = /^worktree (.+other-tree.*)$/m.exec(shop.sh('git worktree list --porcelain'))[1];
    shop.turn('Here', [insert(DISCOUNT)]);
    shop.turn('There', [insert(DISCOUNT)], { session: 'two', cwd: other });
    shop.commit();
    const [line] = (await shop.blame('cart.js')).lines;
    expect([line.editedBy, promptsOf(line.candidates).sort()]).toEqual([null, ['Here', 'There']]);
    const { stdout } = run(['blame', 'cart.js', '--from', shop.home], { cwd: shop.dir });
    expect(stdout).toMatch(/does not decide who wrote this\ncandidate: .*\ncandidate: /);
    const [commit] = (await shop.log({ limit: 1 })).commits;
    expect([commit.lines.credited, commit.uncredited.undecided]).toEqual([0, 5]);
  });
});

describe("output that looks like Git's", () => {
  test.each([
    ['with no commit command', (line) => `echo '${line}'`],
    ['beside a commit that failed', (line) => `git commit -m Refunds; echo '${line}'`],
    ['beside a commit that was skipped', (line) => `true || git commit -m Refunds; echo '${line}'`],
    ['from a log', () => `git commit -m Refunds > /dev/null || git log -1 --format='[main %h] %s'`],
  ])("does not make the person's commit the agent's, %s", async (_, command) => {
    const shop = new Shop({ files: { 'cart.js': text(TOTAL) } });
    shop.type('cart.js', text(TOTAL, REFUND));
    shop.commit('Refunds');
    shop.turn('Look', [bash(command(`[main ${shop.head.slice(0, 7)}] Refunds`))]);
    expect((await shop.log()).commits.map(({ committedBy }) => committedBy)).toEqual([null, null]);
  });
});

test('the start of an ID names only a commit that a branch or a tag leads to', async () => {
  const shop = new Shop({ files: { 'cart.js': text(TOTAL) } });
  shop.turn('Add discounts', [insert(DISCOUNT), bash('git commit -am Discounts')]);
  const range = shop.head;
  const evidence = async () => (await shop.log({ range, limit: 1 })).commits[0].committedBy?.evidence;
  shop.sh('git reset -q --hard HEAD~');
  expect(await evidence()).toBeUndefined();
  shop.sh(`git tag kept ${range}`);
  expect(await evidence()).toBe('commit-id');
  expect(await shop.prompts('cart.js', { revision: 'kept' })).toEqual(by('Add discounts', null));
});

test.each([
  ['completed', 'commit-rewrite'],
  ['failed', undefined],
])("a person's amend that is recorded as %s gives the evidence %s", async (status, evidence) => {
  const shop = new Shop({ files: { 'cart.js': text(TOTAL) } });
  const from = shop.head;
  shop.sh('git commit -q --amend -m Reworded');
  const to = shop.head;
  const vcs = { type: 'vcs', evidence: 'observed', repo: shop.dir };
  const producer = { name: 'wren', version: '1', method: 'native' };
  const records = [
    {
      type: 'session',
      id: 'header',
      formatVersion: '0.1',
      agent: { name: 'org.example.wren' },
      sessionId: 'one',
      producer,
      cwd: shop.dir,
    },
    { ...vcs, id: 'made', status: 'completed', action: 'commit', commit: from },
    { ...vcs, id: 'amended', status, action: 'amend', actor: 'human', commit: to, rewrites: [{ from, to }] },
  ];
  const stream = write(scratch('wren.jsonl'), journal(records));
  const [commit] = (await shop.log({ from: [stream] })).commits;
  expect(commit.committedBy?.evidence).toBe(evidence);
});
