// `npm run test:kimi`: kimi-asr and real Kimi Code, together in the sandbox.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { withCommand } from './command.mjs';
import { HOME } from './context.mjs';
import { until } from './drivers.mjs';
import { plugin } from './plugin.mjs';
import { agent, bash, calls, read, report, say } from './script.mjs';
import { statusLine } from './status-line.mjs';

const restore = (flags) =>
  withCommand({
    about: `A session is exported (${flags || 'by default'}), deleted, restored and resumed`,
    async run(c, model) {
      model.main(
        calls(read('src/tax.js'), bash('echo DB_PASSWORD=plum-torte-77')),
        say('The rate is nineteen percent.'),
      );
      await c.print('What is the tax rate? 请回答。');
      c.sh(`kimi-asr export -q ${flags} -o ~/bundle && kimi-asr validate ~/bundle && kimi-asr verify ~/bundle`);

      for (const path of ['sessions', 'session_index.jsonl']) rmSync(`${c.kimiHome}/${path}`, { recursive: true });
      const lost = await c.print('Is anything left?');
      assert.notEqual(await lost.exited, 0, 'Kimi resumed a session that was deleted');

      const [restored] = JSON.parse(c.sh('kimi-asr restore ~/bundle -o ~/.kimi-code --json')).sessions;
      assert.equal(restored.resume, `cd ${c.cwd} && kimi --session ${c.sessionId}`);
      let received = '';
      model.main((conversation) => ((received = conversation), say('As I said.')));
      assert.equal(await (await c.print('Say that again.')).exited, 0);

      const earlier = ['What is the tax rate? 请回答。', 'export const RATE = 0.19', 'The rate is nineteen percent.'];
      for (const text of earlier) assert.ok(received.includes(text), `the model did not receive "${text}"`);
      assert.equal(received.includes('plum-torte-77'), flags.includes('--verbatim'));
    },
  });

const ARCHIVE = `${HOME}/kimi-archive`;

const KIMI_ASR = `${HOME}/.local/kimi-asr/dist/cli/main.js`;
const EVENTS = `${HOME}/events.jsonl`;
const noteEvent = (event) => `\n[[hooks]]\nevent = "${event}"\ncommand = "(cat; echo) >> ${EVENTS}"\n`;

/** `tables` is further configuration for Kimi. `archived` shows what the bundle alone holds of the session. */
const afterSetup = ({ about, tables = '', run }) =>
  withCommand({
    about: `After \`setup\`, ${about}`,
    config: { tables },
    async run(c, model) {
      c.sh('rm ~/bin/kimi-asr && ! command -v kimi-asr');
      c.write(`${HOME}/bin/kimi`, `#!/bin/sh\nexec ${c.node} ${c.kimi.entry} "$@"\n`);
      c.sh('chmod +x ~/bin/kimi');
      const asr = (words) => c.sh(`node ${KIMI_ASR} ${words}`);
      const before = readFileSync(`${c.kimiHome}/config.toml`, 'utf8');
      asr('setup --yes');
      const isWhole = () => JSON.parse(asr('verify --strict --json 2>/dev/null || true') || '{}').complete === true;
      const archived = async (what, pattern) => {
        await until(what, isWhole);
        assert.match(asr(`show ${c.sessionId} --from ${ARCHIVE}`), pattern);
      };
      await run(c, model, { asr, archived });
      await until(
        'the end of the background export',
        () => !/--queue/.test(c.sh('cat /proc/[0-9]*/cmdline 2>/dev/null || true')),
      );
      asr(`validate ${ARCHIVE}`);
      assert.deepEqual(JSON.parse(asr('status --json')).problems, []);
      assert.ok(
        model.requests.every(({ scripted }) => scripted),
        'the hook made Kimi call the model',
      );
      asr('setup --remove --yes');
      assert.equal(readFileSync(`${c.kimiHome}/config.toml`, 'utf8'), before);
    },
  });

const hook = afterSetup({
  about: 'turns in print mode and in the terminal reach the archive whole',
  async run(c, model, { archived }) {
    model.main(say('Answered in print mode.'));
    await c.print('A first question.');
    await archived('the turn', /A first question\.[^]*Answered in print mode\./);

    model.main({ status: 400, message: 'Refused in print mode.' });
    await c.print('A doomed question.');
    await archived('the failed turn', /A doomed question\.[^]*Refused in print mode\./);

    const tui = await c.tui('--session', c.sessionId);
    model.main(say('Answered in the terminal.'));
    await tui.enter('A second question.', 1);
    await archived('the turn', /A second question\.[^]*Answered in the terminal\./);
    await tui.close();
    await archived('the last lines of the session', /Answered in the terminal\./);
  },
});

// The server keeps the session open, so no `SessionEnd` can make up for an event that the hook misses.
const hookTurns = afterSetup({
  about: 'a turn with a subagent, and turns that fail or are interrupted, reach the archive whole',
  tables: ['Stop', 'StopFailure', 'Interrupt'].map(noteEvent).join(''),
  async run(c, model, { archived }) {
    const server = await c.server();
    await server.open('first');
    model.main(
      calls(agent('Study cart', 'Study the cart.', { subagent_type: 'explore' })),
      say('The subagent is done.'),
    );
    model.agent('agent-0', 'Study the cart.', report('It adds up prices.'));
    await server.prompt('Delegate this.');
    await archived('the turn', /It adds up prices\.[^]*The subagent is done\./);

    model.main({ status: 400, message: 'Refused by the provider.' });
    await server.prompt('This one fails.');
    await archived('the failed turn', /This one fails\.[^]*Turn failed/);

    model.main({ text: 'Half an answer', hang: true });
    await server.submit('This one is interrupted.');
    await c.request(5);
    await server.act('cancel', ':abort');
    await until('the hook', () => readFileSync(EVENTS, 'utf8').includes('Interrupt'));
    await archived('the interrupted turn', /Half an answer[^]*Turn cancelled/);

    const events = readFileSync(EVENTS, 'utf8').trim().split('\n').map(JSON.parse);
    c.note('hooks', { events });
    assert.deepEqual(
      events.map((event) => [event.hook_event_name, event.session_id]),
      ['Stop', 'Stop', 'StopFailure', 'Interrupt'].map((name) => [name, c.sessionId]),
    );
    await server.close();
  },
});

async function listedByKimi(c) {
  const list = c.spawn('session', 'list');
  await list.exited;
  return [...new Set(list.output.match(/session_[0-9a-f-]{36}/g))];
}

const prune = afterSetup({
  about: 'Kimi lists what `prune` has left, and goes on with a session that `resume` brings back',
  async run(c, model, { asr, archived }) {
    model.main(say('The old answer.'));
    await c.print('The old question.');
    await archived('the old session', /The old answer\./);
    const [old, oldName] = [c.sessionId, model.session];
    await sleep(1100);
    const between = new Date().toISOString().replace(/\.\d+/, '');

    model.session = 'second';
    model.main(say('The new answer.'));
    await c.print('The new question.');
    await archived('the new session', /The new answer\./);
    const recent = c.sessionId;

    const { sessions, kept } = JSON.parse(asr(`prune --older-than ${between} --yes --accept-redacted --json`));
    assert.deepEqual([sessions.map(({ id }) => id), kept], [[old], []]);
    assert.deepEqual(await listedByKimi(c), [recent]);

    asr(`resume ${old}`);
    assert.deepEqual((await listedByKimi(c)).sort(), [old, recent].sort());
    let received = '';
    model.main((conversation) => ((received = conversation), say('As I said.')));
    model.session = oldName;
    assert.equal(await (await c.print('Say that again.')).exited, 0);
    assert.match(received, /The old question\.[^]*The old answer\./);
    await archived('the resumed session', /The old answer\.[^]*As I said\./);
  },
});

export const scenarios = {
  'restore-verbatim': restore('--verbatim'),
  'restore-redacted': restore(''),
  hook,
  'hook-turns': hookTurns,
  prune,
  plugin: withCommand(plugin),
  'status-line': withCommand(statusLine),
};
