// Who is credited with a line. Each repository is real, and each expected writer follows from what the test did.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { readTranscript } from '../dist/index.js';
import { by, DISCOUNT, insert, REFUND, SHIPPING, text, TOTAL } from './support/cart.js';
import { exported } from './support/home.js';
import { answered, append, bash, delegate, edit, linesText, overwrite, read, Shop, tool } from './support/shop.js';
import { testOnLinux } from './support/systems.js';
import { describe, test } from './support/with-git.js';

describe.each([
  ['with file history', true],
  ['without file history', false],
])('%s', (_, fileHistory) => {
  const open = (content = text(TOTAL)) => new Shop({ fileHistory, files: { 'cart.js': content } });

  test('an edit is credited with what it adds, and not with its context', async () => {
    const shop = open();
    shop.turn('Add discounts', [edit('cart.js', text(TOTAL), text(TOTAL, DISCOUNT))]);
    expect(await shop.prompts('cart.js')).toEqual(by(null, 'Add discounts'));
    shop.commit();
    expect(await shop.prompts('cart.js')).toEqual(by(null, 'Add discounts'));
  });

  test.each([
    ['Read', read('cart.js')],
    ['cat', bash('cat cart.js')],
  ])('a rewrite after %s is not credited with the uncommitted lines that it repeats', async (_, look) => {
    const shop = open();
    shop.type('cart.js', text(TOTAL, SHIPPING));
    shop.turn('Add discounts', [look, overwrite('cart.js', text(TOTAL, DISCOUNT, SHIPPING))]);
    expect(await shop.prompts('cart.js')).toEqual(by(null, 'Add discounts', null));
  });

  test.each([
    ['a numbered listing', [bash('cat -n cart.js')]],
    ['a search', [bash('grep -rn "" --include=*.js .')]],
    ['no look at all', []],
  ])("nor are the person's lines credited after %s", async (_, looks) => {
    const shop = open();
    if (looks.length > 0) shop.turn('Explain', [read('cart.js')]);
    shop.type('cart.js', text(TOTAL, SHIPPING));
    shop.turn('Add discounts', [...looks, overwrite('cart.js', text(TOTAL, SHIPPING, DISCOUNT))]);
    expect((await shop.prompts('cart.js')).slice(0, 10)).toEqual(by(null, null));
  });

  test.each([
    ['a command that does not name the file', 'Add discounts', [bash('cat *.js')]],
    ['the prompt', `Add discounts to this:\n${text(SHIPPING)}`, []],
  ])("a rewrite is not credited with the person's lines that it has from %s", async (_, prompt, looks) => {
    const shop = open();
    shop.turn('Explain', [read('cart.js')]);
    shop.type('cart.js', text(TOTAL, SHIPPING));
    shop.type('new.js', text(SHIPPING));
    const writes = [overwrite('cart.js', text(TOTAL, SHIPPING, DISCOUNT)), overwrite('new.js', text(SHIPPING, REFUND))];
    shop.turn(prompt, [...looks, ...writes]);
    const [cart, made] = [await shop.prompts('cart.js'), await shop.prompts('new.js')];
    expect(cart.slice(0, 12)).toEqual(by(null, null, prompt).slice(0, 12));
    expect(made.slice(0, 7)).toEqual(by(null, prompt).slice(0, 7));
  });

  test.each(['cp', 'mv'])("nor with the person's lines that `%s` put in the file", async (program) => {
    const shop = open();
    shop.type('draft.js', text(SHIPPING));
    const copy = bash(`${program} draft.js new.js`);
    shop.turn('Add discounts', [read('draft.js'), copy, overwrite('new.js', text(SHIPPING, DISCOUNT))]);
    expect((await shop.prompts('new.js')).slice(0, 7)).toEqual(by(null, 'Add discounts').slice(0, 7));
  });

  test.each([
    ['changes and changes back', [edit('cart.js', TOTAL[1], '  debugger;'), edit('cart.js', '  debugger;', TOTAL[1])]],
    ['moves in two edits', [edit('cart.js', text(SHIPPING), ''), insert(SHIPPING)]],
  ])("the person's lines that an agent %s are still the person's", async (_, edits) => {
    const shop = open(text(TOTAL, SHIPPING));
    shop.turn('Tidy up', edits);
    shop.type('notes.txt', 'Tidied.\n');
    expect(await shop.prompts('cart.js')).toEqual(by(null, null));
    shop.commit();
    expect(await shop.prompts('cart.js')).toEqual(by(null, null));
    expect((await shop.log({ limit: 1 })).commits[0].lines.credited).toBe(0);
  });

  test('to resolve a conflict by keeping both sides is to write neither', async () => {
    const shop = open();
    shop.sh('git checkout -qb topic');
    shop.type('cart.js', text(TOTAL, DISCOUNT));
    shop.commit();
    shop.sh('git checkout -q main');
    shop.type('cart.js', text(TOTAL, SHIPPING));
    shop.commit();
    const resolve = overwrite('cart.js', text(TOTAL, SHIPPING, DISCOUNT));
    shop.turn('Merge it', [bash('git merge topic'), read('cart.js'), resolve, bash('git commit -qam Merged')]);
    expect(await shop.prompts('cart.js')).toEqual(by(null, null, null));
  });

  test("a file that was thrown away lends no credit to the boilerplate of the person's file of that name", async () => {
    const shop = open();
    const module = (...blocks) => `'use strict';\n\n${text(...blocks)}module.exports = {};\n`;
    shop.turn('Add discounts', [overwrite('new.js', module(DISCOUNT))]);
    shop.type('new.js', module(SHIPPING));
    expect(new Set(await shop.prompts('new.js'))).toEqual(new Set([null]));
  });

  test('a branch that was never merged lends no credit to one line that the person also typed', async () => {
    const shop = open();
    const line = "import path from 'node:path';";
    shop.sh('git checkout -qb topic');
    shop.turn('Import it', [insert([line])]);
    shop.turn('Add discounts', [append('cart.js', text(DISCOUNT))]);
    shop.commit();
    shop.sh('git checkout -q main');
    shop.type('cart.js', text([line], TOTAL));
    expect(await shop.prompts('cart.js')).toEqual([null, ...by(null)]);
    shop.commit();
    expect(await shop.prompts('cart.js')).toEqual([null, ...by(null)]);
  });

  test.each(['git merge -q --squash topic && git commit -qm Squashed', 'git cherry-pick topic~'])(
    'one line keeps its writer through `%s`',
    async (command) => {
      const shop = open();
      shop.sh('git checkout -qb topic');
      shop.turn('Import it', [insert(["import path from 'node:path';"])]);
      shop.commit();
      shop.type('notes.txt', 'More.\n');
      shop.commit();
      shop.sh(`git checkout -q main && ${command}`);
      expect(await shop.prompts('cart.js')).toEqual(['Import it', ...by(null)]);
    },
  );

  test('a new file, an append and a replacement in several places', async () => {
    const shop = open();
    shop.turn('Start', [overwrite('new.js', text(DISCOUNT))]);
    shop.turn('Extend', [append('new.js', text(SHIPPING))]);
    shop.turn('Rename', [
      tool('Edit', { path: 'new.js', old_string: 'items)', new_string: 'rows)', replace_all: true }),
    ]);
    const renamed = (prompt) => ['Rename', 'Rename', prompt, prompt, prompt];
    expect(await shop.prompts('new.js')).toEqual([...renamed('Start'), ...renamed('Extend')]);
  });

  test('an append to a last line that has no end changes that line', async () => {
    const shop = open('const limit = 10');
    shop.turn('Raise it', [append('cart.js', linesText('00;', 'const floorPrice = 5;'))]);
    expect(shop.text('cart.js')).toBe(linesText('const limit = 1000;', 'const floorPrice = 5;'));
    expect((await shop.prompts('cart.js'))[1]).toBe('Raise it');
  });

  test.each([
    ['failed', 'old_string not found'],
    ['rejected', 'Tool "Edit" was not run because the user rejected the approval request.'],
  ])('a %s edit earns nothing when the person types its text', async (_, answer) => {
    const shop = open();
    shop.turn('Add discounts', [answered(insert(DISCOUNT), answer)]);
    shop.type('cart.js', text(DISCOUNT, TOTAL));
    expect(await shop.prompts('cart.js')).toEqual(by(null, null));
  });

  test('an edit that has no result earns nothing, and is named', async () => {
    const shop = open();
    shop.turn('Add discounts', [answered(insert(DISCOUNT), undefined)]);
    shop.type('cart.js', text(DISCOUNT, TOTAL));
    const { lines, diagnostics } = await shop.blame('cart.js');
    expect(lines.filter(({ editedBy }) => editedBy)).toEqual([]);
    expect(diagnostics.map(({ message }) => message).join()).toMatch(/one\/main#L\d+ may have changed cart\.js/);
  });

  test('an undone turn keeps its credit', async () => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    shop.undo();
    shop.turn('Add shipping', [insert(SHIPPING)]);
    expect(await shop.prompts('cart.js')).toEqual(by('Add discounts', 'Add shipping', null));
  });

  test.each([true, false])("a fork's copies earn nothing (marked: %s)", async (marked) => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT)], { session: 'source' });
    shop.fork('source', 'fork', { marked });
    shop.turn('Add shipping', [insert(SHIPPING)], { session: 'fork' });
    const { lines } = await shop.blame('cart.js');
    expect(lines.map(({ editedBy }) => editedBy?.sessionId ?? null)).toEqual(by('source', 'fork', null));
  });

  test("a fork's copies earn nothing when their source is gone", async () => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT)], { session: 'source' });
    shop.fork('source', 'fork');
    shop.turn('Add shipping', [insert(SHIPPING)], { session: 'fork' });
    rmSync(shop.folderOf('source'), { recursive: true });
    expect(await shop.prompts('cart.js')).toEqual(by(null, 'Add shipping', null));
  });

  test("a line that the person changes is the person's, and its neighbours are not", async () => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    shop.type('cart.js', (old) => old.replace('applyDiscountOf(items)', 'applyDiscountOf(items, 2)'));
    expect(await shop.prompts('cart.js')).toEqual(by('Add discounts', null).with(1, null));
  });

  test('work that was thrown away lends no credit to the common lines typed in its place', async () => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    shop.type('cart.js', text(SHIPPING, TOTAL));
    expect(await shop.prompts('cart.js')).toEqual(by(null, null));
  });

  test('lines that were committed, removed and typed again are not credited', async () => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    for (const next of [text(TOTAL), text(DISCOUNT, TOTAL)]) {
      shop.commit();
      shop.type('cart.js', next);
    }
    expect(await shop.prompts('cart.js')).toEqual(by(null, null));
  });

  test("the person's copy of an agent's function is not credited twice", async () => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    shop.commit();
    shop.type('cart.js', text(DISCOUNT, TOTAL, DISCOUNT));
    expect(await shop.prompts('cart.js')).toEqual(by('Add discounts', null, null));
  });

  // Only GNU's sed takes `-i` without a suffix.
  testOnLinux('what a shell command changed is credited only if it spells the line out', async () => {
    const shop = open();
    shop.turn('Add discounts', [
      insert(DISCOUNT),
      bash(`sed -i 's/totalPriceOf/sumOf/' cart.js && echo 'export const VAT = 19;' >> cart.js`),
      read('cart.js'),
    ]);
    expect(await shop.prompts('cart.js')).toEqual([...by('Add discounts', null), 'Add discounts']);
  });

  test("an edit within the person's uncommitted lines is found", async () => {
    const shop = open();
    shop.type('cart.js', text(TOTAL, SHIPPING));
    shop.turn('Round it', [edit('cart.js', 'shippingCostOf(items)', 'roundedShipping(items)')]);
    const { lines } = await shop.blame('cart.js');
    expect(lines.filter(({ editedBy }) => editedBy).map(({ line, editedBy }) => [line, editedBy.evidence])).toEqual([
      [7, fileHistory ? 'replay' : 'match'],
    ]);
  });

  test('a function that the person moves keeps its writer', async () => {
    const shop = open(text(TOTAL, SHIPPING, REFUND));
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    shop.commit();
    shop.type('cart.js', text(TOTAL, SHIPPING, REFUND, DISCOUNT));
    expect(await shop.prompts('cart.js')).toEqual(by(null, null, null, 'Add discounts'));
  });

  test.each([
    ['committed', (shop) => (shop.sh('git mv cart.js basket.js'), shop.commit())],
    ['staged', (shop) => shop.sh('git mv cart.js basket.js')],
    ['not yet known to Git', (shop) => shop.sh('mv cart.js basket.js')],
  ])('a rename is followed when it is %s', async (_, rename) => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    shop.commit();
    rename(shop);
    shop.turn('Add shipping', [insert(SHIPPING, TOTAL, 'basket.js')], { session: 'two' });
    expect(await shop.prompts('basket.js')).toEqual(by('Add discounts', 'Add shipping', null));
  });

  test.each([
    ['mv draft.js discount.js', 'discount.js'],
    ['mkdir lib && mv -v draft.js lib', 'lib/draft.js'],
  ])('a file that was never committed keeps its writer after `%s`', async (command, path) => {
    const shop = open();
    shop.turn('Add discounts', [overwrite('draft.js', text(DISCOUNT))]);
    shop.turn('Tidy up', [bash(command)], { session: 'two' });
    expect(await shop.prompts(path)).toEqual(by('Add discounts'));
    shop.commit();
    expect(await shop.prompts(path)).toEqual(by('Add discounts'));
    expect((await shop.log({ limit: 1 })).commits[0].lines).toEqual({ credited: 5, total: 5 });
  });

  test("a rename that failed lends nothing to the person's file of that name", async () => {
    const shop = open();
    shop.turn('Add discounts', [overwrite('draft.js', text(DISCOUNT)), bash('mv draft.js lib/cost.js')]);
    shop.type('lib/cost.js', text(SHIPPING));
    expect(await shop.prompts('lib/cost.js')).toEqual(by(null));
  });

  test('an older commit that is checked out has the writers that it had', async () => {
    const shop = open();
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    const older = shop.commit();
    shop.turn('Replace them', [edit('cart.js', text(DISCOUNT), text(SHIPPING))]);
    shop.commit();
    shop.sh(`git checkout -q ${older}`);
    expect(await shop.prompts('cart.js')).toEqual(by('Add discounts', null));
  });

  test('work on two branches keeps its writers in their merge', async () => {
    const shop = open(text(TOTAL, REFUND));
    shop.sh('git checkout -qb topic');
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    shop.commit();
    shop.sh('git checkout -q main');
    shop.turn('Add shipping', [insert(SHIPPING, REFUND)], { session: 'two' });
    shop.commit();
    expect(await shop.prompts('cart.js')).toEqual(by(null, 'Add shipping', null));
    shop.sh('git merge -q --no-edit topic');
    expect(await shop.prompts('cart.js')).toEqual(by('Add discounts', null, 'Add shipping', null));
  });

  test.each([
    ['CRLF', (lf) => lf.replaceAll('\n', '\r\n')],
    ['a BOM', (lf) => `\uFEFF${lf}`],
    ['no final line end', (lf) => lf.trimEnd()],
  ])('a file with %s', async (_, spell) => {
    const shop = open(spell(text(TOTAL, REFUND)));
    shop.turn('Add discounts', [insert(DISCOUNT, REFUND)]);
    shop.commit();
    const { lines } = await shop.blame('cart.js', { lines: { from: 1, to: 14 } });
    expect(lines.map(({ text }) => text)).toEqual([TOTAL, DISCOUNT, REFUND].flat().slice(0, 14));
    expect(lines.map(({ editedBy }) => editedBy?.prompt ?? null)).toEqual(by(null, 'Add discounts', null).slice(0, 14));
  });
});

describe('a credit', () => {
  const shop = new Shop({ files: { 'cart.js': text(TOTAL) } });
  shop.turn('Explain the cart', [read('cart.js')]);
  shop.turn('Add discounts,\nplease', [delegate(insert(DISCOUNT))]);
  shop.wait(86_400_000);
  shop.turn('Add shipping', [insert(SHIPPING)], { session: 'two' });

  test("of a subagent has the person's prompt, and a reference that `show` accepts", async () => {
    const [{ editedBy }] = (await shop.blame('cart.js')).lines;
    const wire = readFileSync(shop.wireOf('one', editedBy.agentId), 'utf8').split('\n');
    const answer = JSON.parse(wire.find((line) => line.includes('Replaced 1 occurrence')));
    expect(editedBy).toMatchObject({
      sessionId: 'one',
      agentId: expect.stringMatching(/^agent-/),
      ts: new Date(answer.time).toISOString(),
      model: 'coder-1',
      modelIs: 'requested',
      prompt: 'Add discounts,\nplease',
      evidence: 'replay',
    });
    expect((await readTranscript({ from: [shop.home], ref: editedBy.ref })).agentId).toBe(editedBy.agentId);
  });

  test.each([{}, { verbatim: true }, { profile: '0.1' }, { compress: true }])(
    'is the same from a bundle: %j',
    async (how) => {
      const { bundle } = await exported(shop.home, how);
      expect((await shop.blame('cart.js', { from: [bundle] })).lines).toEqual((await shop.blame('cart.js')).lines);
    },
  );

  test('is given only within the selection', async () => {
    expect(await shop.prompts('cart.js', { sessions: ['two'] })).toEqual(by(null, 'Add shipping', null));
    expect(await shop.prompts('cart.js', { until: '2026-03-01' })).toEqual(by('Add discounts,\nplease', null, null));
  });
});

test('a session outside the selection still shows that a line was written again', async () => {
  const shop = new Shop({ files: { 'cart.js': text(TOTAL) } });
  shop.turn('Add discounts', [insert(DISCOUNT)]);
  shop.turn('Drop them', [edit('cart.js', text(DISCOUNT), '')], { session: 'two' });
  shop.turn('Bring them back', [insert(DISCOUNT)], { session: 'two' });
  expect(await shop.prompts('cart.js')).toEqual(by('Bring them back', null));
  expect(await shop.prompts('cart.js', { sessions: ['one'] })).toEqual(by(null, null));
});

test('copies that Kimi has pruned, or that are not what they were, change nothing', async () => {
  const shop = new Shop({ files: { 'cart.js': text(TOTAL) } });
  shop.turn('Add discounts', [overwrite('cart.js', text(TOTAL, DISCOUNT))]);
  const records = readFileSync(shop.wireOf(), 'utf8');
  const [first, second] = records.match(/file-history\/[^"]+/g).map((key) => join(dirname(shop.wireOf()), key));
  writeFileSync(first, 'a later copy under the same name\n');
  rmSync(second);
  expect(await shop.prompts('cart.js')).toEqual(by(null, 'Add discounts'));
});

test('a function that a write moves keeps the last lines that it shares with a new one', async () => {
  const shop = new Shop({ files: { 'cart.js': text(TOTAL) } });
  shop.turn('Add discounts', [insert(DISCOUNT)]);
  shop.turn('Add shipping', [overwrite('cart.js', text(TOTAL, DISCOUNT, SHIPPING))]);
  expect(await shop.prompts('cart.js')).toEqual(by(null, 'Add discounts', 'Add shipping'));
});
