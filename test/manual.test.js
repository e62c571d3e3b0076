import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run } from './support/command.js';
import { ROOT, SAMPLE } from './support/files.js';

const PAGES = [
  'README.md',
  'README.zh-CN.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');

describe('the manual shows what the sample gives', () => {
  const examples = ['README.md', 'docs/reading.md', 'docs/search.md', 'docs/usage.md'].flatMap((page) =>
    [...textOf(page).matchAll(/^\$ kimi-asr ((?:list|search|usage)\b.*)\n([^]*?)^(?=\$ |```)/gm)].map(
      ([, command, shown]) => ({ page, command, shown }),
    ),
  );

  test.each(examples)('$page: $command', ({ command, shown }) => {
    const { stdout, stderr } = run(command.split(' '), { env: { KIMI_CODE_HOME: SAMPLE, TZ: 'UTC', COLUMNS: '80' } });
    expect([stdout, stdout + stderr]).toContain(shown);
  });
});

test.each(PAGES)('every link in %s leads to a page and a heading', (page) => {
  const anchorsOf = (target) =>
    [...textOf(target).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const prose = textOf(page).replace(/^```[^]*?^```/gm, '');
  const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the two READMEs give the same commands, and the same output', () => {
  const commandsIn = (page) =>
    [...textOf(page).matchAll(/^```\w+\n([^]*?)^```|`((?:kimi-asr|npm) [^`]+)`/gm)].map(
      ([, block, inline]) => inline ?? block.replace(/ +# .*/g, ''),
    );
  expect(commandsIn('README.md').length).toBeGreaterThan(10);
  expect(commandsIn('README.zh-CN.md')).toEqual(commandsIn('README.md'));
});
