// A session that was moved with its project: the edits from before the move still name the old folder.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { blameFile, readPatch } from '../dist/index.js';
import { by, DISCOUNT, insert, SHIPPING, text, TOTAL } from './support/cart.js';
import { run } from './support/command.js';
import { edit, scratch } from './support/files.js';
import { exported } from './support/home.js';
import { journal, native } from './support/journal.js';
import { overwrite, Shop } from './support/shop.js';
import { test } from './support/with-git.js';

function moved(placeOf = () => scratch('store')) {
  const shop = new Shop({ files: { 'cart.js': text(TOTAL) } });
  shop.turn('Add discounts', [insert(DISCOUNT)]);
  const now = placeOf(shop.dir);
  const told = journal(native('config.update', { cwd: shop.dir }));
  edit(shop.wireOf(), (lines) => lines.replace('\n', () => `\n${told}`));
  edit(join(shop.folderOf(), 'state.json'), (state) => JSON.stringify({ ...JSON.parse(state), cwd: now }));
  return { shop, now };
}

test('edits from before and after the move are edits of one file, in the patch, the brief and blame', async () => {
  const { shop, now } = moved();
  cpSync(shop.dir, now, { recursive: true });
  const file = join(now, 'cart.js');
  shop.turn('Add shipping', [overwrite(file, text(DISCOUNT, TOTAL, SHIPPING))], { cwd: now });

  for (const from of [shop.home, (await exported(shop.home)).bundle]) {
    const { files, uncovered } = await readPatch({ from: [from], ref: 'one' });
    const added = files.flatMap(({ hunks }) => hunks.flatMap(({ lines }) => lines)).filter((line) => line[0] === '+');
    expect([files.map(({ path }) => path), uncovered]).toEqual([['cart.js'], []]);
    expect(added.length).toBe(text(DISCOUNT, SHIPPING).split('\n').length - 1);

    const { lines } = await blameFile({ file, from: [from] });
    expect(lines.map(({ editedBy }) => editedBy && editedBy.prompt)).toEqual(by('Add discounts', null, 'Add shipping'));
    const { stdout } = run(['show', 'one', '--from', from, '--format', 'brief']);
    expect(stdout.match(/\S*cart\.js\S*/g)).toEqual([expect.stringMatching(/^`cart\.js`/)]);
  }
});

test('where one folder holds the other, a path could be of either, and stays as it is', async () => {
  const { shop } = moved((dir) => join(dir, 'app'));
  const { files, uncovered } = await readPatch({ from: [shop.home], ref: 'one' });
  expect([files, uncovered.map(({ path }) => path)]).toEqual([[], [join(shop.dir, 'cart.js')]]);
});
