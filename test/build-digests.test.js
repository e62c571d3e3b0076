// The build's digests change with the code that decides a result, and with nothing else.
import { appendFileSync, cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildDigests } from '../scripts/build-digests.mjs';
import { ROOT, scratch } from './support/files.js';

const modulesIn = (dir) =>
  readdirSync(dir, { recursive: true })
    .filter((path) => path.endsWith('.js'))
    .map((path) => join(dir, path));
const edit = (path, change) => writeFileSync(path, change(readFileSync(path, 'utf8')));
const addCode = (path) => appendFileSync(path, '\nexport const added = 1;\n');

function digestsAfter(change) {
  const dist = join(scratch(), 'dist');
  cpSync(join(ROOT, 'dist'), dist, { recursive: true });
  change(dist);
  const { streams, rules } = buildDigests(dist);
  return { streams, rules };
}

const { streams, rules } = JSON.parse(readFileSync(join(ROOT, 'dist/build.json'), 'utf8'));

test('comments, line ends, a renamed file and a change to the repairs convert nothing again', () => {
  const digests = digestsAfter((dist) => {
    renameSync(join(dist, 'base/input-file.js'), join(dist, 'base/lines.js'));
    for (const path of modulesIn(dist))
      edit(path, (code) =>
        `/** One. */\n${code}\n// Two.\n`.replaceAll('/input-file.js', '/lines.js').replaceAll('\n', '\r\n'),
      );
    modulesIn(join(dist, 'kimi/repair')).forEach(addCode);
  });
  expect(digests).toEqual({ streams, rules });
});

test.each(['base/input-file.js', 'kimi/map/handlers.js', 'json-scanner.wasm'])(
  'a change to %s converts again',
  (path) => {
    expect(digestsAfter((dist) => addCode(join(dist, path))).streams).not.toBe(streams);
  },
);

test.each(['redact/tokens.js', 'clue-search.wasm'])('a change to %s redacts again', (path) => {
  expect(digestsAfter((dist) => addCode(join(dist, path))).rules).not.toBe(rules);
});

test('a missing root fails the build', () => {
  expect(() => digestsAfter((dist) => rmSync(join(dist, 'index.js')))).toThrow('index.js is gone');
});
