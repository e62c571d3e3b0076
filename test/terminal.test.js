// The commands as a person meets them, in a real terminal.
import { appendFileSync, existsSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { scratch } from './support/files.js';
import { append, makeHome, wireOf } from './support/home.js';
import { at, begin, call, end, journal, part, prompt, result, text, tokens, turn } from './support/journal.js';
import { PASSWORD } from './support/secrets.js';
import { openTerminal, pathWith, testInTerminal } from './support/terminal.js';
import { userWith } from './support/user.js';

const session = (day, lines, state) => ({ lanes: { main: at(`2026-03-0${day}`, lines) }, state });

function shop() {
  const project = scratch('shop');
  mkdirSync(join(project, 'src'), { recursive: true });
  const user = userWith(
    {
      cart: session(1, turn(0, 'Fix the cart.', 'It counts quantities now.'), { cwd: realpathSync(project) }),
      chinese: session(2, turn(0, '请添加更新日志，'.repeat(12), '已经写好了。'.repeat(30))),
      tax: session(3, turn(0, 'Round the tax. \x1b]0;title\x07', 'It rounds half up.')),
    },
    null,
  );
  return { ...user, project };
}

/** The shell takes a line as ever, on the screen that it had. */
async function expectGivenBack(terminal, status) {
  await terminal.shows(/^\$\s*$(?![^]*\S)/m);
  terminal.enter('echo "status $?"; stty -a | grep -o -e -icanon -e "-echo " || echo cooked');
  const screen = await terminal.shows(/^(?:cooked|-icanon|-echo)/m);
  expect(screen).toContain(`status ${status}\ncooked`);
  expect([screen.includes('Filter:'), terminal.ask('alternate_on'), terminal.ask('cursor_flag')]).toEqual([
    false,
    '0',
    '1',
  ]);
}

describe('pick', () => {
  testInTerminal(
    'opens for the bare command, has the brief beside the list, and reads the session in focus',
    async () => {
      const terminal = openTerminal(shop());
      terminal.enter('kimi-asr');
      expect(await terminal.shows(/│ It rounds half up/)).toMatch(/^> Round the tax\..*│[^]*Fix the cart[^]*3\/3/);
      expect([terminal.ask('alternate_on'), terminal.ask('pane_title')]).toEqual([
        '1',
        expect.not.stringMatching(/^title$/),
      ]);
      terminal.press('Down', 'Down', 'Down');
      expect(await terminal.shows(/│ It counts quantities/)).not.toMatch(/```|##|\*\*/);
      terminal.press('Enter');
      await terminal.shows(/^ {2}It counts quantities now/m);
      await expectGivenBack(terminal, 0);
    },
  );

  testInTerminal('filters as one types, and prints the ID for a command that waits for it', async () => {
    const terminal = openTerminal(shop());
    terminal.enter('echo "chose $(kimi-asr pick)"');
    await terminal.shows(/3\/3/);
    terminal.type('日志 x');
    await terminal.shows(/0\/3/);
    terminal.press('Enter', 'BSpace');
    await terminal.shows(/1\/3.*\nFilter: 日志/);
    terminal.press('Enter');
    await terminal.shows(/^chose chinese$/m);
  });

  testInTerminal('resumes in the project', async () => {
    const { env, project } = shop();
    const terminal = openTerminal({
      env: { ...env, PATH: pathWith('kimi', 'echo "kimi $* in $(pwd -P)"') },
      columns: 200,
    });
    terminal.enter('kimi-asr pick CART');
    await terminal.shows(/1\/3/);
    terminal.press('C-r');
    await terminal.shows(`kimi --session cart in ${realpathSync(project)}`);
  });

  testInTerminal('keeps its columns with Chinese text, at any size', async () => {
    const terminal = openTerminal(shop());
    terminal.enter('kimi-asr pick');
    await terminal.shows(/3\/3/);
    terminal.press('Down');
    await terminal.shows(/已经写好了/);
    const edgesOf = (screen) =>
      new Set(screen.split('\n').flatMap((line) => (line.includes('│') ? stringWidth(line.split('│')[0]) : [])));
    const before = edgesOf(terminal.screen());
    terminal.tmux('resize-window', '-x', '141', '-y', '30');
    const after = edgesOf(await terminal.shows(/^(?:.*│.*\n){28}3\/3.*\nFilter:/));
    expect([before.size, after.size, new Set([...before, ...after]).size]).toEqual([1, 1, 2]);
    terminal.tmux('resize-window', '-x', '40', '-y', '12');
    expect(await terminal.shows(/^ {2}Round[^│]*─{39}\n[^│]*Filter:\n$/)).toMatch(/^> 请添加.*…$/m);
    terminal.tmux('resize-window', '-x', '3', '-y', '2');
    terminal.tmux('resize-window', '-x', '100', '-y', '24');
    await terminal.shows(/^(?:.*│.*\n){22}3\/3.*\nFilter:/);
  });

  testInTerminal.each([
    ['Escape', 0],
    ['C-c', 130],
    ['C-d', 130],
    ['C-z C-o', 0],
    ['SIGTERM', 143],
  ])('gives the terminal back after %s', async (keys, status) => {
    const [terminal, pid] = [openTerminal(shop()), scratch('pid')];
    terminal.enter(`sh -c 'echo $$ > ${pid}; exec kimi-asr pick'`);
    await terminal.shows(/3\/3/);
    if (keys === 'SIGTERM') process.kill(Number(readFileSync(pid, 'utf8')), keys);
    else terminal.press(...keys.split(' '));
    await expectGivenBack(terminal, status);
  });

  testInTerminal('hides a secret that another session gave away, tells of damage, and takes --from', async () => {
    const home = makeHome({
      one: { lanes: { main: [...turn(0, `Log in with ${PASSWORD}`, 'Done.'), '{"torn\n'] } },
      two: [prompt(`DB_PASSWORD=${PASSWORD}`)],
    });
    const terminal = openTerminal({ ...shop(), rows: 40 });
    terminal.enter(`kimi-asr --from '${home}' log in`);
    const screen = await terminal.shows(/│ Done\./);
    expect([screen.includes(PASSWORD), /damaged: 1 line/.test(screen)]).toEqual([false, true]);
  });

  test('needs a terminal, and without one the bare command prints its help', () => {
    const { kimiAsr } = shop();
    expect(kimiAsr('pick')).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('list --plain') });
    expect(kimiAsr([])).toMatchObject({ status: 2, stderr: expect.stringMatching(/^Find, read and resume/) });
  });
});

describe('the pager', () => {
  async function paged(line, pager = (file) => `cat > '${file}'`) {
    const file = scratch('paged');
    const long = [...turn(0, 'Q', Array.from({ length: 50 }, (_, n) => `row ${n}`).join('\n')), '{"torn\n'];
    const terminal = openTerminal({
      env: { ...userWith({ long, short: turn(0, 'Q', 'A') }, null).env, PAGER: pager(file) },
    });
    terminal.enter(`${line}; echo "ended $?"`);
    await terminal.shows(/^ended 0/m);
    return { shown: terminal.all(), paged: existsSync(file) ? readFileSync(file, 'utf8') : undefined };
  }

  testInTerminal('gets long output, with the warnings that came before it', async () => {
    expect(await paged('kimi-asr show long')).toEqual({
      shown: expect.not.stringContaining('row 49'),
      paged: expect.stringMatching(/warning:[^]*row 49/),
    });
  });

  testInTerminal.each(['kimi-asr show short', 'kimi-asr show long | cat', 'kimi-asr show long --no-pager'])(
    'is not used by `%s`',
    async (line) => expect(await paged(line)).toEqual({ shown: expect.stringContaining('Session'), paged: undefined }),
  );

  testInTerminal('loses nothing if it is not installed', async () => {
    expect((await paged('kimi-asr show long', () => 'no-such-pager')).shown).toContain('row 49');
  });
});

testInTerminal("with no reference, show and resume take the project's latest on a terminal, and say so", async () => {
  const { env, project } = shop();
  const terminal = openTerminal({ env, cwd: join(project, 'src'), columns: 250, rows: 80 });
  terminal.enter('kimi-asr show; kimi-asr resume; kimi-asr show | head -2; kimi-asr show last; echo "ended $?"');
  const screen = await terminal.shows(/^ended 0/m);
  const said = Array.from(screen.matchAll(/(latest session is|^Session|^cd.*--session) +(\w+)/gm), ([, , id]) => id);
  expect(said).toEqual(['cart', 'cart', 'cart', 'cart', 'tax', 'tax']);
  expect(screen.match(/In a pipe/g)).toHaveLength(1);
});

testInTerminal('show --follow prints each thing once as the session grows, and stays with that session', async () => {
  const { env, home } = userWith({ one: turn(0, 'First question', 'First answer') }, null);
  const terminal = openTerminal({ env, rows: 90 });
  terminal.enter('kimi-asr show --follow');
  await terminal.shows(/First answer/);
  makeHome({ later: session(9, turn(0, 'Elsewhere', 'A')) }, home);
  append(home, [
    prompt(`Second question DB_PASSWORD=${PASSWORD}`),
    begin('s', 1, '1'),
    part('s', text('Let me look.')),
  ]);
  await terminal.shows(/Let me look/);
  append(home, [call('s', 'c', 'Bash', { command: 'npm test' })]);
  await terminal.shows(/npm test/);
  const rest = journal([result('c', 'All pass'), end('s', tokens(1, 1)), ...turn(2, 'Third question', 'Third answer')]);
  appendFileSync(wireOf(home), rest.slice(0, 30));
  appendFileSync(wireOf(home), rest.slice(30));
  const screen = await terminal.shows(/Third answer/);
  const said = screen.match(
    /(?<= {2})\w+ (?:question|answer)|Let me look|All pass|Elsewhere|Turn unfinished|interrupted/g,
  );
  expect(said).toEqual([
    'First question',
    'First answer',
    'Second question',
    'Let me look',
    'All pass',
    'Third question',
    'Third answer',
  ]);
  expect(screen).not.toContain(PASSWORD);
  terminal.press('C-c');
  await expectGivenBack(terminal, 130);
});
