// What shell commands spell out. Bash really runs each command, so the files show what it did.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { readPatch, renderPatch } from '../dist/index.js';
import { by, DISCOUNT, REFUND, text, TOTAL } from './support/cart.js';
import { run } from './support/command.js';
import { write } from './support/files.js';
import { exported } from './support/home.js';
import { answered, bash, overwrite, read, Shop } from './support/shop.js';
import { describe, test } from './support/with-git.js';

const open = () => new Shop({ files: { 'cart.js': text(TOTAL) } });
const document = (body, end = "'EOF'") => `<<${end}\n${body}EOF`;
const quoted = (lines) => lines.map((line) => `'${line}'`).join(' ');
const added = (lines) => text(lines.map((line) => `+${line}`));
const DIFF = `--- a/cart.js\n+++ b/cart.js\n@@ -4,2 +4,7 @@\n }\n \n${added(DISCOUNT)}`;
const NEW_DIFF = `--- /dev/null\n+++ b/new.js\n@@ -0,0 +1,5 @@\n${added(DISCOUNT)}`;

const CREATIONS = [
  ['a here-document', `cat > new.js ${document(text(DISCOUNT))}`],
  ['one that is not quoted', `cat ${document(text(DISCOUNT), 'EOF > new.js')}`],
  ['one that is indented', `cat > new.js <<-EOF\n${text(DISCOUNT.map((line) => `\t${line}`))}\tEOF`],
  ['one in another folder', `mkdir -p lib && cd lib && cat > ../new.js ${document(text(DISCOUNT))}`],
  ['tee', `tee new.js > /dev/null ${document(text(DISCOUNT))}`],
  ['a pipe into tee', `printf '%s\\n' ${quoted(DISCOUNT)} | tee new.js`],
  ['printf', `printf '${DISCOUNT.join('\\n')}\\n' > new.js`],
  ['echo', DISCOUNT.map((line, at) => `echo '${line}' ${at > 0 ? '>>' : '>'} new.js`).join(' && ')],
  ['a temporary file', `cat > new.tmp ${document(text(DISCOUNT))}\nmv new.tmp new.js`],
  ['git apply', `git apply ${document(NEW_DIFF)}`],
];
const ADDITIONS = [
  ['an appended here-document', `cat >> cart.js ${document(text(DISCOUNT))}`],
  ['tee -a', `tee -a cart.js ${document(text(DISCOUNT))}`],
  ['a here-document that repeats the file', `cat > cart.js ${document(text(TOTAL, DISCOUNT))}`],
  ['git apply', `git apply ${document(DIFF)}`],
  ['patch', `patch -p1 ${document(DIFF)}`],
  ['a diff that is saved first', `cat > fix.diff ${document(DIFF)}\ngit apply fix.diff && rm fix.diff`],
];

describe('blame', () => {
  test.each(CREATIONS)('credits a new file from %s', async (_, command) => {
    const shop = open();
    shop.turn('Add discounts', [bash(command)]);
    shop.commit();
    const { lines } = await shop.blame('new.js');
    expect(lines.map(({ editedBy }) => editedBy?.prompt)).toEqual(by('Add discounts'));
    expect(lines[0].editedBy.evidence).toBe('command');
  });

  test.each(ADDITIONS)('credits the lines that %s adds', async (_, command) => {
    const shop = open();
    shop.turn('Add discounts', [bash(command)]);
    expect(await shop.prompts('cart.js')).toEqual(by(null, 'Add discounts'));
  });

  test('gives the same answer from the archive', async () => {
    const shop = open();
    shop.turn('Add discounts', [bash(ADDITIONS[0][1])]);
    const { bundle } = await exported(shop.home);
    expect(await shop.prompts('cart.js', { from: [bundle] })).toEqual(by(null, 'Add discounts'));
  });

  const writing = (rest = '') => `cat > new.js ${document(text(DISCOUNT), `'EOF'${rest}`)}`;
  test.each([
    ['failed', bash(`false && ${writing()}`)],
    ['was skipped', bash(`true || ${writing()}`)],
    ['was skipped before one that succeeded', bash(`test -f absent && ${writing()}\necho done`)],
    ['is in a branch', bash(`if false; then\n${writing()}\nfi`)],
    ['is in a function', bash(`make_it() {\n${writing()}\n}`)],
    ['has no result', answered(bash(writing()), undefined)],
    ['only checked a diff', bash(`git apply --check ${document(NEW_DIFF)}`)],
    ['wrote elsewhere', bash(`mkdir lib; cd lib; ${writing()}`)],
    ['could not write', bash(`mkdir new.js; ${writing()}\nrmdir new.js`)],
  ])("gives the person's file no credit from a command that %s", async (_, call) => {
    const shop = open();
    shop.turn('Add discounts', [call]);
    expect(existsSync(join(shop.dir, 'new.js'))).toBe(false);
    shop.type('new.js', text(DISCOUNT));
    expect(await shop.prompts('new.js')).toEqual(by(null));
  });

  const misfit = (start, rest = '') => `${start} ${document(DIFF.replace('\n }\n', '\n nope\n'), `'EOF'${rest}`)}`;
  const astray = (start, rest = '') => `${start} ${document(text(DISCOUNT), `'EOF'${rest}`)}`;
  test.each([
    misfit('git apply', ' 2>&1 | tail -1'),
    misfit('git apply', ' 2>&1 | wc -l'),
    misfit('git apply', ' 2>/dev/null || true'),
    misfit('git apply', ' &>/dev/null || true'),
    misfit('git apply', ' >/dev/null 2>&1 || true'),
    misfit('git apply -q', ' || true'),
    misfit('patch -p1 --fuzz=0', ' | wc -l'),
    misfit('patch -s -p1 --fuzz=0', ' || true'),
    misfit('(git apply', '; true)'),
    misfit('{ git apply', '; } 2>/dev/null; true'),
    misfit('exec 2>/dev/null; git apply', '; true'),
    astray('cat', ' | tee absent/cart.js | wc -l'),
    astray('cat', ' | tee absent/cart.js 2>/dev/null | wc -l'),
    astray('cat 2>/dev/null > absent/cart.js', '; echo ok'),
    astray('cd absent 2>/dev/null; cat > new.js', '; echo ok'),
  ])('takes no edit from a step whose failure the exit code hides (%#)', async (command) => {
    const shop = open();
    shop.turn('Add discounts', [read('cart.js'), bash(command)]);
    expect((await readPatch({ from: [shop.home], ref: 'one' })).files).toEqual([]);
    expect(run(['search', '--file', 'cart.js', '--json', '--from', shop.home]).stdout).not.toContain('applied-edit');
    shop.type('cart.js', text(TOTAL, DISCOUNT));
    expect(await shop.prompts('cart.js')).toEqual(by(null, null));
  });

  test.each([
    `git apply ${document(DIFF, "'EOF' 2>/dev/null && echo applied")}`,
    `git apply ${document(DIFF, "'EOF' 2>&1")}\ngit status --short 2>/dev/null`,
    astray('cat', ' | tee -a cart.js | wc -l'),
  ])('credits a step whose failure would have shown (%#)', async (command) => {
    const shop = open();
    shop.turn('Add discounts', [bash(command)]);
    expect(await shop.prompts('cart.js')).toEqual(by(null, 'Add discounts'));
  });

  test('credits only what the later text of the file agrees with', async () => {
    const shop = open();
    shop.turn('Add discounts', [bash(writing())]);
    shop.type('new.js', text(REFUND));
    expect(await shop.prompts('new.js')).toEqual(by(null));
  });

  test('runs no recorded command, and does not guess what the shell put in', async () => {
    const shop = open();
    shop.turn('Stamp it', [bash('echo "export const builtBy = $(touch ran; echo 1);" > new.js; rm ran')]);
    expect(await shop.prompts('new.js')).toEqual([null]);
    expect(existsSync(join(shop.dir, 'ran'))).toBe(false);
  });

  test('takes no lines away for being in another file of the same name that the agent read', async () => {
    const shop = new Shop({ files: { 'old/cart.js': text(DISCOUNT) } });
    shop.turn('Add discounts', [
      read('old/cart.js'),
      bash('node -e 0 cart.js'),
      bash(`cat > cart.js ${document(text(DISCOUNT, REFUND))}`),
    ]);
    expect(await shop.prompts('cart.js')).toEqual(by('Add discounts', 'Add discounts'));
  });

  test.each([
    ['mv', 'mv draft.js new.js', 'new.js'],
    ['git mv', 'git add . && git mv draft.js new.js', 'new.js'],
    ['mv into a folder', 'mkdir lib && mv draft.js lib/', 'lib/draft.js'],
  ])('follows %s before the first commit', async (_, command, path) => {
    const shop = open();
    shop.turn('Add discounts', [overwrite('draft.js', text(DISCOUNT))]);
    shop.turn('Rename it', [bash(command)]);
    shop.commit();
    expect(await shop.prompts(path)).toEqual(by('Add discounts'));
    expect((await shop.log({ limit: 1 })).commits[0].lines).toEqual({ credited: 5, total: 5 });
  });
});

describe('the other views', () => {
  const view = (shop, ...args) => run([...args, '--from', shop.home], { cwd: shop.dir });

  test.each([
    ...CREATIONS.map((each) => [...each, 'new.js', text(DISCOUNT)]),
    ...ADDITIONS.map((each) => [...each, 'cart.js', text(TOTAL, DISCOUNT)]),
  ])('know of %s', async (_, command, path, expected) => {
    const [shop, before] = [open(), open()];
    shop.turn('Add discounts', [read('cart.js'), bash(command)]);
    write(join(before.dir, 'session.patch'), renderPatch(await readPatch({ from: [shop.home], ref: 'one' })));
    before.sh('git apply session.patch');
    expect(before.text(path)).toBe(expected);
    expect(view(shop, 'show', 'one', '--format', 'brief').stdout.split('Files changed')[1]).toContain(path);
    expect(view(shop, 'search', '--file', path, '--json').stdout).toContain('"applied-edit"');
  });

  test('the patch says when it takes a file to be new', async () => {
    const shop = open();
    shop.turn('Replace it', [bash(`cat > cart.js ${document(text(DISCOUNT))}`)]);
    const { files } = await readPatch({ from: [shop.home], ref: 'one' });
    expect(files).toMatchObject([{ op: 'add', caveats: [expect.stringContaining('is taken to be new')] }]);
  });

  test('the brief lists a quiet commit, and not one that failed', () => {
    const shop = open();
    shop.turn('Add discounts', [bash(CREATIONS[0][1]), bash('git add . && git commit -qm "Quiet discounts"')]);
    shop.turn('Again', [bash('git commit -qm "Nothing at all"')]);
    const commits = /## Commits\n[^#]*/.exec(view(shop, 'show', 'one', '--format', 'brief').stdout)[0];
    expect(commits).toContain('Quiet discounts');
    expect(commits).not.toContain('Nothing at all');
  });
});
