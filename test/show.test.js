import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { run } from './support/command.js';
import { fixture, readJson, SAMPLE, scratch, write } from './support/files.js';
import { exported, makeHome, wireOf } from './support/home.js';
import { HOSTILE, hostileSession } from './support/hostile.js';
import { begin, call, native, part, prompt, step, tokens, toolStep, turn } from './support/journal.js';
import { IS_WINDOWS } from './support/systems.js';

const { fix, fork, changelog } = readJson(join(SAMPLE, 'truth.json')).sessions;
const show = (from, ...args) => run(['show', ...args, '--from', from]).stdout;
const inOrder = (...texts) => new RegExp(texts.map((text) => text.replace(/[^\w ]/g, '\\$&')).join('[^]*'));

test.each(['text', 'markdown', 'html'])('%s has the conversation as it happened', (format) => {
  expect(show(SAMPLE, fix, '--format', format).replace(/<\/?span[^>]*>/g, '')).toMatch(
    inOrder(
      'Run the test first.',
      'Let me reproduce',
      'FAIL total',
      '+sum + item.price * item.quantity',
      'Subagent agent-0 (explore)',
      'Only test.js calls it.',
      'Attempt failed',
      'Fix the cart total',
      'DB_PASSWORD=[REDACTED:',
      'Compaction summary',
      'How is tax computed?',
    ),
  );
});

test('jsonl has ASR records, each with its agent', () => {
  const records = show(SAMPLE, fix, '--format', 'jsonl')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const calls = records.filter(({ type }) => type === 'tool_call');
  expect(calls.map(({ name, _meta }) => `${_meta['local.kimi-asr'].agentId} ${name}`).slice(1, 5)).toEqual([
    'main Edit',
    'main Agent',
    'agent-0 Grep',
    'main Bash',
  ]);
});

test('a reference is an ID or prefix, with an agent or a record, or `last`', () => {
  expect(show(SAMPLE, 'last')).toContain(changelog);
  const child = show(SAMPLE, `${fix.slice(8, 14)}/agent-0`);
  expect([child.includes('Only test.js calls it.'), child.includes('Let me reproduce')]).toEqual([true, false]);
  for (const [ref, message] of [
    ['zz', 'no session matches'],
    [`${fix}/agent-9`, 'it has main, agent-0'],
    [`${fix}#L9999`, 'has no record'],
  ])
    expect(run(['show', ref, '--from', SAMPLE])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test('tokens that were not recorded are not shown as zero', () => {
  const home = makeHome({ one: turn(0, 'Q', 'A', { usage: tokens(0, 0) }) });
  expect(show(home, 'one')).toMatch(/^Tokens +none recorded$/m);
});

test('-o does not write into a home or bundle that is read', async () => {
  const { home, bundle } = await exported(makeHome({ one: turn(0, 'Q', 'A') }));
  for (const [from, output] of [
    [home, wireOf(home)],
    [bundle, join(bundle, 'bundle.json')],
  ]) {
    const before = readFileSync(output);
    expect(run(['show', 'one', '--from', from, '-o', output]).status).toBe(2);
    expect(readFileSync(output)).toEqual(before);
  }
  expect(run(['show', 'one', '--from', join(home, '..'), '-o', join(home, '../page.md')]).status).toBe(0);
});

test('-o writes a private file, in the format of its extension', () => {
  const path = scratch('session.html');
  expect(show(SAMPLE, 'last', '-o', path)).toBe('');
  expect(readFileSync(path, 'utf8').slice(0, 15)).toBe('<!doctype html>');
  if (!IS_WINDOWS) expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('injected reminders are folded away unless asked for', () => {
  expect(show(SAMPLE, changelog)).not.toContain('Stand-in for');
  expect(show(SAMPLE, changelog, '--injected')).toMatch(
    inOrder('Stand-in for the system prompt', 'Stand-in for the reminder'),
  );
});

describe('marks', () => {
  test('undone turns', () => {
    const prompts = [
      ...show(fixture('captures/0.43.1/undo'), 'last').matchAll(/^❯ User(.*)\n +Question (\w+), which is (\w+)/gm),
    ];
    expect(prompts).toHaveLength(7);
    for (const [, head, , fate] of prompts) expect(head.includes('[undone]')).toBe(fate === 'undone');
  });

  test('inherited history', () => {
    expect(show(SAMPLE, fork)).toMatch(
      /\[inherited\]\n {2}How is tax computed\?[^]*Forked here[^]*\d\n {2}Try the reduced rate/,
    );
  });

  test('approvals, gaps, unanswered calls and interrupted replies', () => {
    const denied = native('permission.record_approval_result', { toolCallId: 'c-a', result: { decision: 'rejected' } });
    const one = [
      denied,
      ...toolStep('a', 'Bash', { command: 'rm' }, 'No', { isError: true }),
      'torn\n',
      begin('b'),
      part('b', 'Half'),
      ...step('c', [call('c', 'x', 'Read', {})]),
    ];
    expect(show(makeHome({ one }), 'one')).toMatch(
      inOrder('Bash rm', 'Approval: denied', 'Gap: Line 8', '[interrupted]', 'Half', 'unanswered'),
    );
  });

  test('a resumed subagent appears at each call', () => {
    expect(show(fixture('captures/2.1.0/subagents'), 'last')).toMatch(
      inOrder(
        'Find tax code',
        'Tax lives in',
        'Ask about rounding',
        'agent-0 (explore), resumed',
        'It rounds half up with',
      ),
    );
  });
});

describe('text from a journal stays text', () => {
  const home = makeHome({ one: hostileSession });

  test.each([
    ['list'],
    ['usage', '--by', 'turn'],
    ['usage', '--by', 'model', '--csv'],
    ['search', 'alert'],
    ...['text', 'markdown', 'jsonl'].map((format) => ['show', 'one', '-f', format]),
  ])('in a terminal: %s %s %s %s', (...args) => {
    const { stdout, stderr } = run([...args, '--from', home]);
    expect(stdout).toContain('pwned');
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
  });

  test('in rendered Markdown', () => {
    expect(HOSTILE).toContain('<script>');
    expect(new MarkdownIt({ html: true }).render(show(home, 'one', '-f', 'markdown'))).not.toMatch(
      /<(?:script|img|a |iframe)/,
    );
  });
});

test("once their secrets are known, show opens no other session's journal", async () => {
  const home = makeHome({ one: turn(0, 'Q', 'A'), two: [prompt('Other')] });
  const spy = write(
    scratch('spy.cjs'),
    `const fs = require('fs'), { openSync } = fs;
    fs.openSync = (path, ...rest) => (console.error(path), openSync(path, ...rest));
    require('module').syncBuiltinESMExports();`,
  );
  await sleep(30);
  run(['list', '--from', home]);
  for (const ref of ['one', 'last']) {
    const { stderr } = run(['show', ref, '--from', home], { node: ['-r', spy] });
    expect([stderr.includes(wireOf(home)), stderr.includes(wireOf(home, 'two'))]).toEqual([true, false]);
  }
});
