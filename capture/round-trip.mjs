// `npm run test:kimi`: kimi-asr and real Kimi Code, together in the sandbox.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { withCommand } from './command.mjs';
import { HOME } from './context.mjs';
import { until } from './drivers.mjs';
import { plugin } from './plugin.mjs';
import { agent, bash, calls, read, report, say } from './script.mjs';

const manual = readFileSync(new URL('../docs/hook.md', import.meta.url), 'utf8');
const [documentedSettings, documentedHook] = Array.from(manual.matchAll(/```toml\n([^`]*)```/g), ([, block]) => block);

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

/** `more` is further configuration for Kimi. `archived` shows what the bundle alone holds of the session. */
const withHook = ({ about, more = '', run }) =>
  withCommand({
    about: `The hook in docs/hook.md ${about}`,
    config: { tables: documentedHook + more },
    async run(c, model) {
      c.write(`${HOME}/.config/kimi-asr/config.toml`, documentedSettings);
      const archived = () =>
        existsSync(`${ARCHIVE}/bundle.json`) ? c.sh(`kimi-asr show ${c.sessionId} --from ${ARCHIVE}`) : '';
      assert.equal(archived(), '');
      await run(c, model, archived);
      c.sh(`kimi-asr validate ${ARCHIVE} && kimi-asr verify ${ARCHIVE}`);
      assert.ok(
        model.requests.every(({ scripted }) => scripted),
        'the hook made Kimi call the model',
      );
    },
  });

const hook = withHook({
  about: 'keeps a bundle current in print mode and in the terminal',
  async run(c, model, archived) {
    model.main(say('Answered in print mode.'));
    await c.print('A first question.');
    assert.match(archived(), /A first question\.[^]*Answered in print mode\./);

    model.main({ status: 400, message: 'Refused in print mode.' });
    await c.print('A doomed question.');
    await until('the failed turn', () => /A doomed question\.[^]*Refused in print mode\./.test(archived()));

    const tui = await c.tui('--session', c.sessionId);
    model.main(say('Answered in the terminal.'));
    await tui.enter('A second question.', 1);
    await until('the turn', () => /A second question\.[^]*Answered in the terminal\./.test(archived()));
    await tui.close();
    const behind = () => JSON.parse(c.sh(`kimi-asr verify ${ARCHIVE} --json`)).summary.behind;
    await until('the last lines of the session', () => behind() === 0);
  },
});

const EVENTS = `${HOME}/events.jsonl`;
const noteEvent = (event) => `\n[[hooks]]\nevent = "${event}"\ncommand = "(cat; echo) >> ${EVENTS}"\n`;

// The server keeps the session open, so no `SessionEnd` can make up for an event that the hook misses.
const hookTurns = withHook({
  about: 'archives a turn with a subagent once, and turns that fail or are interrupted',
  more: ['Stop', 'StopFailure', 'Interrupt'].map(noteEvent).join(''),
  async run(c, model, archived) {
    const server = await c.server();
    await server.open('first');
    let exportedEarly;
    model.main(calls(agent('Study cart', 'Study the cart.', { subagent_type: 'explore' })), () => {
      exportedEarly = existsSync(ARCHIVE);
      return say('The subagent is done.');
    });
    model.agent('agent-0', 'Study the cart.', report('It adds up prices.'));
    await server.prompt('Delegate this.');
    assert.equal(exportedEarly, false, "the subagent's Stop ran an export");
    assert.match(archived(), /It adds up prices\.[^]*The subagent is done\./);

    model.main({ status: 400, message: 'Refused by the provider.' });
    await server.prompt('This one fails.');
    await until('the failed turn', () => /This one fails\.[^]*Turn failed/.test(archived()));

    model.main({ text: 'Half an answer', hang: true });
    await server.submit('This one is interrupted.');
    await c.request(5);
    await server.act('cancel', ':abort');
    await until('the interrupted turn', () => /Half an answer[^]*Turn cancelled/.test(archived()));

    const events = readFileSync(EVENTS, 'utf8').trim().split('\n').map(JSON.parse);
    c.note('hooks', { events });
    assert.deepEqual(
      events.map((event) => [event.hook_event_name, event.session_id]),
      ['Stop', 'Stop', 'StopFailure', 'Interrupt'].map((name) => [name, c.sessionId]),
    );
    await server.close();
  },
});

export const scenarios = {
  'restore-verbatim': restore('--verbatim'),
  'restore-redacted': restore(''),
  hook,
  'hook-turns': hookTurns,
  plugin: withCommand(plugin),
};
