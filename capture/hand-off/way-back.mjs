// A session goes from Kimi to Claude Code and back. What Claude Code itself would send next is the expected value.
import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { digests } from '../../test/support/files.js';
import { withCommand } from '../command.mjs';
import { HOME } from '../context.mjs';
import { Tui } from '../drivers.mjs';
import { bash, calls, png, read, say, summary, tool } from '../script.mjs';
import { withAgents } from './agents.mjs';
import { claudesHistory, kimisHistory, othersHistory } from './history.mjs';
import { handOver, inKimi, PROMPT, requestDuring } from './resuming.mjs';

const PASSWORD = 'quince4-Lantern-92';
/** Kimi's screen gives a new session the default model, and `kimi -p` does not. */
const WITH_MODEL = '--model mock/coder';
const scenario = (about, run, more) => withCommand(withAgents({ about, run, ...more }));

/** Kimi does one turn, and then Claude Code takes over. Returns its file, and a function that gives it a prompt. */
async function toClaudeCode(c) {
  c.model.main(calls(read('README.md')), say('It is a shop.'));
  await c.print('What is this?');
  const { command, file } = JSON.parse(c.sh('kimi-asr resume --in claude-code --json'));
  const ask = (prompt) => c.succeed([...command, '--allowedTools', 'Bash', 'Read', '--print', prompt]);
  return { file, ask };
}

/** Follows the advice that `resume` gives for the first session, and gives back the command that this prints. */
function toKimi(c) {
  const advice = /kimi-asr resume --from \S+$/m.exec(c.sh(`kimi-asr resume ${c.sessions.first} 2>&1 >/dev/null`));
  assert.ok(advice, 'resume does not name the way back');
  const before = digests(`${c.kimiHome}/sessions`);
  const printed = c.sh(`cd / && ${advice[0]} 2>/dev/null`).trim();
  assert.deepEqual({ ...digests(`${c.kimiHome}/sessions`), ...before }, digests(`${c.kimiHome}/sessions`));
  return printed;
}

/** Claude Code takes the next prompt in a copy of its session. */
async function claudesOwn(c, file) {
  const copy = `${HOME}/copy/${basename(file)}`;
  cpSync(file, copy);
  const env = ['env', `CLAUDE_CONFIG_DIR=${dirname(copy)}`];
  return claudesHistory(
    await requestDuring(c, () => c.succeed([...env, 'claude', '--resume', copy, '--print', PROMPT])),
  );
}

const wayBack = scenario('Kimi, then Claude Code with tools and compactions, then Kimi', async (c, model) => {
  const { file, ask } = await toClaudeCode(c);
  const totals = () => JSON.parse(c.sh('kimi-asr usage --json')).totals;
  const spent = totals();
  c.write('shot.png', png(20));
  const shot = tool('Read', { file_path: `${c.cwd}/shot.png` });
  const thinking = { think: 'Hm, the tax.', signature: 'SIGNED', text: 'Looking.' };
  model.main({ ...thinking, tools: [bash('cat src/tax.js'), shot, bash('exit 3')] }, say('Tax is 19 percent.'));
  await ask('How is tax computed?');

  // Before the compaction, all three parts must be there.
  const early = await inKimi(c, toKimi(c), WITH_MODEL);
  assert.deepEqual(early, await claudesOwn(c, file));
  const marks = ['What is this?', 'It is a shop.', 'How is tax', 'RATE = 0.19', 'Exit code 3', 'Tax is 19', PROMPT];
  assert.match(early.lines.join('\n'), new RegExp(marks.map(RegExp.escape).join('[^]*')));
  assert.equal(early.images.length, 1);

  model.main(say('<summary>The shop adds tax in src/tax.js.</summary>'));
  await ask('/compact');
  model.main(calls(bash('wc -l src/cart.js'), bash('cat package.json')), say('It has three lines.'));
  await ask('How long is the cart?');

  const printed = toKimi(c);
  const id = printed.split(' ').at(-1);
  const [{ sessions }, used] = [
    JSON.parse(c.sh('kimi-asr list --json')),
    JSON.parse(c.sh(`kimi-asr usage --session ${id} --json`)),
  ];
  assert.equal(sessions.find((each) => each.id === id).title, 'What is this? (from Claude Code)');
  assert.deepEqual([used.totals.requests, used.totals.incomplete], [0, spent.incomplete]);
  c.sh('kimi-asr doctor && kimi-asr export -q -o ~/archive');
  const written = readFileSync(c.sh(`ls ${c.kimiHome}/sessions/*/${id}/agents/main/wire.jsonl`).trim());

  const late = await inKimi(c, printed, WITH_MODEL);
  assert.deepEqual(late, await claudesOwn(c, file));
  assert.match(late.lines.join('\n'), /adds tax in[^]*Tax is 19[^]*How long[^]*3 src\/cart[^]*"shop"[^]*three lines/);
  assert.ok(!late.lines.join().includes('RATE = 0.19'), 'what the summary replaced has come back');

  // Kimi has only added to the journal, so the archive goes on with it.
  assert.deepEqual(
    readFileSync(c.sh(`ls ${c.kimiHome}/sessions/*/${id}/agents/main/wire.jsonl`).trim()).subarray(0, written.length),
    written,
  );
  c.sh(
    'kimi-asr doctor && kimi-asr export -q -o ~/archive && kimi-asr verify ~/archive && kimi-asr validate ~/archive',
  );
  // The fixture of `npm test` is made from this.
  cpSync(file, `${c.out}/claude-code.jsonl`);

  // Claude Code compacts once more, by itself and in the middle of a turn.
  const full = {
    status: 400,
    errorType: 'invalid_request_error',
    message: 'prompt is too long: 200100 tokens > 200000 maximum',
  };
  model.main(
    calls(bash('echo one'), bash('echo two')),
    full,
    say('<summary>The cart is short.</summary>'),
    say('Echoed.'),
  );
  await ask('Echo twice.');
  const last = await inKimi(c, toKimi(c), WITH_MODEL);
  assert.deepEqual(last, await claudesOwn(c, file));
  assert.match(last.lines.join('\n'), /The cart is short\.[^]*Echoed\./);
  assert.ok(!last.lines.join().includes('adds tax in'), 'the first summary has come back');
});

const wayBackScreen = scenario(
  "Kimi's screen shows what came back, without a secret, and can compact it",
  async (c, model) => {
    const { ask } = await toClaudeCode(c);
    c.write('.env', `DB_PASSWORD=${PASSWORD}\n`);
    model.main(calls(bash('cat .env')), say(`It is ${PASSWORD}, in the env file.`));
    await ask('Which password is set?');
    const printed = toKimi(c);

    const tui = new Tui(c, 'back');
    c.processes.push(tui);
    await tui.open(['bash', '-c', `kimi() { ${c.node} ${c.kimi.entry} "$@"; }; ${printed}`]);
    await tui.waitFor(/What is this\?[^]*It is a shop\.[^]*Which password[^]*It is \[REDACTED:\w+\], in the env file/);
    model.compaction(summary('A shop with a password.'));
    await tui.enter('/compact');
    await tui.waitFor(/[Cc]ompact\w* complete/);
    model.main(say('Carried on.'));
    const sent = await requestDuring(c, async () => {
      await tui.enter(PROMPT, 1);
      await tui.waitFor(/Carried on\./);
    });
    assert.deepEqual(kimisHistory(sent, []).lines.slice(0, 2), ['user: What is this?', 'user: Which password is set?']);
    assert.equal(c.sh(`grep -rl ${PASSWORD} ${c.kimiHome} || true`), '');
  },
);

const longPaste = scenario(
  'Prompts that Kimi cut at its compactions are handed over as it cut them',
  async (c, model) => {
    const server = await c.server();
    await server.open('first');
    const paste = (word, count) => Array.from({ length: count }, (_, n) => `${word} ${n}`).join('\n');
    for (const prompts of [
      ['Hello.', paste('line', 12_000)],
      [paste('行', 2000), 'Short.'],
    ]) {
      for (const prompt of prompts) await server.prompt(prompt);
      model.compaction(summary('Long logs.'));
      await server.compact();
    }
    await server.close();
    const sent = await handOver(c, c.sessions.first, 'claude-code');
    assert.ok(sent.report.left.cutPrompts > 0);
    assert.deepEqual(othersHistory(sent), kimisHistory(await requestDuring(c, () => c.print(PROMPT)), []));
  },
);

const longPath = scenario('Claude Code finds the session of a project with a very long path', async (c) => {
  const cwd = `${HOME}/店/${'deep-folder-name/'.repeat(13)}shop`;
  c.sh(`mkdir -p ${cwd}`);
  c.cwd = cwd;
  await c.print('What is this?');
  const { file } = JSON.parse(c.sh('kimi-asr resume --in claude-code --json'));
  await c.succeed(['claude', '--print', 'Hello.']);
  assert.equal(c.sh('ls ~/.claude/projects').trim(), basename(dirname(file)));
});

export const scenarios = {
  'way-back': wayBack,
  'way-back-screen': wayBackScreen,
  'long-paste': longPaste,
  'long-path': longPath,
};
