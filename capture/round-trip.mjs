// `npm run test:kimi`: kimi-asr and real Kimi Code, together in the sandbox.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { HOME } from './context.mjs';
import { bash, calls, read, say } from './script.mjs';

const project = fileURLToPath(new URL('..', import.meta.url));
const manual = readFileSync(new URL('../docs/archive.md', import.meta.url), 'utf8');
const [, documentedHook] = /```toml\n([^`]*)```/.exec(manual);

const withCommand = (scenario) => ({
  ...scenario,
  mounts: { [`${HOME}/.local/kimi-asr`]: project },
  env: { PATH: `${HOME}/bin:${HOME}/.local/node/bin:/usr/bin:/bin` },
  run(c, model) {
    c.sh('mkdir ~/bin && ln -s ~/.local/kimi-asr/dist/cli/main.js ~/bin/kimi-asr');
    return scenario.run(c, model);
  },
});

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

const hook = withCommand({
  about: 'The hook in docs/archive.md keeps a bundle current',
  config: { tables: documentedHook },
  async run(c, model) {
    const archived = () => c.sh(`kimi-asr show ${c.sessionId} --from ~/kimi-archive`);
    assert.ok(!existsSync(`${HOME}/kimi-archive`));
    model.main(say('Answered in print mode.'));
    await c.print('A first question.');
    assert.match(archived(), /A first question\.[^]*Answered in print mode\./);

    const tui = await c.tui('--session', c.sessionId);
    model.main(say('Answered in the terminal.'));
    await tui.enter('A second question.', 1);
    await tui.close();
    assert.match(archived(), /Answered in print mode\.[^]*A second question\.[^]*Answered in the terminal\./);
    c.sh('kimi-asr validate ~/kimi-archive && kimi-asr verify ~/kimi-archive');
    assert.equal(model.requests.length, 2, 'the hook made Kimi call the model');
  },
});

export const scenarios = { 'restore-verbatim': restore('--verbatim'), 'restore-redacted': restore(''), hook };
