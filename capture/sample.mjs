// The sessions of examples/home.
import { agent, bash, calls, edit, read, report, say, summary, tool } from './script.mjs';

const home = {
  about: 'A fix with a subagent, a retry, a commit and a compaction; a fork of it; a short session in Chinese',
  files: { '.env': 'PORT=8080\nDB_PASSWORD=plum-torte-77\n' },
  async run(c, model) {
    const server = await c.server();
    await server.open('fix');
    model.main(
      {
        think: 'The total probably ignores the quantity. Run the test first.',
        text: 'Let me reproduce the failure.',
        tools: [bash('node test.js')],
      },
      {
        text: 'The reducer in `src/cart.js` adds each price once, whatever the quantity.',
        tools: [edit('src/cart.js', 'sum + item.price', 'sum + item.price * item.quantity')],
      },
      calls(agent('Find other callers', 'Find every caller of total().', { subagent_type: 'explore' })),
      { status: 429, errorType: 'rate_limit_error', message: 'Too many requests.' },
      calls(bash('node test.js && git commit -qam "Count quantities" && git commit --amend -m "Fix the cart total"')),
      say(
        'Fixed and committed. **`total` now multiplies by the quantity:**\n\n' +
          '```js\ntotal([{ price: 250, quantity: 3 }]); // 750\n```\n\nThe only caller is `test.js`, which passes.',
      ),
    );
    model.agent(
      'agent-0',
      'Find every caller of total().',
      calls(tool('Grep', { pattern: 'total\\(', output_mode: 'content' })),
      report('Only test.js calls it.'),
    );
    await server.prompt('The cart total is wrong when quantity > 1. Fix it.');
    model.main(calls(bash('cat .env')), say('It listens on port 8080.', { contextTokens: 31_000 }));
    await server.prompt('Which port does the shop use?');
    model.compaction(summary('The cart total is fixed and committed. The shop uses port 8080.'));
    await server.compact('keep the fix');
    model.main(calls(read('src/tax.js')), say('Tax is 19 percent, rounded to a whole cent.'));
    await server.prompt('How is tax computed?');

    await server.fork('fork');
    server.use('fork');
    model.main(calls(edit('src/tax.js', '0.19', '0.07')), say('The rate is now 7 percent.'));
    await server.prompt('Try the reduced rate.');
    await server.act('title', '/profile', { title: 'Try the reduced tax rate' });

    await server.open('changelog');
    model.main(
      calls(tool('Write', { path: 'CHANGELOG.md', content: '# 更新日志\n\n- 修复购物车总价\n' })),
      say('更新日志已写好。'),
    );
    await server.prompt('请添加更新日志。');
    await server.close();
  },
};

export const scenarios = { home };
