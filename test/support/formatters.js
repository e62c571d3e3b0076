// One check for any real formatter: two prompts and a person write a file in a careless layout, and it is formatted.
import { expect, test } from 'vitest';
import { bash, edit, overwrite, Shop } from './shop.js';

const wordsIn = (text) => text.toLowerCase().match(/\d*\.\d+|\w+/g) ?? [];

/**
 * `first`, `second` and `person` are the parts of the file, and `changed` is a value in `second` with the person's in
 * its place. No formatter moves a word from one part to another, so the count of words tells a line's writer.
 */
export function checkFormatter({ path, command, first, second, person, changed: [value, personsValue] }) {
  const writers = [
    ...wordsIn(first).map(() => 'First'),
    ...wordsIn(second).map(() => 'Second'),
    ...wordsIn(person).map(() => null),
  ];
  const ways = [
    ['the agent', (shop) => shop.turn('Format it', [bash(command)])],
    ['the person', (shop) => shop.sh(command)],
    ['the person, after a commit', (shop) => shop.commit() && shop.sh(command)],
  ].flatMap(([who, format]) => [true, false].map((fileHistory) => [who, fileHistory, format]));

  test.each(ways)('run by %s, takes no credit (file history: %s)', async (_, fileHistory, format) => {
    const shop = new Shop({ fileHistory, files: { 'notes.txt': 'Notes\n' } });
    shop.turn('First', [overwrite(path, first)]);
    shop.turn('Second', [edit(path, first, first + second)]);
    shop.type(path, (text) => text + person);
    format(shop);
    shop.type(path, (text) => text.replace(value, personsValue));
    shop.commit();

    const lines = (await shop.blame(path)).lines.filter(({ text }) => wordsIn(text).length > 0);
    const written = new Set(`${first}${second}`.split('\n'));
    let words = 0;
    const expected = lines.map(({ text }) => {
      const writer = writers[(words += wordsIn(text).length) - 1];
      return [text, text.includes(personsValue) ? null : writer];
    });
    expect(words).toBe(writers.length);
    expect(lines.map(({ text, editedBy }) => [text, editedBy && editedBy.prompt])).toEqual(expected);
    const laidOut = lines.filter(({ text, editedBy }) => editedBy && !written.has(text));
    expect(laidOut.length).toBeGreaterThan(10);
    expect(new Set(laidOut.map(({ editedBy }) => editedBy.evidence))).toEqual(new Set(['reformatted']));
  });
}
