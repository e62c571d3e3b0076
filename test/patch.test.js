// `show --format patch`. Git applies each patch to the files as they were, and must give the files as they are.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { readPatch, renderPatch } from '../dist/index.js';
import { DISCOUNT, insert, REFUND, SHIPPING, text, TOTAL } from './support/cart.js';
import { run } from './support/command.js';
import { filesIn, SAMPLE, scratch, write } from './support/files.js';
import { exported } from './support/home.js';
import { journal } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';
import { answered, append, bash, delegate, edit, linesText, overwrite, read, Shop, tool } from './support/shop.js';
import { header, toolCall, toolResult } from './support/streams.js';
import { describe, test } from './support/with-git.js';

const filesAt = (dir) =>
  Object.fromEntries(
    filesIn(dir)
      .filter((path) => !path.startsWith('.git/'))
      .map((path) => [path, readFileSync(join(dir, path), 'utf8')]),
  );

function applied(patch, files, dir = scratch('tree')) {
  mkdirSync(dir, { recursive: true });
  for (const [path, content] of Object.entries(files)) write(join(dir, path), content);
  const input = typeof patch === 'string' ? patch : renderPatch(patch);
  const { status, stderr } = spawnSync('git', ['apply', '--whitespace=nowarn'], { cwd: dir, input, encoding: 'utf8' });
  expect([status, stderr], input).toEqual([0, '']);
  return filesAt(dir);
}

/** The files are not committed: a patch needs no history. */
function open(files, options) {
  const shop = new Shop(options);
  for (const [path, content] of Object.entries(files)) shop.type(path, content);
  return shop;
}
const patchOf = (shop, ref = 'one') => readPatch({ from: [shop.home], ref });
const reasonsOf = ({ uncovered }) => Object.fromEntries(uncovered.map(({ path, reason }) => [path, reason]));
const prune = (shop) => rmSync(join(shop.folderOf(), 'agents/main/file-history'), { recursive: true });
const refOf = (shop, prompt, session = 'one') =>
  `${session}#L${
    readFileSync(shop.wireOf(session), 'utf8')
      .split('\n')
      .findIndex((line) => line.includes(prompt)) + 1
  }`;
const CART = { 'cart.js': text(TOTAL) };

describe('a session', () => {
  const files = { ...CART, 'win.txt': 'one\r\ntwo\r\n', 'open.txt': 'no end', 'gone.txt': 'all of it\n' };
  const shop = open(files);
  shop.turn('Add discounts', [
    insert(DISCOUNT),
    overwrite('src/购物 车.js', text(REFUND)),
    overwrite('a/__init__.py', ''),
  ]);
  const between = filesAt(shop.dir);
  shop.undo();
  shop.turn('Add shipping', [
    delegate(insert(SHIPPING)),
    answered(insert(REFUND), 'Tool "Edit" was not run because the user rejected it.'),
    edit('win.txt', 'one', 'one\nand a half'),
    append('open.txt', ' yet\n'),
    overwrite('gone.txt', ''),
    overwrite('say "hi"\n.txt', 'hi'),
  ]);

  test('gives every applied edit, of subagents and undone turns too', async () => {
    const patch = await patchOf(shop);
    expect([applied(patch, files), patch.diagnostics]).toEqual([filesAt(shop.dir), []]);
  });

  test('a turn gives its own edits', async () => {
    expect(applied(await patchOf(shop, refOf(shop, 'Add discounts')), files)).toEqual(between);
    expect(applied(await patchOf(shop, refOf(shop, 'Add shipping')), between)).toEqual(filesAt(shop.dir));
  });

  test("a fork gives none of its source's", async () => {
    shop.fork('one', 'fork');
    const before = filesAt(shop.dir);
    shop.turn('Add refunds', [insert(REFUND)], { session: 'fork' });
    const patch = await patchOf(shop, 'fork');
    expect(applied(patch, before)).toEqual({ ...before, 'cart.js': text(DISCOUNT, SHIPPING, REFUND, TOTAL) });
    shop.type('cart.js', before['cart.js']);
  });

  test('the command, the library, a file and a bundle agree', async () => {
    const [expected, file] = [renderPatch(await patchOf(shop)), scratch('work.patch')];
    const show = (from, ...args) => run(['show', 'one', '--from', from, ...args]);
    expect(show(shop.home, '--format', 'patch')).toMatchObject({ status: 0, stdout: expected, stderr: '' });
    show((await exported(shop.home)).bundle, '-o', file);
    expect(readFileSync(file, 'utf8')).toBe(expected);
    expect(show(shop.home, '-o', join(shop.folderOf(), 'work.patch')).status).toBe(2);
  });
});

test('the sample of real Kimi', () => {
  const cart = (sum) => ({
    'src/cart.js': `export function total(items) {\n  return items.reduce((sum, item) => ${sum}, 0);\n}\n`,
  });
  const { stdout } = run(['show', '8be0', '--from', SAMPLE, '--format', 'patch']);
  expect(applied(stdout, cart('sum + item.price'))).toEqual(cart('sum + item.price * item.quantity'));
});

test("it applies in the session's folder, where that is below the root of a repository", async () => {
  const [shop, other] = [open(CART), new Shop()];
  shop.turn('Add discounts', [insert(DISCOUNT)]);
  expect(applied(await patchOf(shop), CART, join(other.dir, 'packages/cart'))).toEqual(filesAt(shop.dir));
});

test('the paths of a session on Windows', async () => {
  const shop = open({ 'src/Cart.js': text(TOTAL) }, { recorded: 'C:\\Users\\Dev\\shop' });
  shop.turn('Add discounts', [insert(DISCOUNT, TOTAL, 'src/Cart.js')]);
  expect(applied(await patchOf(shop), { 'src/Cart.js': text(TOTAL) })).toEqual(filesAt(shop.dir));
});

describe('without a copy of the file', () => {
  const long = { 'long.txt': linesText(...Array.from({ length: 60 }, (_, at) => `line ${at + 1}.`)) };
  const part = (line_offset) => tool('Read', { path: 'long.txt', line_offset, n_lines: 5 });

  test.each([
    ['a read before', CART, [read('cart.js'), insert(DISCOUNT)]],
    ['a read after', CART, [insert(DISCOUNT), insert(SHIPPING), read('cart.js')]],
    ['cat', CART, [bash('cat cart.js'), overwrite('cart.js', text(TOTAL, REFUND))]],
    [
      'reads of parts',
      long,
      [part(10), edit('long.txt', 'line 11.', 'a\nb'), part(40), edit('long.txt', 'line 41.\n', '')],
    ],
    ['a read of a file with no last line end', { a: 'x\ny\nz' }, [read('a'), edit('a', 'x', 'w')]],
  ])('%s is enough', async (_, files, calls) => {
    const shop = open(files, { fileHistory: false });
    shop.turn('Change it', calls);
    const patch = await patchOf(shop);
    expect(applied(patch, files)).toEqual(filesAt(shop.dir));
    expect(patch.files[0].caveats).toEqual([expect.stringContaining('LF line ends are assumed')]);
  });

  test('the digest of a pruned copy settles the line ends of a read', async () => {
    const files = { 'win.txt': 'one\r\ntwo' };
    const shop = open(files);
    shop.turn('Change it', [read('win.txt'), edit('win.txt', 'two', 'two\nthree')]);
    prune(shop);
    const patch = await patchOf(shop);
    expect([applied(patch, files), patch.diagnostics]).toEqual([filesAt(shop.dir), []]);
  });

  test('and shows that a read is out of date', async () => {
    const shop = open(CART);
    shop.turn('Explain', [read('cart.js')]);
    shop.type('cart.js', text(TOTAL, REFUND));
    shop.turn('Rewrite', [overwrite('cart.js', text(DISCOUNT))]);
    prune(shop);
    expect(reasonsOf(await patchOf(shop))).toEqual({ 'cart.js': expect.stringContaining('text before') });
  });
});

describe('what it cannot cover', () => {
  test('is named in the patch and in a message, and the rest applies', () => {
    const files = { ...CART, 'blind.js': text(TOTAL), 'cut.js': text(TOTAL) };
    const shop = open(files, { fileHistory: false });
    const outside = scratch('notes.md');
    shop.turn('Change them', [
      read('cart.js'),
      insert(DISCOUNT),
      insert(DISCOUNT, TOTAL, 'blind.js'),
      overwrite('maybe-new\n--- a.js', 'text\n'),
      overwrite(outside, 'text\n'),
      overwrite('.git/info/exclude', 'text\n'),
      answered(insert(DISCOUNT, TOTAL, 'cut.js'), undefined),
    ]);
    const { stdout, stderr, status } = run(['show', '--from', shop.home, '--format', 'patch']);
    expect([status, applied(stdout, files)]).toEqual([0, { ...files, 'cart.js': text(DISCOUNT, TOTAL) }]);
    for (const name of ['blind.js', 'maybe-new', outside, '.git/info/exclude', 'cut.js']) {
      expect(stdout).toContain(`# Not covered: ${name}`);
      expect(stderr).toContain(name);
    }
  });

  test('a change between the edits is left out, unless an edit builds on it', async () => {
    const shop = open(CART);
    shop.turn('Add discounts', [insert(DISCOUNT)]);
    shop.type('cart.js', (old) => old + text(REFUND));
    shop.turn('Add shipping', [insert(SHIPPING)]);
    const patch = await patchOf(shop);
    expect(applied(patch, CART)).toEqual({ 'cart.js': text(DISCOUNT, SHIPPING, TOTAL) });
    expect(patch.files[0].caveats).toEqual([expect.stringContaining('also changed by something else')]);
    shop.turn('Round refunds', [edit('cart.js', 'refundOrderOf', 'rounded')]);
    expect(reasonsOf(await patchOf(shop))).toEqual({ 'cart.js': expect.stringContaining('a single turn') });
  });

  test('no secret is quoted', async () => {
    const env = (...lines) => linesText(`DB_PASSWORD=${PASSWORD}`, ...lines);
    const files = { 'near.env': env('A=1', 'B=2'), 'on.env': env('A=1') };
    const shop = open(files);
    shop.turn('Configure', [edit('near.env', 'A=1', 'A=3'), edit('on.env', PASSWORD, ''), overwrite('new.env', env())]);
    const patch = await patchOf(shop);
    expect(JSON.stringify(patch)).not.toContain(PASSWORD);
    expect(applied(patch, files)).toEqual({
      ...files,
      'near.env': env('A=3', 'B=2'),
      'new.env': linesText(`DB_PASSWORD=${markerOf(PASSWORD)}`),
    });
    expect(patch.diagnostics.map(({ file, message }) => [file, /secret/.test(message)])).toEqual([
      ['new.env', true],
      ['on.env', true],
    ]);
    expect(await readPatch({ from: [(await exported(shop.home)).bundle], ref: 'one' })).toEqual(patch);
  });

  test('a session with no edits says so', async () => {
    const shop = open(CART);
    shop.turn('Explain', [read('cart.js')]);
    expect(renderPatch(await patchOf(shop))).toMatch(/^(?:#.*\n)+# There is nothing to apply\.\n$/);
  });
});

test('on a terminal, control characters are shown', async () => {
  const shop = open({});
  shop.turn('Colour it', [overwrite('red.txt', '\u001b[31m\n')]);
  const patch = await patchOf(shop);
  expect(applied(patch, {})).toEqual(filesAt(shop.dir));
  expect(renderPatch(patch, { forTerminal: true })).toContain('+␛[31m\n');
});

test("another agent's stream, which also deletes a file", async () => {
  const files = { 'a.txt': 'one\n', 'b.txt': 'two\n' };
  const change = (path, fields) => ({
    type: 'file_change',
    id: path,
    callId: 'c',
    path,
    status: 'applied',
    before: { text: files[path] },
    ...fields,
  });
  const records = [
    header('s', { cwd: '/work' }),
    toolCall('c', { kind: 'edit' }),
    toolResult('c', { status: 'completed' }),
    change('a.txt', { op: 'modify', patch: '--- a\n+++ b\n@@ -1 +1 @@\n-one\n+uno\n' }),
    change('b.txt', { op: 'delete' }),
  ];
  const patch = await readPatch({ from: [write(scratch('wren.jsonl'), journal(records))], ref: 'last' });
  expect(applied(patch, files)).toEqual({ 'a.txt': 'uno\n' });
});

test('any text that becomes any other', async () => {
  const content = fc
    .array(fc.constantFrom('a\n', 'b\n', 'c\r\n', '\n', '-- a\n', '++ b\n', '\\ d\n', ' ', 'é'), { maxLength: 24 })
    .map((parts) => parts.join(''));
  const pairs = fc.sample(fc.tuple(content, content), 300);
  const files = Object.fromEntries(pairs.map(([before], at) => [`${at}.txt`, before]));
  const shop = open(files);
  shop.turn(
    'Rewrite them',
    pairs.map(([, after], at) => overwrite(`${at}.txt`, after)),
  );
  expect(applied(await patchOf(shop), files)).toEqual(filesAt(shop.dir));
});
