// Real Kimi Code runs the status line that `setup` installed, and its footer is read off the terminal.
import assert from 'node:assert/strict';
import { HOME } from './context.mjs';
import { agent, calls, read, report, say } from './script.mjs';

const total = (requests) =>
  requests.flatMap(({ tokens = {} }) => Object.values(tokens)).reduce((all, one) => all + one, 0);
const rounded = (count) => `${(count / 1000).toFixed(count < 99_950 ? 1 : 0)}k`;

export const statusLine = {
  about: 'The footer shows the tokens that the model counted, through a subagent, a fork and a limit hit',
  async run(c, model) {
    const reset = new Date(Date.now() + 2.5 * 3_600_000).toISOString();
    c.write(`${HOME}/.config/kimi-asr/config.toml`, `reset_at = "${reset}"\n[prices]\nmock-coder-1 = "kimi-k3"\n`);
    c.sh('kimi-asr setup --status-line --yes 2>&1');
    const footerOf = async (tui, pattern) => {
      // A busy machine misses Kimi's 300 ms now and then, and Kimi tries again only when it draws the screen.
      for (let tries = 0; tries < 40 && !pattern.test(tui.screen()); tries++)
        for (const key of ['x', 'BSpace']) await tui.key(key);
      const footer = tui.output.split('\n').at(-2);
      console.log(footer);
      assert.match(footer, pattern);
    };
    /** The session's tokens are those of its own requests, and the window's are those of all. */
    const figures = () => {
      const own = model.requests.filter(({ session }) => session === model.session);
      const [tokens, window] = [rounded(total(own)), rounded(total(model.requests))];
      return new RegExp(
        `~/shop  main  ${tokens} tokens  \\$0\\.\\d+  \\d+% cached  mock ${window}, resets in 2h [23]\\dm`,
      );
    };

    let tui = await c.tui('--yolo');
    await footerOf(tui, /Ask When Needed {2}mock-coder-1 {2}~\/shop {2}main .*resets in 2h/);
    model.main(calls(read('src/tax.js'), agent('Look', 'Look at the cart.')), say('The rate is nineteen percent.'));
    model.agent('agent-0', 'Look at the cart.', report('The cart ignores quantities.'));
    await tui.enter('What is the tax rate?', 3);
    await footerOf(tui, figures());

    c.use('fork');
    await tui.enter('/fork');
    await tui.close();
    tui = await c.tui('--session', c.sessionId);
    model.main(say('Prices are in cents.'));
    await tui.enter('And the unit?', 1);
    await footerOf(tui, figures());

    model.main({ status: 403, errorType: 'access_terminated_error', message: "You've reached your usage limit." });
    await tui.enter('Go on.', 1);
    await footerOf(tui, /limit hit just now .*k\+ tokens/);
    assert.equal(JSON.parse(c.sh('kimi-asr usage --json')).totals.limitHits, 1);
    console.log(tui.screen());
    await tui.close();
  },
};
