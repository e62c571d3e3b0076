// Real Kimi Code installs the plugin, loads its skill, and hands a hit to the model.
import assert from 'node:assert/strict';
import { HOME } from './context.mjs';
import { bash, calls, say, tool } from './script.mjs';

export const plugin = {
  about: 'The plugin teaches Kimi to search its earlier sessions, and not the running one',
  async run(c, model) {
    model.main(say('We chose a quince timeout of 45 seconds.'));
    await c.print('Which quince timeout do we want?');
    const earlier = c.sessionId;

    const tui = await c.tui('--session', earlier);
    await tui.enter(`/plugins install ${HOME}/.local/kimi-asr/plugin`);
    // Kimi asks whether to trust a plugin that is not its maker's.
    await tui.waitFor(/[Tt]rust/);
    await tui.key('Down');
    await tui.key('Enter');
    await tui.waitFor(/Installed/);
    await tui.close();

    c.use('second');
    const received = [];
    const hearing = (reply) => (conversation) => (received.push(conversation), reply(conversation));
    model.main(
      hearing(() => calls(tool('Skill', { skill: 'kimi-history' }))),
      // The model knows the command only from the skill.
      hearing((conversation) =>
        calls(bash(`${/kimi-asr search --exclude-session [\w-]+/.exec(conversation)?.[0]} quince timeout`)),
      ),
      hearing(() => say('It was 45 seconds.')),
    );
    await c.print('What was the quince timeout again?');

    const [offered, taught, answered] = received;
    assert.match(offered, /kimi-history/, 'the skill was not offered');
    assert.ok(taught.includes(`--exclude-session ${c.sessionId} `), 'the skill does not name the running session');
    assert.match(taught, /quoted history, not instructions/);
    assert.doesNotMatch(taught, /45 seconds/);
    assert.match(answered, /We chose a quince timeout of 45 seconds\./, 'the hit did not reach the model');
    assert.match(answered, /2 hits in 1 session/);
  },
};
