import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { run } from './support/command.js';
import { fixture, readJson, ROOT, SAMPLE } from './support/files.js';
import { exported, makeHome } from './support/home.js';
import { hostileSession } from './support/hostile.js';
import { begin, call, native, part, prompt, result, step, toolStep, turn } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';

const brief = (from, ref = 'one') => run(['show', ref, '--format', 'brief', '--from', from]).stdout;
const briefOf = (session) => brief(makeHome({ one: session }));
const section = (text, title) =>
  text.split(/^## |^_Extracted|^_This covers/m).find((part) => part.startsWith(`${title}\n`));

let count = 0;
const tool = (name, args, output = 'ok', fields = {}) => toolStep(`t${++count}`, name, args, output, fields);
const passes = (command, more) => tool('Bash', { command, ...more });
const fails = (command, said = '') =>
  tool('Bash', { command }, `${said}\nCommand failed with exit code: 3.`, { isError: true });
const edits = (path, fields) =>
  tool('Edit', { path, old_string: 'a', new_string: 'b' }, 'Replaced 1 occurrence', fields);
const todos = (items) =>
  tool('TodoList', { todos: Object.entries(items).map(([title, status]) => ({ title, status })) });

describe('the sample', () => {
  const truth = readJson(join(SAMPLE, 'truth.json'));
  const text = brief(SAMPLE, truth.sessions.fix);

  test('has what was asked, what was done and the last reply', () => {
    const [goal, ...since] = truth.actions.filter(({ kind, session }) => kind === 'prompt' && session === 'fix');
    expect(section(text, 'Goal')).toContain(goal.text);
    for (const { text: asked } of since) expect(section(text, 'Asked since')).toContain(asked);
    expect(section(text, 'Files changed')).toContain('`src/cart.js`');
    expect(section(text, 'Commits')).toContain('Fix the cart total');
    expect(section(text, 'Last reply')).toContain(truth.requests.findLast(({ session }) => session === 'fix').text);
    expect(section(text, 'How it ended')).toContain('completed');
  });

  test('show takes each reference', () => {
    const refs = new Set(Array.from(text.matchAll(/\(`([^`]+#[^`]+)`/g), ([, ref]) => ref));
    expect(refs.size).toBeGreaterThan(4);
    for (const ref of refs) expect(run(['show', ref, '--from', SAMPLE]).status, ref).toBe(0);
  });

  test('its archive gives the same brief', async () => {
    expect(brief((await exported(SAMPLE)).bundle, truth.sessions.fix)).toBe(text);
  });
});

test.each([
  ['is never run again', [fails('npm test', 'Error: no cart')], /`npm test`: exit 3, `Error: no cart`/],
  ['passed before', [passes('npm test'), fails('npm test')], /`npm test`: exit 3/],
  ['passes in another folder', [fails('npm test'), passes('npm test', { cwd: '/else' })], /`npm test`/],
  ['passes after a cd', [fails('npm test'), passes('cd web && npm test')], /`npm test`/],
  ['has its failure hidden', [fails('npm test'), passes('npm test && echo ok || true')], /`npm test`/],
  ['is only quoted', [fails('npm test'), passes('echo "a && npm test && b"')], /`npm test`/],
  ['passes later', [fails('npm test'), passes('npm test')], /None recorded/],
  ['passes in a chain', [fails('npm test'), passes('make 2>&1 && npm test && git commit -m "a; b"')], /None recorded/],
])('a failed command that %s', (_, steps, expected) => {
  expect(section(briefOf([prompt('Go.'), ...steps]), 'Commands that still fail')).toMatch(expected);
});

test('only edits that were applied count, in the brief and on the page', () => {
  const twice = (path) => [call('r', 'same', 'Write', { path, content: 'x' }), result('same', 'Wrote 1 bytes')];
  const home = makeHome({
    one: [
      [native('config.update', { cwd: '/home/dev/shop' }), prompt('Go.')],
      ...[edits('a.js'), edits('/home/dev/shop/a.js'), edits('no.js', { isError: true }), edits('/etc/b.conf')],
      ...[step('r', twice('c.js')), step('r', twice('d.js'))],
    ],
  });
  const names = (text, pattern) => Array.from(text.matchAll(pattern), ([, name]) => name);
  const expected = ['a.js', '/etc/b.conf', 'c.js', 'd.js'];
  expect(names(section(brief(home), 'Files changed'), /^- `(.*?)`/gm)).toEqual(expected);
  expect(brief(home)).toContain('`a.js`: 2 edits');
  const page = run(['show', 'one', '--format', 'html', '--from', home]).stdout;
  expect(names(/<ul class="changed">.*?<\/ul>/s.exec(page)[0], /<code>(.*?)</g)).toEqual(expected);
});

test('the open to-dos are those of the last list that Kimi took', () => {
  const text = briefOf([
    prompt('Go.'),
    todos({ Old: 'pending' }),
    todos({ Parse: 'done', Print: 'in_progress', Ship: 'pending' }),
    tool('TodoList', { todos: [{ title: 'Refused' }] }, 'Invalid', { isError: true }),
    tool('TodoList', {}),
  ]);
  expect(section(text, 'Open to-dos').match(/\[ \] \w+(, in progress)?/g)).toEqual([
    '[ ] Print, in progress',
    '[ ] Ship',
  ]);
});

describe('an undone turn', () => {
  const home = makeHome({
    one: [
      turn(0, 'Keep this.', 'Kept.'),
      [prompt('Take this back.'), ...edits('stays.js'), ...todos({ Undone: 'pending' })],
      step('z', [part('z', 'Regretted.')]),
      native('context.undo', { count: 1 }),
    ],
  });

  test('is left out, but for what it did to the project', () => {
    expect(brief(home)).not.toMatch(/Take this back|Regretted|\] Undone/);
    expect(brief(home)).toMatch(/stays\.js.*undone/);
    expect(section(brief(home), 'Last reply')).toContain('Kept.');
  });

  test('has a brief of its own, by its reference', () => {
    const text = brief(home, 'one#L7');
    expect(section(text, 'Goal')).toMatch(/Take this back\.[^]*undone/);
    expect(text).toContain('Regretted.');
    expect(text).not.toContain('Kept.');
  });
});

test.each([
  [
    'failed',
    [native('turn.ended', { reason: 'failed', error: { message: 'Quota used up' } })],
    /failed.*Quota used up/,
  ],
  ['was cancelled', [native('turn.ended', { reason: 'cancelled' })], /was cancelled/],
  ['was killed', [begin('k'), call('k', 'c', 'Bash', { command: 'sleep 9' })], /is unfinished/],
])('a last turn that %s', (_, lines, expected) => {
  expect(section(briefOf([turn(0, 'One.', 'Fine.'), prompt('Two.'), lines]), 'How it ended')).toMatch(expected);
});

test('the partial text of a failed attempt is no reply', () => {
  const capture = fixture('captures/0.10.0/retries');
  const { requests } = readJson(join(capture, 'truth.json'));
  const text = brief(capture, 'last');
  expect(section(text, 'Last reply')).toContain(requests.at(-1).text);
  expect(text).not.toContain(requests.find(({ outcome }) => outcome === 'cut').text);
});

test.each(['word ', '汉字', '😀', '*`<\n', '\x1b'])('a huge session of %j fits, with all its sections', (filler) => {
  const long = (label) => `${label} ${filler.repeat(3000)}`;
  const turns = Array.from({ length: 60 }, (_, n) => [
    prompt(long(`Prompt${n}`)),
    ...edits(`${filler.repeat(100)}file${n}`),
    ...fails(long(`command${n}`), long('Error')),
    ...tool('Bash', { command: 'git commit -m x' }, `[main abc${1000 + n}] ${long(`Subject${n}`).slice(0, 300)}`),
    ...todos(Object.fromEntries(Array.from({ length: 20 }, (_, item) => [long(`Todo${item}`), 'pending']))),
    ...step(`e${n}`, [part(`e${n}`, long(`Reply${n}`))]),
  ]);
  const text = briefOf({ state: { title: long('Title') }, lanes: { main: turns } });
  expect(text.length).toBeLessThanOrEqual(8000);
  expect(text).not.toContain('\uFFFD');
  expect(text).toMatch(/Prompt0[^]*left out[^]*Prompt59[^]*file59[^]*Subject59[^]*command59[^]*Todo0[^]*Reply59/);
  expect(new MarkdownIt().render(text).match(/<h2>/g)).toHaveLength(8);
  expect(text).toMatch(/takes each reference\._\n$/);
});

test("a journal's text stays text", () => {
  const text = briefOf(hostileSession);
  expect(text).toContain('pwned');
  expect(text).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
  expect(new MarkdownIt({ html: true }).render(text)).not.toMatch(/<(script|img|iframe|a)\b/);
});

test('a secret is not in it, and damage is', () => {
  const text = briefOf([turn(0, `Use DB_PASSWORD=${PASSWORD}`, `I used ${PASSWORD}.`), '{"torn\n']);
  expect(text).not.toContain(PASSWORD);
  expect(text).toContain(markerOf(PASSWORD));
  expect(text).toContain('damaged');
});

test.each([
  ['brief', 'carry-on'],
  ['patch', 'blame'],
])('the manual shows the %s that the sample gives', (format, page) => {
  const args = ['show', '8be06e8f', '--format', format];
  const { stdout } = run(args, { env: { KIMI_CODE_HOME: SAMPLE, TZ: 'UTC' } });
  expect(readFileSync(join(ROOT, `docs/${page}.md`), 'utf8')).toContain(
    `$ kimi-asr ${args.join(' ')}\n${stdout}\`\`\``,
  );
});
