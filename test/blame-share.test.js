// What makes the share of a commit fit to be posted, and a file as an earlier commit had it.
import { join } from 'node:path';
import { expect } from 'vitest';
import { logMarkdown } from '../dist/index.js';
import { by, DISCOUNT, insert, REFUND, SHIPPING, text, TOTAL } from './support/cart.js';
import { run } from './support/command.js';
import { write } from './support/files.js';
import { exported } from './support/home.js';
import { bash, edit, linesText, overwrite, read, Shop } from './support/shop.js';
import { describe, test } from './support/with-git.js';

const open = (files) => new Shop({ files: { 'cart.js': text(TOTAL), ...files } });
const command = (shop, [name, ...args], cwd = shop.dir) => run([name, '--from', shop.home, ...args], { cwd });
const latest = async (shop) => (await shop.log({ limit: 1 })).commits[0];

describe('the files that count', () => {
  const shop = open({ '.gitattributes': 'api.js linguist-generated\nown.lock -linguist-generated\n' });
  shop.turn('Add refunds', [overwrite('src/refund.js', text(REFUND))]);
  const others = { 'package-lock.json': 30, 'api.js': 20, 'own.lock': 2, 'docs/notes.md': 3 };
  for (const [path, lines] of Object.entries(others)) shop.type(path, `${path}\n`.repeat(lines));
  shop.commit();

  test('are not lock files or generated ones, and the output says so', async () => {
    const { lines, leftOut } = await latest(shop);
    expect(lines).toEqual({ credited: 5, total: 10 });
    expect(leftOut).toEqual([
      { path: 'api.js', lines: 20, reason: 'generated' },
      { path: 'package-lock.json', lines: 30, reason: 'lock-file' },
    ]);
    expect(command(shop, ['log', '-n1']).stdout).toContain('not counted: 50 lines in api.js (generated), package-lock');
    expect(command(shop, ['log', '-n1', '-f', 'markdown']).stdout).toContain('Not counted: 50 lines in `api.js`');
  });

  test.each([
    [['--', 'src'], '.', [5]],
    [['HEAD~..', '--', ':!docs'], '.', [7]],
    [['--', '*.md'], '.', [3]],
    [['--', 'refund.js'], 'src', [5]],
    [['--', 'absent.js'], '.', []],
  ])('are those of log %j in %s', (args, folder, totals) => {
    const { commits } = command(shop, ['log', '--json', ...args], join(shop.dir, folder)).json;
    expect(commits.map(({ lines }) => lines.total)).toEqual(totals);
  });

  test('are not named without --', () => {
    expect(command(shop, ['log', 'src'])).toMatchObject({ status: 2, stderr: expect.stringContaining('after --') });
  });
});

test.each([
  ["sed -i.bak 's/totalPriceOf/sumOf/' cart.js && rm cart.js.bak", 1],
  ["node -e \"fs.writeFileSync('made.js', 'one\\ntwo\\n')\"", 3],
  ['git status && grep -c result cart.js', 0],
])('lines that changed around `%s` are counted apart', async (script, possible) => {
  const shop = open();
  shop.turn('Change it', [bash(script)]);
  shop.type('notes.md', 'By hand.\n');
  shop.commit();
  expect(await latest(shop)).toMatchObject({ lines: { credited: 0 }, uncredited: { possible } });
});

test("the person's lines are not even possible if the agent saw the file without them after its command", async () => {
  const shop = open();
  shop.turn('Add discounts', [insert(DISCOUNT), bash('node -e 0'), read('cart.js')]);
  shop.type('cart.js', (before) => before + text(REFUND));
  shop.commit();
  expect(await latest(shop)).toMatchObject({ lines: { credited: 5, total: 10 }, uncredited: { possible: 0 } });
});

test('after a squash, the Markdown has the first prompt, and an answer comes with its question', async () => {
  const shop = open();
  shop.turn('Add shipping', [insert(SHIPPING), bash('git commit -qam Shipping')]);
  shop.sh('git checkout -qb topic');
  shop.turn('Plan vouchers for the cart', [read('cart.js')], { reply: 'I would add applyDiscount. Shall I?' });
  shop.turn('yes, go ahead', [insert(DISCOUNT), bash('git commit -qam Draft')]);
  shop.turn('Use rows', [edit('cart.js', 'applyDiscountOf(items)', 'applyDiscountOf(rows)')]);
  shop.commit();
  shop.sh('git checkout -q main && git merge -q --squash topic && git commit -qm Vouchers && git branch -qD topic');
  const markdown = logMarkdown(await shop.log({ limit: 1 }));
  expect(markdown).toContain('Began with `Plan vouchers for the cart`');
  expect(markdown).toContain('4 lines for `yes, go ahead`, in answer to `I would add applyDiscount. Shall I?`');
  expect(markdown).toContain('1 line for `Use rows` (');
  expect(markdown).not.toContain('Add shipping');
});

describe('blame at a revision', () => {
  const shop = open();
  shop.turn('Add discounts', [insert(DISCOUNT), overwrite('old/refund.js', text(REFUND))]);
  shop.commit();
  shop.turn('Add shipping', [insert(SHIPPING), bash('rm -r old')]);
  shop.commit();
  shop.type('cart.js', 'Nothing is left.\n');

  test.each([
    [['HEAD~', 'cart.js'], by('Add discounts', null)],
    [['HEAD', '--', 'cart.js'], by('Add discounts', 'Add shipping', null)],
    [['HEAD~', 'old/refund.js'], by('Add discounts')],
    [['HEAD~2', 'cart.js'], by(null)],
  ])('%j gives the file as it was', (args, expected) => {
    const { lines } = command(shop, ['blame', '--json', ...args]).json;
    expect(lines.map(({ editedBy }) => editedBy && editedBy.prompt)).toEqual(expected);
  });

  test.each([
    [['nowhere', 'cart.js'], '"nowhere" is not a commit'],
    [['cart.js', 'HEAD'], 'the revision goes before the file'],
    [['HEAD', 'old/refund.js'], 'HEAD has no file old/refund.js'],
  ])('%j is refused with the cause', (args, message) => {
    expect(command(shop, ['blame', ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  });
});

test('a teammate with a clone and an export of the project gets the same share', async () => {
  const shop = open();
  shop.turn('Add discounts', [insert(DISCOUNT)]);
  shop.commit();
  const [{ bundle }, clone] = [await exported(shop.home, { project: shop.dir }), `${shop.dir}-clone`];
  shop.sh(`git clone -q . '${clone}'`);
  const { json } = run(['log', '-n1', '--json', '--from', bundle, '--map', `${shop.dir}=.`], { cwd: clone });
  expect(json.commits[0].lines).toEqual({ credited: 5, total: 5 });
});

describe('as in Git', () => {
  test('a stray file among the branches is passed over', async () => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT), bash('git commit -am Discounts')]);
    write(join(shop.dir, '.git/refs/heads/desktop.ini'), linesText('[.ShellClassInfo]'));
    expect(await shop.prompts('cart.js')).toEqual(by('Add discounts', null));
    expect(await latest(shop)).toMatchObject({ lines: { credited: 5 }, committedBy: { evidence: 'commit-id' } });
  });

  test('a text file that is marked -diff has lines', async () => {
    const shop = open({ '.gitattributes': 'cart.js -diff\n' });
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    shop.commit();
    expect((await latest(shop)).lines).toEqual({ credited: 5, total: 5 });
  });

  test.runIf(process.getuid?.() === 0)("another user's repository is refused with the remedy", () => {
    const shop = open();
    shop.sh('chown -R 12345 .');
    const { status, stderr } = command(shop, ['blame', 'cart.js']);
    expect([status, stderr]).toEqual([2, expect.stringContaining('git config --global --add safe.directory')]);
  });
});
