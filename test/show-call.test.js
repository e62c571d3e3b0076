import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from './support/command.js';
import { readJson, SAMPLE, scratch } from './support/files.js';

const { changelog } = readJson(join(SAMPLE, 'truth.json')).sessions;

test('with no reference, show prints the last session', () => {
  expect(run(['show', '--from', SAMPLE])).toMatchObject({ status: 0, stdout: expect.stringContaining(changelog) });
});

test.each([['talk.pdf'], ['talk.DOCX'], ['talk.png', '--format', 'html']])('-o %s is refused', (name, ...flags) => {
  const output = scratch(name);
  const { status, stderr } = run(['show', '--from', SAMPLE, '-o', output, ...flags]);
  expect([status, existsSync(output)]).toEqual([2, false]);
  expect(stderr).toMatch(/write the page with -o \S+talk\.html and print it from a browser/);
});

test.each(['talk.txt', 'talk.2026-03', 'talk'])('-o %s names no format, and gets text', (name) => {
  const output = scratch(name);
  expect(run(['show', '--from', SAMPLE, '-o', output]).status).toBe(0);
  expect(readFileSync(output, 'utf8')).toContain(changelog);
});
