// The replay holds a long file in blocks. An edit's credit must not depend on where their borders fall.
import { expect } from 'vitest';
import { edit, linesText, Shop } from './support/shop.js';
import { test } from './support/with-git.js';

test.each([true, false])('edits all over a long file keep their lines (file history: %s)', async (fileHistory) => {
  const lines = Array.from({ length: 600 }, (_, n) => ({ text: `registerRule(${n}, defaults);`, writer: null }));
  const textOf = (some) => linesText(...some.map(({ text }) => text));
  const shop = new Shop({ fileHistory, files: { 'rules.js': textOf(lines) } });
  for (let task = 0; task < 24; task++) {
    // Each edit quotes up to 70 lines, which is more than a block has.
    const [start, length] = [(task * 137) % 500, 2 + ((task * 29) % 69)];
    const before = textOf(lines.slice(start, start + length));
    const added = [0, 1].map((n) => ({ text: `adjustRule(${task}, ${n}, overrides);`, writer: `Task ${task}` }));
    lines.splice(start + (length >> 1), 1, ...added);
    shop.turn(`Task ${task}`, [edit('rules.js', before, textOf(lines.slice(start, start + length + 1)))]);
    if (task % 5 === 0) shop.commit();
  }
  expect(shop.text('rules.js')).toBe(textOf(lines));
  const blamed = (await shop.blame('rules.js')).lines.map(({ editedBy }) => editedBy);
  expect(blamed.map((credit) => credit && credit.prompt)).toEqual(lines.map(({ writer }) => writer));
  expect(new Set(blamed.flatMap((credit) => credit?.evidence ?? []))).toEqual(new Set(['replay']));
});
